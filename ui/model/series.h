/* What the plots show: the problems of the document that differ from the current one in one or two
 * dimensions, as a grid. So a sweep, separate lines and saved results all plot alike. */
#ifndef KERNRANK_UI_MODEL_SERIES_H
#define KERNRANK_UI_MODEL_SERIES_H

#include "problem/dimension.h"
#include "results/columns.h"
#include "ui/model/document.h"

struct series {
    struct VEC_OF(struct dimension) choices; /* that have neighbours, those with most first */
    struct dimension across, down;
    size_t columns, rows; /* both 0 if there is nothing to plot */
    size_t *cells;        /* entry numbers, row by row; SIZE_MAX where there is none */
    size_t column, row;   /* of the current entry */
    uint64_t revision;    /* of the document; 0 builds the grid again */
};

void series_sync(struct series *series, const struct document *document);
/* Puts the next of the choices across. */
void series_turn(struct series *series, const struct document *document);
/* NULL where the grid has a gap. */
const struct entry *series_entry(const struct series *series, const struct document *document,
                                 size_t column, size_t row);
/* The number of the entry that many cells away, passing over gaps and stopping at the edge. */
size_t series_neighbour(const struct series *series, int64_t across, int64_t down);
/* Of a finished entry's winner or default; otherwise, and for NULL, NAN. */
double figure_of(const struct entry *entry, enum column_id figure, bool of_default);
/* Whether the default's or the winner's rate falls by over a tenth from the size before. */
bool series_dips(const struct series *series, const struct document *document, size_t column);
void series_free(struct series *series);

#endif
