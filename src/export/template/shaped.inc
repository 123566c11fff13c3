/* ---- Reductions, PReLU, softmax, norms, top-k, grouped GEMMs and operations of your own ---- */

/* A kind is all of a problem but its shape. In weights, N stands for the size in the shape. */
enum tuned_kind {
@kinds@};

enum tuned_entry_point {
    TUNED_CALL_REDUCE,
    TUNED_CALL_FORWARD,
    TUNED_CALL_BACKWARD,
    TUNED_CALL_SOFTMAX,
    TUNED_CALL_SOFTMAX_BACKWARD,
    TUNED_CALL_NORM,
    TUNED_CALL_NORM_BACKWARD,
    TUNED_CALL_TOPK,
    TUNED_CALL_GROUPED
};

/* To the runtime, the sizes of such a problem are its kind, its call, its rank and its shape. */
TUNED_FUNCTION enum tuned_route tuned_run_shaped(struct tuned_context *context,
                                                 int call, enum tuned_kind kind,
                                                 int rank, const int64_t *shape,
                                                 const void *const *operands, cudaStream_t stream) {
    struct tuned_runtime_problem problem = {{kind, call, rank}, {0}};
    struct tuned_choice choice;
    const struct tuned_point *ranked = NULL;
    const char *reason = "no such problem was ranked";
    for (int i = 0; i < rank && i < @max_rank@; i++)
        problem.sizes[3 + i] = shape[i];
    for (size_t i = 0; reason && i < sizeof tuned_points / sizeof tuned_points[0]; i++) {
        if (tuned_points[i].gemm >= 0 || tuned_points[i].is_in_span)
            continue;
        unsigned mismatch = tuned_runtime_match(&tuned_recipes[i], &problem, operands);
        if (mismatch & TUNED_RUNTIME_OTHER_SIZES)
            continue;
        ranked = &tuned_points[i];
        reason = tuned_check_winner(context, ranked);
        if (!reason && mismatch)
            reason = "an operand is null, or not aligned as it was when it was ranked";
    }
    tuned_choose_range(context, &problem, operands, &choice);
    tuned_offer(context, &choice, ranked, reason);
    if (choice.reason)
        return tuned_tell(context, TUNED_MISS, NULL, choice.reason);
    return tuned_conclude(context, choice.point, tuned_enqueue(context, &choice, operands, stream));
}

/* These run the kernel that was ranked for this shape or for a range that holds it, or give
 * TUNED_MISS. An operand that the kind does not use is NULL. */
TUNED_FUNCTION enum tuned_route tuned_reduce(struct tuned_context *context, enum tuned_kind kind,
                                             int rank, const int64_t *shape, const void *src,
                                             void *dst, void *indices, cudaStream_t stream) {
    const void *operands[TUNED_RUNTIME_MAX_OPERANDS] = {src, dst, indices};
    return tuned_run_shaped(context, TUNED_CALL_REDUCE, kind, rank, shape, operands, stream);
}

TUNED_FUNCTION enum tuned_route tuned_prelu(struct tuned_context *context, enum tuned_kind kind,
                                            int rank, const int64_t *shape, const void *src,
                                            const void *weights, void *dst, cudaStream_t stream) {
    const void *operands[TUNED_RUNTIME_MAX_OPERANDS] = {src, weights, NULL, dst};
    return tuned_run_shaped(context, TUNED_CALL_FORWARD, kind, rank, shape, operands, stream);
}

TUNED_FUNCTION enum tuned_route tuned_prelu_backward(struct tuned_context *context,
                                                     enum tuned_kind kind, int rank,
                                                     const int64_t *shape, const void *src,
                                                     const void *weights, const void *diff_dst,
                                                     void *diff_src, void *diff_weights,
                                                     cudaStream_t stream) {
    const void *operands[TUNED_RUNTIME_MAX_OPERANDS] = {src,  weights,  diff_dst,
                                                        NULL, diff_src, diff_weights};
    return tuned_run_shaped(context, TUNED_CALL_BACKWARD, kind, rank, shape, operands, stream);
}

TUNED_FUNCTION enum tuned_route tuned_softmax(struct tuned_context *context, enum tuned_kind kind,
                                              int rank, const int64_t *shape, const void *src,
                                              void *dst, cudaStream_t stream) {
    const void *operands[TUNED_RUNTIME_MAX_OPERANDS] = {src, dst};
    return tuned_run_shaped(context, TUNED_CALL_SOFTMAX, kind, rank, shape, operands, stream);
}

/* dst is the result of the forward pass. */
TUNED_FUNCTION enum tuned_route tuned_softmax_backward(struct tuned_context *context,
                                                       enum tuned_kind kind, int rank,
                                                       const int64_t *shape, const void *dst,
                                                       const void *diff_dst, void *diff_src,
                                                       cudaStream_t stream) {
    const void *operands[TUNED_RUNTIME_MAX_OPERANDS] = {NULL, dst, diff_dst, diff_src};
    return tuned_run_shaped(context, TUNED_CALL_SOFTMAX_BACKWARD, kind, rank, shape, operands,
                            stream);
}

TUNED_FUNCTION enum tuned_route tuned_norm(struct tuned_context *context, enum tuned_kind kind,
                                           int rank, const int64_t *shape, const void *src,
                                           const void *weights, const void *bias,
                                           const void *residual, void *dst, void *sum,
                                           cudaStream_t stream) {
    const void *operands[TUNED_RUNTIME_MAX_OPERANDS] = {src,  weights, bias, residual,
                                                        NULL, dst,     sum};
    return tuned_run_shaped(context, TUNED_CALL_NORM, kind, rank, shape, operands, stream);
}

/* With a residual, src is the forward pass's sum, and residual is the gradient of that sum. */
TUNED_FUNCTION enum tuned_route
tuned_norm_backward(struct tuned_context *context, enum tuned_kind kind, int rank,
                    const int64_t *shape, const void *src, const void *weights,
                    const void *residual, const void *diff_dst, void *diff_src, void *diff_weights,
                    void *diff_bias, cudaStream_t stream) {
    const void *operands[TUNED_RUNTIME_MAX_OPERANDS] = {
        src, weights, NULL, residual, diff_dst, NULL, NULL, diff_src, diff_weights, diff_bias};
    return tuned_run_shaped(context, TUNED_CALL_NORM_BACKWARD, kind, rank, shape, operands, stream);
}

TUNED_FUNCTION enum tuned_route tuned_topk(struct tuned_context *context, enum tuned_kind kind,
                                           int rank, const int64_t *shape, const void *src,
                                           void *dst, void *indices, cudaStream_t stream) {
    const void *operands[TUNED_RUNTIME_MAX_OPERANDS] = {src, dst, indices};
    return tuned_run_shaped(context, TUNED_CALL_TOPK, kind, rank, shape, operands, stream);
}

/* `ends` is on the device, and may hold any routing of the n tokens. It and the scales need be
 * aligned only to 16 bytes. */
TUNED_FUNCTION enum tuned_route tuned_grouped(struct tuned_context *context, enum tuned_kind kind,
                                              int64_t m, int64_t n, int64_t k, const void *a,
                                              const void *b, void *d, const int32_t *ends,
                                              const float *a_scales, const float *b_scales,
                                              cudaStream_t stream) {
    const int64_t sizes[] = {m, n, k};
    const void *operands[TUNED_RUNTIME_MAX_OPERANDS] = {a, b, d, ends, a_scales, b_scales};
    return tuned_run_shaped(context, TUNED_CALL_GROUPED, kind, 3, sizes, operands, stream);
}
@declared@