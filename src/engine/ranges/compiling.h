/* Chooses where to compile more kernels for a span. A kernel's tiles suit only the sizes just below
 * the one that it was compiled for, so those of the rankings leave gaps. Private to this folder. */
#ifndef KERNRANK_ENGINE_RANGES_COMPILING_H
#define KERNRANK_ENGINE_RANGES_COMPILING_H

#include "engine/ranges/importance.h"
#include "engine/ranges/measurements.h"
#include "engine/ranges/points.h"

struct compiling_site {
    struct span_point point;
    double cost_s;
    double gain; /* the share of the span's time that its kernels may save; 0 if there is none */
};

/* The most promising of the ranges' tops. */
struct compiling_site compiling_best_site(const struct importance *importance,
                                          const struct ranges *ranges,
                                          const struct measurements *known);

#endif
