/* The rows of a trace under one grouping. */
#ifndef KERNRANK_TOP_ROWS_H
#define KERNRANK_TOP_ROWS_H

#include "top/trace.h"

enum trace_grouping {
    GROUP_PROBLEM, /* a row for each problem, and for each kernel of no problem */
    GROUP_KERNEL,
    GROUP_RANGE, /* with one row for all that is in no range */
    GROUP_BOTH,  /* a row for each pair of kernel and problem */
};
extern const struct choice trace_groupings[];

/* It points into the trace, and lasts until that changes. Unknown reals are NAN. */
struct trace_row {
    uint64_t key;                      /* stays the same while the program runs */
    const struct trace_total *longest; /* of its totals */
    const struct trace_kernel *kernel; /* that one's */
    const struct problem *problem;     /* NULL unless all its time is of one */
    const char *range;                 /* likewise */
    bool has_other_kernels, shapes_vary;
    int64_t calls, graph_calls; /* those of the problem in a problem's row; otherwise launches */
    double time_us, share;
    double problem_us; /* the part of the time that is of any problem, and so can be tuned */
    /* Of a row that is all of a problem: as column_rate gives it; the share of the GPU's nominal
     * limit; and the time that reaching the limit would save. A copy or memset has a rate in GB/s.
     */
    double rate, limit_share, headroom_us;
};
struct trace_rows VEC_OF(struct trace_row);

/* The longest first. */
struct trace_rows trace_rows_of(const struct trace *trace, enum trace_grouping grouping);
/* The key of the row that the total belongs to. */
uint64_t trace_row_key(const struct trace_total *total, enum trace_grouping grouping);
/* Appends what names the row: its range, its problem or its kernel. It may not be printable. */
void trace_row_title(const struct trace_row *row, enum trace_grouping grouping, struct strbuf *out);
/* As "132x1x2 of 256", with a "~" before it if the row has other shapes too; "-" for a copy. */
struct label trace_row_shape(const struct trace_row *row);
/* As "612 TFLOP/s"; "-" if it is unknown. */
struct label trace_row_rate(const struct trace_row *row);

#endif
