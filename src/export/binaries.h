/* Compiles an exported header's kernels with NVRTC, as for a race, and writes the cubins into it.
 * Private to this folder. */
#ifndef KERNRANK_EXPORT_BINARIES_H
#define KERNRANK_EXPORT_BINARIES_H

#include "device/devices.h"
#include "export/template.h"
#include "kernel/recipe.h"

/* Starts as zeros. */
struct binaries {
    struct VEC_OF(struct compile_job) jobs;
    struct strings texts; /* that the jobs point to */
    struct strings candidates;
};

/* The next unit; `candidate` names it in an error. */
void binaries_add(struct binaries *binaries, const struct recipe *recipe, int64_t arch,
                  const char *candidate);
/* Compiles them all, and fills in the pieces of binaries.inc. */
bool binaries_write(struct binaries *binaries, struct template *template, struct error *error);
void binaries_free(struct binaries *binaries);

#endif
