#include "import/scan.h"

#include <strings.h>

#include "problem/spec.h"
#include "problem/sweep.h"

int64_t line_repeats(const char *line) {
    int64_t count;
    const char *end = size_scan(line + strspn(line, " "), &count);
    /* GNU's pads the number to 7 places and BSD's to 4, which tells it from a time or a rank. */
    return end && *line == ' ' && *end == ' ' && (end - line == 7 || end - line == 4) && count
               ? count
               : 1;
}

bool word_skip(const char **text, const char *word) {
    bool found = strncasecmp(*text, word, strlen(word)) == 0;
    *text += found ? strlen(word) : 0;
    return found;
}

bool word_find(const struct choice *choices, const char *name, int *value) {
    while (choices->name && strcasecmp(choices->name, name) != 0)
        choices++;
    if (choices->name)
        *value = choices->value;
    return choices->name != NULL;
}

const char *size_scan(const char *text, int64_t *size) {
    const char *at = text;
    for (*size = 0; *at >= '0' && *at <= '9' && *size <= MAX_ELEMENTS; at++)
        *size = *size * 10 + (*at - '0');
    return at > text && *size <= MAX_ELEMENTS ? at : NULL;
}

bool size_parse(const char *text, int64_t *size) {
    const char *end = text ? size_scan(text, size) : NULL;
    return end && !*end;
}

bool value_check(const struct operation *operation, const char *key, const char *text,
                 struct error *error) {
    const struct field *field = field_find(operation->fields, key, error);
    SCOPED(strings) values = {0};
    struct problem scratch;
    bool ok = field && sweep_expand(field, text, MAX_SWEEP, &values, error);
    for (size_t i = 0; ok && i < values.count; i++)
        ok = field_parse(field, values.items[i], &scratch, error);
    return ok;
}
