#include "import/python_json.h"

#include <string.h>

#include "base/alloc.h"

json_t *python_json_parse(char *text, struct error *error) {
    static const char *const words[] = {"Infinity", "NaN"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        for (char *at = text; (at = strstr(at, words[i]));)
            *(char *)memset(at, ' ', strlen(words[i])) = '0';
    json_error_t failure;
    json_t *value = json_loads(text, JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, &failure);
    if (!value)
        error_set(error, "line %d is not valid JSON: %s", failure.line, failure.text);
    return value;
}
