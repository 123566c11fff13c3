#include "results/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "results/record_json.h"

struct journal {
    char *path;
    int fd;
    off_t size;          /* of the whole lines written so far */
    bool is_stream;      /* a device, or the file that standard output or error went to at first */
    bool has_old_header; /* the last one in the file is of an earlier version */
    pthread_mutex_t lock;

    /* The launches and rows of the ranking under way, which are the end of the file. */
    struct strbuf lines;
    struct ranking ranking;

    /* While the file keeps its old content, what is to replace that waits here. */
    bool waiting;
    struct results_content copied;
    struct strbuf held;
    bool is_refusing; /* the latest conditions are not fit to replace that content */
};

static bool write_text(struct journal *journal, const struct strbuf *text, bool durable,
                       struct error *error) {
    if (file_write_all(journal->fd, text->data, text->length) &&
        (!durable || fdatasync(journal->fd) == 0 || errno == EINVAL)) {
        journal->size += (off_t)text->length;
        return true;
    }
    error_from_errno(error, journal->path);
    if (ftruncate(journal->fd, journal->size) != 0)
        journal->size = lseek(journal->fd, 0, SEEK_END); /* readers pass over the torn line */
    return false;
}

static bool is_open_as(int fd, const struct stat *file) {
    struct stat status;
    return fstat(fd, &status) == 0 && file_status_is_same(&status, file);
}

static bool start_writing(struct journal *journal, enum journal_mode mode, struct board *board,
                          struct error *error) {
    struct stat status;
    struct results_reading reading = {journal->path, board};
    if (journal->fd < 0 || fstat(journal->fd, &status) != 0)
        return error_from_errno(error, journal->path);
    /* The workstation diverts these streams later, and a path such as /dev/stdout follows them. */
    journal->is_stream = !S_ISREG(status.st_mode) || is_open_as(STDOUT_FILENO, &status) ||
                         is_open_as(STDERR_FILENO, &status);
    if (!file_lock(journal->fd, journal->path, error))
        return false;
    if (status.st_size && mode == JOURNAL_CREATE)
        return error_set(
            error, "%s: the file exists; add --resume to go on with it, or --force to replace it",
            journal->path);
    journal->waiting = status.st_size && mode == JOURNAL_OVERWRITE;
    if (journal->waiting)
        return true;
    if (status.st_size && mode == JOURNAL_RESUME && !results_file_read(&reading, error))
        return false;
    journal->size = reading.whole_bytes;
    journal->has_old_header = journal->size && reading.version < RESULTS_VERSION;
    if (status.st_size > journal->size && ftruncate(journal->fd, journal->size) != 0)
        return error_from_errno(error, journal->path);
    SCOPED(strbuf) text = {0};
    strbuf_add(&text, reading.lacks_newline ? "\n" : "");
    if (!journal->size)
        results_file_add_header(&text, false);
    return write_text(journal, &text, false, error);
}

struct journal *journal_open(const char *path, enum journal_mode mode, struct board *board,
                             struct error *error) {
    struct journal *journal = xcalloc(1, sizeof *journal);
    journal->path = xstrdup(path);
    pthread_mutex_init(&journal->lock, NULL);
    journal->fd = open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (start_writing(journal, mode, board, error))
        return journal;
    journal_close(journal);
    return NULL;
}

/* Empties the file, and writes what was waiting. After a failure it can be tried again. */
static bool start_afresh(struct journal *journal, struct error *error) {
    if (ftruncate(journal->fd, 0) != 0 && errno != EINVAL) /* as for /dev/null */
        return error_from_errno(error, journal->path);
    if (!results_file_write(journal->fd, journal->path, &journal->copied, error))
        return false;
    journal->size = lseek(journal->fd, 0, SEEK_END);
    journal->waiting = !write_text(journal, &journal->held, false, error);
    return !journal->waiting;
}

bool journal_begin_with(struct journal *journal, struct results_content copied,
                        struct error *error) {
    journal->copied = copied;
    return journal->waiting || start_afresh(journal, error);
}

static bool shows_work(const struct record *record) {
    return record->kind == RECORD_LAUNCH || record->kind == RECORD_RANGES ||
           record->kind == RECORD_ROW ||
           (record->kind == RECORD_SUMMARY && record->summary.outcome == OUTCOME_FINISHED);
}

static bool holds_gpu_results(const char *path) {
    SCOPED(board) board = {0};
    struct error ignored; /* what comes before a damaged line still counts */
    bool found = false;
    results_file_load(path, &board, NULL, &ignored);
    for (size_t i = 0; i < board.rankings.count; i++)
        found |= !device_is_cpu(&board.rankings.items[i]->conditions->device);
    return found;
}

static bool fell_back_to_cpu(const struct conditions *conditions) {
    return device_is_cpu(&conditions->device) && strcmp(conditions->settings.device, "auto") == 0;
}

/* Replaces the lines of the finished ranking by its packed form and its summary. The file is cut
 * first, so that it is valid at every moment; a failure puts the lines back. */
static bool write_packed(struct journal *journal, const struct strbuf *summary,
                         struct error *error) {
    struct stat status;
    off_t start = journal->size - (off_t)journal->lines.length;
    if (!journal->ranking.losers.bytes || fstat(journal->fd, &status) != 0 ||
        status.st_size != journal->size)
        return write_text(journal, summary, true, error);
    SCOPED(strbuf) text = {0};
    struct error ignored;
    results_file_add_rows(&journal->ranking, &text);
    strbuf_add(&text, summary->data);
    bool is_cut = ftruncate(journal->fd, start) == 0;
    journal->size = is_cut ? start : journal->size;
    bool ok = write_text(journal, is_cut ? &text : summary, true, error);
    if (!ok && is_cut)
        write_text(journal, &journal->lines, false, &ignored);
    return ok;
}

static bool write_record(struct journal *journal, const struct record *record,
                         const struct strbuf *line, struct error *error) {
    bool is_summary = record->kind == RECORD_SUMMARY;
    if (is_summary && record->summary.outcome == OUTCOME_FINISHED && !journal->is_stream)
        ranking_pack(&journal->ranking);
    bool ok = is_summary ? write_packed(journal, line, error)
                         : write_text(journal, line, record->kind == RECORD_RANGES, error);
    if (record->kind != RECORD_LAUNCH && record->kind != RECORD_ROW) {
        strbuf_free(&journal->lines);
        ranking_clear_rows(&journal->ranking);
    } else if (ok) {
        strbuf_add(&journal->lines, line->data);
        if (record->kind == RECORD_ROW)
            ranking_put(&journal->ranking, row_copy(&record->row));
    }
    return ok;
}

bool journal_append(struct journal *journal, const struct record *record, struct error *error) {
    SCOPED(strbuf) line = {0};
    bool ok = true;
    pthread_mutex_lock(&journal->lock);
    if (journal->has_old_header)
        results_file_add_header(&line, true);
    record_format(record, &line);
    if (journal->waiting && record->kind == RECORD_CONDITIONS)
        journal->is_refusing =
            fell_back_to_cpu(record->conditions) && holds_gpu_results(journal->path);
    if (journal->waiting && journal->is_refusing)
        ok = error_set(error,
                       "%s: the file holds results of a GPU, and no GPU was found; add "
                       "--device cpu to replace them with the CPU's",
                       journal->path);
    else if (journal->waiting && !shows_work(record))
        strbuf_add(&journal->held, line.data);
    else
        ok = (!journal->waiting || start_afresh(journal, error)) &&
             write_record(journal, record, &line, error);
    journal->has_old_header &= !ok;
    pthread_mutex_unlock(&journal->lock);
    return ok;
}

bool journal_is_waiting(struct journal *journal) {
    pthread_mutex_lock(&journal->lock);
    bool waiting = journal->waiting;
    pthread_mutex_unlock(&journal->lock);
    return waiting;
}

bool journal_stop_waiting(struct journal *journal, struct error *error) {
    pthread_mutex_lock(&journal->lock);
    bool ok = !journal->waiting || start_afresh(journal, error);
    pthread_mutex_unlock(&journal->lock);
    return ok;
}

bool journal_check(struct journal *journal, struct error *error) {
    struct stat ours, named;
    const char *fate = NULL;
    if (journal->is_stream)
        return true;
    pthread_mutex_lock(&journal->lock);
    if (fstat(journal->fd, &ours) != 0 || stat(journal->path, &named) != 0)
        fate = "removed or renamed";
    else if (!file_status_is_same(&ours, &named))
        fate = "replaced";
    else if (!journal->waiting && ours.st_size != journal->size)
        fate = "changed by another program";
    pthread_mutex_unlock(&journal->lock);
    return !fate ||
           error_set(error, "%s: the file was %s while results went to it", journal->path, fate);
}

static bool write_copy(int fd, const char *path, const void *content, struct error *error) {
    const struct journal *journal = content;
    for (off_t at = 0; at < journal->size;)
        if (sendfile(fd, journal->fd, &at, (size_t)(journal->size - at)) <= 0)
            return error_from_errno(error, path);
    return true;
}

char *journal_rescue(struct journal *journal) {
    char *path = file_unused_name(journal->path, "-", "rescued");
    struct stat status;
    struct error ignored;
    pthread_mutex_lock(&journal->lock);
    bool ok = !journal->waiting && fstat(journal->fd, &status) == 0 &&
              status.st_size == journal->size &&
              file_replace_with(path, write_copy, journal, &ignored);
    pthread_mutex_unlock(&journal->lock);
    if (ok)
        return path;
    free(path);
    return NULL;
}

const char *journal_path(const struct journal *journal) {
    return journal->path;
}

void journal_close(struct journal *journal) {
    if (!journal)
        return;
    if (journal->fd >= 0)
        close(journal->fd);
    pthread_mutex_destroy(&journal->lock);
    strbuf_free(&journal->lines);
    ranking_clear_rows(&journal->ranking);
    strbuf_free(&journal->held);
    free(journal->path);
    free(journal);
}
