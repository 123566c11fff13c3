/* The arguments of `MIOpenDriver reduce`. */
#ifndef KERNRANK_IMPORT_MIOPEN_H
#define KERNRANK_IMPORT_MIOPEN_H

#include "import/reader.h"

/* Takes or leaves out the command whose words, after the program's name, are given. */
bool miopen_read(struct reading *reading, char *const *words, size_t count, struct error *error);

#endif
