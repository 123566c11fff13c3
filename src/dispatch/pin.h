/* A pin holds one candidate across a range of a dispatch table. Its text is CANDIDATE or "best",
 * and then, unless the range is the whole table, @KEY=LOW..HIGH. */
#ifndef KERNRANK_DISPATCH_PIN_H
#define KERNRANK_DISPATCH_PIN_H

#include "dispatch/table.h"

struct pin {
    char candidate[512]; /* empty for the best single one */
    char key[24];        /* empty for the whole table */
    int64_t low, high;
};

bool pin_parse(const char *text, struct pin *pin, struct error *error);
/* Fails unless some operation that is known by now has that size. */
bool pin_check_key(const struct pin *pin, struct error *error);
/* The points that a look-up within the range can arrive at. There are none if the table lacks the
 * key, or if a named candidate's provider has no row in its rankings. Free the list. */
struct positions pin_points(const struct pin *pin, const struct dispatch_table *table);
/* Pins those points, or fails and changes nothing. */
bool pin_apply(const struct pin *pin, struct dispatch_table *table,
               const struct dispatch_options *options, struct error *error);

/* Cuts a span down to the pin's range. Fails if nothing is left. */
bool pin_narrow(const struct pin *pin, struct span *span);
/* As struct span_task takes it: the candidate, or "best". */
const char *pin_candidate(const struct pin *pin) NEVER_NULL;

/* Why the row's candidate is not one fixed way to sum, or NULL. "best" avoids those if it can. */
const char *pin_obstacle(const struct row *row);
/* What may be expected of the bits of a result across a pinned entry, as a clause. */
const char *pin_caveat(const struct dispatch_entry *entry) NEVER_NULL;

#endif
