/* The kernels of a reference. The including file says what the operation's MATHS, FOLD and FINISH
 * are called, and its MERGE unless add_folds will do. */
#include "device/cuda/support/arguments.h"
#include "device/cuda/support/grid.cuh"

#ifndef MERGE
#define MERGE add_folds
PORTABLE void add_folds(const MATHS *, fold *into, const fold *other) {
    into->value += other->value;
    into->imaginary += other->imaginary;
    into->squares += other->squares;
}
#endif

static __device__ __noinline__ void store_element(const MATHS *maths, const pass_arguments *job,
                                                  int64_t element, fold whole) {
    expected results[MAX_EXPECTED];
    int count =
        FINISH(maths, job->inputs, stretch{job->pass_number, element, 0, 1}, &whole, results);
    for (int i = 0; i < count; i++)
        reference_store(&job->reference, &results[i]);
}

extern "C" __global__ void kr_reference_fold(BY_VALUE MATHS maths, BY_VALUE pass_arguments job) {
    int64_t elements = reference_count(&job.reference, &job.pass);
    for (int64_t i = grid_thread(); i < elements * job.lanes; i += grid_threads()) {
        int64_t number = job.lanes == 1            ? i
                         : job.pass.terms_adjacent ? i / job.lanes
                                                   : i % elements;
        int64_t lane = job.lanes == 1 ? 0 : job.pass.terms_adjacent ? i % job.lanes : i / elements;
        int64_t element = reference_element(&job.reference, &job.pass, number);
        fold part = FOLD(&maths, job.inputs, stretch{job.pass_number, element, lane, job.lanes});
        if (job.lanes == 1)
            store_element(&maths, &job, element, part);
        else
            job.partials[number * job.lanes + lane] = part;
    }
}

/* Merges each element's first `before` partials into its first `after`, and finishes the last. */
extern "C" __global__ void kr_reference_merge(BY_VALUE MATHS maths, BY_VALUE pass_arguments job,
                                              int64_t before, int64_t after) {
    int64_t elements = reference_count(&job.reference, &job.pass);
    for (int64_t i = grid_thread(); i < elements * after; i += grid_threads()) {
        fold *parts = job.partials + i / after * job.lanes;
        fold merged = parts[i % after];
        for (int64_t lane = i % after + after; lane < before; lane += after)
            MERGE(&maths, &merged, &parts[lane]);
        if (after == 1)
            store_element(&maths, &job, reference_element(&job.reference, &job.pass, i), merged);
        else
            parts[i % after] = merged;
    }
}
