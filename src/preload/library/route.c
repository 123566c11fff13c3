#include "preload/library/route.h"

#include <stdio.h>

#include "operations/gemm/library_types.h"
#include "preload/library/environment.h"
#include "preload/library/process.h"
#include "preload/library/tracing.h"

/* cuBLAS hands work on to cuBLASLt by the public name, and that is no call of the application's. */
static _Thread_local bool inside_a_call;

static _Thread_local unsigned thread_calls;

__attribute__((visibility("default"))) unsigned kernrank_cublas_calls(void) {
    return thread_calls;
}

static void note_library(struct exchange *exchange, const struct blas *blas) {
    int unknown = LIBRARY_UNKNOWN;
    if (exchange->library_noted ||
        !atomic_compare_exchange_strong(&exchange->library_noted, &unknown, LIBRARY_BEING_NOTED))
        return;
    snprintf(exchange->library_version, sizeof exchange->library_version, "%s", blas->version);
    snprintf(exchange->library_path, sizeof exchange->library_path, "%s", blas->path);
    exchange->library_noted = LIBRARY_NOTED;
}

static bool begin(struct call *call, const struct blas *blas) {
    const struct mapping *mapping = inside_a_call ? NULL : process_mapping();
    *call = (struct call){blas, mapping, mapping ? mapping->exchange : NULL, VERDICT_OTHER_LIBRARY};
    if (!call->exchange)
        return false;
    inside_a_call = true;
    thread_calls++;
    if (call->blas->can_describe)
        note_library(call->exchange, call->blas);
    return call->blas->can_describe;
}

static void end(const struct call *call) {
    if (call->blas->can_describe)
        call_count(call, NULL);
    else
        call->exchange->ledger.totals[call->verdict]++;
    if (call->is_traced)
        kernrank_trace_leave();
    inside_a_call = false;
}

/* A call of cublasLtMatmul has its stream already, and takes longer to describe than to ask about
 * that. */
static bool is_worth_describing(struct call *call, const int64_t sizes[LEADING_SIZES]) {
    call->verdict = VERDICT_NOT_RANKED;
    enum prospect prospect = call->exchange->itemises || kernrank_is_traced()
                                 ? PROSPECT_ANYWHERE
                                 : match_prospect(call, sizes);
    if (prospect == PROSPECT_IN_GRAPH && call->is_lt)
        return driver_open() && launch_site_find(&call->site) && call->site.is_captured;
    return prospect != PROSPECT_NONE;
}

static enum verdict run_winner(struct call *call, cublasStatus_t *status) {
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    driver.cuThreadExchangeStreamCaptureMode(&mode);
    enum verdict verdict =
        check_claim(call) ? check_begin(call, status) : launch_winner(call, status);
    driver.cuThreadExchangeStreamCaptureMode(&mode);
    return verdict;
}

static void tell_of_mismatch(const struct call *call, atomic_bool *told) {
    char text[EXPLANATION_BYTES];
    if (*told || atomic_exchange(told, true))
        return;
    match_explain(call, text);
    process_notice("%s", text);
}

static void find_winner(struct call *call) {
    struct runtime_problem problem = library_problem_of(&call->gemm);
    call->verdict = match_winner(call, &problem);
    if (call->verdict == VERDICT_NOT_RANKED && call->exchange->itemises)
        call->verdict = match_past_span(call, &problem);
    if (call->verdict == VERDICT_OTHER_LIBRARY)
        tell_of_mismatch(call, &call->exchange->told_of_library);
    if (call->verdict == VERDICT_OTHER_GPU)
        tell_of_mismatch(call, &call->exchange->told_of_gpu);
}

static bool environment_objects(struct exchange *exchange) {
    const char *setting = environment_unknown_setting();
    if (setting && !exchange->told_of_variable &&
        !atomic_exchange(&exchange->told_of_variable, true))
        process_notice("%s may change what cuBLAS computes, so calls are passed through", setting);
    return setting != NULL;
}

static bool replace(struct call *call, cublasStatus_t *status) {
    call->is_traced = (call->verdict == VERDICT_SEEN || call->verdict == VERDICT_DEVICE_SCALARS) &&
                      kernrank_is_traced();
    if (call->is_traced)
        kernrank_trace_enter(&(struct ledger_problem){.gemm = call->gemm});
    if (call->verdict != VERDICT_SEEN || !call->exchange->replaces)
        return false;
    if (environment_objects(call->exchange))
        call->verdict = VERDICT_ENVIRONMENT;
    else
        find_winner(call);
    if (call->verdict == VERDICT_SEEN)
        call->verdict = run_winner(call, status);
    if (call->verdict == VERDICT_REPLACED)
        end(call);
    return call->verdict == VERDICT_REPLACED;
}

bool route_classic(const struct classic_arguments *arguments, const struct blas *blas,
                   struct call *call, cublasStatus_t *status) {
    if (!begin(call, blas))
        return false;
    if (is_worth_describing(call, (int64_t[]){arguments->m, arguments->n, arguments->k}))
        call->verdict = describe_classic(arguments, call);
    return replace(call, status);
}

bool route_lt(const struct lt_arguments *arguments, const struct blas *blas, struct call *call,
              cublasStatus_t *status) {
    if (!begin(call, blas))
        return false;
    int64_t sizes[LEADING_SIZES];
    call->is_lt = true;
    call->site.stream = arguments->stream;
    lt_leading_sizes(arguments, call->blas, sizes);
    if (is_worth_describing(call, sizes))
        call->verdict = describe_lt(arguments, call);
    return replace(call, status);
}

cublasStatus_t route_passed(struct call *call, cublasStatus_t status) {
    if (!call->exchange)
        return status;
    if (call->answer)
        check_end(call, status == CUBLAS_STATUS_SUCCESS);
    if (status != CUBLAS_STATUS_SUCCESS)
        call->verdict = VERDICT_REFUSED;
    end(call);
    return status;
}
