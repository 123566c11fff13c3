#include "import/python_json.h"

#include <string.h>

/* Overwrites each word that stands as a value with a 0. */
static void zero_values(char *text, const char *word) {
    size_t length = strlen(word);
    for (char *at = text; (at = strstr(at, word)); at += length)
        if (at > text && strchr(":,[- \t", at[-1]) && strchr(",]} \t\n", at[length]))
            *(char *)memset(at, ' ', length) = '0';
}

json_t *python_json_parse(char *text, struct error *error) {
    zero_values(text, "Infinity");
    zero_values(text, "NaN");
    json_error_t failure;
    json_t *value = json_loads(text, JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, &failure);
    if (!value)
        error_set(error, "line %d is not valid JSON: %s", failure.line, failure.text);
    return value;
}
