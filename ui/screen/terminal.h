/* The terminal: the only part that knows curses. While it is open, descriptors 1 and 2 lead to a
 * pipe, and a crash or exit() restores everything. It is opened once, and used by one thread. */
#ifndef KERNRANK_UI_SCREEN_TERMINAL_H
#define KERNRANK_UI_SCREEN_TERMINAL_H

#include "ui/screen/canvas.h"

enum { MAX_KEYS_PER_FRAME = 64 }; /* that a main loop takes before it paints again */

/* One event from the keyboard or the mouse. */
struct key {
    char name[16]; /* as the table of actions spells it: "q", "Space", "Ctrl-L", "F5", "Click" */
    char text[8];  /* what it types, in UTF-8; empty if nothing */
    int x, y;      /* of a click */
    /* Of "Paste": the bytes as they came, up to a MiB; valid until the next key. */
    const char *pasted;
};

bool terminal_open(struct error *error);
void terminal_close(void);

/* Sizes the canvas to the terminal and blanks it. */
void terminal_begin_frame(struct canvas *canvas);
void terminal_show(const struct canvas *canvas);
/* Makes the next frame repaint every cell. */
void terminal_invalidate(void);
/* Hands the terminal to the shell and stops; returns once the process is continued. */
void terminal_suspend(void);
/* False if no key is waiting. */
bool terminal_read_key(struct key *key);

/* Such as "ncurses 6.4.20221231". Needs no terminal. */
const char *terminal_library_version(void);

#endif
