/* The operands of a problem, as the engine allocates, fills, checks and saves them. */
#ifndef KERNRANK_PROBLEM_TENSOR_H
#define KERNRANK_PROBLEM_TENSOR_H

#include "problem/field.h"
#include "problem/maths/reference.h"

enum order { ORDER_ROW, ORDER_COL }; /* whether the last axis or the first is adjacent */

enum tensor_role {
    TENSOR_ABSENT, /* this problem does not use the slot */
    TENSOR_INPUT,
    TENSOR_PRIOR, /* what the output in the next slot holds before a call; no candidate sees it */
    TENSOR_OUTPUT,
};

struct problem;

struct tensor {
    const char *name; /* of its .npy file */
    enum tensor_role role;
    int dtype;
    bool is_complex;       /* the layout ends in an axis of 2 */
    bool zero_padded;      /* gaps are zero in an input and free in an output, instead of poison */
    int alignment;         /* of its address in bytes, exactly; 0 for 256 or more */
    struct layout layout;  /* axes in logical order */
    struct fill fill;      /* of an input; the engine adds the seed */
    int64_t elements_read; /* by one call, if that may be only a part of an input; otherwise 0 */
    struct tolerance tolerance; /* of an output */
    struct indexing indexes;    /* of an output of indices */
    double unread_share;        /* of an input's bytes, which the result does not depend on */
    /* For an input that steers the computation, in place of `fill`. The first writes it, for an
     * enum data_kind, and the second judges one that was loaded. Both take host memory. */
    void (*write)(const struct problem *problem, int data, void *storage);
    bool (*check)(const struct problem *problem, const void *storage, struct error *error);
};

extern const struct choice index_type_choices[]; /* for the field itype */

const char *dtype_name(int dtype);
/* The largest relative error of rounding to the type; 0 for integers. */
double dtype_roundoff(int dtype);
double dtype_largest(int dtype);
/* What rounding a right answer to the type may cost. */
struct tolerance tolerance_of_rounding(int dtype);
/* The `scaled` part for a sum of that many terms, accumulated in `dtype`. */
double tolerance_of_sum(int dtype, int64_t terms);
/* The same for whole numbers whose partial sums stay under `largest`: tight enough that one missing
 * term shows. Infinite if the type cannot hold such sums exactly. */
double tolerance_of_whole_sum(int dtype, double largest);

/* Scalars from the first element to the end of the last, gaps included; saturates. */
int64_t layout_span(const struct layout *layout);
int64_t tensor_bytes(const struct tensor *tensor);
void layout_append(struct layout *layout, int64_t size, int64_t stride);
/* Lists the axes longer than 1 by falling stride, and counts them. */
int layout_sort_axes(const struct layout *layout, int order[MAX_RANK]);
/* The same elements with axes sorted by falling stride and merged where they adjoin. */
struct layout layout_in_storage_order(const struct layout *layout);
/* Appends "[i, j, ...]": the logical position of the scalar at `offset`. */
void tensor_format_position(const struct tensor *tensor, int64_t offset, struct strbuf *out);

#endif
