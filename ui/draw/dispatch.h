/* The parts of a plot that show its dispatch table. Without a table they draw nothing. */
#ifndef KERNRANK_UI_DRAW_DISPATCH_H
#define KERNRANK_UI_DRAW_DISPATCH_H

#include "ui/draw/draw.h"
#include "ui/screen/chart.h"

/* Each candidate on the plot has a letter, and a default has '='. Free the map. */
struct strmap letters_of_winners(const struct state *state);
uint32_t letter_for(struct strmap *letters, const struct row *row);
int letter_style(uint32_t letter);

/* A line between neighbouring entries, unless there are too many. */
void draw_crossovers(const struct state *state, const struct chart *chart);
/* A mark where the table's choice lies off the winners' curve; `top` is the chart's top figure. */
void draw_losses(const struct state *state, const struct chart *chart, double top);
void draw_dispatch_strip(const struct state *state, const struct chart *chart,
                         struct strmap *letters, struct pen pen);
/* Cuts room for the entries from the bottom of the pen's area. Returns whether it took it all. */
bool draw_dispatch_list(const struct state *state, struct pen *pen);

#endif
