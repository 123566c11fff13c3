#include "export/spans.h"
#include "operations/gemm/library_types.h"
#include "problem/span_groups.h"
#include "tests/unit/checks.h"

static struct problems expanded(const char *lines) {
    SCOPED(strings) list = {0};
    struct problems problems = {0};
    struct error error;
    text_split(lines, '\n', &list);
    for (size_t i = 0; i < list.count; i++) {
        SCOPED(spec) spec = {0};
        assert_succeeds(spec_parse(list.items[i], &spec, &error) &&
                            spec_expand(&spec, MAX_SWEEP, &problems, &error),
                        &error);
    }
    return problems;
}

/* Checks the titles of the groups, a line each, and that each problem lies in just one. */
static void expect(const char *lines, struct span_rules rules, const char *titles) {
    SCOPED_VEC(problems) problems = expanded(lines);
    SCOPED(span_groups) groups = spans_find(&problems, rules);
    SCOPED(strbuf) found = {0};
    size_t held = 0;
    for (size_t i = 0; i < groups.count; i++) {
        const struct span *span = &groups.items[i].span;
        SCOPED_PTR char *title =
            span->key_count ? span_title(span) : problem_text(&span->top, PROBLEM_BRIEF);
        strbuf_printf(&found, "%s%s", i ? "\n" : "", title);
        held += span->key_count ? groups.items[i].members.count : 1;
    }
    assert_string_equal(strbuf_text(&found), titles);
    assert_int_equal(held, problems.count);
}

#define TYPED ((struct span_rules){0})
#define SAMPLED ((struct span_rules){.are_sampled = true})
#define LINEAR " ta=t tb=n types=bf16"

TEST(layers_are_told_from_tokens) {
    expect("gemm m=1024,4096,14336 n=3,40 k=4096" LINEAR "\ngemm m=64 n=8 k=64" LINEAR, TYPED,
           "gemm m=1024 n=* k=4096" LINEAR " for n=3..40\n"
           "gemm m=4096 n=* k=4096" LINEAR " for n=3..40\n"
           "gemm m=14336 n=* k=4096" LINEAR " for n=3..40\n"
           "gemm m=64 n=8 k=64" LINEAR);
}

TEST(names_do_not_part_a_family) {
    expect("gemm m=8 n=1 k=8 name=a" LINEAR "\ngemm m=8 n=9 k=8 name=b" LINEAR, TYPED,
           "gemm m=8 n=* k=8" LINEAR " for n=1..9");
}

TEST(a_sample_is_widened_but_its_layers_make_no_span) {
    expect("gemm m=64 n=5,300 k=64" LINEAR, SAMPLED, "gemm m=64 n=* k=64" LINEAR " for n=1..384");
    expect("gemm m=64,128 n=8 k=64" LINEAR, SAMPLED,
           "gemm m=64 n=8 k=64" LINEAR "\ngemm m=128 n=8 k=64" LINEAR);
}

TEST(each_alignment_has_a_span) {
    expect("gemm m=16,64 n=8 k=8 ta=t tb=n types=f32", TYPED,
           "gemm m=* n=8 k=8 ta=t tb=n types=f32 for m=16..64:4\n"
           "gemm m=* n=8 k=8 ta=t tb=n types=f32 for m=18..62:4\n"
           "gemm m=* n=8 k=8 ta=t tb=n types=f32 for m=17..63:2");
    expect("gemm m=64 n=64 k=64..512:64 ta=t tb=n types=f16", SAMPLED,
           "gemm m=64 n=64 k=* ta=t tb=n types=f16 for k=32..768:8");
}

TEST(batch_and_sequence_are_two_keys) {
    expect("reduce shape=1,8x16,512x64 axes=2", TYPED,
           "reduce func=sum shape=*x*x64 axes=2 dtype=f32 for shape[0]=1..8 shape[1]=16..512");
    expect("reduce shape=1,8x64,128 axes=1", TYPED,
           "reduce func=sum shape=*x64 axes=1 dtype=f32 for shape[0]=1..8\n"
           "reduce func=sum shape=*x128 axes=1 dtype=f32 for shape[0]=1..8");
    expect("gemm m=8 n=1,9 k=8 batch=1,4" LINEAR, TYPED,
           "gemm m=8 n=* k=8" LINEAR " batch=* for n=1..9 batch=1..4");
}

TEST(keys_can_be_named) {
    expect("gemm m=8,16 n=1,9 k=8 ta=t tb=n types=c64", (struct span_rules){"m,n"},
           "gemm m=* n=* k=8 ta=t tb=n types=c64 for m=8..16 n=1..9");
}

TEST(another_layout_stays_apart) {
    expect("gemm m=8 n=1,2,9 k=8" LINEAR "\ngemm m=8 n=20 k=8 ldc=16" LINEAR, TYPED,
           "gemm m=8 n=* k=8" LINEAR " for n=1..9\ngemm m=8 n=20 k=8" LINEAR " ldc=16");
}

static struct runtime_problem describe(const struct problem *problem, void *context) {
    (void)context;
    struct gemm g = gemm_column_major(gemm_of(problem));
    return library_problem_of(&g);
}

static struct problem scores(int64_t length, int64_t batch, const char *order) {
    SCOPED_PTR char *line = xasprintf("gemm m=%lld n=%lld k=4 ta=t types=c64 batch=%lld order=%s "
                                      "stride_a=%lld",
                                      (long long)length, (long long)length, (long long)batch, order,
                                      16 * (long long)length);
    return parsed(line);
}

/* m and n are one key, and a stride that is not the usual one follows it. */
TEST(the_runtime_matches_what_the_span_holds) {
    for (const char *const *order = (const char *const[]){"col", "row", NULL}; *order; order++) {
        SCOPED_VEC(problems) problems = {0};
        VEC_PUSH(&problems, scores(3, 1, *order));
        VEC_PUSH(&problems, scores(20, 2, *order));
        VEC_PUSH(&problems, scores(7, 5, *order));
        SCOPED(span_groups) groups = spans_find(&problems, TYPED);
        assert_int_equal(groups.count, 1);
        const struct span *span = &groups.items[0].span;
        struct runtime_span plain;
        struct error error;
        assert_succeeds(span_for_runtime(span, describe, NULL, &plain, &error), &error);
        for (int64_t length = 1; length <= 24; length++) {
            for (int64_t batch = 1; batch <= 7; batch++) {
                struct problem problem = scores(length, batch, *order);
                int64_t key[RUNTIME_SPAN_KEYS];
                bool inside = length >= 3 && length <= 20 && batch <= 5;
                assert_int_equal(span_holds(span, &problem), inside);
                assert_int_equal(runtime_span_holds(&plain, describe(&problem, NULL).sizes, key),
                                 inside);
                gemm_to_edit(&problem)->ldc++;
                assert_false(span_holds(span, &problem));
                assert_false(runtime_span_holds(&plain, describe(&problem, NULL).sizes, key));
            }
        }
    }
}

TEST(a_capacity_is_read_back_or_refused) {
    struct problem problem = parsed("gemm m=8 n=5 k=8 batch=2");
    struct capacity capacity;
    struct error error;
    SCOPED(strbuf) text = {0};
    assert_succeeds(capacity_parse("a=1:n=..8,batch=..4", &problem, &capacity, &error), &error);
    capacity_format(&capacity, &text);
    assert_string_equal(strbuf_text(&text), ":n=..8,batch=..4");
    assert_int_equal(capacity_start("a=1:n=..8"), 3);
    assert_true(capacity_parse("a=1:b=2", &problem, &capacity, &error) && !capacity.count);
    static const char *const refused[][2] = {{"a:n=..4", "up to 4, not 5"},
                                             {"a:x=..4", "no size called \"x\""},
                                             {"a:n=..8,m=..8", "order"},
                                             {"a:n=..8,k", "such as n=..16"}};
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        assert_false(capacity_parse(refused[i][0], &problem, &capacity, &error));
        assert_contains(error.text, refused[i][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(layers_are_told_from_tokens),
        cmocka_unit_test(names_do_not_part_a_family),
        cmocka_unit_test(a_sample_is_widened_but_its_layers_make_no_span),
        cmocka_unit_test(each_alignment_has_a_span),
        cmocka_unit_test(batch_and_sequence_are_two_keys),
        cmocka_unit_test(keys_can_be_named),
        cmocka_unit_test(another_layout_stays_apart),
        cmocka_unit_test(the_runtime_matches_what_the_span_holds),
        cmocka_unit_test(a_capacity_is_read_back_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
