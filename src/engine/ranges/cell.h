/* A cell is a range with a few contenders, all of which are raced at its ends and inside. That is
 * needed because a kernel's time does not simply rise with the sizes: a last tile that is partly
 * empty can cost a third more, and the default changes its kernel from one size to the next.
 * Private to this folder. */
#ifndef KERNRANK_ENGINE_RANGES_CELL_H
#define KERNRANK_ENGINE_RANGES_CELL_H

#include "engine/ranges/measurements.h"
#include "engine/ranges/points.h"

struct span_cell {
    struct range range;
    double share; /* of the span's importance */
    struct strings contenders;
    /* Those that were once its choice or came from an inversion. They stay however far behind they
     * are, since the faster ones may have a slower mode that rules them out. */
    struct strings kept;
    struct points points;          /* where they are raced */
    struct measurement_list races; /* inside the range */
    bool was_searched; /* at a size inside or near; at first, round sizes do not count */

    /* Set by cell_review. The others are known only once no race is due. */
    size_t races_due;
    const char *choice; /* one of the contenders; NULL for the default */
    double chosen_us;   /* its mean time at the points; NAN if not known */
    /* As a share of the cell's time, what cell_refine or dividing it may save. */
    double refining_gain;
    double top_us, slowest_us; /* the best at the high end, and at `slowest`; NAN if not known */
    struct span_point slowest;
};
struct span_cells VEC_OF(struct span_cell);

/* It takes over the contenders, and uses the races that have been run. `kept` may be NULL. */
struct span_cell cell_new(struct range range, double share, struct strings contenders,
                          const char *kept, uint64_t seed, const struct measurements *known);
/* Drops the contenders that have failed or are far behind, and chooses among the others. */
void cell_review(struct span_cell *cell, const struct measurements *known);
/* Runs the next race that is due, and reviews the cell. */
void cell_race(struct span_cell *cell, struct measurements *known);
/* Within one tile, which kernel wins at which size is mostly chance. Such a cell is not divided,
 * but gets another size to race at. Returns false for any other. */
bool cell_refine(struct span_cell *cell, const struct measurements *known);
/* Whether a search at the point has something to say about the cell. */
bool cell_is_near(const struct span_cell *cell, struct span_point point);
void cell_free(struct span_cell *cell);

#endif
