/* Profiles: files of problem lines, kept with their comments and order so that they can be edited
 * and saved again. kernrank-profile(5) describes the format. */
#ifndef KERNRANK_FORMATS_PROFILE_H
#define KERNRANK_FORMATS_PROFILE_H

#include "problem/spec.h"

enum { MAX_PROFILE_LINES = 2 * MAX_SWEEP };

struct profile_line {
    char *text;       /* as it stands in the file, without the line ending */
    struct spec spec; /* its operation is NULL on a blank, comment or kernel line */
};

struct profile VEC_OF(struct profile_line);

/* Reads the file into an empty profile, checking operations and keys. Errors start "PATH:LINE: ".
 * The path "-" is standard input. Free the profile whether or not this succeeds. */
bool profile_load(const char *path, struct profile *profile, struct error *error);
/* The same for a copy, as of a pipe, whose kernel lines are relative to the original. */
bool profile_load_copy(const char *path, const char *original, struct profile *profile,
                       struct error *error);
/* Appends a line of text, which may be a comment. */
bool profile_add_text(struct profile *profile, const char *text, struct error *error);
/* Appends every line's problems, without merging equal ones. `path` is for messages. */
bool profile_expand(const struct profile *profile, const char *path, struct problems *problems,
                    struct error *error);
/* Appends the files of the `kernel PATH` lines of the profile at `path`, unless the list has them
 * under any name. They are relative to the profile's folder, and are not opened. */
void profile_kernels(const struct profile *profile, const char *path, struct strings *kernels);

/* Atomic. Lines that were not changed are written as they were read, except that the file names
 * exactly these kernel files, as seen from `path`. */
bool profile_save(const char *path, const struct profile *profile, const struct strings *kernels,
                  struct error *error);
/* A new profile of these comments and problems, to be freed. */
char *profile_text(const struct strings *comments, const struct problems *problems) NEVER_NULL;

/* A line with a copy of the spec. It keeps the trailing comment of `old_text`, which may be "". */
struct profile_line profile_line_new(const struct spec *spec, const char *old_text);
void profile_line_free(struct profile_line *line);
void profile_free(struct profile *profile);
/* Appends a kernel line for the profile at that path; for NULL, one that holds anywhere. */
void profile_add_kernel_line(struct strbuf *text, const char *kernel, const char *profile_path);

#endif
