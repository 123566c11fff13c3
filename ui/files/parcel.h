/* A parcel is a run of labelled items, each any bytes, for another process of the same program. */
#ifndef KERNRANK_UI_FILES_PARCEL_H
#define KERNRANK_UI_FILES_PARCEL_H

#include "base/strbuf.h"
#include "base/text.h"

void parcel_add(struct strbuf *parcel, int label, const void *bytes, size_t count);
/* NULL adds nothing. */
void parcel_add_text(struct strbuf *parcel, int label, const char *text);
void parcel_add_texts(struct strbuf *parcel, int label, const struct strings *texts);

/* Copies the next item of that label and size from `*at` on, which starts at 0, and moves past it.
 * False if there is none. */
bool parcel_next(const struct strbuf *parcel, size_t *at, int label, void *bytes, size_t count);
/* Both are to be freed. The first is NULL if there is no such item. */
char *parcel_text(const struct strbuf *parcel, int label);
struct strings parcel_texts(const struct strbuf *parcel, int label);

#endif
