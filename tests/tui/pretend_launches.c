/* Adds work to the trace of `kernrank top` as a traced program would, without a GPU. A line of
 * standard input has, between tabs: a name, how many calls, the microseconds of one and from one to
 * the next, and optionally a problem and an NVTX range. The work begins now, or after any before.
 * $PRETEND_CUBLAS names the library that it is to have used. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <time.h>

#include "base/integer.h"
#include "preload/called.h"
#include "preload/exchange.h"
#include "preload/trace_file.h"
#include "problem/spec.h"

enum { NAME, CALLS, TIME_US, PERIOD_US, PROBLEM, RANGE };

static bool add_work(struct trace_file *file, const struct strings *words) {
    struct trace_table *table = &file->table;
    int64_t numbers[PROBLEM];
    for (size_t i = CALLS; i < PROBLEM; i++)
        if (i >= words->count || !text_to_integer(words->items[i], &numbers[i]))
            return false;
    struct table_activity activity = {words->items[NAME], .origin.is_first = true,
                                      .shape = {{132, 1, 1}, {256, 1, 1}, 64, 1024}};
    if (words->count > PROBLEM && *words->items[PROBLEM]) {
        struct problem problem;
        struct error error;
        if (!problem_parse(words->items[PROBLEM], &problem, &error))
            return false;
        struct ledger_problem called = {.gemm = called_gemm(&problem)};
        const struct ledger_entry *entry = ledger_count(&file->problems, &called, 0, -1);
        activity.origin.problem = (uint32_t)(entry - file->problems.entries) + 1;
    }
    if (words->count > RANGE)
        activity.origin.range = table_range_number(table, words->items[RANGE]);
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    int64_t start_us = GREATER((int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000, table->last_us);
    for (int64_t call = 0; call < numbers[CALLS]; call++, start_us += numbers[PERIOD_US]) {
        activity.start_ns = 1000 * (uint64_t)start_us;
        activity.end_ns = 1000 * (uint64_t)(start_us + numbers[TIME_US]);
        table_add(table, &activity);
    }
    return true;
}

static bool note_cublas(const char *path) {
    const char *shared = getenv(EXCHANGE_VARIABLE);
    int fd = shared ? open(shared, O_RDWR) : -1;
    struct exchange *exchange =
        mmap(NULL, sizeof *exchange, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (exchange == MAP_FAILED)
        return false;
    TEXT_COPY(exchange->library_version, "13.7.1");
    TEXT_COPY(exchange->library_path, path);
    exchange->library_noted = LIBRARY_NOTED;
    return true;
}

int main(void) {
    const char *path = getenv(TRACE_VARIABLE);
    int fd = path ? open(path, O_RDWR) : -1;
    struct trace_file *file = mmap(NULL, sizeof *file, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    const char *cublas = getenv("PRETEND_CUBLAS");
    if (file == MAP_FAILED || (cublas && !note_cublas(cublas)))
        return 1;
    if (!file->table.gpu_claims++) {
        file->table.gpu = (struct table_gpu){"Pretend GPU", 90, 132, 1980000, 2619000, 5120};
        file->table.has_gpu = true;
    }
    for (char line[1 << 12]; fgets(line, sizeof line, stdin);) {
        SCOPED(strings) words = {0};
        line[strcspn(line, "\n")] = '\0';
        text_split(line, '\t', &words);
        if (!add_work(file, &words)) {
            fprintf(stderr, "pretend_launches: bad line: %s\n", line);
            return 2;
        }
    }
    return 0;
}
