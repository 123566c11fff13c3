#include "results/plain_json.h"

/* A double holds any integer below 10^15 and any power up to 10^22 exactly, so that their
 * quotient is rounded as strtod would round it. */
#define DIGITS_LIMIT INT64_C(1000000000000000)
enum { LARGEST_POWER = 22 };
static const double powers[LARGEST_POWER + 1] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                 1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                                 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

static bool take_quoted(struct plain_json *json, const char *word) {
    struct plain_json ahead = *json;
    bool found = plain_json_take(&ahead, "\"") && plain_json_take(&ahead, word) &&
                 plain_json_take(&ahead, "\"");
    if (found)
        *json = ahead;
    return found;
}

bool plain_json_skip_string(struct plain_json *json, const char **text, size_t *length) {
    if (!plain_json_take(json, "\""))
        return false;
    const char *stop = memchr(json->at, '"', (size_t)(json->end - json->at));
    if (!stop || memchr(json->at, '\\', (size_t)(stop - json->at)))
        return false;
    *text = json->at;
    *length = (size_t)(stop - json->at);
    json->at = stop + 1;
    return true;
}

bool plain_json_string(struct plain_json *json, char **text) {
    if (!plain_json_take(json, "\""))
        return false;
    const char *start = json->at, *stop = start;
    while (stop < json->end && *stop >= ' ' && *stop <= '~' && *stop != '"' && *stop != '\\')
        stop++;
    json->at = stop;
    if (!plain_json_take(json, "\""))
        return false;
    free(*text);
    *text = xmemdup(start, (size_t)(json->at - start));
    (*text)[stop - start] = '\0';
    return true;
}

/* Appends digits to `value`, and returns how many; 0 if they are too many. */
static int64_t take_digits(struct plain_json *json, int64_t *value) {
    const char *start = json->at, *at = start, *end = json->end;
    int64_t sum = *value;
    for (; at < end && *at >= '0' && *at <= '9' && sum < DIGITS_LIMIT; at++)
        sum = sum * 10 + (*at - '0');
    json->at = at;
    *value = sum;
    return sum < DIGITS_LIMIT ? at - start : 0;
}

static bool take_integer(struct plain_json *json, int64_t *value) {
    *value = 0;
    return plain_json_take(json, "0") || take_digits(json, value);
}

bool plain_json_real(struct plain_json *json, double *value) {
    int64_t digits, decimals = 0, exponent = 0;
    if (!take_integer(json, &digits))
        return false;
    if (plain_json_take(json, ".")) {
        decimals = take_digits(json, &digits);
        if (!decimals)
            return false;
    }
    if (plain_json_take(json, "e-") && !take_digits(json, &exponent))
        return false;
    if (decimals + exponent > LARGEST_POWER)
        return false;
    *value = (double)digits / powers[decimals + exponent];
    return true;
}

static bool take_triple(struct plain_json *json, int64_t *triple) {
    for (int i = 0; i < 3; i++)
        if (!plain_json_take(json, i ? "," : "[") || !take_integer(json, &triple[i]))
            return false;
    return plain_json_take(json, "]");
}

bool plain_json_choice(struct plain_json *json, const struct choice *choices, int *value) {
    while (choices->name && !take_quoted(json, choices->name))
        choices++;
    *value = choices->value;
    return choices->name != NULL;
}

bool plain_json_flags(struct plain_json *json, const struct choice *choices, unsigned *flags) {
    for (const char *before = "["; plain_json_take(json, before); before = ",") {
        int flag;
        if (!plain_json_choice(json, choices, &flag))
            return false;
        *flags |= (unsigned)flag;
    }
    return *flags && plain_json_take(json, "]");
}

static bool take_value(struct plain_json *json, const struct member *member, void *value) {
    switch (member->kind) {
    case MEMBER_STRING:
        return plain_json_string(json, value);
    case MEMBER_REAL:
        return plain_json_real(json, value);
    case MEMBER_INTEGER:
        return take_integer(json, value);
    case MEMBER_TRIPLE:
        return take_triple(json, value);
    case MEMBER_BOOL:
        *(bool *)value = true;
        return plain_json_take(json, "true");
    case MEMBER_CHOICE:
        return plain_json_choice(json, member->choices, value);
    case MEMBER_FLAGS:
        return plain_json_flags(json, member->choices, value);
    case MEMBER_TEXT: /* only the rare kinds of record have it */
        break;
    }
    return false;
}

bool plain_json_members(struct plain_json *json, const struct member *table, void *owner) {
    for (; table->key; table++) {
        struct plain_json ahead = *json;
        if (!plain_json_take(&ahead, json->at[-1] == '{' ? "" : ",") ||
            !take_quoted(&ahead, table->key) || !plain_json_take(&ahead, ":"))
            continue;
        *json = ahead;
        if (!take_value(json, table, (char *)owner + table->offset))
            return false;
    }
    return true;
}
