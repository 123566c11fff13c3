/* A GPU's providers for operation files, as far as they go without one: the reference, the
 * baseline, a competitor and the floor all compile. */
#include "device/cuda/gpu.h"
#include "kernel/declared/operation_file.h"
#include "tests/support/scratch.h"
#include "tests/unit/kernel_files.h"

static struct gpu gpu;
static struct device device = {
    .state = &gpu,
    .info = {.arch = 90, .sm_count = 132, .threads_per_sm = 2048, .shared_bytes = 232448}};
static struct providers providers;
static struct strings paths;

/* Compiles the provider's first configuration, whose source must hold `wanted`. */
static void compile(const char *name, struct problem problem, const char *wanted) {
    const struct provider *provider = providers.items;
    while (provider->operation != problem.operation || strcmp(provider->name, name) != 0)
        assert_true(++provider < providers.items + providers.count);
    struct workload workload = {&device, &problem};
    struct error error;
    void *search = provider->ops->open(provider, &workload, &error);
    assert_succeeds(search != NULL, &error);
    SCOPED(strmap) seen = {0};
    struct proposals proposals = {!provider->is_reference, 1, &(struct strings){0}, &seen};
    struct candidate candidate = {0};
    provider->ops->propose(search, &proposals);
    assert_int_equal(proposals.configs.count, 1);
    assert_succeeds(
        provider->ops->prepare(search, proposals.configs.items[0], &candidate, &error) == READY,
        &error);
    assert_contains(candidate.recipe.source, wanted);
    struct compilation *job =
        jit_request(gpu.jit, candidate.recipe.source, candidate.recipe.folder);
    assert_succeeds(jit_wait(gpu.jit, job, &error) != NULL, &error);
    jit_release(gpu.jit, job);
    recipe_free(&candidate.recipe);
    strings_free(&proposals.configs);
    provider->ops->close(search);
}

static struct problem reference_of(const char *line) {
    struct problem problem = parsed(line);
    problem.operation->as_reference(&problem);
    return problem;
}

TEST(the_reference_has_wide_outputs_and_the_baseline_has_not) {
    compile("swiglu", reference_of("swiglu"), "#define KR_DST_TYPE 3\n");
    compile("swiglu", parsed("swiglu"), "#define KR_REAL_TYPE 2\n");
    compile("rotary", reference_of("rotary pairs=adjacent"), "#define KR_REAL_TYPE 3\n");
    compile("operation", reference_of("lookup shifted=no"), "#define KR_TABLE_TYPE 1\n");
    compile("gathered", reference_of("gathered"), "#define KR_DST_TYPE 3\n");
}

TEST(a_competitor_may_be_named_before_its_operation) {
    compile("swiglu_wide", parsed("swiglu"), "#define KR_DST_TYPE 1\n");
}

TEST(the_floor_moves_each_tensor) {
    compile("floor", parsed("rotary tokens=3 heads=5 channels=6"),
            "#define READ_0 180\n#define READ_1 36\n#define READ_2 36\n#define READ_3 0\n");
    compile("floor", parsed("lookup shifted=no"), "#define WRITE_0 216\n#define WRITE_1 36\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_reference_has_wide_outputs_and_the_baseline_has_not),
        cmocka_unit_test(a_competitor_may_be_named_before_its_operation),
        cmocka_unit_test(the_floor_moves_each_tensor),
    };
    struct error error;
    strings_add(&paths, SOURCE_FOLDER "/profiles/operations/swiglu_wide.cu");
    strings_add(&paths, SOURCE_FOLDER "/profiles/operations/swiglu.cu");
    strings_add(&paths, SOURCE_FOLDER "/profiles/operations/rotary.cu");
    strings_add(&paths, SOURCE_FOLDER "/tests/fuzz/seeds/operation");
    strings_add(&paths, SOURCE_FOLDER "/tests/gpu/gathered.cu");
    scratch_enter();
    SCOPED_PTR char *folder = file_absolute("cache");
    setenv("XDG_CACHE_HOME", folder, 1);
    assert_succeeds(operation_files_adopt(&paths, NULL, &error) &&
                        gpu_providers(&device, &paths, &providers, &error),
                    &error);
    gpu.jit = jit_open(90);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    jit_close(gpu.jit);
    return failures;
}
