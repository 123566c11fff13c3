#include "cli/running/application.h"

#include "cli/printing/output.h"

#ifdef __x86_64__ /* see preload/library/lookups.c */
#define NO_DLSYM ""
#else
#define NO_DLSYM ", and links it (see ldd): JAX and others that use dlsym are not seen"
#endif

void application_explain_silence(struct child_end end) {
    if (end.status && !end.signal)
        output_notice("the command failed with status %d, perhaps before its first GEMM",
                      end.status);
    output_notice("no GEMM of cuBLAS or cuBLASLt was seen. Check that the command");
    output_notice(
        "  multiplies on a GPU with cuBLAS, not with kernels of its own (Triton, CUTLASS);");
    output_notice("  if it uses JAX, has --xla_gpu_enable_triton_gemm=false in $XLA_FLAGS;");
    output_notice("  uses libcublas.so or libcublasLt.so, not a static copy" NO_DLSYM ";");
    output_notice("  runs on this machine, outside any container that it starts, and keeps "
                  "$LD_PRELOAD and $" EXCHANGE_VARIABLE ";");
    output_notice("  puts nothing that defines cuBLAS's GEMMs before " PRELOAD_LIBRARY
                  " in $LD_PRELOAD.");
}
