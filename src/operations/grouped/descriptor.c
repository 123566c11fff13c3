/* The descriptor of a grouped GEMM: its fields, the rules between them, and its kernels' macros. */
#include <inttypes.h>

#include "base/integer.h"
#include "kernel/call_sizes.h"
#include "kernel/constants.h"
#include "operations/gemm/sizes.h"
#include "operations/grouped/routing.h"

static const struct choice routings[] = {
    {"even", ROUTING_EVEN, NULL, "equal shares"},
    {"zipf", ROUTING_ZIPF, NULL, "group g weighs 1/(g+1)"},
    {0},
};

static const struct choice types[] = {
    {"bf16", TYPES_BF16, "bfloat16", "bf16, accumulated in f32"},
    {"f16", TYPES_F16, "fp16 half float16", "f16, accumulated in f32"},
    {"e4m3", TYPES_E4M3, "fp8", "e4m3 with block scales into bf16"},
    {0},
};

#define AT(member) PARAMETER_AT(struct grouped, member)

static const struct field fields[] = {
    {"m", FIELD_INTEGER, AT(m), NULL, "rows of each group's weights", .least = 1, .extent = true,
     .main = true},
    {"n", FIELD_INTEGER, AT(n), NULL, "tokens of all groups together", .least = 1,
     .most = INT32_MAX, .extent = true, .counts_inputs = true, .main = true},
    {"k", FIELD_INTEGER, AT(k), NULL, "length of each sum", .least = 1, .extent = true,
     .main = true},
    {"groups", FIELD_INTEGER, AT(groups), NULL, "number of groups, such as experts", .least = 1,
     .most = MOST_COUNTS, .main = true},
    {"sizes", FIELD_CHOICE, AT(sizes), "even", "tokens of each group; or a list such as 40+0+216",
     .choices = routings, .main = true, .is_data = true, .takes_counts = true},
    {"types", FIELD_CHOICE, AT(types), "bf16", "operand and result types", .choices = types,
     .main = true},
    {"scaling", FIELD_CHOICE, AT(scaling), "auto", "which parts of fp8 operands share a scale",
     .choices = gemm_scalings, .is_quiet = true},
    LABEL_FIELDS,
    {0},
};
ASSERT_OPERATION_FITS(fields, struct grouped, struct gemm_maths);

static bool complete_list(struct grouped *g, struct error *error) {
    struct count_list list = count_list_numbered(g->sizes);
    int64_t tokens = routing_summarise(&list).tokens;
    if (list.length == 1 && g->groups > 1)
        return error_in_field(error, "sizes",
                              "needs %" PRId64 " counts joined by +, as in 40+0+216", g->groups);
    if (list.length != g->groups)
        return error_in_field(error, "sizes", "lists %d groups, but groups is %" PRId64,
                              list.length, g->groups);
    if (tokens != g->n && !g->is_list_checked)
        return error_in_field(error, "sizes", "adds up to %" PRId64 ", but n is %" PRId64, tokens,
                              g->n);
    list = routing_of(g);
    g->sizes = count_list_number(&list);
    g->is_list_checked = true;
    return true;
}

static bool complete(struct problem *problem, struct error *error) {
    struct grouped *g = (void *)problem->parameters;
    if (g->types == TYPES_E4M3 && g->scaling != FIELD_AUTO && g->scaling != SCALING_BLOCK)
        return error_in_field(error, "scaling", "must be block for groups in e4m3, not %s",
                              choice_name(gemm_scalings, g->scaling));
    g->scaling = g->types == TYPES_E4M3 ? SCALING_BLOCK : SCALING_TENSOR;
    if (saturating_mul(saturating_mul(g->m, g->k), g->groups) > MAX_ELEMENTS ||
        saturating_mul(g->n, GREATER(g->m, g->k)) > MAX_ELEMENTS)
        return error_in_field(error, g->m > g->k ? "m" : "k",
                              "an operand overflows the limit of 2^46 elements");
    return g->sizes < FIRST_COUNT_LIST || complete_list(g, error);
}

static double flops(const struct problem *problem) {
    const struct grouped *g = grouped_of(problem);
    return 2.0 * (double)g->m * (double)g->n * (double)g->k;
}

static double flops_per_clock(const struct problem *problem, int64_t arch) {
    struct problem one = grouped_as_gemm(grouped_of(problem), 1);
    return gemm_flops_per_clock(&one, arch);
}

static bool peak(const struct problem *problem, int64_t size, struct problem *dense) {
    struct problem one = grouped_as_gemm(grouped_of(problem), 1);
    return gemm_peak(&one, size, dense);
}

static void maths(const struct problem *problem, struct maths *out) {
    struct gemm_maths g = grouped_maths_of(grouped_of(problem));
    gemm_fill_maths(&g, out);
}

DEFINE_FOLD_AND_FINISH(gemm_fold, gemm_finish)

static void constants(const struct problem *problem, struct constants *out) {
    const struct grouped *g = grouped_of(problem);
    struct problem whole = grouped_as_gemm(g, g->n);
    struct gemm_maths m = grouped_maths_of(g);
    struct count_list routing = routing_of(g);
    struct routing_summary summary = routing_summarise(&routing);
    gemm_operand_constants(gemm_of(&whole), &m, out);
    constants_add(out, "GROUPS", g->groups);
    constants_add(out, "LARGEST_GROUP", summary.largest_group);
    constants_add(out, "USED_GROUPS", summary.used_groups);
}

static bool call_sizes(const struct problem *largest, struct recipe *recipe, struct call_sizes *out,
                       struct error *error) {
    struct problem marked = formula_mark_sizes(recipe, largest);
    struct problem whole = grouped_as_gemm(grouped_of(largest), grouped_of(largest)->n);
    const struct grouped *g = grouped_of(&marked);
    if (g->groups < 0)
        return error_set(error, "groups cannot be given at run time");
    struct formula m = formula_of_marked(recipe, g->m), n = formula_of_marked(recipe, g->n),
                   k = formula_of_marked(recipe, g->k);
    struct gemm_sizes sizes = {m,        n,        k,        formula_of(1),
                               .lda = k, .ldb = k, .ldc = m, .stride_a = formula_multiply(m, k)};
    struct scale_steps scales = gemm_scale_steps(g->scaling, &sizes);
    scales.a_batch = formula_multiply(scales.a_row, formula_ceil_div(m, formula_of(SCALE_BLOCK)));
    call_sizes_add(out, "m", "m", m);
    call_sizes_add(out, "n", "n", n);
    call_sizes_add(out, "k", "k", k);
    gemm_operand_sizes(gemm_of(&whole), &sizes, &scales, out);
    return true;
}

const struct operation grouped_operation = {
    .name = "grouped",
    .summary = "a matrix multiplication for each group of tokens, as in a mixture of experts",
    .fields = fields,
    .example = "grouped m=1536 n=256 k=2048 groups=128 sizes=zipf types=bf16",
    .small_example = "grouped m=64 n=96 k=128 groups=8 sizes=zipf types=bf16",
    .complete = complete,
    .tensors = grouped_tensors,
    .designed_inputs = grouped_designed_inputs,
    .flops = flops,
    .flops_per_clock = flops_per_clock,
    .maths = maths,
    .fold = fold,
    .finish = finish,
    .kernel_operands = {[GEMM_A] = "a",
                        [GEMM_B] = "b",
                        [GEMM_D] = "d",
                        [GEMM_ENDS] = "ends",
                        [GEMM_A_SCALES] = "a_scales",
                        [GEMM_B_SCALES] = "b_scales"},
    .constants = constants,
    .call_sizes = call_sizes,
    .loops = gemm_loops,
    .selftests = grouped_selftests,
    .library_caveat = "cuBLAS needs the groups' sizes on the host, so it runs only within kernrank",
    .peak = peak,
};
