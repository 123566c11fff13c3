/* The references against answers worked out separately, and the comparison with them. */
#include "operations/gemm/reference.h"
#include "operations/norm/reference.h"
#include "operations/prelu/reference.h"
#include "operations/reduce/reference.h"
#include "operations/softmax/reference.h"
#include "operations/topk/reference.h"
#include "tests/unit/evaluate.h"

/* `inputs` holds numbers for slot 0, then after each | for the next slot. */
struct known {
    const char *problem, *inputs;
    int slot;
    const char *outputs;
};

static void check(const struct known *cases, size_t count) {
    for (const struct known *c = cases; c < cases + count; c++) {
        struct problem problem = parsed(c->problem);
        struct values *values = xcalloc(1, sizeof *values);
        char *end;
        int slot = 0, at = 0;
        for (const char *text = c->inputs; *text; text = end + strspn(end, " ")) {
            values->of[slot][at++] = strtod(text, &end);
            if (*end == '|')
                end++, slot++, at = 0;
        }
        evaluate(&problem, values);
        at = 0;
        for (const char *text = c->outputs; *text; text = end) {
            double wanted = strtod(text, &end), found = values->of[c->slot][at++];
            if (isnan(wanted) ? !isnan(found) : found != wanted && !(fabs(found - wanted) < 1e-6))
                fail_msg("%s on %s: output %d is %g, not %g", c->problem, c->inputs, at - 1, found,
                         wanted);
        }
        free(values);
    }
}

TEST(gemm_follows_transposes_orders_and_strides) {
    static const struct known cases[] = {
        {"gemm m=2 n=2 k=2", "1 2 3 4|5 6 7 8", GEMM_D, "23 34 31 46"},
        {"gemm m=2 n=2 k=2 ta=t", "1 2 3 4|5 6 7 8", GEMM_D, "17 39 23 53"},
        {"gemm m=2 n=2 k=2 tb=t", "1 2 3 4|5 6 7 8", GEMM_D, "26 38 30 44"},
        /* In row-major problems the first slot holds b. */
        {"gemm m=2 n=2 k=2 order=row", "5 6 7 8|1 2 3 4", GEMM_D, "19 22 43 50"},
        {"gemm m=1 n=2 k=3 order=row tb=t", "1 2 3 4 5 6|1 10 100", GEMM_D, "321 654"},
        {"gemm m=1 n=2 k=2 lda=2 ldb=3 ldc=2", "1 nan 2|3 4 nan 5 6", GEMM_D, "11 0 17"},
        {"gemm m=1 n=1 k=2 batch=2 stride_a=0", "1 2|3 4 5 6", GEMM_D, "11 17"},
        {"gemm m=1 n=1 k=1 alpha=2 beta=-3", "5|7|4", GEMM_D, "58"},
        {"gemm m=1 n=1 k=1", "5|7|nan", GEMM_D, "35"},
        {"gemm m=1 n=1 k=1 types=e4m3 scale_a=0.5 scale_b=4", "3|2", GEMM_D, "12"},
        {"gemm m=1 n=1 k=1 types=c32 ta=t", "1 2|3 4", GEMM_D, "-5 10"},
        {"gemm m=1 n=1 k=1 types=c32 ta=c", "1 2|3 4", GEMM_D, "11 -2"},
        {"gemm m=1 n=1 k=1 types=c64 tb=c beta=2", "1 2|3 4|10 20", GEMM_D, "31 42"},
    };
    check(cases, COUNT_OF(cases));
}

TEST(gemm_epilogues_follow_the_bias) {
    static const struct known cases[] = {
        {"gemm m=2 n=2 k=1 epilogue=bias", "1 2|1 -1|||10 20", GEMM_D, "11 22 9 18"},
        {"gemm m=2 n=2 k=1 epilogue=bias order=row", "1 2|1 -1|||10 20", GEMM_D, "11 22 9 18"},
        {"gemm m=2 n=1 k=1 epilogue=bias+relu", "1 2|-1|||3 1", GEMM_D, "2 0"},
        {"gemm m=2 n=1 k=1 epilogue=gelu", "1 -1|1", GEMM_D, "0.841192 -0.158808"},
        {"gemm m=2 n=2 k=1 epilogue=prelu mask=m", "1 2|-1 1||||0.5 3", GEMM_D, "-0.5 -6 1 2"},
        {"gemm m=2 n=2 k=1 epilogue=prelu mask=n", "1 2|-1 -1||||0.5 3", GEMM_D, "-0.5 -1 -3 -6"},
        {"gemm m=2 n=2 k=1 epilogue=prelu mask=m order=row", "1 2|-1 -1||||0.5 3", GEMM_D,
         "-0.5 -1 -3 -6"},
        {"gemm m=1 n=1 k=1 batch=2 epilogue=prelu mask=batch", "1 1|-1 -1||||2 3", GEMM_D, "-2 -3"},
    };
    check(cases, COUNT_OF(cases));
}

TEST(reductions_give_known_values) {
    static const struct known cases[] = {
        {"reduce shape=2 func=sum", "3 -4", REDUCE_DST, "-1"},
        {"reduce shape=2 func=prod", "3 -4", REDUCE_DST, "-12"},
        {"reduce shape=2 func=min", "3 -4", REDUCE_DST, "-4"},
        {"reduce shape=2 func=max", "-3 -4", REDUCE_DST, "-3"},
        {"reduce shape=2 func=amax", "3 -4", REDUCE_DST, "4"},
        {"reduce shape=2 func=mean", "3 -4", REDUCE_DST, "-0.5"},
        {"reduce shape=2 func=norm1", "3 -4", REDUCE_DST, "7"},
        {"reduce shape=2 func=norm2 alpha=2 beta=3", "3 -4|10", REDUCE_DST, "40"},
        {"reduce shape=2x3 axes=0", "1 2 3 4 5 6", REDUCE_DST, "5 7 9"},
        {"reduce shape=2x3 axes=0 order=col", "1 2 3 4 5 6", REDUCE_DST, "3 7 11"},
        {"reduce shape=3 func=max", "1 nan 2", REDUCE_DST, "nan"},
        {"reduce shape=3 func=max nan=skip", "1 nan 2", REDUCE_DST, "2"},
        {"reduce shape=3 func=sum nan=skip", "1 nan 2", REDUCE_DST, "nan"},
        {"reduce shape=2 func=max nan=skip", "nan nan", REDUCE_DST, "-inf"},
    };
    check(cases, COUNT_OF(cases));
}

TEST(indices_take_the_lowest_of_ties_and_the_first_nan) {
    static const struct known cases[] = {
        {"reduce shape=4 func=argmax", "1 7 7 2", REDUCE_INDICES, "1"},
        {"reduce shape=3 func=argmax", "-1 -0 0", REDUCE_INDICES, "1"},
        {"reduce shape=3 func=argmin", "1 0 -0", REDUCE_INDICES, "1"},
        {"reduce shape=3 func=argmax", "-inf -inf -inf", REDUCE_INDICES, "0"},
        {"reduce shape=4 func=argmax", "inf nan 9 nan", REDUCE_INDICES, "1"},
        {"reduce shape=4 func=argmin", "1 2 nan -inf", REDUCE_INDICES, "2"},
        {"reduce shape=3 func=argmax nan=skip", "nan -inf -inf", REDUCE_INDICES, "1"},
        {"reduce shape=2 func=argmin nan=skip", "nan nan", REDUCE_INDICES, "0"},
        {"reduce shape=3 func=amax indices=yes", "1 -5 5", REDUCE_INDICES, "1"},
        {"reduce shape=2x1 func=argmax axes=1", "4 5", REDUCE_INDICES, "0 0"},
        {"reduce shape=2x3 func=argmax order=col", "0 9 0 0 0 0", REDUCE_INDICES, "1"},
        {"reduce shape=2x2x2 func=argmax axes=0+2", "0 0 0 1 9 0 0 0", REDUCE_INDICES, "2 1"},
    };
    check(cases, COUNT_OF(cases));
}

TEST(prelu_gives_zero_the_slope) {
    static const struct known cases[] = {
        {"prelu shape=4", "2 -2 nan 0|0.25", PRELU_DST, "2 -0.5 nan 0"},
        {"prelu shape=2", "2 -2|inf", PRELU_DST, "2 -inf"},
        {"prelu shape=3 dir=bwd", "2 0 -3|0.5|10 20 30", PRELU_DIFF_SRC, "10 10 15"},
        {"prelu shape=3 dir=bwd", "2 0 -3|0.5|10 20 30", PRELU_DIFF_WEIGHTS, "-90"},
        {"prelu shape=1x2x2", "-1 -1 -1 -1|2 3", PRELU_DST, "-2 -2 -3 -3"},
        {"prelu shape=1x2x2 layout=nhwc", "-1 -1 -1 -1|2 3", PRELU_DST, "-2 -3 -2 -3"},
        {"prelu shape=1x2x2 layout=nchw8c", "-1 -1 0 0 0 0 0 0 -4 -4|2 3", PRELU_DST,
         "-2 -3 0 0 0 0 0 0 -8 -12"},
    };
    check(cases, COUNT_OF(cases));
}

TEST(softmax_takes_large_and_masked_values) {
    static const char forward[] = "softmax shape=3", logarithm[] = "softmax shape=3 log=yes";
    static const struct known cases[] = {
        {"softmax shape=2x2", "0 1.0986123 5 5", SOFTMAX_DST, "0.25 0.75 0.5 0.5"},
        {forward, "3e38 -3e38 3e38", SOFTMAX_DST, "0.5 0 0.5"},
        {forward, "-inf -1000 -1000", SOFTMAX_DST, "0 0.5 0.5"},
        {logarithm, "-inf -1000 -1000", SOFTMAX_DST, "-inf -0.6931472 -0.6931472"},
        {forward, "-inf -inf -inf", SOFTMAX_DST, "nan nan nan"},
        {forward, "1 inf 2", SOFTMAX_DST, "nan nan nan"},
        {logarithm, "1 nan 2", SOFTMAX_DST, "nan nan nan"},
        {"softmax shape=3 dir=bwd", "0|0.25 0.75 0|4 8 9", SOFTMAX_DIFF_SRC, "-0.75 0.75 0"},
        {"softmax shape=3 dir=bwd log=yes", "0|-0.69314718 -0.69314718 -inf|1 2 3",
         SOFTMAX_DIFF_SRC, "-2 -1 3"},
    };
    check(cases, COUNT_OF(cases));
}

TEST(norms_give_known_values) {
    static const char added[] = "norm shape=2 eps=0 residual=yes dtype=bf16";
    static const struct known cases[] = {
        {"norm shape=2x2 eps=0", "1 7 -2 2|5 10", NORM_DST, "1 14 -5 10"},
        {"norm shape=1 eps=0.75", "0.5|3", NORM_DST, "1.5"},
        {"norm func=layer shape=2 eps=0", "100000001 100000007|2 3|10 20", NORM_DST, "8 23"},
        {added, "256 1|1 1|0|0.5 255", NORM_SUM, "256 256"},
        {added, "256 1|1 1|0|0.5 255", NORM_DST, "1 1"},
        {"norm dir=bwd shape=1 eps=0 residual=yes", "2|3|0|7|5", NORM_DIFF_SRC, "7"},
    };
    check(cases, COUNT_OF(cases));
}

/* The sum of dst times diff_dst, after `step` is added to one input. */
static double loss(const struct problem *forward, const struct values *given, int slot, int at,
                   double step) {
    SCOPED_PTR struct values *values = xmemdup(given, sizeof *given);
    values->of[slot][at] += step;
    evaluate(forward, values);
    double sum = 0;
    for (int i = 0; i < MAX_SPAN; i++)
        sum += values->of[NORM_DST][i] * given->of[NORM_DIFF_DST][i];
    return sum;
}

TEST(the_gradients_of_the_norms_are_the_slopes_of_their_results) {
    static const char *const lines[][2] = {
        {"norm shape=3x5 eps=0.1", "norm shape=3x5 eps=0.1 dir=bwd"},
        {"norm shape=3x5 eps=0.1 func=layer", "norm shape=3x5 eps=0.1 func=layer dir=bwd"}};
    static const struct {
        int input, gradient, count;
    } pairs[] = {{NORM_SRC, NORM_DIFF_SRC, 15},
                 {NORM_WEIGHTS, NORM_DIFF_WEIGHTS, 5},
                 {NORM_BIAS, NORM_DIFF_BIAS, 5}};
    for (size_t line = 0; line < COUNT_OF(lines); line++) {
        struct problem forward = parsed(lines[line][0]), backward = parsed(lines[line][1]);
        SCOPED_PTR struct values *values = xcalloc(1, sizeof *values);
        for (int slot = NORM_SRC; slot <= NORM_DIFF_DST; slot++)
            for (int at = 0; at < 15; at++)
                values->of[slot][at] = unit_interval(bits_at((uint64_t)slot + 1, at));
        evaluate(&backward, values);
        for (size_t i = 0; i < COUNT_OF(pairs); i++)
            for (int at = 0; at < pairs[i].count; at++) {
                double rise = loss(&forward, values, pairs[i].input, at, 1e-5) -
                              loss(&forward, values, pairs[i].input, at, -1e-5);
                assert_true(fabs(rise / 2e-5 - values->of[pairs[i].gradient][at]) < 1e-6);
            }
    }
}

TEST(topk_puts_nan_first_and_ties_in_order) {
    static const char nine[] = "topk shape=9 k=4", mixed[] = "1 inf nan 5 -inf 5 nan 0 2";
    static const struct known cases[] = {
        {"topk shape=2x3 k=2", "1 3 2 -4 -6 -5", TOPK_DST, "3 2 -4 -5"},
        {"topk shape=2x3 k=2", "1 3 2 -4 -6 -5", TOPK_INDICES, "1 2 0 2"},
        {nine, mixed, TOPK_DST, "nan nan inf 5"},
        {nine, mixed, TOPK_INDICES, "2 6 1 3"},
        {nine, "-1 -0 0 -1 -0 -1 0 0 -0", TOPK_INDICES, "1 2 4 6"},
        {"topk shape=3 k=3", "-inf -inf -inf", TOPK_INDICES, "0 1 2"},
        /* The reference deals these out to four groups, of which one has all the winners. */
        {"topk shape=9 k=2", "8 1 2 3 7 4 5 6 9", TOPK_INDICES, "8 0"},
    };
    check(cases, COUNT_OF(cases));
}

TEST(scales_and_groups_pick_their_own_factors) {
    static const struct known cases[] = {
        {"gemm m=2 n=2 k=1 types=e4m3 scaling=row", "1 2|3 4|0|0|0|0|0|10 100|1 0.5", GEMM_D,
         "30 600 20 400"},
        {"gemm m=1 n=1 k=1 batch=2 types=e4m3 scaling=row epilogue=bias",
         "1 2|3 4|0|0|7|0|0|10 100|1 2", GEMM_D, "37 1607"},
        {"grouped m=2 n=3 k=1 groups=3", "1 2 nan nan 3 4|1 10 100|0|0|0|0|1 1 3", GEMM_D,
         "1 2 30 40 300 400"},
        {"grouped m=1 n=2 k=1 groups=2 types=e4m3", "2 3|5 7|0|0|0|0|1 2|10 nan nan nan 100|1 2",
         GEMM_D, "100 4200"},
    };
    check(cases, COUNT_OF(cases));
}

/* Each block of k gives a digit, so the result spells out the scales that it met. */
TEST(block_scales_lie_as_cublaslt_takes_them) {
    struct problem problem = parsed("gemm m=129 n=2 k=129 lda=129 ta=t types=e4m3 scaling=block");
    static const float a_scales[] = {1, 2, NAN, NAN, 3, 4}, b_scales[] = {1, 10, 100, 1000};
    struct source in[MAX_TENSORS] = {
        [GEMM_A] = {NULL, DTYPE_E4M3, {FILL_CONSTANT, 1, .amplitude = 1}},
        [GEMM_A_SCALES] = {a_scales, DTYPE_F32},
        [GEMM_B_SCALES] = {b_scales, DTYPE_F32}};
    struct maths maths;
    in[GEMM_B] = in[GEMM_A];
    problem.operation->maths(&problem, &maths);
    const double wanted[][2] = {{127, 128 + 200}, {128, 3 * 128 + 400}, {129, 1280 + 2000}};
    for (size_t i = 0; i < COUNT_OF(wanted); i++) {
        struct stretch whole = {0, (int64_t)wanted[i][0], 0, 1};
        assert_true(problem.operation->fold(&maths, in, whole).value == wanted[i][1]);
    }
}

TEST(any_tie_of_topk_takes_each_term_once) {
    static const float terms[] = {5, 5, 5, 1, 7, 7, 7, 7};
    static const int32_t found[] = {2, 0, 0, 0};
    static const double wanted[] = {0, 1, 0, 1}, rows[] = {0, 0, 4, 4};
    struct problem problem = parsed("topk shape=2x4 k=2 itype=i32");
    struct tensor tensors[MAX_TENSORS];
    problem_tensors(&problem, DATA_RANDOM, tensors);
    struct answer answer = {found,
                            wanted,
                            rows,
                            4,
                            DTYPE_I32,
                            .gap_byte = -1,
                            .indexes = tensors[TOPK_INDICES].indexes,
                            terms,
                            DTYPE_F32};
    struct comparison sum = {.first_wrong = UINT64_MAX};
    for (int at = 0; at < 4; at++)
        answer_compare_at(&answer, at, &sum);
    assert_int_equal(sum.wrong, 1);
    assert_int_equal(sum.first_wrong, 3);
}

TEST(a_comparison_passes_only_what_is_right) {
    static const struct {
        int dtype;
        double found, wanted;
        unsigned wrong;
    } cases[] = {
        {DTYPE_F16, 1 + 0x1p-10, 1, 0}, {DTYPE_F16, 1 + 0x1p-8, 1, 1},
        {DTYPE_F16, NAN, 1, 1},         {DTYPE_F16, 1, NAN, 1},
        {DTYPE_F16, NAN, NAN, 0},       {DTYPE_F16, INFINITY, 1e6, 0},
        {DTYPE_F16, INFINITY, 6e4, 1},  {DTYPE_F32, INFINITY, -INFINITY, 1},
        {DTYPE_F32, 3e38, INFINITY, 1}, {DTYPE_I8, 127, 254, 0},
        {DTYPE_I32, 5, 6, 1},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct tolerance tolerance = tolerance_of_rounding(cases[i].dtype);
        struct comparison sum = {.first_wrong = UINT64_MAX};
        comparison_add(&sum, &tolerance, cases[i].dtype, cases[i].found,
                       &(struct expected){.offset = 9, .value = cases[i].wanted});
        assert_int_equal(sum.wrong, cases[i].wrong);
        assert_true(sum.first_wrong == (cases[i].wrong ? 9 : UINT64_MAX));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gemm_follows_transposes_orders_and_strides),
        cmocka_unit_test(gemm_epilogues_follow_the_bias),
        cmocka_unit_test(scales_and_groups_pick_their_own_factors),
        cmocka_unit_test(block_scales_lie_as_cublaslt_takes_them),
        cmocka_unit_test(reductions_give_known_values),
        cmocka_unit_test(indices_take_the_lowest_of_ties_and_the_first_nan),
        cmocka_unit_test(prelu_gives_zero_the_slope),
        cmocka_unit_test(softmax_takes_large_and_masked_values),
        cmocka_unit_test(norms_give_known_values),
        cmocka_unit_test(the_gradients_of_the_norms_are_the_slopes_of_their_results),
        cmocka_unit_test(topk_puts_nan_first_and_ties_in_order),
        cmocka_unit_test(any_tie_of_topk_takes_each_term_once),
        cmocka_unit_test(a_comparison_passes_only_what_is_right),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
