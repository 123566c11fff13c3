/* The GPU time that results lead one to expect of an application's calls. Nothing is measured. */
#ifndef KERNRANK_CLI_RUNNING_EXPECTED_TIMES_H
#define KERNRANK_CLI_RUNNING_EXPECTED_TIMES_H

#include "export/bundle.h"

/* NULL if the entry's calls had none. */
static inline const struct winner *winner_of(const struct exchange *exchange,
                                             const struct ledger_entry *entry) {
    return entry->winner < 0 ? NULL : &exchange->winners[entry->winner];
}

/* Of all the calls of a ledger's entry. */
struct expected_times {
    double time_us, saved_us;
    bool is_covered; /* by a ranking or a table; else the time is an estimate, or 0 if none can be
                        made */
    struct span_point key; /* if the entry's winner is of a table */
};

/* The defaults' times that estimates start from. */
struct known_default {
    const struct operation *operation;
    double work, default_us;
};
struct known_defaults VEC_OF(struct known_default);

/* The bundle's board must still be there. */
struct known_defaults expected_times_known_defaults(const struct bundle *bundle,
                                                    const struct exchange *exchange);
/* `problem` is the entry's. One that the results do not cover is estimated from the default of the
 * one that is nearest in work, in proportion to the work. */
struct expected_times expected_times_of(const struct exchange *exchange,
                                        const struct known_defaults *known_defaults,
                                        const struct ledger_entry *entry,
                                        const struct problem *problem);

#endif
