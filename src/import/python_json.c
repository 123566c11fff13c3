#include "import/python_json.h"

#include "base/text.h"

/* Overwrites each Infinity and NaN that stands as a value, and not in a string, with a 0. */
static void zero_non_finite(char *text) {
    bool in_string = false;
    for (char *at = text; *(at += strcspn(at, in_string ? "\"\\" : "\"IN")); at++) {
        if (*at == '"') {
            in_string = !in_string;
        } else if (in_string) {
            at += at[1] != '\0'; /* past the escaped character */
        } else if (at > text && strchr(":,[- \t\n", at[-1]) &&
                   (text_starts_with(at, "Infinity") || text_starts_with(at, "NaN"))) {
            memset(at, ' ', strlen(*at == 'I' ? "Infinity" : "NaN"));
            *at = '0';
        }
    }
}

json_t *python_json_parse(char *text, struct error *error) {
    zero_non_finite(text);
    json_error_t failure;
    json_t *value = json_loads(text, JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, &failure);
    if (!value)
        error_set(error, "line %d is not valid JSON: %s", failure.line, failure.text);
    return value;
}
