/* What the descriptors of the operations along the last axis share. Such a problem has one shape,
 * and its tensors are dense and stored by rows. */
#ifndef KERNRANK_OPERATIONS_SHARED_LAST_AXIS_H
#define KERNRANK_OPERATIONS_SHARED_LAST_AXIS_H

#include "problem/problem.h"

/* For the fields dtype and dir. The value of a direction says whether it is backward. */
extern const struct choice last_axis_dtypes[], last_axis_directions[];

int64_t last_axis_rows(const struct shape *shape);

static inline int64_t last_axis_columns(const struct shape *shape) {
    return shape->size[shape->rank - 1];
}

/* The fill, and what `data` asks to be planted in each row; see input_plant. */
struct tensor last_axis_input(const char *name, int dtype, const struct shape *shape,
                              struct fill fill, enum data_kind data, double extreme);
/* Its tolerance is that of rounding to the type, and `scaled`. */
struct tensor last_axis_output(const char *name, int dtype, const struct shape *shape,
                               enum data_kind data, double scaled);

/* KR_ROWS, KR_COLUMNS, KR_ELEMENTS and the type of src. */
void last_axis_constants(const struct shape *shape, int dtype, struct constants *out);
/* A member of the descriptors. */
bool last_axis_call_sizes(const struct problem *largest, struct recipe *recipe,
                          struct call_sizes *out, struct error *error);

#endif
