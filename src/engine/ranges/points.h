/* Picks sizes within a range of a span. Private to this folder. */
#ifndef KERNRANK_ENGINE_RANGES_POINTS_H
#define KERNRANK_ENGINE_RANGES_POINTS_H

#include "problem/span.h"

struct points VEC_OF(struct span_point);
struct ranges VEC_OF(struct range);

/* The number of its points, if every step were 1. */
double range_size(struct range range);
/* Whether a library's narrowest tiles would treat all its sizes alike. */
bool range_is_in_one_tile(struct range range);
/* How many of the narrowest tiles each size takes. */
struct span_point point_in_tiles(struct span_point point);
/* What is left of a range above the lower part that ends at `point`. */
struct range range_above(const struct span *span, struct range range, struct span_point point);

void points_add_new(struct points *points, struct span_point point);
/* Where to divide a range of several points: the high end of the lower part. The key whose ends are
 * furthest apart is divided near its middle, at a size that many tiles fit. */
struct span_point points_divide(const struct span *span, struct range range);
/* Where to verify a candidate besides the high end: first a random size inside, then the low end,
 * the other corners, and in a wide range both sides of a tile's edge. The same range always gets
 * the same. */
struct points points_to_verify(const struct span *span, struct range range, uint64_t seed);

#endif
