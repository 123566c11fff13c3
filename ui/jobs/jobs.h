/* Turns what the user asks for into jobs, and the worker's news into state. */
#ifndef KERNRANK_UI_JOBS_JOBS_H
#define KERNRANK_UI_JOBS_JOBS_H

#include "ui/state.h"

/* Abandons the current job for the problems, which are taken over. */
void jobs_submit(struct state *state, enum purpose purpose, struct problems problems);
/* Submits again what the job, which was running, has not finished. */
void jobs_resume(struct state *state);
/* Whether the entry has a finished ranking under the present settings that is up to date. */
bool jobs_is_done(const struct state *state, struct entry *entry);

/* After an edit: cancels the job and runs what the current line lacks, if `typing` after a pause.
 */
void jobs_follow_edit(struct state *state, bool typing);
/* Runs what the current line lacks, or a range of entries that holds the current one. */
void jobs_run_line(struct state *state);
void jobs_run_entries(struct state *state, size_t first, size_t count);
/* If nothing is known of the current problem, runs it ahead of the rest of the job. */
void jobs_follow_selection(struct state *state);
/* Opens the device, and then runs the example that suits it. */
void jobs_start_example(struct state *state);
/* Run the problem under the cursor, or the span that the plot shows. */
void jobs_run_current(struct state *state, int purpose);
void jobs_run_span(struct state *state, int purpose);
/* Runs the problems, or with ranges on the spans, that are not done; if all are done and `again` is
 * set, all of them. */
void jobs_run_all(struct state *state, bool again);
/* Collects hardware counters for rows of the table, ahead of the rest of the job. If that cannot be
 * done now, it says why and returns false. */
bool jobs_count_rows(struct state *state, const struct strings *candidates);
void jobs_replay(struct state *state);
/* Goes to the last race; a second time, abandons that too. */
void jobs_stop(struct state *state);
void jobs_cancel(struct state *state);

/* Whether the job ranks more problems than the current line has, counting those in its spans. */
bool jobs_exceed_line(const struct state *state);
bool jobs_are_running(const struct state *state);
/* Whether the device is the CPU, or is going to be. */
bool jobs_on_cpu(const struct state *state);
/* The descriptor to wait for, or -1, and the time at which to call jobs_tick at the latest. */
int jobs_fd(const struct state *state, double now_s);
double jobs_deadline_s(const struct state *state, double now_s);
/* Does what is due, and says whether anything was. `woken`: the descriptor is readable. */
bool jobs_tick(struct state *state, bool woken);
/* Makes slow polls rarer for a while. */
void jobs_yield_to_key(struct state *state);
/* Stops the whole process as Ctrl-Z does. No measurement or deadline spans that. */
void jobs_suspend(struct state *state);

#endif
