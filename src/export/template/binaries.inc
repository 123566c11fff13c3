#define TUNED_BINARIES
#include <cuda_runtime_api.h>

@images@
/* Loads a cubin when it is first asked for, for every device and for good. Any thread may call. */
static const void *tuned_binary_kernel(int number) {
    static const void *const cubins[] = {
@cubins@    };
    static const struct place {
        int cubin;
        const char *name;
    } places[] = {
@places@    };
    static cudaLibrary_t libraries[sizeof cubins / sizeof cubins[0]];
    static cudaKernel_t kernels[sizeof places / sizeof places[0]];
    cudaKernel_t kernel = __atomic_load_n(&kernels[number], __ATOMIC_ACQUIRE);
    if (kernel)
        return kernel;
    int cubin = places[number].cubin;
    cudaLibrary_t library = __atomic_load_n(&libraries[cubin], __ATOMIC_ACQUIRE), mine = NULL;
    if (!library) {
        if (cudaLibraryLoadData(&mine, cubins[cubin], NULL, NULL, 0, NULL, NULL, 0))
            return NULL;
        if (__atomic_compare_exchange_n(&libraries[cubin], &library, mine, 0, __ATOMIC_ACQ_REL,
                                        __ATOMIC_ACQUIRE))
            library = mine;
        else
            cudaLibraryUnload(mine);
    }
    if (cudaLibraryGetKernel(&kernel, library, places[number].name))
        return NULL;
    __atomic_store_n(&kernels[number], kernel, __ATOMIC_RELEASE);
    return kernel;
}
