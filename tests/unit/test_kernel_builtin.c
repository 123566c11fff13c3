/* The built-in kernel files leave out no problem of an operation without a library, and those for
 * Hopper take only what they can compute. */
#include <inttypes.h>

#include "base/random.h"
#include "base/text.h"
#include "kernel/constants.h"
#include "operations/prelu/prelu.h"
#include "problem/settings.h"
#include "tests/unit/kernel_files.h"

#define PICK(random, ...)                                                                        \
    ((const char *[]){__VA_ARGS__})[random_below(random, sizeof((const char *[]){__VA_ARGS__}) / \
                                                             sizeof(const char *))]

static void add_sizes(struct strbuf *line, const char *key, const int64_t *sizes, size_t rank) {
    strbuf_printf(line, " %s=", key);
    for (size_t i = 0; i < rank; i++)
        strbuf_printf(line, "%s%" PRId64, i ? "x" : "", sizes[i]);
}

static void add_prelu(struct strbuf *line, struct random *random, int64_t *sizes, size_t rank) {
    for (size_t i = 0; i < rank; i++)
        sizes[i] = random_below(random, 2) ? sizes[i] : 1;
    add_sizes(line, "weights", sizes, rank);
    strbuf_printf(line, " dir=%s", PICK(random, "fwd", "bwd"));
    strbuf_printf(line, " layout=%s", PICK(random, "nchw", "nhwc", "nchw8c", "nchw16c"));
    strbuf_printf(line, " dtype=%s", PICK(random, "f16", "bf16", "f32", "i8", "i32"));
}

static void add_reduce(struct strbuf *line, struct random *random, int64_t *sizes, size_t rank) {
    size_t first = random_below(random, rank);
    strbuf_printf(line, " axes=%zu", first);
    for (size_t i = first + 1; i < rank; i++)
        if (random_below(random, 2))
            strbuf_printf(line, "+%zu", i);
    int64_t stride = 1 + (int64_t)random_below(random, 2), strides[MAX_RANK];
    for (size_t i = 0; i < rank; i++) {
        strides[i] = stride;
        stride = stride * sizes[i] + (int64_t)random_below(random, 3);
    }
    if (!random_below(random, 4))
        add_sizes(line, "strides", strides, rank);
    strbuf_printf(line, " func=%s", PICK(random, "sum", "prod", "max", "norm2", "argmin"));
    strbuf_printf(line, " dtype=%s", PICK(random, "f16", "f32", "f64", "i8", "i32"));
}

/* A valid problem of up to 2^bits elements. */
static struct problem random_problem(struct random *random, bool is_prelu, size_t bits) {
    for (;;) {
        size_t rank = 1 + random_below(random, is_prelu ? 5 : MAX_RANK);
        int64_t sizes[MAX_RANK];
        for (size_t i = 0, left = bits; i < rank; i++) {
            size_t taken = random_below(random, left + 1);
            sizes[i] = 1 + (int64_t)random_below(random, (size_t)1 << taken);
            left -= taken;
        }
        random_shuffle(random, sizes, rank, sizeof *sizes);
        struct strbuf line = {0};
        strbuf_add(&line, is_prelu ? "prelu" : "reduce");
        add_sizes(&line, "shape", sizes, rank);
        (is_prelu ? add_prelu : add_reduce)(&line, random, sizes, rank);
        struct problem problem;
        struct error error;
        bool valid = problem_parse(line.data, &problem, &error);
        strbuf_free(&line);
        if (valid)
            return problem;
    }
}

/* Of up to 2^26 elements, which is small enough for the workspace that their kernels need. */
static struct problem random_rows(struct random *random) {
    size_t bits = random_below(random, 21), columns = 1 + random_below(random, (size_t)1 << bits);
    size_t rows = 1 + random_below(random, (size_t)1 << random_below(random, 27 - bits));
    size_t k = 1 + random_below(random, columns < 1024 ? columns : 1024);
    SCOPED_PTR char *topk = xasprintf("topk k=%zu", k);
    const char *operation = PICK(random, topk, topk, "softmax", "softmax dir=bwd", "norm",
                                 "norm func=layer residual=yes wtype=f32", "norm dir=bwd",
                                 "norm func=layer dir=bwd residual=yes");
    SCOPED_PTR char *line = xasprintf("%s shape=%zux%zu dtype=%s", operation, rows, columns,
                                      PICK(random, "f16", "bf16", "f32"));
    return parsed(line);
}

struct kernel_files VEC_OF(struct kernel_file *);

static void assert_covered(const struct kernel_files *files, const struct problem *problem,
                           const struct kernel_target *target) {
    int baselines = 0, floors = 0, others = 0;
    for (size_t i = 0; i < files->count; i++) {
        struct error error;
        struct kernel_space *space =
            kernel_space_open(files->items[i], problem, NULL, target, &error);
        enum kernel_role role = kernel_file_role(files->items[i]);
        *(role == ROLE_BASELINE ? &baselines
          : role == ROLE_FLOOR  ? &floors
                                : &others) += space != NULL;
        kernel_space_close(space);
    }
    if (baselines != 1 || floors != 1 || !others)
        fail_msg("%d baselines, %d floors and %d others for %s", baselines, floors, others,
                 problem_text(problem, PROBLEM_BRIEF));
}

TEST(every_problem_has_a_baseline_a_floor_and_a_challenger) {
    static const struct kernel_target small = {75, 16, 1024, 65536, 1 << 20, 0};
    const struct kernel_target *targets[] = {&hopper, &ampere, &small};
    struct kernel_files files = {0};
    for (size_t i = 0; builtin_kernel_path(i); i++) {
        const char *path = builtin_kernel_path(i);
        VEC_PUSH(&files, parsed_kernel(path, builtin_kernel_text(path)));
        assert_int_equal(kernel_file_role(files.items[i]) == ROLE_BASELINE,
                         strstr(path, "/general.cu") != NULL);
        assert_true(i > 0 || kernel_file_role(files.items[i]) == ROLE_BASELINE);
    }
    struct random random = {7};
    for (size_t turn = 0; turn < 600; turn++) {
        struct problem problem = random_problem(&random, turn % 4 == 0, turn % 5 ? 34 : 10);
        assert_covered(&files, &problem, targets[turn % COUNT_OF(targets)]);
    }
    for (size_t turn = 0; turn < 200; turn++) {
        struct kernel_target target = *targets[turn % COUNT_OF(targets)];
        struct problem problem = random_rows(&random);
        target.workspace_bytes = hopper.workspace_bytes;
        assert_covered(&files, &problem, &target);
    }
    for (size_t i = 0; i < files.count; i++)
        kernel_file_free(files.items[i]);
    VEC_FREE(&files);
}

static int64_t constant(const struct constants *constants, const char *prefix, int axis) {
    char name[64];
    TEXT_FORMAT(name, "%s%d", prefix, axis);
    for (size_t i = 0; i < constants->integers.count; i++)
        if (!strcmp(constants->integers.items[i].name.text, name))
            return constants->integers.items[i].value;
    fail_msg("there is no %s", name);
    return 1;
}

TEST(prelu_constants_lead_each_element_to_its_slope) {
    struct random random = {11};
    for (int turn = 0; turn < 300; turn++) {
        struct problem problem = random_problem(&random, true, 12);
        struct prelu_maths maths = prelu_maths_of(prelu_of(&problem));
        struct constants constants = constants_of(&problem, &hopper);
        for (int sample = 0; sample < 20; sample++) {
            int64_t element = (int64_t)random_below(&random, (size_t)layout_elements(&maths.data));
            int64_t at = layout_offset(&maths.data, element), slope = 0;
            for (int axis = 0; constant(&constants, "KR_KEPT_STEP_", axis); axis++)
                slope += at / constant(&constants, "KR_KEPT_STEP_", axis) %
                         constant(&constants, "KR_KEPT_SIZE_", axis) *
                         constant(&constants, "KR_OUT_STEP_", axis);
            assert_int_equal(slope, layout_offset(&maths.slope, element));
        }
        VEC_FREE(&constants.integers);
    }
}

/* The traits of the kernel's first configuration, or -1 if it does not take the problem. */
static int traits_of(const char *kernel, const char *line, const struct kernel_target *target) {
    struct problem problem = parsed(line);
    const char *path = builtin_kernel_named(problem.operation, kernel);
    struct kernel_file *file = parsed_kernel(path, builtin_kernel_text(path));
    struct error error;
    struct kernel_space *space = kernel_space_open(file, &problem, NULL, target, &error);
    int traits = -1;
    if (space) {
        SCOPED(strings) first = {0};
        kernel_space_list(space, 0, 1, &first);
        SCOPED(recipe) recipe = built(space, first.items[0]);
        traits = (int)recipe.traits;
    }
    kernel_space_close(space);
    kernel_file_free(file);
    return traits;
}

TEST(the_hopper_kernels_keep_to_their_gpu_and_their_problems) {
    static const char halves[] = "gemm m=64 n=64 k=128 types=bf16",
                      floats[] = "gemm m=64 n=64 k=128";
    static const char *const refused[][2] = {
        {"wgmma", "gemm m=64 n=64 k=128 types=bf16 math=pedantic"},
        {"wgmma", floats},
        {"wgmma", "gemm m=64 n=64 k=128 tb=t types=tf32"},
        {"wgmma", "gemm m=63 n=64 k=128 types=tf32"},
        {"bf16x6", "gemm m=64 n=64 k=128 math=pedantic"},
        {"bf16x6", "gemm m=64 n=64 k=124"},
        {"bf16x6", "gemm m=63 n=64 k=128"},
        {"bf16x6", "gemm m=64 n=64 k=128 types=tf32"},
        {"bf16x6", halves},
    };
    struct kernel_target blackwell = hopper;
    blackwell.arch = 100;
    assert_int_equal(traits_of("wgmma", halves, &hopper), 0);
    assert_int_equal(traits_of("wgmma", "gemm m=64 n=64 k=128 types=tf32", &hopper), 0);
    assert_int_equal(traits_of("bf16x6", floats, &hopper), TRAIT_EMULATED);
    assert_int_equal(traits_of("wgmma", halves, &ampere), -1);
    assert_int_equal(traits_of("bf16x6", floats, &ampere), -1);
    assert_int_equal(traits_of("wgmma", halves, &blackwell), -1);
    assert_int_equal(traits_of("bf16x6", floats, &blackwell), -1);
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        if (traits_of(refused[i][0], refused[i][1], &hopper) != -1)
            fail_msg("%s takes %s", refused[i][0], refused[i][1]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_problem_has_a_baseline_a_floor_and_a_challenger),
        cmocka_unit_test(prelu_constants_lead_each_element_to_its_slope),
        cmocka_unit_test(the_hopper_kernels_keep_to_their_gpu_and_their_problems),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
