/* Runs a winner's steps on a call's operands. */
#ifndef KERNRANK_PRELOAD_LIBRARY_LAUNCH_H
#define KERNRANK_PRELOAD_LIBRARY_LAUNCH_H

#include "preload/library/call.h"
#include "preload/library/scratch.h"

/* Any verdict but VERDICT_REPLACED leaves the call for the library to do. The status is a failure
 * only if a step failed after others had begun to overwrite the old result, which beta needs. */
enum verdict launch_winner(const struct call *call, const struct launch_site *site,
                           cublasStatus_t *status);

#endif
