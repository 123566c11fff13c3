/* Computes the expected results of a declared operation with the kernel of its file. That is
 * compiled once more for this, with outputs of f64, and writes the reference's values directly. The
 * scale of each value is the largest magnitude in its tensor. */
#ifndef KERNRANK_ENGINE_REFERENCE_KERNEL_H
#define KERNRANK_ENGINE_REFERENCE_KERNEL_H

#include "engine/problem_run.h"

/* All of these do nothing for a built-in operation. */

/* Fails unless the job has the file of the problem's definition, and the device can run it. */
bool reference_kernel_check_available(const struct problem_run *run, struct error *error);
/* After the operands are open: compiles the kernel, and lets them use it. Close it either way. */
bool reference_kernel_open(struct problem_run *run, struct error *error);
/* Fails if it has failed on any input, which voids the ranking. */
bool reference_kernel_check_success(const struct problem_run *run, struct error *error);
void reference_kernel_close(struct problem_run *run);

#endif
