/* JSON as Python writes it, which may hold Infinity and NaN. */
#ifndef KERNRANK_IMPORT_PYTHON_JSON_H
#define KERNRANK_IMPORT_PYTHON_JSON_H

#include <jansson.h>

#include "base/error.h"

/* Every number becomes a real, and those that are not finite become 0. May change the text.
 * Returns NULL, and an error that names the line, for text that is not JSON. */
json_t *python_json_parse(char *text, struct error *error);

#endif
