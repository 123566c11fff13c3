/* apply --check: on a winner's first call both it and the library run, the answers are compared on
 * the host, and the application keeps the library's. */
#ifndef KERNRANK_PRELOAD_LIBRARY_CHECK_H
#define KERNRANK_PRELOAD_LIBRARY_CHECK_H

#include "preload/library/call.h"
#include "preload/library/scratch.h"

/* Whether this call is the one to check. A call that is being captured never is. */
bool check_claim(const struct call *call, const struct launch_site *site);
/* As launch_winner, but keeps the answer in call->answer and puts the old result back. */
enum verdict check_begin(struct call *call, const struct launch_site *site, cublasStatus_t *status);
/* After the library has had the call. */
void check_end(struct call *call, bool succeeded);

#endif
