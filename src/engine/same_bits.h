/* Checks that a candidate's results do not depend on the size of the problem that they are part
 * of, as a row of a batch should not depend on the rows beside it. */
#ifndef KERNRANK_ENGINE_SAME_BITS_H
#define KERNRANK_ENGINE_SAME_BITS_H

#include "engine/problem_run.h"

/* Runs each named candidate on the whole problem and then on each of the task's parts, in the same
 * operands, and mistrusts it if any result differs. */
void same_bits_check(struct problem_run *run);

#endif
