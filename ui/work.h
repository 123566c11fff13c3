/* Turns what the user asks for into jobs, and the worker's news into state. */
#ifndef KERNRANK_UI_WORK_H
#define KERNRANK_UI_WORK_H

#include "ui/state.h"

/* Abandons the current job for the problems, which are taken over. */
void work_submit(struct state *state, enum errand errand, struct problems *problems);
/* The problems of the current job that are not done yet. */
struct problems work_remaining(const struct state *state);

/* After an edit: cancels the job and runs what the current line lacks, if `typing` after a pause.
 */
void work_follow_edit(struct state *state, bool typing);
/* If nothing is known of the current problem, runs it ahead of the rest of the job. */
void work_follow_selection(struct state *state);
/* Opens the device, and then runs the example that suits it. */
void work_start_example(struct state *state);
void work_run_current(struct state *state, enum errand errand);
/* Runs the problems that lack a finished ranking; if none does and `again` is set, all. */
void work_run_all(struct state *state, bool again);
void work_replay(struct state *state);
/* Goes to the last race; a second time, abandons that too. */
void work_stop(struct state *state);
void work_cancel(struct state *state);

bool work_add_kernel(struct state *state, const char *path, struct error *error);
void work_remove_kernel(struct state *state, size_t index);
/* Call it when watch_read has found a save. */
void work_note_kernel_save(struct state *state);
/* The fastest ranked row of a provider, or NULL. */
const struct row *ranking_best_of(const struct ranking *ranking, const char *provider);

/* Closes the ranking in which the device was lost, and says which candidate did it. */
void work_note_loss(struct state *state);

bool work_is_busy(const struct state *state);
/* Whether the device is the CPU, or is going to be. */
bool work_on_cpu(const struct state *state);
/* The descriptor to wait for, or -1, and the time at which to call work_tick at the latest. */
int work_fd(const struct state *state, double now_s);
double work_deadline_s(const struct state *state, double now_s);
/* Does what is due, and says whether anything was. `woken`: the descriptor is readable. */
bool work_tick(struct state *state, bool woken);
/* Makes slow polls rarer for a while. */
void work_yield_to_key(struct state *state);
/* Around a stop of the whole process, which no measurement or deadline should span. */
struct problems work_pause(struct state *state);
void work_resume(struct state *state, struct problems *remaining);

#endif
