#include "problem/facts.h"

#include <inttypes.h>
#include <string.h>

#include "base/strbuf.h"

enum { WORD_DIGITS = 16 };

bool device_is_cpu(const struct device_info *device) {
    return strcmp(device->kind, "cpu") == 0;
}

char *library_algo_text(const struct library_algo *algo) {
    struct strbuf text = {0};
    for (size_t i = 0; i < COUNT_OF(algo->words); i++)
        strbuf_printf(&text, "%016" PRIx64, algo->words[i]);
    return strbuf_take(&text);
}

bool library_algo_parse(const char *text, struct library_algo *algo) {
    size_t digits = WORD_DIGITS * COUNT_OF(algo->words);
    if (strspn(text, "0123456789abcdef") != digits || text[digits])
        return false;
    for (size_t i = 0; i < COUNT_OF(algo->words); i++) {
        char word[WORD_DIGITS + 1] = "";
        memcpy(word, text + i * WORD_DIGITS, WORD_DIGITS);
        algo->words[i] = strtoull(word, NULL, 16);
    }
    return true;
}

void launches_free(struct launches *launches) {
    for (size_t i = 0; i < launches->count; i++)
        free(launches->items[i].name);
    VEC_FREE(launches);
}
