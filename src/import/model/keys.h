/* Values of a configuration. Families spell their keys differently, so `keys` is a list, separated
 * by spaces, of which the first that has a value counts. */
#ifndef KERNRANK_IMPORT_MODEL_KEYS_H
#define KERNRANK_IMPORT_MODEL_KEYS_H

#include <jansson.h>
#include <stdint.h>

/* NULL if each is missing or null. */
json_t *config_value(const json_t *config, const char *keys);
/* "" unless it is text. */
const char *config_text(const json_t *config, const char *keys);

#endif
