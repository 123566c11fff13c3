/* Reads JSON of exactly the form that members.h writes, several times faster than a general
 * parser: keys in the table's order, no spaces, ASCII without escapes, short positive numbers.
 * False means only that the text has another form, and is left to the general parser to judge. */
#ifndef KERNRANK_RESULTS_PLAIN_JSON_H
#define KERNRANK_RESULTS_PLAIN_JSON_H

#include "results/members.h"

struct plain_json {
    const char *at, *end;
};

/* Steps over `literal` if it comes next. */
bool plain_json_take(struct plain_json *json, const char *literal);
/* Frees what `text` held. */
bool plain_json_string(struct plain_json *json, char **text);
bool plain_json_real(struct plain_json *json, double *value);
/* Within an object, reads those of the table's members that come next. */
bool plain_json_members(struct plain_json *json, const struct member *table, void *owner);

#endif
