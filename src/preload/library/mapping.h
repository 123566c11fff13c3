/* An exchange file as one process has it: mapped, with what has been loaded from it. */
#ifndef KERNRANK_PRELOAD_LIBRARY_MAPPING_H
#define KERNRANK_PRELOAD_LIBRARY_MAPPING_H

#include "preload/exchange.h"

/* All zeros is none. */
struct mapping {
    struct exchange *exchange;
    size_t bytes;
    /* launch.c fills these in at first use. */
    _Atomic(struct prepared *) *prepared; /* for each winner */
    _Atomic(void *) *binaries;            /* a CUlibrary for each */
};

/* Fails if the file is no exchange of this build's. The descriptor may be closed afterwards. */
bool mapping_open(int fd, struct mapping *mapping);
/* The binaries stay loaded: unloading would wait for the GPU, and graphs may hold their kernels. */
void mapping_close(struct mapping *mapping);

#endif
