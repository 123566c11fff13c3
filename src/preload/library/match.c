/* Which winner, if any, may stand in for a call. */
#include "runtime/match.h"
#include "operations/gemm/library_types.h"
#include "preload/library/call.h"
#include "preload/library/gpu.h"
#include "preload/library/process.h"

enum { VECTOR_BYTES = 16 };

struct winner_range {
    struct winner *first, *end;
};

static struct winner_range winners_with(struct exchange *exchange, uint64_t footprint) {
    struct winner *first = exchange->winners, *last = first + exchange->winner_count, *end = last;
    while (first < end) {
        struct winner *middle = first + (end - first) / 2;
        if (middle->footprint < footprint)
            first = middle + 1;
        else
            end = middle;
    }
    while (end < last && end->footprint == footprint)
        end++;
    return (struct winner_range){first, end};
}

bool match_is_possible(struct exchange *exchange, uint64_t footprint) {
    struct winner_range range = winners_with(exchange, footprint);
    while (range.first < range.end && !range.first->recipe.step_count)
        range.first++;
    return range.first < range.end;
}

/* A winner for pointers that are less than vector-aligned would be slow on better ones. */
static bool suits_alignment(const struct gemm *ranked, const struct gemm *call) {
    return ranked->align == call->align ||
           (ranked->align >= VECTOR_BYTES && ranked->align < call->align);
}

/* Another library matters even to a kernel of ours, since the default that it beat is another. */
static enum verdict objection(const struct winner *winner, const struct call *call,
                              unsigned mismatch) {
    if (mismatch & RUNTIME_OTHER_LIBRARY)
        return VERDICT_OTHER_LIBRARY;
    if (mismatch & RUNTIME_OTHER_GPU)
        return VERDICT_OTHER_GPU;
    if (mismatch & RUNTIME_FEWER_SMS)
        return VERDICT_SMALLER_SHARE;
    if (!winner->recipe.step_count)
        return VERDICT_NO_GAIN;
    if (winner->reduced && call->gemm.math != MATH_DEFAULT)
        return VERDICT_PRECISION;
    /* cuBLASLt's integer kernels may take no scalars but 0 and 1. */
    if ((!winner->is_direct || winner->gemm.types == TYPES_I8) && mismatch & RUNTIME_OTHER_SCALARS)
        return VERDICT_OTHER_SCALARS;
    if (!winner->is_direct && call->data[GEMM_C] != call->data[GEMM_D])
        return VERDICT_OUT_OF_PLACE;
    if (mismatch & RUNTIME_MISALIGNED) /* the matrices passed suits_alignment */
        return VERDICT_BIAS_ALIGNMENT;
    return winner->check == CHECK_FAILED ? VERDICT_FAILED_CHECK : VERDICT_SEEN;
}

/* The ranking that is nearest to the call decides, and within it the fastest that may be used. */
static int merit(const struct winner *winner, const struct gemm *call, unsigned mismatch,
                 enum verdict verdict) {
    return 32 * (verdict != VERDICT_OTHER_LIBRARY) +
           16 * (verdict != VERDICT_OTHER_LIBRARY && verdict != VERDICT_OTHER_GPU) +
           8 * (winner->gemm.math == call->math) + 4 * (winner->gemm.align == call->align) +
           2 * !(mismatch & RUNTIME_OTHER_SCALARS) +
           (verdict == VERDICT_SEEN || verdict == VERDICT_NO_GAIN);
}

static void tell_once(const struct call *call, enum verdict verdict, const char *gpu) {
    struct exchange *exchange = call->exchange;
    if (verdict == VERDICT_OTHER_LIBRARY && !atomic_exchange(&exchange->told_of_library, true))
        process_notice(
            "the application uses cuBLAS %s and the results are for %s, so its calls are "
            "passed through; rank again with --cublas %s",
            call->blas->version, call->winner->cublas, call->blas->path);
    if (verdict == VERDICT_OTHER_GPU && !atomic_exchange(&exchange->told_of_gpu, true))
        process_notice("the application runs on %s and the results are for %s, so its calls there "
                       "are passed through",
                       gpu, call->winner->gpu);
}

enum verdict match_winner(struct call *call) {
    struct winner_range range = winners_with(call->exchange, gemm_footprint(&call->gemm));
    enum verdict verdict = VERDICT_NOT_RANKED;
    struct runtime_problem problem = library_problem_of(&call->gemm);
    struct runtime_machine here = {.cublaslt = call->blas->version_number};
    int best = -1;
    for (struct winner *winner = range.first; winner < range.end; winner++) {
        unsigned mismatch = runtime_match(&winner->recipe, &problem, call->data);
        if (mismatch & RUNTIME_OTHER_SIZES || !suits_alignment(&winner->gemm, &call->gemm))
            continue;
        if (!here.gpu && !gpu_find(call->site.stream, &call->site.device, &here))
            return VERDICT_NO_CONTEXT;
        struct runtime_machine ranked = {winner->gpu, (int)winner->sm_count, winner->cublaslt};
        mismatch |= runtime_match_machine(&ranked, &here);
        enum verdict found = objection(winner, call, mismatch);
        int score = merit(winner, &call->gemm, mismatch, found);
        if (score > best) {
            best = score;
            verdict = found;
            call->winner = winner;
        }
    }
    if (here.gpu)
        tell_once(call, verdict, here.gpu);
    return verdict;
}
