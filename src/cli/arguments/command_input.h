/* What the manual calls INPUT: the words of a problem, or the paths of profiles and results. */
#ifndef KERNRANK_CLI_ARGUMENTS_COMMAND_INPUT_H
#define KERNRANK_CLI_ARGUMENTS_COMMAND_INPUT_H

#include "cli/arguments/options.h"
#include "results/board.h"

/* Sets the options' spec or paths, and explains a first word that is neither. */
bool command_input_read(struct options *options, struct error *error);
/* As command_input_read, for a command that needs input. The paths can be read more than once
 * (piped_input.h), so a process calls this only once. */
bool command_input_open(struct options *options, struct error *error);
/* How many of the paths are results. */
size_t command_input_results_count(const struct options *options);
/* The problems of the spec, the profiles and the results, with equal ones merged. The kernel files
 * that the profiles name join those of the options. */
bool command_input_problems(struct options *options, struct problems *problems,
                            struct error *error);

/* Folds results files into one board, and tells the user of a torn last line. */
bool command_input_load(const struct strings *paths, struct board *board, struct error *error);
/* Warns of rankings that were throttled or shared the GPU; each warning starts with `which`. */
void command_input_warn_of_disturbances(const struct board *board, const char *which);
/* Refuses an -o that names one of the operands. */
bool command_input_check_output(const struct options *options, struct error *error);
/* Also refuses a folder, a file that is being written, and without --force a file that holds
 * anything. */
bool command_input_check_new_output(const struct options *options, struct error *error);
/* And one that could not be written, before a command runs that may take hours. */
bool command_input_check_writable(const struct options *options, struct error *error);
/* Refuses --types, --tokens and --tp unless an input is imported. */
bool command_input_check_model_flags(const struct options *options, struct error *error);

#endif
