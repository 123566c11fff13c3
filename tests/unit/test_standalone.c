/* Files that were not written for kernrank, up to the compiler: their directives, recipes and
 * sources, and the check of their parameters. */
#include <unistd.h>

#include "kernel/parameters.h"
#include "kernel/starter.h"
#include "kernel/user_file.h"
#include "tests/support/scratch.h"
#include "tests/unit/kernel_files.h"

#define GEMM "gemm m=64 n=5 k=32 alpha=2"
#define LAUNCH "//kr op gemm\n//kr launch k grid(1) block(1) "
#define LEAKY "prelu dir=fwd shape=7x100 weights=1x1"
#define LEAKY_LAUNCH "//kr op prelu\n//kr launch leaky grid(6) "

static struct error error;

static bool make(const char *path, const char *line, const char *config,
                 const struct kernel_target *target, struct recipe *recipe) {
    SCOPED(user_file) user = {0};
    struct problem problem = parsed(line);
    struct kernel_file *file =
        user_file_read(path, &user, &error) ? kernel_file_load(NULL, path, &user, &error) : NULL;
    *recipe = (struct recipe){0};
    bool ok = file && kernel_file_build(file, &problem, target, config, recipe, &error);
    kernel_file_free(file);
    return ok;
}

static struct recipe made(const char *path, const char *line, const char *config) {
    struct recipe recipe;
    assert_succeeds(make(path, line, config, &hopper, &recipe), &error);
    if (!recipe.steps.items)
        abort(); /* the analyzer does not know that a failed assertion ends the test */
    return recipe;
}

static void assert_refused(const char *path, const char *line, const char *reason) {
    SCOPED(recipe) recipe = {0};
    assert_false(make(path, line, "default", &hopper, &recipe));
    assert_contains(error.text, reason);
}

static void copy_in(const char *from, const char *to) {
    SCOPED(strbuf) bytes = {0};
    SCOPED_PTR char *path = scratch_source_path(from);
    assert_succeeds(user_bytes_read(path, &bytes, &error), &error);
    scratch_bytes(to, bytes.data, bytes.length);
}

TEST(each_kind_of_argument_gets_its_bits) {
    SCOPED(recipe) recipe = made(
        scratch_text("k.cu", "//kr op gemm\n//kr let E_BITS = 0x3f800000\n//kr map T b element(4) "
                             "sizes(KR_K) box(4)\n"
                             "//kr launch k grid(1) block(1) args(d + 8 * 2, bias + 4, workspace, "
                             "counters, null, -KR_M, KR_ALPHA, -1.0f / (KR_K * 2), double(KR_N), "
                             "half(1.5), bf16(KR_ALPHA), T, 0x1e, -E)"),
        GEMM, "default");
    static const struct runtime_argument wanted[] = {{RUNTIME_OPERAND, 3, 16},
                                                     {0},
                                                     {RUNTIME_WORKSPACE},
                                                     {RUNTIME_COUNTERS},
                                                     {0},
                                                     {.value = -64},
                                                     {.value = 0x40000000},
                                                     {.value = 0xbc800000},
                                                     {.value = 0x4014000000000000},
                                                     {.value = 0x3e00},
                                                     {.value = 0x4000},
                                                     {RUNTIME_MAP},
                                                     {.value = 30},
                                                     {.value = 0xbf800000}};
    const struct runtime_step *step = recipe.steps.items;
    assert_int_equal(step->argument_count, COUNT_OF(wanted));
    assert_int_equal(step->maps_parameter, 0);
    for (size_t i = 0; i < COUNT_OF(wanted); i++) {
        assert_int_equal(step->arguments[i].kind, wanted[i].kind);
        assert_int_equal(step->arguments[i].which, wanted[i].which);
        assert_int_equal(step->arguments[i].value, wanted[i].value);
    }
}

TEST(an_argument_follows_the_call_beside_a_launch_without_a_list) {
    SCOPED(recipe) recipe =
        made(scratch_text("k.cu", "//kr op gemm\n//kr varies n\n"
                                  "//kr launch k<1> grid(1) block(1) args(d, sizes.n * KR_M)\n"
                                  "//kr launch k<2> grid(1) block(1)\n"
                                  "//kr launch k<1> grid(1) block(1) args(d, 0)\n"),
             GEMM, "default:n=..9");
    const struct runtime_step *steps = recipe.steps.items;
    int64_t value = 0;
    assert_true(
        runtime_resolve(&recipe.plain, steps->arguments[1].expression, (int64_t[]){7}, &value));
    assert_int_equal(value, 7 * 64);
    assert_true(steps[0].argument_count == 2 && steps[1].argument_count == 8);
    assert_true(recipe.plain.kernel_count == 2 && steps[1].kernel == 1 && steps[2].kernel == 0);
}

TEST(mistakes_in_directives_name_their_line) {
    static const char *const cases[][2] = {
        {LAUNCH "args(w)",
         "k.cu:2: unknown name w; args() takes expressions, and the pointers a, b"},
        {LAUNCH "args(a,)", "k.cu:2: expected a number or a name"},
        {LAUNCH "args(a) args(b)", "args() is given twice"},
        {LAUNCH "args(1.0 / KR_M * 2)", "expected \")\""},
        {LAUNCH "args(float(sizes.n))", "a real number cannot depend on sizes"},
        {LAUNCH "args(half(1e9))", "k.cu:2: half(1e9) is not finite as a half"},
        {LAUNCH "args(1.0 / 0)", "is not finite"},
        {"//kr op gemm\n//kr launch grid(1) block(1)", "k.cu:2: expected the name of a kernel"},
        {"//kr op gemm\n//kr launch k<4 grid(1) block(1)", "lack their closing >"},
        {"//kr op gemm\n//kr launch k<<<1, 1>>>(a)", "write grid() and block()"},
        {LAUNCH "\n//kr include gone", "gone: No such file"},
        {LAUNCH "\n//kr include k.cu", "not a folder"},
        {LAUNCH "\n//kr include $KERNRANK_UNSET/x",
         "k.cu:3: the environment variable KERNRANK_UNSET"},
        {LAUNCH "\n//kr options -Ihere", "k.cu:3: -Ihere: name the folder in a //kr include"},
        {LAUNCH "\n//kr options -arch=sm_90a", "write //kr arch"},
        {LAUNCH "\n//kr options --use_fast_mat", "did you mean use_fast_math"},
        {LAUNCH "\n//kr options -ccbin cc", "-ccbin is not among the options"},
        {LAUNCH "\n//kr options -Xptxas $x", "may hold only letters"},
        {LAUNCH "\n//kr options -maxrregcount", "needs a value"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(scratch_text("k.cu", cases[i][0]), GEMM, cases[i][1]);
}

TEST(an_older_standard_is_not_passed_on) {
    SCOPED(recipe) recipe =
        made(scratch_text("k.cu", LAUNCH "\n//kr options -std=c++11 --std c++14 -std=c++20"), GEMM,
             "default");
    SCOPED(source_head) head = source_head_read(recipe.source);
    assert_int_equal(head.options.count, 1);
    assert_string_equal(head.options.items[0], "-std=c++20");
}

TEST(tunables_reach_the_code_as_it_is_written) {
    scratch_text("t.cu", "#define A (16) // sixteen\nconstexpr unsigned X = 1, B = 16;\n"
                         "template <int C> __global__ void k() { const int D = 2 * A; use(E); }\n");
    scratch_text("t.kr", "//kr op gemm\n//kr tune A = 1\n//kr let B = 2\n//kr let C = 3\n"
                         "//kr let D = 4\n//kr let E = 5\n//kr let F = 6\n"
                         "//kr launch n::k<C, n::C> grid(KR_M) block(F) args()\n");
    SCOPED(recipe) recipe = made("t.cu", GEMM, "a=1");
    SCOPED(recipe) other = made("t.cu", "gemm m=1 n=2 k=3", "a=1");
    assert_contains(recipe.source, "#define A 1\n#define E 5\n#line 1 \"t.cu\"\n#define A 1 // ");
    assert_contains(recipe.source, "X = 1, B = 2;\n");
    assert_contains(recipe.source, "const int D = 2 * A;");
    assert_contains(recipe.source, "#line 8 \"t.kr\"\nextern");
    assert_contains(recipe.source, "&n::k<3, n::C>;");
    assert_string_equal(recipe.source, other.source);
}

TEST(a_tunable_replaces_a_constant_however_that_is_spelt) {
    static const char *const cases[][2] = {
        {"constexpr int A = 8 * (1 << 5);", "constexpr int A = 7;"},
        {"static int const A = 256u, Z = 1;", "static int const A = 7, Z = 1;"},
        {"constexpr size_t A{256};", "constexpr size_t A{7};"},
        {"enum : int { Z = 1, A = 256 };", "enum : int { Z = 1, A = 7 };"},
        {"#define A 2 * 128\n*p = 1;", "#define A 7\n*p = 1;"},
        {"void f(const int A = 4);", "void f(const int A = 4);"},
        {"const int A = blockDim.x;", "const int A = blockDim.x;"},
    };
    scratch_text("c.kr", LAUNCH "args()\n//kr tune A = 7");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SCOPED(recipe) recipe = made(scratch_text("c.cu", cases[i][0]), GEMM, "a=7");
        assert_contains(recipe.source, cases[i][1]);
        assert_int_equal(strstr(recipe.source, "#define A") != NULL, *cases[i][0] == '#');
    }
    scratch_text("c.h", "constexpr int A = 256;");
    assert_refused(scratch_text("c.cu", "#include \"c.h\"\n"), GEMM,
                   "c.kr:3: A is a constant of /");
    scratch_text("c.cu", "#include \"c.h\"\ntemplate <int A> void f();");
    SCOPED(recipe) shadowed = made("c.cu", GEMM, "a=7");
    assert_null(strstr(shadowed.source, "#define A"));
    scratch_text("c.cu", "#include \"c.h\"\n");
    scratch_text("c.kr", "//kr op gemm\n//kr tune A = 7\n//kr launch k<A> grid(1) block(1)");
    SCOPED(recipe) instantiated = made("c.cu", GEMM, "a=7");
    assert_contains(instantiated.source, "&k<7>;");
}

TEST(a_file_in_the_usual_form_is_left_as_it_is) {
    static const char text[] =
        LAUNCH "\n//kr let A = 2\n#define A 3\nextern \"C\" __global__ void k();";
    SCOPED(recipe) recipe = made(scratch_text("k.cu", text), GEMM, "default");
    assert_false(source_is_standalone(recipe.source));
    assert_contains(recipe.source, text);
}

static uint64_t digest_of(const char *path) {
    SCOPED(user_file) file = {0};
    assert_succeeds(user_file_read(path, &file, &error), &error);
    return file.headers.digest;
}

TEST(the_checksum_covers_what_is_read_with_the_file) {
    static const char *const parts[][3] = {{"d.cu", "far away/deep/b.h", "// changed"},
                                           {"d.cu", "d.kr", "//kr op gemm"},
                                           {"d.ptx", "d.kr", "//kr op reduce"},
                                           {"d.ptx", "d.json", "{}"}};
    assert_succeeds(file_make_folders("far away/deep", &error), &error);
    scratch_text("d.cu", "#include <a.h>\n");
    scratch_text("d.ptx", ".target sm_80\n");
    scratch_text("far away/a.h", "#include \"deep/b.h\"\n");
    scratch_text("far away/deep/b.h", "");
    scratch_text("d.kr", LAUNCH "\n//kr include \"${KERNRANK_HERE}/far away\"\n");
    setenv("KERNRANK_HERE", ".", 1);
    SCOPED(recipe) recipe = made("d.cu", GEMM, "default");
    SCOPED(source_head) head = source_head_read(recipe.source);
    assert_true(head.folders.count == 1 && file_is_same(head.folders.items[0], "far away"));
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        uint64_t before = digest_of(parts[i][0]);
        scratch_text(parts[i][1], parts[i][2]);
        assert_int_not_equal(digest_of(parts[i][0]), before);
    }
}

TEST(a_ready_kernel_gives_its_block_and_its_metadata_the_rest) {
    static const char *const paths[] = {"r/leaky.ptx", "r/leaky.cubin"};
    assert_succeeds(file_make_folders("r", &error), &error);
    copy_in("tests/gpu/standalone/leaky.ptx", paths[0]);
    copy_in("tests/fuzz/seeds/cubin", paths[1]);
    assert_refused(paths[1], LEAKY, "r/leaky.cubin: its //kr lines go in r/leaky.kr");
    scratch_text("r/leaky.kr", LEAKY_LAUNCH "args(src, weights, dst, 700)");
    assert_refused("r/leaky.kr", LEAKY, "name the .cu, .cubin or .ptx file");
    assert_refused(paths[0], LEAKY, "r/leaky.kr:2: leaky has dynamic shared memory");
    copy_in("tests/gpu/standalone/leaky.json", "r/leaky.json");
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        scratch_text("r/leaky.kr", LEAKY_LAUNCH "args(src, weights, dst, 700)");
        SCOPED(recipe) recipe = made(paths[i], LEAKY, "default");
        const struct runtime_step *step = recipe.steps.items;
        assert_true(step->geometry.block[0] == 128 && step->geometry.shared_bytes == 60004);
        assert_int_equal(step->argument_count, 6);
        scratch_text("r/leaky.kr", LEAKY_LAUNCH "block(64)");
        assert_refused(paths[i], LEAKY, "r/leaky.kr:2: leaky was compiled for block(128, 1, 1)");
        scratch_text("r/leaky.kr", "//kr op prelu\n//kr launch lazy grid(1)");
        assert_refused(paths[i], LEAKY, "has no kernel called lazy; it has leaky");
    }
    scratch_text("r/leaky.kr", LEAKY_LAUNCH);
    SCOPED(recipe) recipe = {0};
    assert_false(make(paths[1], LEAKY, "default", &ampere, &recipe));
    assert_contains(error.text, "r/leaky.cubin: it was compiled for sm_90, and the GPU is sm_80");
    assert_succeeds(make(paths[0], LEAKY, "default", &ampere, &recipe), &error);
    scratch_text("r/leaky.json", "{\n\"name\"");
    assert_refused(paths[0], LEAKY, "r/leaky.json:2: ");
    assert_int_equal(truncate(paths[1], 1000), 0);
    assert_refused(paths[1], LEAKY, "the cubin is cut short");
    assert_refused(scratch_text(paths[1], "hello"), LEAKY, "is neither a cubin nor PTX");
}

TEST(a_mangled_kernel_is_found_by_its_plain_name) {
    scratch_text("m.ptx", LAUNCH "\n.target sm_80\n.visible .entry _Z2kkPf(\n.entry _Z1kPf(\n");
    SCOPED(recipe) recipe = made("m.ptx", GEMM, "default");
    SCOPED(strbuf) binary = {0};
    source_append_symbols(recipe.source, &binary);
    assert_taken_text(recipe_symbol(&recipe, 0, &binary), "_Z1kPf");
    scratch_text("m.ptx", LAUNCH "\n.target sm_80\n.entry _Z1kPd(\n.entry _Z1kPf(\n");
    assert_refused("m.ptx", GEMM, "has several kernels called k; it has _Z1kPd, _Z1kPf");
}

TEST(parameters_are_checked_by_their_sizes) {
    static const struct {
        const char *arguments;
        bool has_metadata;
        const char *sizes, *reason;
    } cases[] = {
        {"args(d, -128, 255, 1.0)", false, "8114"},
        {"args(d, 1)", true, "8488"},
        {"args(d, 1, null, null)", true, "8488"},
        {"", false, "888"},
        {"args(d, 1)", false, "8488", "p.ptx:2: k has 4 parameters, and args() lists 2; if Triton"},
        {"args(d, 1, 2, 3)", true, "8488", "k has 2 parameters before Triton's scratch pointers"},
        {"args(d, a)", false, "84", "argument 2 of k is a pointer, but the parameter has 4 bytes"},
        {"args(d, 1.0)", false, "88", "argument 2 of k is a float, but the parameter has 8 bytes"},
        {"args(d, 256)", false, "81", "argument 2 of k is 256, but the parameter has only 8 bits"},
        {"args(a)", false, "8", "no launch has a parameter for the output d"},
        {"", false, "8884", "parameter 4 of k is not a pointer; without args(), every launch"},
    };
    struct problem problem = parsed(GEMM);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SCOPED_PTR char *text =
            xasprintf(LAUNCH "%s\n.target sm_80\n.entry k(", cases[i].arguments);
        scratch_text("p.json", cases[i].has_metadata
                                   ? "{\"name\": \"k\", \"shared\": 0, \"global_scratch_size\": 0, "
                                     "\"profile_scratch_size\": 0}"
                                   : "{}");
        SCOPED(recipe) recipe = made(scratch_text("p.ptx", text), GEMM, "default");
        SCOPED_VEC(parameter_sizes) sizes = {0};
        for (const char *digit = cases[i].sizes; *digit; digit++)
            VEC_PUSH(&sizes, (size_t)(*digit - '0'));
        assert_int_equal(parameters_check(&recipe, &problem, &sizes, &error), !cases[i].reason);
        assert_contains(error.text, cases[i].reason ? cases[i].reason : "");
    }
}

static void assert_has_starter(const struct problem *problem) {
    SCOPED(strbuf) text = {0};
    assert_succeeds(starter_write(problem, &(struct strings){0}, "new.cu", &text, &error), &error);
    struct kernel_file *file = parsed_kernel("new.cu", text.data);
    struct kernel_space *space = kernel_space_open(file, problem, NULL, &hopper, &error);
    assert_succeeds(space != NULL, &error);
    assert_int_equal(kernel_file_role(file), ROLE_CANDIDATE);
    kernel_space_close(space);
    kernel_file_free(file);
}

TEST(every_operation_has_a_starter) {
    for (size_t i = 0; operations[i]; i++) {
        struct problem example = parsed(operations[i]->example);
        assert_has_starter(&example);
    }
    struct problem left_to_the_baseline = parsed("reduce func=norm2 shape=4x5 axes=1 dtype=f64");
    assert_has_starter(&left_to_the_baseline);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_of_argument_gets_its_bits),
        cmocka_unit_test(an_argument_follows_the_call_beside_a_launch_without_a_list),
        cmocka_unit_test(mistakes_in_directives_name_their_line),
        cmocka_unit_test(an_older_standard_is_not_passed_on),
        cmocka_unit_test(tunables_reach_the_code_as_it_is_written),
        cmocka_unit_test(a_tunable_replaces_a_constant_however_that_is_spelt),
        cmocka_unit_test(a_file_in_the_usual_form_is_left_as_it_is),
        cmocka_unit_test(the_checksum_covers_what_is_read_with_the_file),
        cmocka_unit_test(a_ready_kernel_gives_its_block_and_its_metadata_the_rest),
        cmocka_unit_test(a_mangled_kernel_is_found_by_its_plain_name),
        cmocka_unit_test(parameters_are_checked_by_their_sizes),
        cmocka_unit_test(every_operation_has_a_starter),
    };
    scratch_enter();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
