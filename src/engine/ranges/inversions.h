/* An inversion is a cell whose choice takes longer than some candidate does at larger sizes. That
 * candidate can run in the cell too, and will hardly be slower there. Private to this folder. */
#ifndef KERNRANK_ENGINE_RANGES_INVERSIONS_H
#define KERNRANK_ENGINE_RANGES_INVERSIONS_H

#include "engine/ranges/cell.h"

struct inversion {
    const char *candidate; /* NULL if there is none */
    double time_us;        /* at the larger sizes */
    double gain;           /* as a share of the cell's time */
};

/* The fastest choice of a larger cell, or leader of a larger search that compiled kernels, that
 * the cell does not have and has not adopted before. */
struct inversion inversion_of(const struct span_cell *cell, const struct span_cells *cells,
                              const struct measurements *known);

#endif
