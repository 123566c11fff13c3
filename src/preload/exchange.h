/* The file through which `record` and `apply` speak with the library that they preload, and with
 * libkernrank, which also gets one for results that it loads. Every process of the command maps it.
 * It is read by the same build that wrote it, so it holds plain structures, with offsets from its
 * start in place of pointers. */
#ifndef KERNRANK_PRELOAD_EXCHANGE_H
#define KERNRANK_PRELOAD_EXCHANGE_H

#include "base/integer.h"
#include "kernel/recipe.h"
#include "preload/ledger.h"
#include "problem/range_sample.h"
#include "runtime/span.h"

#define EXCHANGE_VARIABLE "KERNRANK_EXCHANGE" /* holds its path */
#define PRELOAD_LIBRARY "libkernrank-preload.so"
/* Under this name kernrank takes the arguments of `apply`, and writes the file to its standard
 * output. */
#define BUNDLE_PROGRAM "kernrank-bundle"

enum { IMPLIED_DECLARATION = '+', OTHER_DECLARATION = '-' };

enum library_state { LIBRARY_UNKNOWN, LIBRARY_BEING_NOTED, LIBRARY_NOTED };
enum check_state { CHECK_DUE, CHECK_BEGUN, CHECK_PASSED, CHECK_FAILED };

/* A ranked problem or an entry of a range table, and what to run for it. An operation other than
 * GEMM has zeros for whatever concerns cuBLAS. */
struct winner {
    uint64_t footprint; /* of a ranked problem */
    int64_t origin;     /* the number of its ranking or table among the bundle's */
    int64_t table_at;   /* 0 for a ranked problem */
    struct gemm gemm;   /* column-major; for an entry, at the high end of the span */
    char gpu[96], cublas[24];
    int64_t sm_count, cublaslt; /* that it was ranked with */
    char candidate[192];        /* for messages */
    bool reduced;               /* it rounds partial sums to the result's type */
    bool is_pinned;             /* its table has one candidate for all sizes */
    bool is_direct;             /* as row_is_direct says */

    int64_t samples_at, sample_count;         /* a ranked problem has one */
    double host_us, default_host_us;          /* as they were ranked */
    double extra_host_us, least_lt_saving_us; /* see host_cost.h */

    /* Without steps, the default is to be kept. Its pointers mean nothing here. */
    struct runtime_recipe recipe;
    int64_t symbols_at[RUNTIME_MAX_KERNELS]; /* the names of its kernels in the cubin */
    int64_t steps_at, nodes_at, maps_at;
    int64_t cubin_at; /* 0 for none */
    int64_t binary;   /* a number that winners share if they can share the loaded cubin */

    atomic_int check;  /* enum check_state */
    double difference; /* once checked: the largest, over the answer's largest magnitude */
};

enum { LEADING_SIZES = 3 }; /* the first of a call's sizes: m, n and k of a GEMM */

struct winner_table {
    int64_t least[LEADING_SIZES], most[LEADING_SIZES]; /* to turn most calls away at once */
    int64_t first, count;                              /* of its entries among the winners */
    int64_t ranges_at;                                 /* a struct runtime_range for each */
    struct runtime_span span;
};

struct exchange {
    uint64_t layout; /* EXCHANGE_LAYOUT */
    bool replaces;   /* else calls are only counted */
    bool itemises;   /* else only the totals of the ledger are kept, and roughly, for speed */
    bool checks;
    int64_t scratch_limit, graph_scratch_limit; /* bytes on each device, for streams and graphs */
    /* The first winners are those of ranked problems, by rising footprint. The tables' follow. */
    int64_t winner_count, ranked_count;
    int64_t tables_at, table_count;
    int64_t binary_count;
    int64_t problems_at; /* the text of kernrank_results_problems; 0 while recording */
    /* The declarations of users' operations: texts with terminators, and then an empty one. Each
     * follows a byte that is IMPLIED_DECLARATION if the operation's name alone stands for it. */
    int64_t declarations_at;

    atomic_bool told_of_library, told_of_gpu, told_of_variable, told_of_attribute;
    atomic_int library_noted; /* enum library_state, of the next two */
    char library_version[24], library_path[1024];

    struct ledger ledger;
    _Alignas(256) struct winner winners[]; /* followed by what they refer to */
};

/* Tells a library of another build from ours. */
#define EXCHANGE_LAYOUT                                                                \
    ((uint64_t)sizeof(struct exchange) << 36 | (uint64_t)sizeof(struct winner) << 24 | \
     sizeof(struct winner_table) << 12 | sizeof(struct runtime_step))

static inline void *exchange_at(const struct exchange *exchange, int64_t offset) {
    return (char *)exchange + offset;
}

/* The times that the results give at the key, which for a ranked problem does not matter. */
static inline struct range_sample winner_times(const struct exchange *exchange,
                                               const struct winner *winner, const int64_t *key) {
    return range_samples_estimate(exchange_at(exchange, winner->samples_at),
                                  (size_t)winner->sample_count,
                                  (struct span_point){{key[0], key[1]}});
}

/* A summary of the leading sizes, which is the same for a GEMM in either order. */
static inline uint64_t footprint_of(const int64_t sizes[LEADING_SIZES]) {
    uint64_t m = (uint64_t)sizes[0], n = (uint64_t)sizes[1], k = (uint64_t)sizes[2];
    return (m + n) * k * UINT64_C(0x9e3779b97f4a7c15) + m * n;
}

#endif
