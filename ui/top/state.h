/* Everything that top's screen knows. */
#ifndef KERNRANK_UI_TOP_STATE_H
#define KERNRANK_UI_TOP_STATE_H

#include "ui/input/editor.h"
#include "ui/top/processes.h"
#include "ui/top/screen.h"
#include "ui/top/table.h"

enum top_view { TOP_VIEW_TABLE, TOP_VIEW_DETAIL, TOP_VIEW_OUTPUT, TOP_VIEW_HELP, TOP_VIEW_COUNT };

enum top_mode {
    TOP_MODE_VIEW,
    TOP_MODE_FILTER,
    TOP_MODE_PROMPT,
    TOP_MODE_QUESTION,
    TOP_MODE_PAUSE_QUESTION, /* which has a third answer */
};

struct top;
/* Acts on the editor's text, which stays there during a question about it. */
typedef void top_handler(struct top *top);

struct top {
    struct top_start start;
    struct top_table table;
    bool is_frozen, was_reset;
    char *saved_path; /* which saving may replace without asking; may be NULL */

    bool is_running;
    struct processes paused;
    int last_signal; /* that the command was sent to end it */
    struct top_end end;
    bool is_quitting; /* as soon as the command has ended */

    enum top_view view;
    int scroll;        /* of a page */
    size_t output_end; /* the number of the line after the last one shown; SIZE_MAX follows them */
    int page_height;   /* of the view when it was last drawn */

    enum top_mode mode;
    struct editor editor;
    char request[1200];    /* the prompt's label, or the question */
    top_handler *accept;   /* of either */
    struct problems taken; /* those that it is about */
    char *profile_path;    /* of the file that holds them; NULL if none does */

    char notice[1200]; /* until the next key */
    int notice_style;
};

void top_notify(struct top *top, int style, const char *format, ...) PRINTF_LIKE(3, 4);
void top_prompt(struct top *top, const char *label, const char *offer, top_handler *accept);
void top_ask(struct top *top, top_handler *agree, const char *format, ...) PRINTF_LIKE(3, 4);
void top_free(struct top *top);

#endif
