/* Opening files. The functions without an error tell the user themselves, and ask before anything
 * is lost. */
#ifndef KERNRANK_UI_FILES_OPENING_H
#define KERNRANK_UI_FILES_OPENING_H

#include "import/import.h"
#include "ui/state.h"

/* Each replaces the document, or changes nothing. The file is a profile, or one that is imported
 * with these options, such as a model's config.json. */
bool opening_load_file(struct state *state, const char *path, const struct import_options *options,
                       struct error *error);
bool opening_load_problems(struct state *state, const struct problems *problems,
                           struct error *error);
bool opening_load_results(struct state *state, const struct strings *paths, struct error *error);

/* Opens a profile, results, a kernel file or a folder, whichever it is; without a path, the picker.
 */
void opening_any(struct state *state, const char *path);
void opening_pick(struct state *state);
/* Takes the results as the saved side of the comparison. */
void opening_compare(struct state *state, const char *path);

#endif
