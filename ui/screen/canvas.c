#include "ui/screen/canvas.h"

#include <math.h>
#include <string.h>
#include <wchar.h>

#include "base/integer.h"

void canvas_reset(struct canvas *canvas, int width, int height) {
    canvas->width = GREATER(width, 1);
    canvas->height = GREATER(height, 1);
    canvas->cells = xrealloc(canvas->cells, (size_t)canvas->width * (size_t)canvas->height,
                             sizeof *canvas->cells);
    canvas->zones.count = 0;
    canvas->caret_x = canvas->caret_y = -1;
    canvas_fill(canvas, (struct rect){0, 0, canvas->width, canvas->height}, ' ', STYLE_PLAIN);
}

void canvas_free(struct canvas *canvas) {
    free(canvas->cells);
    VEC_FREE(&canvas->zones);
}

static bool rect_holds(struct rect area, int x, int y) {
    return x >= area.x && x < area.x + area.width && y >= area.y && y < area.y + area.height;
}

struct cell *canvas_cell(const struct canvas *canvas, int x, int y) {
    bool inside = rect_holds((struct rect){0, 0, canvas->width, canvas->height}, x, y);
    return inside ? &canvas->cells[y * canvas->width + x] : NULL;
}

void canvas_fill(struct canvas *canvas, struct rect area, uint32_t code, int style) {
    for (int y = area.y; y < area.y + area.height; y++) {
        for (int x = area.x; x < area.x + area.width; x++) {
            struct cell *cell = canvas_cell(canvas, x, y);
            if (cell)
                *cell = (struct cell){code, style};
        }
    }
}

void canvas_add_zone(struct canvas *canvas, struct rect area, enum zone_kind kind, size_t index) {
    VEC_PUSH(&canvas->zones, (struct zone){area, kind, index});
}

const struct zone *canvas_zone_at(const struct canvas *canvas, int x, int y) {
    for (size_t i = canvas->zones.count; i-- > 0;)
        if (rect_holds(canvas->zones.items[i].area, x, y))
            return &canvas->zones.items[i];
    return NULL;
}

char canvas_ascii(uint32_t code) {
    static const wchar_t drawn[] = L"…µ±×·°─│┊┌┐└┘┤┬→←↑↓▲▼▶●○◆━░▒▓█╸▁▂▃▄▅▆▇↵";
    static const char plain[] = "~u~x-'-|:++++++><^v^v>*o@=+*%#-__.-=+*;";
    _Static_assert(COUNT_OF(drawn) == sizeof plain, "every character needs its stand-in");
    if (code < 0x80)
        return (char)code;
    if (code >> 8 == 0x28) /* the dots of a curve */
        return '*';
    const wchar_t *found = wcschr(drawn, (wchar_t)code);
    return (char)(found ? plain[found - drawn] : '?');
}

struct glyph {
    uint32_t code;
    int width;
};

/* Marks that take no column could hide text or reorder it, so they show as '?' too. */
static struct glyph next_glyph(const char **text) {
    if (strchr("\t\r\n", **text)) {
        ++*text;
        return (struct glyph){' ', 1};
    }
    uint32_t code = '?';
    size_t length = text_decode(*text, &code);
    char alone[5] = "";
    memcpy(alone, *text, length);
    *text += length ? length : 1;
    int width = code < 0x80 ? 1 : wcwidth((wchar_t)code);
    if (width < 0 && canvas_ascii(code) != '?')
        width = 1;
    return width > 0 && text_is_printable(alone) ? (struct glyph){code, width}
                                                 : (struct glyph){'?', 1};
}

int canvas_measure(const char *text) {
    int width = 0;
    while (*text)
        width += next_glyph(&text).width;
    return width;
}

struct pen pen_part(const struct pen *pen, int x, int width) {
    bool visible = pen->y >= 0 && pen->y < pen->area.height && x >= 0;
    width = GREATER(LESSER(width, pen->area.width - x), 0);
    return (struct pen){pen->canvas, {pen->area.x + x, pen->area.y + pen->y, width, visible}};
}

struct pen pen_for_measuring(const struct pen *pen) {
    return (struct pen){pen->canvas, {.width = pen->area.width}};
}

struct pen pen_cut_top(struct pen *pen, int height) {
    struct pen part = {pen->canvas, pen->area};
    part.area.height = GREATER(LESSER(height, pen->area.height), 0);
    pen->area.y += part.area.height;
    pen->area.height -= part.area.height;
    return part;
}

struct pen pen_cut_bottom(struct pen *pen, int height) {
    struct pen part = {pen->canvas, pen->area};
    pen->area = pen_cut_top(&part, pen->area.height - height).area;
    return part;
}

struct pen pen_cut_left(struct pen *pen, int width) {
    struct pen part = {pen->canvas, pen->area};
    part.area.width = GREATER(LESSER(width, pen->area.width), 0);
    pen->area.x += part.area.width;
    pen->area.width -= part.area.width;
    return part;
}

struct pen pen_cut_right(struct pen *pen, int width) {
    struct pen part = {pen->canvas, pen->area};
    pen->area = pen_cut_left(&part, pen->area.width - width).area;
    return part;
}

void pen_add_zone(const struct pen *pen, int x, enum zone_kind kind, size_t index) {
    canvas_add_zone(pen->canvas, pen_part(pen, x, pen->x - x).area, kind, index);
}

void pen_restyle_line(const struct pen *pen, int style) {
    struct rect line = pen_part(pen, 0, pen->area.width).area;
    for (int x = 0; line.height && x < line.width; x++) {
        struct cell *cell = canvas_cell(pen->canvas, line.x + x, line.y);
        if (cell)
            cell->style = style;
    }
}

int pen_room(const struct pen *pen) {
    return GREATER(pen->area.width - pen->x, 0);
}

void pen_newline(struct pen *pen) {
    pen->x = 0;
    pen->y++;
}

void pen_glyph(struct pen *pen, int style, uint32_t code) {
    canvas_fill(pen->canvas, pen_part(pen, pen->x++, 1).area, code, style);
}

static void put(struct pen *pen, int style, struct glyph glyph) {
    pen_glyph(pen, style, glyph.code);
    if (glyph.width > 1)
        pen_glyph(pen, style, 0);
}

void pen_text(struct pen *pen, int style, const char *text) {
    while (*text && pen_room(pen)) {
        struct glyph glyph = next_glyph(&text);
        if (glyph.width + (*text != '\0') > pen_room(pen)) {
            pen_glyph(pen, style, L'…');
            pen->x = pen->area.width;
            return;
        }
        put(pen, style, glyph);
    }
}

void pen_printf(struct pen *pen, int style, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    SCOPED_PTR char *text = xvasprintf(format, arguments);
    va_end(arguments);
    pen_text(pen, style, text);
}

void pen_right(struct pen *pen, int width, int style, const char *text) {
    struct pen part = pen_part(pen, pen->x, width);
    int slack = width - canvas_measure(text);
    part.x = GREATER(slack, 0);
    pen_text(&part, style, text);
    pen->x += width;
}

void pen_tail(struct pen *pen, int style, const char *text) {
    int excess = canvas_measure(text) - pen_room(pen);
    if (excess > 0) {
        pen_glyph(pen, style, L'…');
        while (*text && excess >= 0)
            excess -= next_glyph(&text).width;
    }
    pen_text(pen, style, text);
}

/* Where a line of `room` columns ends: after a comma in its second half, else after a space. */
static const char *line_end(const char *text, int room) {
    const char *at = text, *gap = NULL, *comma = NULL;
    for (int used = 0; *at && *at != '\n';) {
        const char *before = at;
        used += next_glyph(&at).width;
        if (*before == ' ' && used <= room + 1)
            gap = at;
        if (used > room)
            return comma ? comma : gap ? gap : before == text ? at : before;
        if (*before == ',' && 2 * used > room)
            comma = at + (*at == ' ');
    }
    return at;
}

void pen_wrap(struct pen *pen, int style, const char *text) {
    int indent = pen->x;
    while (*text) {
        for (const char *end = line_end(text, pen_room(pen)); text < end;)
            put(pen, style, next_glyph(&text));
        text += *text == '\n';
        if (*text) {
            pen->x = indent;
            pen->y++;
        }
    }
}

void pen_bar(struct pen *pen, int width, int style, double fraction) {
    int halves = fraction > 0 ? (int)ceil(fmin(fraction, 1) * width * 2) : 0;
    for (int i = 0; i < width; i++, halves -= 2)
        pen_glyph(pen, style, halves <= 0 ? ' ' : halves == 1 ? L'╸' : L'━');
}
