/* What a command prints: data on standard output, and notices and the progress line on standard
 * error. Also its exit status, and the signals that end it. For the main thread. */
#ifndef KERNRANK_CLI_PRINTING_OUTPUT_H
#define KERNRANK_CLI_PRINTING_OUTPUT_H

#include "base/strbuf.h"
#include "base/vec.h"

enum exit_status {
    EXIT_DONE = 0,
    EXIT_FINDING = 1,   /* no verified candidate, a wrong built-in kernel, a regression */
    EXIT_BAD_USE = 2,   /* bad usage or input, or output that cannot be written */
    EXIT_NO_DEVICE = 3, /* no usable device */
};

/* Makes a closed pipe or a file-size limit an error of the write, not a signal. */
void output_start(void);
/* Undoes that, before an exec of someone else's program. */
void output_hand_over(void);
/* Reports a failed write and gives the exit status. After a caught signal or a closed pipe it ends
 * the process by that signal instead, as a shell expects. */
int output_finish(int status);

/* Adds to standard output, which is held until the next flush, notice or output_finish. */
void output_printf(const char *format, ...) PRINTF_LIKE(1, 2);
/* After one failure nothing more is written. */
bool output_flush(void);
/* Replaces the file at `path` by the text, or prints it if that is NULL. */
bool output_deliver(const char *path, const char *text, struct error *error);
/* One line on standard error, made printable. output_fail returns EXIT_BAD_USE. */
void output_notice(const char *format, ...) PRINTF_LIKE(1, 2);
void output_notices(const struct strings *lines);
int output_fail(const struct error *error);
/* Shows a line on standard error in place of the last, if that is a terminal; NULL erases it. */
void output_progress(const char *line);

/* cuBLAS prints on descriptor 1. While diverted, that leads to standard error, and data goes to a
 * private duplicate. */
void output_divert(void);

/* From now on SIGINT, SIGTERM and SIGHUP only ask to stop; a second one ends the process. */
void output_catch_signals(void);
/* Whether such a signal came, or a write failed. */
bool output_must_stop(void);

#endif
