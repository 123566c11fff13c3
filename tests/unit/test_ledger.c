/* The ledger counts exactly, whichever threads race, and says when it is full. */
#include <pthread.h>

#include "preload/ledger.h"
#include "tests/unit/checks.h"

enum { THREADS = 4, SHAPES = 2000 };

static void *count_shapes(void *ledger) {
    for (int m = 1; m <= SHAPES; m++)
        ledger_count(ledger, &(struct ledger_problem){.gemm.m = m}, VERDICT_SEEN, -1);
    return NULL;
}

static void test_racing_threads_make_one_entry_for_each_shape(void **state) {
    (void)state;
    struct ledger *ledger = xcalloc(1, sizeof *ledger);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, count_shapes, ledger);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    int entries = 0;
    for (const struct ledger_entry *entry = NULL; (entry = ledger_next(ledger, entry)); entries++)
        assert_int_equal(entry->count, THREADS);
    assert_int_equal(entries, SHAPES);
    assert_int_equal(ledger_total(ledger), THREADS * SHAPES);
    free(ledger);
}

static void test_a_full_ledger_still_counts(void **state) {
    (void)state;
    struct ledger *ledger = xcalloc(1, sizeof *ledger);
    for (int m = 1; m <= LEDGER_ENTRIES + 5; m++)
        ledger_count(ledger, &(struct ledger_problem){.gemm.m = m}, VERDICT_SEEN, -1);
    ledger_count(ledger, &(struct ledger_problem){.gemm.m = 1}, VERDICT_SEEN, -1);
    assert_int_equal(ledger->unlisted, 5);
    assert_int_equal(ledger_next(ledger, NULL)->count, 2);
    assert_int_equal(ledger_total(ledger), LEDGER_ENTRIES + 6);
    free(ledger);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_racing_threads_make_one_entry_for_each_shape),
        cmocka_unit_test(test_a_full_ledger_still_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
