#include "ui/files/parcel.h"

#include <string.h>

struct heading {
    size_t label, count;
};

void parcel_add(struct strbuf *parcel, int label, const void *bytes, size_t count) {
    struct heading heading = {(size_t)label, count};
    strbuf_add_bytes(parcel, &heading, sizeof heading);
    strbuf_add_bytes(parcel, bytes, count);
}

void parcel_add_text(struct strbuf *parcel, int label, const char *text) {
    if (text)
        parcel_add(parcel, label, text, strlen(text));
}

void parcel_add_texts(struct strbuf *parcel, int label, const struct strings *texts) {
    for (size_t i = 0; i < texts->count; i++)
        parcel_add_text(parcel, label, texts->items[i]);
}

/* NULL at the end, or at an item that is cut short. */
static const char *find(const struct strbuf *parcel, size_t *at, int label, size_t *count) {
    struct heading heading;
    while (parcel->length - *at >= sizeof heading) {
        memcpy(&heading, parcel->data + *at, sizeof heading);
        size_t start = *at + sizeof heading;
        if (heading.count > parcel->length - start)
            break;
        *at = start + heading.count;
        *count = heading.count;
        if (heading.label == (size_t)label)
            return parcel->data + start;
    }
    return NULL;
}

bool parcel_next(const struct strbuf *parcel, size_t *at, int label, void *bytes, size_t count) {
    size_t found;
    const char *item = find(parcel, at, label, &found);
    if (!item || found != count)
        return false;
    memcpy(bytes, item, count);
    return true;
}

char *parcel_text(const struct strbuf *parcel, int label) {
    size_t at = 0, count;
    const char *item = find(parcel, &at, label, &count);
    return item ? xstrndup(item, count) : NULL;
}

struct strings parcel_texts(const struct strbuf *parcel, int label) {
    struct strings texts = {0};
    size_t at = 0, count;
    for (const char *item; (item = find(parcel, &at, label, &count));)
        VEC_PUSH(&texts, xstrndup(item, count));
    return texts;
}
