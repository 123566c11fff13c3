/* ---- One call of cuBLASLt, on a complete column-major problem ---- */

static const struct tuned_type {
    unsigned a, b, d, scale, compute, pedantic; /* cuBLASLt's codes */
    int64_t operand_bytes, result_bytes;
    int is_complex, is_fp8, is_narrow; /* the last: the result is narrower than its sum */
    enum tuned_types swapped;          /* once A and B have changed places */
} tuned_type_table[] = {
@type_table@};

TUNED_FUNCTION unsigned tuned_operation_of(char transpose) {
    return transpose == 'n' ? CUBLAS_OP_N : transpose == 't' ? CUBLAS_OP_T : CUBLAS_OP_C;
}

/* The scales of whole operands go into alpha, so that no call has to copy them to the device. */
TUNED_FUNCTION struct tuned_runtime_matmul tuned_matmul_of(const struct tuned_gemm_problem *g) {
    const struct tuned_type *type = &tuned_type_table[g->types];
    int activation = (int)g->epilogue & ~(int)TUNED_EPILOGUE_BIAS;
    int epilogue = (g->epilogue & TUNED_EPILOGUE_BIAS ? (int)CUBLASLT_EPILOGUE_BIAS : 0) |
                   (activation == TUNED_EPILOGUE_RELU ? (int)CUBLASLT_EPILOGUE_RELU : 0) |
                   (activation == TUNED_EPILOGUE_GELU ? (int)CUBLASLT_EPILOGUE_GELU : 0);
    struct tuned_runtime_matmul matmul = {
        type->a, type->b, type->d, type->scale,
        g->math == TUNED_MATH_PEDANTIC ? type->pedantic : type->compute,
        tuned_operation_of(g->ta), tuned_operation_of(g->tb),
        epilogue ? (unsigned)epilogue : (unsigned)CUBLASLT_EPILOGUE_DEFAULT,
        g->m, g->n, g->k, g->batch, g->lda, g->ldb, g->ldc, g->stride_a, g->stride_b, g->stride_c,
        g->alpha * g->scale_a * g->scale_b, g->beta, {0}, {0}, 0, 0,
        g->accumulate == TUNED_ACCUMULATE_FAST && g->scaling != TUNED_SCALING_BLOCK};
    if (g->scaling == TUNED_SCALING_ROW)
        matmul.a_scale_mode = matmul.b_scale_mode = TUNED_RUNTIME_SCALE_OUTER_VEC;
    if (g->scaling == TUNED_SCALING_BLOCK) {
        matmul.a_scale_mode = TUNED_RUNTIME_SCALE_BLK128X128;
        matmul.b_scale_mode = TUNED_RUNTIME_SCALE_VEC128;
    }
    return matmul;
}

/* Call tuned_runtime_forget whether or not it succeeds. */
TUNED_FUNCTION int tuned_describe_gemm(const struct tuned_context *context,
                                       const struct tuned_gemm_problem *g,
                                       struct tuned_runtime_descriptors *of) {
    const struct tuned_runtime_matmul matmul = tuned_matmul_of(g);
    const void *const scales[] = {g->a_scales ? g->a_scales : context->one,
                                  g->b_scales ? g->b_scales : context->one};
    /* cuBLASLt does not say where the scales of a batch's later products lie. */
    return tuned_runtime_describe(tuned_runtime_linked_cublaslt(), &matmul, g->bias, scales, of) &&
           (!g->a_scales || g->batch == 1);
}

/* With all of the context's workspace. */
TUNED_FUNCTION cublasStatus_t tuned_run_algo(const struct tuned_context *context,
                                             const struct tuned_runtime_descriptors *of,
                                             const cublasLtMatmulAlgo_t *algo,
                                             const void *const *operands, cudaStream_t stream) {
    const struct tuned_runtime_call call = tuned_call_of(context, operands, stream);
    void *const at[] = {(void *)(uintptr_t)operands[0], (void *)(uintptr_t)operands[1],
                        (void *)(uintptr_t)operands[2], NULL, context->workspace};
    return tuned_runtime_multiply(&call, of, algo, at, context->workspace_bytes);
}

/* The power of two, up to 256, that divides these bits. */
TUNED_FUNCTION uint32_t tuned_alignment_of(uint64_t bits) {
    bits |= TUNED_ALIGNMENT;
    return (uint32_t)(bits & (0 - bits));
}

/* Of every column of A, B, C and D. The bias is read as D is written. */
TUNED_FUNCTION void tuned_find_alignments(const struct tuned_gemm_problem *g,
                                          const void *const *operands, uint32_t *alignments) {
    const struct tuned_type *type = &tuned_type_table[g->types];
    int64_t steps[] = {(g->lda | g->stride_a) * type->operand_bytes,
                       (g->ldb | g->stride_b) * type->operand_bytes,
                       (g->ldc | g->stride_c) * type->result_bytes};
    for (int i = 0; i < 3; i++)
        alignments[i] = tuned_alignment_of((uintptr_t)operands[i] | (uint64_t)steps[i]);
    alignments[2] = alignments[3] = tuned_alignment_of(alignments[2] | (uintptr_t)g->bias);
}

/* Why the algorithm cannot take this call, or NULL. The library's own check sees no pointers. */
TUNED_FUNCTION const char *tuned_check_algo(const struct tuned_context *context,
                                            const struct tuned_runtime_descriptors *of,
                                            const cublasLtMatmulAlgo_t *algo,
                                            const uint32_t *alignments) {
    static const cublasLtMatmulAlgoCapAttributes_t needs[] = {
        CUBLASLT_ALGO_CAP_MIN_ALIGNMENT_A_BYTES, CUBLASLT_ALGO_CAP_MIN_ALIGNMENT_B_BYTES,
        CUBLASLT_ALGO_CAP_MIN_ALIGNMENT_C_BYTES, CUBLASLT_ALGO_CAP_MIN_ALIGNMENT_D_BYTES};
    cublasLtMatmulHeuristicResult_t result;
    for (int i = 0; i < 4; i++) {
        uint32_t needed = 0;
        size_t written = 0;
        if (cublasLtMatmulAlgoCapGetAttribute(algo, needs[i], &needed, sizeof needed, &written) ||
            needed > alignments[i])
            return "the table's algorithm needs better aligned operands";
    }
    if (cublasLtMatmulAlgoCheck(context->lt, of->operation, of->a, of->b, of->d, of->d, algo,
                                &result))
        return "the table's algorithm does not take this problem";
    return result.workspaceSize > context->workspace_bytes
               ? "the table's algorithm needs more workspace"
               : NULL;
}

/* Whether the library has an algorithm for this call. */
TUNED_FUNCTION int tuned_ask_heuristic(const struct tuned_context *context,
                                       const struct tuned_gemm_problem *g,
                                       const struct tuned_runtime_descriptors *of,
                                       const uint32_t *alignments, cublasLtMatmulAlgo_t *algo) {
    static const cublasLtMatmulPreferenceAttributes_t limits[] = {
        CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES,
        CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES};
    cublasLtMatmulPreferenceOpaque_t wishes;
    cublasLtMatmulHeuristicResult_t result;
    uint64_t workspace_bytes = context->workspace_bytes;
    uint32_t scheme = CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE;
    int count = 0, reduced_was_excluded = @excludes_reduced@;
    cublasLtMatmulPreferenceInit(&wishes);
    cublasLtMatmulPreferenceSetAttribute(&wishes, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                                         &workspace_bytes, sizeof workspace_bytes);
    for (int i = 0; i < 4; i++)
        cublasLtMatmulPreferenceSetAttribute(&wishes, limits[i], &alignments[i], sizeof(uint32_t));
    if (tuned_type_table[g->types].is_narrow &&
        (reduced_was_excluded || g->math != TUNED_MATH_DEFAULT))
        cublasLtMatmulPreferenceSetAttribute(&wishes, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
                                             &scheme, sizeof scheme);
    if (cublasLtMatmulAlgoGetHeuristic(context->lt, of->operation, of->a, of->b, of->d, of->d,
                                       &wishes, 1, &result, &count) ||
        !count || result.state)
        return 0;
    *algo = result.algo;
    return 1;
}
