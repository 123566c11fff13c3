/* Makes the symbols of kernels readable. The results are to be freed. */
#ifndef KERNRANK_TOP_KERNEL_NAMES_H
#define KERNRANK_TOP_KERNEL_NAMES_H

#include "base/alloc.h"

char *kernel_name_demangled(const char *symbol) NEVER_NULL;
/* A demangled name without its result type, namespaces and parameters. Template arguments that are
 * long give way to the distinct words in them. */
char *kernel_name_shortened(const char *name) NEVER_NULL;

#endif
