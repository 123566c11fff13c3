/* Turns a recipe's translation unit into text that can stand beside others in one file. */
#ifndef KERNRANK_EXPORT_UNIT_H
#define KERNRANK_EXPORT_UNIT_H

#include "kernel/recipe.h"

/* Appends the source as the namespace `name`, with kernrank's and the user's headers in place, its
 * functions in C++ linkage, and its macros gone again at the end. The names of other headers, which
 * must be included before and outside any namespace, join `includes`. */
bool unit_add(const struct recipe *recipe, const char *name, struct strbuf *out,
              struct strings *includes, struct error *error);

#endif
