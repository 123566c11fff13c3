/* Small boards for unit tests. */
#ifndef KERNRANK_TESTS_UNIT_RANKINGS_H
#define KERNRANK_TESTS_UNIT_RANKINGS_H

#include "results/board.h"
#include "tests/unit/checks.h"

static inline void apply_record(struct board *board, struct record record) {
    struct error error;
    assert_true(board_apply(board, &record, &error));
}

/* A verified finalist. A candidate that ends in "default" is a baseline. */
static inline struct row timed_row(const char *candidate, double time_us) {
    struct row row = row_new(candidate);
    row.status = STATUS_OK;
    row.baseline = strstr(candidate, "default") != NULL;
    row.finalist = true;
    row.time_us = time_us;
    row.spread_us = 0;
    row.sample_count = 25;
    return row;
}

/* Adds a finished ranking, which takes over the rows. */
static inline struct ranking *add_ranking(struct board *board, const char *line,
                                          struct settings settings, const struct row *rows,
                                          size_t count) {
    struct conditions conditions = {{"cuda", "GPU"}, settings};
    struct problem problem;
    struct summary summary = summary_new();
    struct error error;
    assert_true(problem_parse(line, &problem, &error));
    summary.outcome = OUTCOME_FINISHED;
    apply_record(board, (struct record){RECORD_CONDITIONS,
                                        .conditions = xmemdup(&conditions, sizeof conditions)});
    apply_record(board,
                 (struct record){RECORD_PROBLEM, .problem = xmemdup(&problem, sizeof problem)});
    for (size_t i = 0; i < count; i++)
        apply_record(board, (struct record){RECORD_ROW, .row = rows[i]});
    apply_record(board, (struct record){RECORD_SUMMARY, .summary = summary});
    board_settle(board);
    return board_find(board, &problem);
}

#endif
