#include "results/results_file.h"

#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/integer.h"
#include "results/record_json.h"

#define HEADER_START "{\"kernrank\":\"results\""

void results_file_add_header(struct strbuf *out, bool is_resumed) {
    strbuf_printf(out, HEADER_START ",\"version\":%d%s}\n", RESULTS_VERSION,
                  is_resumed ? ",\"resumed\":true" : "");
}

/* 0 if the line is no header. `is_resumed` may be NULL. */
static json_int_t header_version(const char *line, size_t length, bool *is_resumed) {
    size_t mark = (size_t)(text_past_mark(line) - line);
    if (!memmem(line, length < 64 ? length : 64, "\"kernrank\"", strlen("\"kernrank\"")))
        return 0;
    json_auto_t *header = json_loadb(line + mark, length - mark, 0, NULL);
    const char *kind = json_string_value(json_object_get(header, "kernrank"));
    json_int_t version = kind && strcmp(kind, "results") == 0
                             ? json_integer_value(json_object_get(header, "version"))
                             : 0;
    if (is_resumed)
        *is_resumed = json_is_true(json_object_get(header, "resumed"));
    return version;
}

/* Where a header starts in the middle of the line, else 0. That is what cat makes of a file whose
 * last line has no end. A string cannot hold this text, because its quotes would be escaped. */
static size_t joined_header_at(const char *line, size_t length) {
    static const char start[] = "{\"kernrank\"";
    size_t last = 0;
    for (const char *at; (at = memmem(line + last + 1, length - last - 1, start, strlen(start)));)
        last = (size_t)(at - line);
    return last && header_version(line + last, length - last, NULL) > 0 ? last : 0;
}

bool results_file_recognises(const char *path) {
    char line[256] = "";
    struct stat status;
    /* Looking into a pipe would eat its start. */
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
    if (!file)
        return false;
    bool found =
        fgets(line, sizeof line, file) && *line &&
        (header_version(line, strlen(line), NULL) > 0 || joined_header_at(line, strlen(line)));
    fclose(file);
    return found;
}

/* Format 1 has no method, but its providers' names tell it. */
static unsigned method_in_format_1(const char *candidate) {
    return (text_starts_with(candidate, "cublas:") ? METHOD_OPAQUE : 0) |
           (text_starts_with(candidate, "cublaslt:") ? METHOD_ONE_ALGORITHM : 0) |
           (strstr(candidate, "splitk=-") ? METHOD_ADAPTIVE_SPLIT : 0);
}

/* Headers may recur, so that files joined by cat are one file. */
static bool read_line(struct results_reading *reading, const char *line, size_t length, bool first,
                      struct error *error) {
    struct board *board = reading->board;
    bool is_resumed = false;
    json_int_t version = header_version(line, length, &is_resumed);
    if (version > RESULTS_VERSION)
        return error_set(
            error,
            "results of format version %lld; this kernrank reads up to version %d, so upgrade it",
            (long long)version, RESULTS_VERSION);
    if (version > 0) {
        board_interrupt(board);
        board->file_number += !is_resumed;
        reading->version = version;
        return true;
    }
    if (first && strstr(line, "\"kernrank\":\"trace\""))
        return error_set(error, "this is a trace, which show and compare take from a plain file");
    if (first)
        return error_set(error, "not a kernrank results file");
    struct record record;
    if (strspn(line, " \t\r\n") == length)
        return true;
    if (!record_parse(line, length, &record, error))
        return false;
    if (record.kind == RECORD_ROW && reading->version == 1)
        record.row.method = method_in_format_1(record.row.candidate);
    if (record.kind == RECORD_LOSERS)
        record.losers.place = xasprintf("%s:%zu", reading->path, reading->number);
    if (record.kind == RECORD_SUMMARY && board->current &&
        board->read_bytes > RESULTS_UNPACKED_BYTES)
        ranking_pack(board->current);
    return board_apply(board, &record, error);
}

/* Reads a line that was refused as the end of one file and the header of the next, if it is that.
 * The end may be a whole record that lacks only its newline. */
static bool read_joined_line(struct results_reading *reading, char *line, size_t length,
                             struct error *error) {
    size_t end = joined_header_at(line, length);
    struct error ignored;
    if (!end)
        return false;
    line[end] = '\0';
    if (!read_line(reading, line, end, reading->number == 1, &ignored))
        reading->torn_line = reading->number;
    line[end] = '{';
    return read_line(reading, line + end, length - end, true, error);
}

/* Whether the file no longer has this line at that offset, because a writer has just packed its
 * last ranking. The reader then ends there, as it would have a moment earlier. */
static bool was_replaced(int fd, off_t offset, const char *line, size_t length) {
    char now[256];
    size_t wanted = LESSER(length + 1, sizeof now);
    ssize_t count = pread(fd, now, wanted, offset - 1); /* fails for a pipe and the first line */
    return count >= 0 &&
           ((size_t)count < wanted || now[0] != '\n' || memcmp(now + 1, line, wanted - 1) != 0);
}

bool results_file_read(struct results_reading *reading, struct error *error) {
    FILE *file = fopen(reading->path, "re");
    if (!file)
        return error_from_errno(error, reading->path);
    SCOPED_PTR char *line = NULL;
    size_t capacity = 0;
    ssize_t length;
    bool ok = true;
    while (ok && (length = getline(&line, &capacity, file)) > 0 &&
           !was_replaced(fileno(file), reading->whole_bytes, line, (size_t)length)) {
        bool ended = line[length - 1] == '\n', first = ++reading->number == 1;
        if (read_line(reading, line, (size_t)length, first, error) ||
            read_joined_line(reading, line, (size_t)length, error)) {
            reading->whole_bytes += length;
            reading->lacks_newline = !ended;
            reading->board->read_bytes += length;
        } else if (!ended && (!first || strncmp(line, HEADER_START, (size_t)length) == 0 ||
                              (text_starts_with(line, HEADER_START) && !strchr(line, '}')))) {
            reading->torn_line = reading->number;
        } else {
            ok = error_prefix(error, "%s:%zu", reading->path, reading->number);
        }
    }
    if (ok && ferror(file))
        ok = error_from_errno(error, reading->path);
    fclose(file);
    board_interrupt(reading->board);
    board_settle(reading->board);
    return ok;
}

bool results_file_load(const char *path, struct board *board, size_t *torn_line,
                       struct error *error) {
    struct results_reading reading = {path, board};
    if (!results_file_read(&reading, error))
        return false;
    if (torn_line)
        *torn_line = reading.torn_line;
    return reading.whole_bytes || error_set(error, "%s: the file is empty", path);
}

void results_file_add_rows(const struct ranking *ranking, struct strbuf *text) {
    for (size_t i = 0; i < ranking->rows.count; i++)
        record_format(&(struct record){RECORD_ROW, .row = *ranking->rows.items[i]}, text);
    if (ranking->losers.bytes)
        record_format(&(struct record){RECORD_LOSERS, .losers = ranking->losers}, text);
}

static void add_ranking(const struct ranking *ranking, const struct conditions *stated,
                        struct strbuf *text) {
    struct conditions conditions = *ranking->conditions;
    struct problem problem = ranking->problem;
    struct ranking copy = {.losers = losers_copy(&ranking->losers)};
    for (size_t i = 0; i < ranking->rows.count; i++)
        ranking_put(&copy, row_copy(ranking->rows.items[i]));
    if (ranking->summary.outcome == OUTCOME_FINISHED)
        ranking_pack(&copy);
    if (ranking->conditions != stated)
        record_format(&(struct record){RECORD_CONDITIONS, .conditions = &conditions}, text);
    record_format(&(struct record){RECORD_PROBLEM, .problem = &problem}, text);
    results_file_add_rows(&copy, text);
    if (ranking->summary.outcome != OUTCOME_OPEN)
        record_format(&(struct record){RECORD_SUMMARY, .summary = ranking->summary}, text);
    ranking_clear_rows(&copy);
}

static bool flush(int fd, const char *path, struct strbuf *text, struct error *error) {
    bool ok = file_write_all(fd, text->data, text->length) || error_from_errno(error, path);
    strbuf_clear(text);
    return ok;
}

static void add_table(struct range_table *table, struct strbuf *text) {
    struct conditions conditions = *table->conditions;
    record_format(&(struct record){RECORD_CONDITIONS, .conditions = &conditions}, text);
    record_format(&(struct record){RECORD_RANGES, .table = table}, text);
}

bool results_file_write(int fd, const char *path, const void *content, struct error *error) {
    const struct results_content *all = content;
    struct ranking *const *rankings = all->rankings.items;
    SCOPED(strbuf) text = {0};
    results_file_add_header(&text, false);
    bool ok = flush(fd, path, &text, error);
    for (size_t i = 0; ok && i < all->rankings.count; i++) {
        add_ranking(rankings[i], i ? rankings[i - 1]->conditions : NULL, &text);
        ok = flush(fd, path, &text, error);
    }
    for (size_t i = 0; ok && i < all->tables.count; i++) {
        add_table(all->tables.items[i], &text);
        ok = flush(fd, path, &text, error);
    }
    return ok;
}

bool results_file_save(const char *path, struct results_content content, struct error *error) {
    return file_replace_with(path, results_file_write, &content, error);
}
