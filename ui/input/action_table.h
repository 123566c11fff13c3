/* What the workstation's table of actions and top's have in common. */
#ifndef KERNRANK_UI_INPUT_ACTION_TABLE_H
#define KERNRANK_UI_INPUT_ACTION_TABLE_H

#include "base/text.h"
#include "ui/input/editor.h"

/* A row of a table whose functions act on a `type`. */
#define ACTION_ON(type)                                                                   \
    {                                                                                     \
        const char *keys; /* separated by spaces; NULL in a heading of the help screen */ \
        const char *help; /* NULL ends the table */                                       \
        unsigned where;                                                                   \
        void (*run)(type *); /* or else: */                                               \
        void (*run_with)(type *, int);                                                    \
        int argument;                                                                     \
        const char *label; /* in the key bar; NULL keeps it out */                        \
        int need;          /* where the bar is short of room, the lowest go first */      \
        int condition;     /* under which the bar shows it */                             \
    }

#define WITH(function, value) .run_with = (function), .argument = (value)
#define BAR(text, how_needed, when) .label = (text), .need = (how_needed), .condition = (when)

/* The rows for editing a line. Both functions take an enum motion. */
// clang-format off
#define EDITING_ACTIONS(where, move, erase)                                    \
    {"Left Ctrl-B", "a character left", where, WITH(move, MOTION_LEFT)},       \
    {"Right Ctrl-F", "a character right", where, WITH(move, MOTION_RIGHT)},    \
    {"Home Ctrl-A", "to the start", where, WITH(move, MOTION_START)},          \
    {"End Ctrl-E", "to the end", where, WITH(move, MOTION_END)},               \
    {"Backspace", "erase to the left", where, WITH(erase, MOTION_LEFT)},       \
    {"Delete Ctrl-D", "erase to the right", where, WITH(erase, MOTION_RIGHT)}, \
    {"Ctrl-W", "erase a word", where, WITH(erase, MOTION_WORD_LEFT)},          \
    {"Ctrl-U", "erase to the start", where, WITH(erase, MOTION_START)},        \
    {"Ctrl-K", "erase to the end", where, WITH(erase, MOTION_END)}
// clang-format on

/* These two take the `keys` of an action. */
static inline bool key_list_has(const char *keys, const char *name) {
    while (*keys) {
        size_t length = strcspn(keys, " ");
        if (length == strlen(name) && strncmp(keys, name, length) == 0)
            return true;
        keys += length + (keys[length] == ' ');
    }
    return false;
}

static inline struct label key_list_first(const char *keys) {
    struct label key;
    TEXT_FORMAT(key.text, "%.*s", (int)strcspn(keys, " "), keys);
    return key;
}

#endif
