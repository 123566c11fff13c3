/* apply --check: on a winner's first call both it and the library run, the answers are compared on
 * the host, and the application keeps the library's. */
#include "preload/library/call.h"
#include "preload/library/process.h"

/* Either answer may be off by a few roundings of its result, or of each partial sum. */
#define RESULT_ROUNDINGS 8
#define SUM_ROUNDINGS 16

static size_t column_bytes(const struct gemm *g) {
    struct gemm_types types = gemm_types_of(g);
    return (size_t)g->m * (size_t)gemm_element_bytes(&types, types.d);
}

static size_t result_bytes(const struct gemm *g) {
    return column_bytes(g) * (size_t)g->n * (size_t)g->batch;
}

/* Between the result and a dense copy on the host. The result's gaps belong to someone else. */
static bool copy_result(const struct call *call, void *host, bool to_host) {
    const struct gemm *g = &call->gemm;
    size_t width = column_bytes(g), element = width / (size_t)g->m,
           pitch = (size_t)g->ldc * element;
    bool ok = true;
    for (size_t i = 0; ok && i < (size_t)g->batch; i++) {
        CUdeviceptr device = (uintptr_t)call->data[GEMM_D] + i * (size_t)g->stride_c * element;
        char *dense = (char *)host + i * width * (size_t)g->n;
        CUDA_MEMCPY2D down = {.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                              .srcDevice = device,
                              .srcPitch = pitch,
                              .dstMemoryType = CU_MEMORYTYPE_HOST,
                              .dstHost = dense,
                              .dstPitch = width,
                              .WidthInBytes = width,
                              .Height = (size_t)g->n};
        CUDA_MEMCPY2D up = {.srcMemoryType = CU_MEMORYTYPE_HOST,
                            .srcHost = dense,
                            .srcPitch = width,
                            .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                            .dstDevice = device,
                            .dstPitch = pitch,
                            .WidthInBytes = width,
                            .Height = (size_t)g->n};
        ok = !driver.cuMemcpy2DAsync_v2(to_host ? &down : &up, call->site.stream);
    }
    return !driver.cuStreamSynchronize(call->site.stream) && ok;
}

/* To be freed; NULL on failure. */
static void *fetch_result(const struct call *call) {
    void *host = malloc(result_bytes(&call->gemm));
    if (host && copy_result(call, host, true))
        return host;
    free(host);
    return NULL;
}

bool check_claim(const struct call *call) {
    int due = CHECK_DUE;
    return call->exchange->checks && !call->site.is_captured &&
           atomic_compare_exchange_strong(&call->winner->check, &due, CHECK_BEGUN);
}

enum verdict check_begin(struct call *call, cublasStatus_t *status) {
    bool needs_prior = call->reads_result && call->data[GEMM_C] == call->data[GEMM_D];
    void *prior = needs_prior ? fetch_result(call) : NULL;
    enum verdict verdict = needs_prior && !prior ? VERDICT_NO_SCRATCH : launch_winner(call, status);
    if (verdict == VERDICT_REPLACED) {
        call->answer = *status == CUBLAS_STATUS_SUCCESS ? fetch_result(call) : NULL;
        verdict = call->answer ? VERDICT_CHECKED : VERDICT_NOT_LAUNCHED;
        if (prior && !copy_result(call, prior, false)) {
            free(call->answer);
            call->answer = NULL;
            *status = CUBLAS_STATUS_EXECUTION_FAILED;
            verdict = VERDICT_REPLACED;
        }
    }
    if (!call->answer)
        call->winner->check = CHECK_DUE;
    free(prior);
    return verdict;
}

static double rounding_of(int dtype) {
    return dtype_is_integer(dtype) ? 0 : power_of_two(-1 - dtype_fraction_bits(dtype));
}

static double tolerance_of(const struct gemm *g) {
    struct gemm_types types = gemm_types_of(g);
    int operands =
        types.shortcut == SHORTCUT_BF16 ? DTYPE_BF16 : DTYPE_F16; /* tf32 is as precise */
    return RESULT_ROUNDINGS *
               (rounding_of(types.d) + (types.shortcut ? rounding_of(operands) : 0)) +
           fmin(SUM_ROUNDINGS * sqrt((double)g->k) * rounding_of(types.accumulator), 0.125) +
           (dtype_is_fp8(types.a) ? gemm_fp8_error(g, false) : 0);
}

/* The largest difference over the largest magnitude; infinite if an element is finite in only one
 * of the answers. */
static double difference_of(const struct gemm *g, const void *of_winner, const void *of_library) {
    int dtype = gemm_types_of(g).d;
    int64_t count = (int64_t)result_bytes(g) / dtype_bytes(dtype);
    double difference = 0, magnitude = 0;
    if (memcmp(of_winner, of_library, result_bytes(g)) == 0)
        return 0;
    for (int64_t i = 0; i < count; i++) {
        double ours = element_load(dtype, of_winner, i),
               theirs = element_load(dtype, of_library, i);
        if (!isfinite(ours) != !isfinite(theirs))
            return (double)INFINITY;
        if (isfinite(theirs) && fabs(ours - theirs) > difference)
            difference = fabs(ours - theirs);
        if (isfinite(theirs) && fabs(theirs) > magnitude)
            magnitude = fabs(theirs);
    }
    return difference > 0 ? difference / magnitude : 0;
}

void check_end(struct call *call, bool succeeded) {
    struct winner *winner = call->winner;
    const struct gemm *g = &call->gemm;
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    driver.cuThreadExchangeStreamCaptureMode(&mode);
    void *expected = succeeded ? fetch_result(call) : NULL;
    driver.cuThreadExchangeStreamCaptureMode(&mode);
    if (expected)
        winner->difference = difference_of(g, call->answer, expected);
    bool failed = expected && winner->difference > tolerance_of(g);
    if (failed)
        process_notice("%s differs from the library by %.1e on m=%lld n=%lld k=%lld, where %.1e is "
                       "allowed, and is not used again",
                       winner->candidate, winner->difference, (long long)g->m, (long long)g->n,
                       (long long)g->k, tolerance_of(g));
    winner->check = failed ? CHECK_FAILED : expected ? CHECK_PASSED : CHECK_DUE;
    free(expected);
    free(call->answer);
}
