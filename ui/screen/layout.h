/* Where the parts of the screen go. At any size the parts stay on the screen and apart; those
 * without room get no height or width. */
#ifndef KERNRANK_UI_SCREEN_LAYOUT_H
#define KERNRANK_UI_SCREEN_LAYOUT_H

#include "ui/screen/canvas.h"

struct regions {
    struct rect header, tabs;
    struct rect form, hint; /* the hint says what the field means, or what is wrong with it */
    struct rect body;
    struct rect status, key_bar;
};

/* Whether the form has room for every field, and the table for panes beside and below it. */
bool layout_is_roomy(int width, int height);
struct regions layout_regions(int width, int height, int form_lines, int hint_lines,
                              int status_lines);
/* These cut a part off an area, at most all of it, and return it. */
struct rect layout_cut_top(struct rect *area, int height);
struct rect layout_cut_bottom(struct rect *area, int height);
struct rect layout_cut_left(struct rect *area, int width);
struct rect layout_cut_right(struct rect *area, int width);

#endif
