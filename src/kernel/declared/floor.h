/* The floor kernel of a declared operation. */
#ifndef KERNRANK_KERNEL_DECLARED_FLOOR_H
#define KERNRANK_KERNEL_DECLARED_FLOOR_H

#include "kernel/contract.h"

/* The built-in floor kernel, with this operation's tensors in place of the built-in ones'. */
struct kernel_file *declared_floor(const struct operation *operation, struct error *error);

#endif
