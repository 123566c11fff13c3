/* A ranking whose rows stay in a file must look as one that is all in memory. */
#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/random.h"
#include "results/journal.h"
#include "results/record_json.h"
#include "results/standings.h"
#include "tests/support/scratch.h"
#include "tests/unit/rankings.h"

#define FILE_NAME "a.results"
#define PROBLEM "{\"record\":\"problem\",\"problem\":\"gemm m=1 n=1 k=1\"}\n"
#define START                                                                             \
    "{\"kernrank\":\"results\",\"version\":1}\n{\"record\":\"conditions\",\"device\":{}}" \
    "\n" PROBLEM
#define END "{\"record\":\"summary\",\"outcome\":\"finished\"}\n"

static void add_line(struct strbuf *text, struct row row) {
    row.busy_us = row.time_us;
    record_format(&(struct record){RECORD_LAUNCH, .candidate = row.candidate}, text);
    record_format(&(struct record){RECORD_ROW, .row = row}, text);
    row_free(&row);
}

/* With equal times, rows that replace others, every status, and lines of other forms. */
static char *random_results(uint64_t seed) {
    struct random random = {seed};
    struct strbuf text = {0};
    strbuf_add(&text, START);
    for (size_t left = random_below(&random, seed % 20 ? 200 : 3000); left; left--) {
        char *name =
            xasprintf("%c:%s=%zu", "aaaabbc"[random_below(&random, 7)],
                      random_below(&random, 30) ? "tile" : "\"é", random_below(&random, left));
        struct row row =
            timed_row(name, random_below(&random, 20) ? 1 + (double)random_below(&random, 40) / 8
                                                      : (double)NAN);
        row.status =
            random_below(&random, 4) ? (int)(seed % 5 == 0) : (int)random_below(&random, 6);
        row.reason = row.status ? xstrdup(left % 2 ? "why" : "\"finalist\":true") : NULL;
        row.finalist = seed % 3 && !random_below(&random, 25);
        row.baseline = !random_below(&random, 60);
        row.traits = (unsigned)random_below(&random, 4);
        row.spread_us = 2;
        add_line(&text, row);
        if (!random_below(&random, 30))
            memcpy(text.data + text.length - 1, "\r", 1), strbuf_add(&text, "\n \n");
        free(name);
    }
    strbuf_add(&text, END);
    return strbuf_take(&text);
}

/* The rows a:1 to a:50, slower and slower, in lines 5, 7 and so on; then a:1 as a finalist. */
static char *plain_results(void) {
    struct strbuf text = {0};
    strbuf_add(&text, START);
    for (int i = 1; i <= 51; i++) {
        struct label name;
        TEXT_FORMAT(name.text, "a:%d", i > 50 ? 1 : i);
        struct row row = timed_row(name.text, i > 50 ? 1 : i);
        row.finalist = i > 50;
        add_line(&text, row);
    }
    strbuf_add(&text, END);
    return strbuf_take(&text);
}

static bool try_large(struct board *board, struct error *error) {
    *board = (struct board){.read_bytes = JOURNAL_WHOLE_BYTES};
    return journal_load(FILE_NAME, board, NULL, error);
}

static struct ranking *load_large(struct board *board) {
    struct error error;
    assert_succeeds(try_large(board, &error), &error);
    return board->rankings.items[0];
}

static struct ranking *load_small(struct board *board) {
    struct error error;
    assert_succeeds(journal_load(FILE_NAME, board, NULL, &error), &error);
    assert_null(board->rankings.items[0]->remainder.file);
    return board->rankings.items[0];
}

static char *describe(const struct row *row) {
    struct strbuf text = {0};
    if (!row)
        return xstrdup("no row");
    record_format(&(struct record){RECORD_ROW, .row = *row}, &text);
    strbuf_printf(&text, "%lld %d %g", (long long)row->rank, row->tied, row->speedup);
    return strbuf_take(&text);
}

static void assert_same_row(const struct row *found, const struct row *wanted) {
    char *text = describe(wanted);
    assert_taken_text(describe(found), text);
    free(text);
}

static void assert_stands_for(const struct ranking *part, const struct ranking *full) {
    size_t kept = 0, left_out[COUNT_OF(part->remainder.by_status)] = {0};
    bool seen[256] = {false};
    for (size_t i = 0; i < full->rows.count; i++) {
        const struct row *row = full->rows.items[i];
        if (i < REMAINDER_KEPT_LEADERS || row->finalist || row->baseline ||
            row->status > STATUS_UNVERIFIED || !seen[(unsigned char)*row->candidate] ||
            ranking_find(part, row->candidate))
            assert_same_row(kept < part->rows.count ? part->rows.items[kept++] : NULL, row);
        else
            left_out[row->status]++;
        seen[(unsigned char)*row->candidate] = true;
        if (i > 1 && !full->rows.items[i - 1]->tied)
            assert_true(standings_precedes(full->rows.items[i - 1], row));
    }
    assert_int_equal(kept, part->rows.count);
    assert_memory_equal(part->remainder.by_status, left_out, sizeof left_out);

    struct whole room = {0};
    struct error error;
    const struct ranking *whole = ranking_whole(part, &room, &error);
    assert_succeeds(whole != NULL, &error);
    assert_true(whole && whole->rows.count == full->rows.count);
    for (size_t i = 0; whole && i < full->rows.count; i++)
        assert_same_row(whole->rows.items[i], full->rows.items[i]);
    whole_free(&room);
}

static void assert_unreadable(const struct ranking *ranking, const char *message) {
    struct whole room = {0};
    struct error error;
    assert_null(ranking_whole(ranking, &room, &error));
    assert_contains(error.text, message);
}

TEST(skimming_and_shedding_change_nothing_that_is_shown) {
    int fd = open("overflow", O_RDWR | O_CREAT, 0600);
    struct row_file *overflow = row_file_open(fd, "overflow");
    size_t rows = 0, skimmed = 0, shed = 0;
    close(fd);
    for (uint64_t seed = 1; seed <= 60; seed++) {
        struct board small = {0}, again = {0}, large;
        char *text = random_results(seed);
        scratch_text(FILE_NAME, text);
        const struct ranking *full = load_small(&small), *part = load_large(&large);
        struct ranking *live = load_small(&again);
        ranking_shed(live, overflow);
        assert_stands_for(part, full);
        assert_stands_for(live, full);
        rows += full->rows.count;
        skimmed += remainder_count(&part->remainder);
        shed += remainder_count(&live->remainder);
        board_free(&small);
        board_free(&again);
        board_free(&large);
        free(text);
    }
    assert_true(skimmed > rows / 2);
    assert_int_equal(shed, skimmed);
    row_file_close(overflow);
}

static void write_damaged(const char *row, char byte) {
    char *text = plain_results();
    size_t length = strlen(text);
    *strstr(strstr(text, row), "\"sample_count\"") = byte;
    scratch_bytes(FILE_NAME, text, length);
    free(text);
}

TEST(a_damaged_line_is_named_no_later_than_it_is_needed) {
    struct board board;
    struct error error;
    write_damaged("\"a:30\"", '#');
    assert_unreadable(load_large(&board), FILE_NAME ":63: not JSON");
    board_free(&board);
    write_damaged("\"a:2\"", '#');
    assert_false(try_large(&board, &error));
    assert_contains(error.text, FILE_NAME ":7: not JSON");
    board_free(&board);
    write_damaged("\"a:30\"", '\0');
    assert_false(try_large(&board, &error));
    assert_contains(error.text, FILE_NAME ":63: not JSON");
    board_free(&board);
}

TEST(damage_that_swallows_a_finalist_is_named_at_once) {
    struct board board;
    struct error error;
    char *text = plain_results(), *from = strstr(strstr(text, "\"a:50\""), "\"sample_count\"");
    const char *to = strstr(from, "alist\":true");
    memmove(from, to, strlen(to) + 1);
    scratch_text(FILE_NAME, text);
    assert_false(try_large(&board, &error));
    assert_contains(error.text, FILE_NAME ":103: not JSON");
    board_free(&board);
    free(text);
}

TEST(lines_are_counted_across_a_skimmed_ranking) {
    struct board board;
    struct error error;
    char *text = plain_results(), *longer = xasprintf("%snonsense\n", text);
    scratch_text(FILE_NAME, longer);
    assert_false(try_large(&board, &error));
    assert_contains(error.text, FILE_NAME ":107: not JSON");
    board_free(&board);
    free(text);
    free(longer);
}

TEST(the_file_may_be_replaced_or_removed_but_a_change_in_it_is_noticed) {
    struct board small = {0}, saved = {0}, large;
    struct error error;
    char *text = plain_results();
    scratch_text(FILE_NAME, text);
    const struct ranking *full = load_small(&small), *part = load_large(&large);
    int fd = open(FILE_NAME, O_WRONLY);
    assert_succeeds(journal_save(FILE_NAME, &large.rankings, &error), &error);
    assert_stands_for(load_small(&saved), full);
    unlink(FILE_NAME);
    assert_stands_for(part, full);

    assert_true(file_write_all(fd, "\n", 1) && file_write_all(fd, text, strlen(text)));
    assert_unreadable(part, FILE_NAME ": the file has changed");
    assert_int_equal(ftruncate(fd, 0), 0);
    assert_false(journal_save(FILE_NAME, &large.rankings, &error));
    assert_contains(error.text, "has changed");
    assert_int_not_equal(access(FILE_NAME, F_OK), 0);
    close(fd);
    board_free(&small);
    board_free(&saved);
    board_free(&large);
    free(text);
}

TEST(a_crash_in_an_unfinished_run_replaces_a_row_of_the_remainder) {
    struct board small = {0}, large;
    char *text = plain_results();
    char *longer = xasprintf(
        "%s" PROBLEM "{\"record\":\"row\",\"candidate\":\"a:30\",\"status\":\"crashed\"}\n", text);
    scratch_text(FILE_NAME, longer);
    const struct ranking *part = load_large(&large);
    assert_stands_for(part, load_small(&small));
    assert_int_equal(ranking_find(part, "a:30")->status, STATUS_CRASHED);
    board_free(&small);
    board_free(&large);
    free(text);
    free(longer);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(skimming_and_shedding_change_nothing_that_is_shown),
        cmocka_unit_test(a_damaged_line_is_named_no_later_than_it_is_needed),
        cmocka_unit_test(damage_that_swallows_a_finalist_is_named_at_once),
        cmocka_unit_test(lines_are_counted_across_a_skimmed_ranking),
        cmocka_unit_test(the_file_may_be_replaced_or_removed_but_a_change_in_it_is_noticed),
        cmocka_unit_test(a_crash_in_an_unfinished_run_replaces_a_row_of_the_remainder),
    };
    scratch_enter();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
