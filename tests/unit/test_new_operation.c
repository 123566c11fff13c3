/* What follows from the descriptor of an operation that only the tests have; see tests/operations.
 */
#include "engine/selftest.h"
#include "export/header.h"
#include "kernel/recipe.h"
#include "tests/unit/kernel_files.h"

static struct job job_of(const struct selftest_group *group) {
    struct settings settings = settings_default();
    struct device_info gpu = {"cuda", .memory_bytes = INT64_C(80) << 30};
    return selftest_job(group, &settings, &gpu, false);
}

TEST(its_self_test_comes_before_those_that_need_much_memory) {
    struct selftest_groups groups = selftest_groups();
    size_t count = groups.count;
    assert_string_equal(groups.items[0]->name, "gemm types");
    assert_string_equal(groups.items[count - 5]->name, "center");
    assert_string_equal(groups.items[count - 4]->name, "gemm pipelines");
    assert_string_equal(groups.items[count - 3]->name, "gemm f32 pipelines");
    assert_string_equal(groups.items[count - 2]->name, "more than 2^32 elements");
    struct job own = job_of(groups.items[count - 5]), shared = job_of(groups.items[count - 1]);
    assert_int_equal(own.tasks.count, 5);
    assert_int_equal(shared.tasks.count, 3);
    assert_string_equal(shared.tasks.items[0].problem.operation->name, "gemm");
    assert_string_equal(shared.tasks.items[2].problem.operation->name, "prelu");
    job_free(&own);
    job_free(&shared);
    VEC_FREE(&groups);
}

TEST(a_kernel_file_sees_its_constants_and_operands) {
    struct problem problem = parsed("center rows=3 columns=5");
    struct recipe recipe;
    struct error error;
    assert_succeeds(
        recipe_of_file("mine.cu", "//kr op center\n//kr launch k grid(KR_ROWS) block(KR_COLUMNS)\n",
                       &problem, &hopper, "default", &recipe, &error),
        &error);
    assert_int_equal(recipe.plain.steps->geometry.grid[0], 3);
    assert_int_equal(recipe.plain.steps->arguments[2].kind, RUNTIME_WORKSPACE);
    assert_contains(recipe.source, "#define KR_OP_PRELU 2\n");
    assert_contains(recipe.source, "#define KR_OP_CENTER ");
    assert_null(strstr(recipe.source, "#define KR_OP 2\n"));
    recipe_free(&recipe);
}

TEST(export_does_not_take_it_for_another_operation) {
    struct ranking ranking = {.problem = parsed("center rows=3 columns=5")};
    struct row row = {.candidate = (char[]){"mine:default"}, .status = STATUS_OK};
    struct strbuf header = {0};
    struct error error;
    assert_false(
        export_row(&ranking, &row, &(struct export_options){.prefix = "tuned"}, &header, &error));
    assert_contains(error.text, "no entry point for center");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(its_self_test_comes_before_those_that_need_much_memory),
        cmocka_unit_test(a_kernel_file_sees_its_constants_and_operands),
        cmocka_unit_test(export_does_not_take_it_for_another_operation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
