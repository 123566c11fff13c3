/* The functions of a declared operation's descriptor. Private to this folder. */
#ifndef KERNRANK_KERNEL_DECLARED_DESCRIPTOR_H
#define KERNRANK_KERNEL_DECLARED_DESCRIPTOR_H

#include "kernel/declared/declaration.h"

/* A declaration without fields or tensors, whose descriptor has its functions. */
struct declaration *descriptor_new(void) NEVER_NULL;
/* After the last directive: adds the labels, the example and the prelude. */
void descriptor_finish(struct declaration *declaration);
void descriptor_free(struct declaration *declaration);

#endif
