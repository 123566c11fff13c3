/* Folding records into rankings, above all when a run is repeated or cut short. */
#include "tests/unit/rankings.h"

#define FIRST "gemm m=1 n=1 k=1"
#define SECOND "gemm m=2 n=1 k=1"

static struct ranking *add_finished(struct board *board, const char *line, const char *candidate) {
    struct row row = timed_row(candidate, 10);
    return add_ranking(board, line, settings_default(), &row, 1);
}

static struct record problem_record(const char *line) {
    struct problem problem = parsed(line);
    return (struct record){RECORD_PROBLEM, .problem = xmemdup(&problem, sizeof problem)};
}

static void add_row(struct board *board, const char *candidate, double time_us,
                    enum status status) {
    struct row row = timed_row(candidate, time_us);
    row.status = (int)status;
    apply_record(board, (struct record){RECORD_ROW, .row = row});
    board_settle(board);
}

static void end_as(struct board *board, enum outcome outcome) {
    apply_record(board, (struct record){RECORD_SUMMARY, .summary = {(int)outcome}});
    board_settle(board);
}

static void assert_holds(struct board *board, const struct ranking *ranking, enum outcome outcome,
                         const char *candidates) {
    struct strbuf text = {0};
    board_settle(board);
    for (size_t i = 0; i < ranking->rows.count; i++)
        strbuf_printf(&text, "%s%s", i ? " " : "", ranking->rows.items[i]->candidate);
    assert_taken_text(strbuf_take(&text), candidates);
    assert_int_equal(ranking->summary.outcome, outcome);
}

TEST(a_later_row_replaces_the_earlier_in_place) {
    struct board board = {0};
    add_finished(&board, FIRST, "other");
    apply_record(&board, problem_record(SECOND));
    const struct ranking *ranking = board.current;
    add_row(&board, "a", 10, STATUS_OK);
    const struct row *row = ranking_find(ranking, "a");
    add_row(&board, "b", 20, STATUS_OK);
    uint64_t revision = ranking->revision;
    add_row(&board, "a", 30, STATUS_OK);
    assert_holds(&board, ranking, OUTCOME_OPEN, "b a");
    assert_ptr_equal(ranking_find(ranking, "a"), row);
    assert_int_not_equal(ranking->revision, revision);
    board_free(&board);
}

TEST(a_finished_run_replaces_the_ranking_at_its_address) {
    struct board board = {0};
    const struct ranking *ranking = add_finished(&board, FIRST, "old");
    add_finished(&board, SECOND, "other");
    assert_ptr_equal(add_finished(&board, FIRST " name=renamed count=3", "new"), ranking);
    assert_holds(&board, ranking, OUTCOME_FINISHED, "new");
    assert_int_equal(board.rankings.count, 2);
    assert_ptr_equal(board.rankings.items[0], ranking);
    board_free(&board);
}

TEST(other_conditions_make_another_ranking) {
    struct board board = {0};
    struct settings warm = settings_default();
    warm.cache = CACHE_WARM;
    struct row row = timed_row("warm", 5);
    const struct ranking *cold = add_finished(&board, FIRST, "cold");
    assert_holds(&board, add_ranking(&board, FIRST, warm, &row, 1), OUTCOME_FINISHED, "warm");
    assert_holds(&board, cold, OUTCOME_FINISHED, "cold");
    board_free(&board);
}

TEST(a_displaced_ranking_returns_however_the_new_run_is_cut_short) {
    for (int ending = 0; ending < 4; ending++) {
        struct board board = {0};
        const struct ranking *ranking = add_finished(&board, FIRST, "old");
        const struct conditions *conditions = ranking->conditions;
        add_finished(&board, SECOND, "other");
        apply_record(&board, problem_record(FIRST));
        add_row(&board, "new", 1, STATUS_OK);
        assert_holds(&board, ranking, OUTCOME_OPEN, "new");
        uint64_t revision = ranking->revision;
        if (ending == 0)
            board_interrupt(&board);
        else if (ending == 1)
            apply_record(&board, problem_record(SECOND));
        else if (ending == 2)
            add_finished(&board, SECOND, "other");
        else
            end_as(&board, OUTCOME_SKIPPED);
        assert_holds(&board, ranking, OUTCOME_FINISHED, "old");
        assert_ptr_equal(ranking->conditions, conditions);
        assert_int_not_equal(ranking->revision, revision);
        board_free(&board);
    }
}

TEST(a_crash_outlives_the_run_that_found_it) {
    struct board board = {0};
    const struct ranking *ranking = add_finished(&board, FIRST, "old");
    apply_record(&board, problem_record(FIRST));
    add_row(&board, "new", 1, STATUS_OK);
    add_row(&board, "old", 1, STATUS_CRASHED);
    add_row(&board, "rogue", 1, STATUS_CRASHED);
    board_interrupt(&board);
    assert_holds(&board, ranking, OUTCOME_FINISHED, "old rogue");
    assert_null(ranking_winner(ranking));
    board_free(&board);
}

TEST(an_interrupted_run_keeps_its_rows) {
    struct board board = {0};
    add_finished(&board, FIRST, "other");
    apply_record(&board, problem_record(SECOND));
    const struct ranking *ranking = board.current;
    apply_record(&board, (struct record){RECORD_LAUNCH, .candidate = xstrdup("a")});
    add_row(&board, "a", 1, STATUS_OK);
    apply_record(&board, (struct record){RECORD_LAUNCH, .candidate = xstrdup("b")});
    board_interrupt(&board);
    assert_null(board.current);
    assert_holds(&board, ranking, OUTCOME_OPEN, "a");
    apply_record(&board, problem_record(SECOND));
    board_interrupt(&board);
    assert_holds(&board, ranking, OUTCOME_OPEN, "");
    board_free(&board);
}

TEST(records_out_of_place_are_refused) {
    struct board board = {0};
    struct error error;
    struct record record = problem_record(FIRST);
    assert_false(board_apply(&board, &record, &error));
    assert_contains(error.text, "before any conditions");
    const struct ranking *ranking = add_finished(&board, FIRST, "a");
    record = (struct record){RECORD_ROW, .row = timed_row("late", 1)};
    assert_false(board_apply(&board, &record, &error));
    assert_contains(error.text, "belongs to no problem");
    assert_holds(&board, ranking, OUTCOME_FINISHED, "a");
    board_free(&board);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_later_row_replaces_the_earlier_in_place),
        cmocka_unit_test(a_finished_run_replaces_the_ranking_at_its_address),
        cmocka_unit_test(other_conditions_make_another_ranking),
        cmocka_unit_test(a_displaced_ranking_returns_however_the_new_run_is_cut_short),
        cmocka_unit_test(a_crash_outlives_the_run_that_found_it),
        cmocka_unit_test(an_interrupted_run_keeps_its_rows),
        cmocka_unit_test(records_out_of_place_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
