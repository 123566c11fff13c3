/* ---- Reductions and PReLU ---- */

/* A kind is all of a problem but its shape. In weights, N stands for the size in the shape. */
enum tuned_kind {
@kinds@};

enum tuned_call { TUNED_CALL_REDUCE, TUNED_CALL_FORWARD, TUNED_CALL_BACKWARD };

static const struct tuned_shaped {
    enum tuned_call call;
    enum tuned_kind kind;
    int rank;
    int64_t shape[@max_rank@];
    unsigned operands; /* a bit for each that it uses */
    const struct tuned_point *point;
} tuned_shapes[] = {
@shapes@};

TUNED_FUNCTION const char *tuned_check_operands(unsigned used, const void *const *operands,
                                                int count) {
    for (int i = 0; i < count; i++)
        if (used >> i & 1 && (!operands[i] || (uintptr_t)operands[i] % TUNED_ALIGNMENT))
            return "an operand is null, or not aligned to 256 bytes";
    return NULL;
}

TUNED_FUNCTION enum tuned_route tuned_run_shaped(struct tuned_context *context,
                                                 enum tuned_call call, enum tuned_kind kind,
                                                 int rank, const int64_t *shape,
                                                 const void *const *operands, int count,
                                                 cudaStream_t stream) {
    const char *reason = "no such problem was ranked";
    for (size_t i = 0; i < sizeof tuned_shapes / sizeof tuned_shapes[0]; i++) {
        const struct tuned_shaped *known = &tuned_shapes[i];
        const struct tuned_point *point = known->point;
        if (known->kind != kind || known->call != call || known->rank != rank ||
            memcmp(known->shape, shape, (size_t)rank * sizeof *shape) != 0)
            continue;
        if ((reason = tuned_check_winner(context, point)) ||
            (reason = tuned_check_operands(known->operands, operands, count)))
            continue;
        for (int j = 0; !reason && j < point->step_count; j++)
            reason = tuned_launch(context, &tuned_steps[point->first_step + j], operands, count,
                                  stream);
        return tuned_tell(context, reason ? TUNED_FAILED : TUNED_EXACT, point->candidate, reason);
    }
    return tuned_tell(context, TUNED_MISS, NULL, reason);
}

/* These run the kernel that was ranked for exactly this shape, or give TUNED_MISS. An operand that
 * the kind does not use is NULL. */
TUNED_FUNCTION enum tuned_route tuned_reduce(struct tuned_context *context, enum tuned_kind kind,
                                             int rank, const int64_t *shape, const void *src,
                                             void *dst, void *indices, cudaStream_t stream) {
    const void *operands[] = {src, dst, indices};
    return tuned_run_shaped(context, TUNED_CALL_REDUCE, kind, rank, shape, operands, 3, stream);
}

TUNED_FUNCTION enum tuned_route tuned_prelu(struct tuned_context *context, enum tuned_kind kind,
                                            int rank, const int64_t *shape, const void *src,
                                            const void *weights, void *dst, cudaStream_t stream) {
    const void *operands[] = {src, weights, NULL, dst, NULL, NULL};
    return tuned_run_shaped(context, TUNED_CALL_FORWARD, kind, rank, shape, operands, 6, stream);
}

TUNED_FUNCTION enum tuned_route tuned_prelu_backward(struct tuned_context *context,
                                                     enum tuned_kind kind, int rank,
                                                     const int64_t *shape, const void *src,
                                                     const void *weights, const void *diff_dst,
                                                     void *diff_src, void *diff_weights,
                                                     cudaStream_t stream) {
    const void *operands[] = {src, weights, diff_dst, NULL, diff_src, diff_weights};
    return tuned_run_shaped(context, TUNED_CALL_BACKWARD, kind, rank, shape, operands, 6, stream);
}
