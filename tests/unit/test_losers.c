/* A ranking whose losers are packed must look as one whose rows are all lines. */
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/base64.h"
#include "base/file.h"
#include "base/random.h"
#include "results/journal.h"
#include "results/record_json.h"
#include "tests/support/scratch.h"
#include "tests/unit/rankings.h"

#define LINES "lines.results"
#define PACKED "packed.results"
#define PROBLEM "{\"record\":\"problem\",\"problem\":\"gemm m=1 n=1 k=1\"}\n"
#define HEADER "{\"kernrank\":\"results\",\"version\":1}\n"
#define START "{\"record\":\"conditions\",\"device\":{}}\n" PROBLEM
#define END "{\"record\":\"summary\",\"outcome\":\"finished\"}\n"

static void add_line(struct strbuf *text, struct row row) {
    record_format(&(struct record){RECORD_LAUNCH, .candidate = row.candidate}, text);
    record_format(&(struct record){RECORD_ROW, .row = row}, text);
    row_free(&row);
}

static char *sometimes(struct random *random, const char *text) {
    return random_below(random, 3) ? NULL : xstrdup(text);
}

static void add_details(struct random *random, struct row *row) {
    row->description = sometimes(random, "two\nlines");
    row->folded = sometimes(random, "a=2,a=3");
    row->lt_algo = sometimes(random, "00ff");
    row->kernel_path = sometimes(random, "/a/é.cu");
    row->kernel_digest = sometimes(random, "1234");
    row->epilogue_apart = !random_below(random, 9);
    row->traits = (unsigned)random_below(random, 4);
    row->workspace_bytes = (int64_t)random_below(random, 3) << 33;
    row->spread_us = 2;
    double *const reals[] = {&row->busy_us, &row->error, &row->compile_ms, &row->first_call_ms,
                             &row->host_us};
    for (size_t i = 0; i < COUNT_OF(reals); i++)
        *reals[i] = random_below(random, 3) ? (double)random_below(random, 99) / 7 : (double)NAN;
    for (size_t left = random_below(random, 3); left; left--)
        VEC_PUSH(&row->launches, (struct launch){xstrdup("k"), {1, 2, 3}, {4, 5, 6}, 7, 8, 9.5});
    for (size_t left = row->finalist || !random_below(random, 50) ? 40 : 0; left; left--)
        VEC_PUSH(&row->samples, (double)random_below(random, 99) / 4);
}

/* The lines of a ranking, with equal times, rows that replace others, and every status. */
static char *random_ranking(uint64_t seed) {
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
        row.status = (int)(random_below(&random, 4) ? 0 : random_below(&random, 6));
        row.status += seed % 5 == 0 && row.status == STATUS_OK;
        row.reason = row.status ? xstrdup("why") : NULL;
        row.finalist = seed % 3 && !random_below(&random, 25);
        row.baseline = !random_below(&random, 60);
        add_details(&random, &row);
        add_line(&text, row);
        free(name);
    }
    strbuf_add(&text, END);
    return strbuf_take(&text);
}

/* The rows a:1 to a:50, slower and slower; then a:1 as a finalist. There is no summary. */
static char *fifty_rows(void) {
    struct strbuf text = {0};
    strbuf_add(&text, START);
    for (int i = 1; i <= 51; i++) {
        struct label name;
        TEXT_FORMAT(name.text, "a:%d", i > 50 ? 1 : i);
        struct row row = timed_row(name.text, i > 50 ? 1 : i);
        row.finalist = i > 50;
        add_line(&text, row);
    }
    return strbuf_take(&text);
}

static bool append_lines(struct journal *journal, const char *text, struct error *error) {
    bool ok = true;
    for (const char *end; ok && (end = strchr(text, '\n')); text = end + 1) {
        struct record record;
        assert_succeeds(record_parse(text, (size_t)(end + 1 - text), &record, error), error);
        /* As in a run, times have more digits than the file keeps. */
        if (record.kind == RECORD_ROW)
            record.row.time_us -= 1e-13 * (double)(end - text) / 100;
        ok = journal_append(journal, &record, error);
        record_free(&record);
    }
    return ok;
}

static struct journal *start_journal(const char *lines) {
    struct error error;
    unlink(PACKED);
    struct journal *journal = journal_open(PACKED, JOURNAL_CREATE, NULL, &error);
    assert_succeeds(journal && append_lines(journal, lines, &error), &error);
    return journal;
}

static void add_to_file(const char *path, const char *text) {
    int fd = open(path, O_WRONLY | O_APPEND);
    assert_true(file_write_all(fd, text, strlen(text)));
    close(fd);
}

/* Writes the same records as they are to LINES, and through a journal to PACKED. */
static void write_both(char *lines, const char *more) {
    char *all = xasprintf("%s%s", lines, more);
    scratch_text(LINES, HEADER);
    add_to_file(LINES, all);
    journal_close(start_journal(all));
    free(all);
    free(lines);
}

static char *content_of(const char *path) {
    struct strbuf text = {0};
    struct error error;
    assert_succeeds(file_read(path, 1 << 20, &text, &error), &error);
    return strbuf_take(&text);
}

static struct ranking *load(const char *path, struct board *board) {
    struct error error;
    assert_succeeds(results_file_load(path, board, NULL, &error), &error);
    return board->rankings.items[0];
}

static char *describe(const struct row *row, bool with_samples) {
    struct strbuf text = {0};
    if (!row)
        return xstrdup("no row");
    struct record record = {RECORD_ROW, .row = *row};
    record.row.losers_ahead = 0;
    record.row.samples.count *= with_samples;
    record_format(&record, &text);
    strbuf_printf(&text, "%lld %d %g", (long long)row->rank, row->tied, row->speedup);
    return strbuf_take(&text);
}

static void assert_same_row(const struct row *found, const struct row *wanted, bool with_samples) {
    char *text = describe(wanted, with_samples);
    assert_taken_text(describe(found, with_samples), text);
    free(text);
}

static void assert_stands_for(const struct ranking *part, const struct ranking *full) {
    size_t kept = 0;
    bool seen[256] = {false};
    assert_null(full->losers.bytes);
    for (size_t i = 0; i < full->rows.count; i++) {
        const struct row *row = full->rows.items[i];
        if (i < LEADING_ROWS || row->finalist || row->baseline || row->status > STATUS_UNVERIFIED ||
            !seen[(unsigned char)*row->candidate] || ranking_find(part, row->candidate))
            assert_same_row(kept < part->rows.count ? part->rows.items[kept++] : NULL, row, false);
        else
            assert_int_equal(row->status, part->losers.status);
        seen[(unsigned char)*row->candidate] = true;
    }
    assert_int_equal(kept, part->rows.count);
    assert_int_equal(part->losers.count, full->rows.count - kept);

    struct whole room = {0};
    struct error error;
    const struct ranking *whole = ranking_whole(part, &room, &error);
    assert_succeeds(whole != NULL, &error);
    assert_true(whole && whole->rows.count == full->rows.count);
    for (size_t i = 0; whole && i < full->rows.count; i++)
        assert_same_row(whole->rows.items[i], full->rows.items[i], true);
    whole_free(&room);
}

/* Returns how many losers the file's first ranking has. */
static int64_t assert_file_stands_for_lines(const char *path, int64_t read_bytes) {
    struct board lines = {0}, board = {.read_bytes = read_bytes};
    const struct ranking *part = load(path, &board);
    int64_t losers = part->losers.count;
    assert_stands_for(part, load(LINES, &lines));
    board_free(&lines);
    board_free(&board);
    return losers;
}

static void save_as(const char *from, const char *to) {
    struct board board = {0};
    struct error error;
    load(from, &board);
    assert_succeeds(results_file_save(to, (struct results_content){board.rankings}, &error),
                    &error);
    board_free(&board);
}

TEST(packing_by_a_journal_a_reader_or_a_save_changes_nothing_that_is_shown) {
    int64_t total = 0;
    for (uint64_t seed = 1; seed <= 40; seed++) {
        write_both(random_ranking(seed), "");
        int64_t losers = assert_file_stands_for_lines(PACKED, 0);
        assert_int_equal(assert_file_stands_for_lines(LINES, RESULTS_UNPACKED_BYTES), losers);
        save_as(LINES, "saved");
        assert_int_equal(assert_file_stands_for_lines("saved", 0), losers);
        save_as(PACKED, "saved");
        assert_int_equal(assert_file_stands_for_lines("saved", 0), losers);
        total += losers;
    }
    assert_true(total > 1000);
}

TEST(every_line_is_in_the_file_until_the_ranking_finishes) {
    struct error error;
    char *lines = fifty_rows();
    struct journal *journal = start_journal(lines);
    char *before = content_of(PACKED);
    assert_contains(before, lines + strlen(START));
    assert_succeeds(append_lines(journal, END, &error) && journal_check(journal, &error), &error);
    char *after = content_of(PACKED);
    assert_true(strlen(after) < strlen(before) / 3 && !strstr(after, "\"launch\""));
    journal_close(journal);
    free(lines);
    free(before);
    free(after);
}

TEST(a_failure_to_write_the_packed_ranking_puts_its_lines_back) {
    struct error error;
    struct rlimit usual;
    char *lines = fifty_rows();
    struct journal *journal = start_journal(lines);
    char *before = content_of(PACKED);
    char *summary =
        xasprintf("{\"record\":\"summary\",\"outcome\":\"finished\",\"reason\":\"%*s\"}\n",
                  (int)strlen(before), "too long for the limit");
    signal(SIGXFSZ, SIG_IGN);
    getrlimit(RLIMIT_FSIZE, &usual);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){strlen(before), usual.rlim_max});
    bool ok = append_lines(journal, summary, &error);
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_false(ok);
    assert_contains(error.text, PACKED ": File too large");
    assert_taken_text(content_of(PACKED), before);
    journal_close(journal);
    free(lines);
    free(before);
    free(summary);
}

TEST(what_another_program_appended_is_not_cut_off) {
    struct error error;
    char *lines = fifty_rows();
    struct journal *journal = start_journal(lines);
    add_to_file(PACKED, "theirs\n");
    assert_succeeds(append_lines(journal, END, &error), &error);
    assert_false(journal_check(journal, &error));
    char *after = content_of(PACKED);
    assert_contains(after, "theirs\n{\"record\":\"summary\"");
    journal_close(journal);
    free(lines);
    free(after);
}

/* Overwrites what lies `skipped` bytes past the start of `text` in the losers record, line 14. */
static void write_damaged(const char *text, size_t skipped, const char *damage) {
    write_both(fifty_rows(), END);
    char *content = content_of(PACKED), *at = strstr(strstr(content, "\"losers\""), text) + skipped;
    while (*damage)
        *at++ = *damage++;
    scratch_text(PACKED, content);
    free(content);
}

TEST(damage_to_the_losers_is_named_when_they_are_wanted) {
    static const char *const damages[] = {"AAAA", "#", "\xff\xfe"};
    for (size_t i = 0; i <= COUNT_OF(damages); i++) {
        struct board board = {0};
        struct whole room = {0};
        struct error error;
        if (i < COUNT_OF(damages))
            write_damaged("\"data\"", 60, damages[i]);
        else
            write_damaged("\"table_bytes\":", strlen("\"table_bytes\":"), "-1");
        assert_null(ranking_whole(load(PACKED, &board), &room, &error));
        assert_contains(error.text, PACKED ":14: the losers record is damaged");
        board_free(&board);
    }
}

TEST(damage_to_the_shape_of_the_record_is_named_at_once) {
    static const char *const damages[] = {"\"", "\n", "\\?"};
    for (size_t i = 0; i < COUNT_OF(damages); i++) {
        struct board board = {0};
        struct error error;
        write_damaged("\"data\"", 60, damages[i]);
        assert_false(results_file_load(PACKED, &board, NULL, &error));
        assert_contains(error.text, PACKED ":14: not JSON");
        board_free(&board);
    }
}

TEST(a_later_unfinished_run_corrects_a_loser_or_a_leading_row) {
    static const char *const corrections[][2] = {
        {"a:30", "crashed"}, {"a:30", "wrong"}, {"a:2", "wrong"}};
    for (size_t i = 0; i < COUNT_OF(corrections); i++) {
        struct board board = {0};
        char *more =
            xasprintf(END PROBLEM "{\"record\":\"row\",\"candidate\":\"%s\",\"status\":\"%s\"}\n",
                      corrections[i][0], corrections[i][1]);
        write_both(fifty_rows(), more);
        assert_file_stands_for_lines(PACKED, 0);
        const struct row *row = ranking_find(load(PACKED, &board), corrections[i][0]);
        assert_string_equal(choice_name(status_choices, row->status), corrections[i][1]);
        board_free(&board);
        free(more);
    }
}

TEST(base64_gives_the_examples_of_its_standard) {
    static const char *const texts[] = {"",         "Zg==",     "Zm8=",    "Zm9v",
                                        "Zm9vYg==", "Zm9vYmE=", "Zm9vYmFy"};
    for (size_t length = 0; length < COUNT_OF(texts); length++) {
        struct strbuf text = {0};
        size_t count;
        base64_encode((const unsigned char *)"foobar", length, &text);
        assert_taken_text(strbuf_take(&text), texts[length]);
        unsigned char *bytes = base64_decode(texts[length], strlen(texts[length]), &count);
        assert_int_equal(count, length);
        assert_memory_equal(bytes, "foobar", length);
        free(bytes);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(packing_by_a_journal_a_reader_or_a_save_changes_nothing_that_is_shown),
        cmocka_unit_test(every_line_is_in_the_file_until_the_ranking_finishes),
        cmocka_unit_test(a_failure_to_write_the_packed_ranking_puts_its_lines_back),
        cmocka_unit_test(what_another_program_appended_is_not_cut_off),
        cmocka_unit_test(damage_to_the_losers_is_named_when_they_are_wanted),
        cmocka_unit_test(damage_to_the_shape_of_the_record_is_named_at_once),
        cmocka_unit_test(a_later_unfinished_run_corrects_a_loser_or_a_leading_row),
        cmocka_unit_test(base64_gives_the_examples_of_its_standard),
    };
    scratch_enter();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
