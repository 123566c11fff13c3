/* A kernel file for a user to start from. */
#ifndef KERNRANK_KERNEL_STARTER_H
#define KERNRANK_KERNEL_STARTER_H

#include "base/strbuf.h"
#include "problem/problem.h"

/* Appends a comment on the problem's operands, and then the first embedded starter that applies to
 * the problem, or else the operation's baseline kernel. That of a declared operation is in one of
 * `kernel_paths`. `path` is where the file will be. */
bool starter_write(const struct problem *problem, const struct strings *kernel_paths,
                   const char *path, struct strbuf *out, struct error *error);

#endif
