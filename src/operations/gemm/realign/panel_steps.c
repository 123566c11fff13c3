#include "operations/gemm/realign/panel_steps.h"

#include <string.h>

#include "base/integer.h"
#include "operations/gemm/realign/panel_arguments.h"

enum { POINTER_ARGUMENTS = 7, FIRST_OVERLAPPING_ARCH = 90 };
#define FITS(type) (POINTER_ARGUMENTS + sizeof(type) / sizeof(int64_t) <= RUNTIME_MAX_ARGUMENTS)
_Static_assert(FITS(struct pack_arguments) && FITS(struct finish_arguments) &&
                   FITS(struct edge_arguments),
               "a step must hold its kernel's arguments");

/* Deals out runs of `bytes` to the threads. */
static struct panel_grid grid_for(int64_t bytes, int64_t runs) {
    int64_t vectors = ceil_div(bytes, PANEL_VECTOR_BYTES);
    int lane_bits = 4; /* the fewest lanes still give each of a run's loose elements a thread */
    while (1 << lane_bits < PANEL_BLOCK && PANEL_UNROLL << lane_bits < vectors)
        lane_bits++;
    return (struct panel_grid){runs, ceil_div(vectors, PANEL_UNROLL << lane_bits), lane_bits};
}

static int64_t blocks_of(struct panel_grid grid, const struct gemm *g) {
    return grid.segments * ceil_div(grid.runs * g->batch, PANEL_BLOCK >> grid.lane_bits);
}

static struct runtime_step *add_kernel(const char *name, int64_t blocks, unsigned threads,
                                       const void *job, size_t bytes, struct recipe *recipe) {
    /* A grid that is too large stays so, and its launch fails. */
    struct runtime_geometry geometry = {{(unsigned)LESSER(blocks, UINT32_MAX), 1, 1},
                                        {threads, 1, 1}};
    struct runtime_step *step = recipe_add_launch(recipe, &gemm_operation, name, geometry);
    for (size_t at = 0; at < bytes; at += sizeof(int64_t))
        memcpy(&step->arguments[step->argument_count++].value, (const char *)job + at,
               sizeof(int64_t));
    return step;
}

static struct runtime_argument in_operand(enum gemm_tensor tensor, int64_t offset) {
    return (struct runtime_argument){RUNTIME_OPERAND, (int)tensor, offset};
}

static struct runtime_argument in_workspace(int64_t offset) {
    return (struct runtime_argument){RUNTIME_WORKSPACE, .value = offset};
}

static void add_matmul(struct runtime_argument a, struct runtime_argument b,
                       struct runtime_argument d, int64_t library_at, struct recipe *recipe) {
    recipe_add_step(recipe, (struct runtime_step){
                                RUNTIME_MATMUL,
                                .spares_result = d.kind == RUNTIME_WORKSPACE,
                                .argument_count = RUNTIME_LIBRARY_WORKSPACE + 1,
                                {a, b, d, in_operand(GEMM_BIAS, 0), in_workspace(library_at)}});
}

void add_product_step(struct recipe *recipe) {
    add_matmul(in_operand(GEMM_A, 0), in_operand(GEMM_B, 0), in_operand(GEMM_D, 0), 0, recipe);
}

/* `wide`: the products are in the accumulator's type, not the result's. */
static void add_finish(const struct gemm *g, struct finish_arguments job, bool wide,
                       struct recipe *recipe) {
    job.grid = grid_for(job.rows * dtype_bytes(gemm_types_of(g).d), job.columns);
    add_kernel(wide ? "gemm_finish_wide" : "gemm_finish", blocks_of(job.grid, g), PANEL_BLOCK, &job,
               sizeof job, recipe);
}

void add_epilogue_step(const struct gemm *g, struct recipe *recipe) {
    struct finish_arguments whole = {.in_place = true,
                                     .ld = g->ldc,
                                     .stride = g->stride_c,
                                     .rows = g->m,
                                     .columns = g->n,
                                     .tail_start = g->k};
    add_finish(g, whole, false, recipe);
}

/* Where a piece finds its part of A or B, from row or column `start`: in place, or in its panel. */
static struct runtime_argument place_operand(const struct gemm *g, const struct tiling *t,
                                             enum gemm_tensor which, int64_t start,
                                             struct recipe *recipe) {
    const struct gemm *p = &t->piece;
    bool is_a = which == GEMM_A, along_side = is_a ? g->ta == TRANSPOSE_N : g->tb != TRANSPOSE_N;
    int64_t bytes = dtype_bytes(gemm_types_of(g).a), ld = is_a ? g->lda : g->ldb;
    struct runtime_argument in_place = in_operand(which, start * (along_side ? 1 : ld) * bytes);
    if (!(is_a ? t->packs_a : t->packs_b))
        return in_place;
    int64_t side = is_a ? p->m : p->n, real_side = LESSER(side, (is_a ? g->m : g->n) - start),
            real_depth = LESSER(p->k, g->k);
    struct pack_arguments job = {
        .from_b = !is_a,
        .from_offset = in_place.value,
        .to_offset = is_a ? t->a_at : t->b_at,
        .from_ld = ld,
        .from_stride = is_a ? g->stride_a : g->stride_b,
        .to_ld = is_a ? p->lda : p->ldb,
        .to_stride = is_a ? p->stride_a : p->stride_b,
        .length = along_side ? side : p->k,
        .runs = along_side ? p->k : side,
        .real_length = along_side ? real_side : real_depth,
        .real_runs = along_side ? real_depth : real_side,
    };
    job.grid = grid_for(job.length * bytes, job.runs);
    add_kernel("realign_pack", blocks_of(job.grid, g), PANEL_BLOCK, &job, sizeof job, recipe)
        ->spares_result = true;
    return in_workspace(job.to_offset);
}

struct piece {
    int64_t down, across; /* its place among the pieces */
    struct runtime_argument a, b;
};

static void multiply_piece(const struct gemm *g, const struct tiling *t, const struct piece *piece,
                           struct recipe *recipe) {
    int64_t row = tiling_start(g->m, t->rows, piece->down),
            column = tiling_start(g->n, t->columns, piece->across);
    int64_t bytes = dtype_bytes(gemm_types_of(&t->piece).d);
    struct runtime_argument products = t->finishes
                                           ? in_workspace(t->products_at)
                                           : in_operand(GEMM_D, (row + column * g->ldc) * bytes);
    add_matmul(piece->a, piece->b, products, t->library_at, recipe);
    if (!t->finishes)
        return;
    int64_t new_row = piece->down * t->rows, new_column = piece->across * t->columns;
    struct finish_arguments job = {
        .offset = products.value + (new_row - row + (new_column - column) * t->piece.ldc) * bytes,
        .ld = t->piece.ldc,
        .stride = t->piece.stride_c,
        .first_row = new_row,
        .first_column = new_column,
        .rows = LESSER(t->rows, g->m - new_row),
        .columns = LESSER(t->columns, g->n - new_column),
        .tail_start = t->piece.k,
    };
    add_finish(g, job, t->wide, recipe);
}

static void add_edges(const struct gemm *g, const struct tiling *t, int64_t column,
                      struct recipe *recipe) {
    struct edge_arguments job = {column,
                                 t->piece.n,
                                 t->stagger.period,
                                 t->stagger.step,
                                 stagger_first_row(g, column),
                                 t->stagger.body_rows};
    int64_t warps = ceil_div(g->m - job.body_rows, EDGE_ROWS) *
                    ceil_div(job.set_columns, EDGE_COLUMNS) * job.period;
    add_kernel("gemm_edges", ceil_div(warps, EDGE_WARPS), 32 * EDGE_WARPS, &job, sizeof job,
               recipe);
}

static void add_staggered(const struct gemm *g, const struct tiling *t, struct recipe *recipe) {
    int64_t in = dtype_bytes(gemm_types_of(g).a), out = dtype_bytes(gemm_types_of(g).d);
    int64_t body_rows = t->stagger.body_rows;
    for (int64_t across = 0; across * t->columns < g->n; across++) {
        int64_t column = tiling_start(g->n, t->columns, across);
        for (int64_t down = 0; down * t->rows < body_rows; down++) {
            int64_t row = stagger_first_row(g, column) + tiling_start(body_rows, t->rows, down);
            add_matmul(in_operand(GEMM_A, row * g->lda * in),
                       in_operand(GEMM_B, column * g->ldb * in),
                       in_operand(GEMM_D, (row + column * g->ldc) * out), t->library_at, recipe);
        }
        if (body_rows < g->m)
            add_edges(g, t, column, recipe);
    }
}

void add_realign_steps(const struct gemm *g, const struct tiling *t, struct recipe *recipe) {
    if (t->staggers) {
        add_staggered(g, t, recipe);
        return;
    }
    for (struct piece piece = {0}; piece.down * t->rows < g->m; piece.down++) {
        piece.a = place_operand(g, t, GEMM_A, tiling_start(g->m, t->rows, piece.down), recipe);
        for (piece.across = 0; piece.across * t->columns < g->n; piece.across++) {
            if (piece.down == 0 || t->columns < g->n)
                piece.b = place_operand(g, t, GEMM_B, tiling_start(g->n, t->columns, piece.across),
                                        recipe);
            multiply_piece(g, t, &piece, recipe);
        }
    }
}

bool add_panel_kernels(const struct problem *problem, const struct kernel_target *target,
                       struct recipe *recipe, struct error *error) {
    SCOPED(recipe) panels = {0};
    if (!recipe_of_file(PANELS_PATH, builtin_kernel_text(PANELS_PATH), problem, target, "default",
                        &panels, error))
        return false;
    recipe->source = xstrdup(panels.source);
    for (size_t i = 0; i < recipe->steps.count; i++)
        recipe->steps.items[i].geometry.overlaps = target->arch >= FIRST_OVERLAPPING_ARCH;
    return true;
}
