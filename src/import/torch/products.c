/* PyTorch's matrix products, as row-major GEMMs. */
#include "base/integer.h"
#include "import/torch/call.h"
#include "operations/grouped/grouped.h"

/* The last two axes of a tensor; a vector is one column. */
struct torch_matrix {
    int64_t rows, columns, ld, batch_stride;
    int transpose;
    bool has_strides;
};

/* As PyTorch does, this takes a matrix as it lies if its rows or its columns are adjacent, and
 * otherwise a dense copy. */
static struct torch_matrix matrix_of(const struct torch_argument *tensor) {
    int last = tensor->shape.rank - 1;
    struct torch_matrix matrix = {last ? tensor->shape.size[last - 1] : tensor->shape.size[0],
                                  last ? tensor->shape.size[last] : 1, FIELD_AUTO, FIELD_AUTO,
                                  .has_strides = !last};
    if (!last)
        return matrix;
    for (int inner = last; inner >= last - 1; inner--) {
        int outer = 2 * last - 1 - inner;
        int64_t ld = tensor->stride[outer];
        matrix.has_strides |= ld != STRIDE_UNKNOWN;
        if (tensor->stride[inner] != 1 || (ld != STRIDE_UNKNOWN && ld < tensor->shape.size[inner] &&
                                           tensor->shape.size[outer] > 1))
            continue;
        matrix.has_strides = true;
        matrix.transpose = inner == last ? TRANSPOSE_N : TRANSPOSE_T;
        if (ld != STRIDE_UNKNOWN && tensor->shape.size[outer] > 1)
            matrix.ld = ld;
        if (last == 2 && tensor->stride[0] != STRIDE_UNKNOWN)
            matrix.batch_stride = tensor->stride[0];
        break;
    }
    return matrix;
}

static bool read_sizes(const struct torch_call *call, struct draft *draft, struct error *error) {
    const struct torch_argument *first = &call->arguments[call->op->first], *second = first + 1;
    int rank = first->shape.rank;
    if (rank < 2 || rank > 3 || !second->shape.rank || (rank == 3) != (second->shape.rank >= 3))
        return error_set(error, "tensors that are not two matrices or two batches");
    struct torch_matrix a = matrix_of(first), b = matrix_of(second);
    struct gemm *g = gemm_to_edit(&draft->problem);
    if (a.columns != b.rows || (rank == 3 && first->shape.size[0] != second->shape.size[0]))
        return error_set(error, "matrices whose sizes do not agree");
    if (!b.has_strides && call->is_linear)
        b.transpose = rank == 2 ? TRANSPOSE_T : TRANSPOSE_N;
    else if (!b.has_strides)
        draft_assume(draft, "dense row-major matrices, where the file has no strides; for weights "
                            "as nn.Linear keeps them, choose --convention linear");
    g->order = ORDER_ROW;
    g->m = a.rows;
    g->n = b.columns;
    g->k = a.columns;
    g->batch = rank == 3 ? first->shape.size[0] : 1;
    g->ta = a.transpose;
    g->tb = b.transpose;
    g->lda = a.ld;
    g->ldb = b.ld;
    g->stride_a = a.batch_stride;
    g->stride_b = b.batch_stride;
    return true;
}

/* `result` is a ScalarType argument, or NULL. */
static bool read_types(const struct torch_call *call, const struct torch_argument *result,
                       struct gemm *g, struct error *error) {
    const struct torch_argument *first = &call->arguments[call->op->first];
    struct element_type a, b;
    if (!element_type_parse(first[0].type.text, &a, error) ||
        !element_type_parse(first[1].type.text, &b, error))
        return false;
    struct gemm_types types = gemm_usual_types(a, b);
    return (!result || torch_scalar_type(result, &types.d, error)) &&
           gemm_choose_types(g, types, error);
}

/* Whether the tensor gives one value to each column, the same for every row. */
static bool is_bias(const struct torch_argument *tensor, const struct gemm *g) {
    const struct shape *shape = &tensor->shape;
    if (shape->rank == 1)
        return shape->size[0] == g->n;
    return shape->rank == 2 && shape->size[1] == g->n &&
           (shape->size[0] == 1 || !tensor->stride[0]);
}

/* The scalars after the matrices are [out_dtype] [beta alpha] [use_gelu], and then comes out=. */
bool torch_product(const struct torch_call *call, struct draft *draft, struct error *error) {
    struct gemm *g = gemm_to_edit(&draft->problem);
    const struct torch_argument *scalars = &call->arguments[call->op->first + 2], *out = scalars;
    while (out < call->arguments + call->count && !torch_is_tensor(out))
        out++;
    bool adds = call->op->first, has_activation = call->op->variant;
    bool has_dtype = !has_activation && out - scalars == (adds ? 3 : 1);
    if (!read_sizes(call, draft, error) || !read_types(call, has_dtype ? scalars : NULL, g, error))
        return false;
    if (g->types == TYPES_F32)
        draft_assume(draft, "true f32, where the program may have allowed tf32");
    if (adds) {
        if (!*scalars->value.text)
            draft_assume(draft, "alpha=1 and beta=1, where the file does not give them");
        bool has_matrices = call->arguments[2].shape.rank == 2;
        g->beta = torch_number(&scalars[has_dtype], 1) + 0.0;
        g->alpha = torch_number(&scalars[has_dtype + 1], 1) + 0.0;
        if (g->beta == 1 && has_matrices && is_bias(call->arguments, g)) {
            g->beta = 0;
            g->epilogue = EPILOGUE_BIAS;
        }
    }
    if (has_activation)
        g->epilogue |= torch_number(&scalars[2], 0) != 0 ? ACTIVATION_GELU : ACTIVATION_RELU;
    if (out->shape.rank >= 2 && matrix_of(out).transpose == TRANSPOSE_N) {
        g->ldc = matrix_of(out).ld;
        g->stride_c = matrix_of(out).batch_stride;
    } else if (out->shape.rank >= 2) {
        draft_assume(draft, "a row-major result, where out= is transposed");
    }
    return true;
}

static int64_t elements_of(const struct shape *shape) {
    int64_t count = 1;
    for (int axis = 0; axis < shape->rank; axis++)
        count = saturating_mul(count, shape->size[axis]);
    return count;
}

/* By how many f32 scales an operand of `rows` x k has. Those of blocks may be padded along k. */
static enum scale_extent extent_by_size(const struct torch_argument *scales, int64_t rows,
                                        int64_t k) {
    struct element_type type;
    struct error ignored;
    int64_t count = elements_of(&scales->shape), blocks = ceil_div(k, SCALE_BLOCK);
    if (*scales->type.text &&
        !(element_type_parse(scales->type.text, &type, &ignored) && type.dtype == DTYPE_F32))
        return SCALE_OTHER;
    return count == 1                              ? SCALE_OF_TENSOR
           : count == rows                         ? SCALE_OF_ROW
           : count == saturating_mul(rows, blocks) ? SCALE_OF_1X128
           : count == saturating_mul(ceil_div(rows, SCALE_BLOCK), blocks) ||
                   count == saturating_mul(ceil_div(rows, SCALE_BLOCK), round_up(blocks, 4))
               ? SCALE_OF_128X128
               : SCALE_OTHER;
}

/* The second version of each operator names its recipes. `groups` of weights have scales each. */
static bool read_scaling(const struct torch_call *call, const struct gemm *g, int64_t groups,
                         int *scaling, struct error *error) {
    const struct torch_argument *arguments = call->arguments;
    if (call->op->variant && strcmp(call->op->variant, "recipes") == 0)
        return gemm_choose_scaling(scale_extent_of_torch(torch_number(&arguments[6], -1)),
                                   scale_extent_of_torch(torch_number(&arguments[3], -1)), scaling,
                                   error);
    struct torch_argument of_weights = arguments[3];
    if (groups && of_weights.shape.rank)
        of_weights.shape.size[0] = 1;
    enum scale_extent weights = extent_by_size(&of_weights, g->n, g->k),
                      tokens = extent_by_size(&arguments[2], g->m, g->k);
    /* One token, or one block of k, has the same number of scales in several ways. */
    if (g->m == 1 && tokens == SCALE_OF_TENSOR && weights == SCALE_OF_ROW)
        tokens = SCALE_OF_ROW;
    if (g->k <= SCALE_BLOCK && tokens <= SCALE_OF_ROW && weights == SCALE_OF_128X128)
        tokens = SCALE_OF_1X128;
    return gemm_choose_scaling(weights, tokens, scaling, error);
}

bool torch_scaled_product(const struct torch_call *call, struct draft *draft, struct error *error) {
    struct gemm *g = gemm_to_edit(&draft->problem);
    bool has_recipes = call->op->variant;
    const struct torch_argument *bias = &call->arguments[has_recipes ? 8 : 4],
                                *result = &call->arguments[has_recipes ? 9 : 6],
                                *fast = &call->arguments[has_recipes ? 11 : 7];
    if (!read_sizes(call, draft, error) || !read_types(call, result, g, error) ||
        !read_scaling(call, g, 0, &g->scaling, error))
        return false;
    if (!*result->value.text)
        draft_assume(draft,
                     "a result in bf16, where the file does not give that of an fp8 product");
    g->epilogue = bias->shape.rank ? EPILOGUE_BIAS : ACTIVATION_NONE;
    g->accumulate = torch_number(fast, 0) != 0 ? ACCUMULATE_FAST : ACCUMULATE_FULL;
    return true;
}

/* Tokens x k, times groups x k x channels. Two batches make a plain batched product. */
bool torch_grouped_product(const struct torch_call *call, struct draft *draft,
                           struct error *error) {
    const struct torch_argument *tokens = call->arguments, *weights = tokens + 1;
    const char *variant = call->op->variant;
    bool has_scales = variant && strcmp(variant, "scales") == 0;
    const struct torch_argument *bias = &call->arguments[!variant ? 3 : has_scales ? 5 : 9];
    const struct torch_argument *result = bias + 1 + has_scales; /* past scale_result */
    if (bias->shape.rank)
        return error_set(error, "a bias");
    if (tokens->shape.rank == 3 && weights->shape.rank == 3 && !variant) {
        draft->problem = tally_blank(&gemm_operation);
        return read_sizes(call, draft, error) &&
               read_types(call, result, gemm_to_edit(&draft->problem), error);
    }
    if (tokens->shape.rank != 2 || weights->shape.rank != 3)
        return error_set(error,
                         "groups along another axis than the tokens, as for a weight's gradient");
    struct torch_matrix a = matrix_of(tokens), b = matrix_of(weights);
    if (a.columns != b.rows)
        return error_set(error, "matrices whose sizes do not agree");
    if (a.transpose || (b.has_strides && !b.transpose))
        return error_set(error, "tokens or weights that are not stored along k");
    struct gemm one = {.m = a.rows, .n = b.columns, .k = a.columns};
    struct grouped *g = (void *)draft->problem.parameters;
    g->m = one.n;
    g->n = one.m;
    g->k = one.k;
    g->groups = weights->shape.size[0];
    draft_assume(draft, "sizes=even, since the file does not hold the groups' offsets");
    return read_types(call, result, &one, error) &&
           draft_set(draft, "types", gemm_types_choices[one.types].name, error) &&
           (!variant || read_scaling(call, &one, g->groups, &g->scaling, error));
}
