/* The file through which `record` and `apply` speak with the library that they preload. Every
 * process of the command maps it. It lasts for one command and is read by the same build that wrote
 * it, so it holds plain structures, with offsets from its start in place of pointers. */
#ifndef KERNRANK_PRELOAD_EXCHANGE_H
#define KERNRANK_PRELOAD_EXCHANGE_H

#include "base/integer.h"
#include "kernel/recipe.h"
#include "preload/ledger.h"

#define EXCHANGE_VARIABLE "KERNRANK_EXCHANGE" /* holds its path */
#define PRELOAD_LIBRARY "libkernrank-preload.so"

enum library_state { LIBRARY_UNKNOWN, LIBRARY_BEING_NOTED, LIBRARY_NOTED };
enum check_state { CHECK_DUE, CHECK_BEGUN, CHECK_PASSED, CHECK_FAILED };

/* A ranked problem, and what to run for it. */
struct winner {
    uint64_t footprint; /* the winners are in rising order of this */
    struct gemm gemm;   /* column-major */
    char gpu[96], cublas[24];
    int64_t sm_count, cublaslt; /* that it was ranked with */
    char candidate[192];        /* for messages */
    double speedup;
    bool reduced;   /* it rounds partial sums to the result's type */
    bool is_direct; /* as row_is_direct says */

    /* Without steps, the default is to be kept. Its pointers mean nothing here. */
    struct runtime_recipe recipe;
    struct word kernels[RUNTIME_MAX_KERNELS];
    int64_t steps_at;
    int64_t cubin_at; /* 0 for none */

    atomic_int check;  /* enum check_state */
    double difference; /* once checked: the largest, over the answer's largest magnitude */
};

struct exchange {
    uint64_t layout; /* EXCHANGE_LAYOUT */
    bool replaces;   /* else calls are only counted */
    bool itemises;   /* else only the totals of the ledger are kept, and roughly, for speed */
    bool checks;
    int64_t scratch_limit, graph_scratch_limit; /* bytes on each device, for streams and graphs */
    int64_t winner_count;

    atomic_bool told_of_library, told_of_gpu, told_of_variable, told_of_attribute;
    atomic_int library_noted; /* enum library_state, of the next two */
    char library_version[24], library_path[1024];

    struct ledger ledger;
    _Alignas(256) struct winner winners[]; /* followed by their steps and binaries */
};

/* Tells a library of another build from ours. */
#define EXCHANGE_LAYOUT                                                      \
    ((uint64_t)sizeof(struct exchange) << 32 | sizeof(struct winner) << 16 | \
     sizeof(struct runtime_step))

static inline void *exchange_at(const struct exchange *exchange, int64_t offset) {
    return (char *)exchange + offset;
}

/* The workspace, and the counters after it. */
static inline int64_t winner_counters_at(const struct winner *winner) {
    return round_up(winner->recipe.workspace_bytes, RUNTIME_FULL_ALIGNMENT);
}

static inline int64_t winner_scratch_bytes(const struct winner *winner) {
    return winner_counters_at(winner) + winner->recipe.counter_bytes;
}

/* A summary of the sizes that takes few questions to learn, and ignores transposes and orders. Each
 * argument is the number of elements in one matrix. */
static inline uint64_t footprint_of(uint64_t a, uint64_t b, uint64_t d) {
    return (a + b) * UINT64_C(0x9e3779b97f4a7c15) + d;
}

static inline uint64_t gemm_footprint(const struct gemm *g) {
    uint64_t m = (uint64_t)g->m, n = (uint64_t)g->n, k = (uint64_t)g->k;
    return footprint_of(m * k, k * n, m * n);
}

#endif
