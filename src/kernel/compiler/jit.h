/* Compiles CUDA source on every core, through a cache on disk. It needs no GPU.
 */
#ifndef KERNRANK_KERNEL_COMPILER_JIT_H
#define KERNRANK_KERNEL_COMPILER_JIT_H

#include "kernel/compiler/compiler.h"

struct jit;
struct compilation;

struct jit *jit_open(int arch);
void jit_close(struct jit *jit);

/* Starts compiling a copy of `source`, which may include the embedded headers, the toolkit's, and
 * those in `folder` (may be NULL). Every request must be released. */
struct compilation *jit_request(struct jit *jit, const char *source, const char *folder);
/* The binary, which lasts until the release; or NULL and the compiler's first errors. */
const struct binary *jit_wait(struct jit *jit, struct compilation *compilation,
                              struct error *error);
/* Cancels the compilation if it has not started. NULL is allowed. */
void jit_release(struct jit *jit, struct compilation *compilation);
void jit_wait_until_idle(struct jit *jit);

#endif
