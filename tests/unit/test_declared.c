/* Operations that files declare: the reader, the descriptor, and what makes a definition. */
#include "kernel/declared/operation_file.h"
#include "kernel/declared/reader.h"
#include "tests/support/scratch.h"
#include "tests/unit/kernel_files.h"

#define HEAD "//kr operation twice\n//kr size n = 8\n"
#define TENSORS "//kr input x type(f32) shape(n)\n//kr output y type(f32) shape(n)\n"
#define CODE "//kr launch k grid(1) block(1)\nextern \"C\" __global__ void k() { int a = 1; }\n"

static const struct operation *adopted(const char *text) {
    const struct operation *operation;
    struct error error;
    assert_succeeds(operation_file_adopt(scratch_text("op.cu", text), &operation, &error), &error);
    assert_non_null(operation);
    return operation;
}

static void adopt_lookup(void) {
    SCOPED_PTR char *text = source_file("tests/fuzz/seeds/operation");
    adopted(text);
}

static struct kernel_file *loaded(struct error *error) {
    SCOPED(user_file) user = {0};
    assert_succeeds(user_file_read("op.cu", &user, error), error);
    return kernel_file_load(NULL, "op.cu", &user, error);
}

TEST(mistakes_name_their_line_and_cause) {
    static const char *const cases[][2] = {
        {"//kr operation gemm\n", ":1: gemm is a built-in operation"},
        {"//kr operation kernel\n", ":1: kernel is a word of profiles"},
        {"//kr operation Twice\n", ":1: Twice must begin with a letter and be in lower case"},
        {"//kr operation abcdefghijklmnopqrstuvwx\n", "is longer than 23 characters"},
        {"//kr operation twice \"open\n", ":1: expected \"\"\""},
        {"//kr operation twice \"\033[2J\"\n", ":1: a directive must be printable"},
        {"\n" HEAD, ":2: has no //kr input line"},
        {HEAD "//kr operation again\n", ":3: a file declares only one"},
        {HEAD "//kr size n = 2\n", ":3: n is already declared"},
        {HEAD "//kr size m = 0\n", ":3: m: must be at least 1"},
        {HEAD "//kr size m = auto\n", ":3: m: \"auto\" is not a whole number"},
        {HEAD "//kr size count = 2\n", ":3: count is a reserved word"},
        {HEAD "//kr size class = 2\n", ":3: class is a reserved word"},
        {HEAD "//kr size alpha = 2\n", ":3: only a real can be called alpha"},
        {HEAD "//kr real arch = 2\n", ":3: the macro KR_ARCH would have two meanings"},
        {HEAD "//kr real eps = 1e39\n", ":3: eps: 1e39 is too large"},
        {HEAD TENSORS "//kr size x_bytes = 2\n", ":5: the macro KR_X_BYTES would have two"},
        {HEAD "//kr type t = f32, bf61\n", ":3: unknown type bf61 (did you mean bf16?)"},
        {HEAD "//kr choice c = a, b, a\n", ":3: a is listed twice"},
        {HEAD "//kr choice c = a, b\n//kr choice d = b, a\n", ":4: b is already declared"},
        {HEAD "//kr input x type(f32) shape(m)\n", ":3: unknown name m"},
        {HEAD "//kr input x shape(n)\n", ":3: an input needs type() and shape()"},
        {HEAD "//kr input x shape(n) shape(n)\n", ":3: shape is given twice"},
        {HEAD "//kr input x ulps(2)\n", ":3: expected type, shape, if, uniform"},
        {HEAD "//kr input x type(f32) shape(n) if(n > 2)\n", ":3: the first input cannot have"},
        {HEAD "//kr output y type(f32) shape(n)\n", ":3: an input must come before"},
        {HEAD TENSORS "//kr output z tolerance(1)\n", ":5: tolerance() takes one number"},
        {HEAD TENSORS "//kr input z type(f32) shape(n - 8)\n",
         "tensor z: side 1 of its shape is 0"},
        {HEAD TENSORS "//kr input z type(f32) shape(1 / (n - 8))\n", "divides by zero"},
        {HEAD TENSORS "//kr input z type(n + 4) shape(1)\n", "12, which is no type's code"},
        {HEAD TENSORS "//kr input z type(f16) shape(1) uniform(0, 1e6)\n", "do not fit f16"},
        {HEAD TENSORS "//kr input z type(f16) shape(1) uniform(2, 1)\n", "not a rising range"},
        {HEAD TENSORS "//kr input z type(f16) shape(1) reads(n - 8)\n", "reads() must be at least"},
        {"//kr include .\n" HEAD TENSORS, ":2: operation must be the first directive"},
        {HEAD TENSORS "//kr valid n > 9\n", ":1: with the fields' defaults: twice: needs n > 9"},
        {HEAD TENSORS, ":1: has no //kr launch line"},
        {HEAD TENSORS "//kr op gemm\n", ":5: a file that declares an operation serves only"},
        {HEAD TENSORS "//kr ouput z\n", ":5: unknown directive ouput (did you mean output?)"},
        {HEAD TENSORS "// kr input z\n", ":5: write //kr without a space"},
        {"//kr op gemm\n//kr size n = 8\n", ":2: size belongs in a file whose first directive"},
        {"//kr op nowhere\n", "one of your own needs its file in the race too"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error error;
        scratch_text("op.cu", cases[i][0]);
        assert_null(loaded(&error));
        assert_true(text_starts_with(error.text, "op.cu:"));
        assert_contains(error.text, cases[i][1]);
    }
}

TEST(the_limits_hold) {
    static const char *const cases[][3] = {
        {"//kr size s", " = 1\n", "at most 8 sizes"},
        {"//kr real r", " = 1\n", "at most 16 fields"},
        {"//kr input i", " type(u8) shape(1)\n", "at most 7 inputs"},
        {"//kr output o", " type(u8) shape(1)\n", "at most 3 outputs"},
        {"//kr valid 1", "\n", "at most 64 valid lines"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SCOPED(strbuf) text = {0};
        struct error error;
        strbuf_add(&text, HEAD TENSORS);
        for (int j = 0; j < 70; j++)
            strbuf_printf(&text, "%s%d%s", cases[i][0], j, cases[i][1]);
        assert_null(declaration_read("op.cu", text.data, 0, &error));
        assert_contains(error.text, cases[i][2]);
    }
}

TEST(a_definition_covers_code_headers_and_directives_but_no_comments) {
    scratch_text("part.h", "#define ONE 1\n");
    const struct operation *first = adopted(HEAD TENSORS CODE "#include \"part.h\"\n");
    assert_ptr_equal(first,
                     adopted("// new\n" HEAD "\n" TENSORS CODE "  #include \"part.h\" /* */"));
    assert_ptr_not_equal(first, adopted(HEAD TENSORS CODE "#include \"part.h\"\n;"));
    assert_ptr_not_equal(first,
                         adopted(HEAD TENSORS "//kr let A = 1\n" CODE "#include \"part.h\"\n"));
    scratch_text("part.h", "#define ONE 2\n");
    const struct operation *last = adopted(HEAD TENSORS CODE "#include \"part.h\"\n");
    assert_ptr_not_equal(first, last);

    struct problem old;
    struct error error;
    assert_succeeds(problem_example(first, &old, &error), &error);
    SCOPED_PTR char *brief = problem_text(&old, PROBLEM_BRIEF);
    assert_ptr_equal(parsed(brief).operation, first);
    struct problem now = parsed("twice");
    assert_ptr_equal(now.operation, last);
    assert_taken_text(problem_text(&now, PROBLEM_BRIEF), "twice n=8");
}

TEST(a_saved_name_may_have_become_a_built_in_one) {
    struct error error;
    const struct operation *saved =
        declaration_restore("0\n//kr operation softmax\n//kr size n = 8\n" TENSORS, &error);
    struct problem problem;
    assert_succeeds(saved && problem_example(saved, &problem, &error), &error);
    SCOPED_PTR char *brief = problem_text(&problem, PROBLEM_BRIEF);
    assert_ptr_equal(parsed(brief).operation, saved);
    assert_null(parsed("softmax shape=4").operation->declaration);
}

TEST(tensors_follow_the_fields) {
    struct tensor t[MAX_TENSORS];
    adopt_lookup();
    struct problem problem = parsed("lookup tokens=3 width=8 dtype=f64 shifted=no");
    problem_tensors(&problem, DATA_RANDOM, t);
    assert_int_equal(t[2].role, TENSOR_ABSENT);
    assert_true(t[3].layout.size[0] == 3 && t[3].layout.stride[0] == 8 && t[4].dtype == DTYPE_F64);
    assert_same_real(t[3].tolerance.relative, 2 * tolerance_of_rounding(DTYPE_F64).relative);
    assert_same_real(t[4].tolerance.scaled, 1e-4);
    assert_same_real(problem_bytes(&problem), 50 * 8 * 8 + 3 * 4 + 3 * 8 * 8 + 3 * 8);
    assert_same_real(problem_flops(&problem), 72);
    struct error error;
    assert_false(problem_parse("lookup width=6", &problem, &error));
    assert_string_equal(error.text, "lookup: rows hold whole vectors");
}

/* What the reference has in f64, and what a right or wrong kernel stores. */
TEST(narrow_outputs_may_saturate_and_round_a_near_tie_either_way) {
    static const struct {
        const char *type;
        double expected, found;
        bool is_right;
    } cases[] = {
        {"e4m3", 1000, 448, true},  {"e4m3", -1000, 448, false},   {"e4m3", 300, 448, false},
        {"e4m3", 1000, 416, false}, {"e5m2", -1e6, -57344, true},  {"i8", 37.499999, 38, true},
        {"i8", 37.49, 38, false},   {"i32", 37.499999, 38, false},
    };
    adopted(HEAD "//kr type t = e4m3, e5m2, i8, i32\n"
                 "//kr input x type(f32) shape(n)\n//kr output y type(t) shape(n)\n");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SCOPED_PTR char *line = xasprintf("twice t=%s", cases[i].type);
        struct problem problem = parsed(line);
        struct tensor t[MAX_TENSORS];
        struct comparison sum = {0};
        problem_tensors(&problem, DATA_RANDOM, t);
        comparison_add(&sum, &t[1].tolerance, t[1].dtype, cases[i].found,
                       &(struct expected){.value = cases[i].expected, .scale = 127});
        assert_int_equal(sum.wrong, !cases[i].is_right);
    }
}

TEST(every_kind_of_data_keeps_to_its_range) {
    adopt_lookup();
    struct problem problem = parsed("lookup tokens=2000 entries=7");
    for (int data = 0; data < DATA_KIND_COUNT; data++) {
        if (data > DATA_SPECIAL && !(problem.operation->designed_inputs(&problem) >> data & 1))
            continue;
        struct tensor t[MAX_TENSORS];
        problem_tensors(&problem, (enum data_kind)data, t);
        struct source table = {NULL, t[0].dtype, t[0].fill},
                      indices = {NULL, t[1].dtype, t[1].fill};
        double least = HUGE_VAL, most = -HUGE_VAL;
        int extremes = 0, specials = 0;
        for (int64_t at = 0; at < 2000; at++) {
            least = fmin(least, source_at(&indices, at));
            most = fmax(most, source_at(&indices, at));
        }
        assert_true(least == 0 && most == 6);
        for (int64_t at = 0; at < layout_span(&t[0].layout); at++) {
            double value = source_at(&table, at);
            extremes += value == -8;
            specials += !isfinite(value);
            assert_true(value == -8 || !isfinite(value) || (value >= -2 && value <= 0.5));
        }
        assert_int_equal(extremes, (DATA_PLANTED | DATA_BIT(CHANGED)) >> data & 1 ? 7 : 0);
        assert_int_equal(specials > 0, DATA_NOT_FINITE >> data & 1);
    }
}

TEST(a_call_of_a_range_must_be_valid) {
    struct error error;
    SCOPED(recipe) recipe = {0};
    adopt_lookup();
    struct kernel_file *file = loaded(&error);
    struct problem problem = parsed("lookup width=16");
    assert_succeeds(
        file && kernel_file_build(file, &problem, &hopper, "block=64:width=..64", &recipe, &error),
        &error);
    int condition = recipe.steps.count ? recipe.steps.items->condition : 0;
    for (int64_t width = 1, wanted = 0; width <= 64; width++)
        assert_int_equal(runtime_resolve(&recipe.plain, condition, &width, &wanted),
                         width % 4 == 0);
    kernel_file_free(file);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mistakes_name_their_line_and_cause),
        cmocka_unit_test(the_limits_hold),
        cmocka_unit_test(a_definition_covers_code_headers_and_directives_but_no_comments),
        cmocka_unit_test(a_saved_name_may_have_become_a_built_in_one),
        cmocka_unit_test(tensors_follow_the_fields),
        cmocka_unit_test(narrow_outputs_may_saturate_and_round_a_near_tie_either_way),
        cmocka_unit_test(every_kind_of_data_keeps_to_its_range),
        cmocka_unit_test(a_call_of_a_range_must_be_valid),
    };
    scratch_enter();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
