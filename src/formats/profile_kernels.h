/* The lines of a profile that name kernel files: `kernel PATH`, relative to the profile's folder.
 * Nothing here opens such a file. */
#ifndef KERNRANK_FORMATS_PROFILE_KERNELS_H
#define KERNRANK_FORMATS_PROFILE_KERNELS_H

#include "formats/profile.h"

/* Appends the files that the profile at `path` names, unless the list has them under any name. */
void profile_kernels(const struct profile *profile, const char *path, struct strings *kernels);
/* Atomic. Lines that were not changed are written as they were read, except that the file names
 * exactly these kernel files, as seen from `path`. */
bool profile_save(const char *path, const struct profile *profile, const struct strings *kernels,
                  struct error *error);

#endif
