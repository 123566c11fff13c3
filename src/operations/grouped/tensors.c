/* The operands of a grouped GEMM: those of a GEMM, with weights for each group, and the routing. */
#include "operations/grouped/routing.h"

#include "base/integer.h"

struct problem grouped_as_gemm(const struct grouped *g, int64_t tokens) {
    struct problem problem = {&gemm_operation, .count = 1};
    *gemm_to_edit(&problem) = (struct gemm){.m = g->m,
                                            .n = tokens,
                                            .k = g->k,
                                            .batch = 1,
                                            .lda = g->k,
                                            .ldb = g->k,
                                            .ldc = g->m,
                                            .align = 256,
                                            .alpha = 1,
                                            .scale_a = 1,
                                            .scale_b = 1,
                                            .ta = TRANSPOSE_T,
                                            .types = g->types,
                                            .order = ORDER_COL,
                                            .math = MATH_DEFAULT,
                                            .scaling = g->scaling};
    return problem;
}

struct gemm_maths grouped_maths_of(const struct grouped *g) {
    struct problem whole = grouped_as_gemm(g, g->n);
    struct gemm_maths maths = gemm_maths_of(gemm_of(&whole));
    maths.groups = g->groups;
    maths.a.batch = g->m * g->k;
    maths.a_scales.batch = maths.a_scales.row * ceil_div(g->m, SCALE_BLOCK);
    return maths;
}

unsigned grouped_designed_inputs(const struct problem *problem) {
    struct problem whole = grouped_as_gemm(grouped_of(problem), grouped_of(problem)->n);
    return gemm_designed_inputs(&whole) | ROUTING_INPUTS;
}

static void put_groups_first(struct tensor *tensor, int64_t groups, int64_t step) {
    const struct layout *was = &tensor->layout;
    tensor->layout = (struct layout){3, .size = {groups, was->size[0], was->size[1]},
                                     .stride = {step, was->stride[0], was->stride[1]}};
}

static void put_tokens_first(struct tensor *tensor) {
    const struct layout *was = &tensor->layout;
    tensor->layout = (struct layout){2, .size = {was->size[1], was->size[0]},
                                     .stride = {was->stride[1], was->stride[0]}};
}

void grouped_tensors(const struct problem *problem, enum data_kind data, struct tensor *tensors) {
    enum { ENDS_ALIGNMENT = 16 };
    const struct grouped *g = grouped_of(problem);
    struct problem whole = grouped_as_gemm(g, g->n);
    struct gemm_maths maths = grouped_maths_of(g);
    struct count_list routing = routing_of(g);
    double unread = 1 - (double)routing_summarise(&routing).used_groups / (double)g->groups;
    gemm_tensors(&whole, data, tensors);
    put_groups_first(&tensors[GEMM_A], g->groups, maths.a.batch);
    tensors[GEMM_A].unread_share = unread;
    put_tokens_first(&tensors[GEMM_B]);
    put_tokens_first(&tensors[GEMM_D]);
    tensors[GEMM_ENDS] = (struct tensor){"ends",
                                         TENSOR_INPUT,
                                         DTYPE_I32,
                                         .alignment = ENDS_ALIGNMENT,
                                         .write = routing_write_ends,
                                         .check = routing_check_ends};
    layout_append(&tensors[GEMM_ENDS].layout, g->groups, 1);
    if (g->scaling == SCALING_TENSOR)
        return;
    put_groups_first(&tensors[GEMM_A_SCALES], g->groups, maths.a_scales.batch);
    tensors[GEMM_A_SCALES].unread_share = unread;
    put_tokens_first(&tensors[GEMM_B_SCALES]);
}
