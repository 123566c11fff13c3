#include "ui/screen/chart.h"

#include <math.h>

#include "base/integer.h"

enum { LABEL_WIDTH = 9, DOTS_ACROSS = 2, DOTS_DOWN = 4, BRAILLE = 0x2800 };

bool chart_open(struct chart *chart, struct pen pen) {
    struct pen labels = pen_cut_left(&pen, LABEL_WIDTH + 1);
    pen_cut_right(&pen, 2);
    pen_cut_bottom(&pen, 2);
    struct rect in = pen.area;
    *chart = (struct chart){pen.canvas, in, labels.area.x};
    if (in.width < 4 || in.height < 2)
        return false;
    canvas_fill(pen.canvas, (struct rect){in.x - 1, in.y, 1, in.height + 1}, L'└', STYLE_DIM);
    canvas_fill(pen.canvas, (struct rect){in.x - 1, in.y, 1, in.height}, L'│', STYLE_DIM);
    canvas_fill(pen.canvas, (struct rect){in.x, in.y + in.height, in.width, 1}, L'─', STYLE_DIM);
    return true;
}

/* Which of `count` places a share falls in. Anything, NAN too, lands inside. */
static int place(double share, int count) {
    return (int)fmin(fmax(share * count, 0), count - 1);
}

int chart_column(const struct chart *chart, double x) {
    return chart->area.x + place(x, chart->area.width);
}

int chart_row(const struct chart *chart, double y) {
    return chart->area.y + chart->area.height - 1 - place(y, chart->area.height);
}

void chart_label_y(const struct chart *chart, double y, const char *text) {
    struct pen pen = {chart->canvas,
                      {chart->area.x - LABEL_WIDTH - 1, chart_row(chart, y), LABEL_WIDTH + 1, 1}};
    pen_right(&pen, LABEL_WIDTH, STYLE_DIM, text);
    pen_glyph(&pen, STYLE_DIM, L'┤');
}

void chart_label_x(struct chart *chart, double x, const char *text) {
    int width = canvas_measure(text), column = chart_column(chart, x);
    int start = LESSER(column - width / 2, chart->area.x + chart->area.width + 2 - width);
    if (start < chart->labels_end)
        return;
    int below = chart->area.y + chart->area.height;
    struct pen pen = {chart->canvas, {start, below + 1, width, 1}};
    pen_text(&pen, STYLE_DIM, text);
    canvas_fill(chart->canvas, (struct rect){column, below, 1, 1}, L'┬', STYLE_DIM);
    chart->labels_end = start + width + 2;
}

void chart_mark(const struct chart *chart, struct point point, uint32_t code, int style) {
    canvas_fill(chart->canvas,
                (struct rect){chart_column(chart, point.x), chart_row(chart, point.y), 1, 1}, code,
                style);
}

static void add_dot(const struct chart *chart, struct point point, int style) {
    static const uint32_t bits[DOTS_DOWN][DOTS_ACROSS] = {{64, 128}, {4, 32}, {2, 16}, {1, 8}};
    struct cell *cell =
        canvas_cell(chart->canvas, chart_column(chart, point.x), chart_row(chart, point.y));
    uint32_t bit = bits[place(point.y, chart->area.height * DOTS_DOWN) % DOTS_DOWN]
                       [place(point.x, chart->area.width * DOTS_ACROSS) % DOTS_ACROSS];
    if (cell)
        *cell =
            (struct cell){(cell->code >> 8 == BRAILLE >> 8 ? cell->code : BRAILLE) | bit, style};
}

void chart_line(const struct chart *chart, struct point from, struct point to, uint32_t code,
                int style) {
    double across = fmin(fabs(to.x - from.x), 1) * chart->area.width * (code ? 1 : DOTS_ACROSS);
    double down = fmin(fabs(to.y - from.y), 1) * chart->area.height * (code ? 1 : DOTS_DOWN);
    int steps = (int)fmax(across, down) + 1;
    for (int i = 0; i <= steps; i++) {
        double along = (double)i / steps;
        struct point point = {from.x + (to.x - from.x) * along, from.y + (to.y - from.y) * along};
        if (code)
            chart_mark(chart, point, code, style);
        else
            add_dot(chart, point, style);
    }
}

double chart_round_up(double value) {
    double power = pow(10, floor(log10(value))), lead = value / power;
    return power * (lead <= 1 ? 1 : lead <= 2 ? 2 : lead <= 5 ? 5 : 10);
}
