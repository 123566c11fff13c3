/* Following the command, and pausing or ending it. These do nothing unless it runs. */
#ifndef KERNRANK_UI_TOP_COMMAND_H
#define KERNRANK_UI_TOP_COMMAND_H

#include "ui/top/state.h"

/* Brings the table up to date unless it is frozen. At the command's end it thaws it, and saves the
 * trace if the start has a path. */
void top_command_follow(struct top *top);
void top_command_reset(struct top *top);
void top_command_pause(struct top *top, bool is_paused);
/* As Ctrl-C would without kernrank. */
void top_command_interrupt(struct top *top);
/* Interrupts it, the next time terminates it, and then kills it. The screen closes after it. */
void top_command_end(struct top *top);
/* For a signal that kernrank got. Most of them close the screen, also of a saved trace. */
void top_command_pass_signal(struct top *top, int number);
void top_command_offer_input(struct top *top);

#endif
