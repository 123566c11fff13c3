/* The key bar. */
#include "ui/draw/draw.h"
#include "ui/input/actions.h"
#include "ui/input/navigation.h"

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

void draw_key_bar(const struct state *state, struct pen pen) {
    SCOPED_VEC(bar_keys) keys = {0};
    for (const struct action *action = actions; action->help; action++) {
        bool returns = state->from_top && action->run == navigate_close;
        if (action_is_offered(state, action))
            VEC_PUSH(&keys, (struct bar_key){key_list_first(action->keys),
                                             returns ? "Back" : action->label, action->need,
                                             (size_t)(action - actions)});
    }
    draw_bar_keys(&keys, pen);
}
