#include "ui/screen/layout.h"

#include "base/integer.h"

enum { ROOMY_WIDTH = 150, ROOMY_HEIGHT = 40, LEAST_BODY_LINES = 3 };

bool layout_is_roomy(int width, int height) {
    return width >= ROOMY_WIDTH && height >= ROOMY_HEIGHT;
}

static int take(int *have, int wanted) {
    int taken = GREATER(LESSER(wanted, *have), 0);
    *have -= taken;
    return taken;
}

struct rect layout_cut_top(struct rect *area, int height) {
    struct rect part = *area;
    part.height = take(&area->height, height);
    area->y += part.height;
    return part;
}

struct rect layout_cut_bottom(struct rect *area, int height) {
    struct rect part = *area;
    part.height = take(&area->height, height);
    part.y += area->height;
    return part;
}

struct rect layout_cut_left(struct rect *area, int width) {
    struct rect part = *area;
    part.width = take(&area->width, width);
    area->x += part.width;
    return part;
}

struct rect layout_cut_right(struct rect *area, int width) {
    struct rect part = *area;
    part.width = take(&area->width, width);
    part.x += area->width;
    return part;
}

struct regions layout_regions(int width, int height, int form_lines, int hint_lines,
                              int status_lines) {
    /* Lines are handed out in order of need. */
    int spare = height, status = take(&spare, 1), form = take(&spare, form_lines > 0);
    take(&spare, LEAST_BODY_LINES);
    int key_bar = take(&spare, 1), header = take(&spare, 1), tabs = take(&spare, 1);
    int hint = take(&spare, hint_lines);
    status += take(&spare, status_lines - 1);
    form += take(&spare, form_lines - 1);

    struct regions regions = {.body = {0, 0, width, height}};
    regions.header = layout_cut_top(&regions.body, header);
    regions.tabs = layout_cut_top(&regions.body, tabs);
    regions.form = layout_cut_top(&regions.body, form);
    regions.hint = layout_cut_top(&regions.body, hint);
    regions.key_bar = layout_cut_bottom(&regions.body, key_bar);
    regions.status = layout_cut_bottom(&regions.body, status);
    return regions;
}
