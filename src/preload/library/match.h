/* Which winner, if any, may stand in for a call. */
#ifndef KERNRANK_PRELOAD_LIBRARY_MATCH_H
#define KERNRANK_PRELOAD_LIBRARY_MATCH_H

#include "preload/library/call.h"

/* False if no winner with something to run has this footprint. */
bool match_is_possible(const struct exchange *exchange, uint64_t footprint);
/* VERDICT_SEEN, with call->winner and the current device; or the reason for none. */
enum verdict match_winner(struct call *call, CUdevice *device);

#endif
