/* The keys of one action: their names, separated by spaces. */
#ifndef KERNRANK_UI_INPUT_KEY_LIST_H
#define KERNRANK_UI_INPUT_KEY_LIST_H

#include "base/text.h"

static inline bool key_list_has(const char *keys, const char *name) {
    while (*keys) {
        size_t length = strcspn(keys, " ");
        if (length == strlen(name) && strncmp(keys, name, length) == 0)
            return true;
        keys += length + (keys[length] == ' ');
    }
    return false;
}

static inline struct label key_list_first(const char *keys) {
    struct label key;
    TEXT_FORMAT(key.text, "%.*s", (int)strcspn(keys, " "), keys);
    return key;
}

#endif
