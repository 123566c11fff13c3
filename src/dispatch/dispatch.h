/* Builds the dispatch tables of a board. Only times from a last race count. */
#ifndef KERNRANK_DISPATCH_DISPATCH_H
#define KERNRANK_DISPATCH_DISPATCH_H

#include "dispatch/ranges.h"

extern const struct choice past_end_choices[];

struct dispatch {
    struct VEC_OF(struct dispatch_ranges) ranges; /* one for each range table of the board */
    struct VEC_OF(struct dispatch_table) tables;  /* of the rankings that none of those holds */
    struct ranking_list left_out;                 /* those with no eligible row */
    bool pin_unmet; /* why the build failed, if it is for want of measurements */
};

/* The board must be settled. Fails if a pin or `by` applies to no table, if a pinned candidate
 * has not been measured across its range, or if there are only range tables and the options would
 * change them. There may be no table. Free it whether or not this succeeds. */
bool dispatch_build(const struct board *board, const struct dispatch_options *options,
                    struct dispatch *dispatch, struct error *error);
/* Checks the keys that the options name. Call it once the inputs are read, which may declare
 * operations. */
bool dispatch_check_keys(const struct dispatch_options *options, struct error *error);
void dispatch_free(struct dispatch *dispatch);
/* A part of a range table's span that a pin asks for, and that has not been ranked with it. */
struct unmet_pin {
    const struct range_table *table;
    struct span span;
    const char *text; /* the pin's */
};
struct unmet_pins VEC_OF(struct unmet_pin);

struct unmet_pins dispatch_unmet_pins(const struct dispatch *dispatch,
                                      const struct dispatch_options *options);
/* Fails, naming the flag, if the options ask for what range tables do not do. */
bool dispatch_suits_ranges(const struct dispatch_options *options, struct error *error);
/* The steps of dispatch_build for one table, from all zeros but its keys. Add rankings by rising
 * key; one without an eligible row is refused. Solving fails only for a pin, and then goes on
 * without it. */
bool dispatch_table_add(struct dispatch_table *table, const struct ranking *ranking,
                        const struct dispatch_options *options);
bool dispatch_table_solve(struct dispatch_table *table, const struct dispatch_options *options,
                          struct error *error);

#endif
