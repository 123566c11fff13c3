/* How realign cuts a GEMM into pieces whose operands are aligned and fit the workspace. This is
 * arithmetic alone, on the column-major form.
 *
 * All pieces have one size, so that one library kernel serves them: the last of a row or column of
 * pieces is moved back to end at the edge, and what it repeats is not stored twice. */
#ifndef KERNRANK_OPERATIONS_GEMM_REALIGN_TILING_H
#define KERNRANK_OPERATIONS_GEMM_REALIGN_TILING_H

#include "base/vec.h"
#include "operations/gemm/realign/stagger.h"

/* The sizes that a call may have smaller than the GEMM that the tiling is made for; see
 * piece_sizes.h. The others are k and the leading dimensions. */
enum tiling_freedom { FREE_M = 1, FREE_N = 2, FREE_OTHERS = 4 };

struct tiling {
    int64_t rows, columns; /* of a piece */
    bool pads_depth;  /* a ragged k is padded with zeros; else its last terms are added later */
    bool staggers;    /* nothing is copied: see stagger.h */
    unsigned freedom; /* enum tiling_freedom */

    struct gemm piece; /* what the library is asked for */
    struct stagger stagger;
    bool packs_a, packs_b; /* whether that operand is copied to a panel */
    bool finishes;         /* whether the products go to a panel first */
    bool wide;             /* whether that panel has the accumulator's type */
    bool rounds_early;     /* to the result's type, before the bias or the old result is added */
    int64_t a_at, b_at, products_at, library_at; /* byte offsets in the workspace */
    double cost;                                 /* bytes moved, and launches counted as bytes */
};
struct tilings VEC_OF(struct tiling);

/* Whether the layout keeps the library from its fastest kernels, in a type that can be realigned.
 */
bool tiling_applies(const struct gemm *g, struct error *error);
/* Works out the rest from the first five members. */
bool tiling_complete(const struct gemm *g, int64_t workspace_bytes, struct tiling *tiling,
                     struct error *error);
/* The start of a configuration: "rows=12800,columns=1024,". */
struct tiling_prefix {
    char text[80];
};
struct tiling_prefix tiling_prefix(const struct tiling *tiling);
/* Reads and completes the tiling at the start of a configuration, and moves `text` past it. */
bool tiling_parse(const char **text, const struct gemm *g, unsigned freedom,
                  int64_t workspace_bytes, struct tiling *tiling, struct error *error);
/* The tilings worth trying, cheapest first. */
struct tilings tiling_list(const struct gemm *g, unsigned freedom, int64_t workspace_bytes);

/* Elements in a vector of the operands; the result's elements are never narrower. */
int64_t tiling_vector(const struct gemm *g);
/* Whether the terms of a sum are neighbours in either operand. */
bool tiling_runs_along_depth(const struct gemm *g);

#endif
