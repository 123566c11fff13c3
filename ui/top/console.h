/* The pseudo-terminal that the command runs on, so that it buffers by lines and draws its progress
 * as it would without kernrank. A thread reads it, whatever the screen is doing, and copies every
 * byte to a file. */
#ifndef KERNRANK_UI_TOP_CONSOLE_H
#define KERNRANK_UI_TOP_CONSOLE_H

#include <pthread.h>

#include "ui/top/output_lines.h"

struct console {
    int terminal; /* the command's end */
    int news;     /* an eventfd, which counts up when the lines change */
    pthread_mutex_t lock;
    struct output_lines lines; /* under the lock until the console is stopped */
    char *copy_path;
    int copy_errno; /* of the write that cut the copy short, or 0; likewise */

    int ours, copy, stop;
    pthread_t reader;
    bool is_reading;
};

/* Close it whether or not this succeeds. */
bool console_open(struct console *console, struct error *error);
void console_resize(const struct console *console, int width, int height);
/* Gives the command input. False, with errno set, if it has left too much unread. */
bool console_type(const struct console *console, const char *text);
/* Reads what is left, and no more after that. */
void console_stop(struct console *console);
void console_close(struct console *console, bool keeps_copy);

#endif
