/* Commands as a script or a transcript holds them. Nothing is run, and no variable is expanded. */
#ifndef KERNRANK_IMPORT_SHELL_H
#define KERNRANK_IMPORT_SHELL_H

#include "import/reader.h"

/* Appends the unquoted words of the line's first command, without its redirections, and returns the
 * rest of the line. */
const char *shell_split(const char *line, struct strings *words);
/* Whether the word is the program's name, in any folder. */
bool shell_names_program(const char *word, const char *program);
/* Leaves the command out if a variable stands among its arguments, which start at `first`, except
 * as the value of a flag in the list `harmless`, by its letters and digits. */
bool shell_leaves_out(struct reading *reading, const struct strings *words, size_t first,
                      const char *harmless);
/* Notes that the line is no command of a benchmark. */
void shell_pass_over(struct reading *reading);

#endif
