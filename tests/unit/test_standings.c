/* Medians and margins, and the order that follows from them. */
#include "base/random.h"
#include "tests/unit/rankings.h"

#define ESTIMATE(...) \
    samples_estimate( \
        &(struct samples){(double[]){__VA_ARGS__}, COUNT_OF(((double[]){__VA_ARGS__}))})

/* `wanted` has a word for each row: its rank or "-", "=" if it ties, and its candidate. */
static void assert_standings(const struct row *rows, size_t count, const char *wanted) {
    struct random random = {1};
    for (int shuffle = 0; shuffle < 10; shuffle++) {
        struct board board = {0};
        struct row *copies = xcalloc(count, sizeof *copies);
        for (size_t i = 0; i < count; i++)
            copies[i] = row_copy(&rows[i]);
        random_shuffle(&random, copies, count, sizeof *copies);
        const struct ranking *ranking =
            add_ranking(&board, "gemm m=1 n=1 k=1", settings_default(), copies, count);
        struct strbuf text = {0};
        for (size_t i = 0; i < count; i++) {
            const struct row *row = ranking->rows.items[i];
            strbuf_printf(&text, "%s%c%s%s", i ? " " : "", row->rank ? '0' + (int)row->rank : '-',
                          row->tied ? "=" : "", row->candidate);
        }
        assert_taken_text(strbuf_take(&text), wanted);
        assert_ptr_equal(ranking_winner(ranking), *wanted == '1' ? ranking->rows.items[0] : NULL);
        board_free(&board);
        free(copies);
    }
}

/* Takes over the rows, and checks that the order of their arrival does not matter. */
#define ASSERT_STANDINGS(wanted, ...)                   \
    do {                                                \
        struct row rows[] = {__VA_ARGS__};              \
        assert_standings(rows, COUNT_OF(rows), wanted); \
        for (size_t i = 0; i < COUNT_OF(rows); i++)     \
            row_free(&rows[i]);                         \
    } while (0)

static struct row with_status(struct row row, enum status status) {
    row.status = (int)status;
    return row;
}

static struct row with_spread(struct row row, double spread_us) {
    row.spread_us = spread_us;
    return row;
}

static struct row searched(const char *candidate, double time_us) {
    struct row row = timed_row(candidate, time_us);
    row.finalist = false;
    return row;
}

static struct row asking(struct row row, unsigned traits, int launches, int64_t workspace_bytes) {
    row.traits = traits;
    row.workspace_bytes = workspace_bytes;
    for (int i = 0; i < launches; i++)
        VEC_PUSH(&row.launches, (struct launch){xstrdup("kernel")});
    return row;
}

TEST(the_median_and_spread_ignore_order_and_outliers) {
    struct estimate odd = ESTIMATE(4, 1e9, 1, 3, 2), even = ESTIMATE(40, 10, 30, 20);
    assert_same_real(odd.median, 3);
    assert_same_real(odd.spread, 2);
    assert_int_equal(odd.count, 5);
    assert_same_real(even.median, 25);
    assert_same_real(even.spread, 15);
    assert_same_real(ESTIMATE(7).median, 7);
    assert_same_real(ESTIMATE(7).spread, 0);
    struct estimate none = samples_estimate(&(struct samples){0});
    assert_same_real(none.median, (double)NAN);
    assert_same_real(estimate_error(none), 0);
}

TEST(the_margin_shrinks_with_samples_down_to_half_a_percent) {
    struct estimate few = {100, 10, 4}, more = {100, 10, 16}, countless = {100, 10, 1000000};
    assert_same_real(estimates_margin(few, few), 2 * estimates_margin(more, more));
    assert_same_real(estimates_margin(few, more), estimates_margin(more, few));
    assert_same_real(estimates_margin(countless, countless), 0.5);
}

static struct estimate noisy_estimate(struct random *random, double median) {
    double values[33];
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        values[i] = median - 6; /* twelve uniform numbers add up to a deviation of 1 */
        for (int j = 0; j < 12; j++)
            values[i] += (double)random_below(random, 1 << 20) / (1 << 20);
    }
    return samples_estimate(&(struct samples){values, COUNT_OF(values)});
}

TEST(the_margin_tells_noise_from_a_difference) {
    struct random random = {1};
    int false_alarms = 0, misses = 0;
    for (int i = 0; i < 1000; i++) {
        struct estimate a = noisy_estimate(&random, 20), twin = noisy_estimate(&random, 20),
                        slower = noisy_estimate(&random, 22);
        false_alarms += fabs(twin.median - a.median) > estimates_margin(a, twin);
        misses += slower.median - a.median <= estimates_margin(a, slower);
    }
    assert_in_range(false_alarms, 1, 40);
    assert_in_range(misses, 0, 5);
}

TEST(a_tie_needs_a_gap_within_the_margin) {
    ASSERT_STANDINGS("1b 2a 3default", timed_row("a", 50.3), timed_row("b", 50),
                     timed_row("default", 100));
    ASSERT_STANDINGS("1=a 2=b 3default", timed_row("a", 50.2), timed_row("b", 50),
                     timed_row("default", 100));
    ASSERT_STANDINGS("1=a 2=b", with_spread(timed_row("a", 52), 5), timed_row("b", 50));
}

TEST(ties_are_with_the_fastest_and_do_not_chain) {
    ASSERT_STANDINGS("1=b 2=c 3a", timed_row("c", 100), timed_row("b", 100.4),
                     timed_row("a", 100.8));
}

TEST(the_default_wins_a_tie_and_then_whoever_asks_least) {
    ASSERT_STANDINGS("1=default 2=e 3=d 4=c 5=b", asking(timed_row("default", 100.4), 3, 3, 99),
                     asking(timed_row("b", 100), TRAIT_REDUCED_PRECISION, 1, 0),
                     asking(timed_row("c", 100.1), 0, 2, 0), asking(timed_row("d", 100.2), 0, 1, 8),
                     asking(timed_row("e", 100.3), 0, 1, 0));
    ASSERT_STANDINGS("1=z-default 2=default 3=a", timed_row("a", 100),
                     timed_row("z-default", 100.1), timed_row("default", 100.2));
}

TEST(a_time_from_the_search_never_beats_a_finalist) {
    ASSERT_STANDINGS("1final 2lucky 3close 4default", searched("lucky", 40), timed_row("final", 50),
                     searched("close", 50.1), timed_row("default", 100));
}

TEST(nothing_ties_before_the_last_race) {
    ASSERT_STANDINGS("1a 2default", searched("a", 100), searched("default", 100.1));
}

TEST(only_verified_and_timed_rows_are_ranked) {
    ASSERT_STANDINGS("1slow -untimed -unverified -wrong -crashed -failed -unsupported",
                     timed_row("slow", 900), timed_row("untimed", (double)NAN),
                     with_status(timed_row("unverified", 5), STATUS_UNVERIFIED),
                     with_status(timed_row("wrong", 4), STATUS_WRONG),
                     with_status(timed_row("crashed", 3), STATUS_CRASHED),
                     with_status(timed_row("failed", 2), STATUS_FAILED),
                     with_status(timed_row("unsupported", 1), STATUS_UNSUPPORTED));
    ASSERT_STANDINGS("-b -a", with_status(timed_row("a", 2), STATUS_UNVERIFIED),
                     with_status(timed_row("b", 1), STATUS_UNVERIFIED));
}

TEST(speed_ups_are_over_the_fastest_sound_baseline) {
    struct board board = {0};
    struct row rows[] = {timed_row("a", 20), timed_row("default", 100), timed_row("b-default", 80),
                         with_status(timed_row("bad-default", 10), STATUS_WRONG)};
    const struct ranking *ranking =
        add_ranking(&board, "gemm m=1 n=1 k=1", settings_default(), rows, COUNT_OF(rows));
    assert_same_real(ranking_find(ranking, "a")->speedup, 4);
    assert_same_real(ranking_find(ranking, "default")->speedup, 0.8);
    assert_same_real(ranking_find(ranking, "bad-default")->speedup, (double)NAN);
    rows[0] = timed_row("alone", 20);
    ranking = add_ranking(&board, "gemm m=2 n=1 k=1", settings_default(), rows, 1);
    assert_same_real(ranking_winner(ranking)->speedup, (double)NAN);
    board_free(&board);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_median_and_spread_ignore_order_and_outliers),
        cmocka_unit_test(the_margin_shrinks_with_samples_down_to_half_a_percent),
        cmocka_unit_test(the_margin_tells_noise_from_a_difference),
        cmocka_unit_test(a_tie_needs_a_gap_within_the_margin),
        cmocka_unit_test(ties_are_with_the_fastest_and_do_not_chain),
        cmocka_unit_test(the_default_wins_a_tie_and_then_whoever_asks_least),
        cmocka_unit_test(a_time_from_the_search_never_beats_a_finalist),
        cmocka_unit_test(nothing_ties_before_the_last_race),
        cmocka_unit_test(only_verified_and_timed_rows_are_ranked),
        cmocka_unit_test(speed_ups_are_over_the_fastest_sound_baseline),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
