#include "tests/unit/checks.h"
#include "trace/counters_plan.h"

static bool is_planned(const struct counters_plan *plan, const char *metric) {
    return metric && strings_contain(&plan->metrics, metric);
}

static void assert_chip_lacks(const char *chip, const char *expected) {
    SCOPED(counters_plan) plan = {0};
    SCOPED(strbuf) lacking = {0};
    struct error error = {0};
    counters_plan_make(&plan, chip, &(struct strings){0}, &error);
    assert_string_equal(error.text, "");
    assert_true(plan.image_bytes > 0);
    for (const struct counter *counter = hardware_counters; counter->key; counter++)
        if ((counter->metric && !is_planned(&plan, counter->metric) &&
             !is_planned(&plan, counter->renamed)) ||
            (counter->per && !is_planned(&plan, counter->per)))
            strbuf_printf(&lacking, "%s%s", lacking.length ? " " : "", counter->key);
    assert_string_equal(strbuf_text(&lacking), expected);
}

TEST(the_chips_have_the_metrics_of_the_table) {
    assert_chip_lacks("GH100", "");
    assert_chip_lacks("GA100", "stall_gmma");
    assert_chip_lacks("AD102", "stall_gmma");
    assert_chip_lacks("GB202", "stall_gmma stall_imc_miss");
}

static void assert_further_gives(const char *metric, const char *expected) {
    SCOPED(counters_plan) plan = {0};
    SCOPED(strings) further = {0};
    struct error error = {0};
    strings_add(&further, metric);
    assert_int_equal(counters_plan_make(&plan, "GH100", &further, &error), !*expected);
    assert_string_equal(error.text, expected);
    assert_int_equal(is_planned(&plan, metric), !*expected);
}

TEST(further_metrics_are_checked_by_name) {
    assert_further_gives("sm__inst_executed.sum", "");
    assert_further_gives("sm__throughput.avg.pct_of_peak_sustained_elapsed", "");
    assert_further_gives("lts__t_sector_hit_rate.pct", "");
    assert_further_gives("sm__inst_exectued.sum",
                         "metrics: this GPU has no metric \"sm__inst_exectued\" "
                         "(did you mean sm__inst_executed?)");
    assert_further_gives("speed", "metrics: this GPU has no metric \"speed\"; "
                                  "\"ncu --query-metrics\" lists them");
    assert_further_gives("sm__inst_executed", "metrics: \"sm__inst_executed\" needs an ending that "
                                              "it has, as in sm__inst_executed.sum");
    assert_further_gives("lts__t_sector_hit_rate.sum",
                         "metrics: \"lts__t_sector_hit_rate.sum\" needs an ending that it has, as "
                         "in lts__t_sector_hit_rate.ratio");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_chips_have_the_metrics_of_the_table),
        cmocka_unit_test(further_metrics_are_checked_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
