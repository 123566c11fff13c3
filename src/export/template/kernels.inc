/* ---- The kernels, each specialised to one problem or range ---- */

#if !defined(__CUDACC__) || @lacks_sources@
@binaries.inc@
#endif
#if !defined(__CUDACC__) && @lacks_binaries@
#error "the kernels need nvcc, unless they are exported with --binaries"
#elif !defined(__CUDACC__) || !@has_sources@
#ifdef __cplusplus
extern "C"
#endif
const void *tuned_kernel_@id@(int number) {
    return tuned_binary_kernel(number);
}
#else
/* nvcc may compile for other targets besides. In those passes a unit's inline PTX gives way to a
 * trap, and no call runs that code. */
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ != @arch@0
#define TUNED_PASS_HAS_ARCH 0
#define TUNED_PASS_HAS_SPECIFIC_ARCH 0
#elif defined(__CUDA_ARCH__) && !defined(__CUDA_ARCH_SPECIFIC__) && \
    !defined(__CUDA_ARCH_FEAT_SM@arch@_ALL)
#define TUNED_PASS_HAS_ARCH 1
#define TUNED_PASS_HAS_SPECIFIC_ARCH 0
#else
#define TUNED_PASS_HAS_ARCH 1
#define TUNED_PASS_HAS_SPECIFIC_ARCH 1
#endif
@includes@
/* One problem leaves parts of a general kernel unused, and some of its comparisons constant. */
#pragma nv_diagnostic push
#pragma nv_diag_suppress 39, 68, 111, 128, 177, 179, 186, 550, 940
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-function"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wunused-variable"
namespace tuned_@id@ {
template <int... Archs> constexpr bool has_ranked_arch = (... || (Archs == @arch@0));
static_assert(has_ranked_arch<__CUDA_ARCH_LIST__>, "compile the kernels with -arch=sm_@target@");
@units@
}
#pragma GCC diagnostic pop
#pragma nv_diagnostic pop

extern "C" const void *tuned_kernel_@id@(int number) {
    using namespace tuned_@id@;
    static const void *const kernels[] = {
@kernels@    };
#if @lacks_sources@
    if (!kernels[number])
        return tuned_binary_kernel(number);
#endif
    return kernels[number];
}

#if @has_specific@
namespace tuned_@id@ {
__device__ int has_specific_arch = TUNED_PASS_HAS_SPECIFIC_ARCH;
}

/* Only the device knows which of nvcc's passes made the code that the driver chose for it. */
extern "C" int tuned_lacks_arch_@id@(void) {
    int has = 0;
    if (cudaMemcpyFromSymbol(&has, tuned_@id@::has_specific_arch, sizeof has))
        cudaGetLastError();
    return !has;
}
#endif
#endif
