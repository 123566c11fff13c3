/* Opening and saving. The functions without an error tell the user themselves, ask before anything
 * is lost, and take ~/ for the home folder. */
#ifndef KERNRANK_UI_FILES_OPENING_H
#define KERNRANK_UI_FILES_OPENING_H

#include "ui/state.h"

/* Each replaces the document, or changes nothing. */
bool files_load_profile(struct state *state, const char *path, struct error *error);
bool files_load_results(struct state *state, const struct strings *paths, struct error *error);

/* Opens a profile, results, a kernel file or a folder, whichever it is. */
void files_open(struct state *state, const char *path);
void files_pick(struct state *state);
void files_add_kernel(struct state *state, const char *path);
/* Takes the results as the saved side of the comparison. */
void files_compare(struct state *state, const char *path);

/* Calls `write_file`, after a question if the file exists and is not `own`, which may be NULL. */
void files_save(struct state *state, const char *path, const char *own,
                void (*write_file)(struct state *state, const char *path));
/* The listed problems' rankings; every ranking that is still in memory; the profile. */
void files_save_results(struct state *state, const char *path);
void files_save_everything(struct state *state, const char *path);
void files_save_profile(struct state *state, const char *path);
/* A name to offer for saving, to be freed. */
char *files_suggest(const struct state *state, bool profile);

/* Appends a folder's names in order, those of folders first and with a slash. */
void files_list(const char *folder, struct strings *names);

#endif
