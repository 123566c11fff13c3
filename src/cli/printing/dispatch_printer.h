/* What `dispatch` prints of a sweep's table (dispatch_sweep.c) and of a range table
 * (dispatch_ranges.c). Programs get the same objects from both. */
#ifndef KERNRANK_CLI_PRINTING_DISPATCH_PRINTER_H
#define KERNRANK_CLI_PRINTING_DISPATCH_PRINTER_H

#include "cli/printing/listing.h"

enum { LEAST_KEY_WIDTH = 5 };

/* For one table. */
struct dispatch_printer {
    enum format format;
    size_t number; /* from 1 */
    const char *title;
    const struct conditions *conditions;
    struct keys keys;
    bool names_conditions; /* the tables are not all from one device, timer and cache mode */
};

extern const struct listing_column dispatch_columns[];

/* An entry's object, with what it says of its table. `key` is NULL for a miss, like `candidate`. */
json_t *dispatch_object(const struct dispatch_printer *printer, const struct tuple *key,
                        const char *candidate);
void dispatch_set_key(const struct dispatch_printer *printer, json_t *object, const char *name,
                      const struct tuple *key);
/* As "m=128 n=64"; to be freed. */
char *dispatch_key_text(const struct dispatch_printer *printer, const struct tuple *key);
void dispatch_print_title(const struct dispatch_printer *printer);

/* `may_measure`: there is a tolerance, and --measure was not given. */
void dispatch_print_sweep(const struct dispatch_printer *printer,
                          const struct dispatch_table *table, bool may_measure);
void dispatch_print_ranges(const struct dispatch_printer *printer,
                           const struct dispatch_ranges *ranges);
/* These print the answer to a query, and return whether it was a hit. */
bool dispatch_answer_sweep(const struct dispatch_printer *printer,
                           const struct dispatch_table *table, const struct tuple *query);
bool dispatch_answer_ranges(const struct dispatch_printer *printer,
                            const struct dispatch_ranges *ranges, const struct tuple *query);

#endif
