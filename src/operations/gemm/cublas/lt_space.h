/* The configurations that cuBLASLt may accept for one GEMM: for each algorithm, the values that
 * each attribute can take. Most combinations of them fail the library's check. */
#ifndef KERNRANK_OPERATIONS_GEMM_CUBLAS_LT_SPACE_H
#define KERNRANK_OPERATIONS_GEMM_CUBLAS_LT_SPACE_H

#include "base/random.h"
#include "operations/gemm/cublas/lt_matmul.h"

struct lt_values VEC_OF(int);

struct lt_family {
    struct lt_values values[LT_ATTRIBUTES]; /* none is empty */
    struct lt_config example;               /* one that passes */
    bool is_suggested;                      /* by the heuristics */
    uint64_t combinations;
};

struct lt_space {
    const struct lt_matmul *matmul;
    struct lt_families VEC_OF(struct lt_family) families; /* the algorithms that can run it */
    struct random random;

    size_t walk_family; /* how far lt_space_walk has got */
    uint64_t walk_position, walk_found;
    double estimate; /* 0 until it is asked for */
};

void lt_space_open(struct lt_space *space, const struct lt_matmul *matmul, uint64_t seed);
void lt_space_close(struct lt_space *space);
const struct lt_family *lt_space_family(const struct lt_space *space, int algo);

/* Makes the reduction scheme agree with the split, and says whether the library accepts it. */
bool lt_space_accepts(const struct lt_space *space, struct lt_config *config);
/* The next valid configuration of a walk through them all; false at its end. */
bool lt_space_walk(struct lt_space *space, struct lt_config *config);
/* The number of valid configurations: counted once the walk has ended, else from a sample. */
double lt_space_size(struct lt_space *space, bool *exact);

#endif
