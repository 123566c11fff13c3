/* The screen of `kernrank top`, for a command that runs or for a saved trace. */
#ifndef KERNRANK_UI_TOP_SCREEN_H
#define KERNRANK_UI_TOP_SCREEN_H

#include "problem/settings.h"
#include "top/rows.h"
#include "ui/top/console.h"

struct tracing;

/* Nothing here is taken over. */
struct top_start {
    const struct trace *trace;
    enum trace_grouping grouping;
    const char *path; /* that the trace is from, or is saved to when the command ends; or NULL */
    struct settings settings; /* for the workstation */

    /* Of a command, which leads a session on the console; otherwise zeros. */
    struct tracing *tracing;
    struct console *console;
    pid_t pid;
};

struct top_end {
    int wait_status;              /* the command's */
    int signal;                   /* that closed the screen, or 0 */
    bool is_saved;                /* the final trace, at the start's path */
    struct strings results_paths; /* that the workstation saved to; to be freed */
};

/* Runs on the open terminal until the user quits or a signal comes, and any command has ended.
 * Such a signal is passed on to the command. */
struct top_end top_screen_serve(const struct top_start *start);

#endif
