/* Saving the trace, and rows as a profile. Each tells the user how it went. */
#ifndef KERNRANK_UI_TOP_SAVING_H
#define KERNRANK_UI_TOP_SAVING_H

#include "ui/top/state.h"

bool top_save_trace(struct top *top, const char *path);
/* These ask for the file's name, and before they replace a file. */
void top_offer_trace(struct top *top);
/* Of the marked rows, or without marks of all that are shown. */
void top_offer_profile(struct top *top);

#endif
