/* Drives the worker for the commands without a screen. It races one problem at a time and forgets
 * it at the next, so memory stays flat and a reader that stops also stops the run. */
#ifndef KERNRANK_CLI_RUNNING_RUNNER_H
#define KERNRANK_CLI_RUNNING_RUNNER_H

#include "cli/arguments/options.h"
#include "engine/worker.h"

struct runner {
    const struct options *options;
    struct journal *journal; /* NULL without -o */
    struct worker *worker;
    struct worker_status status;
    struct board past; /* what the results held at the start */
    struct whole resumed;
    struct board board;
    struct spans ranked_spans; /* by this run, whose tables come before those of `past` */
    bool is_file_blank;        /* the results file is new, and holds no ranking */
    int failure;               /* the exit status, once a call has returned NULL */

    size_t position;      /* of the problem under way; all before it have been printed */
    uint64_t told_notice; /* the hash of the latest one about the device */
    bool told_of_compiling;
    bool told_of_kernels;  /* that resumed results lack */
    bool told_of_slowness; /* of the CPU on a large problem */

    /* For the progress line; the command keeps them up to date. */
    size_t total;
    double later_s;          /* budgets of the problems after this one; 0 if unknown */
    double spent_s, given_s; /* wall time and budgets of those raced so far */
};

/* Close the runner whether or not this succeeds. */
bool runner_open(struct runner *runner, const struct options *options);
/* With --force, before any race: takes over the board as what the results held at the start. */
bool runner_begin_with(struct runner *runner, struct board *board);
/* The saved settings, except where the command line says otherwise. */
struct settings runner_saved_settings(const struct options *options,
                                      const struct conditions *saved);

/* These print what goes wrong, set `failure` and return NULL. */
const struct device_info *runner_device(struct runner *runner, const struct settings *settings);
/* Races the task, which it takes over, as a job like `model` with the kernels and folders of the
 * command line. Valid until the next call. */
const struct ranking *runner_race(struct runner *runner, const struct job *model, struct task task);

/* The same for a span, unless --resume finds its table done. `board` receives the one that holds
 * the table, and the rankings that were made with it. A pin that nothing meets, or a span in which
 * nothing runs, gives NULL and a notice, without a failure. */
const struct range_table *runner_rank_span(struct runner *runner, const struct job *model,
                                           struct task task, const struct board **board);

/* With --resume, the finished ranking that the results hold for the problem under these settings,
 * given the problem's present labels. NULL if there is none, or on failure. Valid until the next
 * call. */
const struct ranking *runner_finished(struct runner *runner, const struct settings *settings,
                                      const struct problem *problem);
/* Writes what was printed about the problem, and moves on. False if the run must stop. */
bool runner_advance(struct runner *runner);
/* Gives the exit status: `status`, unless the run failed. */
int runner_close(struct runner *runner, int status);

#endif
