/* Saving results, the profile, and a row as a C header. These ask before they replace a file, and
 * tell the user how it went. */
#ifndef KERNRANK_UI_FILES_SAVING_H
#define KERNRANK_UI_FILES_SAVING_H

#include "results/results_file.h"
#include "ui/state.h"

/* The listed problems' rankings and range tables; all that are still in memory; the profile. */
void saving_results(struct state *state, const char *path);
void saving_all_results(struct state *state, const char *path);
void saving_profile(struct state *state, const char *path);
/* The row under the cursor. The first asks for a file's name, unless it cannot be exported. */
void saving_offer_export(struct state *state);
void saving_export(struct state *state, const char *path);
/* To its own file; without one, or if that fails, it asks for a name. */
void saving_profile_in_place(struct state *state);
/* What saving_all_results would be the first to write. The caller frees the two lists. */
struct results_content saving_list_unsaved(struct state *state);
/* As " and 2 range tables", to follow a number of rankings; empty for none. */
struct label saving_count_tables(size_t count);
/* A name to offer for saving, to be freed. */
char *saving_suggest(const struct state *state, bool profile);

#endif
