/* Expands a swept value, such as `1,8,64`, `128..1024:128` or `64..4096:x2`, or a shape made of
 * those. */
#ifndef KERNRANK_PROBLEM_SWEEP_H
#define KERNRANK_PROBLEM_SWEEP_H

#include "problem/field.h"

/* Appends the text of each single value, at least one; more than `limit` is an error. */
bool sweep_expand(const struct field *field, const char *text, size_t limit, struct strings *values,
                  struct error *error);
/* The length of a shape's first size, which may be a sweep such as 64..4096:x2. */
size_t sweep_size_length(const char *text);
/* The error for a sweep that passes `limit` at this field. */
bool sweep_refuse(const struct field *field, size_t limit, struct error *error);

#endif
