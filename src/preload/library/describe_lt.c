/* From the descriptors of cuBLASLt to a problem. Whatever a problem cannot say must be at its
 * default. An attribute that the application's version lacks reads as 0. */
#include "operations/gemm/library_types.h"
#include "preload/library/call.h"
#include "preload/library/process.h"

static int64_t layout_value(const struct blas *blas, cublasLtMatrixLayout_t layout,
                            cublasLtMatrixLayoutAttribute_t attribute, size_t bytes) {
    int64_t value = 0; /* little-endian, so a narrower attribute fills its low part */
    size_t written;
    blas->cublasLtMatrixLayoutGetAttribute(layout, attribute, &value, bytes, &written);
    return value;
}

#define LAYOUT(name, type) layout_value(blas, layout, CUBLASLT_MATRIX_LAYOUT_##name, sizeof(type))

struct descriptor_source {
    const struct blas *blas;
    cublasLtMatmulDesc_t operation;
};

static void *read_into(struct descriptor_source from, cublasLtMatmulDescAttributes_t attribute,
                       void *value, size_t bytes) {
    size_t written;
    from.blas->cublasLtMatmulDescGetAttribute(from.operation, attribute, value, bytes, &written);
    return value;
}

#define OPERATION(name, type) \
    (*(type *)read_into(from, CUBLASLT_MATMUL_DESC_##name, (void *)&(type){0}, sizeof(type)))

static int64_t side_of(const struct blas *blas, cublasLtMatrixLayout_t layout, bool rows) {
    return !layout ? 0 : rows ? LAYOUT(ROWS, uint64_t) : LAYOUT(COLS, uint64_t);
}

void lt_leading_sizes(const struct lt_arguments *given, const struct blas *blas,
                      int64_t sizes[LEADING_SIZES]) {
    int64_t a_rows = side_of(blas, given->a.layout, true);
    sizes[0] = side_of(blas, given->d.layout, true);
    sizes[1] = side_of(blas, given->d.layout, false);
    /* One side of A is m, whichever way it is stored, and the other is k. */
    sizes[2] = a_rows == sizes[0] ? side_of(blas, given->a.layout, false) : a_rows;
}

/* A matrix as the formula uses it. */
struct matrix {
    int64_t rows, columns, ld, batch, stride, type;
    int64_t transpose; /* of its column-major storage; -1 if a problem cannot say how it lies */
};

static struct matrix read_matrix(const struct blas *blas, cublasLtMatrixLayout_t layout,
                                 int transpose) {
    int64_t rows = LAYOUT(ROWS, uint64_t), columns = LAYOUT(COLS, uint64_t),
            order = LAYOUT(ORDER, int);
    struct matrix matrix = {transpose ? columns : rows, transpose ? rows : columns,
                            LAYOUT(LD, int64_t),        LAYOUT(BATCH_COUNT, int),
                            .type = LAYOUT(TYPE, int),  .transpose = transpose};
    if (matrix.batch > 1)
        matrix.stride = LAYOUT(STRIDED_BATCH_OFFSET, int64_t);
    bool is_complex =
        matrix.type == CUDA_C_32F || matrix.type == CUDA_C_64F || matrix.type == CUDA_C_8I;
    if (order == CUBLASLT_ORDER_ROW)
        matrix.transpose = is_complex && transpose == CUBLAS_OP_C ? -1 : !transpose;
    if (order > CUBLASLT_ORDER_ROW || (unsigned)transpose > CUBLAS_OP_C ||
        layout_value(blas, layout, (cublasLtMatrixLayoutAttribute_t)LAYOUT_BATCH_MODE,
                     sizeof(int)) ||
        (is_complex && LAYOUT(PLANE_OFFSET, int64_t)))
        matrix.transpose = -1;
    return matrix;
}

/* With a row-major result, A and B are going to change places. */
static enum verdict read_scales(struct descriptor_source from, bool is_row_major,
                                struct call *call) {
    struct gemm *g = &call->gemm;
    const void *of_a = call->data[GEMM_A_SCALES] = OPERATION(A_SCALE_POINTER, void *);
    const void *of_b = call->data[GEMM_B_SCALES] = OPERATION(B_SCALE_POINTER, void *);
    if (OPERATION(C_SCALE_POINTER, void *))
        return VERDICT_ODD_C_SCALE;
    if (OPERATION(D_SCALE_POINTER, void *))
        return VERDICT_ODD_D_SCALE;
    if (OPERATION(AMAX_D_POINTER, void *))
        return VERDICT_ODD_AMAX;
    if (!dtype_is_fp8(gemm_types_of(g).a))
        return of_a || of_b ? VERDICT_ODD_SCALED_TYPES : VERDICT_SEEN;
    int scaling =
        library_scaling_read(OPERATION(A_SCALE_MODE, unsigned), OPERATION(B_SCALE_MODE, unsigned));
    if (scaling < 0 || (scaling == SCALING_BLOCK && is_row_major))
        return VERDICT_ODD_SCALE_MODES;
    g->scaling = scaling;
    g->accumulate = OPERATION(FAST_ACCUM, int8_t) ? ACCUMULATE_FAST : ACCUMULATE_FULL;
    if (!library_takes_scales_of(g))
        return VERDICT_ODD_SCALED_BATCH;
    return scaling == SCALING_TENSOR || (of_a && of_b && call_has_aligned_scales(call))
               ? VERDICT_SEEN
               : VERDICT_ODD_SCALE_POINTERS;
}

static enum verdict read_epilogue(struct descriptor_source from, const struct gemm_types *types,
                                  struct call *call) {
    int code = OPERATION(EPILOGUE, int), activation = code & ~CUBLASLT_EPILOGUE_BIAS;
    call->gemm.epilogue = (code & CUBLASLT_EPILOGUE_BIAS ? EPILOGUE_BIAS : 0) |
                          (activation == CUBLASLT_EPILOGUE_RELU ? ACTIVATION_RELU : 0) |
                          (activation == CUBLASLT_EPILOGUE_GELU ? ACTIVATION_GELU : 0);
    if (library_epilogue(call->gemm.epilogue) != (unsigned)code)
        return VERDICT_ODD_EPILOGUE;
    if (!(code & CUBLASLT_EPILOGUE_BIAS))
        return VERDICT_SEEN;
    const void *bias = call->data[GEMM_BIAS] = OPERATION(BIAS_POINTER, void *);
    int type = OPERATION(BIAS_DATA_TYPE, int);
    if (!bias || (uintptr_t)bias % BIAS_ALIGNMENT)
        return VERDICT_ODD_BIAS_POINTER;
    if (OPERATION(BIAS_BATCH_STRIDE, int64_t))
        return VERDICT_ODD_BIAS_STRIDE;
    return type == -1 || (unsigned)type == library_type(gemm_bias_dtype(types), false)
               ? VERDICT_SEEN
               : VERDICT_ODD_BIAS_TYPE;
}

/* The caller's preferences are gone by now. Only the algorithm that it chose shows that it allows
 * partial sums in the result's type. */
static enum gemm_math math_of(const struct blas *blas, const cublasLtMatmulAlgo_t *algo) {
    unsigned scheme = 0;
    size_t written;
    if (algo)
        blas->cublasLtMatmulAlgoConfigGetAttribute(algo, CUBLASLT_ALGO_CONFIG_REDUCTION_SCHEME,
                                                   &scheme, sizeof scheme, &written);
    return !algo || scheme &
                        (CUBLASLT_REDUCTION_SCHEME_INPLACE | CUBLASLT_REDUCTION_SCHEME_OUTPUT_TYPE)
               ? MATH_DEFAULT
               : MATH_STRICT;
}

static void swap(const void **a, const void **b) {
    const void *was = *a;
    *a = *b;
    *b = was;
}

/* A row-major result is the column-major product of the transposes, in the other order. */
static bool make_column_major(struct call *call) {
    struct gemm *g = &call->gemm;
    if (g->epilogue & EPILOGUE_BIAS || g->ta == TRANSPOSE_C || g->tb == TRANSPOSE_C)
        return false;
    g->ta = !g->ta;
    g->tb = !g->tb;
    g->order = ORDER_ROW;
    *g = gemm_column_major(g);
    swap(&call->data[GEMM_A], &call->data[GEMM_B]);
    swap(&call->data[GEMM_A_SCALES], &call->data[GEMM_B_SCALES]);
    return true;
}

static enum verdict read_operation(struct descriptor_source from, bool is_row_major,
                                   struct call *call) {
    struct gemm_types types = gemm_types_of(&call->gemm);
    if (OPERATION(SCALE_TYPE, cudaDataType_t) !=
        (cudaDataType_t)library_type(types.accumulator, types.is_complex))
        return VERDICT_ODD_SCALE_TYPE;
    if (OPERATION(SM_COUNT_TARGET, int))
        return VERDICT_ODD_SM_COUNT;
    if (OPERATION(TRANSC, int))
        return VERDICT_ODD_TRANSC;
    if (OPERATION(FILL_MODE, int) != CUBLAS_FILL_MODE_FULL)
        return VERDICT_ODD_FILL_MODE;
    enum verdict verdict = read_scales(from, is_row_major, call);
    return verdict ? verdict : read_epilogue(from, &types, call);
}

/* Those of cuBLASLt 13.0 that describe_lt does not read. */
static const char *name_of_unread(enum descriptor_kind kind, int number) {
    enum { FIRST = 33 };
    static const char *const names[] = {
        "C_SCALE_MODE",        "D_SCALE_MODE",     "EPILOGUE_AUX_SCALE_MODE",
        "D_OUT_SCALE_POINTER", "D_OUT_SCALE_MODE", "EMULATION_DESCRIPTOR"};
    return kind == DESCRIPTOR_OPERATION && (size_t)(number - FIRST) < COUNT_OF(names)
               ? names[number - FIRST]
               : NULL;
}

static bool same_matrix(const struct blas *blas, cublasLtMatrixLayout_t layout,
                        const struct matrix *other) {
    struct matrix matrix = read_matrix(blas, layout, 0);
    return memcmp(&matrix, other, sizeof matrix) == 0;
}

static bool sets_unread(const struct call *call, enum descriptor_kind kind, void *descriptor) {
    struct exchange *exchange = call->exchange;
    int number = attributes_find_set(call->blas, kind, descriptor);
    if (number < 0 || !exchange->itemises || atomic_exchange(&exchange->told_of_attribute, true))
        return number >= 0;
    const char *name = name_of_unread(kind, number);
    if (name)
        process_notice("a call sets CUBLASLT_MATMUL_DESC_%s, which no problem has", name);
    else
        process_notice("a call sets attribute %d of its %s, which kernrank does not know", number,
                       kind == DESCRIPTOR_LAYOUT ? "cublasLtMatrixLayout_t"
                                                 : "cublasLtMatmulDesc_t");
    return true;
}

static bool has_unknown_attribute(const struct lt_arguments *given, const struct call *call) {
    return sets_unread(call, DESCRIPTOR_OPERATION, given->operation) ||
           sets_unread(call, DESCRIPTOR_LAYOUT, given->a.layout) ||
           sets_unread(call, DESCRIPTOR_LAYOUT, given->b.layout) ||
           sets_unread(call, DESCRIPTOR_LAYOUT, given->c.layout) ||
           sets_unread(call, DESCRIPTOR_LAYOUT, given->d.layout);
}

enum verdict describe_lt(const struct lt_arguments *given, struct call *call) {
    const struct blas *blas = call->blas;
    struct descriptor_source from = {blas, given->operation};
    if (!given->handle || !given->operation || !given->a.layout || !given->b.layout ||
        !given->c.layout || !given->d.layout)
        return VERDICT_REFUSED;
    struct matrix a = read_matrix(blas, given->a.layout, OPERATION(TRANSA, int)),
                  b = read_matrix(blas, given->b.layout, OPERATION(TRANSB, int)),
                  d = read_matrix(blas, given->d.layout, 0);
    if (a.transpose < 0 || b.transpose < 0 || d.transpose < 0 || a.rows != d.rows ||
        b.columns != d.columns || a.columns != b.rows || a.batch != d.batch || b.batch != d.batch)
        return VERDICT_ODD_LAYOUT;
    int pointers = OPERATION(POINTER_MODE, int);
    if (pointers > CUBLASLT_POINTER_MODE_DEVICE)
        return VERDICT_ODD_SCALARS;

    struct classic_arguments product = {(cublasHandle_t)given->handle,
                                        (cublasOperation_t)a.transpose,
                                        (cublasOperation_t)b.transpose,
                                        d.rows,
                                        d.columns,
                                        a.columns,
                                        given->alpha,
                                        given->beta,
                                        {given->a.data, (cudaDataType_t)a.type, a.ld, a.stride},
                                        {given->b.data, (cudaDataType_t)b.type, b.ld, b.stride},
                                        {given->d.data, (cudaDataType_t)d.type, d.ld, d.stride},
                                        d.batch,
                                        OPERATION(COMPUTE_TYPE, cublasComputeType_t)};
    enum verdict verdict = describe_product(&product, math_of(blas, given->algo), false, call);
    call->data[GEMM_C] = given->c.data;
    if (!verdict)
        verdict = read_operation(from, d.transpose, call);
    if (verdict)
        return verdict;
    if (has_unknown_attribute(given, call))
        return VERDICT_ODD_ATTRIBUTE;
    if (d.transpose && !make_column_major(call))
        return VERDICT_ODD_LAYOUT;
    verdict = describe_finish(call, pointers == CUBLASLT_POINTER_MODE_HOST);
    if (!verdict && call->gemm.beta != 0 &&
        (!given->c.data ||
         (given->c.layout != given->d.layout && !same_matrix(blas, given->c.layout, &d))))
        return VERDICT_ODD_LAYOUT;
    return verdict;
}
