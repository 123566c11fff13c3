/* Reads JSON of exactly the form that members.h writes, several times faster than a general
 * parser: keys in the table's order, no spaces, ASCII without escapes, short positive numbers.
 * False means only that the text has another form, and is left to the general parser to judge. */
#ifndef KERNRANK_RESULTS_PLAIN_JSON_H
#define KERNRANK_RESULTS_PLAIN_JSON_H

#include "results/members.h"

struct plain_json {
    const char *at, *end;
};

/* Steps over `literal` if it comes next. Inline, so that a constant is compared word by word. */
static inline bool plain_json_take(struct plain_json *json, const char *literal) {
    size_t length = strlen(literal);
    if ((size_t)(json->end - json->at) < length || memcmp(json->at, literal, length) != 0)
        return false;
    json->at += length;
    return true;
}

/* Finds the bytes of a string without escapes, and does not check them. */
bool plain_json_skip_string(struct plain_json *json, const char **text, size_t *length);
/* Frees what `text` held. */
bool plain_json_string(struct plain_json *json, char **text);
bool plain_json_real(struct plain_json *json, double *value);
bool plain_json_choice(struct plain_json *json, const struct choice *choices, int *value);
bool plain_json_flags(struct plain_json *json, const struct choice *choices, unsigned *flags);
/* Within an object, reads those of the table's members that come next. */
bool plain_json_members(struct plain_json *json, const struct member *table, void *owner);

#endif
