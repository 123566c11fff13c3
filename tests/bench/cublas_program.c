/* An ordinary user of cuBLAS, for applications.py. Each argument names a part to run:
 *
 *   check   two threads on two streams make every call and check the answers
 *   time    GPU and wall time of a step that makes each call once
 *   host    what a preloaded library adds to the host's time for a call
 *
 * Figures are printed as lines of JSON. Any failure ends the program with status 1. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* for dlvsym */
#endif
#include <cublasLt.h>
#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <dlfcn.h>
#include <math.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define MUST(call) must((int)(call), #call)

enum { WORKSPACE_BYTES = 32 << 20, THREADS = 2, SAMPLES = 1024, ROUNDS = 301 };
enum entry { SGEMM, SGEMM_BATCHED, GEMM_EX, GEMM_EX_BATCHED, LT_WITH_BIAS }; /* f32, then bf16 */
enum operand { A, B, C, BIAS, OPERANDS };

struct shape {
    enum entry entry;
    bool ta;
    int m, n, k, batch;
    float alpha, beta;
    bool scalars_on_device;
};

static const struct shape shapes[] = {
    {SGEMM, false, 512, 8, 32768, 1, 0.5F, 0},
    {SGEMM, true, 2560, 64, 2560, 1, 1, 1.5F},
    {SGEMM_BATCHED, false, 128, 128, 64, 96, 1, 0},
    {GEMM_EX, false, 35, 8457, 2560, 1, -1, 0.5F},
    {GEMM_EX, true, 4096, 1, 4096, 1, 2, 0, true},
    {GEMM_EX_BATCHED, true, 197, 197, 64, 96, 0.125F, 0},
    {LT_WITH_BIAS, true, 4096, 16, 4096, 1, 1, 0},
    {LT_WITH_BIAS, true, 5003, 512, 768, 1, 1, 0},
};
enum { SHAPES = sizeof shapes / sizeof *shapes };

struct call {
    struct shape shape;
    uint64_t seed;
    void *operands[OPERANDS], *output;
    float *scalars;
    cublasLtMatmulDesc_t operation;
    cublasLtMatrixLayout_t layouts[3];
    cublasLtMatmulHeuristicResult_t heuristic;
};

/* What one thread owns. */
struct lane {
    cudaStream_t stream;
    cublasHandle_t blas;
    cublasLtHandle_t lt;
    void *workspace;
    __typeof__(cublasGemmEx) *gemm_ex;
    __typeof__(cublasLtMatmul) *lt_matmul;
    struct call calls[SHAPES];
    double worst_error;
};

static pthread_barrier_t together;

static void must(int status, const char *what) {
    if (status) {
        fprintf(stderr, "%s: status %d\n", what, status);
        exit(1);
    }
}

static double now_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *values) {
    qsort(values, ROUNDS, sizeof *values, ascending);
    return values[ROUNDS / 2];
}

static uint64_t scramble(uint64_t x) {
    x = (x ^ x >> 31) * 0x9e3779b97f4a7c15;
    return (x ^ x >> 29) * 0xd1342543de82ef95;
}

static size_t element_bytes(const struct shape *shape) {
    return shape->entry <= SGEMM_BATCHED ? 4 : 2;
}

static size_t count_of(const struct shape *shape, enum operand operand) {
    size_t m = (size_t)shape->m, n = (size_t)shape->n, k = (size_t)shape->k;
    return (size_t[]){m * k, k * n, m * n, m}[operand] * (size_t)shape->batch;
}

/* In [-1, 1), with as many bits as the type holds. Where beta is 0, C must not be read. */
static float input(const struct call *call, enum operand operand, size_t index) {
    uint64_t bits = scramble((call->seed * OPERANDS + operand) << 32 | index);
    if (operand == C && call->shape.beta == 0)
        return NAN;
    return element_bytes(&call->shape) == 4 ? (float)(bits >> 40) / 0x1p23F - 1
                                            : (float)(bits >> 56) / 0x1p7F - 1;
}

/* A bf16 is the upper half of a float, which is its second on the hosts that CUDA runs on. */
static void *upload(const struct call *call, enum operand operand) {
    size_t count = count_of(&call->shape, operand), size = element_bytes(&call->shape);
    char *host = malloc(count * size);
    void *device;
    for (size_t i = 0; i < count; i++) {
        float value = input(call, operand, i);
        memcpy(host + i * size, (char *)&value + 4 - size, size);
    }
    MUST(cudaMalloc(&device, count * size));
    MUST(cudaMemcpy(device, host, count * size, cudaMemcpyHostToDevice));
    free(host);
    return device;
}

static double element(const char *data, size_t size, size_t index) {
    float value = 0;
    memcpy((char *)&value + 4 - size, data + index * size, size);
    return value;
}

static void describe_for_lt(const struct lane *lane, struct call *call) {
    const struct shape *s = &call->shape;
    const int sides[3][2] = {{s->k, s->m}, {s->k, s->n}, {s->m, s->n}};
    cublasOperation_t transposed = CUBLAS_OP_T;
    cublasLtEpilogue_t epilogue = CUBLASLT_EPILOGUE_BIAS;
    cublasLtMatmulPreference_t preference;
    size_t bytes = WORKSPACE_BYTES;
    int found = 0;
    MUST(cublasLtMatmulDescCreate(&call->operation, CUBLAS_COMPUTE_32F, CUDA_R_32F));
    MUST(cublasLtMatmulDescSetAttribute(call->operation, CUBLASLT_MATMUL_DESC_TRANSA, &transposed,
                                        sizeof transposed));
    MUST(cublasLtMatmulDescSetAttribute(call->operation, CUBLASLT_MATMUL_DESC_EPILOGUE, &epilogue,
                                        sizeof epilogue));
    MUST(cublasLtMatmulDescSetAttribute(call->operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER,
                                        &call->operands[BIAS], sizeof(void *)));
    for (int i = A; i <= C; i++)
        MUST(cublasLtMatrixLayoutCreate(&call->layouts[i], CUDA_R_16BF, (uint64_t)sides[i][0],
                                        (uint64_t)sides[i][1], sides[i][0]));
    MUST(cublasLtMatmulPreferenceCreate(&preference));
    MUST(cublasLtMatmulPreferenceSetAttribute(preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                                              &bytes, sizeof bytes));
    MUST(cublasLtMatmulAlgoGetHeuristic(lane->lt, call->operation, call->layouts[A],
                                        call->layouts[B], call->layouts[C], call->layouts[C],
                                        preference, 1, &call->heuristic, &found));
    MUST(found != 1);
    cublasLtMatmulPreferenceDestroy(preference);
}

static struct call call_new(const struct lane *lane, struct shape shape, uint64_t seed) {
    struct call call = {shape, seed};
    const float scalars[] = {shape.alpha, shape.beta};
    for (enum operand operand = A; operand < OPERANDS; operand++)
        call.operands[operand] = upload(&call, operand);
    call.output = upload(&call, C);
    MUST(cudaMalloc((void **)&call.scalars, sizeof scalars));
    MUST(cudaMemcpy(call.scalars, scalars, sizeof scalars, cudaMemcpyHostToDevice));
    MUST(cudaDeviceSynchronize());
    if (shape.entry == LT_WITH_BIAS)
        describe_for_lt(lane, &call);
    return call;
}

static void lane_open(struct lane *lane, uint64_t number) {
    *lane = (struct lane){.gemm_ex = cublasGemmEx, .lt_matmul = cublasLtMatmul};
    MUST(cudaStreamCreateWithFlags(&lane->stream, cudaStreamNonBlocking));
    MUST(cublasCreate(&lane->blas));
    MUST(cublasSetStream(lane->blas, lane->stream));
    MUST(cublasLtCreate(&lane->lt));
    MUST(cudaMalloc(&lane->workspace, WORKSPACE_BYTES));
    for (size_t i = 0; i < SHAPES; i++)
        lane->calls[i] = call_new(lane, shapes[i], number * SHAPES + i);
}

static cublasStatus_t enqueue(const struct lane *lane, const struct call *call) {
    const struct shape *s = &call->shape;
    const float *alpha = s->scalars_on_device ? call->scalars : &s->alpha;
    const float *beta = s->scalars_on_device ? call->scalars + 1 : &s->beta;
    const void *a = call->operands[A], *b = call->operands[B];
    void *c = call->output;
    cublasOperation_t ta = s->ta ? CUBLAS_OP_T : CUBLAS_OP_N, tb = CUBLAS_OP_N;
    cudaDataType_t type = CUDA_R_16BF;
    int m = s->m, n = s->n, k = s->k, lda = s->ta ? k : m;
    cublasSetPointerMode(lane->blas, s->scalars_on_device ? CUBLAS_POINTER_MODE_DEVICE
                                                          : CUBLAS_POINTER_MODE_HOST);
    switch (s->entry) {
    case SGEMM:
        return cublasSgemm(lane->blas, ta, tb, m, n, k, alpha, a, lda, b, k, beta, c, m);
    case SGEMM_BATCHED:
        return cublasSgemmStridedBatched(lane->blas, ta, tb, m, n, k, alpha, a, lda, m * k, b, k,
                                         k * n, beta, c, m, m * n, s->batch);
    case GEMM_EX:
        return lane->gemm_ex(lane->blas, ta, tb, m, n, k, alpha, a, type, lda, b, type, k, beta, c,
                             type, m, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
    case GEMM_EX_BATCHED:
        return cublasGemmStridedBatchedEx(lane->blas, ta, tb, m, n, k, alpha, a, type, lda, m * k,
                                          b, type, k, k * n, beta, c, type, m, m * n, s->batch,
                                          CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
    default: /* the only one whose output is not C */
        return lane->lt_matmul(lane->lt, call->operation, alpha, a, call->layouts[A], b,
                               call->layouts[B], beta, call->operands[C], call->layouts[C], c,
                               call->layouts[C], &call->heuristic.algo, lane->workspace,
                               WORKSPACE_BYTES, lane->stream);
    }
}

static double expected(const struct call *call, size_t index) {
    const struct shape *s = &call->shape;
    size_t m = (size_t)s->m, n = (size_t)s->n, k = (size_t)s->k;
    size_t row = index % m, column = index / m, a = column / n * m * k;
    double sum = 0;
    for (size_t i = 0; i < k; i++)
        sum += (double)input(call, A, a + (s->ta ? row * k + i : i * m + row)) *
               input(call, B, column * k + i);
    return s->alpha * sum + (s->beta != 0 ? s->beta * input(call, C, index) : 0) +
           (s->entry == LT_WITH_BIAS ? input(call, BIAS, row) : 0);
}

/* The largest error of some elements, the first and last among them, as a share of a typical
 * element. Infinite if any element at all is not finite. */
static double error_of(const struct call *call, const char *output, uint64_t seed) {
    size_t count = count_of(&call->shape, C), size = element_bytes(&call->shape);
    double worst = 0;
    for (size_t i = 0; i < count; i++)
        if (!isfinite(element(output, size, i)))
            return INFINITY;
    for (size_t i = 0; count && i < SAMPLES; i++) {
        size_t index = i < 2 ? i * (count - 1) : (scramble(seed << 32 | i) >> 16) % count;
        worst = fmax(worst, fabs(element(output, size, index) - expected(call, index)));
    }
    return worst / (fabsf(call->shape.alpha) * sqrt(call->shape.k) / 3);
}

static void check_call(struct lane *lane, const struct call *call, uint64_t seed) {
    const struct shape *s = &call->shape;
    size_t bytes = count_of(s, C) * element_bytes(s);
    char *output = malloc(bytes);
    pthread_barrier_wait(&together);
    for (int repeat = 0; repeat < 8; repeat++) {
        MUST(cudaMemcpyAsync(call->output, call->operands[C], bytes, cudaMemcpyDeviceToDevice,
                             lane->stream));
        MUST(enqueue(lane, call));
    }
    MUST(cudaMemcpyAsync(output, call->output, bytes, cudaMemcpyDeviceToHost, lane->stream));
    MUST(cudaStreamSynchronize(lane->stream));
    /* Rounding the inputs of an f32 product to tf32 would give 1e-3. */
    double error = error_of(call, output, seed), allowed = element_bytes(s) == 4 ? 1e-4 : 5e-2;
    if (error > allowed)
        fprintf(stderr, "WRONG: %dx%dx%d is off by %.2g\n", s->m, s->n, s->k, error);
    lane->worst_error = fmax(lane->worst_error, error / allowed);
    free(output);
}

static void *check_lane(void *lane) {
    for (size_t i = 0; i < 3 * SHAPES; i++)
        check_call(lane, &((struct lane *)lane)->calls[i % SHAPES], i);
    return NULL;
}

static void check(struct lane *first) {
    static struct lane second;
    pthread_t thread;
    lane_open(&second, 1);
    MUST(pthread_barrier_init(&together, NULL, THREADS));
    MUST(pthread_create(&thread, NULL, check_lane, &second));
    check_lane(first);
    MUST(pthread_join(thread, NULL));
    first->worst_error = fmax(first->worst_error, second.worst_error);
    MUST(first->worst_error > 1);
}

/* A step is timed behind another that is not, so that the host is ahead of the GPU. */
static void time_steps(const struct lane *lane) {
    double gpu_us[ROUNDS], wall_us[ROUNDS];
    cudaEvent_t ends[2];
    MUST(cudaEventCreate(&ends[0]) || cudaEventCreate(&ends[1]));
    for (int round = 0; round < ROUNDS; round++) {
        double start_us = now_us();
        float ms;
        for (int step = 0; step < 2; step++) {
            for (size_t i = 0; i < SHAPES; i++)
                MUST(enqueue(lane, &lane->calls[i]));
            MUST(cudaEventRecord(ends[step], lane->stream));
        }
        MUST(cudaStreamSynchronize(lane->stream));
        wall_us[round] = (now_us() - start_us) / 2;
        MUST(cudaEventElapsedTime(&ms, ends[0], ends[1]));
        gpu_us[round] = ms * 1e3;
    }
    printf("{\"workload\": \"c\", \"gpu_us\": %.2f, \"gemm_us\": %.2f, \"wall_us\": %.2f, "
           "\"errors\": {\"share of the tolerance\": %.3g}}\n",
           median(gpu_us), median(gpu_us), median(wall_us), lane->worst_error);
}

/* Of a burst that is short enough never to fill the stream's queue. */
static double host_us(const struct lane *lane, const struct call *call) {
    enum { BURST = 50 };
    MUST(cudaStreamSynchronize(lane->stream));
    double start_us = now_us();
    for (int i = 0; i < BURST; i++)
        MUST(enqueue(lane, call));
    return (now_us() - start_us) / BURST;
}

/* The library's own function, whatever is preloaded. */
static void find_direct(const char *library, const char *name, void *function) {
    char file[64];
    snprintf(file, sizeof file, "lib%s.so.%d", library, CUBLAS_VER_MAJOR);
    void *handle = dlopen(file, RTLD_NOW | RTLD_NOLOAD);
    void *symbol = handle ? dlvsym(handle, name, file) : NULL;
    MUST(symbol == NULL);
    memcpy(function, &symbol, sizeof symbol);
}

/* Both ways take turns in one process: a call's cost varies more between runs than they differ. */
static void time_host(const struct lane *lane, const struct call *call) {
    const struct shape *s = &call->shape;
    struct lane ways[2] = {*lane, *lane};
    double direct_us[ROUNDS], added_us[ROUNDS];
    find_direct("cublas", "cublasGemmEx", &ways[0].gemm_ex);
    find_direct("cublasLt", "cublasLtMatmul", &ways[0].lt_matmul);
    for (int round = 0; round < ROUNDS; round++) {
        double us[2];
        for (int turn = round; turn < round + 2; turn++)
            us[turn % 2] = host_us(&ways[turn % 2], call);
        direct_us[round] = us[0];
        added_us[round] = us[1] - us[0];
    }
    printf("{\"call\": \"%s, %dx%dx%d\", \"direct_us\": %.3f, \"added_us\": %.3f}\n",
           s->entry == GEMM_EX ? "cublasGemmEx" : "cublasLtMatmul", s->m, s->n, s->k,
           median(direct_us), median(added_us));
}

/* The tiny call is never recorded, so it has no winner. */
static void time_entry_on_host(const struct lane *lane, enum entry entry) {
    struct call tiny = call_new(lane, (struct shape){entry, true, 16, 16, 16, 1, 1, 0}, 0);
    time_host(lane, &tiny);
    for (size_t i = 0; i < SHAPES; i++)
        if (shapes[i].entry == entry && !shapes[i].scalars_on_device)
            time_host(lane, &lane->calls[i]);
}

int main(int argc, char **argv) {
    static struct lane lane;
    lane_open(&lane, 0);
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "check") == 0) {
            check(&lane);
        } else if (strcmp(argv[i], "time") == 0) {
            time_steps(&lane);
        } else {
            MUST(strcmp(argv[i], "host"));
            time_entry_on_host(&lane, GEMM_EX);
            time_entry_on_host(&lane, LT_WITH_BIAS);
        }
    }
    return 0;
}
