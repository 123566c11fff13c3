/* The user's kernel files in the race: entering, leaving, and what a save sets off. They are
 * watched for saves, and so are the headers beside them. */
#ifndef KERNRANK_UI_JOBS_OWN_KERNELS_H
#define KERNRANK_UI_JOBS_OWN_KERNELS_H

#include "ui/state.h"

/* A file that is there already is left alone. Fails only if it cannot be found. */
bool own_kernels_add(struct state *state, const char *path, struct error *error);
void own_kernels_remove(struct state *state, size_t index);
/* The same for what the user typed; they then run the line. An empty name drops every file. */
void own_kernels_enter(struct state *state, const char *path);
void own_kernels_drop(struct state *state, const char *name);
/* Call it when `kernels_fd` is readable. Says whether a file was saved. */
bool own_kernels_follow_saves(struct state *state);
/* To be freed. */
struct strings own_kernels_paths(const struct state *state);
void own_kernels_free(struct state *state);

/* The fastest ranked row of a provider, or NULL. */
const struct row *ranking_best_of(const struct ranking *ranking, const char *provider);
/* Of a provider without a row that works, the row that says why; else NULL. */
const struct row *ranking_trouble_of(const struct ranking *ranking, const char *provider);

#endif
