/* The file in which the preloaded library totals a program's GPU work. It is apart from the
 * exchange, so that a program can be traced under `apply`. */
#ifndef KERNRANK_PRELOAD_TRACE_FILE_H
#define KERNRANK_PRELOAD_TRACE_FILE_H

#include "preload/exchange.h"
#include "trace/table.h"

#define TRACE_VARIABLE "KERNRANK_TRACE" /* holds its path */
#define CUDA_INJECTION "CUDA_INJECTION64_PATH"
#define NVTX_INJECTION "NVTX_INJECTION64_PATH"

/* Its size tells a library of another build from ours. */
struct trace_file {
    struct trace_table table;
    struct ledger problems; /* an origin's problem is the number of an entry, plus 1 */
};

/* Whether the variable names a library, and not the preloaded one of this or an outer kernrank. */
static inline bool trace_injects_other(const char *variable) {
    const char *path = getenv(variable);
    return path && *path && !strstr(path, PRELOAD_LIBRARY);
}

/* Whether this process runs under Nsight Systems or the like. Nsight Compute and compute-sanitizer
 * inject themselves in another way, and the former ends a program that has CUDA_INJECTION. */
static inline bool trace_has_other_tool(void) {
    return trace_injects_other(CUDA_INJECTION) || getenv("NV_NSIGHT_INJECTION_PORT_BASE") ||
           getenv("NV_SANITIZER_INJECTION_PORT_BASE");
}

#endif
