/* A place in a list that scrolls. */
#ifndef KERNRANK_UI_MODEL_CURSOR_H
#define KERNRANK_UI_MODEL_CURSOR_H

#include "base/integer.h"

#include <stddef.h>

enum { MOVE_PAGE = 1000, MOVE_END = 100000000 }; /* distances besides a number of rows */
enum { WHEEL_ROWS = 3 };

/* `at` moved by `step`, kept within a list of `count`. */
static inline size_t cursor_moved(size_t at, int64_t step, size_t count) {
    int64_t to = LESSER((int64_t)at + step, (int64_t)count - 1);
    return (size_t)GREATER(to, 0);
}

/* The first item to show so that `at` is among `height`, moving as little as possible. */
static inline size_t cursor_scrolled(size_t top, size_t at, size_t count, int height) {
    size_t shown = (size_t)GREATER(height, 1);
    top = LESSER(top, count > shown ? count - shown : 0);
    return at < top ? at : at >= top + shown ? at - shown + 1 : top;
}

/* Likewise, so that `at` is near the middle. */
static inline size_t cursor_centred(size_t at, size_t count, int height) {
    return cursor_scrolled(cursor_moved(at, -height / 2, count), at, count, height);
}

#endif
