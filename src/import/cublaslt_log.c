#include "import/cublaslt_log.h"

#include "base/integer.h"
#include "import/cublas_terms.h"

#define MARK "[cublasLt]["
#define TRACE "[Trace][cublasLt"

enum group {
    GROUP_A,
    GROUP_B,
    GROUP_C,
    GROUP_D,
    GROUP_COMPUTE,
    GROUP_CALL,
    GROUP_OTHER,
    GROUP_COUNT
};

struct logged_matrix {
    const char *type;
    int64_t rows, columns, ld, batch, stride;
    bool by_rows;
};

bool cublaslt_log_recognises(const char *line) {
    return strstr(line, MARK) || strstr(line, TRACE);
}

static enum group group_named(const char *key) {
    if (*key >= 'A' && *key <= 'D' && strcmp(key + 1, "desc") == 0)
        return (enum group)(*key - 'A');
    return strcmp(key, "computeDesc") == 0 ? GROUP_COMPUTE : GROUP_OTHER;
}

/* Cuts the text into pairs. Fails if a group is left open, as in a line that was cut short. */
static bool split_trace(char *at, struct pairs groups[GROUP_COUNT]) {
    enum group group = GROUP_CALL;
    for (size_t i = 0; i < GROUP_COUNT; i++)
        groups[i].count = 0;
    while (*at) {
        char *key = at;
        while (*at && *at != '=' && *at != ' ' && *at != ']')
            at++;
        bool has_value = *at == '=';
        if (has_value) {
            *at++ = '\0';
            if (*at == '[') {
                group = group_named(key);
                at = group == GROUP_OTHER ? strchrnul(at, ']') : at + 1;
                continue;
            }
            pairs_add(&groups[group], key, at);
        }
        while (*at && *at != ' ' && *at != ']')
            at++;
        group = *at == ']' ? GROUP_CALL : group;
        if (*at)
            *at++ = '\0';
    }
    return group == GROUP_CALL && groups[GROUP_COMPUTE].count;
}

static bool is_one_of(const char *key, const char *const *keys) {
    while (*keys && (*key != **keys || strcmp(key, *keys) != 0))
        keys++;
    return *keys != NULL;
}

static bool read_matrix(const struct pairs *pairs, struct logged_matrix *matrix,
                        struct error *error) {
    static const char *const known[] = {
        "type", "rows", "cols", "ld", "order", "batchCount", "stridedBatchOffset", NULL};
    const char *order = pairs_get(pairs, "order", "ORDER_COL");
    *matrix = (struct logged_matrix){pairs_get(pairs, "type", "")};
    matrix->by_rows = strcmp(order, "ORDER_ROW") == 0;
    if (!matrix->by_rows && strcmp(order, "ORDER_COL") != 0)
        return error_set(error, "matrix order %.40s", order);
    for (const struct pair *pair = pairs->items; pair < pairs->items + pairs->count; pair++)
        if (!is_one_of(pair->key, known))
            return error_set(error, "a matrix with %.40s", pair->key);
    return (size_parse(pairs_get(pairs, "rows", NULL), &matrix->rows) &&
            size_parse(pairs_get(pairs, "cols", NULL), &matrix->columns) &&
            size_parse(pairs_get(pairs, "ld", NULL), &matrix->ld) &&
            size_parse(pairs_get(pairs, "batchCount", "1"), &matrix->batch) &&
            size_parse(pairs_get(pairs, "stridedBatchOffset", "0"), &matrix->stride)) ||
           error_set(error, "a matrix whose sizes are missing, negative or too large");
}

/* An operand stored in the other order than the result is its transpose in the result's order. */
static bool reconcile_order(const struct logged_matrix *operand, const struct logged_matrix *d,
                            int *transpose, struct error *error) {
    if (operand->by_rows == d->by_rows)
        return true;
    if (*transpose == TRANSPOSE_C && *operand->type == 'C')
        return error_set(error, "a conjugated operand stored in another order than the result");
    *transpose = *transpose == TRANSPOSE_N ? TRANSPOSE_T : TRANSPOSE_N;
    return true;
}

static bool read_layout(const struct pairs *compute, const struct logged_matrix *a,
                        const struct logged_matrix *b, const struct logged_matrix *d,
                        struct gemm *g, struct error *error) {
    if (!cublas_parse_transpose(pairs_get(compute, "transa", "OP_N"), &g->ta, error) ||
        !cublas_parse_transpose(pairs_get(compute, "transb", "OP_N"), &g->tb, error))
        return false;
    g->m = d->rows;
    g->n = d->columns;
    g->k = g->ta ? a->rows : a->columns;
    g->batch = d->batch;
    if ((g->ta ? a->columns : a->rows) != g->m || (g->tb ? b->rows : b->columns) != g->n ||
        (g->tb ? b->columns : b->rows) != g->k || (a->batch != g->batch && a->batch != 1) ||
        (b->batch != g->batch && b->batch != 1))
        return error_set(error, "matrices whose sizes do not agree");
    g->order = d->by_rows ? ORDER_ROW : ORDER_COL;
    g->lda = a->ld;
    g->ldb = b->ld;
    g->ldc = d->ld;
    g->stride_a = a->batch > 1 ? a->stride : 0;
    g->stride_b = b->batch > 1 ? b->stride : 0;
    g->stride_c = d->stride;
    return cublas_check_sizes(g, error) && reconcile_order(a, d, &g->ta, error) &&
           reconcile_order(b, d, &g->tb, error);
}

static bool read_epilogue(const char *name, struct gemm *g, struct error *error) {
    static const struct choice epilogues[] = {
        {"EPILOGUE_DEFAULT", ACTIVATION_NONE},
        {"EPILOGUE_BIAS", EPILOGUE_BIAS},
        {"EPILOGUE_RELU", ACTIVATION_RELU},
        {"EPILOGUE_GELU", ACTIVATION_GELU},
        {"EPILOGUE_RELU_BIAS", EPILOGUE_BIAS | ACTIVATION_RELU},
        {"EPILOGUE_GELU_BIAS", EPILOGUE_BIAS | ACTIVATION_GELU},
        {0},
    };
    if (!word_find(epilogues, name, &g->epilogue))
        return error_set(error, "%.60s", name);
    /* cuBLASLt's bias follows the rows in either order, and ours the adjacent elements. */
    return g->order == ORDER_COL || !(g->epilogue & EPILOGUE_BIAS) ||
           error_set(error, "a bias on a row-major result");
}

static bool is_set(const char *value) {
    return value[strspn(value, "0xX")] != '\0';
}

static enum scale_extent scale_extent_named(const char *mode) {
    return strstr(mode, "SCALAR")           ? SCALE_OF_TENSOR
           : strstr(mode, "OUTER_VEC_32F")  ? SCALE_OF_ROW
           : strstr(mode, "VEC128_32F")     ? SCALE_OF_1X128
           : strstr(mode, "BLK128x128_32F") ? SCALE_OF_128X128
                                            : SCALE_OTHER;
}

/* A mode that we lack altogether is named by read_attribute. */
static bool read_scaling(const struct pairs *compute, struct gemm *g, struct error *error) {
    enum scale_extent a = scale_extent_named(pairs_get(compute, "aScaleMode", "SCALAR")),
                      b = scale_extent_named(pairs_get(compute, "bScaleMode", "SCALAR"));
    bool by_columns = g->order == ORDER_COL;
    return a == SCALE_OTHER || b == SCALE_OTHER ||
           gemm_choose_scaling(by_columns ? a : b, by_columns ? b : a, &g->scaling, error);
}

/* Looks at each attribute that read_layout and the types have not used. */
static bool read_attribute(const struct pair *pair, struct draft *draft, struct error *error) {
    static const char *const harmless[] = {"computeType", "scaleType",     "transa", "transb",
                                           "biasPointer", "smCountTarget", NULL};
    struct gemm *g = gemm_to_edit(&draft->problem);
    const char *key = pair->key, *value = pair->value;
    if (is_one_of(key, harmless) || !is_set(value))
        return true;
    if (strcmp(key, "epilogue") == 0)
        return read_epilogue(value, g, error);
    if (strcmp(key, "biasDataType") == 0) {
        struct gemm_types types = gemm_types_of(g);
        int bias = gemm_bias_dtype(&types);
        if (strcmp(value, bias == DTYPE_BF16  ? "R_16BF"
                          : bias == DTYPE_F16 ? "R_16F"
                                              : "R_32F") != 0)
            draft_assume(draft, "the bias has the usual type for the result, not the one logged");
    } else if (strcmp(key, "pointerMode") == 0 && !strstr(value, "VECTOR")) {
        return true;
    } else if (strstr(key, "ScaleMode") &&
               scale_extent_named(value) <=
                   (strchr("ab", *key) ? SCALE_OF_128X128 : SCALE_OF_TENSOR)) {
        return true;
    } else if (strstr(key, "Mode") || strcmp(key, "transc") == 0) {
        return error_set(error, "%.40s=%.40s", key, value);
    } else if (strstr(key, "ScalePointer")) {
        if (g->scaling == SCALING_TENSOR)
            draft_assume(draft, "scales of 1, since the log holds only their addresses");
    } else if (text_starts_with(key, "fastAccum")) {
        g->accumulate = ACCUMULATE_FAST;
    } else if (strcmp(key, "amaxDPointer") == 0) {
        draft_assume(draft, "no amax of the result, which the application asked for");
    } else {
        return error_set(error, "a call with %.40s", key);
    }
    return true;
}

static bool read_beta(const struct pairs *groups, const struct logged_matrix *d,
                      struct draft *draft, struct error *error) {
    const struct pairs *call = &groups[GROUP_CALL];
    double *beta = &gemm_to_edit(&draft->problem)->beta;
    if (!text_to_real(pairs_get(call, "beta", "?"), beta)) {
        draft_assume(draft, "beta=0, where the log does not give a real number");
        *beta = 0;
    }
    *beta += 0.0; /* one spelling for zero */
    struct logged_matrix c;
    if (*beta == 0)
        return true;
    if (!read_matrix(&groups[GROUP_C], &c, error))
        return false;
    if (strcmp(c.type, d->type) != 0 || c.ld != d->ld || c.by_rows != d->by_rows ||
        (d->batch > 1 && c.stride != d->stride))
        return error_set(error, "beta with a C that is laid out or typed unlike D");
    if (is_set(pairs_get(call, "outOfPlace", "0")))
        draft_assume(draft, "C is updated in place, where the application wrote a separate D");
    return true;
}

static bool read_call(char *arguments, struct draft *draft, struct error *error) {
    struct pairs groups[GROUP_COUNT];
    struct logged_matrix a, b, d;
    struct gemm *g = gemm_to_edit(&draft->problem);
    const struct pairs *compute = &groups[GROUP_COMPUTE], *call = &groups[GROUP_CALL];
    if (!split_trace(arguments, groups))
        return error_set(error, "a line of the log that is cut short");
    if (!read_matrix(&groups[GROUP_A], &a, error) || !read_matrix(&groups[GROUP_B], &b, error) ||
        !read_matrix(&groups[GROUP_D], &d, error))
        return false;
    struct cublas_type_names names = {a.type, b.type, d.type,
                                      pairs_get(compute, "computeType", "")};
    if (!cublas_set_types(g, names, SHORTCUT_NONE, error) ||
        !read_layout(compute, &a, &b, &d, g, error) || !read_scaling(compute, g, error))
        return false;
    for (size_t i = 0; i < compute->count; i++)
        if (!read_attribute(&compute->items[i], draft, error))
            return false;
    cublas_set_alignment(draft, (const char *const[]){pairs_get(call, "A", NULL),
                                                      pairs_get(call, "B", NULL),
                                                      pairs_get(call, "D", NULL)});
    return read_beta(groups, &d, draft, error);
}

/* What both logs agree on. */
static struct tally_key key_of(const struct gemm *g) {
    const int64_t numbers[] = {g->m, g->n, g->k, g->batch, g->ta, g->tb, gemm_types_of(g).a};
    return tally_key_of(numbers, COUNT_OF(numbers));
}

static void count_handed_on(struct cublaslt_log *log, const struct problem *problem) {
    struct tally_key key = key_of(gemm_of(problem));
    size_t count = 0;
    strmap_get(&log->handed_on, key.text, &count);
    strmap_put(&log->handed_on, key.text, count + (size_t)problem->count);
}

int64_t cublaslt_log_claim(struct cublaslt_log *log, const struct gemm *gemm, int64_t most) {
    struct tally_key key = key_of(gemm);
    size_t count = 0;
    if (!strmap_get(&log->handed_on, key.text, &count))
        return 0;
    size_t claimed = LESSER(count, (size_t)most);
    strmap_put(&log->handed_on, key.text, count - claimed);
    return (int64_t)claimed;
}

/* `function` is what follows the level. */
static void read_trace(struct reading *reading, struct cublaslt_log *log, char *function,
                       int64_t calls) {
    log->has_traces = true;
    char *arguments = strchrnul(function, ']');
    if (*arguments)
        *arguments++ = '\0';
    struct draft draft = {reading->blank_gemm};
    struct error why;
    draft.problem.count = calls;
    bool ok = strstr(function, "Matmul") ? read_call(arguments, &draft, &why)
                                         : error_set(&why, "%.60s is not a GEMM", function);
    if (!ok || !reading_take(reading, &draft, &why))
        reading_leave_out(reading, calls, why.text);
    else if (strcmp(function, "cublasLtMatmul") != 0)
        count_handed_on(log, &draft.problem);
}

void cublaslt_log_read(struct reading *reading, struct cublaslt_log *log, char *line) {
    log->has_lines = true;
    int64_t calls = line_repeats(line);
    /* Processes that share an output run their lines together. */
    for (char *trace = strstr(line, TRACE), *next; trace; trace = next) {
        char *end = strstr(trace, MARK);
        next = strstr(trace + 1, TRACE);
        if (end)
            end[-(end[-1] == ']')] = '\0'; /* the next time stamp must not close a group */
        if (next)
            *next = '\0';
        read_trace(reading, log, trace + strlen("[Trace]["), calls);
    }
}
