/* The runtime against a table of functions that only take notes, and the codes that it is given. */
#include <inttypes.h>

#include "operations/gemm/library_types.h"
#include "runtime/match.h"
#include "runtime/run.h"
#include "tests/unit/checks.h"

static struct strbuf notes;

static cudaError_t launch(const cudaLaunchConfig_t *config, const void *kernel, void **arguments) {
    strbuf_printf(&notes, "%s grid=%u,%u", (const char *)kernel, config->gridDim.x,
                  config->gridDim.y);
    for (int i = 0; i < 4; i++)
        strbuf_printf(&notes, " %" PRId64, *(const int64_t *)arguments[i]);
    strbuf_printf(&notes, ",%" PRId64 "; ", ((const int64_t *)arguments[3])[1]);
    return strcmp(kernel, "bad") == 0 ? cudaErrorLaunchOutOfResources : cudaSuccess;
}

static cudaError_t set_attribute(const void *kernel, enum cudaFuncAttribute attribute, int value) {
    assert_int_equal(attribute, cudaFuncAttributeMaxDynamicSharedMemorySize);
    strbuf_printf(&notes, "%s may have %d; ", (const char *)kernel, value);
    return cudaSuccess;
}

static cudaError_t fill(void *memory, int byte, size_t bytes, cudaStream_t stream) {
    (void)stream;
    strbuf_printf(&notes, "%zu bytes of %d at %zu; ", bytes, byte, (size_t)memory);
    return cudaSuccess;
}

static void assert_noted(const char *wanted) {
    assert_string_equal(strbuf_text(&notes), wanted);
    strbuf_free(&notes);
}

static cudaError_t encode_map(const struct runtime_map_request *request,
                              struct runtime_encoded_map *map) {
    map->words[0] = (uintptr_t)request->address;
    strbuf_printf(
        &notes, "map of %" PRIu64 " type=%u %" PRIu64 "x%" PRIu64 " step=%" PRIu64 " codes=%u,%u; ",
        map->words[0], request->type, request->sizes[0], request->sizes[1], request->step_bytes[0],
        request->swizzle, request->promotion);
    return request->sizes[1] > 100 ? cudaErrorInvalidValue : cudaSuccess;
}

static const struct runtime_cuda cuda = {launch, set_attribute, fill, encode_map};

/* Expression 3 is ceil_div(size 1, 32). */
static const struct runtime_node nodes[] = {
    {RUNTIME_SYMBOL, .value = 1}, {RUNTIME_NUMBER, .value = 32}, {RUNTIME_CEIL_DIV, {1, 2}}};

static struct runtime_step step_of(int kernel, unsigned shared_bytes) {
    return (struct runtime_step){kernel,
                                 {{1, 7, 1}, {32, 1, 1}, .shared_bytes = shared_bytes},
                                 {3},
                                 .argument_count = 5,
                                 {{RUNTIME_OPERAND, 1, 8},
                                  {RUNTIME_WORKSPACE, 0, 16},
                                  {RUNTIME_COUNTERS},
                                  {RUNTIME_CONSTANT, .expression = 1},
                                  {RUNTIME_CONSTANT, 0, -5}}};
}

/* NOLINTBEGIN(performance-no-int-to-ptr) */
static struct runtime_outcome run(const char *second, int64_t size, bool stale) {
    const struct runtime_step steps[] = {step_of(0, 0), step_of(1, 0), step_of(0, 0)};
    const struct runtime_recipe recipe = {.counter_bytes = 12, steps, 3, 2, nodes};
    const void *kernels[] = {"one", second}, *operands[] = {NULL, (void *)1000};
    const int64_t sizes[] = {0, size};
    return runtime_run(&recipe, &(struct runtime_call){&cuda, NULL, kernels, operands, sizes,
                                                       (char *)2000, (char *)3000, stale});
}

TEST(grids_and_arguments_follow_the_sizes_of_the_call) {
    assert_int_equal(run("two", 65, false).steps_done, 3);
    assert_noted("one grid=3,7 1008 2016 3000 65,-5; two grid=3,7 1008 2016 3000 65,-5; "
                 "one grid=3,7 1008 2016 3000 65,-5; ");
    assert_int_equal(run("two", 0, false).error, cudaErrorInvalidConfiguration);
    assert_int_equal(run("two", INT64_MAX, false).error, cudaErrorInvalidConfiguration);
    assert_noted("");
}

TEST(offsets_follow_the_sizes_and_a_step_without_work_is_left_out) {
    struct runtime_step steps[] = {step_of(0, 0), step_of(1, 0)};
    steps[0].grid_expressions[0] = steps[1].grid_expressions[0] = 0;
    steps[0].condition = steps[0].arguments[0].expression = 3;
    const struct runtime_recipe recipe = {.steps = steps, 2, 2, nodes};
    const void *kernels[] = {"one", "two"}, *operands[] = {NULL, (void *)1000};
    int64_t sizes[] = {0, 65};
    const struct runtime_call call = {&cuda, NULL, kernels, operands, sizes};
    assert_int_equal(runtime_run(&recipe, &call).steps_done, 2);
    assert_noted("one grid=1,7 1003 16 0 65,-5; two grid=1,7 1008 16 0 65,-5; ");
    sizes[1] = 0;
    assert_int_equal(runtime_run(&recipe, &call).steps_done, 2);
    assert_noted("two grid=1,7 1008 16 0 0,-5; ");
}

TEST(stale_counters_are_cleared_and_a_failure_ends_the_call) {
    struct runtime_outcome outcome = run("bad", 32, true);
    assert_true(outcome.steps_done == 1 && outcome.error == cudaErrorLaunchOutOfResources);
    assert_noted("12 bytes of 0 at 3000; one grid=1,7 1008 2016 3000 32,-5; "
                 "bad grid=1,7 1008 2016 3000 32,-5; ");
}

TEST(maps_are_encoded_once_and_before_anything_is_enqueued) {
    struct runtime_step steps[] = {step_of(0, 0), step_of(1, 0)};
    steps[0].maps_parameter = 2;
    const struct runtime_map maps[] = {
        {2, 8, 64, 256, 0, {8, 1}, {RUNTIME_OPERAND, 1, 16}, {{64}, {0, 512, 1}}},
        {0},
        {1, 1, 0, 0, 0, {16}, {RUNTIME_WORKSPACE, .expression = 2}, {{99}}}};
    const struct runtime_recipe recipe = {
        .counter_bytes = 4, steps, 2, 2, nodes, .maps = maps, COUNT_OF(maps)};
    const void *kernels[] = {"one", "two"}, *operands[] = {NULL, (void *)1000};
    int64_t sizes[] = {0, 32};
    const struct runtime_call call = {&cuda, NULL,         kernels,      operands,
                                      sizes, (char *)2000, (char *)3000, true};
    assert_int_equal(runtime_run(&recipe, &call).steps_done, 2);
    assert_noted("map of 1016 type=4 64x32 step=512 codes=2,3; "
                 "map of 2032 type=0 99x0 step=0 codes=0,0; 4 bytes of 0 at 3000; "
                 "one grid=1,7 1008 2016 1016 32,-5; two grid=1,7 1008 2016 3000 32,-5; ");
    sizes[1] = 101;
    struct runtime_outcome outcome = runtime_run(&recipe, &call);
    assert_true(outcome.error && outcome.refused_map == 1 && !outcome.steps_done);
    assert_noted("map of 1016 type=4 64x101 step=512 codes=2,3; ");
}

TEST(a_kernel_with_several_launches_is_only_ever_allowed_its_largest_shared_memory) {
    const struct runtime_step steps[] = {step_of(0, 128), step_of(0, 90000), step_of(1, 0),
                                         step_of(0, 64)};
    const struct runtime_recipe recipe = {.steps = steps, COUNT_OF(steps), 2};
    assert_int_equal(runtime_prepare(&cuda, &recipe, (const void *[]){"one", "two"}), cudaSuccess);
    assert_noted("one may have 90000; ");
}

TEST(every_mismatch_is_told) {
    const struct runtime_recipe recipe = {{{4, 5}, {1.5}}, {16, 0, 256}};
    const void *operands[] = {(void *)48, (void *)1, (void *)512};
    assert_int_equal(runtime_match(&recipe, &recipe.problem, operands), 0);
    assert_int_equal(
        runtime_match(&recipe, &(struct runtime_problem){{4, 5, 1}, {1.5, 1}}, operands),
        RUNTIME_OTHER_SIZES | RUNTIME_OTHER_SCALARS);
    operands[2] = (void *)128;
    assert_int_equal(runtime_match(&recipe, &recipe.problem, operands), RUNTIME_MISALIGNED);
    operands[2] = NULL;
    assert_int_equal(runtime_match(&recipe, &recipe.problem, operands), RUNTIME_MISALIGNED);

    const struct runtime_machine whole = {"H100", 132, 130100}, part = {"H100", 60, 130100};
    assert_int_equal(runtime_match_machine(&part, &whole), 0);
    assert_int_equal(runtime_match_machine(&whole, &part), RUNTIME_FEWER_SMS);
    assert_int_equal(runtime_match_machine(&whole, &(struct runtime_machine){"H200", 132, 120901}),
                     RUNTIME_OTHER_GPU | RUNTIME_OTHER_LIBRARY);
}
/* NOLINTEND(performance-no-int-to-ptr) */

TEST(the_codes_are_those_of_the_toolkit) {
    static const struct {
        const char *fields;
        int a, d, compute, epilogue;
    } cases[] = {
        {"types=bf16 epilogue=bias", CUDA_R_16BF, CUDA_R_16BF, CUBLAS_COMPUTE_32F,
         CUBLASLT_EPILOGUE_BIAS},
        {"types=f16 epilogue=relu", CUDA_R_16F, CUDA_R_16F, CUBLAS_COMPUTE_32F,
         CUBLASLT_EPILOGUE_RELU},
        {"types=tf32 epilogue=bias+gelu", CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_TF32,
         CUBLASLT_EPILOGUE_GELU_BIAS},
        {"types=0", CUDA_R_16F, CUDA_R_16F, CUBLAS_COMPUTE_16F},
        {"types=0 math=pedantic", CUDA_R_16F, CUDA_R_16F, CUBLAS_COMPUTE_16F_PEDANTIC},
        {"types=f32-via-f16", CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_16F},
        {"types=f32-via-bf16", CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_16BF},
        {"types=f64", CUDA_R_64F, CUDA_R_64F, CUBLAS_COMPUTE_64F},
        {"types=c64 math=pedantic", CUDA_C_64F, CUDA_C_64F, CUBLAS_COMPUTE_64F_PEDANTIC},
        {"types=ci8 math=pedantic", CUDA_C_8I, CUDA_C_32F, CUBLAS_COMPUTE_32F_PEDANTIC},
        {"types=i8", CUDA_R_8I, CUDA_R_32I, CUBLAS_COMPUTE_32I},
        {"types=i8 math=pedantic", CUDA_R_8I, CUDA_R_32I, CUBLAS_COMPUTE_32I_PEDANTIC},
        {"types=e4m3", CUDA_R_8F_E4M3, CUDA_R_16BF, CUBLAS_COMPUTE_32F},
        {"types=e5m2", CUDA_R_8F_E5M2, CUDA_R_16BF, CUBLAS_COMPUTE_32F},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *line = xasprintf("gemm m=16 n=16 k=16 ta=t %s", cases[i].fields);
        struct problem problem = parsed(line);
        struct runtime_matmul codes = library_matmul_of(gemm_of(&problem));
        assert_int_equal(codes.a_type, cases[i].a);
        assert_int_equal(codes.d_type, cases[i].d);
        assert_int_equal(codes.compute_type, cases[i].compute);
        assert_int_equal(codes.epilogue,
                         cases[i].epilogue ? cases[i].epilogue : CUBLASLT_EPILOGUE_DEFAULT);
        assert_true(codes.ta == CUBLAS_OP_T && codes.tb == CUBLAS_OP_N);
        free(line);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(grids_and_arguments_follow_the_sizes_of_the_call),
        cmocka_unit_test(offsets_follow_the_sizes_and_a_step_without_work_is_left_out),
        cmocka_unit_test(stale_counters_are_cleared_and_a_failure_ends_the_call),
        cmocka_unit_test(maps_are_encoded_once_and_before_anything_is_enqueued),
        cmocka_unit_test(
            a_kernel_with_several_launches_is_only_ever_allowed_its_largest_shared_memory),
        cmocka_unit_test(every_mismatch_is_told),
        cmocka_unit_test(the_codes_are_those_of_the_toolkit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
