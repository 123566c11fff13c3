/* ---- GEMM ---- */

@gemm_enums@
enum { TUNED_AUTO = -1 };

/* D = activation(alpha op(A) op(B) + beta D + bias), with the fields of kernrank-profile(5). */
struct tuned_gemm_problem {
    int64_t m, n, k, batch;
    int64_t lda, ldb, ldc, stride_a, stride_b, stride_c; /* TUNED_AUTO for no gaps */
    int64_t align;                                       /* each call finds it from the pointers */
    double alpha, beta, scale_a, scale_b;
    char ta, tb; /* 'n', 't' or 'c' */
    enum tuned_types types;
    enum tuned_order order;
    enum tuned_math math;
    enum tuned_epilogue epilogue;
    enum tuned_mask mask;
    const void *bias, *weights; /* on the device, for the epilogue */
    enum tuned_scaling scaling;
    enum tuned_accumulate accumulate;
    const void *a_scales, *b_scales; /* on the device, for row and block scaling */
};

/* What belongs to a point of a GEMM. Problems are column-major here. */
struct tuned_gemm_point {
    struct tuned_gemm_problem problem;
    /* The cuBLASLt candidate that also serves the sizes below the point; NULL if there is none. */
    const char *candidate;
    cublasLtMatmulAlgo_t algo;
};

static const struct tuned_gemm_point tuned_gemms[] = {
@gemms@};

static const struct tuned_gemm_table {
    int table;
    size_t keys[TUNED_MAX_KEYS]; /* their places in a column-major problem */
} tuned_gemm_tables[] = {
@gemm_tables@};

@matmul.inc@
/* ---- From a problem to its winner ---- */

/* A column-major problem without gaps, batch or epilogue, with alpha 1 and beta 0. Change what
 * differs. */
TUNED_FUNCTION struct tuned_gemm_problem tuned_gemm_of(enum tuned_types types, char ta, char tb,
                                                       int64_t m, int64_t n, int64_t k) {
    struct tuned_gemm_problem g = {
        m, n, k, 1, TUNED_AUTO, TUNED_AUTO, TUNED_AUTO, TUNED_AUTO, TUNED_AUTO, TUNED_AUTO,
        TUNED_ALIGNMENT, 1, 0, 1, 1, ta, tb, types, TUNED_ORDER_COL, TUNED_MATH_DEFAULT,
        TUNED_EPILOGUE_NONE, TUNED_MASK_NONE, NULL, NULL,
        TUNED_SCALING_TENSOR, TUNED_ACCUMULATE_FULL, NULL, NULL};
    return g;
}

/* A row-major matrix is its transpose stored by columns, and (AB)' = B'A'. */
TUNED_FUNCTION void tuned_swap(struct tuned_gemm_problem *g, const void **operands) {
    const struct tuned_gemm_problem was = *g;
    const void *a = operands[0];
    operands[0] = operands[1], operands[1] = a;
    g->m = was.n, g->n = was.m;
    g->ta = was.tb, g->tb = was.ta;
    g->lda = was.ldb, g->ldb = was.lda;
    g->stride_a = was.stride_b, g->stride_b = was.stride_a;
    g->scale_a = was.scale_b, g->scale_b = was.scale_a;
    g->a_scales = was.b_scales, g->b_scales = was.a_scales;
    g->mask = (enum tuned_mask)((was.mask & TUNED_MASK_BATCH) |
                                (was.mask & TUNED_MASK_M ? (int)TUNED_MASK_N : 0) |
                                (was.mask & TUNED_MASK_N ? (int)TUNED_MASK_M : 0));
    g->types = tuned_type_table[was.types].swapped;
    g->order = TUNED_ORDER_COL;
}

TUNED_FUNCTION int tuned_complete_transpose(char *transpose, int is_complex) {
    *transpose |= 'a' ^ 'A';
    if (*transpose == 'c' && !is_complex)
        *transpose = 't';
    return *transpose == 'n' || *transpose == 't' || *transpose == 'c';
}

TUNED_FUNCTION int tuned_complete_storage(int64_t rows, int64_t columns, char transpose,
                                          int64_t batch, int64_t *ld, int64_t *stride) {
    int64_t length = transpose == 'n' ? rows : columns, runs = transpose == 'n' ? columns : rows;
    const int64_t most = INT64_MAX / 32; /* so that any step can be counted in bytes */
    *ld = *ld == TUNED_AUTO ? length : *ld;
    if (length < 1 || runs < 1 || *ld < length || *ld > most / runs)
        return 0;
    *stride = batch == 1 ? 0 : *stride == TUNED_AUTO ? *ld * runs : *stride;
    return *stride >= 0 && *stride <= most;
}

TUNED_FUNCTION int tuned_is_prelu(const struct tuned_gemm_problem *g) {
    return ((int)g->epilogue & ~(int)TUNED_EPILOGUE_BIAS) == TUNED_EPILOGUE_PRELU;
}

/* Makes the problem column-major, with one spelling for each meaning, and lists its operands as
 * the kernels take them. Returns what is wrong with it, or NULL. */
TUNED_FUNCTION const char *tuned_complete(struct tuned_gemm_problem *g, const void **operands) {
    if ((size_t)g->types >= sizeof tuned_type_table / sizeof tuned_type_table[0])
        return "the types are unknown";
    if (g->order == TUNED_ORDER_ROW)
        tuned_swap(g, operands);
    const struct tuned_type *type = &tuned_type_table[g->types];
    if (!tuned_complete_transpose(&g->ta, type->is_complex) ||
        !tuned_complete_transpose(&g->tb, type->is_complex))
        return "a transpose is not 'n', 't' or 'c'";
    if (g->batch < 1 || g->batch > INT32_MAX ||
        !tuned_complete_storage(g->m, g->k, g->ta, g->batch, &g->lda, &g->stride_a) ||
        !tuned_complete_storage(g->k, g->n, g->tb, g->batch, &g->ldb, &g->stride_b) ||
        !tuned_complete_storage(g->m, g->n, 'n', g->batch, &g->ldc, &g->stride_c))
        return "a size, leading dimension or stride is out of range";
    if (!type->is_fp8)
        g->scaling = TUNED_SCALING_TENSOR, g->accumulate = TUNED_ACCUMULATE_FULL;
    if ((unsigned)g->scaling > TUNED_SCALING_BLOCK || (unsigned)g->accumulate > TUNED_ACCUMULATE_FAST)
        return "the scaling or the accumulation is unknown";
    int has_scales = g->scaling != TUNED_SCALING_TENSOR;
    if (!type->is_fp8 || has_scales)
        g->scale_a = g->scale_b = 1;
    operands[5] = g->a_scales = has_scales ? g->a_scales : NULL;
    operands[6] = g->b_scales = has_scales ? g->b_scales : NULL;
    if (((uintptr_t)g->a_scales | (uintptr_t)g->b_scales) % 16)
        return "the scales are not aligned to 16 bytes";
    if (!tuned_is_prelu(g))
        g->mask = TUNED_MASK_NONE;
    operands[3] = g->bias = g->epilogue & TUNED_EPILOGUE_BIAS ? g->bias : NULL;
    operands[4] = g->weights = tuned_is_prelu(g) ? g->weights : NULL;
    return !operands[0] || !operands[1] || !operands[2] ||
                   (g->epilogue & TUNED_EPILOGUE_BIAS && !g->bias) ||
                   (tuned_is_prelu(g) && !g->weights) ||
                   (has_scales && (!g->a_scales || !g->b_scales))
               ? "an operand is null"
               : NULL;
}

TUNED_FUNCTION int tuned_are_alike(const struct tuned_gemm_problem *one,
                                   const struct tuned_gemm_problem *other) {
    return one->m == other->m && one->n == other->n && one->k == other->k &&
           one->batch == other->batch && one->ta == other->ta && one->tb == other->tb &&
           one->types == other->types && one->math == other->math &&
           one->epilogue == other->epilogue && one->mask == other->mask &&
           one->scaling == other->scaling && one->accumulate == other->accumulate;
}

TUNED_FUNCTION struct tuned_runtime_problem tuned_problem_of(const struct tuned_gemm_problem *g) {
    const int64_t ta = tuned_operation_of(g->ta), tb = tuned_operation_of(g->tb);
    const struct tuned_runtime_problem problem =
        @call_problem@;
    return problem;
}

/* Why the point's winner, which may be specialised to its problem, cannot take the call. */
TUNED_FUNCTION const char *tuned_check_exact(const struct tuned_context *context,
                                             const struct tuned_point *point,
                                             const struct tuned_gemm_problem *g,
                                             const void *const *operands) {
    const struct tuned_runtime_problem problem = tuned_problem_of(g);
    unsigned mismatch = tuned_runtime_match(tuned_recipe_at(point), &problem, operands);
    if (!tuned_are_alike(&tuned_gemms[point->gemm].problem, g))
        return "these sizes were not ranked";
    if (mismatch & TUNED_RUNTIME_OTHER_SCALARS)
        return "it was ranked with another alpha, beta or scale";
    if (mismatch & TUNED_RUNTIME_OTHER_SIZES)
        return "it was ranked with other leading dimensions or strides";
    return mismatch ? "it was ranked with better aligned pointers"
                    : tuned_check_winner(context, point);
}

/* The point at or above the problem's key, if the table is a sweep of such problems; else NULL. */
TUNED_FUNCTION const struct tuned_point *tuned_point_in(const struct tuned_gemm_table *of,
                                                        const struct tuned_gemm_problem *g,
                                                        const char **reason) {
    const struct tuned_table *table = &tuned_tables[of->table];
    struct tuned_gemm_problem member = tuned_gemms[table->entries->points->gemm].problem;
    int64_t key[TUNED_MAX_KEYS] = {0};
    for (int i = 0; i < table->key_count; i++) {
        memcpy(&key[i], (const char *)g + of->keys[i], sizeof key[i]);
        memcpy((char *)&member + of->keys[i], &key[i], sizeof key[i]);
    }
    if (!tuned_are_alike(&member, g))
        return NULL;
    const struct tuned_entry *entry = tuned_lookup(of->table, key);
    if (!entry || table->steps[0]) {
        *reason = entry             ? "it was ranked with other leading dimensions, strides or beta"
                  : table->steps[0] ? "the sizes are outside the table's span"
                                    : "the sizes are past the table's last key";
        return NULL;
    }
    const struct tuned_point *point = entry->points;
    while (point < entry->points + entry->point_count - 1 &&
           tuned_is_below(point->key, key, table->key_count))
        point++;
    return point;
}

/* The point that suits the call best, or NULL. The reason is NULL if its winner can take it. */
TUNED_FUNCTION const struct tuned_point *tuned_find_point(const struct tuned_context *context,
                                                          const struct tuned_gemm_problem *g,
                                                          const void *const *operands,
                                                          const char **reason) {
    const struct tuned_point *best = NULL;
    const char *absence = "no table holds such problems";
    int64_t best_fit = -1;
    for (size_t i = 0; i < sizeof tuned_gemm_tables / sizeof tuned_gemm_tables[0]; i++) {
        const struct tuned_point *point = tuned_point_in(&tuned_gemm_tables[i], g, &absence);
        if (!point)
            continue;
        const struct tuned_gemm_problem *ranked = &tuned_gemms[point->gemm].problem;
        const char *objection = tuned_check_exact(context, point, g, operands);
        int64_t fit = !objection ? 8 + ranked->align
                                 : 4 * !tuned_check_machine(context, point, 0) +
                                       2 * (point->origin->cublaslt == context->cublaslt) +
                                       tuned_are_alike(ranked, g);
        if (fit > best_fit)
            best = point, best_fit = fit, *reason = objection;
    }
    if (!best)
        *reason = absence;
    return best;
}

TUNED_FUNCTION void tuned_find_winner(const struct tuned_context *context,
                                      const struct tuned_gemm_problem *g,
                                      const void *const *operands, struct tuned_choice *choice) {
    const struct tuned_runtime_problem problem = tuned_problem_of(g);
    const char *reason = NULL;
    const struct tuned_point *point = tuned_find_point(context, g, operands, &reason);
    tuned_choose_range(context, &problem, operands, choice);
    tuned_offer(context, choice, point, reason);
}

/* Chooses an algorithm for one plain call of cuBLASLt: that of the point, if it may be used. `of`
 * is NULL if the problem could not be described. */
TUNED_FUNCTION enum tuned_route tuned_choose(struct tuned_context *context,
                                             const struct tuned_gemm_problem *g,
                                             const struct tuned_runtime_descriptors *of,
                                             const void *const *operands,
                                             const struct tuned_point *point, const char *reason,
                                             cublasLtMatmulAlgo_t *algo) {
    if (tuned_is_prelu(g))
        return tuned_tell(context, TUNED_MISS, NULL, reason);
    const struct tuned_gemm_point *known = point ? &tuned_gemms[point->gemm] : NULL;
    const char *objection = point ? tuned_check_machine(context, point, 1) : NULL;
    uint32_t alignments[4];
    tuned_find_alignments(g, operands, alignments);
    if (of && known && known->candidate && !objection &&
        !(objection = tuned_check_algo(context, of, &known->algo, alignments))) {
        *algo = known->algo;
        return tuned_tell(context, TUNED_NEAREST, known->candidate, reason);
    }
    if (of && tuned_ask_heuristic(context, g, of, alignments, algo))
        return tuned_tell(context, TUNED_HEURISTIC, NULL, objection ? objection : reason);
    return tuned_tell(context, TUNED_MISS, NULL, "cuBLASLt has no algorithm for the problem");
}

/* Enqueues one plain call of cuBLASLt, where the choice's winner cannot run. */
TUNED_FUNCTION enum tuned_route tuned_fall_back(struct tuned_context *context,
                                                const struct tuned_gemm_problem *g,
                                                const void *const *operands,
                                                const struct tuned_choice *choice,
                                                cudaStream_t stream) {
    struct tuned_runtime_descriptors described;
    const struct tuned_runtime_descriptors *of =
        tuned_describe_gemm(context, g, &described) ? &described : NULL;
    cublasLtMatmulAlgo_t algo;
    enum tuned_route route =
        tuned_choose(context, g, of, operands, choice->point, choice->reason, &algo);
    while (route < TUNED_MISS) {
        cublasStatus_t status = tuned_run_algo(context, of, &algo, operands, stream);
        if (!status)
            break;
        cudaGetLastError();
        route = route == TUNED_HEURISTIC
                    ? tuned_tell(context, TUNED_FAILED, NULL, cublasLtGetStatusString(status))
                    : tuned_choose(context, g, of, operands, NULL,
                                   "the table's algorithm passed its checks, but did not launch",
                                   &algo);
    }
    tuned_runtime_forget(tuned_runtime_linked_cublaslt(), &described);
    return route;
}

/* A range's algorithm was not tried at every size. If cuBLASLt refuses it before anything has
 * touched the result, the call can still go another way. */
TUNED_FUNCTION int tuned_was_refused(const struct tuned_point *point,
                                     struct tuned_runtime_outcome outcome) {
    int refused = point->is_in_span && outcome.library_status;
    for (int i = 0; refused && i < outcome.steps_done; i++)
        refused = tuned_recipe_at(point)->steps[i].spares_result;
    return refused;
}

/* Enqueues the problem in the best way that is valid for it, and says which that was. */
TUNED_FUNCTION enum tuned_route tuned_gemm(struct tuned_context *context,
                                           const struct tuned_gemm_problem *problem, const void *a,
                                           const void *b, void *d, cudaStream_t stream) {
    struct tuned_gemm_problem g = *problem;
    struct tuned_choice choice;
    const void *operands[TUNED_RUNTIME_MAX_OPERANDS] = {a, b, d};
    const char *fault = tuned_complete(&g, operands);
    if (fault)
        return tuned_tell(context, TUNED_MISS, NULL, fault);
    tuned_find_winner(context, &g, operands, &choice);
    if (!choice.reason) {
        struct tuned_runtime_outcome outcome = tuned_enqueue(context, &choice, operands, stream);
        if (!tuned_was_refused(choice.point, outcome))
            return tuned_conclude(context, choice.point, outcome);
        cudaGetLastError();
        choice.reason = "cuBLASLt refused the table's winner at these sizes";
    }
    return tuned_fall_back(context, &g, operands, &choice, stream);
}

/* For a caller with descriptors of its own, which must be those of the column-major problem: gives
 * the algorithm to pass to cublasLtMatmul with the context's amount of workspace, and runs
 * nothing. The route is TUNED_NEAREST, TUNED_HEURISTIC or TUNED_MISS. */
TUNED_FUNCTION enum tuned_route tuned_gemm_algo(struct tuned_context *context,
                                                const struct tuned_gemm_problem *problem,
                                                const void *a, const void *b, const void *d,
                                                cublasLtMatmulAlgo_t *algo) {
    struct tuned_gemm_problem g = *problem;
    struct tuned_choice choice;
    struct tuned_runtime_descriptors of;
    const void *operands[TUNED_RUNTIME_MAX_OPERANDS] = {a, b, d};
    const char *fault = tuned_complete(&g, operands);
    if (fault)
        return tuned_tell(context, TUNED_MISS, NULL, fault);
    tuned_find_winner(context, &g, operands, &choice);
    int described = tuned_describe_gemm(context, &g, &of);
    enum tuned_route route =
        tuned_choose(context, &g, described ? &of : NULL, operands, choice.point,
                     choice.reason ? choice.reason : "only cuBLASLt was asked for", algo);
    tuned_runtime_forget(tuned_runtime_linked_cublaslt(), &of);
    return route;
}
