/* Directives, expressions, spaces and generated source. */
#include "base/random.h"
#include "base/text.h"
#include "kernel/constants.h"
#include "kernel/directives.h"
#include "kernel/recipe.h"
#include "operations/reduce/reference.h"
#include "problem/settings.h"
#include "tests/unit/kernel_files.h"

#define OP "//kr op reduce\n"
#define LAUNCH "//kr launch k grid(1) block(32)\n"
#define PROBLEM "reduce shape=100x30 axes=1"

struct opened {
    struct kernel_file *file;
    struct kernel_space *space; /* NULL if the file is malformed or does not apply */
    struct error error;
};

static struct opened open_on(const char *source, const char *line,
                             const struct kernel_target *target) {
    struct opened o = {0};
    struct problem problem = parsed(line);
    o.file = kernel_file_parse("dir/mine.cu", source, &o.error);
    if (o.file)
        o.space = kernel_space_open(o.file, &problem, NULL, target, &o.error);
    return o;
}

static struct opened open_valid(const char *source, const char *line) {
    struct opened o = open_on(source, line, &hopper);
    assert_succeeds(o.space != NULL, &o.error);
    return o;
}

static void close_opened(struct opened *o) {
    kernel_space_close(o->space);
    kernel_file_free(o->file);
}

static void assert_refused(const char *source, const char *reason) {
    struct opened o = open_on(source, PROBLEM, &hopper);
    if (o.space)
        fail_msg("accepted: %s", source);
    assert_contains(o.error.text, reason);
    close_opened(&o);
}

/* Compares with the items joined by blanks, and frees them. */
static void assert_configs(struct strings *configs, const char *wanted) {
    struct strbuf text = {0};
    for (size_t i = 0; i < configs->count; i++)
        strbuf_printf(&text, "%s%s", i ? " " : "", configs->items[i]);
    assert_taken_text(strbuf_take(&text), wanted);
    strings_free(configs);
}

static void assert_describes(const char *directives, const char *line, const char *wanted) {
    char *source = xasprintf("//kr op gemm, reduce prelu\n" LAUNCH "%s", directives);
    struct opened o = open_valid(source, line);
    struct recipe build = built(o.space, "default");
    assert_string_equal(build.description, wanted);
    recipe_free(&build);
    close_opened(&o);
    free(source);
}

TEST(expressions_follow_c) {
    static const char *const cases[][2] = {
        {"1 + 2 * 3 - 8 / 4 / 2", "6"},
        {"-7 / 2 * 10 + -7 % 2", "-31"},
        {"1 << 2 + 1 | 1 ^ 3 & 2", "11"},
        {"256 >> 2 >= 64 == 2 > 1", "1"},
        {"(1 < 1) + (1 <= 1) + (1 != 1) + !5 + ~0 + +4", "4"},
        {"0 ? 1 : 0 ? 2 : 3", "3"},
        {"1 || 0 && 0", "1"},
        {"(0 && 1 / 0) + (2 || 1 / 0) + (1 ? 5 : 1 / 0)", "6"},
        {"min(3, -4) * max(3, -4) + abs(-2)", "-10"},
        {"ceil_div(7, 2) * 100 + ceil_div(-7, 2) + round_up(9, 8)", "413"},
        {"gcd(12, -18) * 10 + gcd(0, 5)", "65"},
        {"next_pow2(0) + next_pow2(4) + next_pow2(5) + log2(1023)", "22"},
        {"0x10 + 0x7fffffffffffffef", "9223372036854775807"},
        {"KR_OUTPUTS * KR_TERMS + KR_M", "3000"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *directives = xasprintf("//kr describe {%s}", cases[i][0]);
        assert_describes(directives, PROBLEM, cases[i][1]);
        free(directives);
    }
}

TEST(bad_arithmetic_is_a_reason) {
    static const char *const cases[] = {
        "1 / 0",     "1 % 0",     "LEAST / -1",        "LEAST % -1",     "-LEAST",
        "LEAST - 1", "LEAST * 2", "LEAST + LEAST",     "abs(LEAST)",     "gcd(LEAST, -1)",
        "1 << 63",   "1 << -1",   "1 >> 64",           "4 << 62",        "ceil_div(1, 0)",
        "log2(0)",   "log2(-4)",  "next_pow2(~LEAST)", "round_up(1, 0)", "round_up(~LEAST, 2)"};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *source = xasprintf(
            OP "//kr let LEAST = -0x7fffffffffffffff - 1\n//kr let X = %s\n" LAUNCH, cases[i]);
        assert_refused(source, "dir/mine.cu:3: the expression overflows");
        free(source);
    }
}

TEST(errors_name_the_line_and_the_cause) {
    static const char *const cases[][2] = {
        {"", "mine.cu:1: has no //kr op line"},
        {OP, "mine.cu:1: has no //kr launch line"},
        {"\n\n" LAUNCH, "mine.cu:3: the first directive must be op"},
        {"//kr op redcue", "did you mean reduce?"},
        {OP "// kr tune A = 1", ":2: write //kr without a space"},
        {OP "//kr tnue A = 1", ":2: unknown directive tnue (did you mean tune?)"},
        {OP "//kr let A = KR_TREMS", ":2: unknown name KR_TREMS (did you mean KR_TERMS?)"},
        {OP "//kr let A = KR_LDA", ":2: unknown name KR_LDA"},
        {OP "//kr let A = A", ":2: unknown name A"},
        {OP "//kr let A = 1 + \\\r\n// 2\r\n//kr let A = 2", ":4: A is already declared"},
        {OP "//kr let A = (1", ":2: expected \")\" before the end of the line"},
        {OP "//kr let A = 1 2", ":2: expected the end of the line, not \"2\""},
        {OP "//kr let A = 1.5", ":2: expected a whole number"},
        {OP "//kr let A = min(1)", ":2: expected \",\""},
        {OP "//kr let A = 99999999999999999999", "fits in 64 bits"},
        {OP "//kr let a = 1", "upper case"},
        {OP "//kr let KR_A = 1", "reserved"},
        {OP "//kr let A = 1\n" OP, ":3: op must come before"},
        {OP "//kr tune A = 1, 1", "1 is listed twice"},
        {OP "//kr tune A = 1,", "expected a whole number"},
        {OP "//kr tune A = 1\n//kr let B = A\n//kr applies B", ":4: applies cannot depend"},
        {OP "//kr applies 1 \"open", ":2: expected \"\"\""},
        {OP "//kr const A = 1; int b", "expected a 32-bit whole number"},
        {OP "//kr const int A = 0.5", "expected a 32-bit whole number"},
        {OP "//kr const A = 1e99", "expected a finite number"},
        {OP "//kr launch k grid(1)", "needs grid() and block()"},
        {OP "//kr launch k grid(1, 1, 1, 1) block(1)", "expected \")\""},
        {OP "//kr launch k grid(1) grid(1)", "grid() is given twice"},
        {OP LAUNCH "//kr launch k grid(1) block(1) else", ":3: else must follow"},
        {OP "//kr role fast", "expected baseline or floor"},
        {OP "//kr trait fast", "expected nondeterministic, reduced, emulated, finite or any-tie"},
        {OP "//kr describe {1", "expected \"}\""},
        {OP "//kr describe \033[2J", ":2: a directive must be printable"},
        {"//kr op gemm\n" LAUNCH, "is not a reduce kernel"},
        {OP "//kr applies KR_TERMS > 30\n" LAUNCH, ":2: needs KR_TERMS > 30"},
        {OP "//kr applies 0 \"never\"\n" LAUNCH, ":2: never"},
        {OP "//kr tune A = 1, 2\n//kr require A > 2\n" LAUNCH, "no configuration is valid"},
        {OP "//kr launch k grid(0) block(1)", "a side of the grid is 0"},
        {OP "//kr launch k grid(1, 65536) block(1)", "it must be 1 to 65535"},
        {OP "//kr launch k grid(1) block(64, 32)", "the number of threads is 2048"},
        {OP "//kr launch k grid(1) block(1) shared(KR_SHARED_BYTES + 1)", "shared memory is"},
        {OP "//kr launch k grid(3) block(1) cluster(2)", "does not divide"},
        {OP "//kr launch k grid(1) block(1) if(0)", "every launch is false"},
        {OP LAUNCH LAUNCH LAUNCH LAUNCH LAUNCH, ":6: the number of launches is 5"},
        {OP LAUNCH "//kr workspace KR_WORKSPACE_BYTES\n//kr workspace 1", ":4: the workspace"},
        {OP LAUNCH "//kr counters -1", ":3: the number of counters is -1"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(cases[i][0], cases[i][1]);
}

/* Each repeat is its number between `before` and `after`, or `before` alone without `after`. */
static void assert_repeats_refused(const char *start, const char *before, const char *after,
                                   const char *reason) {
    struct strbuf source = {0};
    strbuf_add(&source, start);
    for (int i = 0; i < 20000; i++) {
        strbuf_add(&source, before);
        if (after)
            strbuf_printf(&source, "%d%s", i, after);
    }
    assert_refused(source.data, reason);
    strbuf_free(&source);
}

TEST(huge_files_meet_limits) {
    assert_repeats_refused(OP "//kr let A = ", "(", NULL, "nested too deeply");
    assert_repeats_refused(OP "//kr let A = ", "-", NULL, "nested too deeply");
    assert_repeats_refused(OP "//kr let A = ", "1 ? 1 : ", NULL, "nested too deeply");
    assert_repeats_refused(OP "//kr let A = ", "1 + ", NULL, "more than 8192 parts");
    assert_repeats_refused(OP "//kr let ", "A", NULL, "at most 63 characters");
    assert_repeats_refused(OP "//kr tune A = ", "", ", ", "at most 256 values");
    assert_repeats_refused(OP, "//kr tune A", " = 1\n", "at most 16 tunables");
    assert_repeats_refused(OP, "//kr tune A", " = 1, 2, 3\n", ":13: the tunables make 531441");
    assert_repeats_refused(OP, LAUNCH, NULL, "at most 1024 directives");
}

static const char tuned[] = OP "//kr tune X = 1, 2, 4\n"
                               "//kr tune Y = 1, 2, 4\n"
                               "//kr let Z = 8 / (X * Y - 4)\n"
                               "//kr require X <= 2 * Y\n"
                               "//kr prefer X\n"
                               "//kr prefer -(Y == 1)\n" LAUNCH;

TEST(a_space_lists_the_valid_by_preference) {
    struct opened o = open_valid(tuned, PROBLEM);
    struct strings configs = {0};
    assert_int_equal(kernel_space_size(o.space), 6);
    kernel_space_list(o.space, 0, SIZE_MAX, &configs);
    assert_configs(&configs, "x=4,y=2 x=4,y=4 x=2,y=4 x=1,y=2 x=2,y=1 x=1,y=1");
    kernel_space_list(o.space, 4, 1, &configs);
    kernel_space_list(o.space, 6, 1, &configs);
    assert_configs(&configs, "x=2,y=1");
    close_opened(&o);
}

TEST(neighbours_step_over_and_around_the_invalid) {
    struct opened o = open_valid(tuned, PROBLEM);
    struct strings configs = {0};
    kernel_space_neighbours(o.space, "x=2,y=1", &configs);
    assert_configs(&configs, "x=1,y=1 x=2,y=4 x=4,y=2 x=1,y=2");
    kernel_space_neighbours(o.space, "x=3", &configs);
    assert_configs(&configs, "");
    close_opened(&o);
}

TEST(optional_operands_reach_only_files_that_ask_for_them) {
    static const char scaled[] = "gemm m=8 n=8 k=16 ta=t types=e4m3 scaling=row";
    static const struct {
        const char *source, *problem;
        int workspace_at; /* among the arguments; 0 if the file does not apply */
    } cases[] = {
        {"//kr op gemm\n" LAUNCH, "gemm m=8 n=8 k=16", 5},
        {"//kr op gemm\n" LAUNCH, scaled, 0},
        {"//kr op gemm\n//kr takes b_scales\n" LAUNCH, scaled, 0},
        {"//kr op gemm\n//kr takes b_scales, a_scales\n" LAUNCH, scaled, 7},
        {"//kr op gemm\n//kr takes a_scales, b_scales\n" LAUNCH, "gemm m=8 n=8 k=16", 7},
        {"//kr op gemm\n//kr launch k grid(1) block(32) args(a_scales, b_scales, workspace)\n",
         scaled, 2},
        {"//kr op gemm\n//kr takes b_scales\n//kr map S a_scales element(4) sizes(8) "
         "box(4)\n" LAUNCH,
         scaled, 6},
        {"//kr op grouped\n" LAUNCH, "grouped m=8 n=8 k=16 groups=2", 6},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct opened o = open_on(cases[i].source, cases[i].problem, &hopper);
        assert_int_equal(o.space != NULL, cases[i].workspace_at > 0);
        if (o.space) {
            SCOPED(recipe) recipe = built(o.space, "default");
            assert_int_equal(recipe.steps.items->arguments[cases[i].workspace_at].kind,
                             RUNTIME_WORKSPACE);
        } else {
            assert_non_null(strstr(o.error.text, "has the operand a_scales"));
        }
        close_opened(&o);
    }
    assert_refused(OP "//kr takes src\n" LAUNCH, "src is not an optional operand; these are: none");
}

TEST(the_plain_kernel_is_the_baseline_only_of_groups_that_cublas_refuses) {
    static const struct {
        const char *problem;
        bool is_baseline;
    } cases[] = {
        {"grouped m=7 n=3 k=15 groups=2"},
        {"grouped m=8 n=5 k=16 groups=2 types=e4m3"},
        {"grouped m=8 n=3 k=16 groups=2 types=e4m3", true},
        {"grouped m=4 n=8 k=16 groups=2 types=e4m3", true},
        {"grouped m=8 n=8 k=24 groups=2 types=e4m3", true},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct opened o = open_valid(builtin_kernel_text("operations/grouped/kernels/general.cu"),
                                     cases[i].problem);
        assert_int_equal(kernel_space_is_baseline(o.space), cases[i].is_baseline);
        close_opened(&o);
    }
    assert_refused(OP "//kr tune X = 1\n//kr role baseline if(X)\n" LAUNCH,
                   "cannot depend on a tunable");
}

TEST(an_optional_tunable_is_named_only_past_its_first_value) {
    struct opened o = open_valid("//kr op reduce\n//kr tune NEW = 1, 2 optional\n//kr tune X = 3\n"
                                 "//kr launch k grid(NEW) block(X)\n",
                                 PROBLEM);
    struct strings configs = {0};
    kernel_space_list(o.space, 0, 9, &configs);
    assert_configs(&configs, "x=3 new=2,x=3");
    kernel_space_neighbours(o.space, "x=3", &configs);
    assert_configs(&configs, "new=2,x=3");
    kernel_space_neighbours(o.space, "new=1,x=3", &configs);
    assert_configs(&configs, "new=2,x=3");
    close_opened(&o);
}

TEST(bad_configurations_say_why) {
    static const char *const cases[][2] = {
        {"", "expected the name"},        {"default", "x is not given"},
        {"x=1", "y is not given"},        {"x=1,x=1", "x is given twice"},
        {"x=3,y=1", "3 is not a value"},  {"x=1,y=1,z=1", "no tunable z"},
        {"x=1 y=1", "expected \",\""},    {"x=1,y=1\n#error", "printable"},
        {"x=4,y=1", ":4: the expression"}};
    struct opened o = open_valid(tuned, PROBLEM);
    struct recipe build = built(o.space, "y=2,x=4");
    assert_contains(build.source, "#define X 4\n#define Y 2\n#define Z 2\n");
    recipe_free(&build);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_false(kernel_space_build(o.space, cases[i][0], &build, &o.error));
        assert_contains(o.error.text, cases[i][1]);
    }
    close_opened(&o);
}

static const char variants[] = OP "//kr tune B = 1, 2, 3\n"
                                  "//kr launch one grid(1) block(1) overlap(1) if(B == 1)\n"
                                  "//kr launch two grid(4) block(1) cluster(B) else if(B <= 2)\n"
                                  "//kr launch any grid(B, 2, 3) block(4, 5, 6) shared(7) else\n"
                                  "//kr launch end grid(1) block(1) overlap(1)\n"
                                  "//kr workspace 8\n//kr workspace B\n//kr counters 5\n"
                                  "//kr trait nondeterministic if(B == 3)\n//kr trait reduced\n"
                                  "//kr describe if(B < 3) small,\n//kr describe b is {B}.\n";

TEST(a_specialised_launch_replaces_the_general_one) {
    struct opened o = open_valid(variants, PROBLEM);
    struct recipe one = built(o.space, "b=1"), two = built(o.space, "b=2");
    struct recipe any = built(o.space, "b=3");
    assert_true(one.steps.count == 2 && two.steps.count == 2 && any.steps.count == 2);
    assert_string_equal(one.kernels[0].text, "one");
    assert_true(!one.plain.steps[0].geometry.overlaps && one.plain.steps[1].geometry.overlaps);
    assert_string_equal(two.kernels[0].text, "two");
    assert_int_equal(two.plain.steps[0].geometry.cluster[0], 2);
    assert_string_equal(any.kernels[0].text, "any");
    assert_memory_equal(any.plain.steps[0].geometry.grid, ((unsigned[]){3, 2, 3}),
                        sizeof(unsigned[3]));
    assert_memory_equal(any.plain.steps[0].geometry.block, ((unsigned[]){4, 5, 6}),
                        sizeof(unsigned[3]));
    assert_true(any.plain.steps[0].geometry.shared_bytes == 7 && any.plain.workspace_bytes == 11 &&
                any.plain.counter_bytes == 5 * sizeof(unsigned));
    assert_int_equal(one.traits, TRAIT_REDUCED_PRECISION);
    assert_int_equal(any.traits, TRAIT_REDUCED_PRECISION | TRAIT_NONDETERMINISTIC);
    assert_string_equal(one.description, "small, b is 1.");
    assert_string_equal(any.description, "b is 3.");
    assert_true(any.plain.steps->argument_count == 6 &&
                any.plain.steps->arguments[1].which == REDUCE_DST);
    recipe_free(&one);
    recipe_free(&two);
    recipe_free(&any);
    close_opened(&o);
}

TEST(older_devices_have_no_clusters_and_no_overlap) {
    struct opened o = open_on(variants, PROBLEM, &ampere);
    assert_int_equal(kernel_space_size(o.space), 2);
    struct recipe build = built(o.space, "b=1");
    assert_false(build.plain.steps[1].geometry.overlaps);
    recipe_free(&build);
    close_opened(&o);
}

TEST(the_source_keeps_text_as_text) {
    struct kernel_file *file = parsed_kernel(
        "a\"\\\n#error/b.c.cu", "\xef\xbb\xbf" OP LAUNCH "//kr let BIG = 1 << 31\n"
                                "//kr let LOW = -5\n//kr const A = 1.5, 2\n//kr const B = 3\n");
    struct problem problem = parsed(PROBLEM " alpha=-0.5");
    struct error error;
    struct kernel_space *space = kernel_space_open(file, &problem, NULL, &hopper, &error);
    struct recipe build = built(space, "default");
    assert_string_equal(kernel_file_name(file), "b.c");
    assert_contains(build.source, "#line 1 \"a\\\"\\\\?#error/b.c.cu\"\n" OP);
    assert_contains(build.source, "#define BIG 2147483648LL\n#define LOW (-4 - 1)\n");
    assert_contains(build.source, "#define KR_ALPHA (-5.00000000000000000e-01)\n");
    assert_contains(build.source, "__constant__ float A[] = {1.5");
    assert_contains(build.source, "__constant__ int B = {3};");
    recipe_free(&build);
    kernel_space_close(space);
    kernel_file_free(file);
}

TEST(constants_describe_the_problem) {
    assert_describes("//kr describe {KR_M} {KR_N} {KR_A_ROW_STEP} {KR_A_COLUMN_STEP} \\\n"
                     "  {KR_A_TYPE == KR_BF16} {KR_ACTIVATION == KR_ACTIVATION_GELU} {KR_A_ALIGN}",
                     "gemm m=5 n=6 k=12 ta=t types=bf16 epilogue=gelu", "5 6 12 1 1 1 8");
    assert_describes("//kr describe {KR_FUNC == KR_FUNC_ARGMIN} {KR_KEPT_RANK} {KR_KEPT_SIZE_0} "
                     "{KR_KEPT_STEP_1} {KR_OUT_STEP_1} {KR_REDUCED_SIZE_0} {KR_REDUCED_SIZE_1}",
                     "reduce func=argmin shape=2x3x5x7 axes=1+2", "1 2 7 105 7 15 1");
    assert_describes("//kr describe {KR_ELEMENTS} {KR_OUTPUTS} {KR_KEPT_SIZE_0} {KR_KEPT_STEP_1} "
                     "{KR_REDUCED_STEP_0} {KR_BACKWARD}",
                     "prelu dir=bwd shape=2x9x5 layout=nchw8c", "160 16 8 40 8 1");
}

TEST(damaged_files_are_read_safely) {
    struct random random = {1};
    int accepted = 0;
    for (int turn = 0; turn < 2000; turn++) {
        char *source = xstrdup(turn % 2 ? variants : tuned);
        for (size_t i = 0, length = strlen(source); i < 2; i++)
            source[random_below(&random, length)] =
                "\\\n\"(){}-/0 9B,\xff"[random_below(&random, 15)];
        struct opened o = open_on(source, PROBLEM, &hopper);
        if (o.space) {
            struct strings first = {0};
            kernel_space_list(o.space, 0, 1, &first);
            struct recipe build = built(o.space, first.items[0]);
            recipe_free(&build);
            strings_free(&first);
            accepted++;
        } else {
            assert_contains(o.error.text, "dir/mine.cu:");
        }
        close_opened(&o);
        free(source);
    }
    assert_in_range(accepted, 20, 1900);
}

/* Whether the manual has the word whole. */
static bool names(const char *manual, const char *word) {
    for (const char *at = manual; (at = strstr(at, word)); at++)
        if (strchr(" \n", at[strlen(word)]))
            return true;
    return false;
}

TEST(the_manual_names_every_directive_and_constant) {
    char *manual = source_file("man/kernrank-kernel.7");
    for (size_t i = 0; directive_name(i); i++) {
        char *item = xasprintf("\n.It Ic %s ", directive_name(i));
        assert_contains(manual, item);
        free(item);
    }
    for (size_t i = 0; operations[i]; i++) {
        struct constants constants = constants_of_example(operations[i]);
        assert_true(constants.integers.count > 20);
        for (size_t j = 0; j < constants.integers.count; j++) {
            char *name = constants.integers.items[j].name.text, *last = strrchr(name, '_') + 1;
            if (strspn(last, "01234567") == strlen(last)) /* the number of an axis */
                *last = '\0';
            if (!names(manual, name))
                fail_msg("the manual lacks %s", name);
        }
        VEC_FREE(&constants.integers);
    }
    free(manual);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(expressions_follow_c),
        cmocka_unit_test(bad_arithmetic_is_a_reason),
        cmocka_unit_test(errors_name_the_line_and_the_cause),
        cmocka_unit_test(huge_files_meet_limits),
        cmocka_unit_test(a_space_lists_the_valid_by_preference),
        cmocka_unit_test(neighbours_step_over_and_around_the_invalid),
        cmocka_unit_test(optional_operands_reach_only_files_that_ask_for_them),
        cmocka_unit_test(the_plain_kernel_is_the_baseline_only_of_groups_that_cublas_refuses),
        cmocka_unit_test(an_optional_tunable_is_named_only_past_its_first_value),
        cmocka_unit_test(bad_configurations_say_why),
        cmocka_unit_test(a_specialised_launch_replaces_the_general_one),
        cmocka_unit_test(older_devices_have_no_clusters_and_no_overlap),
        cmocka_unit_test(the_source_keeps_text_as_text),
        cmocka_unit_test(constants_describe_the_problem),
        cmocka_unit_test(damaged_files_are_read_safely),
        cmocka_unit_test(the_manual_names_every_directive_and_constant),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
