#include "backend/cuda/gemm/panels.h"

#include "base/integer.h"

#define SOURCE_PATH "backend/cuda/support/panels.cu"

void panels_open(struct panels *panels, const struct bench *bench) {
    *panels = (struct panels){bench};
}

/* The source is a kernel file, for the sake of the problem's constants; its launches are made here.
 */
static bool request(struct panels *panels, struct error *error) {
    struct gpu *gpu = gpu_of(panels->bench->device);
    if (panels->module.compilation)
        return true;
    struct kernel_build build;
    struct kernel_file *file =
        kernel_file_parse(SOURCE_PATH, builtin_kernel_text(SOURCE_PATH), error);
    struct kernel_space *space =
        file ? kernel_space_open(file, panels->bench->problem, &gpu->target, error) : NULL;
    if (space && kernel_space_build(space, "default", &build, error)) {
        panels->module = module_request(gpu, build.source, NULL);
        kernel_build_free(&build);
    }
    if (space)
        kernel_space_close(space);
    if (file)
        kernel_file_free(file);
    return panels->module.compilation != NULL;
}

bool panels_load(struct panels *panels, struct error *error) {
    struct gpu *gpu = gpu_of(panels->bench->device);
    if (gemm_types_of(&panels->bench->problem->gemm).is_complex)
        return error_set(error, "complex types have no epilogue");
    if (panels->finish_wide || !request(panels, error))
        return panels->finish_wide != NULL;
    panels->pack = module_kernel(gpu, &panels->module, "realign_pack", error);
    panels->finish =
        panels->pack ? module_kernel(gpu, &panels->module, "gemm_finish", error) : NULL;
    panels->finish_wide =
        panels->finish ? module_kernel(gpu, &panels->module, "gemm_finish_wide", error) : NULL;
    return panels->finish_wide != NULL;
}

void panels_close(struct panels *panels) {
    module_close(gpu_of(panels->bench->device), &panels->module);
}

/* Deals out runs of `bytes` to the threads, and launches. */
static enum readiness launch(const struct panels *panels, cudaKernel_t kernel, int64_t bytes,
                             int64_t runs, struct panel_grid *grid, void *arguments,
                             struct error *error) {
    const struct gpu *gpu = gpu_of(panels->bench->device);
    int64_t vectors = ceil_div(bytes, PANEL_VECTOR_BYTES),
            batch = panels->bench->problem->gemm.batch;
    /* The fewest lanes still give each of a run's loose elements a thread. */
    for (grid->lane_bits = 4;
         1 << grid->lane_bits < PANEL_BLOCK && PANEL_UNROLL << grid->lane_bits < vectors;)
        grid->lane_bits++;
    grid->segments = (unsigned)ceil_div(vectors, PANEL_UNROLL << grid->lane_bits);
    grid->runs = runs;
    int64_t blocks = grid->segments * ceil_div(runs * batch, PANEL_BLOCK >> grid->lane_bits);
    struct kernel_launch geometry = {
        .grid = {(unsigned)blocks, 1, 1}, .block = {PANEL_BLOCK, 1, 1}, .overlaps = true};
    cudaError_t result = blocks > INT32_MAX ? cudaErrorInvalidConfiguration
                                            : gpu_launch(gpu, kernel, &geometry, &arguments);
    if (result != cudaSuccess)
        error_set(error, "%s", cudaGetErrorString(result));
    return result == cudaSuccess ? READY : BROKEN;
}

static int element_bytes(const struct panels *panels, bool of_result) {
    struct gemm_types types = gemm_types_of(&panels->bench->problem->gemm);
    return dtype_bytes(of_result ? types.d : types.a);
}

enum readiness panels_pack(const struct panels *panels, struct pack_arguments arguments,
                           struct error *error) {
    return launch(panels, panels->pack, arguments.length * element_bytes(panels, false),
                  arguments.runs, &arguments.grid, &arguments, error);
}

enum readiness panels_finish(const struct panels *panels, struct finish_arguments arguments,
                             bool wide, struct error *error) {
    const struct bench *bench = panels->bench;
    arguments.a = bench->data[GEMM_A];
    arguments.b = bench->data[GEMM_B];
    arguments.d = bench->data[GEMM_D];
    arguments.bias = bench->data[GEMM_BIAS];
    arguments.slopes = bench->data[GEMM_SLOPES];
    return launch(panels, wide ? panels->finish_wide : panels->finish,
                  arguments.rows * element_bytes(panels, true), arguments.columns, &arguments.grid,
                  &arguments, error);
}

enum readiness panels_apply_epilogue(const struct panels *panels, struct error *error) {
    struct gemm g = gemm_column_major(&panels->bench->problem->gemm);
    struct finish_arguments whole = {.products = panels->bench->data[GEMM_D],
                                     .ld = g.ldc,
                                     .stride = g.stride_c,
                                     .rows = g.m,
                                     .columns = g.n,
                                     .tail_start = g.k};
    return panels_finish(panels, whole, false, error);
}
