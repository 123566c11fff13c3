/* benchdnn's matmul: [BATCH x]MxK:[BATCH x]KxN, with a layout for each of the three tensors. */
#include <strings.h>

#include "base/integer.h"
#include "import/benchdnn/driver.h"

enum { SRC, WEIGHTS, DST, OPERANDS };

struct operand {
    struct dims dims;
    int64_t stride[BENCHDNN_MAX_RANK];
};

static bool read_shapes(const struct benchdnn_case *c, struct operand *operands, struct gemm *g,
                        struct error *error) {
    const struct dims *a = &c->first, *b = &c->second;
    int rank = a->rank;
    if (rank < 2 || a->size[rank - 1] != b->size[rank - 2])
        return error_set(error, "shapes that do not agree");
    operands[SRC].dims = operands[DST].dims = *a;
    operands[WEIGHTS].dims = *b;
    for (int axis = 0; axis < rank - 2; axis++) {
        if (a->size[axis] != b->size[axis] && a->size[axis] != 1 && b->size[axis] != 1)
            return error_set(error, "shapes that do not agree");
        operands[DST].dims.size[axis] = GREATER(a->size[axis], b->size[axis]);
    }
    g->m = a->size[rank - 2];
    g->k = a->size[rank - 1];
    g->n = operands[DST].dims.size[rank - 1] = b->size[rank - 1];
    return true;
}

/* From a piece of --strides if there is one, else from the tag. */
static bool read_strides(const char *strides, const char *name, struct operand *operand,
                         struct error *error) {
    int rank = operand->dims.rank;
    if (*strides && *strides != ':') {
        for (int axis = 0; axis < rank; axis++) {
            strides = size_scan(strides, &operand->stride[axis]);
            if (!strides || (axis + 1 < rank ? *strides++ != 'x' : *strides && *strides != ':'))
                return error_set(error, "--strides that do not fit the shape");
        }
        return true;
    }
    struct tag tag;
    if (!tag_parse(name, rank, &tag, error))
        return false;
    int64_t stride = 1;
    for (int i = rank - 1; i >= 0; i--) {
        operand->stride[tag.axis[i]] = stride;
        stride = saturating_mul(stride, operand->dims.size[tag.axis[i]]);
    }
    if (stride > MAX_ELEMENTS)
        return error_set(error, "a tensor of more than 2^46 elements");
    return tag.count == rank || error_set(error, "matmul in the blocked layout %.40s", name);
}

/* Finds which way the matrix runs; `order` is the preferred one, and receives the one found. */
static bool read_matrix(const struct operand *operand, int *order, int64_t *ld,
                        struct error *error) {
    const int64_t *size = operand->dims.size + operand->dims.rank - 2;
    const int64_t *stride = operand->stride + operand->dims.rank - 2;
    for (int turn = 0; turn < 2; turn++, *order = *order == ORDER_ROW ? ORDER_COL : ORDER_ROW) {
        int inner = *order == ORDER_ROW, outer = !inner;
        if (stride[inner] == 1 || size[inner] == 1) {
            *ld = size[outer] == 1 ? size[inner] : stride[outer];
            return true;
        }
    }
    return error_set(error, "a layout in which neither rows nor columns are adjacent");
}

static bool read_matrices(const struct operand *operands, struct gemm *g, struct error *error) {
    g->order = ORDER_ROW;
    if (!read_matrix(&operands[DST], &g->order, &g->ldc, error))
        return false;
    int a = g->order, b = g->order;
    if (!read_matrix(&operands[SRC], &a, &g->lda, error) ||
        !read_matrix(&operands[WEIGHTS], &b, &g->ldb, error))
        return false;
    g->ta = a == g->order ? TRANSPOSE_N : TRANSPOSE_T;
    g->tb = b == g->order ? TRANSPOSE_N : TRANSPOSE_T;
    return true;
}

/* The batch axes must merge into one, with a single stride for each tensor. */
static bool read_batch(const struct operand *operands, struct gemm *g, struct error *error) {
    const struct operand *dst = &operands[DST];
    int64_t *strides[] = {&g->stride_a, &g->stride_b, &g->stride_c};
    for (unsigned merged = 0;;) {
        int next = -1;
        for (int axis = 0; axis < dst->dims.rank - 2; axis++)
            if (!(merged >> axis & 1) && dst->dims.size[axis] > 1 &&
                (next < 0 || dst->stride[axis] < dst->stride[next]))
                next = axis;
        if (next < 0)
            return true;
        for (int i = 0; i < OPERANDS; i++) {
            int64_t stride = operands[i].dims.size[next] > 1 ? operands[i].stride[next] : 0;
            if (!merged)
                *strides[i] = stride;
            else if (stride != saturating_mul(*strides[i], g->batch))
                return error_set(error,
                                 "batch axes whose broadcast or layout needs more than one stride");
        }
        g->batch = saturating_mul(g->batch, dst->dims.size[next]);
        merged |= 1U << next;
    }
}

static bool read_dtype(const char *name, int *dtype, struct error *error) {
    static const struct choice dtypes[] = {
        {"f16", DTYPE_F16},      {"bf16", DTYPE_BF16},
        {"f32", DTYPE_F32},      {"f64", DTYPE_F64},
        {"f8_e4m3", DTYPE_E4M3}, {"f8_e5m2", DTYPE_E5M2},
        {"s8", DTYPE_I8},        {"u8", DTYPE_U8},
        {"s32", DTYPE_I32},      {0},
    };
    return word_find(dtypes, name, dtype) || error_set(error, "data type %.40s", name);
}

static bool read_types(struct benchdnn_case *c, struct gemm *g, struct error *error) {
    static const char *const shortcuts[] = {[SHORTCUT_NONE] = "strict",
                                            [SHORTCUT_TF32] = "tf32",
                                            [SHORTCUT_F16] = "f16",
                                            [SHORTCUT_BF16] = "bf16"};
    const char *names = benchdnn_option(c, "dt", "f32");
    struct label math = benchdnn_piece(benchdnn_option(c, "attr-fpmath", "strict"), ':', 0);
    struct gemm_types types = {0};
    int *dtypes[] = {&types.a, &types.b, &types.d};
    for (int i = 0; i < OPERANDS; i++)
        if (!read_dtype(benchdnn_piece(names, ':', strchr(names, ':') ? i : 0).text, dtypes[i],
                        error))
            return false;
    while (strcasecmp(math.text, shortcuts[types.shortcut]) != 0)
        if (++types.shortcut == COUNT_OF(shortcuts))
            return error_set(error, "--attr-fpmath=%s", math.text);
    types.accumulator = types.d == DTYPE_I32 || types.d == DTYPE_F64 ? types.d : DTYPE_F32;
    return gemm_choose_types(g, types, error) || error_set(error, "matmul with --dt=%.40s", names);
}

/* Our mask for oneDNN's, in which bit d keeps axis d; -1 if it keeps only part of the batch. */
static int convert_mask(int64_t bits, const struct dims *dst) {
    int mask = 0;
    bool shares_batch = false;
    for (int axis = 0; axis < dst->rank; axis++) {
        int bit = axis == dst->rank - 1 ? MASK_N : axis == dst->rank - 2 ? MASK_M : MASK_BATCH;
        if (dst->size[axis] > 1 && bits >> axis & 1)
            mask |= bit;
        else
            shares_batch |= dst->size[axis] > 1 && bit == MASK_BATCH;
    }
    return shares_batch && mask & MASK_BATCH ? -1 : mask;
}

static bool read_bias(struct benchdnn_case *c, const struct dims *dst, struct draft *draft,
                      struct error *error) {
    struct gemm *g = gemm_to_edit(&draft->problem);
    const char *type = benchdnn_option(c, "bia-dt", "undef"),
               *mask = benchdnn_option(c, "bia-mask", "2");
    int dtype;
    int64_t bits;
    if (strcasecmp(type, "undef") == 0)
        return true;
    int ours = g->order == ORDER_ROW ? (g->n > 1) * MASK_N : (g->m > 1) * MASK_M;
    if (!size_parse(mask, &bits) || convert_mask(bits, dst) != ours)
        return error_set(error, "a bias that does not run along the result's adjacent elements");
    if (!read_dtype(type, &dtype, error))
        return false;
    struct gemm_types types = gemm_types_of(g);
    if (dtype != gemm_bias_dtype(&types))
        draft_assume(draft, "the bias has the result's type, where --bia-dt names another");
    g->epilogue = EPILOGUE_BIAS;
    return true;
}

static bool read_slopes(const char *policy, const struct dims *dst, struct gemm *g) {
    static const struct choice policies[] = {
        {"", 0},          {"common", 0},         {"per_dim_0", 1},
        {"per_dim_1", 2}, {"per_dim_01", 3},     {"per_dim_2", 4},
        {"per_dim_3", 8}, {"per_tensor", 0xfff}, {0},
    };
    int named;
    int64_t bits;
    if (strcasecmp(policy, "per_oc") == 0) /* a matmul's output channels are its last axis */
        bits = INT64_C(1) << (dst->rank - 1);
    else if (word_find(policies, policy, &named))
        bits = named;
    else if (!size_parse(policy, &bits))
        return false;
    g->epilogue |= ACTIVATION_PRELU;
    g->mask = convert_mask(bits, dst);
    return g->mask >= 0;
}

static bool read_post_op(const char *op, bool first, const struct dims *dst, struct gemm *g) {
    struct label kind = benchdnn_piece(op, ':', 0), argument = benchdnn_piece(op, ':', 1);
    double number = 1;
    bool numeric = text_to_real(argument.text, &number);
    if (g->epilogue & ~EPILOGUE_BIAS || *benchdnn_piece(op, ':', 2).text)
        return false;
    if (strcasecmp(kind.text, "prelu") == 0)
        return read_slopes(argument.text, dst, g);
    if (strcasecmp(kind.text, "sum") == 0 && first && (numeric || !*argument.text))
        g->beta = number + 0.0;
    else if (text_list_has("relu eltwise_relu", kind.text) &&
             (!*argument.text || (numeric && number == 0)))
        g->epilogue |= ACTIVATION_RELU;
    else if (text_list_has("gelu_tanh eltwise_gelu_tanh", kind.text))
        g->epilogue |= ACTIVATION_GELU;
    else
        return false;
    return true;
}

static bool read_post_ops(const char *ops, const struct dims *dst, struct gemm *g,
                          struct error *error) {
    for (int i = 0;; i++) {
        struct label op = benchdnn_piece(ops, '+', i);
        if (!*op.text)
            return true;
        if (!read_post_op(op.text, i == 0, dst, g))
            return error_set(error, "the post-op %s%s", benchdnn_piece(op.text, ':', 0).text,
                             i ? " after another" : "");
    }
}

bool benchdnn_matmul(struct benchdnn_case *c, struct draft *draft, struct error *error) {
    static const char *const tags[] = {"stag", "wtag", "dtag"};
    struct gemm *g = gemm_to_edit(&draft->problem);
    struct operand operands[OPERANDS] = {0};
    const char *strides = benchdnn_option(c, "strides", "");
    if (!read_shapes(c, operands, g, error) || !read_types(c, g, error))
        return false;
    for (int i = 0; i < OPERANDS; i++) {
        if (!read_strides(strides, benchdnn_option(c, tags[i], ""), &operands[i], error))
            return false;
        strides = strchrnul(strides, ':');
        strides += *strides == ':';
    }
    const struct dims *dst = &operands[DST].dims;
    return read_matrices(operands, g, error) && read_batch(operands, g, error) &&
           read_bias(c, dst, draft, error) &&
           read_post_ops(benchdnn_option(c, "attr-post-ops", ""), dst, g, error);
}
