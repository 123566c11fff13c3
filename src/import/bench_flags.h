/* The flags of cutlass_profiler, hipblaslt-bench and rocblas-bench. */
#ifndef KERNRANK_IMPORT_BENCH_FLAGS_H
#define KERNRANK_IMPORT_BENCH_FLAGS_H

#include "import/gemm_row.h"

/* Flags with a value that says how to run a problem, by their letters and digits. */
#define BENCH_RUN_SETTINGS                                                               \
    "i iters j colditers device initialization apimethod algo algomethod solutionindex " \
    "requestedsolution rotating workspace providers output profilingiterations warmupiterations"

struct bench_command {
    enum table_source source;
    struct strings words; /* after the program's name */
    int64_t count;
    bool is_result; /* the arguments that cutlass_profiler prints for each kernel */
};

/* Takes or leaves out the command's problems. */
bool bench_command_read(struct reading *reading, const struct bench_command *command,
                        struct error *error);

#endif
