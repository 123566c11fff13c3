/* The winners that `apply` and libkernrank hand to an application, with their kernels compiled. */
#ifndef KERNRANK_EXPORT_BUNDLE_H
#define KERNRANK_EXPORT_BUNDLE_H

#include "export/picks.h"
#include "preload/exchange.h"

/* A ranking or a range table of the board; the other pointer is NULL. */
struct bundle_origin {
    const struct ranking *ranking;
    const struct range_table *table;
    bool gains; /* it has something to run */
};

struct bundle {
    struct strbuf tail; /* of the exchange file: the winners, then what they refer to */
    struct VEC_OF(struct bundle_origin) origins; /* all that was ranked on a GPU */
    struct strings notices;                      /* of winners that had to be left out */
    int64_t winner_count, ranked_count, tables_at, table_count, binary_count, problems_at;
    int64_t scratch_bytes; /* the most that one call needs */
};

struct bundle bundle_make(const struct board *board, const struct pick_rules *rules);
/* Sets the members of an exchange that say what its tail holds and needs. */
void bundle_describe(const struct bundle *bundle, struct exchange *exchange);
void bundle_free(struct bundle *bundle);

#endif
