/* oneDNN's names for layouts: `abx`, `acdb`, `nhwc`, `aBcd16b`. */
#ifndef KERNRANK_IMPORT_BENCHDNN_TAG_H
#define KERNRANK_IMPORT_BENCHDNN_TAG_H

#include <stdint.h>

#include "base/error.h"

enum { BENCHDNN_MAX_RANK = 12, TAG_MAX_BLOCKS = 4 };

struct dims {
    int rank;
    int64_t size[BENCHDNN_MAX_RANK];
};

/* The axes from slowest to fastest: first each of the tensor's, then the inner blocks. */
struct tag {
    int count;
    int axis[BENCHDNN_MAX_RANK + TAG_MAX_BLOCKS];
    int64_t block[BENCHDNN_MAX_RANK + TAG_MAX_BLOCKS]; /* 0 for all that is left of the axis */
};

/* Whether the name leaves the layout to the library. */
bool tag_is_free(const char *name);
/* A free layout is taken as row-major. */
bool tag_parse(const char *name, int rank, struct tag *tag, struct error *error);
bool tag_equal(const struct tag *a, const struct tag *b);

#endif
