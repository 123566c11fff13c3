/* A job is what a front end asks of the worker: problems, in order, under one set of settings. */
#ifndef KERNRANK_ENGINE_JOB_H
#define KERNRANK_ENGINE_JOB_H

#include "problem/span_groups.h"
#include "results/board.h"

struct rows VEC_OF(struct row);

/* A finished ranking of a task's problem. */
struct earlier {
    struct conditions conditions;
    struct rows rows;
    struct summary summary;
};

/* A whole span to rank; see ranges/ranges.h. */
struct span_task {
    struct span span;
    struct span_members members;
    char *pin; /* NULL; or "best" or a candidate, to serve the whole span */
    /* If not NULL, nothing is searched: its entries are verified again, whatever that takes. It is
     * borrowed. */
    const struct range_table *replayed;
};

/* Only a ranking leaves records. The others serve a range table, and leave out what that does not
 * need: the floor, advice, sensors, and, unless the task `compiles`, the compiling of any kernel
 * that is not named. */
enum task_depth {
    DEPTH_RANKING,
    DEPTH_EXAMINED, /* it has a last race, whose finalists are checked on the designed inputs */
    DEPTH_QUICK,    /* it has none, and with `only` each candidate has one turn, which is checked */
};

struct task {
    struct problem problem;
    double budget_s;           /* 0 for the settings' budget */
    struct strings candidates; /* entered first, beside the baselines, and kept for the last race */
    bool only;                 /* race nothing but those and the baselines, as a replay does */
    bool typed;                /* by the user: an unknown provider fails the job, not a row */
    struct strings seeds;      /* tried early in the search; the supervisor sets them */
    struct rows crashed;       /* reported again as they are, and never launched */
    char crashed_on[96];       /* if set, they count only on the device of this name */
    struct earlier *earlier;   /* see task_amend; else NULL */
    bool only_counts;          /* see task_count_rows */
    char counting_crash[96];   /* how the process was lost while it collected counters, if it was */
    struct span_task *ranges;  /* if not NULL, the problem is only that span's top */
    enum task_depth depth;
    bool compiles; /* a quick search that tries only its seeds and each kernel's first guesses */
    struct capacity capacity; /* see struct workload */
    /* Parts of the problem, with its storage. A named candidate is mistrusted unless its results
     * for each are the same bits as for the whole. */
    struct problems parts;
};

struct tasks VEC_OF(struct task);

/* A job owns what it points to. */
struct job {
    struct settings settings;
    struct tasks tasks;
    struct strings kernel_paths; /* users' kernel files, read when the job starts */
    char *load_folder;           /* --load; NULL for none, like the next two */
    char *dump_folder;           /* --dump */
    char *debug_folder;          /* receives the tensors of each problem's first wrong answer */
    size_t candidate_limit;      /* for each provider; 0 for none */
    bool is_interactive; /* another job may follow at any moment, so the device is kept open */
    bool sweeps; /* its problems may seed each other, and later ones: see neighbour_seeds.h */
};

enum phase {
    PHASE_IDLE,
    PHASE_OPENING,
    PHASE_PREPARING,
    PHASE_COMPILING,
    PHASE_SEARCHING,
    PHASE_FINAL,
    PHASE_COUNTING,
    PHASE_ADVICE,
    PHASE_RANGES /* measuring and verifying between the sizes that were ranked */
};

enum job_failure {
    FAILURE_NONE,
    FAILURE_DEVICE, /* the device cannot be opened, or is lost again and again */
    FAILURE_INPUT,  /* an unknown provider, a bad kernel file */
    FAILURE_OUTPUT, /* the results or a dump cannot be written */
};

/* How far the worker has come with its latest job, as a front end shows it. */
struct worker_status {
    bool busy; /* once it is false, every record of the job is on the board */
    enum phase phase;
    size_t task, task_count; /* the one under way, from 0 */
    double task_fraction;    /* 0 to 1 */
    double task_left_s, job_left_s;
    int64_t tried;            /* candidates of this task */
    char compiling[64];       /* the user's kernel file that is waited for, or empty */
    double compiling_since_s; /* by clock_now_s */

    enum job_failure failure; /* if set, the job ended early, and `error` says why */
    struct error error;
    /* Why the latest skipped task was skipped (the board keeps an earlier finished ranking of the
     * problem in its place), and how many were. */
    struct error skip_reason;
    size_t skipped;

    bool has_device;
    struct device_info device;
    char notice[512]; /* about the device: why it is the CPU, why the timer is events, ... */
};

/* The task stays valid until the next one is added. */
struct task *job_add(struct job *job, const struct problem *problem);
/* The same for a span or a lone problem, whose members it copies. A family's budget is that of
 * several problems, and its spans share it. */
struct task *job_add_group(struct job *job, const struct span_group *group);
double task_budget_s(const struct job *job, const struct task *task);
/* Makes the task add candidates to a finished ranking. They and its finalists meet in a new
 * last race, and the rest is reported again as it is. Under other conditions (then the reason's
 * field is "device") or without a provider of theirs, the task is skipped and leaves no record.
 * Fails, and changes nothing, if the ranking's rows cannot be read. */
bool task_amend(struct task *task, const struct ranking *saved, const struct strings *candidates,
                struct error *error);
/* Makes the task add hardware counters to some rows of a finished ranking, which it reports again
 * with its times unchanged. It is skipped on another device, and fails as task_amend does. */
bool task_count_rows(struct task *task, const struct ranking *saved,
                     const struct strings *candidates, struct error *error);
/* Tells each task which candidates the board has seen crash on its problem. */
void job_avoid_crashes(struct job *job, const struct board *board);
/* Tells it of one more, which happened on the device of that name. */
void task_add_crash(struct task *task, const struct row *row, const char *device);
void rows_free(struct rows *rows);
void task_free(struct task *task);
void job_free(struct job *job);

#endif
