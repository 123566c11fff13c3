/* The descriptions of a device, a cuBLASLt algorithm and a kernel launch, which a device reports
 * and results keep. */
#ifndef KERNRANK_PROBLEM_FACTS_H
#define KERNRANK_PROBLEM_FACTS_H

#include <stdint.h>

#include "base/vec.h"

/* Text that does not apply to a device is empty, and such numbers are 0. */
struct device_info {
    char kind[16]; /* "cuda" or "cpu" */
    char name[96]; /* "NVIDIA H200", or "CPU: " and the model */
    char uuid[48];
    char timer[16]; /* "cupti", "events" or "clock"; empty until the device is opened */
    char driver[24], runtime[24], cublas[24], nvrtc[24];
    int64_t number; /* what --device calls a GPU */
    int64_t arch, sm_count, memory_bytes, l2_bytes;
    int64_t threads_per_sm, shared_bytes; /* the latter is the most for one block */
};

struct device_infos VEC_OF(struct device_info);

bool device_is_cpu(const struct device_info *device);

/* How a candidate runs; a set of bits. */
enum method {
    METHOD_OPAQUE = 1,         /* the library picks a kernel at each call, and does not say which */
    METHOD_ONE_ALGORITHM = 2,  /* one call of a cuBLASLt algorithm on the caller's own operands */
    METHOD_ADAPTIVE_SPLIT = 4, /* its algorithm splits the sum as it sees fit at each size */
    METHOD_ANY_SIZE = 8,       /* its recipe can take sizes at run time; see problem/capacity.h */
    METHOD_CALLERS_SCALES = 16 /* a kernel that applies a call's scales of whole fp8 operands */
};

/* The words of a cublasLtMatmulAlgo_t. They hold for one kind of GPU and one library version. */
struct library_algo {
    uint64_t words[8];
};

/* As 128 hexadecimal digits, to be freed; and back. */
char *library_algo_text(const struct library_algo *algo);
bool library_algo_parse(const char *text, struct library_algo *algo);

/* One kernel, memset or copy of a call. */
struct launch {
    char *name;
    int64_t grid[3], block[3];
    int64_t registers, shared_bytes;
    double duration_us;
};

struct launches VEC_OF(struct launch);

void launches_free(struct launches *launches);

#endif
