/* The directives arch and map, clusters of several dimensions and the trait emulated. */
#include "problem/settings.h"
#include "runtime/tensor_map.h"
#include "tests/unit/kernel_files.h"

#define OP "//kr op gemm\n//kr varies m, n, k, steps\n"
#define LAUNCH "\n//kr launch k grid(1) block(1)\n"
#define MAP "//kr map A a element(2) "
#define PLAIN MAP "sizes(64, 8) steps(64) "
#define SMALL(name) "//kr map " name " a element(2) sizes(8) box(8)\n"
#define PROBLEM "gemm m=64 n=24 k=128 ta=t types=bf16"

static struct error error;

static bool make(const char *directives, const char *line, const struct kernel_target *target,
                 const char *config, struct recipe *recipe) {
    struct problem problem = parsed(line);
    SCOPED_PTR char *text = xasprintf(OP "%s" LAUNCH, directives);
    return recipe_of_file("k.cu", text, &problem, target, config, recipe, &error);
}

static void assert_refused(const char *directives, const char *line, const char *config,
                           const char *reason) {
    SCOPED(recipe) recipe = {0};
    if (make(directives, line, &hopper, config, &recipe))
        fail_msg("accepted: %s", directives);
    assert_contains(error.text, reason);
}

TEST(each_mistake_has_a_reason_that_names_the_rule) {
    static const char *const cases[][2] = {
        {"//kr arch sm_90", "k.cu:3: expected sm_90a"},
        {"//kr arch sm_80a", "expected sm_90a"},
        {"//kr arch sm_90 a", "expected sm_90a"},
        {"//kr arch sm_90ab", "expected sm_90a"},
        {"//kr arch sm_90a\n//kr arch sm_90a", "already has an arch"},
        {"//kr arch sm_100a", "k.cu:3: it is written for sm_100a, and the GPU is sm_90"},
        {"//kr launch c grid(4, 3) block(1) cluster(2, 2)", "does not divide"},
        {"//kr launch c grid(4, 4, 4) block(1) cluster(2, 2, 4)", "in a cluster is 16"},
        {"//kr map tiles a", "upper case"},
        {"//kr map NEW a", "maps.new is a keyword"},
        {"//kr map A src", "expected a, b, d, bias, weights, a_scales, b_scales or workspace"},
        {SMALL("A") SMALL("A"), "A is already declared"},
        {SMALL("A") SMALL("B") SMALL("C") SMALL("D") SMALL("E"), "at most 4 maps"},
        {MAP "box(8)", "needs element(), sizes() and box()"},
        {MAP "sizes(8, 8) box(8)", "one value fewer"},
        {MAP "sizes(8) box(8, 1)", "more values than sizes"},
        {MAP "sizes(8, 1, 1, 1, 1, 1) box(8)", "at most 5 sizes"},
        {PLAIN "box(8) box(8)", "given twice"},
        {PLAIN "box(sizes.n)", "can use sizes"},
        {PLAIN "box(8) if(sizes.n)", "can use sizes"},
        {PLAIN "box(8, 257)", "k.cu:3: map A: a side of the box is 257; it must be 1 to 256"},
        {PLAIN "box(4)", "box in bytes is 8; it must be a multiple of 16"},
        {PLAIN "box(64) swizzle(64)", "is 128; it must be at most the swizzle"},
        {PLAIN "box(8) swizzle(16)", "0, 32, 64 or 128"},
        {PLAIN "box(8) promote(96)", "0, 64, 128 or 256"},
        {PLAIN "box(8) tf32(1)", "element is 2; it must be 4 with tf32"},
        {PLAIN "box(8) offset(8)", "the offset is 8"},
        {PLAIN "box(8) offset(-16)", "the offset is -16"},
        {"//kr map A a element(0) sizes(8) box(16)", "1, 2, 4 or 8"},
        {MAP "sizes(0) box(8)", "a size is 0"},
        {MAP "sizes((1 << 32) + 1) box(8)", "1 to 2^32"},
        {MAP "sizes(8, 2) steps(12) box(8)", "a step in bytes is 24"},
        {MAP "sizes(8, 2) steps(1 << 39) box(8)", "below 2^40 bytes"},
        {MAP "sizes(8, 2) steps(-8) box(8)", "at least 0"},
        {"//kr map A bias element(2) sizes(8) box(8)", "does not use its operand"},
        {"//kr map A workspace element(2) sizes(8) box(8)", "has no workspace"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(cases[i][0], PROBLEM, "default", cases[i][1]);
    assert_refused(SMALL("A"), PROBLEM " align=8", "default", "its address is 8");
}

TEST(a_map_is_data_in_the_recipe_and_a_member_in_the_source) {
    SCOPED(recipe) recipe = {0};
    const char *directives =
        "//kr arch sm_90a\n//kr workspace 4096\n//kr map OFF bias element(0) sizes(0) box(0) "
        "if(0)\n"
        "//kr map B_TILES b element(2) sizes(KR_K, KR_N, 1, 5) steps(KR_LDB, 3, 0) box(64, 8) "
        "swizzle(128) promote(256) offset(32)\n"
        "//kr map PARTS workspace element(8) sizes(512) box(2)\n"
        "//kr launch c grid(3, 4, 2) block(1) cluster(0, 4, 2)";
    assert_succeeds(make(directives, PROBLEM, &hopper, "default", &recipe), &error);
    const struct runtime_map *maps = recipe.plain.maps;
    assert_true(recipe.plain.map_count == 3 && !maps[0].rank && maps[1].rank == 4);
    assert_true(maps[1].start.kind == RUNTIME_OPERAND && maps[1].start.value == 32);
    assert_true(maps[1].sides[1].size == 24 && maps[1].sides[1].step_bytes == 256);
    assert_true(!maps[1].sides[2].step_bytes && !maps[1].sides[3].step_bytes);
    assert_memory_equal(maps[1].box, ((uint32_t[]){64, 8, 1, 1}), 4 * sizeof(uint32_t));
    assert_int_equal(maps[2].start.kind, RUNTIME_WORKSPACE);
    assert_memory_equal(recipe.plain.steps->geometry.cluster, ((unsigned[]){1, 4, 2}),
                        3 * sizeof(unsigned));
    assert_int_equal(recipe.plain.steps[1].maps_parameter, 8);
    assert_true(kernel_source_is_arch_specific(recipe.source));
    assert_contains(recipe.source, "kr_tensor_map off;\n    kr_tensor_map b_tiles;\n");
}

TEST(a_map_that_rounds_asks_the_driver_for_tf32) {
    enum { DRIVERS_UINT32 = 2, DRIVERS_TFLOAT32 = 11 };
    SCOPED(recipe) recipe = {0};
    const char *directives = "//kr map A a element(4) tf32(0) sizes(8) box(8)\n"
                             "//kr map B b element(4) tf32(1) sizes(8) box(8)";
    assert_succeeds(make(directives, PROBLEM, &hopper, "default", &recipe), &error);
    for (int i = 0; i < 2; i++) {
        struct runtime_map_request request;
        assert_true(runtime_map_resolve(&recipe.plain, &recipe.plain.maps[i], 0, NULL, &request));
        assert_int_equal(request.type, i ? DRIVERS_TFLOAT32 : DRIVERS_UINT32);
    }
}

TEST(an_older_gpu_takes_a_file_only_without_its_maps) {
    SCOPED(recipe) recipe = {0};
    assert_false(make(SMALL("A"), PROBLEM, &ampere, "default", &recipe));
    assert_contains(error.text, "need sm_90");
    assert_true(make(PLAIN "box(8) if(KR_ARCH >= 90)", PROBLEM, &ampere, "default", &recipe));
    assert_false(kernel_source_is_arch_specific(recipe.source));
}

static bool takes(const struct recipe *recipe, int64_t size) {
    int64_t wanted = 1;
    return runtime_resolve(&recipe->plain, recipe->plain.steps->condition, &size, &wanted);
}

TEST(the_rules_are_checked_again_at_the_sizes_of_each_call) {
    SCOPED(recipe) stepped = {0}, clustered = {0};
    const char *map = MAP "sizes(8, sizes.n) steps(sizes.n) box(8)";
    const char *launch = "//kr launch c grid(1, sizes.n) block(1) cluster(1, 2)";
    assert_succeeds(make(map, PROBLEM, &hopper, "default:n=..32", &stepped), &error);
    assert_succeeds(make(launch, PROBLEM, &hopper, "default:n=..32", &clustered), &error);
    for (int64_t n = 1; n <= 32; n++) {
        assert_int_equal(takes(&stepped, n), n == 1 || n % 8 == 0);
        assert_int_equal(takes(&clustered, n), n % 2 == 0);
    }
    assert_refused(map, "gemm m=8 n=5 k=8", "default:n=..32", "a step in bytes is 10");
    assert_refused(launch, "gemm m=8 n=5 k=8", "default:n=..32", "does not divide");
}

TEST(emulation_is_a_trait_that_a_pedantic_problem_rules_out) {
    SCOPED(recipe) recipe = {0};
    const char *trait = "//kr trait emulated";
    assert_true(make(trait, "gemm m=8 n=8 k=8 math=strict", &hopper, "default", &recipe));
    assert_int_equal(recipe.traits, TRAIT_EMULATED);
    assert_refused(trait, "gemm m=8 n=8 k=8 math=pedantic", "default", "math=pedantic forbids");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_mistake_has_a_reason_that_names_the_rule),
        cmocka_unit_test(a_map_is_data_in_the_recipe_and_a_member_in_the_source),
        cmocka_unit_test(a_map_that_rounds_asks_the_driver_for_tf32),
        cmocka_unit_test(an_older_gpu_takes_a_file_only_without_its_maps),
        cmocka_unit_test(the_rules_are_checked_again_at_the_sizes_of_each_call),
        cmocka_unit_test(emulation_is_a_trait_that_a_pedantic_problem_rules_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
