/* dispatch --measure: races what the tables lack, and adds it to the results. */
#ifndef KERNRANK_CLI_COMMANDS_DISPATCH_MEASURE_H
#define KERNRANK_CLI_COMMANDS_DISPATCH_MEASURE_H

#include "cli/arguments/options.h"

/* The results file that dispatch_measure adds to. */
char *dispatch_measured_path(const struct options *options);
/* Returns the exit status. */
int dispatch_measure(const struct options *options);

#endif
