/* A kernel file for a user to start from. */
#ifndef KERNRANK_KERNEL_STARTER_H
#define KERNRANK_KERNEL_STARTER_H

#include "base/strbuf.h"
#include "problem/problem.h"

/* Appends a comment on the problem's operands, and then the first embedded starter that applies to
 * the problem, or else the operation's baseline kernel. `path` is where the file will be. */
bool starter_write(const struct problem *problem, const char *path, struct strbuf *out,
                   struct error *error);

#endif
