/* A frame as a grid of styled characters. Everything is drawn here, and terminal.h shows it. Text
 * may come from anywhere: what could drive a terminal becomes '?'. */
#ifndef KERNRANK_UI_SCREEN_CANVAS_H
#define KERNRANK_UI_SCREEN_CANVAS_H

#include "base/text.h"

enum { HEAT_LEVELS = 6 };

enum style {
    STYLE_PLAIN,
    STYLE_DIM,
    STYLE_ACCENT,
    STYLE_GOOD,
    STYLE_WARNING,
    STYLE_BAD,
    STYLE_BASELINE,
    STYLE_BAND,   /* headings and the key bar */
    STYLE_CURSOR, /* where keys act */
    STYLE_HEAT,   /* the coolest of HEAT_LEVELS backgrounds */
    STYLE_COUNT = STYLE_HEAT + HEAT_LEVELS,
    STYLE_BOLD = 16, /* these two combine with the others */
    STYLE_UNDERLINE = 32,
};

struct rect {
    int x, y, width, height;
};

struct cell {
    uint32_t code; /* 0 in the right half of a wide character */
    int style;
};

enum zone_kind { ZONE_ACTION, ZONE_SLOT, ZONE_ITEM, ZONE_COLUMN, ZONE_LIST_COLUMN, ZONE_MENU };

/* A place that can be clicked. */
struct zone {
    struct rect area;
    enum zone_kind kind;
    size_t index;
};

struct canvas {
    int width, height;
    bool has_heat; /* whether the terminal can tell the heat styles apart */
    struct cell *cells;
    struct VEC_OF(struct zone) zones;
    int caret_x, caret_y; /* of the line being edited; negative for none */
};

/* Starts a blank frame. */
void canvas_reset(struct canvas *canvas, int width, int height);
void canvas_free(struct canvas *canvas);
void canvas_fill(struct canvas *canvas, struct rect area, uint32_t code, int style);
/* NULL outside the canvas. */
struct cell *canvas_cell(const struct canvas *canvas, int x, int y);
void canvas_add_zone(struct canvas *canvas, struct rect area, enum zone_kind kind, size_t index);
/* The one drawn last at that place, or NULL. */
const struct zone *canvas_zone_at(const struct canvas *canvas, int x, int y);
/* The stand-in for a character on a terminal without Unicode. */
char canvas_ascii(uint32_t code);
/* The columns that the text takes. */
int canvas_measure(const char *text);

/* Writes inside an area and nowhere else. The position is relative to the area, and may lie outside
 * it, which is how a page scrolls. */
struct pen {
    struct canvas *canvas;
    struct rect area;
    int x, y;
};

/* A pen for `width` columns of this pen's line, from column `x`. */
struct pen pen_part(const struct pen *pen, int x, int width);
/* A pen of the same width and no height. It draws nothing, and where it ends tells the size. */
struct pen pen_for_measuring(const struct pen *pen);
/* These cut a part off the pen's area, at most all of it, and return a pen for that part. */
struct pen pen_cut_top(struct pen *pen, int height);
struct pen pen_cut_bottom(struct pen *pen, int height);
struct pen pen_cut_left(struct pen *pen, int width);
struct pen pen_cut_right(struct pen *pen, int width);
/* Makes the pen's line clickable, from column `x` to the pen. */
void pen_add_zone(const struct pen *pen, int x, enum zone_kind kind, size_t index);
/* Gives the pen's whole line one style. */
void pen_restyle_line(const struct pen *pen, int style);
int pen_room(const struct pen *pen);
void pen_newline(struct pen *pen);
void pen_glyph(struct pen *pen, int style, uint32_t code);
/* Text that passes the right edge ends in an ellipsis. */
void pen_text(struct pen *pen, int style, const char *text);
void pen_printf(struct pen *pen, int style, const char *format, ...) PRINTF_LIKE(3, 4);
/* Right-aligned in the next `width` columns. */
void pen_right(struct pen *pen, int width, int style, const char *text);
/* Keeps the end of a text that is too long, as suits a path. */
void pen_tail(struct pen *pen, int style, const char *text);
/* Continues on further lines, at the column where it began. */
void pen_wrap(struct pen *pen, int style, const char *text);
void pen_bar(struct pen *pen, int width, int style, double fraction);

#endif
