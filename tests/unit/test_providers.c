/* Which providers may have the same name. */
#include "device/provider.h"
#include "tests/unit/checks.h"

static struct error error;
static const struct user_file files[2];

static bool add_file(struct providers *providers, const char *name, int operation, int file) {
    struct provider provider = {name, PROVIDER_USER, operations[operation],
                                .user_file = &files[file]};
    return providers_add(providers, provider, &error);
}

TEST(a_users_file_replaces_a_built_in_kernel_but_no_baseline) {
    SCOPED_VEC(providers) providers = {0};
    VEC_PUSH(&providers,
             (struct provider){"wgmma", PROVIDER_OWN, operations[0], .is_replaceable = true});
    VEC_PUSH(&providers, (struct provider){"general", PROVIDER_OWN, operations[0]});
    assert_succeeds(add_file(&providers, "wgmma", 0, 0), &error);
    assert_int_equal(providers.count, 2);
    assert_int_equal(providers.items[1].kind, PROVIDER_USER);
    assert_true(providers.items[1].replaces);
    assert_false(add_file(&providers, "general", 0, 1));
    assert_contains(error.text, "already a provider called general");
    assert_succeeds(add_file(&providers, "general", 1, 1), &error);
}

TEST(one_file_may_serve_two_operations_but_two_files_need_two_names) {
    SCOPED_VEC(providers) providers = {0};
    assert_succeeds(add_file(&providers, "mine", 0, 0), &error);
    assert_succeeds(add_file(&providers, "mine", 1, 0), &error);
    assert_false(add_file(&providers, "mine", 2, 1));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_users_file_replaces_a_built_in_kernel_but_no_baseline),
        cmocka_unit_test(one_file_may_serve_two_operations_but_two_files_need_two_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
