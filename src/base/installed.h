/* The files that come with the program. They are looked for from where the program itself is, so
 * that an installed tree can be moved, linked to or staged, and a build runs without installing.
 * Each function returns an absolute path, to be freed, or NULL if there is no such file. */
#ifndef KERNRANK_BASE_INSTALLED_H
#define KERNRANK_BASE_INSTALLED_H

/* `name` as in the source tree and under $(pkgdatadir), such as "profiles/kernels". */
char *installed_data(const char *name);
/* `name` as at the top of the build folder and in $(pkglibdir). */
char *installed_library(const char *name);
/* CUDA_INCLUDE_DIR or CUDA_BIN_DIR, which is relative if the toolkit comes with the program. It
 * never returns NULL. */
char *installed_toolkit(const char *folder);
/* The program itself, from the absolute path of a library in the build folder or in $(libdir). */
char *installed_program(const char *library);

#endif
