/* Records as lines of JSON. */
#include "operations/gemm/gemm.h"
#include "results/record_json.h"
#include "tests/unit/checks.h"

#define LAUNCH(name) "{\"record\":\"launch\",\"candidate\":\"" name "\"}\n"

static struct record read_record(const char *line) {
    struct record record;
    struct error error;
    assert_succeeds(record_parse(line, strlen(line), &record, &error), &error);
    return record;
}

/* Takes over the record, and returns what its line reads back as. */
static struct record round_trip(struct record record) {
    struct strbuf first = {0}, second = {0};
    record_format(&record, &first);
    assert_ptr_equal(strchr(first.data, '\n'), first.data + first.length - 1);
    struct record copy = read_record(first.data);
    assert_int_equal(copy.kind, record.kind);
    record_format(&copy, &second);
    assert_taken_text(strbuf_take(&second), first.data);
    strbuf_free(&first);
    record_free(&record);
    return copy;
}

TEST(a_row_keeps_every_member) {
    struct row row = {xstrdup("p:a=1"),
                      xstrdup("two\nlines"),
                      xstrdup("\"why\""),
                      xstrdup("a=2"),
                      .status = STATUS_WRONG,
                      .baseline = true,
                      true,
                      TRAIT_REDUCED_PRECISION | TRAIT_NONDETERMINISTIC,
                      METHOD_ONE_ALGORITHM | METHOD_ADAPTIVE_SPLIT,
                      1.5,
                      2.5,
                      0,
                      1e-30,
                      4.5,
                      5.5,
                      6.5,
                      7,
                      INT64_C(1) << 60};
    VEC_PUSH(&row.samples, 1.25);
    VEC_PUSH(&row.samples, 123456.789);
    VEC_PUSH(&row.launches, (struct launch){xstrdup("k<1>"), {1, 2, 3}, {4, 5, 6}, 7, 8, 9.5});
    struct record record = round_trip((struct record){RECORD_ROW, .row = row_copy(&row)});
    const struct row *copy = &record.row;
    assert_string_equal(copy->candidate, row.candidate);
    assert_string_equal(copy->description, row.description);
    assert_string_equal(copy->reason, row.reason);
    assert_string_equal(copy->folded, row.folded);
    assert_true(copy->status == row.status && copy->baseline && copy->finalist);
    assert_int_equal(copy->traits, row.traits);
    assert_int_equal(copy->method, row.method);
    assert_memory_equal(&copy->time_us, &row.time_us,
                        offsetof(struct row, samples) - offsetof(struct row, time_us));
    assert_int_equal(copy->samples.count, 2);
    assert_memory_equal(copy->samples.items, row.samples.items, 2 * sizeof(double));
    assert_int_equal(copy->launches.count, 1);
    assert_string_equal(copy->launches.items[0].name, "k<1>");
    assert_memory_equal(copy->launches.items[0].grid, row.launches.items[0].grid,
                        sizeof(struct launch) - offsetof(struct launch, grid));
    row_free(&row);
    record_free(&record);
}

TEST(what_is_unknown_stays_unknown) {
    struct row row = row_new("a");
    row.error = HUGE_VAL;
    struct record record = round_trip((struct record){RECORD_ROW, .row = row});
    assert_true(isnan(record.row.time_us) && isnan(record.row.error));
    assert_null(record.row.reason);
    record_free(&record);
    record =
        read_record("{\"candidate\":\"a\",\"novel\":[{}],\"time_us\":null,\"record\":\"row\"}");
    assert_int_equal(record.row.status, STATUS_UNVERIFIED);
    assert_true(isnan(record.row.time_us));
    record_free(&record);
}

TEST(conditions_and_problems_come_back) {
    struct conditions conditions = {
        {"cuda", "GPU \xc3\xa9"}, settings_default(), "0.1", "today", "A=1"};
    conditions.device.memory_bytes = INT64_C(80) << 30;
    conditions.settings.cache = CACHE_WARM;
    conditions.settings.threshold = 0.001;
    struct record record = round_trip(
        (struct record){RECORD_CONDITIONS, .conditions = xmemdup(&conditions, sizeof conditions)});
    assert_string_equal(record.conditions->device.name, conditions.device.name);
    assert_int_equal(record.conditions->device.memory_bytes, conditions.device.memory_bytes);
    assert_int_equal(record.conditions->settings.cache, CACHE_WARM);
    assert_same_real(record.conditions->settings.threshold, 0.001);
    assert_string_equal(record.conditions->environment, "A=1");
    record_free(&record);

    struct problem problem = parsed("gemm m=2 n=3 k=5 order=row alpha=0.1 name=layer count=7");
    record =
        round_trip((struct record){RECORD_PROBLEM, .problem = xmemdup(&problem, sizeof problem)});
    assert_string_equal(record.problem->name, "layer");
    assert_int_equal(record.problem->count, 7);
    assert_same_real(gemm_of(record.problem)->alpha, 0.1);
    record_free(&record);
}

TEST(a_summary_keeps_its_lists) {
    struct summary summary = summary_new();
    summary.outcome = OUTCOME_FINISHED;
    summary.floor_us = 2.5;
    VEC_PUSH(&summary.advice, (struct advice){"m=8", xstrdup("gemm m=8"), 3, 1.5});
    VEC_PUSH(&summary.coverage, (struct coverage){"rows", 12, 1e12, true});
    struct record record = round_trip((struct record){RECORD_SUMMARY, .summary = summary});
    assert_int_equal(record.summary.outcome, OUTCOME_FINISHED);
    assert_same_real(record.summary.floor_us, 2.5);
    assert_same_real(record.summary.peak_flops, (double)NAN);
    assert_true(record.summary.advice.count == 1 && record.summary.coverage.count == 1);
    assert_string_equal(record.summary.advice.items[0].problem, "gemm m=8");
    assert_same_real(record.summary.coverage.items[0].space, 1e12);
    record_free(&record);
}

TEST(a_launch_keeps_any_name) {
    static const char *const names[][2] = {
        {"p:a=1,b=2"}, {""}, {"a\"}\n"}, {"a\\"}, {"\xc3\xa9\x1b\x7f"}, {"a\xff!", "a?!"}};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct record record =
            round_trip((struct record){RECORD_LAUNCH, .candidate = xstrdup(names[i][0])});
        assert_string_equal(record.candidate, names[i][names[i][1] != NULL]);
        record_free(&record);
    }
    struct record record = read_record(LAUNCH("a\",\"novel\":\"b"));
    assert_string_equal(record.candidate, "a");
    record_free(&record);
}

TEST(damaged_lines_are_refused_with_the_cause) {
    static const char *const cases[][2] = {
        {LAUNCH("a\"b"), "not JSON"},
        {LAUNCH("a\\"), "not JSON"},
        {LAUNCH("a\tb"), "not JSON"},
        {LAUNCH("a\xff"), "not JSON"},
        {"{\"record\":\"launch\",\"candidate\":\"}\n", "not JSON"},
        {"{\"record\":\"launch\"}", "\"candidate\" is missing"},
        {"{\"record\":\"row\"}", "\"candidate\" is missing"},
        {"{\"record\":\"row\",\"candidate\":\"a\",\"status\":\"fine\"}", "\"status\""},
        {"{\"record\":\"row\",\"candidate\":\"a\",\"launches\":[{\"grid\":[1]}]}", "\"grid\""},
        {"{\"record\":\"problem\",\"problem\":\"gemm m=1 n=1 k=1\",\"count\":0}", "\"count\""},
        {"{\"record\":\"losers\",\"count\":-1}", "\"count\" is out of range"},
        {"{\"record\":\"novel\"}", "unknown record \"novel\""},
        {"[]", "unknown record"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct record record;
        struct error error;
        assert_false(record_parse(cases[i][0], strlen(cases[i][0]), &record, &error));
        assert_contains(error.text, cases[i][1]);
    }
}

TEST(losers_come_back_however_their_line_is_spaced) {
    struct losers losers = {3, STATUS_UNVERIFIED, 99, xmemdup("\0\xff\xff!", 4), 4};
    struct record records[] = {
        round_trip((struct record){RECORD_LOSERS, .losers = losers}),
        read_record("{\"data\": \"AP\\/\\/IQ==\", \"table_bytes\": 99, \"count\": 3, "
                    "\"status\": \"unverified\", \"record\": \"losers\"}")};
    for (size_t i = 0; i < COUNT_OF(records); i++) {
        const struct losers *read = &records[i].losers;
        assert_true(read->count == 3 && read->status == STATUS_UNVERIFIED);
        assert_true(read->table_bytes == 99 && read->size == 4);
        assert_memory_equal(read->bytes, "\0\xff\xff!", 4);
        record_free(&records[i]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_row_keeps_every_member),
        cmocka_unit_test(what_is_unknown_stays_unknown),
        cmocka_unit_test(conditions_and_problems_come_back),
        cmocka_unit_test(a_summary_keeps_its_lists),
        cmocka_unit_test(a_launch_keeps_any_name),
        cmocka_unit_test(damaged_lines_are_refused_with_the_cause),
        cmocka_unit_test(losers_come_back_however_their_line_is_spaced),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
