/* Where a program's GPU time went: what `top` shows, saves and compares. */
#ifndef KERNRANK_TOP_TRACE_H
#define KERNRANK_TOP_TRACE_H

#include "problem/problem.h"

extern const struct choice activity_kinds[]; /* enum activity_kind of trace/table.h */

/* A kernel, or a kind of copy or memset. */
struct trace_kernel {
    char *name;       /* demangled */
    char *short_name; /* neither is sure to be printable */
    int kind;
};

/* Of one kernel, as it was launched for one problem in one NVTX range. */
struct trace_total {
    int64_t kernel, problem, range; /* positions in the trace, plus 1; 0 for none */
    int64_t calls, graph_calls;     /* the latter are among the former */
    int64_t problem_calls;          /* those calls of the problem that began with this kernel */
    int64_t bytes;                  /* of copies and memsets */
    double time_us;
    int64_t grid[3], block[3], registers, shared_bytes; /* of the latest launch */
    bool shapes_vary;
};

/* The first GPU that the program used. Unknown figures are 0. */
struct trace_gpu {
    char name[96];
    int64_t arch, sm_count, clock_khz, memory_bytes_per_s;
};

/* All zeros is an empty one. While a program runs, its kernels, problems and ranges are only added
 * to, so their positions last. */
struct trace {
    char *command; /* as a shell would take it; may be NULL */
    struct trace_gpu gpu;
    struct trace_kernels VEC_OF(struct trace_kernel) kernels;
    struct problems problems;
    struct strings ranges;
    struct trace_totals VEC_OF(struct trace_total) totals;
    /* From the GPU's first work, or from the last reset, until now or the program's last work. */
    double elapsed_us, busy_us;
    /* The share of the time that the GPU was busy, in equal steps over the elapsed time. */
    struct trace_shares VEC_OF(double) busy;
    struct strings remarks; /* on what is missing from it */
};

void trace_free(struct trace *trace);
/* The sum over all kernels, copies and memsets, which passes `busy_us` where they overlap. */
double trace_time_us(const struct trace *trace);
/* The part of that which is of any problem, and so can be tuned. */
double trace_tunable_us(const struct trace *trace);
/* Appends its problems that ran, each with its count and program_us. */
void trace_problems(const struct trace *trace, struct problems *problems);

/* Whether the path is a plain file that begins as a saved trace does. */
bool trace_recognises(const char *path);
/* Into an empty trace, which is to be freed whether or not this succeeds. */
bool trace_load(const char *path, struct trace *trace, struct error *error);
bool trace_save(const char *path, const struct trace *trace, struct error *error);

#endif
