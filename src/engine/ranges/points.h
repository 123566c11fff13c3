/* Picks sizes within a range of a span. Private to this folder. */
#ifndef KERNRANK_ENGINE_RANGES_POINTS_H
#define KERNRANK_ENGINE_RANGES_POINTS_H

#include "problem/span.h"

struct points VEC_OF(struct span_point);

/* Where to divide a range of several points: the high end of the lower part. The key whose ends are
 * furthest apart is divided near its middle, at a size that many tiles fit. */
struct span_point points_divide(const struct span *span, struct range range);
/* Where to verify a candidate that was measured at the high end: random sizes inside, the low end,
 * the other corners, and both sides of a tile's edge. The same range always gets the same. */
struct points points_to_verify(const struct span *span, struct range range, uint64_t seed);

#endif
