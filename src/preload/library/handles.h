/* Which copy of cuBLAS made each handle, since no other may be given it. */
#ifndef KERNRANK_PRELOAD_LIBRARY_HANDLES_H
#define KERNRANK_PRELOAD_LIBRARY_HANDLES_H

#include "preload/library/blas.h"
#include "preload/library/copies.h"

/* NULL forgets the handle. */
void handle_set_owner(const void *handle, const struct blas *owner);
/* For a handle that was made unseen, as through dlsym, the call's origin decides. */
const struct blas *handle_owner(const void *handle, const struct origin *origin);

#endif
