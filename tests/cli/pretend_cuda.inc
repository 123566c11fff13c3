/* C source for test_export_calls.py: calls an exported header as each line of standard input says,
 * in words KEY=VALUE, and prints what reaches CUDA and cuBLASLt. Only the latter's descriptors are
 * real. Addresses are made up: A is at 0x1000000, B at 0x2000000, and so on. */
#include <stdio.h>
#include <stdlib.h>

#include "tuned.h"

static char line[512] = " ";

static double real(const char *key, double otherwise) {
    char word[32];
    snprintf(word, sizeof word, " %s=", key);
    return strstr(line, word) ? strtod(strstr(line, word) + strlen(word), NULL) : otherwise;
}
#define NUMBER(key, otherwise) ((int64_t)real(key, (double)(otherwise)))
#define PLACE(number) ((char *)(uintptr_t)((number) * 0x1000000 + NUMBER("offset", 0)))
#define HEX(pointer) ((unsigned long)(uintptr_t)(pointer))

cudaError_t cudaGetDevice(int *device) { return *device = 0, cudaSuccess; }
static cudaError_t last_error;
cudaError_t cudaGetLastError(void) { return last_error; }
const char *cudaGetErrorString(cudaError_t error) { return error ? "a CUDA error" : "none"; }
cudaError_t cudaFree(void *memory) { return cudaSuccess; }
cudaError_t cudaMemset(void *memory, int byte, size_t bytes) { return cudaSuccess; }
cudaError_t cudaStreamSynchronize(cudaStream_t stream) { return cudaSuccess; }
cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind) {
    return cudaSuccess;
}
cudaError_t cudaMalloc(void **memory, size_t bytes) {
    *memory = (void *)(uintptr_t)(bytes == TUNED_WORKSPACE_BYTES ? 0x10000000 : 0x20000000);
    return cudaSuccess;
}
cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *properties, int device) {
    *properties = (struct cudaDeviceProp){.major = 9, .multiProcessorCount = (int)NUMBER("sms", 132)};
    snprintf(properties->name, sizeof properties->name, "NVIDIA H%d", (int)NUMBER("gpu", 200));
    return cudaSuccess;
}
cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *attributes, const void *kernel) {
    attributes->maxDynamicSharedSizeBytes = 48 << 10;
    return (cudaError_t)NUMBER("load_error", 0);
}
cudaError_t cudaFuncSetAttribute(const void *kernel, enum cudaFuncAttribute which, int value) {
    return cudaSuccess;
}
cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *config, const void *kernel, void **words) {
    printf("launch block=%u attributes=%u", config->blockDim.x, config->numAttrs);
    for (int i = 0; i < NUMBER("words", strstr(line, "shape=") ? 5 : 7); i++)
        printf(" %lx", HEX(*(void **)words[i]));
    if (NUMBER("grids", 0))
        printf(" blocks=%u", config->gridDim.x * config->gridDim.y * config->gridDim.z);
#ifndef KERNEL_AT
    printf(" %s", (const char *)kernel);
#endif
    printf("; ");
    return (cudaError_t)NUMBER("launch_error", 0);
}
#ifdef KERNEL_AT
const void *KERNEL_AT(int number) { return line + number; }
#endif

#ifdef LACKS_ARCH
int LACKS_ARCH(void) { return (int)NUMBER("plain", 0); }
#endif

static int device_was_set;
cudaError_t cudaSetDevice(int device) { return device_was_set = 1, cudaSuccess; }
static unsigned encode_map(void *map, unsigned type, uint32_t rank, void *address,
                           const uint64_t *sizes, const uint64_t *steps, const uint32_t *box,
                           const uint32_t *ones, unsigned a, unsigned b, unsigned c, unsigned d) {
    if (NUMBER("no_context", 0) && !device_was_set)
        return cudaErrorDeviceUninitialized;
    return printf("map %lx %lux%lu %lu; ", HEX(address), sizes[0], sizes[1], steps[0]), 0;
}
cudaError_t cudaGetDriverEntryPointByVersion(const char *name, void **function, unsigned version,
                                             unsigned long long flags,
                                             enum cudaDriverEntryPointQueryResult *status) {
    return *function = strcmp(name, "cuTensorMapEncodeTiled") ? NULL : (void *)encode_map, cudaSuccess;
}

/* A library is its image, and a kernel its name. */
cudaError_t cudaLibraryLoadData(cudaLibrary_t *library, const void *image, enum cudaJitOption *a,
                                void **b, unsigned c, enum cudaLibraryOption *d, void **e,
                                unsigned f) {
    if (NUMBER("no_image", 0) || memcmp(image, "\177ELF", 4) != 0)
        return last_error = cudaErrorNoKernelImageForDevice;
    printf("load; ");
    return *library = (cudaLibrary_t)image, cudaSuccess;
}
cudaError_t cudaLibraryUnload(cudaLibrary_t library) { return cudaSuccess; }
cudaError_t cudaLibraryGetKernel(cudaKernel_t *kernel, cudaLibrary_t library, const char *name) {
    return *kernel = (cudaKernel_t)name, cudaSuccess;
}

size_t cublasLtGetVersion(void) { return (size_t)NUMBER("version", 130100); }
cublasStatus_t cublasLtCreate(cublasLtHandle_t *handle) { return *handle = NULL, 0; }
cublasStatus_t cublasLtMatmulAlgoCapGetAttribute(const cublasLtMatmulAlgo_t *algo,
                                                 cublasLtMatmulAlgoCapAttributes_t which,
                                                 void *value, size_t bytes, size_t *written) {
    return *(uint32_t *)value = 16, 0;
}
cublasStatus_t cublasLtMatmulAlgoCheck(cublasLtHandle_t handle, cublasLtMatmulDesc_t operation,
                                       cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b,
                                       cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d,
                                       const cublasLtMatmulAlgo_t *algo,
                                       cublasLtMatmulHeuristicResult_t *result) {
    result->workspaceSize = (size_t)NUMBER("needs", 0);
    return (cublasStatus_t)NUMBER("refuses", 0);
}
cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t handle,
                                              cublasLtMatmulDesc_t operation,
                                              cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b,
                                              cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d,
                                              cublasLtMatmulPreference_t wishes, int wanted,
                                              cublasLtMatmulHeuristicResult_t *found, int *count) {
    *found = (cublasLtMatmulHeuristicResult_t){.algo = {{[7] = 999}}};
    return *count = (int)NUMBER("heuristics", 1), 0;
}

static void print_matrix(const void *data, cublasLtMatrixLayout_t layout) {
    static const cublasLtMatrixLayoutAttribute_t which[] = {
        CUBLASLT_MATRIX_LAYOUT_ROWS, CUBLASLT_MATRIX_LAYOUT_COLS, CUBLASLT_MATRIX_LAYOUT_LD,
        CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET};
    printf(" %lx", HEX(data));
    for (int i = 0; i < 4; i++) {
        int64_t value = -1;
        size_t written;
        cublasLtMatrixLayoutGetAttribute(layout, which[i], &value, sizeof value, &written);
        printf(":%ld", (long)value);
    }
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t handle, cublasLtMatmulDesc_t operation,
                              const void *alpha, const void *a, cublasLtMatrixLayout_t a_layout,
                              const void *b, cublasLtMatrixLayout_t b_layout, const void *beta,
                              const void *c, cublasLtMatrixLayout_t c_layout, void *d,
                              cublasLtMatrixLayout_t d_layout, const cublasLtMatmulAlgo_t *algo,
                              void *workspace, size_t workspace_bytes, cudaStream_t stream) {
    int32_t epilogue = 0;
    uint32_t factor;
    size_t written;
    memcpy(&factor, alpha, sizeof factor);
    cublasLtMatmulDescGetAttribute(operation, CUBLASLT_MATMUL_DESC_EPILOGUE, &epilogue,
                                   sizeof epilogue, &written);
    printf("matmul algo=%d alpha=%x epilogue=%d", (int)algo->data[7], factor, epilogue);
    print_matrix(a, a_layout);
    print_matrix(b, b_layout);
    print_matrix(d, d_layout);
    static const int of_scales[] = {17, 18, 31, 32, 25}; /* pointers, modes and fast accumulation */
    for (int i = 0; i < 5 && NUMBER("scaling", 0); i++) {
        unsigned long value = 0;
        cublasLtMatmulDescGetAttribute(operation, (cublasLtMatmulDescAttributes_t)of_scales[i], &value,
                                       i < 2 ? 8 : i < 4 ? 4 : 1, &written);
        printf(" %lx", value);
    }
    printf("; ");
    return (int64_t)algo->data[7] == NUMBER("breaks", -1) ? CUBLAS_STATUS_NOT_SUPPORTED : 0;
}

static enum tuned_route run(struct tuned_context *context) {
    int64_t shape[] = {NUMBER("shape", 0), 512};
#ifdef PRELU_KIND
    if (NUMBER("prelu", 0))
        return tuned_prelu(context, PRELU_KIND, 2, (const int64_t[]){shape[0], NUMBER("prelu", 0)},
                           PLACE(1), PLACE(2), PLACE(3), NULL);
#endif
#ifdef ROW_KINDS
    enum tuned_kind kind = (enum tuned_kind)NUMBER("kind", 0);
    switch (NUMBER("entry", 0)) {
    case 1:
        return tuned_softmax(context, kind, 2, shape, PLACE(1), PLACE(2), NULL);
    case 2:
        return tuned_softmax_backward(context, kind, 2, shape, PLACE(1), PLACE(2), PLACE(3), NULL);
    case 3:
        return tuned_norm(context, kind, 2, shape, PLACE(1), PLACE(2), PLACE(3), PLACE(4), PLACE(5),
                          PLACE(6), NULL);
    case 4:
        return tuned_norm_backward(context, kind, 2, shape, PLACE(1), PLACE(2), PLACE(3), PLACE(4),
                                   PLACE(5), PLACE(6), PLACE(7), NULL);
    case 5:
        return tuned_topk(context, kind, 2, shape, PLACE(1), PLACE(2), PLACE(3), NULL);
    case 6:
        return tuned_grouped(context, kind, 8, shape[0], 512, PLACE(1), PLACE(2), PLACE(3),
                             (void *)PLACE(4), (void *)PLACE(5), (void *)PLACE(6), NULL);
    }
#endif
    if (shape[0])
        return tuned_reduce(context, TUNED_REDUCE_SUM_AXES_1_F32, 2, shape, PLACE(1), PLACE(2),
                            NULL, NULL);
    struct tuned_gemm_problem g =
        tuned_gemm_of((enum tuned_types)NUMBER("types", TUNED_TYPES_BF16), 'T', 'n',
                      NUMBER("m", 4096), NUMBER("n", 0), NUMBER("k", 4096));
    g.order = (enum tuned_order)NUMBER("order", g.order);
    g.epilogue = (enum tuned_epilogue)NUMBER("epilogue", g.epilogue);
    g.batch = NUMBER("batch", g.batch);
    g.lda = NUMBER("lda", g.lda);
    g.alpha = real("alpha", g.alpha);
    g.beta = real("beta", g.beta);
    g.math = (enum tuned_math)NUMBER("math", g.math);
    g.scale_a = real("scale_a", g.scale_a);
    g.bias = PLACE(4);
    g.weights = PLACE(5);
    g.scaling = (enum tuned_scaling)NUMBER("scaling", g.scaling);
    g.accumulate = (enum tuned_accumulate)NUMBER("fast", g.accumulate);
    g.a_scales = PLACE(6);
    g.b_scales = PLACE(7);
    return tuned_gemm(context, &g, PLACE(1), PLACE(2), PLACE(3), NULL);
}

int main(void) {
    static const char *const routes[] = {"exact", "nearest", "heuristic", "miss", "failed"};
    while (fgets(line + 1, sizeof line - 1, stdin)) {
        struct tuned_context context;
        if (tuned_open_with(&context, NULL, (size_t)NUMBER("workspace", TUNED_WORKSPACE_BYTES)))
            return 1;
        enum tuned_route route = run(&context);
        printf("%s: %s\n", routes[route], context.reason ? context.reason : context.candidate);
        tuned_close(&context);
    }
    return 0;
}
