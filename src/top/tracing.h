/* kernrank's side of tracing a command: the files and variables that the command needs, and its
 * trace so far. The caller starts the command. */
#ifndef KERNRANK_TOP_TRACING_H
#define KERNRANK_TOP_TRACING_H

#include "base/strmap.h"
#include "preload/exchange_file.h"
#include "preload/trace_file.h"
#include "top/trace.h"

/* All zeros is a closed one. */
struct tracing {
    struct trace trace;
    struct exchange_file
        exchange; /* by which libkernrank sees the command's calls; it has no winners */
    struct trace_file *file;
    char *path; /* of that file; NULL if the command is not traced */
    struct known_totals VEC_OF(struct known_total) known; /* as the table numbers them, plus 1 */
    struct strmap kernels, problems, ranges;              /* their positions in the trace */
    int64_t since_us, busy_before_us, seen_until_us;
    struct VEC_OF(struct pause) pauses;
    const char *cublas_version, *cublas_path; /* the command's, as "13.1.0"; NULL if it used none */
};

/* If a trace is not wanted, or cannot be had, it stays empty and only the exchange is in use; a
 * remark then gives the cause. Close it whether or not this succeeds. */
bool tracing_open(struct tracing *tracing, char *const *command, bool is_wanted,
                  struct error *error);
/* NAME=VALUE of the variables that the command needs. */
struct strings tracing_settings(const struct tracing *tracing);
/* Brings the trace up to date. It lags behind the GPU by a few tenths of a second. */
void tracing_update(struct tracing *tracing, bool has_ended);
/* Whether the GPU has done more for the command since the last update. */
bool tracing_has_later_work(const struct tracing *tracing);
/* Forgets the time and the calls so far. */
void tracing_reset(struct tracing *tracing);
/* Begins or ends a time in which the command is stopped, which is left out of the elapsed time. */
void tracing_pause(struct tracing *tracing, bool is_paused);
/* Makes later races use the command's cuBLAS, since `apply` takes no winner from another. */
bool tracing_use_its_cublas(const struct tracing *tracing, struct error *error);
/* Appends a line that names that cuBLAS, if there is one. */
void tracing_name_its_cublas(const struct tracing *tracing, struct strings *lines);
void tracing_close(struct tracing *tracing);

#endif
