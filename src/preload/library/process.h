/* What a library keeps for the whole process. */
#ifndef KERNRANK_PRELOAD_LIBRARY_PROCESS_H
#define KERNRANK_PRELOAD_LIBRARY_PROCESS_H

#include "preload/library/mapping.h"

enum { MAX_DEVICES = 64 };

/* The preloaded library's exchange, which the first call maps. NULL if kernrank did not start the
 * process. */
const struct mapping *process_mapping(void);

/* One lock for everything that is set up on first use. It is held across a fork. Nothing that
 * holds it may call the dynamic linker, whose own lock is held while constructors call us, or wait
 * for a GPU, which may itself be waiting for another thread's work. */
void process_lock(void);
void process_unlock(void);

/* One line on standard error. Only the preloaded library may print. */
void process_notice(const char *format, ...) PRINTF_LIKE(1, 2);

#endif
