#include "import/model/keys.h"

#include "base/text.h"

json_t *config_value(const json_t *config, const char *keys) {
    while (*keys) {
        size_t length = strcspn(keys, " ");
        SCOPED_PTR char *key = xstrndup(keys, length);
        json_t *value = json_object_get(config, key);
        if (value && !json_is_null(value))
            return value;
        keys += length + (keys[length] != '\0');
    }
    return NULL;
}

const char *config_text(const json_t *config, const char *keys) {
    const char *text = json_string_value(config_value(config, keys));
    return text ? text : "";
}
