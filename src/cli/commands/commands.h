/* What main calls for each command. Each returns the exit status. */
#ifndef KERNRANK_CLI_COMMANDS_COMMANDS_H
#define KERNRANK_CLI_COMMANDS_COMMANDS_H

#include "cli/arguments/command_input.h"
#include "cli/printing/output.h"
#include "cli/running/agenda.h"
#include "cli/running/runner.h"

int command_workstation(struct options *options);
int command_run(struct options *options);
int command_list(struct options *options);
int command_new(struct options *options);
int command_show(struct options *options);
int command_replay(struct options *options);
int command_compare(struct options *options);
int command_dispatch(struct options *options);
int command_import(struct options *options);
int command_export(struct options *options);
int command_top(struct options *options);
int command_record(struct options *options);
int command_tune(struct options *options);
int command_apply(struct options *options);
/* Runs instead of apply when libkernrank starts this program as BUNDLE_PROGRAM. */
int command_bundle(struct options *options);
int command_devices(struct options *options);
int command_selftest(struct options *options);
int command_help(struct options *options);
int command_complete(struct options *options);
int command_version(void);

/* What help takes besides commands and operations. */
enum { HELP_FLAGS, HELP_EXAMPLES };
extern const struct choice help_topics[];

/* Gets each result of a run as it comes. `board` has the rankings inside the table's span. */
struct run_printer {
    bool (*print_ranking)(void *context, const struct ranking *ranking, struct error *error);
    bool (*print_table)(void *context, const struct range_table *table, const struct board *board,
                        struct error *error);
    void *context;
};
/* Takes over the tasks, and returns the worst exit status that a result calls for. `lone` says that
 * the input has just one problem. */
int run_agenda(struct runner *runner, struct agenda *agenda, bool lone,
               const struct run_printer *printer);
/* The part of `run` that follows command_input_open, with which `replay` takes profiles. */
int run_input(struct options *options);
/* The exit status that a ranking calls for. `lone` says that the input has no other problem. */
int run_status_of(const struct ranking *ranking, bool lone);
/* Refuses --dump and --load for more than one problem, and creates the folder of --dump. */
bool run_check_folders(const struct options *options, size_t problem_count, struct error *error);
/* Says so if a flag shapes the other tables and leaves the range tables as they are. */
void dispatch_tell_of_ranges(const struct options *options, const struct dispatch *dispatch);
/* dispatch --measure: races what the tables lack, and adds it to a results file, which it leaves
 * as the only operand. */
int dispatch_measure(struct options *options);

#endif
