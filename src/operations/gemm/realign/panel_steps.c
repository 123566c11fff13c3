#include "operations/gemm/realign/panel_steps.h"

#include "base/integer.h"

#define PANEL_NUMBER struct formula
#include "operations/gemm/realign/panel_arguments.h"

enum {
    POINTER_ARGUMENTS = 7, /* a GEMM's five operands, the workspace and the counters */
    MOST_SIZES = 15,       /* members of kr_sizes that can vary at once; see gemm_call_sizes */
    FIRST_OVERLAPPING_ARCH = 90,
};
#define FITS(type)                                                             \
    (POINTER_ARGUMENTS + sizeof(type) / sizeof(struct formula) + MOST_SIZES <= \
     RUNTIME_MAX_ARGUMENTS)
_Static_assert(FITS(struct pack_arguments) && FITS(struct finish_arguments) &&
                   FITS(struct edge_arguments),
               "a step must hold its kernel's arguments");

static const struct formula always = {1};

static struct formula times(struct formula value, int64_t factor) {
    return formula_multiply(value, formula_of(factor));
}

static struct formula parts_of(struct formula value, int64_t part) {
    return formula_ceil_div(value, formula_of(part));
}

/* Of the element at that row and column, in bytes. */
static struct formula offset_of(struct formula row, struct formula column, struct formula ld,
                                int dtype) {
    return times(formula_add(row, formula_multiply(column, ld)), dtype_bytes(dtype));
}

bool panel_plan_begin(struct panel_plan *plan, const struct problem *problem,
                      const struct kernel_target *target, const char *config, struct recipe *recipe,
                      struct error *error) {
    SCOPED_PTR char *own = xasprintf("default%s", config + capacity_start(config));
    struct problem largest, unscaled = *problem;
    gemm_to_edit(&unscaled)->scaling = SCALING_TENSOR; /* the library applies any scales */
    if (!recipe_of_file(PANELS_PATH, builtin_kernel_text(PANELS_PATH), &unscaled, target, own,
                        recipe, error) ||
        !capacity_resize(&recipe->capacity, recipe->capacity.most, problem, &largest, error))
        return false;
    *plan = (struct panel_plan){recipe, gemm_column_major(gemm_of(&largest)),
                                .model = recipe->steps.items[0],
                                target->arch >= FIRST_OVERLAPPING_ARCH};
    free(recipe->description);
    recipe->description = NULL;
    recipe->steps.count = 0;
    recipe->plain.step_count = recipe->plain.kernel_count = 0;
    return gemm_sizes_of_call(&largest, recipe, &plan->sizes, error);
}

/* Deals out runs of `bytes` to the threads. */
static struct panel_grid grid_for(struct formula bytes, struct formula runs) {
    enum { FEWEST_LANES = 16 }; /* these still give each of a run's loose elements a thread */
    struct formula turns = parts_of(bytes, PANEL_VECTOR_BYTES * PANEL_UNROLL);
    struct formula lanes = formula_apply(
        RUNTIME_NEXT_POW2,
        formula_min(formula_max(turns, formula_of(FEWEST_LANES)), formula_of(PANEL_BLOCK)), always);
    /* With fewer lanes than a block has, one segment is enough. */
    return (struct panel_grid){runs, parts_of(turns, PANEL_BLOCK),
                               formula_apply(RUNTIME_LOG2, lanes, always)};
}

static struct formula blocks_of(const struct panel_plan *plan, struct panel_grid grid) {
    struct formula runs_at_once =
        formula_apply(RUNTIME_SHIFT_RIGHT, formula_of(PANEL_BLOCK), grid.lane_bits);
    return formula_multiply(
        grid.segments,
        formula_ceil_div(formula_multiply(grid.runs, plan->sizes.batch), runs_at_once));
}

struct panel_launch {
    const char *kernel;
    struct formula blocks;
    unsigned threads;
    const void *job; /* a structure of formulas */
    size_t job_bytes;
};

static struct runtime_step *add_kernel(const struct panel_plan *plan, struct formula condition,
                                       struct panel_launch launch) {
    /* A grid that is too large stays so, and its launch fails. */
    struct runtime_geometry geometry = {{(unsigned)LESSER(launch.blocks.value, UINT32_MAX), 1, 1},
                                        {launch.threads, 1, 1},
                                        .overlaps = plan->overlaps};
    struct runtime_step *step =
        recipe_add_launch(plan->recipe, &gemm_operation, launch.kernel, geometry);
    const struct formula *numbers = launch.job;
    step->grid_expressions[0] = launch.blocks.expression;
    step->condition = condition.expression;
    for (size_t i = 0; i < launch.job_bytes / sizeof *numbers; i++)
        step->arguments[step->argument_count++] = formula_argument(RUNTIME_CONSTANT, 0, numbers[i]);
    for (int i = POINTER_ARGUMENTS; i < plan->model.argument_count; i++)
        step->arguments[step->argument_count++] = plan->model.arguments[i];
    return step;
}

static struct runtime_argument in_operand(enum gemm_tensor tensor, struct formula offset) {
    return formula_argument(RUNTIME_OPERAND, (int)tensor, offset);
}

static struct runtime_argument in_workspace(int64_t offset) {
    return (struct runtime_argument){RUNTIME_WORKSPACE, .value = offset};
}

static void add_matmul(struct recipe *recipe, struct formula condition, struct runtime_argument a,
                       struct runtime_argument b, struct runtime_argument d, int64_t library_at) {
    struct formula start = formula_of(0);
    struct runtime_step step = {RUNTIME_MATMUL,
                                .condition = condition.expression,
                                .spares_result = d.kind == RUNTIME_WORKSPACE,
                                RUNTIME_MATMUL_ARGUMENTS,
                                {a, b, d, in_operand(GEMM_BIAS, start), in_workspace(library_at),
                                 in_operand(GEMM_A_SCALES, start),
                                 in_operand(GEMM_B_SCALES, start)}};
    recipe_add_step(recipe, step);
}

void add_product_step(struct recipe *recipe) {
    struct formula start = formula_of(0);
    add_matmul(recipe, always, in_operand(GEMM_A, start), in_operand(GEMM_B, start),
               in_operand(GEMM_D, start), 0);
}

/* `wide`: the products are in the accumulator's type, not the result's. */
static void add_finish(const struct panel_plan *plan, struct formula condition,
                       struct finish_arguments job, bool wide) {
    job.grid = grid_for(times(job.rows, dtype_bytes(gemm_types_of(&plan->g).d)), job.columns);
    add_kernel(plan, condition,
               (struct panel_launch){wide ? "gemm_finish_wide" : "gemm_finish",
                                     blocks_of(plan, job.grid), PANEL_BLOCK, &job, sizeof job});
}

void add_epilogue_step(const struct panel_plan *plan) {
    const struct gemm_sizes *s = &plan->sizes;
    struct finish_arguments whole = {.in_place = {true},
                                     .ld = s->ldc,
                                     .stride = s->stride_c,
                                     .rows = s->m,
                                     .columns = s->n,
                                     .tail_start = s->k};
    add_finish(plan, always, whole, false);
}

/* A piece's place along one side of the result. */
struct stripe {
    struct formula exists;
    struct formula start, fresh; /* its first row or column, and the first that no other has */
};

static struct stripe stripe_of(struct formula extent, struct formula length, int64_t number) {
    if (!number)
        return (struct stripe){always};
    struct formula fresh = times(length, number);
    return (struct stripe){formula_less(fresh, extent),
                           formula_min(fresh, formula_subtract(extent, length)), fresh};
}

struct pieces {
    const struct panel_plan *plan;
    const struct tiling *tiling;
    const struct gemm_sizes *sizes; /* of one */
};

/* Where a piece finds its part of A or B, from row or column `start`: in place, or in its panel. */
static struct runtime_argument place_operand(const struct pieces *pieces, struct formula condition,
                                             enum gemm_tensor which, struct formula start) {
    const struct gemm *g = &pieces->plan->g;
    const struct gemm_sizes *s = &pieces->plan->sizes, *p = pieces->sizes;
    const struct tiling *t = pieces->tiling;
    bool is_a = which == GEMM_A, along_side = is_a ? g->ta == TRANSPOSE_N : g->tb != TRANSPOSE_N;
    int64_t bytes = dtype_bytes(gemm_types_of(g).a);
    struct formula ld = is_a ? s->lda : s->ldb;
    struct formula offset = times(along_side ? start : formula_multiply(start, ld), bytes);
    if (!(is_a ? t->packs_a : t->packs_b))
        return in_operand(which, offset);
    struct formula side = is_a ? p->m : p->n, real_side = formula_min(side, is_a ? s->m : s->n),
                   real_depth = formula_min(p->k, s->k);
    struct pack_arguments job = {
        .from_b = {!is_a},
        .from_offset = offset,
        .to_offset = {is_a ? t->a_at : t->b_at},
        .from_ld = ld,
        .from_stride = is_a ? s->stride_a : s->stride_b,
        .to_ld = is_a ? p->lda : p->ldb,
        .to_stride = is_a ? p->stride_a : p->stride_b,
        .length = along_side ? side : p->k,
        .runs = along_side ? p->k : side,
        .real_length = along_side ? real_side : real_depth,
        .real_runs = along_side ? real_depth : real_side,
    };
    job.grid = grid_for(times(job.length, bytes), job.runs);
    struct panel_launch launch = {"realign_pack", blocks_of(pieces->plan, job.grid), PANEL_BLOCK,
                                  &job, sizeof job};
    add_kernel(pieces->plan, condition, launch)->spares_result = true;
    return in_workspace(job.to_offset.value);
}

struct piece {
    struct stripe rows, columns;
    struct formula exists;
    struct runtime_argument a, b;
};

static void multiply_piece(const struct pieces *pieces, const struct piece *piece) {
    const struct gemm_sizes *s = &pieces->plan->sizes, *p = pieces->sizes;
    const struct tiling *t = pieces->tiling;
    struct stripe rows = piece->rows, columns = piece->columns;
    int dtype = gemm_types_of(&t->piece).d;
    add_matmul(pieces->plan->recipe, piece->exists, piece->a, piece->b,
               t->finishes
                   ? in_workspace(t->products_at)
                   : in_operand(GEMM_D, offset_of(rows.start, columns.start, s->ldc, dtype)),
               t->library_at);
    if (!t->finishes)
        return;
    struct formula repeated =
        offset_of(formula_subtract(rows.fresh, rows.start),
                  formula_subtract(columns.fresh, columns.start), p->ldc, dtype);
    struct finish_arguments job = {
        .offset = formula_add(formula_of(t->products_at), repeated),
        .ld = p->ldc,
        .stride = p->stride_c,
        .first_row = rows.fresh,
        .first_column = columns.fresh,
        .rows = formula_min(p->m, formula_subtract(s->m, rows.fresh)),
        .columns = formula_min(p->n, formula_subtract(s->n, columns.fresh)),
        .tail_start = p->k,
    };
    add_finish(pieces->plan, piece->exists, job, t->wide);
}

/* As stagger_first_row. */
static struct formula first_row_of(const struct pieces *pieces, struct formula column) {
    int64_t vector = PANEL_VECTOR_BYTES / dtype_bytes(gemm_types_of(&pieces->plan->g).d);
    return formula_remainder(times(column, pieces->tiling->stagger.step), formula_of(vector));
}

static void add_edges(const struct pieces *pieces, struct stripe columns) {
    const struct stagger *stagger = &pieces->tiling->stagger;
    struct edge_arguments job = {columns.start,
                                 pieces->sizes->n,
                                 {stagger->period},
                                 {stagger->step},
                                 first_row_of(pieces, columns.start),
                                 {stagger->body_rows}};
    struct formula warps =
        times(parts_of(job.set_columns, EDGE_COLUMNS),
              ceil_div(pieces->plan->g.m - stagger->body_rows, EDGE_ROWS) * stagger->period);
    add_kernel(pieces->plan, columns.exists,
               (struct panel_launch){"gemm_edges", parts_of(warps, EDGE_WARPS), 32 * EDGE_WARPS,
                                     &job, sizeof job});
}

static void add_staggered(const struct pieces *pieces) {
    const struct gemm *g = &pieces->plan->g;
    const struct gemm_sizes *s = &pieces->plan->sizes;
    const struct tiling *t = pieces->tiling;
    struct gemm_types types = gemm_types_of(g);
    struct formula body_rows = formula_of(t->stagger.body_rows), none = formula_of(0);
    int64_t stripes =
        GREATER(ceil_div(g->n, t->columns), t->freedom && t->stagger.period > 1 ? 2 : 1);
    for (int64_t across = 0; across < stripes; across++) {
        struct stripe columns = stripe_of(s->n, times(pieces->sizes->n, t->stagger.period), across);
        for (int64_t down = 0; down * t->rows < body_rows.value; down++) {
            struct formula row = formula_add(first_row_of(pieces, columns.start),
                                             stripe_of(body_rows, pieces->sizes->m, down).start);
            add_matmul(pieces->plan->recipe, columns.exists,
                       in_operand(GEMM_A, offset_of(none, row, s->lda, types.a)),
                       in_operand(GEMM_B, offset_of(none, columns.start, s->ldb, types.b)),
                       in_operand(GEMM_D, offset_of(row, columns.start, s->ldc, types.d)),
                       t->library_at);
        }
        if (body_rows.value < g->m)
            add_edges(pieces, columns);
    }
}

void add_realign_steps(const struct panel_plan *plan, const struct tiling *t,
                       const struct gemm_sizes *sizes) {
    const struct pieces pieces = {plan, t, sizes};
    struct piece piece = {0};
    if (t->staggers) {
        add_staggered(&pieces);
        return;
    }
    for (int64_t down = 0; down * t->rows < plan->g.m; down++) {
        piece.rows = stripe_of(plan->sizes.m, sizes->m, down);
        piece.a = place_operand(&pieces, piece.rows.exists, GEMM_A, piece.rows.start);
        for (int64_t across = 0; across * t->columns < plan->g.n; across++) {
            piece.columns = stripe_of(plan->sizes.n, sizes->n, across);
            piece.exists = formula_multiply(piece.rows.exists, piece.columns.exists);
            if (down == 0 || t->columns < plan->g.n)
                piece.b = place_operand(&pieces, piece.exists, GEMM_B, piece.columns.start);
            multiply_piece(&pieces, &piece);
        }
    }
}
