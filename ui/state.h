/* Everything that the workstation knows. Actions and the worker's news change it, state_refresh
 * works out what follows, and draw/ shows it. */
#ifndef KERNRANK_UI_STATE_H
#define KERNRANK_UI_STATE_H

#include "engine/worker.h"
#include "results/replay.h"
#include "ui/input/editor.h"
#include "ui/jobs/sensor_thread.h"
#include "ui/model/dispatching.h"
#include "ui/model/list_order.h"
#include "ui/model/range_tables.h"
#include "ui/model/range_view.h"
#include "ui/model/ranking_store.h"
#include "ui/model/series.h"
#include "ui/model/table.h"

enum view {
    VIEW_TABLE,
    VIEW_LIST,
    VIEW_PLOT,
    VIEW_ROOFLINE,
    VIEW_COMPARE,
    VIEW_SETUP, /* this and those after it close, back to the view they were opened from */
    VIEW_DETAIL,
    VIEW_PAIR,
    VIEW_HELP,
    VIEW_MESSAGES,
    VIEW_COUNT
};

/* What has the keyboard. */
enum mode { MODE_VIEW, MODE_FIELD, MODE_PROMPT, MODE_MENU, MODE_QUESTION };

/* A place in the form: a field, or one size of a shape. */
struct slot {
    const struct field *field;
    int axis; /* negative for the whole field */
};

struct form {
    struct spec draft; /* the current line as edited, which reaches the document only when valid */
    uint64_t revision; /* of the document, and the line, that it was copied from */
    size_t line;
    struct error error; /* why the draft or a setting was refused; empty text if it was not */
    struct VEC_OF(struct slot) slots;
    size_t at, setting_at, setting_top;
    bool focused, expanded, roomy;

    struct slot edited;        /* in MODE_FIELD, and while its list is open */
    struct spec before;        /* the draft when the typing began */
    bool amending;             /* this typing has changed the document already */
    struct strings last_lines; /* of the operations that were left, the latest last */
};

enum prompt_kind {
    PROMPT_COMMAND,
    PROMPT_SEARCH,
    PROMPT_FILTER,
    PROMPT_SAVE_RESULTS,
    PROMPT_SAVE_ALL,
    PROMPT_SAVE_PROFILE,
    PROMPT_EXPORT
};

struct prompt {
    enum prompt_kind kind;
    struct strings history;
    size_t history_at;
    bool history_changed;
    char *unsent;    /* what was typed before the history was called up */
    char hint[1024]; /* completions, or what is wrong with the line */
    bool hint_is_error;
};

struct state;
/* Acts on what the user typed, picked or agreed to. */
typedef void text_handler(struct state *state, const char *text);

struct menu_item {
    char *label, *help;
    bool marked;
};

struct menu {
    char *title;
    struct VEC_OF(struct menu_item) items;
    struct VEC_OF(size_t) shown; /* the items that match what was typed */
    size_t at, top;
    bool multiple;
    bool literal; /* text that matches no item is passed on as it is */
    /* Gets the item's label, or the marked labels separated by commas. */
    text_handler *accept;
};

enum reply { REPLY_NO, REPLY_YES, REPLY_SAVE_PROFILE, REPLY_SAVE_RESULTS };

struct question {
    char *text, *subject;
    enum reply offer; /* a way of saving first, or REPLY_NO */
    text_handler *agree;
};

enum purpose { PURPOSE_RUN, PURPOSE_LONGER, PURPOSE_REPLAY, PURPOSE_MEASURE };

/* A kernel file of the user's that is in the race. */
struct own_kernel {
    char *path;
    char *target;                     /* the name of the file itself, behind any links */
    int folder;                       /* inotify's number for the folder of that */
    char name[64];                    /* of its provider */
    char digest[17];                  /* of it and its headers, when they were last looked at */
    const struct operation *declared; /* the definition of its that the lines have, or NULL */
};

/* The best time of a kernel file on one problem, before the file was last saved. */
struct previous_version {
    char provider[64], key[1024];
    double time_us;
};

struct jobs {
    struct worker *worker;
    struct journal *journal;
    bool told_of_output;      /* that the journal's file is gone */
    const char *debug_folder; /* for every job; may be NULL */
    struct worker_status status;
    enum purpose purpose;
    struct problems problems;  /* of the latest job */
    struct span_groups groups; /* one for each of those, if some are the tops of spans; else none */
    bool counts_first;         /* its first task only adds counters to a ranking */
    bool choosing_example;     /* the line is an example, to be swapped once the device is known */
    bool stopping;
    double due_s; /* when the edited line is run; 0 for never */
    double poll_s, polled_s, poll_cost_s, key_s;
    double trim_s, task_start_s;
    uint64_t shed_revision; /* of the live board when its losers were last packed */
    struct previous_version previous;
};

/* One problem, saved against now. */
struct compared_entry {
    size_t entry;
    struct pairing pairing;
    const char *verdict; /* NULL while the problem lacks one of the two */
    bool regression;
    const struct ranking *now; /* as it was judged */
    uint64_t revision;
};

struct comparisons {
    struct VEC_OF(struct compared_entry) by_entry;
    struct VEC_OF(const struct compared_entry *) rows; /* those with a verdict, in order */
    struct compare_total total;
    size_t regressions, waiting;
    size_t at, top;
    bool following; /* the cursor stays on the current problem, not on the first row */
    bool replaying; /* the saved winners are judged, not today's best */
    uint64_t stamp, era;
};

/* A results file that this workstation has written. */
struct saved_file {
    char *path;
    uint64_t stamp;      /* as file_stamp gave it then */
    struct strings runs; /* the names of its rankings and range tables; see saving.c */
};

struct state {
    struct document document;
    struct ranking_store live, opened, reference; /* run here; shown from files; compared against */
    struct jobs jobs;
    struct VEC_OF(struct own_kernel) kernels;
    int kernels_fd; /* watches their folders; negative until there is one */
    struct sensor_thread sensors;

    enum view view, home; /* home: what the pages close to */
    enum view origin;     /* where Enter opened the table from */
    enum mode mode;
    struct editor editor; /* of the field, the prompt or the menu */
    struct form form;
    struct prompt prompt;
    struct menu menu;
    struct question question;
    char *folder; /* that the picker shows */
    struct VEC_OF(struct saved_file) saved_files;

    const struct ranking *shown; /* the current problem's, or after an edit the last one's */
    struct board frozen;         /* a copy of it while the table is frozen */
    struct table table;
    char search[128];
    struct list_order list;
    size_t list_top;
    struct series series;
    struct dispatching dispatching;
    struct range_view ranges;
    bool curves; /* even with two swept fields */
    enum column_id curve_figure, heat_figure;
    struct comparisons comparisons;
    int scroll;      /* of a page of text */
    int page_height; /* of the view when it was last drawn */
    uint64_t epoch;  /* grows when a board is replaced or outdated, or gets a table */
    uint64_t standings_stamp, standings_revision; /* of the state and the live board */

    char notice[1200]; /* until the next key */
    int notice_style;
    struct strings messages;
    struct strbuf partial_message;
    const char *from_top; /* see workstation_start */
    bool quitting;
};

void state_init(struct state *state, const struct settings *settings);
void state_free(struct state *state);

/* Brings the form and the shown ranking up to date. */
void state_refresh(struct state *state);
/* Likewise every entry's standing, for the views of many problems. */
void state_refresh_standings(struct state *state);
/* Drops every pointer into the boards; call it when one is replaced. */
void state_forget_rankings(struct state *state);
/* Marks everything that was run here as out of date. */
void state_outdate(struct state *state);
/* Differs whenever any entry's standing may. */
uint64_t state_stamp(const struct state *state);
/* The problem that the table is for: the current one, or that at the cursor of a span's plot. */
struct entry *state_entry(const struct state *state);
/* What to show for an entry: its run here, else its saved ranking, else NULL. */
const struct ranking *state_ranking(const struct state *state, struct entry *entry);
/* Its ranking in the results that were opened, or NULL. */
const struct ranking *state_saved_ranking(const struct state *state, struct entry *entry);
bool state_is_saved(const struct state *state, const struct ranking *ranking);
/* Whether the shown ranking belongs to an earlier edit. */
bool state_shows_previous(const struct state *state);
/* The entry in that column of the plot's current row; NULL where it has a gap. */
const struct entry *state_plotted(const struct state *state, size_t column);
void state_select(struct state *state, size_t entry);
void state_show(struct state *state, enum view view);
void state_freeze(struct state *state, bool frozen);

/* Shows a line until the next key; warnings and errors are also kept among the messages. */
void state_notify(struct state *state, int style, const char *format, ...) PRINTF_LIKE(3, 4);
/* Adds text that a library printed to the messages. */
void state_log(struct state *state, const char *text);

#endif
