/* ---- The kernels, each specialised to one problem or range ---- */

#ifndef __CUDACC__
@binaries.inc@
#ifndef TUNED_BINARIES
#error "the kernels need nvcc, unless they are exported with --binaries"
#endif
#else
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ != @arch@0
#error "compile the kernels with -arch=sm_@arch@ alone"
#endif
@includes@
/* One problem leaves parts of a general kernel unused, and some of its comparisons constant. */
#pragma nv_diagnostic push
#pragma nv_diag_suppress 39, 68, 128, 177, 179, 186, 550, 940
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-function"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wunused-variable"
namespace tuned_@id@ {
@units@
}
#pragma GCC diagnostic pop
#pragma nv_diagnostic pop

extern "C" const void *tuned_kernel_@id@(int number) {
    using namespace tuned_@id@;
    static const void *const kernels[] = {
@kernels@    };
    return kernels[number];
}
#endif
