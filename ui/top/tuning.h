/* From a row to the workstation and back. */
#ifndef KERNRANK_UI_TOP_TUNING_H
#define KERNRANK_UI_TOP_TUNING_H

#include "ui/top/state.h"

/* Opens the problems of the cursor's row, or says why it has none. */
void top_tune_row(struct top *top);
/* Makes the problems of those rows the taken ones, and returns whether there are any. */
bool top_take_problems(struct top *top, const struct row_keys *keys);
/* While the command runs, it first asks whether to pause that. */
void top_open_taken(struct top *top);
/* The answer that lets the command run on. */
void top_open_beside_command(struct top *top);

#endif
