/* One compilation by nvcc, for the users' files that NVRTC cannot take: those with host code or
 * the standard library's headers. Only the device code is compiled, and nothing is run. */
#ifndef KERNRANK_KERNEL_COMPILER_NVCC_H
#define KERNRANK_KERNEL_COMPILER_NVCC_H

#include "base/text.h"

struct nvcc_input {
    const char *source, *folder;
    const struct strings *folders, *options;
};

enum nvcc_outcome { NVCC_COMPILED, NVCC_FAILED, NVCC_MISSING };

/* Appends the PTX, and the cubin unless that is NULL. */
enum nvcc_outcome nvcc_compile(const struct nvcc_input *input, struct strbuf *ptx,
                               struct strbuf *cubin, struct error *error);

#endif
