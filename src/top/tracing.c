#include "top/tracing.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "device/cublas_copy.h"
#include "preload/called.h"
#include "top/kernel_names.h"

#define NOTABLE_LOSS 0.01 /* of all launches */
enum { MOST_STEPS = 512, LAG_US = 2 * TABLE_INTERVAL_US };

struct known_total {
    int64_t kernel, problem, range; /* the kernel is 0 until the total has been seen */
    int64_t before[SUM_COUNT];      /* at the last reset */
};

struct pause {
    int64_t from_us, to_us;
};

static int64_t realtime_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/* Control characters are spelled out for bash and zsh, so that it can be shown and pasted. */
static char *command_line(char *const *command) {
    SCOPED(strbuf) quoted = {0};
    struct strbuf line = {0};
    for (char *const *word = command; *word; word++) {
        strbuf_add(&quoted, word == command ? "" : " ");
        strbuf_add_shell_word(&quoted, *word);
    }
    for (const char *at = strbuf_text(&quoted); *at; at++)
        strbuf_printf(&line, (unsigned char)*at < ' ' || *at == '\177' ? "'$'\\%03o''" : "%c", *at);
    return strbuf_take(&line);
}

static void share_file(struct tracing *tracing, struct error *error) {
    SCOPED_PTR char *path = xasprintf("%s/trace", tracing->exchange.folder);
    Dl_info ours;
    if (!(tracing->file = exchange_file_map_new(path, sizeof *tracing->file, error))) {
        unlink(path);
        return;
    }
    tracing->path = xstrdup(path);
    if (dladdr(dlsym(RTLD_DEFAULT, "cuptiSubscribe"), &ours))
        TEXT_COPY(tracing->file->table.cupti_path, ours.dli_fname);
}

bool tracing_open(struct tracing *tracing, char *const *command, bool is_wanted,
                  struct error *error) {
    *tracing = (struct tracing){.trace.command = command_line(command)};
    if (!exchange_file_open(&tracing->exchange, &(struct strbuf){0}, error))
        return false;
    struct error failure = {0};
    if (is_wanted && trace_has_other_tool())
        error_set(&failure, CUPTI_IS_HELD);
    else if (is_wanted)
        share_file(tracing, &failure);
    if (!tracing->path) {
        void *unshared = mmap(NULL, sizeof *tracing->file, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (unshared == MAP_FAILED)
            return error_from_errno(error, "the trace");
        tracing->file = unshared;
    }
    if (*failure.text)
        table_note_failure(&tracing->file->table, failure.text);
    return true;
}

struct strings tracing_settings(const struct tracing *tracing) {
    struct strings settings = exchange_file_settings(&tracing->exchange);
    if (!tracing->path)
        return settings;
    VEC_PUSH(&settings, xasprintf(TRACE_VARIABLE "=%s", tracing->path));
    VEC_PUSH(&settings, xasprintf(CUDA_INJECTION "=%s", tracing->exchange.library));
    if (!trace_injects_other(NVTX_INJECTION))
        VEC_PUSH(&settings, xasprintf(NVTX_INJECTION "=%s", tracing->exchange.library));
    return settings;
}

static int64_t kernel_of(struct tracing *tracing, const struct table_total *total) {
    const char *symbol = total->name ? table_name(&tracing->file->table, total->name)
                                     : "kernels for which the table had no room";
    size_t at;
    if (strmap_number(&tracing->kernels, symbol, &at)) {
        char *name = kernel_name_demangled(symbol);
        VEC_PUSH(&tracing->trace.kernels,
                 (struct trace_kernel){name, kernel_name_shortened(name), total->kind});
    }
    return (int64_t)at + 1;
}

static int64_t problem_of(struct tracing *tracing, uint32_t number) {
    struct problem problem;
    size_t at;
    if (!number || number > LEDGER_ENTRIES ||
        !called_from_ledger(&tracing->file->problems.entries[number - 1], &problem))
        return 0;
    SCOPED_PTR char *key = problem_text(&problem, PROBLEM_CANONICAL);
    problem.count = 1;
    if (strmap_number(&tracing->problems, key, &at))
        VEC_PUSH(&tracing->trace.problems, problem);
    return (int64_t)at + 1;
}

static int64_t range_of(struct tracing *tracing, uint32_t number) {
    const char *name = table_name(&tracing->file->table, number);
    size_t at;
    if (!*name)
        return 0;
    if (strmap_number(&tracing->ranges, name, &at))
        strings_add(&tracing->trace.ranges, name);
    return (int64_t)at + 1;
}

static const struct table_total *table_total_at(const struct tracing *tracing, size_t at) {
    return at ? &tracing->file->table.totals[at - 1] : &tracing->file->table.rest;
}

static void add_total(struct tracing *tracing, const struct table_total *from,
                      struct known_total *known) {
    int64_t sums[SUM_COUNT];
    for (int sum = 0; sum < SUM_COUNT; sum++)
        sums[sum] = from->sums[sum] - known->before[sum];
    if (sums[SUM_CALLS] <= 0)
        return;
    /* The command may be in the middle of adding a call. */
    sums[SUM_REPLAYS] = LESSER(sums[SUM_REPLAYS], sums[SUM_CALLS]);
    sums[SUM_FIRSTS] = LESSER(sums[SUM_FIRSTS], sums[SUM_CALLS]);
    if (!known->kernel) {
        known->kernel = kernel_of(tracing, from);
        known->problem = problem_of(tracing, from->problem);
        known->range = range_of(tracing, from->range);
    }
    struct launch_shape shape = table_shape(from);
    struct trace_total total = {
        .kernel = known->kernel,
        .problem = known->problem,
        .range = known->range,
        .calls = sums[SUM_CALLS],
        .graph_calls = sums[SUM_REPLAYS],
        .problem_calls = sums[SUM_FIRSTS],
        .bytes = sums[SUM_BYTES],
        .time_us = (double)sums[SUM_NS] / 1e3,
        .grid = {shape.grid[0], shape.grid[1], shape.grid[2]},
        .block = {shape.block[0], shape.block[1], shape.block[2]},
        .registers = shape.registers,
        .shared_bytes = shape.shared_bytes,
        .shapes_vary = from->shapes_vary,
    };
    VEC_PUSH(&tracing->trace.totals, total);
}

static void extend_known(struct tracing *tracing) {
    size_t count = tracing->file->table.total_count;
    while (tracing->known.count <= LESSER(count, TABLE_TOTALS))
        VEC_PUSH(&tracing->known, (struct known_total){0});
}

/* The part of a span of time in which the command was not paused. */
static int64_t running_us(const struct tracing *tracing, int64_t from_us, int64_t to_us) {
    int64_t time_us = GREATER(to_us - from_us, 0);
    for (size_t i = 0; i < tracing->pauses.count; i++) {
        const struct pause *pause = &tracing->pauses.items[i];
        time_us -= GREATER(LESSER(pause->to_us, to_us) - GREATER(pause->from_us, from_us), 0);
    }
    return time_us;
}

/* A step at either end may cover less than its whole interval. */
static void update_busy(struct tracing *tracing, bool has_ended) {
    const struct trace_table *table = &tracing->file->table;
    struct trace *trace = &tracing->trace;
    int64_t from_us = GREATER(tracing->since_us, table->first_us);
    int64_t to_us = has_ended ? table->last_us : GREATER(table->last_us, realtime_us() - LAG_US);
    trace->busy.count = 0;
    trace->elapsed_us = table->first_us ? (double)running_us(tracing, from_us, to_us) : 0;
    trace->busy_us = fmin((double)(table->busy_us - tracing->busy_before_us), trace->elapsed_us);
    int64_t end = ceil_div(to_us, TABLE_INTERVAL_US);
    int64_t first = GREATER(from_us / TABLE_INTERVAL_US, end - TABLE_INTERVALS / 2);
    int64_t shown_us = running_us(tracing, GREATER(first * TABLE_INTERVAL_US, from_us), to_us);
    int64_t each = ceil_div(shown_us, (int64_t)MOST_STEPS * TABLE_INTERVAL_US);
    for (int64_t at = first; trace->elapsed_us > 0 && at < end;) {
        int64_t busy_us = 0, step_us = 0;
        for (int64_t taken = 0; at < end && (!taken || taken < each); at++) {
            int64_t time_us = running_us(tracing, GREATER(at * TABLE_INTERVAL_US, from_us),
                                         LESSER((at + 1) * TABLE_INTERVAL_US, to_us));
            taken += time_us > 0;
            step_us += time_us;
            busy_us += table_busy_us(table, at);
        }
        if (step_us)
            VEC_PUSH(&trace->busy, fmin(round(1e3 * (double)busy_us / (double)step_us) / 1e3, 1));
    }
}

static void update_remarks(struct tracing *tracing, bool has_ended) {
    const struct trace_table *table = &tracing->file->table;
    struct strings *remarks = &tracing->trace.remarks;
    int64_t untimed = table->launches - table->timed_launches;
    strings_free(remarks);
    if (table->failures)
        VEC_PUSH(remarks,
                 xasprintf("%s: %.*s",
                           table->tracers ? "not every process is traced" : "nothing is traced",
                           (int)sizeof table->failure, table->failure));
    if (table->lacks_ranges)
        strings_add(remarks, "there are too many NVTX ranges, so the later ones are left out");
    if (has_ended && (double)untimed > NOTABLE_LOSS * (double)table->launches)
        VEC_PUSH(remarks,
                 xasprintf("%" PRId64 " launch%s missing: a process ended abruptly, or another "
                           "tool took CUPTI, such as the program's own profiler",
                           untimed, untimed == 1 ? " is" : "es are"));
}

void tracing_update(struct tracing *tracing, bool has_ended) {
    const struct table_gpu *gpu = &tracing->file->table.gpu;
    struct trace *trace = &tracing->trace;
    if (tracing->file->table.has_gpu) {
        trace->gpu = (struct trace_gpu){"", gpu->arch, gpu->sm_count, gpu->clock_khz,
                                        INT64_C(2000) * gpu->memory_khz * gpu->memory_bus_bits / 8};
        TEXT_COPY(trace->gpu.name, gpu->name);
    }
    if (tracing->exchange.exchange->library_noted == LIBRARY_NOTED) {
        tracing->cublas_version = tracing->exchange.exchange->library_version;
        tracing->cublas_path = tracing->exchange.exchange->library_path;
    }
    tracing->seen_until_us = tracing->file->table.last_us;
    extend_known(tracing);
    trace->totals.count = 0;
    for (size_t i = 0; i < tracing->known.count; i++)
        add_total(tracing, table_total_at(tracing, i), &tracing->known.items[i]);
    update_busy(tracing, has_ended);
    update_remarks(tracing, has_ended);
}

bool tracing_has_later_work(const struct tracing *tracing) {
    return tracing->file->table.last_us > tracing->seen_until_us;
}

void tracing_reset(struct tracing *tracing) {
    extend_known(tracing);
    for (size_t i = 0; i < tracing->known.count; i++)
        for (int sum = 0; sum < SUM_COUNT; sum++)
            tracing->known.items[i].before[sum] = table_total_at(tracing, i)->sums[sum];
    tracing->busy_before_us = tracing->file->table.busy_us;
    tracing->since_us = GREATER(tracing->file->table.last_us, realtime_us() - LAG_US);
}

void tracing_pause(struct tracing *tracing, bool is_paused) {
    if (is_paused)
        VEC_PUSH(&tracing->pauses, (struct pause){realtime_us(), INT64_MAX});
    else
        tracing->pauses.items[tracing->pauses.count - 1].to_us = realtime_us();
}

bool tracing_use_its_cublas(const struct tracing *tracing, struct error *error) {
    struct cublas_copy copy;
    if (!tracing->cublas_path)
        return true;
    if (!cublas_copy_find(tracing->cublas_path, 0, &copy, error))
        return error_prefix(error, "the command's cuBLAS");
    return setenv(CUBLAS_COPY_VARIABLE, tracing->cublas_path, 1) == 0 ||
           error_from_errno(error, CUBLAS_COPY_VARIABLE);
}

void tracing_name_its_cublas(const struct tracing *tracing, struct strings *lines) {
    if (tracing->cublas_path)
        VEC_PUSH(lines,
                 xasprintf("It used cuBLAS %s: %s", tracing->cublas_version, tracing->cublas_path));
}

void tracing_close(struct tracing *tracing) {
    if (tracing->file)
        munmap(tracing->file, sizeof *tracing->file);
    if (tracing->path)
        unlink(tracing->path);
    free(tracing->path);
    exchange_file_close(&tracing->exchange);
    trace_free(&tracing->trace);
    VEC_FREE(&tracing->known);
    VEC_FREE(&tracing->pauses);
    strmap_free(&tracing->kernels);
    strmap_free(&tracing->problems);
    strmap_free(&tracing->ranges);
    *tracing = (struct tracing){0};
}
