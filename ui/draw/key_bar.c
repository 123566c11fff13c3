/* The key bar. */
#include "ui/draw/draw.h"

static int bar_width(const struct bar_key *key) {
    return canvas_measure(key->name.text) + canvas_measure(key->label) + 3;
}

void draw_bar_keys(struct bar_keys *keys, struct pen pen) {
    int width = 0;
    for (size_t i = 0; i < keys->count; i++)
        width += bar_width(&keys->items[i]);
    while (keys->count && width > pen.area.width) {
        size_t least = 0;
        for (size_t i = 0; i < keys->count; i++)
            least = keys->items[i].need <= keys->items[least].need ? i : least;
        width -= bar_width(&keys->items[least]);
        VEC_REMOVE(keys, least);
    }
    for (size_t i = 0; i < keys->count; i++) {
        const struct bar_key *key = &keys->items[i];
        int start = pen.x;
        pen_printf(&pen, STYLE_BOLD, " %s ", key->name.text);
        pen_printf(&pen, STYLE_BAND, "%s ", key->label);
        pen_add_zone(&pen, start, ZONE_ACTION, key->action);
    }
    canvas_fill(pen.canvas, pen_part(&pen, pen.x, pen_room(&pen)).area, ' ', STYLE_BAND);
}
