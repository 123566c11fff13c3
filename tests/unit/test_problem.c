/* The problem grammar: words, sweeps, messages, and text that reads back. */
#include "base/random.h"
#include "problem/capacity.h"
#include "tests/unit/checks.h"

static bool expand(const char *line, struct problems *problems, struct error *error) {
    struct spec spec;
    bool ok = spec_parse(line, &spec, error) && spec_expand(&spec, MAX_SWEEP, problems, error);
    spec_free(&spec);
    return ok;
}

TEST(sweeps_give_their_values_in_order) {
    static const char *const cases[][3] = {
        {"gemm m=1,8,64 n=1 k=1", "m", "1 8 64"},
        {"gemm m=3..5 n=1 k=1", "m", "3 4 5"},
        {"gemm m=128..500:128 n=1 k=1", "m", "128 256 384"},
        {"gemm m=64..600:x2,7 n=1 k=1", "m", "64 128 256 512 7"},
        {"gemm m=1,2 n=1 k=1 types=f16,5", "types", "f16 f32 f16 f32"},
        {"gemm m=1 n=1 k=1 types=bf16,e4m3 scaling=row,tensor,block", "scaling",
         "tensor row tensor block"},
        {"gemm m=1 n=1 k=1 types=f16,e5m2 scaling=row,block accumulate=full,fast", "accumulate",
         "full full fast full fast"},
        {"grouped m=1 n=5 k=1 groups=2 sizes=zipf,0+5,3+2,0+5", "sizes", "zipf 0+5 3+2 0+5"},
        {"grouped m=1 n=5 k=1 groups=2 types=f16,e4m3 scaling=block", "scaling", "tensor block"},
        {"reduce shape=8,16x32", "shape", "8x32 16x32"},
        {"reduce shape=2..8:x2x3,4", "shape", "2x3 2x4 4x3 4x4 8x3 8x4"},
        {"reduce shape=2x3x4 axes=2+0,all,1", "axes", "0+2 0+1+2 1"},
        {"reduce shape=2x3x4 axes=-1,0+-2,-1+-3", "axes", "2 0+1 0+2"},
        {"gemm m=1 n=1 k=1 name=a,b..c", "name", "a,b..c"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct problems problems = {0};
        struct error error;
        struct strbuf values = {0};
        assert_succeeds(expand(cases[i][0], &problems, &error), &error);
        for (size_t j = 0; j < problems.count; j++) {
            const struct problem *problem = &problems.items[j];
            strbuf_add(&values, j ? " " : "");
            field_format(field_find(problem->operation->fields, cases[i][1], &error), problem,
                         &values);
        }
        assert_taken_text(strbuf_take(&values), cases[i][2]);
        VEC_FREE(&problems);
    }
}

TEST(the_longest_routing_reads_back_and_is_scaled_to_a_capacity) {
    SCOPED(strbuf) line = {0};
    strbuf_add(&line, "grouped m=1 n=2048000000 k=1 groups=512 sizes=4000000");
    for (int i = 1; i < MOST_COUNTS; i++)
        strbuf_add(&line, "+4000000");
    strbuf_add(&line, " types=bf16");
    struct problem problem = parsed(line.data);
    assert_taken_text(problem_text(&problem, PROBLEM_CANONICAL), line.data);
    struct capacity capacity;
    struct problem largest;
    struct error error;
    problem = parsed("grouped m=1 n=4 k=1 groups=3 sizes=0+1+3");
    assert_succeeds(capacity_parse(":n=..9", &problem, &capacity, &error) &&
                        capacity_resize(&capacity, capacity.most, &problem, &largest, &error),
                    &error);
    assert_taken_text(problem_text(&largest, PROBLEM_BRIEF),
                      "grouped m=1 n=9 k=1 groups=3 sizes=0+3+6 types=bf16");
}

TEST(bad_input_names_the_field_and_the_cause) {
    static const char *const cases[][3] = {
        {"", "", "no problem given"},
        {"gem m=1", "", "did you mean gemm?"},
        {"gemm m=1 n=1 k=1 tpyes=f16", "", "did you mean types?"},
        {"gemm m=1 n=1 k=1 types=bf61", "types", "did you mean bf16?"},
        {"gemm m = 1", "", "is not key=value"},
        {"gemm m=1 name=\"open", "", "never closed"},
        {"gemm m=1 m=2", "m", "given twice"},
        {"gemm m=1 n=1", "k", "is missing"},
        {"gemm m= n=1 k=1", "m", "needs a value"},
        {"gemm m=0 n=1 k=1", "m", "at least 1"},
        {"gemm m=1 n=-4 k=1", "n", "at least 1"},
        {"gemm m=1.5 n=1 k=1", "m", "not a whole number"},
        {"gemm m=99999999999999999999 n=1 k=1", "m", "too large"},
        {"gemm m=4000000000 n=1 k=4000000000", "m", "overflows"},
        {"gemm m=4,096 n=1 k=1", "m", "thousands"},
        {"gemm m=1,,2 n=1 k=1", "m", "empty item"},
        {"gemm m=8..1 n=1 k=1", "m", "ends before"},
        {"gemm m=1..8:0 n=1 k=1", "m", "never gets"},
        {"gemm m=1..8:x1 n=1 k=1", "m", "never gets"},
        {"gemm m=1..4000000000000 n=1 k=1", "m", "limit"},
        {"gemm m=1..2000 n=1..2000 k=1", "n", "limit"},
        {"gemm m=8 n=8 k=8 lda=7", "lda", "at least 8"},
        {"gemm m=8 n=8 k=8 batch=2 stride_c=8", "stride_c", "overlap"},
        {"gemm m=8 n=8 k=8 align=24", "align", "power of two"},
        {"gemm m=8 n=8 k=8 alpha=nan", "alpha", "finite"},
        {"gemm m=8 n=8 k=8 types=i8 alpha=0.5", "alpha", "whole number"},
        {"gemm m=8 n=8 k=8 name=\x1b[2J", "name", "control character"},
        {"grouped m=1 n=5 k=1 groups=513", "groups", "limit is 512"},
        {"grouped m=1 n=5 k=1 groups=2 sizes=1+1+3", "sizes", "lists 3 groups, but groups is 2"},
        {"grouped m=1 n=5 k=1 groups=2 sizes=5", "sizes", "needs 2 counts joined by +"},
        {"grouped m=1 n=5 k=1 groups=2 sizes=1+3", "sizes", "adds up to 4, but n is 5"},
        {"grouped m=1 n=5 k=1 groups=2 sizes=6+-1", "sizes", "item 2 of the list"},
        {"grouped m=1 n=5 k=1 groups=2 sizes=5+", "sizes", "item 2 of the list"},
        {"grouped m=1 n=5 k=1 groups=2 sizes=random", "sizes", "or list counts"},
        {"grouped m=1 n=5 k=1 groups=2 types=e4m3 scaling=row", "scaling", "must be block"},
        {"grouped m=4000000 n=1 k=4000000 groups=512", "k", "overflows"},
        {"reduce shape=4x0", "shape", "at least 1"},
        {"reduce shape=4x", "shape", "not a whole number"},
        {"reduce shape=4000000000x4000000000x4000000000", "shape", "overflows"},
        {"reduce shape=1x1x1x1x1x1x1x1x1", "shape", "limit of 8"},
        {"reduce shape=4x4 axes=2", "axes", "axis 2 is out of range"},
        {"reduce shape=4x4 axes=-3", "axes", "axis -3 is out of range"},
        {"reduce shape=4x4 axes=-9", "axes", "out of range"},
        {"reduce shape=4x4 axes=1+-1", "axes", "axis 1 is repeated as -1"},
        {"topk shape=4x4 k=5", "k", "a row has only 4"},
        {"topk shape=4x4000 k=1025", "k", "1024"},
        {"topk shape=2147483648 k=1", "shape", "fewer than 2^31"},
        {"norm shape=4x4 eps=-1e-5", "eps", "0"},
        {"softmax shape=16777216x16777216", "shape", "overflows"},
        {"reduce shape=4x4 axes=1+1", "axes", "repeated"},
        {"reduce shape=4x4 strides=2x1", "strides", "overlap"},
        {"reduce shape=4x4 indices=yes", "indices", "only min, max and amax"},
        {"reduce shape=4 func=argmax alpha=2", "alpha", "cannot scale"},
        {"reduce shape=4294967296 func=argmax itype=i32", "itype", "use i64"},
        {"prelu shape=2x3 weights=2x2", "weights", "must be 1 or 3"},
        {"prelu shape=2x3 dir=bwd dtype=i8", "dtype", "no gradient"},
        {"prelu shape=1x1x1x1x1x1", "shape", "limit for prelu is 5"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct problems problems = {0};
        struct error error;
        if (expand(cases[i][0], &problems, &error))
            fail_msg("accepted: %s", cases[i][0]);
        assert_contains(error.text, cases[i][2]);
        assert_string_equal(error.field, cases[i][1]);
        assert_int_equal(problems.count, 0);
        VEC_FREE(&problems);
    }
}

TEST(defaults_follow_from_the_other_fields) {
    static const char *const cases[][2] = {
        {"GEMM M=2 N=3 K=5 TA=T", "lda=5 ldb=5 ldc=2 batch=1 stride_a=0"},
        {"gemm m=2 n=3 k=5 order=row batch=2", "lda=5 ldb=3 ldc=3 batch=2 stride_a=10 stride_b=15"},
        {"gemm m=2 n=3 k=5 ta=c # real", "ta=t"},
        {"reduce shape=2x3 dtype=f16", "acc=f32 out=f16 order=row strides=3x1"},
        {"reduce shape=2x3 dtype=i8 order=col", "acc=i32 out=i32 order=col strides=1x2"},
        {"reduce shape=2x3 func=argmin", "indices=yes itype=i64"},
        {"prelu shape=2x3x4 dtype=u8", "weights=1x3x1 layout=nchw dtype=u8 wtype=f32"},
        {"prelu shape=2x3x4 weights=1", "weights=1x1x1"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct problem problem = parsed(cases[i][0]);
        char *text = problem_text(&problem, PROBLEM_CANONICAL);
        assert_contains(text, cases[i][1]);
        free(text);
    }
}

static void add_random_value(struct random *random, const struct field *field, int rank,
                             struct strbuf *line) {
    static const char *const names[] = {"a b", "#1", "q\"\\", "x=1,2", "\\"};
    struct strbuf value = {0};
    size_t choices = 0;
    while (field->choices && field->choices[choices].name)
        choices++;
    if (field->choices)
        strbuf_add(&value, field->choices[random_below(random, choices)].name);
    if (field->kind == FIELD_INTEGER)
        strbuf_printf(&value, "%zu", (size_t)1 << random_below(random, field->fallback ? 9 : 3));
    if (field->kind == FIELD_REAL)
        strbuf_add(&value, text_real((double)random_below(random, 7) / 3).text);
    if (field->kind == FIELD_TEXT)
        strbuf_add(&value, names[random_below(random, COUNT_OF(names))]);
    if (field->kind == FIELD_AXES)
        strbuf_printf(&value, "%zu", random_below(random, (size_t)rank));
    for (int axis = 0; field->kind == FIELD_SHAPE && axis < rank; axis++)
        strbuf_printf(&value, "%s%zu", axis ? "x" : "",
                      1 + random_below(random, 2) * (field->main ? 2 : 8));
    field_add_word(line, field->key, strbuf_text(&value));
    strbuf_free(&value);
}

static void assert_reads_back(const struct problem *problem, unsigned style) {
    char *text = problem_text(problem, style),
         *whole = problem_text(problem, style & PROBLEM_LABELLED);
    struct problem again = parsed(text);
    assert_taken_text(problem_text(&again, style & PROBLEM_LABELLED), whole);
    if (style & PROBLEM_LABELLED)
        assert_string_equal(again.name, problem->name);
    free(whole);
    free(text);
}

TEST(every_style_of_text_reads_back) {
    struct random random = {2};
    for (size_t i = 0; operations[i]; i++) {
        int accepted = 0;
        for (int trial = 0; trial < 1500; trial++) {
            struct strbuf line = {0};
            int rank = 1 + (int)random_below(&random, 4);
            strbuf_add(&line, operations[i]->name);
            for (const struct field *field = operations[i]->fields; field->key; field++)
                if (!field->fallback || !random_below(&random, 3))
                    add_random_value(&random, field, rank, &line);
            struct problem problem;
            struct error error;
            if (problem_parse(line.data, &problem, &error)) {
                accepted++;
                assert_reads_back(&problem, PROBLEM_CANONICAL);
                assert_reads_back(&problem, PROBLEM_BRIEF | PROBLEM_LABELLED);
            }
            strbuf_free(&line);
        }
        assert_in_range(accepted, 300, 1500);
    }
}

TEST(equal_problems_merge_whatever_their_labels) {
    struct problems problems = {0};
    struct error error;
    assert_true(expand("gemm m=2,3,2 n=2 k=2 count=5", &problems, &error));
    assert_true(expand("gemm m=3 n=2 k=2 lda=3 types=5 name=late", &problems, &error));
    problems_merge(&problems);
    assert_int_equal(problems.count, 2);
    assert_int_equal(problems.items[0].count, 10);
    assert_int_equal(problems.items[1].count, 6);
    assert_string_equal(problems.items[1].name, "late");
    VEC_FREE(&problems);
}

TEST(costs_count_each_element_once) {
    struct problem gemm = parsed("gemm m=2 n=3 k=5 batch=4 stride_a=0 types=f16");
    assert_same_real(problem_flops(&gemm), 2 * 2 * 3 * 5 * 4);
    assert_same_real(problem_bytes(&gemm), 2 * (10 + 4 * 15 + 4 * 6));
    struct problem argmax = parsed("reduce func=argmax shape=3x7 axes=1 strides=100x1");
    assert_same_real(problem_bytes(&argmax), 21 * 4 + 3 * 8);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sweeps_give_their_values_in_order),
        cmocka_unit_test(the_longest_routing_reads_back_and_is_scaled_to_a_capacity),
        cmocka_unit_test(bad_input_names_the_field_and_the_cause),
        cmocka_unit_test(defaults_follow_from_the_other_fields),
        cmocka_unit_test(every_style_of_text_reads_back),
        cmocka_unit_test(equal_problems_merge_whatever_their_labels),
        cmocka_unit_test(costs_count_each_element_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
