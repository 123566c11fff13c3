/* That the designed inputs hold what their names say, and what selftest counts as a pass. */
#include "base/integer.h"
#include "engine/selftest.h"
#include "operations/grouped/pieces.h"
#include "operations/grouped/routing.h"
#include "operations/reduce/reduce.h"
#include "tests/unit/evaluate.h"

static double term_of(const struct problem *problem, enum data_kind data, int64_t row,
                      int64_t term) {
    struct tensor tensors[MAX_TENSORS];
    struct reduce_maths maths = reduce_maths_of(reduce_of(problem));
    problem_tensors(problem, data, tensors);
    struct source source = {NULL, tensors[REDUCE_SRC].dtype, tensors[REDUCE_SRC].fill};
    return source_at(&source,
                     layout_offset(&maths.kept, row) + layout_offset(&maths.reduced, term));
}

enum { ROWS = 6, TERMS = 35 };
static const char *const shapes[] = {"shape=6x35 axes=1", "shape=35x6 axes=0",
                                     "shape=5x6x7 axes=0+2", "shape=6x35 strides=80x2 axes=1"};

static struct problem reduction(const char *func, const char *shape) {
    char text[128];
    TEXT_FORMAT(text, "reduce func=%s %s", func, shape);
    return parsed(text);
}

TEST(every_row_has_its_extreme_first_or_last) {
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        struct problem problem = reduction("max", shapes[i]);
        for (int row = 0; row < ROWS; row++)
            for (int term = 1; term < TERMS; term++) {
                assert_true(term_of(&problem, DATA_FIRST, row, term) <
                            term_of(&problem, DATA_FIRST, row, 0));
                assert_true(term_of(&problem, DATA_LAST, row, term - 1) <
                            term_of(&problem, DATA_LAST, row, TERMS - 1));
                assert_true(term_of(&problem, DATA_NEGATIVE, row, term) < -1e30);
            }
    }
}

TEST(no_term_of_a_cancelling_sum_can_be_missed) {
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        struct problem problem = reduction("sum", shapes[i]);
        for (int row = 0; row < ROWS; row++) {
            double sum = 0;
            for (int term = 0; term < TERMS; term++) {
                double x = term_of(&problem, DATA_CANCELLING, row, term);
                assert_true(fabs(x) >= 1 && x == floor(x));
                sum += x;
            }
            assert_true(sum == term_of(&problem, DATA_CANCELLING, row, TERMS / 2));
        }
    }
}

TEST(integers_reach_the_ends_of_their_range) {
    struct problem sum = reduction("sum", "shape=6x35 axes=1 dtype=i32");
    struct problem amax = reduction("amax", "shape=6x35 axes=1 dtype=i8");
    double largest = 0, least = 0;
    for (int term = 0; term < TERMS; term++) {
        largest = fmax(largest, term_of(&sum, DATA_WIDE, 0, term));
        least = fmin(least, term_of(&amax, DATA_TAIL, 0, term));
    }
    assert_true(sum.operation->designed_inputs(&sum) & DATA_BIT(WIDE));
    assert_true(largest > 0x1p24 && least == -128);
}

static double cut_to(double value, int exponent) {
    return ldexp(trunc(ldexp(value, 13 - exponent)), exponent - 13);
}

/* Hopper's tensor cores add 32 fp8 products at once. They cut those and the running sum to 13 bits
 * after the leading one of the largest. */
static double add_as_tensor_cores(double sum, const double *products, int count) {
    double largest = fabs(sum);
    for (int i = 0; i < count; i++)
        largest = fmax(largest, fabs(products[i]));
    int exponent = largest > 0 ? ilogb(largest) : 0;
    sum = cut_to(sum, exponent);
    for (int i = 0; i < count; i++)
        sum += cut_to(products[i], exponent);
    return isnormal(sum) ? cut_to(sum, ilogb(sum)) : sum;
}

enum fp8_habit { PROMOTES, NEVER_PROMOTES, TAKES_FIRST_SCALE };

static double fp8_result(const struct gemm_maths *g, const struct source *in, int64_t element,
                         enum fp8_habit habit) {
    enum { AT_ONCE = 32 };
    struct gemm_position at = gemm_position_of(g, in, element);
    double total = 0, partial = 0, products[AT_ONCE];
    for (int64_t p = 0; p < g->k; p += AT_ONCE) {
        for (int i = 0; i < AT_ONCE; i++)
            products[i] = source_at(&in[GEMM_A], steps_offset(&g->a, at.row, p + i, 0)) *
                          source_at(&in[GEMM_B], steps_offset(&g->b, p + i, at.column, 0));
        partial = add_as_tensor_cores(partial, products, AT_ONCE);
        if (p + AT_ONCE < g->k && (habit == NEVER_PROMOTES || (p + AT_ONCE) % SCALE_BLOCK))
            continue;
        total += partial * gemm_scale(g, in, true, at.row, habit == TAKES_FIRST_SCALE ? 0 : p, 0) *
                 gemm_scale(g, in, false, at.column, p, 0);
        partial = 0;
    }
    return element_round(DTYPE_BF16, total);
}

/* On the random input and all designed ones. */
static uint64_t count_wrong(const char *fields, enum fp8_habit habit) {
    SCOPED_PTR char *line = xasprintf("gemm m=2 n=3 ta=t types=e4m3 %s", fields);
    struct problem problem = parsed(line);
    struct gemm_maths g = gemm_maths_of(gemm_of(&problem));
    struct comparison sum = {0};
    for (int data = 0; data < DATA_KIND_COUNT; data++) {
        struct tensor tensors[MAX_TENSORS];
        struct source in[MAX_TENSORS];
        if (data != DATA_RANDOM && !(gemm_designed_inputs(&problem) >> data & 1))
            continue;
        problem_tensors(&problem, (enum data_kind)data, tensors);
        for (int slot = 0; slot < MAX_TENSORS; slot++) {
            in[slot] = (struct source){NULL, tensors[slot].dtype, tensors[slot].fill};
            in[slot].fill.seed = bits_at((uint64_t)data, slot);
        }
        for (struct stretch whole = {.step = 1}; whole.element < g.m * g.n; whole.element++) {
            struct fold fold = gemm_fold(&g, in, whole);
            struct expected expected[MAX_EXPECTED];
            gemm_finish(&g, in, whole, &fold, expected);
            comparison_add(&sum, &tensors[GEMM_D].tolerance, DTYPE_BF16,
                           fp8_result(&g, in, whole.element, habit), expected);
        }
    }
    return sum.wrong;
}

TEST(fp8_sums_must_be_promoted_unless_the_problem_is_fast) {
    assert_int_equal(count_wrong("k=8192 scaling=row", PROMOTES), 0);
    assert_true(count_wrong("k=8192 scaling=row", NEVER_PROMOTES) > 0);
    assert_int_equal(count_wrong("k=8192 scaling=row accumulate=fast", NEVER_PROMOTES), 0);
    assert_int_equal(count_wrong("k=256 scaling=block", PROMOTES), 0);
    assert_true(count_wrong("k=256 scaling=block", TAKES_FIRST_SCALE) > 20);
}

static struct count_list routing_for(const struct problem *problem, enum data_kind data) {
    struct count_list routing = {(int)grouped_of(problem)->groups};
    struct error error;
    routing_write_ends(problem, (int)data, routing.at);
    assert_succeeds(routing_check_ends(problem, routing.at, &error), &error);
    for (int i = routing.length - 1; i > 0; i--)
        routing.at[i] -= routing.at[i - 1];
    return routing;
}

TEST(designed_routings_hold_what_their_names_say) {
    struct problem problem = parsed("grouped m=1 n=100 k=1 groups=9 sizes=zipf");
    assert_memory_equal(routing_for(&problem, DATA_EXACT).at,
                        ((int32_t[]){36, 18, 12, 9, 8, 5, 5, 4, 3}), sizeof(int32_t[9]));
    struct count_list empty = routing_for(&problem, DATA_EMPTY_GROUPS),
                      single = routing_for(&problem, DATA_SINGLE_TOKENS),
                      one = routing_for(&problem, DATA_ONE_GROUP),
                      odd = routing_for(&problem, DATA_ODD_GROUPS),
                      spare = routing_for(&problem, DATA_SPARE_TOKENS);
    assert_true(!empty.at[0] && !empty.at[8] && routing_summarise(&empty).used_groups > 1);
    assert_true(single.at[0] == 1 && single.at[8] == 1 &&
                routing_summarise(&single).largest_group == 92);
    assert_int_equal(routing_summarise(&one).largest_group, 100);
    for (int i = 0; i < 8; i++)
        assert_true(odd.at[i] % 2 || !odd.at[i]);
    assert_int_equal(routing_summarise(&spare).tokens, 75);
}

/* Makes the calls on paper: each token ends up marked with the group that last wrote it. */
static void check_pieces(const struct problem *problem, enum data_kind data, int64_t multiple) {
    const struct grouped *g = grouped_of(problem);
    int32_t ends[MOST_COUNTS];
    int64_t writers[64] = {0};
    routing_write_ends(problem, (int)data, ends);
    SCOPED_VEC(group_pieces) pieces = pieces_of_routing(g, ends, multiple);
    for (size_t i = 0; i < pieces.count; i++) {
        const struct group_piece *piece = &pieces.items[i];
        assert_true(piece->first >= 0 && piece->first + piece->tokens <= g->n &&
                    piece->tokens % multiple == 0);
        for (int64_t at = 0; at < (piece->kept ? piece->kept : piece->tokens); at++)
            writers[piece->first + piece->skipped + at] = piece->group + 1;
    }
    for (int64_t group = 0, token = 0; group < g->groups; group++)
        for (; token < ends[group]; token++)
            assert_int_equal(writers[token], group + 1);
}

TEST(every_routing_is_valid_and_a_librarys_pieces_cover_it) {
    static const int groups[] = {1, 2, 3, 7, 512};
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        for (int n = 1; n < 40; n += n < 9 ? 1 : 7) {
            SCOPED_PTR char *line =
                xasprintf("grouped m=1 n=%d k=1 groups=%d sizes=zipf", n, groups[i]);
            struct problem problem = parsed(line);
            for (enum data_kind data = DATA_OFFSET; data < DATA_KIND_COUNT; data++) {
                struct count_list routing = routing_for(&problem, data);
                assert_true(data == DATA_SPARE_TOKENS || routing_summarise(&routing).tokens == n);
                check_pieces(&problem, data, n < 4 ? 1 : 4);
            }
        }
    }
}

TEST(selftest_passes_only_rows_that_are_ok) {
    struct row right = row_new("a:right"), other = row_new("a:other");
    struct ranking ranking = {.summary.outcome = OUTCOME_FINISHED};
    struct error why;
    right.status = STATUS_OK;
    VEC_PUSH(&ranking.rows, &right);
    VEC_PUSH(&ranking.rows, &other);
    for (other.status = STATUS_OK; other.status <= STATUS_UNSUPPORTED; other.status++) {
        bool passes = other.status == STATUS_OK || other.status == STATUS_UNSUPPORTED;
        assert_int_equal(selftest_judge(&ranking, &why),
                         passes ? SELFTEST_PASSED : SELFTEST_FAILED);
    }
    VEC_FREE(&ranking.rows);
    row_free(&right);
    row_free(&other);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_row_has_its_extreme_first_or_last),
        cmocka_unit_test(no_term_of_a_cancelling_sum_can_be_missed),
        cmocka_unit_test(integers_reach_the_ends_of_their_range),
        cmocka_unit_test(fp8_sums_must_be_promoted_unless_the_problem_is_fast),
        cmocka_unit_test(designed_routings_hold_what_their_names_say),
        cmocka_unit_test(every_routing_is_valid_and_a_librarys_pieces_cover_it),
        cmocka_unit_test(selftest_passes_only_rows_that_are_ok),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
