/* The profiles, results, traces and kernels that come with the program, which a command line may
 * name without folder or suffix: "tour", "h200-gemm", "row_sum". */
#ifndef KERNRANK_CLI_ARGUMENTS_SHIPPED_H
#define KERNRANK_CLI_ARGUMENTS_SHIPPED_H

#include "cli/arguments/options.h"

enum shipped_kind {
    SHIPPED_PROFILES = 1,
    SHIPPED_RESULTS = 2,
    SHIPPED_KERNELS = 4,
    SHIPPED_TRACES = 8
}; /* bits */

/* The kinds that may stand among a command's operands. */
unsigned shipped_kinds_for(enum command_id command);
/* The names, to be freed, which hold nothing that a shell or a terminal would act on. */
struct strings shipped_list(unsigned kinds);
/* Whether the path leads to a file that comes with the program. */
bool shipped_holds(const char *path);
/* The path that such a name stands for, to be freed; NULL if a file or `output` has the name. */
char *shipped_find(unsigned kinds, const char *name, const char *output);
/* Puts paths in place of such names among the operands and kernels. A file of that name wins. */
void shipped_resolve(struct options *options);

#endif
