#include "device/cuda/cublas_loader.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

#include "device/cublas_copy.h"

struct cublas_functions cublas;

#define QUOTED(symbol) #symbol
#define SYMBOL(name) {QUOTED(name), offsetof(struct cublas_functions, name)},
static const struct cublas_symbol {
    const char *name;
    size_t offset;
} symbols[] = {CUBLAS_FUNCTIONS(SYMBOL)};

static struct {
    bool loaded;
    struct error failure;
    const char *path;
} outcome = {.path = ""};

static bool resolve(void *blas, void *lt, const struct cublas_copy *copy, struct error *error) {
    for (const struct cublas_symbol *symbol = symbols; symbol < symbols + COUNT_OF(symbols);
         symbol++) {
        bool in_lt = text_starts_with(symbol->name, "cublasLt");
        void *address = dlsym(in_lt ? lt : blas, symbol->name);
        if (!address)
            return error_set(error, "%s lacks %s; kernrank needs cuBLAS 12 or later",
                             in_lt ? copy->lt : copy->blas, symbol->name);
        memcpy((char *)&cublas + symbol->offset, &address, sizeof address);
    }
    /* Asked of libcublas, this is answered by the libcublasLt that it was given. */
    void *own = dlsym(lt, "cublasLtGetVersion"), *used = dlsym(blas, "cublasLtGetVersion");
    Dl_info info;
    if (used && used != own && dladdr(used, &info))
        return error_set(error, "%s uses %s in place of %s", copy->blas, info.dli_fname, copy->lt);
    if (dladdr(own, &info))
        outcome.path = info.dli_fname;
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
    outcome.loaded = load(getenv(CUBLAS_COPY_VARIABLE), &outcome.failure) ||
                     error_prefix(&outcome.failure, "cuBLAS does not load");
}

static bool is_loaded(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_once);
    return outcome.loaded;
}

bool loader_open(struct error *error) {
    return is_loaded() || error_set(error, "%s", outcome.failure.text);
}

struct label loader_version(void) {
    struct label label = {""};
    size_t version = is_loaded() ? cublas.cublasLtGetVersion() : 0;
    if (version)
        TEXT_FORMAT(label.text, "%zu.%zu.%zu", version / 10000, version / 100 % 100, version % 100);
    return label;
}

const char *loader_path(void) {
    return is_loaded() ? outcome.path : "";
}
