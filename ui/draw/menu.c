/* A pick list, over the view. */
#include "ui/draw/draw.h"

enum { LEAST_MENU_WIDTH = 36 };

static void draw_box(struct canvas *canvas, struct rect box) {
    static const uint32_t corners[] = {L'┌', L'┐', L'└', L'┘'};
    canvas_fill(canvas, box, L'─', STYLE_ACCENT);
    canvas_fill(canvas, (struct rect){box.x, box.y + 1, box.width, box.height - 2}, L'│',
                STYLE_ACCENT);
    canvas_fill(canvas, (struct rect){box.x + 1, box.y + 1, box.width - 2, box.height - 2}, ' ',
                STYLE_PLAIN);
    for (int i = 0; box.height && i < 4; i++)
        canvas_fill(
            canvas,
            (struct rect){box.x + i % 2 * (box.width - 1), box.y + i / 2 * (box.height - 1), 1, 1},
            corners[i], STYLE_ACCENT);
}

static void draw_menu_items(struct menu *menu, struct pen pen, int label_width) {
    menu->top = cursor_scrolled(menu->top, menu->at, menu->shown.count, pen.area.height);
    for (size_t i = menu->top; i < menu->shown.count && pen.y < pen.area.height; i++) {
        const struct menu_item *item = &menu->items.items[menu->shown.items[i]];
        pen_printf(&pen, STYLE_PLAIN, "%s%s", item->marked ? "*" : " ", item->label);
        pen.x = GREATER(pen.x + 1, label_width + 3);
        pen_text(&pen, STYLE_DIM, item->help);
        if (i == menu->at)
            pen_restyle_line(&pen, STYLE_CURSOR);
        canvas_add_zone(pen.canvas, pen_part(&pen, 0, pen.area.width).area, ZONE_MENU, i);
        pen_newline(&pen);
    }
    if (!menu->shown.count)
        pen_text(&pen, STYLE_DIM, menu->literal ? " Enter takes it as typed" : " nothing matches");
}

void draw_menu(struct state *state, struct pen pen) {
    struct menu *menu = &state->menu;
    int label_width = 0, help_width = 0;
    for (size_t i = 0; i < menu->items.count; i++) {
        label_width = GREATER(label_width, (int)strlen(menu->items.items[i].label));
        help_width = GREATER(help_width, (int)strlen(menu->items.items[i].help));
    }
    label_width = LESSER(label_width, pen.area.width / 2);
    int width = GREATER(label_width + help_width + 6, (int)strlen(menu->title) + 6);
    struct pen band = pen_cut_top(&pen, (int)LESSER(menu->items.count, 200) + 3);
    pen_cut_left(&band, (band.area.width - GREATER(width, LEAST_MENU_WIDTH)) / 4);
    struct pen box = pen_cut_left(&band, GREATER(width, LEAST_MENU_WIDTH));
    draw_box(pen.canvas, box.area);
    pen_cut_left(&box, 1);
    pen_cut_right(&box, 1);
    struct pen title = pen_cut_top(&box, 1), foot = pen_cut_bottom(&box, 1);
    struct pen typed = pen_cut_top(&box, box.area.height > 1);
    title.x = typed.x = 1;
    SCOPED_PTR char *text = xasprintf(" %s ", menu->title);
    pen_tail(&title, STYLE_BOLD, text);
    draw_editor(&state->editor, &typed, STYLE_BOLD);
    if (!*state->editor.text)
        pen_text(&typed, STYLE_DIM, "type to narrow");
    draw_menu_items(menu, box, label_width);
    state->page_height = box.area.height;
    size_t end = menu->top + (size_t)box.area.height;
    if (menu->shown.count > end)
        pen_printf(&foot, STYLE_DIM, " ▼ %zu more ", menu->shown.count - end);
}
