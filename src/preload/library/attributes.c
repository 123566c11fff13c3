#include "preload/library/attributes.h"

#include <string.h>

#include "base/integer.h"
#include "preload/library/blas.h"

/* Those that describe_lt.c reads, or that count only for an epilogue or a mode that it refuses. */
static bool is_understood(enum descriptor_kind kind, int number) {
    if (kind == DESCRIPTOR_LAYOUT)
        return number <= LAYOUT_BATCH_MODE;
    return number <= CUBLASLT_MATMUL_DESC_SM_COUNT_TARGET ||
           (number >= CUBLASLT_MATMUL_DESC_A_SCALE_POINTER &&
            number <= CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE) ||
           number == CUBLASLT_MATMUL_DESC_A_SCALE_MODE ||
           number == CUBLASLT_MATMUL_DESC_B_SCALE_MODE;
}

/* Returns the attribute's size, or 0 if there is none. With 0 bytes, only the size is asked for. */
static size_t get(const struct blas *blas, enum descriptor_kind kind, void *descriptor, int number,
                  void *value, size_t bytes) {
    size_t size = 0;
    cublasStatus_t failure =
        kind == DESCRIPTOR_LAYOUT
            ? blas->cublasLtMatrixLayoutGetAttribute(
                  descriptor, (cublasLtMatrixLayoutAttribute_t)number, value, bytes, &size)
            : blas->cublasLtMatmulDescGetAttribute(
                  descriptor, (cublasLtMatmulDescAttributes_t)number, value, bytes, &size);
    return failure ? 0 : size;
}

/* One that is too large to keep cannot be read later either, and so always counts as set. */
static void learn(struct blas *blas, enum descriptor_kind kind, void *fresh) {
    struct attribute_defaults *unread = &blas->unread[kind];
    for (int number = 0; number < ATTRIBUTE_NUMBERS; number++) {
        size_t bytes = is_understood(kind, number) ? 0 : get(blas, kind, fresh, number, NULL, 0);
        if (!bytes)
            continue;
        struct attribute_default *it = &unread->at[unread->count++];
        *it = (struct attribute_default){number, LESSER(bytes, sizeof it->value)};
        get(blas, kind, fresh, number, it->value, it->bytes);
    }
}

bool attributes_learn(struct blas *blas) {
    cublasLtMatmulDesc_t operation;
    cublasLtMatrixLayout_t layout;
    if (blas->cublasLtMatmulDescCreate(&operation, CUBLAS_COMPUTE_32F, CUDA_R_32F))
        return false;
    learn(blas, DESCRIPTOR_OPERATION, operation);
    blas->cublasLtMatmulDescDestroy(operation);
    if (blas->cublasLtMatrixLayoutCreate(&layout, CUDA_R_32F, 1, 1, 1))
        return false;
    learn(blas, DESCRIPTOR_LAYOUT, layout);
    blas->cublasLtMatrixLayoutDestroy(layout);
    return true;
}

int attributes_find_set(const struct blas *blas, enum descriptor_kind kind, void *descriptor) {
    for (int i = 0; i < blas->unread[kind].count; i++) {
        const struct attribute_default *it = &blas->unread[kind].at[i];
        unsigned char value[sizeof it->value];
        if (get(blas, kind, descriptor, it->number, value, it->bytes) != it->bytes ||
            memcmp(value, it->value, it->bytes) != 0)
            return it->number;
    }
    return -1;
}
