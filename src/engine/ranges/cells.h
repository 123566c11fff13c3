/* A cell is a range whose high end has been searched, and which takes its candidate from there. A
 * fixed kernel is hardly slower on a smaller problem, so that time bounds the whole cell's. The
 * cells of a span are divided where that promises most. Private to this folder. */
#ifndef KERNRANK_ENGINE_RANGES_CELLS_H
#define KERNRANK_ENGINE_RANGES_CELLS_H

#include "engine/ranges/measurements.h"
#include "engine/ranges/points.h"

struct span_cell {
    struct range range;
    const struct measurement *top;
    double share; /* of the span's importance */
    struct points to_verify;

    /* Set by cell_review. */
    const struct row *choice; /* of `top`; NULL for the default */
    int unverified;           /* of the points */
    struct span_point next;   /* the first of those */
    bool needs_examining;     /* on the designed inputs, which counts as one of them */
};
struct span_cells VEC_OF(struct span_cell);

/* Chooses again from what is known now. */
void cell_review(struct span_cell *cell, const struct measurements *known);
/* After that: the share of the span's time that dividing the cell may save. */
double cell_promise(const struct span_cell *cell, const struct measurements *known);
/* The entry for a range with that row, which may be NULL, and its samples. */
struct range_entry cells_entry(struct range range, const struct row *row,
                               const struct measurements *known);
/* Joins neighbours that have one choice, and appends the entries. It reorders and changes the
 * cells. */
void cells_to_entries(struct span_cells *cells, const struct measurements *known,
                      struct range_entries *entries);
void cells_free(struct span_cells *cells);

#endif
