/* Axes, marks and lines. A point is given as shares, 0 to 1, of the width and the height. */
#ifndef KERNRANK_UI_SCREEN_CHART_H
#define KERNRANK_UI_SCREEN_CHART_H

#include "ui/screen/canvas.h"

struct point {
    double x, y;
};

struct chart {
    struct canvas *canvas;
    struct rect area; /* inside the axes */
    int labels_end;   /* the first column under the axis that no label has taken */
};

/* Draws the axes, leaving room at the left and below for labels. False if the area is too small. */
bool chart_open(struct chart *chart, struct pen pen);
int chart_column(const struct chart *chart, double x);
int chart_row(const struct chart *chart, double y);
void chart_label_y(const struct chart *chart, double y, const char *text);
/* From left to right; a label without room is left out. */
void chart_label_x(struct chart *chart, double x, const char *text);
void chart_mark(const struct chart *chart, struct point point, uint32_t code, int style);
/* With `code` 0 a fine line, else one of that character. */
void chart_line(const struct chart *chart, struct point from, struct point to, uint32_t code,
                int style);
/* The least of 1, 2, 5, 10, 20, ... that is not below the value. */
double chart_round_up(double value);

#endif
