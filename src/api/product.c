#include "api/product.h"

#include "api/machine.h"
#include "operations/gemm/library_types.h"
#include "operations/gemm/realign/panel_steps.h"
#include "preload/called.h"

enum { WORKSPACE_BYTES = 32 << 20 /* as cuBLAS advises */ };

/* A plan has the scales of whole operands only on the host, so they become a part of alpha. */
void product_describe(const struct problem *problem, struct product_plan *plan, struct call *call) {
    const struct gemm *given = gemm_of(problem);
    call->gemm = called_gemm(problem);
    struct gemm_types types = gemm_types_of(&call->gemm);
    unsigned type = library_type(types.accumulator, types.is_complex);
    call->gemm.alpha = element_round(types.accumulator, gemm_maths_of(given).alpha);
    runtime_set_scalar(&plan->alpha, type, call->gemm.alpha);
    runtime_set_scalar(&plan->beta, type, call->gemm.beta);
    call->alpha = &plan->alpha;
    call->beta = &plan->beta;
}

bool product_find_cublas(struct call *call, int device) {
    int64_t version = 0;
    for (int64_t i = 0; !version && i < call->exchange->winner_count; i++)
        version = call->exchange->winners[i].cublaslt;
    call->blas = machine_cublas(version);
    call->handle = call->blas ? machine_handle(call->blas, device) : NULL;
    return call->handle != NULL;
}

bool product_take_operands(struct call *call) {
    struct gemm_types types = gemm_types_of(&call->gemm);
    const int dtypes[] = {
        [GEMM_A] = types.a, [GEMM_B] = types.b, [GEMM_C] = types.d, [GEMM_D] = types.d};
    call->data[GEMM_C] = call->data[GEMM_D];
    for (int slot = GEMM_A; slot <= GEMM_D; slot++) {
        int64_t alignment =
            alignment_of((int64_t)((uintptr_t)call->data[slot] % RUNTIME_FULL_ALIGNMENT),
                         RUNTIME_FULL_ALIGNMENT);
        if (alignment < gemm_element_bytes(&types, dtypes[slot]))
            return false;
        if (alignment < call->gemm.align)
            call->gemm.align = LESSER(alignment, VECTOR_BYTES);
    }
    return (uintptr_t)call->data[GEMM_BIAS] % BIAS_ALIGNMENT == 0 && call_has_aligned_scales(call);
}

static bool ask(const struct call *call, const struct runtime_descriptors *of,
                cublasLtMatmulHeuristicResult_t *result) {
    const struct gemm *g = &call->gemm;
    const struct blas *lt = call->blas;
    cublasLtMatmulPreference_t preference;
    if (!lt->has_heuristic || lt->cublasLtMatmulPreferenceCreate(&preference))
        return false;
#define PREFER(name, type, value)                                                     \
    lt->cublasLtMatmulPreferenceSetAttribute(preference, CUBLASLT_MATMUL_PREF_##name, \
                                             &(type){value}, sizeof(type))
    /* The one algorithm serves captured calls too, which --no-graph-scratch denies a workspace. */
    PREFER(MAX_WORKSPACE_BYTES, uint64_t,
           call->exchange->graph_scratch_limit ? WORKSPACE_BYTES : 0);
    PREFER(MIN_ALIGNMENT_A_BYTES, int, gemm_alignment(g, GEMM_A));
    PREFER(MIN_ALIGNMENT_B_BYTES, int, gemm_alignment(g, GEMM_B));
    PREFER(MIN_ALIGNMENT_C_BYTES, int, gemm_alignment(g, GEMM_D));
    PREFER(MIN_ALIGNMENT_D_BYTES, int, gemm_alignment(g, GEMM_D));
    if (g->math != MATH_DEFAULT && library_result_is_narrow(gemm_types_of(g)))
        PREFER(REDUCTION_SCHEME_MASK, int, CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE);
    int count = 0;
    bool found = !lt->cublasLtMatmulAlgoGetHeuristic(call->handle, of->operation, of->a, of->b,
                                                     of->d, of->d, preference, 1, result, &count) &&
                 count && !result->state;
    lt->cublasLtMatmulPreferenceDestroy(preference);
    return found;
}

void product_ask_heuristic(const struct call *call, struct recipe *recipe) {
    if ((call->gemm.epilogue & ~EPILOGUE_BIAS) == ACTIVATION_PRELU ||
        !library_takes_scales_of(&call->gemm))
        return;
    struct runtime_matmul matmul = library_matmul_of(&call->gemm);
    struct runtime_descriptors of;
    cublasLtMatmulHeuristicResult_t result;
    if (runtime_describe(&call->blas->lt, &matmul, call->data[GEMM_BIAS],
                         &call->data[GEMM_A_SCALES], &of) &&
        ask(call, &of, &result)) {
        add_product_step(recipe);
        memcpy(matmul.algo, &result.algo, sizeof matmul.algo);
        recipe->plain.matmul = matmul;
        recipe->plain.workspace_bytes = (int64_t)result.workspaceSize;
    }
    runtime_forget(&call->blas->lt, &of);
}
