/* One compilation, or its result from the cache. Any number of threads may run one. */
#ifndef KERNRANK_KERNEL_COMPILER_COMPILER_H
#define KERNRANK_KERNEL_COMPILER_COMPILER_H

#include <stdint.h>

#include "base/strbuf.h"

struct binary {
    struct strbuf cubin;
    double compile_ms; /* 0 if it came from the cache */
};

struct compiler {
    int arch, version;  /* 90; 1300 for NVRTC 13.0 */
    bool makes_ptx;     /* for a GPU that NVRTC does not know; the driver compiles that */
    uint64_t identity;  /* a hash of NVRTC's version and the embedded headers */
    char *cache_folder; /* to be freed; NULL if there is nowhere to write */
};

void compiler_open(struct compiler *compiler, int arch);
bool compiler_run(const struct compiler *compiler, const char *source, const char *folder,
                  struct binary *binary, struct error *error);

#endif
