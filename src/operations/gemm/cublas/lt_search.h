/* The guided search among cuBLASLt's configurations: the library's heuristics, then tiles and
 * splits that fill the GPU, then small changes to whatever leads. */
#ifndef KERNRANK_OPERATIONS_GEMM_CUBLAS_LT_SEARCH_H
#define KERNRANK_OPERATIONS_GEMM_CUBLAS_LT_SEARCH_H

#include "operations/gemm/cublas/lt_space.h"

struct lt_seed {
    double cost;
    const struct lt_family *family;
    int tile, split;
};

struct lt_search {
    struct lt_matmul matmul;
    char prefix[80]; /* goes before the text of each configuration */
    uint64_t seed;
    bool explored; /* `space` and `seeds` are made at their first use */
    struct lt_space space;
    struct lt_seeds VEC_OF(struct lt_seed) seeds; /* the most promising first */
    size_t next_seed, first_seeds;                /* so many are tried before anything is varied */
    int most_heuristics;
    struct lt_queue VEC_OF(struct lt_config) queue; /* variations of leaders */
    size_t next_queued;
};

/* As lt_matmul_open. The search must not move from then on. */
void lt_search_open(struct lt_search *search, const struct workload *workload, const struct gemm *g,
                    int64_t workspace_bytes, const char *prefix);
struct lt_space *lt_search_space(struct lt_search *search);
void lt_search_close(struct lt_search *search);

/* Proposes the first `count` heuristics. */
void lt_search_heuristics(const struct lt_search *search, int count, struct proposals *proposals);
/* Proposes up to `wanted` more, near those of the leaders that start with the prefix. */
void lt_search_onward(struct lt_search *search, size_t wanted, struct proposals *proposals);
/* Proposes the next of all valid configurations, until the request is full. */
void lt_search_walk(struct lt_search *search, struct proposals *proposals);

#endif
