/* The table of a program's GPU work, and the names of its kernels. */
#include <pthread.h>

#include "base/random.h"
#include "tests/unit/checks.h"
#include "top/kernel_names.h"
#include "trace/table.h"

enum { THREADS = 4, KERNELS = 2000 };
#define SOME_TIME_US (INT64_C(17000000000) * TABLE_INTERVAL_US)

static void add(struct trace_table *table, const char *name, uint32_t range, int64_t from_us,
                int64_t to_us) {
    table_add(table, &(struct table_activity){name, .origin.range = range,
                                              .start_ns = (uint64_t)(SOME_TIME_US + from_us) * 1000,
                                              .end_ns = (uint64_t)(SOME_TIME_US + to_us) * 1000});
}

static void *add_kernels(void *table) {
    for (int i = 0; i < KERNELS; i++)
        add(table, text_real(i).text, 0, i, i + 1);
    return NULL;
}

static void racing_threads_make_one_total_for_each_kernel(void **state) {
    (void)state;
    SCOPED_PTR struct trace_table *table = xcalloc(1, sizeof *table);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, add_kernels, table);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    int whole = 0;
    for (unsigned i = 0; i < table->total_count; i++)
        whole += table->totals[i].sums[SUM_CALLS] == THREADS;
    assert_int_equal(whole, KERNELS);
    assert_int_equal(table->busy_us, KERNELS);
}

static void overlapping_work_is_busy_once_in_any_order(void **state) {
    (void)state;
    enum { INTERVALS = 3, SPAN_US = INTERVALS * TABLE_INTERVAL_US };
    SCOPED_PTR struct trace_table *table = xcalloc(1, sizeof *table);
    SCOPED_PTR bool *is_busy = xcalloc(SPAN_US, sizeof *is_busy);
    struct random random = {1};
    int64_t expected[INTERVALS] = {0};
    for (int i = 0; i < 2000; i++) {
        int64_t from = (int64_t)random_below(&random, SPAN_US - 200);
        int64_t to = from + (int64_t)random_below(&random, 200);
        add(table, "k", 0, from, to);
        for (; from < to; is_busy[from++] = true)
            expected[from / TABLE_INTERVAL_US] += !is_busy[from];
    }
    int64_t first = SOME_TIME_US / TABLE_INTERVAL_US;
    for (int i = 0; i < INTERVALS; i++)
        assert_int_equal(table_busy_us(table, first + i), expected[i]);
    assert_int_equal(table_busy_us(table, first + TABLE_INTERVALS), 0);
}

static void a_long_kernel_may_be_reported_after_later_work(void **state) {
    (void)state;
    enum { LONG_US = 3 * 32 * TABLE_BUSY_WORDS, LATE_US = LONG_US + 2 * TABLE_INTERVAL_US };
    SCOPED_PTR struct trace_table *table = xcalloc(1, sizeof *table);
    add(table, "short", 0, 5000, LONG_US / 2);
    add(table, "late", 0, LATE_US, LATE_US + 100);
    add(table, "long", 0, 0, LONG_US);
    add(table, "late", 0, LATE_US, LATE_US + 100);
    assert_int_equal(table->first_us, SOME_TIME_US);
    assert_int_equal(table->busy_us, LONG_US + 100);
}

static void a_full_table_loses_ranges_first_and_never_a_call(void **state) {
    (void)state;
    SCOPED_PTR struct trace_table *table = xcalloc(1, sizeof *table);
    for (uint32_t range = 1; range <= TABLE_TOTALS; range++)
        add(table, "k", range, 0, 1);
    assert_int_equal(table->rest.sums[SUM_CALLS], 0);
    for (int i = 0; i < TABLE_NAMES; i++)
        add(table, text_real(i).text, 0, 0, 1);
    int64_t calls = table->rest.sums[SUM_CALLS];
    assert_true(calls > 0);
    for (unsigned i = 0; i < table->total_count; i++)
        calls += table->totals[i].sums[SUM_CALLS];
    assert_int_equal(calls, TABLE_TOTALS + TABLE_NAMES);
}

static void assert_shortened(const char *symbol, const char *expected) {
    SCOPED_PTR char *name = kernel_name_demangled(symbol), *brief = kernel_name_shortened(name);
    assert_string_equal(brief, expected);
}

static void names_keep_what_tells_kernels_apart(void **state) {
    (void)state;
    assert_shortened("_ZN4demo4spinILi200000EEEvv", "spin<200000>");
    assert_shortened("_ZN12_GLOBAL__N_15scaleEPfi", "scale");
    assert_shortened("triton_poi_fused_0", "triton_poi_fused_0");
    assert_shortened("copy from host to device", "copy from host to device");
    assert_shortened("f", "f"); /* which is also the mangled form of a type */
    assert_shortened("(", "(");
    assert_shortened(
        "void at::native::elementwise_kernel<128, 4, at::native::gpu_kernel_impl_nocast<"
        "at::native::neg_kernel_cuda(at::TensorIteratorBase&)::{lambda()#2}::operator()"
        "() const::{lambda(c10::BFloat16)#1}>(at::TensorIteratorBase&)::{lambda(int)#1}"
        ">(int, float const*)",
        "elementwise_kernel<neg_kernel_cuda>");
    SCOPED(strbuf) symbol = {0};
    strbuf_add(&symbol, "_ZN7cutlass13device_kernelINS_4gemm13GemmUniversalI");
    for (int i = 0; i < 2000; i++)
        strbuf_add(&symbol, "Li128E");
    strbuf_add(&symbol, "NS_10bfloat16_tEEEEEvNT_6ParamsE");
    assert_shortened(symbol.data, "device_kernel<gemm, GemmUniversal, bfloat16_t, Params>");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(racing_threads_make_one_total_for_each_kernel),
        cmocka_unit_test(overlapping_work_is_busy_once_in_any_order),
        cmocka_unit_test(a_long_kernel_may_be_reported_after_later_work),
        cmocka_unit_test(a_full_table_loses_ranges_first_and_never_a_call),
        cmocka_unit_test(names_keep_what_tells_kernels_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
