#include "results/remainder.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/integer.h"
#include "base/random.h"
#include "results/record_json.h"
#include "results/standings.h"

/* Of thousands of shards only the first stay open, to remain within the usual limit of 1024. */
enum { HIGHEST_KEPT_FD = 512, SEALED_BYTES = 1024 };

struct row_file {
    char *path;
    int fd; /* -1 if it is opened anew for each reading */
    size_t users;
};

struct row_file *row_file_open(int fd, const char *path) {
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    struct row_file file = {xstrdup(path),
                            fd < HIGHEST_KEPT_FD ? fcntl(fd, F_DUPFD_CLOEXEC, 3) : -1, 1};
    return xmemdup(&file, sizeof file);
}

void row_file_close(struct row_file *file) {
    if (!file || --file->users)
        return;
    if (file->fd >= 0)
        close(file->fd);
    free(file->path);
    free(file);
}

static bool share_provider(const struct row *a, const struct row *b) {
    const char *x = a->candidate, *y = b->candidate;
    while (*x == *y && *x && *x != ':')
        x++, y++;
    return *x == *y;
}

static void offer_as_first(struct row_list *firsts, struct row *row) {
    for (size_t i = 0; i < firsts->count; i++) {
        if (share_provider(firsts->items[i], row)) {
            firsts->items[i] = standings_precedes(row, firsts->items[i]) ? row : firsts->items[i];
            return;
        }
    }
    if (strchr(row->candidate, ':'))
        VEC_PUSH(firsts, row);
}

/* Where the row belongs in a sorted list. */
static size_t place_among(struct row *const *sorted, size_t count, const struct row *row) {
    if (!count || standings_precedes(sorted[count - 1], row))
        return count;
    size_t low = 0;
    while (low < count) {
        size_t middle = (low + count) / 2;
        if (standings_precedes(sorted[middle], row))
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

/* Adds the row to a sorted list, unless it is there or would not be among the first `most`. */
static void insert(struct row_list *sorted, struct row *row, size_t most) {
    size_t at = place_among(sorted->items, sorted->count, row);
    if (at >= most || (at < sorted->count && sorted->items[at] == row))
        return;
    VEC_PUSH(sorted, row);
    memmove(sorted->items + at + 1, sorted->items + at, (sorted->count - 1 - at) * sizeof row);
    sorted->items[at] = row;
    sorted->count = LESSER(sorted->count, most);
}

static struct row_list rows_to_keep(struct row *const *rows, size_t count) {
    struct row_list kept = {0}, firsts = {0};
    for (size_t i = 0; i < count; i++) {
        insert(&kept, rows[i], REMAINDER_KEPT_LEADERS);
        offer_as_first(&firsts, rows[i]);
    }
    for (size_t i = 0; i < firsts.count; i++)
        insert(&kept, firsts.items[i], SIZE_MAX);
    for (size_t i = 0; i < count; i++)
        if (rows[i]->finalist || rows[i]->baseline || rows[i]->status > STATUS_UNVERIFIED)
            insert(&kept, rows[i], SIZE_MAX);
    VEC_FREE(&firsts);
    return kept;
}

size_t remainder_choose(struct row **rows, size_t count, struct remainder *remainder) {
    struct row_list kept = rows_to_keep(rows, count);
    size_t front = 0;
    for (size_t i = 0; i < kept.count; i++)
        kept.items[i]->passed_by = 0;
    for (size_t i = 0; i < count; i++) {
        struct row *row = rows[i];
        size_t at = place_among(kept.items, kept.count, row);
        if (at < kept.count && kept.items[at] == row) {
            rows[i] = rows[front];
            rows[front++] = row;
            continue;
        }
        remainder->by_status[row->status]++;
        if (at < kept.count)
            kept.items[at]->passed_by++;
    }
    for (size_t i = 1; i < kept.count; i++)
        kept.items[i]->passed_by += kept.items[i - 1]->passed_by;
    VEC_FREE(&kept);
    return front;
}

/* The end of the range holds measured times, which no other run repeats. */
static bool compute_seal(const struct remainder *remainder, int fd, uint64_t *seal) {
    char bytes[SEALED_BYTES];
    off_t count = LESSER(remainder->end - remainder->start, SEALED_BYTES);
    if (pread(fd, bytes, (size_t)count, remainder->end - count) != count)
        return false;
    *seal = hash_bytes(0, bytes, (size_t)count);
    return true;
}

bool remainder_attach(struct remainder *remainder, struct row_file *file, int fd) {
    if (!compute_seal(remainder, fd, &remainder->seal))
        return false;
    remainder->file = file;
    file->users++;
    return true;
}

bool remainder_write(struct remainder *remainder, struct row_file *file, struct row *const *rows,
                     size_t count) {
    struct strbuf text = {0};
    for (size_t i = 0; i < count; i++)
        record_format(&(struct record){RECORD_ROW, .row = *rows[i]}, &text);
    remainder->first_line = 1;
    remainder->start = lseek(file->fd, 0, SEEK_END);
    remainder->end = remainder->start + (off_t)text.length;
    bool ok = remainder->start >= 0 && file_write_all(file->fd, text.data, text.length) &&
              remainder_attach(remainder, file, file->fd);
    strbuf_free(&text);
    return ok;
}

static bool read_range(const struct remainder *remainder, int fd, char *text, struct error *error) {
    const char *path = remainder->file->path;
    uint64_t seal;
    if (fd < 0)
        return error_set(error, "%s: %s", path, strerror(errno));
    for (off_t at = remainder->start; at < remainder->end;) {
        ssize_t count =
            pread(fd, text + (at - remainder->start), (size_t)(remainder->end - at), at);
        if (count < 0)
            return error_set(error, "%s: %s", path, strerror(errno));
        at = count ? at + count : remainder->end;
    }
    return (compute_seal(remainder, fd, &seal) && seal == remainder->seal) ||
           error_set(error, "%s: the file has changed since it was opened", path);
}

static bool parse_rows(const struct remainder *remainder, const char *text, const char *end,
                       struct records *rows, struct error *error) {
    for (size_t number = remainder->first_line; text < end; number++) {
        const char *newline = memchr(text, '\n', (size_t)(end - text));
        size_t length = (size_t)((newline ? newline + 1 : end) - text);
        struct record record = {.kind = RECORD_LAUNCH};
        if (strspn(text, " \t\r\n") < length && !record_parse(text, length, &record, error))
            return error_prefix(error, "%s:%zu", remainder->file->path, number);
        if (record.kind == RECORD_ROW)
            VEC_PUSH(rows, record);
        else
            record_free(&record);
        text += length;
    }
    return true;
}

bool remainder_read(const struct remainder *remainder, struct records *rows, struct error *error) {
    const struct row_file *file = remainder->file;
    size_t size = (size_t)(remainder->end - remainder->start);
    char *text = xcalloc(size + 1, 1);
    int fd = file->fd >= 0 ? file->fd : open(file->path, O_RDONLY | O_CLOEXEC);
    bool ok = read_range(remainder, fd, text, error) &&
              parse_rows(remainder, text, text + size, rows, error);
    if (fd != file->fd)
        close(fd);
    free(text);
    return ok;
}

size_t remainder_count(const struct remainder *remainder) {
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(remainder->by_status); i++)
        count += remainder->by_status[i];
    return count;
}

struct remainder remainder_copy(const struct remainder *remainder) {
    if (remainder->file)
        remainder->file->users++;
    return *remainder;
}

void remainder_free(struct remainder *remainder) {
    row_file_close(remainder->file);
    *remainder = (struct remainder){0};
}
