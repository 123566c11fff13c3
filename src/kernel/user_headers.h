/* The headers that a user's kernel file includes from its own folder and its include folders. */
#ifndef KERNRANK_KERNEL_USER_HEADERS_H
#define KERNRANK_KERNEL_USER_HEADERS_H

#include "base/text.h"

struct user_headers {
    struct strings paths;
    uint64_t digest;    /* of their texts, on top of what it held before */
    bool may_have_more; /* one is named by a macro, so it could not be followed */
};

/* Adds those of `text`, and theirs in turn. They are looked for in `folder`, then in `others`. */
bool user_headers_add(struct user_headers *headers, const char *text, const char *folder,
                      const struct strings *others, struct error *error);
void user_headers_free(struct user_headers *headers);

/* If the line is an #include of a name in quotes or angle brackets, that name, to be freed. */
char *include_name(const char *line, bool *quoted);
/* The path, to be freed, of the user's own header of that name; NULL if there is none. `includer`
 * is the path of the header that asks for it, or NULL for the kernel file. */
char *user_header_find(const char *folder, const char *includer, const char *name, bool quoted);
/* Appends a plain file. */
bool user_bytes_read(const char *path, struct strbuf *bytes, struct error *error);
/* Appends a kernel file or header, without a byte-order mark. */
bool user_text_read(const char *path, struct strbuf *text, struct error *error);

#endif
