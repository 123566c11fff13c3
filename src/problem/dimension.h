/* A dimension is something that a sweep can vary: a field, or one axis of a shape. */
#ifndef KERNRANK_PROBLEM_DIMENSION_H
#define KERNRANK_PROBLEM_DIMENSION_H

#include "problem/problem.h"

struct dimension {
    const struct field *field; /* NULL for none */
    int axis;
};

bool dimension_equals(struct dimension a, struct dimension b);
bool dimension_is_numeric(struct dimension dimension);
/* How many dimensions the field has in this problem: a shape's rank, else 1. */
int dimension_count(const struct field *field, const struct problem *problem);
/* Its value, which is exact for every size; 0 for no dimension. */
double dimension_coordinate(struct dimension dimension, const struct problem *problem);
struct label dimension_name(struct dimension dimension); /* "n" or "shape[1]" */
struct label dimension_value(struct dimension dimension, const struct problem *problem);
struct label dimension_plain_name(struct dimension dimension); /* "n" or "shape1" */
/* Whether `name` is its name, in any letter case; shape1 stands for shape[1]. */
bool dimension_is_called(struct dimension dimension, const char *name);

/* A size is a dimension that is a whole number and no label: an extent, a leading dimension or a
 * stride. The result's field is NULL if the problem has no size of that name. */
struct dimension dimension_size_called(const struct problem *problem, const char *name);
bool field_holds_sizes(const struct field *field);
int64_t dimension_size(struct dimension size, const struct problem *problem);
/* Call the operation's `complete` afterwards. */
void dimension_set_size(struct dimension size, struct problem *problem, int64_t value);

#endif
