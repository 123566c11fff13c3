#include "cli/running/application.h"

#include "base/integer.h"
#include "cli/printing/output.h"

#ifdef __x86_64__ /* see preload/library/lookups.c */
#define NO_DLSYM ""
#else
#define NO_DLSYM ", and links it (see ldd): JAX and others that use dlsym are not seen"
#endif

static bool complete_gemm(struct problem *problem) {
    struct error ignored;
    const struct gemm *g = gemm_of(problem);
    return g->lda > 0 && g->ldb > 0 && g->ldc > 0 && g->stride_a >= 0 && g->stride_b >= 0 &&
           g->stride_c >= 0 && gemm_operation.complete(problem, &ignored);
}

/* libkernrank has completed the problems of other operations. */
bool application_problem(const struct ledger_entry *entry, struct problem *problem) {
    struct error ignored;
    int64_t count = entry->count;
    const char *name = entry->problem.operation;
    *problem = (struct problem){*name ? operation_find(name, &ignored) : &gemm_operation,
                                .count = LESSER(count, MAX_ELEMENTS)};
    if (*name) {
        memcpy(problem->parameters, entry->problem.parameters, sizeof problem->parameters);
        return problem->operation != NULL;
    }
    *gemm_to_edit(problem) = entry->problem.gemm;
    return complete_gemm(problem);
}

void application_explain_silence(void) {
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
