#include "top/rows.h"

#include <inttypes.h>

#include "base/integer.h"
#include "results/columns.h"
#include "trace/table.h"

const struct choice trace_groupings[] = {
    {"problem", GROUP_PROBLEM, NULL, "a row for each problem, and for each other kernel"},
    {"kernel", GROUP_KERNEL, NULL, "a row for each kernel"},
    {"range", GROUP_RANGE, "nvtx", "a row for each NVTX range"},
    {"both", GROUP_BOTH, NULL, "a row for each pair of kernel and problem"},
    {0},
};

uint64_t trace_row_key(const struct trace_total *total, enum trace_grouping grouping) {
    uint64_t kernel = (uint64_t)total->kernel, problem = (uint64_t)total->problem << 32;
    return grouping == GROUP_RANGE    ? (uint64_t)total->range
           : grouping == GROUP_KERNEL ? kernel
           : grouping == GROUP_BOTH   ? kernel | problem
           : problem                  ? problem
                                      : kernel;
}

/* The least time that the GPU's nominal bandwidth and arithmetic allow. */
static double least_us(const struct trace_gpu *gpu, const struct problem *problem) {
    const struct operation *operation = problem->operation;
    double bytes_per_us = (double)gpu->memory_bytes_per_s / 1e6, arithmetic_us = 0;
    if (operation->flops_per_clock)
        arithmetic_us = problem_flops(problem) / operation->flops_per_clock(problem, gpu->arch) /
                        ((double)gpu->sm_count * (double)gpu->clock_khz / 1e3);
    return isfinite(arithmetic_us) && bytes_per_us > 0
               ? fmax(problem_bytes(problem) / bytes_per_us, arithmetic_us)
               : (double)NAN;
}

/* Operands that are in L2 can beat the memory's limit, which is then no limit. */
static void rate_problem(const struct trace *trace, int64_t calls, struct trace_row *row) {
    double mean_us = row->time_us / (double)calls;
    double share = least_us(&trace->gpu, row->problem) / mean_us;
    row->rate = column_rate(row->problem, mean_us);
    row->limit_share = share <= 1 ? share : (double)NAN;
    row->headroom_us = (1 - row->limit_share) * row->time_us;
}

struct keyed_total {
    uint64_t key;
    const struct trace_total *total;
};

static bool have_one_shape(const struct trace_total *a, const struct trace_total *b) {
    return !memcmp(a->grid, b->grid, sizeof a->grid) &&
           !memcmp(a->block, b->block, sizeof a->block);
}

static struct trace_row row_of(const struct trace *trace, enum trace_grouping grouping,
                               const double *problem_us, const struct keyed_total *first,
                               const struct keyed_total *end) {
    const struct trace_total *longest = first->total;
    struct trace_row row = {first->key, longest, &trace->kernels.items[longest->kernel - 1]};
    bool has_one_problem = longest->problem, has_one_range = longest->range;
    int64_t problem_calls = 0;
    double bytes = 0;
    for (; first < end; first++) {
        const struct trace_total *total = first->total;
        has_one_problem &= total->problem == longest->problem;
        has_one_range &= total->range == longest->range;
        row.has_other_kernels |= total->kernel != longest->kernel;
        row.shapes_vary |= total->kernel == longest->kernel &&
                           (total->shapes_vary || !have_one_shape(total, longest));
        row.calls += total->calls;
        row.graph_calls += total->graph_calls;
        row.time_us += total->time_us;
        row.problem_us += total->problem ? total->time_us : 0;
        problem_calls += total->problem_calls;
        bytes += (double)total->bytes;
    }
    row.problem = has_one_problem ? &trace->problems.items[longest->problem - 1] : NULL;
    row.range = has_one_range ? trace->ranges.items[longest->range - 1] : NULL;
    row.rate = row.limit_share = row.headroom_us = (double)NAN;
    if (row.problem && problem_calls && row.time_us >= problem_us[longest->problem] * (1 - 1e-9))
        rate_problem(trace, problem_calls, &row);
    else if (bytes > 0 && !row.has_other_kernels && !row.problem)
        row.rate = bytes / row.time_us / 1e3;
    if (problem_calls && grouping == GROUP_PROBLEM) {
        row.graph_calls =
            llround((double)problem_calls * (double)row.graph_calls / (double)row.calls);
        row.calls = problem_calls;
    }
    return row;
}

static int by_key_then_time(const void *left, const void *right) {
    const struct keyed_total *a = left, *b = right;
    return a->key != b->key ? ORDER_OF(a->key, b->key)
                            : ORDER_OF(b->total->time_us, a->total->time_us);
}

static int longest_first(const void *left, const void *right) {
    const struct trace_row *a = left, *b = right;
    return a->time_us != b->time_us ? ORDER_OF(b->time_us, a->time_us) : ORDER_OF(a->key, b->key);
}

struct trace_rows trace_rows_of(const struct trace *trace, enum trace_grouping grouping) {
    SCOPED_VEC(keyed_totals VEC_OF(struct keyed_total)) keyed = {0};
    struct trace_rows rows = {0};
    SCOPED_PTR double *problem_us = xcalloc(trace->problems.count + 1, sizeof *problem_us);
    double all_us = trace_time_us(trace);
    for (size_t i = 0; i < trace->totals.count; i++) {
        const struct trace_total *total = &trace->totals.items[i];
        problem_us[total->problem] += total->time_us;
        VEC_PUSH(&keyed, (struct keyed_total){trace_row_key(total, grouping), total});
    }
    VEC_SORT(&keyed, by_key_then_time);
    for (size_t first = 0, end = 0; first < keyed.count; first = end) {
        while (end < keyed.count && keyed.items[end].key == keyed.items[first].key)
            end++;
        struct trace_row row =
            row_of(trace, grouping, problem_us, keyed.items + first, keyed.items + end);
        row.share = all_us > 0 ? row.time_us / all_us : 0;
        VEC_PUSH(&rows, row);
    }
    VEC_SORT(&rows, longest_first);
    return rows;
}

void trace_row_title(const struct trace_row *row, enum trace_grouping grouping,
                     struct strbuf *out) {
    if (grouping == GROUP_RANGE) {
        strbuf_add(out, row->range ? row->range : "outside any NVTX range");
        return;
    }
    bool has_problem = row->problem && grouping != GROUP_KERNEL;
    SCOPED_PTR char *problem = has_problem ? problem_text(row->problem, PROBLEM_BRIEF) : NULL;
    if (!problem || grouping == GROUP_BOTH)
        strbuf_printf(out, "%s%s", row->kernel->short_name, problem ? " for " : "");
    strbuf_add(out, problem ? problem : "");
}

static struct label sides_label(const int64_t sides[3]) {
    struct label label;
    TEXT_FORMAT(label.text, "%" PRId64 "x%" PRId64 "x%" PRId64, sides[0], sides[1], sides[2]);
    for (int side = 2; side && sides[side] == 1 && strchr(label.text, 'x'); side--)
        *strrchr(label.text, 'x') = '\0';
    return label;
}

struct label trace_row_shape(const struct trace_row *row) {
    struct label label = {"-"};
    if (row->kernel->kind == ACTIVITY_KERNEL)
        TEXT_FORMAT(label.text, "%s%s of %s", row->shapes_vary ? "~" : "",
                    sides_label(row->longest->grid).text, sides_label(row->longest->block).text);
    return label;
}

struct label trace_row_rate(const struct trace_row *row) {
    struct label label = {"-"};
    if (isfinite(row->rate))
        TEXT_FORMAT(label.text, "%.*f %s", row->rate < 100, row->rate,
                    row->problem && problem_flops(row->problem) > 0 ? "TFLOP/s" : "GB/s");
    return label;
}
