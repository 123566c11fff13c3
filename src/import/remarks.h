/* What an import has left out or assumed, counted by reason. All zeros is none. */
#ifndef KERNRANK_IMPORT_REMARKS_H
#define KERNRANK_IMPORT_REMARKS_H

#include <stdint.h>

#include "base/strmap.h"
#include "base/vec.h"

enum remark_kind { REMARK_LEFT_OUT, REMARK_ASSUMED, REMARK_NOTE };

struct remark {
    enum remark_kind kind;
    char *text, *first_place;
    int64_t count;
};

struct remarks {
    struct VEC_OF(struct remark) list;
    struct strmap index;
};

/* Adds `count` to the remark with this text. `line` may be 0. */
void remarks_add(struct remarks *remarks, enum remark_kind kind, const char *text, int64_t count,
                 const char *file, size_t line);
/* Appends a printable line for each. */
void remarks_format(const struct remarks *remarks, struct strings *lines);
void remarks_free(struct remarks *remarks);

#endif
