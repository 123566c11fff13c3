/* Winners as one self-contained C header, which docs/exporting.md describes. */
#ifndef KERNRANK_EXPORT_HEADER_H
#define KERNRANK_EXPORT_HEADER_H

#include "dispatch/dispatch.h"

#define DEFAULT_PREFIX "tuned"

struct export_options {
    const char *prefix;                 /* of every name in the header */
    const struct strings *kernel_paths; /* as winner_recipe takes them */
    bool binaries; /* also the cubins; compiling forks, so not where a worker runs */
};

/* Appends the header of at least one table. Fails, naming the problem and the candidate, if a
 * point's row cannot run outside kernrank. */
bool export_tables(const struct dispatch *dispatch, const struct export_options *options,
                   struct strbuf *out, struct error *error);
/* The same for one verified row, as a table of one entry. */
bool export_row(const struct ranking *ranking, const struct row *row,
                const struct export_options *options, struct strbuf *out, struct error *error);

#endif
