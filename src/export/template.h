/* Makes C source from the embedded files of template/, whose names all begin tuned_ or TUNED_. In
 * them, @NAME@ stands for a piece of generated text. */
#ifndef KERNRANK_EXPORT_TEMPLATE_H
#define KERNRANK_EXPORT_TEMPLATE_H

#include <stdint.h>

#include "base/strbuf.h"
#include "base/vec.h"

enum { PREFIX_SIZE = 40 };

struct template_piece {
    const char *name;
    struct strbuf text;
};

struct template {
    char lower[PREFIX_SIZE], upper[PREFIX_SIZE]; /* the prefix, which takes the place of "tuned" */
    struct VEC_OF(struct template_piece *) pieces;
};

/* Both fail unless the prefix makes good names. Close the template whether or not it does. */
bool template_check_prefix(const char *prefix, struct error *error);
bool template_open(struct template *template, const char *prefix, struct error *error);
/* The piece of that name, which starts empty and keeps its address. Its text is used as it is. */
struct strbuf *template_piece(struct template *template, const char *name);
void template_add_number(struct template *template, const char *name, int64_t value);
/* Appends one of the runtime's headers to a piece, with the prefix before its names. */
void template_embed(struct template *template, const char *path, const char *name);
/* Makes a file of template/, with its pieces as they are now, the piece of that name. */
struct strbuf *template_expand(struct template *template, const char *name);
void template_close(struct template *template);

#endif
