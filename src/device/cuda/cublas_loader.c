#include "device/cuda/cublas_loader.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

#include "device/cublas_copy.h"
#include "device/devices.h"

struct cublas_functions cublas;

#define QUOTED(symbol) #symbol
#define SYMBOL(name) {QUOTED(name), (void *)&cublas.name},
static const struct cublas_symbol {
    const char *name;
    void *pointer; /* its place in the table */
} symbols[] = {CUBLAS_FUNCTIONS(SYMBOL)};

static struct error failure; /* empty if the libraries are loaded */
static const char *lt_path = "";

static bool resolve(void *blas, void *lt, const struct cublas_copy *copy, struct error *error) {
    for (const struct cublas_symbol *symbol = symbols; symbol < symbols + COUNT_OF(symbols);
         symbol++) {
        bool in_lt = text_starts_with(symbol->name, "cublasLt");
        void *address = dlsym(in_lt ? lt : blas, symbol->name);
        if (!address)
            return error_set(error, "%s lacks %s; kernrank needs cuBLAS 12 or later",
                             in_lt ? copy->lt : copy->blas, symbol->name);
        memcpy(symbol->pointer, &address, sizeof address);
    }
    void *newer = dlsym(blas, "cublasGemmGroupedBatchedEx_64");
    memcpy((void *)&cublas.cublasGemmGroupedBatchedEx_64, (const void *)&newer, sizeof newer);
    /* Asked of libcublas, this is answered by the libcublasLt that it was given. */
    void *own = dlsym(lt, "cublasLtGetVersion"), *used = dlsym(blas, "cublasLtGetVersion");
    Dl_info info;
    if (used && used != own && dladdr(used, &info))
        return error_set(error, "%s uses %s in place of %s", copy->blas, info.dli_fname, copy->lt);
    if (dladdr(own, &info))
        lt_path = info.dli_fname;
    return true;
}

static bool load(const char *place, struct error *error) {
    struct cublas_copy copy;
    TEXT_FORMAT(copy.blas, "libcublas.so.%d", CUBLAS_VER_MAJOR);
    TEXT_FORMAT(copy.lt, "libcublasLt.so.%d", CUBLAS_VER_MAJOR);
    if (place && *place && !cublas_copy_find(place, CUBLAS_VER_MAJOR, &copy, error))
        return error_prefix(error, "$" CUBLAS_COPY_VARIABLE);
    /* libcublas needs libcublasLt by name, and takes one that is loaded before any on the path. */
    void *lt = dlopen(copy.lt, RTLD_NOW), *blas = lt ? dlopen(copy.blas, RTLD_NOW) : NULL;
    return blas ? resolve(blas, lt, &copy, error)
                : error_set(error, "%s; --cublas DIR names a copy", dlerror());
}

static void load_once(void) {
    if (!load(getenv(CUBLAS_COPY_VARIABLE), &failure))
        error_prefix(&failure, "cuBLAS does not load");
}

bool loader_open(struct error *error) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_once);
    return !failure.text[0] || error_set(error, "%s", failure.text);
}

struct label loader_version(void) {
    struct label label = {""};
    struct error ignored;
    size_t version = loader_open(&ignored) ? cublas.cublasLtGetVersion() : 0;
    if (version)
        TEXT_FORMAT(label.text, "%zu.%zu.%zu", version / 10000, version / 100 % 100, version % 100);
    return label;
}

bool gpus_describe_cublas(struct strbuf *out, struct error *error) {
    if (!loader_open(error))
        return false;
    strbuf_printf(out, "%s (%s)", loader_version().text, lt_path);
    return true;
}

struct cublas_handles *cublas_handles_get(struct gpu *gpu, struct error *error) {
    if (gpu->cublas)
        return gpu->cublas;
    if (!loader_open(error))
        return NULL;
    struct cublas_handles made = {.functions = RUNTIME_CUBLASLT_IN(cublas.)};
    cublasStatus_t status = cublas.cublasCreate(&made.blas);
    if (status == CUBLAS_STATUS_SUCCESS)
        status = cublas.cublasSetStream(made.blas, gpu->stream);
    if (status == CUBLAS_STATUS_SUCCESS)
        status = cublas.cublasLtCreate(&made.lt);
    if (status == CUBLAS_STATUS_SUCCESS &&
        cudaMalloc((void **)&made.scales, sizeof(float[2][FP8_SCALE_STEP])) != cudaSuccess)
        status = CUBLAS_STATUS_ALLOC_FAILED;
    if (status == CUBLAS_STATUS_SUCCESS)
        return gpu->cublas = xmemdup(&made, sizeof made);
    error_set(error, "cuBLAS does not start: %s", cublas.cublasGetStatusString(status));
    return NULL;
}
