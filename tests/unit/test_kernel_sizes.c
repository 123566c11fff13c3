/* Kernel files that take sizes at run time. */
#include <inttypes.h>

#include "base/random.h"
#include "base/text.h"
#include "kernel/call_sizes.h"
#include "kernel/constants.h"
#include "tests/unit/kernel_files.h"

#define GEMM "//kr op gemm\n"
#define LAUNCH "//kr launch k grid(1) block(32)\n"
#define ANY "//kr op reduce prelu\n//kr varies outputs, terms, steps\n" LAUNCH
#define TILED                                                   \
    GEMM "//kr varies n, batch\n//kr varies steps\n"            \
         "//kr tune TILE = 4, 8\n"                              \
         "//kr let TILES = ceil_div(sizes.n, TILE)\n"           \
         "//kr let ROWS = varies(m) ? 1 / 0 : sizes.m\n"        \
         "//kr require TILE == 4 || sizes.n != 7 \"unlucky\"\n" \
         "//kr workspace TILES\n"                               \
         "//kr launch k grid(sizes.tiles, KR_N, sizes.batch) block(TILE)\n"

enum { GEMM_POINTERS = 7 };

static bool make(const char *source, const char *line, const char *config, struct recipe *recipe,
                 struct error *error) {
    struct problem problem = parsed(line);
    return recipe_of_file("mine.cu", source, &problem, &hopper, config, recipe, error);
}

static struct recipe made(const char *source, const char *line, const char *config) {
    struct recipe recipe;
    struct error error;
    assert_succeeds(make(source, line, config, &recipe, &error), &error);
    return recipe;
}

static int64_t value_at(const struct recipe *recipe, int expression, const int64_t *sizes) {
    int64_t value = 0;
    assert_true(expression && runtime_evaluate(recipe->plain.nodes, expression, sizes, &value));
    return value;
}

TEST(grids_and_members_follow_the_call_and_the_rest_is_the_capacitys) {
    SCOPED(recipe) recipe = made(TILED, "gemm m=64 n=5 k=32", "tile=8:n=..30");
    SCOPED(recipe) other = made(TILED, "gemm m=64 n=29 k=32", "tile=8:n=..30");
    const struct runtime_step *step = recipe.plain.steps;
    const int64_t sizes[] = {17};
    assert_string_equal(recipe.source, other.source);
    assert_true(recipe.sizes[0] == 5 && recipe.plain.workspace_bytes == 4);
    assert_contains(recipe.source, "#define KR_N 30\n");
    assert_contains(recipe.source, "alignas(8) decltype(KR_N) n;");
    assert_contains(recipe.source, "alignas(8) decltype(TILES) tiles;");
    assert_contains(recipe.source, "static constexpr auto rows = ROWS;");
    assert_int_equal(value_at(&recipe, step->grid_expressions[0], sizes), 3);
    assert_true(step->geometry.grid[1] == 30 && !step->grid_expressions[1]);
    assert_int_equal(step->argument_count, GEMM_POINTERS + 2);
    assert_int_equal(value_at(&recipe, step->arguments[GEMM_POINTERS].expression, sizes), 17);
    assert_int_equal(value_at(&recipe, step->arguments[GEMM_POINTERS + 1].expression, sizes), 3);
}

TEST(a_call_that_breaks_a_requirement_fails_before_its_first_step) {
    SCOPED(recipe) recipe = made(TILED, "gemm m=64 n=5 k=32", "tile=8:n=..30");
    int64_t wanted;
    int condition = recipe.plain.steps->condition;
    assert_int_equal(value_at(&recipe, condition, (int64_t[]){6}), 1);
    assert_false(runtime_evaluate(recipe.plain.nodes, condition, (int64_t[]){7}, &wanted));
}

TEST(without_a_capacity_nothing_is_left_to_the_call) {
    SCOPED(recipe) exact = made(TILED, "gemm m=64 n=5 k=32", "tile=4");
    assert_true(!exact.nodes.count && !strstr(exact.source, "alignas(8)"));

    struct problem problem = parsed("gemm m=5 n=64 k=32 order=row");
    struct kernel_file *file = parsed_kernel("mine.cu", TILED);
    struct recipe_order order = {&problem, hopper, "mine:tile=4:m=..30", .file = file};
    SCOPED(recipe) fixed = {0};
    struct error error;
    assert_succeeds(recipe_make(&order, &fixed, &error), &error);
    kernel_file_free(file);
    const struct runtime_step *step = fixed.plain.steps;
    assert_true(!fixed.plain.node_count && !step->condition && !step->grid_expressions[0]);
    assert_true(step->geometry.grid[0] == 2 && step->arguments[GEMM_POINTERS].value == 5);
}

TEST(a_range_needs_a_name_with_its_sizes) {
    static const char *const cases[][2] = {{"mine:tile=4", "made for one size"},
                                           {"mine:tile=4:ldb=..32", "other sizes"},
                                           {"mine:tile=4:n=..4", "takes n up to 4, not 5"}};
    struct problem problem = parsed("gemm m=64 n=5 k=32");
    struct capacity capacity;
    struct recipe recipe;
    struct error error;
    assert_true(capacity_parse(":n=..5", &problem, &capacity, &error));
    struct kernel_file *file = parsed_kernel("mine.cu", TILED);
    struct recipe_order order = {&problem, hopper, .file = file, &capacity};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        order.candidate = cases[i][0];
        assert_false(recipe_make(&order, &recipe, &error));
        assert_contains(error.text, cases[i][1]);
    }
    order.candidate = "mine:tile=4:n=..30";
    assert_succeeds(recipe_make(&order, &recipe, &error), &error);
    kernel_file_free(file);
    assert_int_equal(value_at(&recipe, recipe.plain.steps->grid_expressions[0], (int64_t[]){3}), 1);
    recipe_free(&recipe);
}

TEST(what_cannot_vary_gives_the_reason) {
    static const char product[] = "gemm m=64 n=7 k=32";
    static const char *const cases[][4] = {
        {GEMM LAUNCH, product, "default:n=..8", "mine.cu: has no //kr varies line"},
        {TILED, product, "tile=4:k=..32,ldb=..32", "mine.cu: does not say //kr varies k"},
        {GEMM "//kr varies m\n" LAUNCH, product, "default:m=..64,lda=..64", "varies steps"},
        {TILED, product, "tile=8:n=..8", "mine.cu:7: unlucky"},
        {TILED, product, "tile=4:align=..256", "align cannot be given at run time"},
        {TILED, product, "tile=4:batch=..2", "at its capacity: stride_c"},
        {TILED, product, "tile=4:q=..2", "no size called \"q\""},
        {GEMM "//kr varies rows\n", product, "",
         "mine.cu:2: rows cannot vary; these can: m, n, k, batch, steps"},
        {GEMM "//kr launch k grid(1) block(sizes.n)", product, "", "mine.cu:2: only let, "},
        {GEMM "//kr workspace sizes.n", product, "", "mine.cu:2: only let, "},
        {GEMM "//kr let X = sizes.bach", product, "", "did you mean sizes.batch"},
        {GEMM "//kr let X = sizes", product, "", "expected"},
        {GEMM "//kr let N = sizes.m", product, "", "sizes.n is already declared"},
        {GEMM "//kr let SHORT = sizes.n < 8", product, "", ":2: SHORT needs another name"},
        {ANY, "reduce shape=4x5x6 axes=1", "default:shape2=..6", "only the slowest kept axis"},
        {ANY, "reduce shape=4x5x6 strides=6x24x1 axes=2 order=row", "default:shape1=..5",
         "only if it is the slowest of the result"},
        {ANY, "reduce shape=4x3x6 strides=30x6x1 axes=2", "default:shape1=..5",
         "do not lie as they do at its capacity"},
        {ANY, "prelu shape=4x5x6", "default:shape2=..6", "slower than all with several slopes"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct recipe recipe;
        struct error error;
        assert_false(make(cases[i][0], cases[i][1], cases[i][2], &recipe, &error));
        assert_contains(error.text, cases[i][3]);
    }
}

TEST(a_call_has_bounded_work_and_arguments) {
    static const char *const cases[][2] = {{"sizes.x", "too long to evaluate"},
                                           {"", "too many members of sizes vary"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SCOPED(strbuf) source = {0};
        struct recipe recipe;
        struct error error;
        strbuf_add(&source, GEMM LAUNCH "//kr varies n\n//kr let X0 = sizes.n\n");
        for (int let = 0; let < 50; let++)
            strbuf_printf(&source, "//kr let X%d = sizes.x%d + %s%d\n", let + 1, let, cases[i][0],
                          let);
        assert_false(make(source.data, "gemm m=4 n=1 k=4", "default:n=..2", &recipe, &error));
        assert_contains(error.text, cases[i][1]);
    }
}

TEST(a_space_with_a_capacity_lists_names_that_end_in_it) {
    struct kernel_file *file = parsed_kernel("mine.cu", TILED);
    struct problem problem = parsed("gemm m=64 n=5 k=32");
    struct capacity capacity;
    struct error error;
    SCOPED(strings) configs = {0};
    assert_true(capacity_parse(":n=..5", &problem, &capacity, &error));
    struct kernel_space *space = kernel_space_open(file, &problem, &capacity, &hopper, &error);
    kernel_space_list(space, 0, 1, &configs);
    kernel_space_neighbours(space, configs.items[0], &configs);
    assert_int_equal(configs.count, 2);
    assert_string_equal(configs.items[0], "tile=4:n=..5");
    assert_string_equal(configs.items[1], "tile=8:n=..5");
    kernel_space_close(space);
    kernel_file_free(file);
}

/* A largest problem, the values of its constants, and those of the members in a smaller one. */
struct call {
    struct constants constants;
    struct recipe recipe;
    struct call_sizes sizes;
};

static void call_free(struct call *call) {
    VEC_FREE(&call->constants.integers);
    recipe_free(&call->recipe);
    call_sizes_free(&call->sizes);
}

static int64_t in_call(const struct call *call, struct formula formula) {
    return formula.expression ? value_at(&call->recipe, formula.expression, call->recipe.sizes)
                              : formula.value;
}

static bool call_open(struct call *call, const struct problem *problem,
                      const struct problem *largest) {
    SCOPED_PTR char *text = capacity_between(problem, largest);
    struct capacity capacity;
    struct problem resized;
    struct error error;
    call->constants = constants_of(largest, &hopper);
    return capacity_parse(text, problem, &capacity, &error) &&
           recipe_begin(&call->recipe, problem, &capacity, &resized, &error) &&
           call_sizes_of(&resized, &call->recipe, &call->sizes, &error) &&
           in_call(call, call->sizes.same_form);
}

static int64_t constant(const struct constants *constants, const char *name) {
    for (size_t i = 0; i < constants->integers.count; i++)
        if (!strcasecmp(constants->integers.items[i].name.text + strlen("KR_"), name))
            return constants->integers.items[i].value;
    fail_msg("there is no constant for %s", name);
    return 1;
}

static int64_t member_or_constant(const struct call *call, const char *prefix, int axis) {
    char name[64];
    TEXT_FORMAT(name, "%s%d", prefix, axis);
    for (size_t i = 0; i < call->sizes.list.count; i++)
        if (!strcmp(call->sizes.list.items[i].name.text, name))
            return in_call(call, call->sizes.list.items[i].value);
    return constant(&call->constants, name);
}

/* As the prelude computes it. */
static int64_t offset_in(const struct call *call, const char *sizes, const char *steps,
                         int64_t index) {
    int64_t offset = 0;
    for (int axis = 0; axis < MAX_RANK; axis++) {
        int64_t size = member_or_constant(call, sizes, axis);
        offset += index % size * member_or_constant(call, steps, axis);
        index /= size;
    }
    return offset;
}

static void assert_same_offsets(const struct call *call, const struct call *exact,
                                struct random *random) {
    static const char *const parts[][3] = {{"outputs", "kept_size_", "kept_step_"},
                                           {"outputs", "kept_size_", "out_step_"},
                                           {"terms", "reduced_size_", "reduced_step_"}};
    for (size_t i = 0; i < 4 * COUNT_OF(parts); i++) {
        const char *const *part = parts[i % COUNT_OF(parts)];
        int64_t index = (int64_t)random_below(random, (size_t)constant(&exact->constants, part[0]));
        assert_int_equal(offset_in(call, part[1], part[2], index),
                         offset_in(exact, part[1], part[2], index));
    }
}

static struct problem random_problem(size_t kind, const int64_t *s) {
    static const char *const lines[] = {
        "reduce axes=0",
        "reduce axes=1",
        "reduce axes=2",
        "reduce axes=0+2",
        "reduce axes=1+2",
        "reduce axes=all",
        "reduce axes=0 order=col",
        "reduce axes=1 strides=6x40x1",
        "reduce axes=2 strides=30x6x1",
        "prelu",
        "prelu layout=nhwc",
        "prelu layout=nchw8c",
        "prelu layout=nchw8c weights=1",
        "gemm tb=t epilogue=prelu mask=batch+m+n types=f16",
        "gemm ta=t order=row batch=2 align=8",
    };
    const char *start = lines[kind % COUNT_OF(lines)];
    bool is_gemm = text_starts_with(start, "gemm");
    SCOPED_PTR char *line =
        xasprintf("%s %s%" PRId64 "%s%" PRId64 "%s%" PRId64, start, is_gemm ? "m=" : "shape=", s[0],
                  is_gemm ? " n=" : "x", s[1], is_gemm ? " k=" : "x", s[2]);
    return parsed(line);
}

TEST(the_members_describe_the_smaller_problem) {
    enum { CASES = 1500 };
    struct random random = {3};
    int varied = 0;
    for (size_t i = 0; i < CASES; i++) {
        int64_t most[3], sizes[3];
        for (int axis = 0; axis < 3; axis++) {
            most[axis] = 1 + (int64_t)random_below(&random, 5);
            sizes[axis] = random_below(&random, 2)
                              ? most[axis]
                              : 1 + (int64_t)random_below(&random, (size_t)most[axis]);
        }
        struct problem largest = random_problem(i, most), problem = random_problem(i, sizes);
        SCOPED(call) call = {0};
        SCOPED(call) exact = {0};
        assert_true(call_open(&exact, &problem, &problem));
        if (!call_open(&call, &problem, &largest))
            continue;
        varied += call.recipe.capacity.count > 0;
        bool is_gemm = !strcmp(problem.operation->name, "gemm");
        for (size_t j = 0; j < call.sizes.list.count; j++) {
            const struct call_size *size = &call.sizes.list.items[j];
            assert_int_equal(size->value.value, constant(&call.constants, size->name.text));
            if (is_gemm || !strstr(size->name.text, "_step_"))
                assert_int_equal(in_call(&call, size->value),
                                 constant(&exact.constants, size->name.text));
        }
        if (!is_gemm)
            assert_same_offsets(&call, &exact, &random);
    }
    assert_true(varied > CASES / 3);
}

TEST(the_built_in_kernels_take_the_sizes_that_programs_vary) {
    static const char *const cases[][3] = {
        {"skinny_mma", "gemm m=4096 n=5 k=4096 ta=t types=bf16", ":n=..16"},
        {"skinny_mma", "gemm m=5 n=4096 k=4096 ta=t types=bf16", ":m=..16,ldc=..16"},
        {"skinny", "gemm m=1 n=4096 k=4096 tb=t order=row types=bf16", ":m=..8"},
        {"ffma", "gemm m=1760 n=3 k=1760", ":n=..128"},
        {"wgmma", "gemm m=1024 n=17 k=4096 ta=t types=bf16", ":n=..1000"},
        {"wgmma", "gemm m=17 n=1024 k=4096 tb=t order=row types=f16", ":m=..1000"},
        {"wgmma", "gemm m=35 n=77 k=457 types=f16",
         ":m=..201,k=..515,lda=..201,ldb=..515,ldc=..201"},
        {"wgmma", "gemm m=64 n=64 k=64 batch=2 types=bf16", ":batch=..500"},
        {"bf16x6", "gemm m=3072 n=1970 k=768 ta=t epilogue=bias", ":n=..3152"},
        {"bf16x6", "gemm m=36 n=64 k=128", ":m=..512,k=..4096,lda=..512,ldb=..4096,ldc=..512"},
        {"tiny_batch", "gemm m=8 n=8 k=8 batch=3", ":batch=..500000"},
        {"rows", "reduce func=argmax shape=1x128256 axes=1", ":shape0=..40"},
        {"rows", "reduce func=mean shape=1x1x4096 axes=2",
         ":shape0=..8,shape1=..1000,strides0=..4096000"},
        {"rows", "reduce shape=64x1 axes=1", ":shape1=..5000,strides0=..5000"},
        {"columns", "reduce shape=3x768 axes=0", ":shape0=..8000"},
        {"staged", "reduce shape=1x33 axes=1", ":shape0=..8000"},
        {"general", "prelu dir=bwd shape=1x8x7x7", ":shape0=..64"},
        {"flat", "prelu shape=1x8x7x7", ":shape0=..64"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct problem problem = parsed(cases[i][1]);
        const char *path = builtin_kernel_named(problem.operation, cases[i][0]);
        struct kernel_file *file = parsed_kernel(path, builtin_kernel_text(path));
        struct capacity capacity;
        struct error error;
        SCOPED(strings) first = {0};
        assert_succeeds(capacity_parse(cases[i][2], &problem, &capacity, &error), &error);
        struct kernel_space *space = kernel_space_open(file, &problem, &capacity, &hopper, &error);
        assert_succeeds(space != NULL, &error);
        kernel_space_list(space, 0, 1, &first);
        SCOPED(recipe) recipe = built(space, first.items[0]);
        assert_contains(recipe.source, "alignas(8) decltype");
        kernel_space_close(space);
        kernel_file_free(file);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(grids_and_members_follow_the_call_and_the_rest_is_the_capacitys),
        cmocka_unit_test(a_call_that_breaks_a_requirement_fails_before_its_first_step),
        cmocka_unit_test(without_a_capacity_nothing_is_left_to_the_call),
        cmocka_unit_test(a_range_needs_a_name_with_its_sizes),
        cmocka_unit_test(what_cannot_vary_gives_the_reason),
        cmocka_unit_test(a_call_has_bounded_work_and_arguments),
        cmocka_unit_test(a_space_with_a_capacity_lists_names_that_end_in_it),
        cmocka_unit_test(the_members_describe_the_smaller_problem),
        cmocka_unit_test(the_built_in_kernels_take_the_sizes_that_programs_vary),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
