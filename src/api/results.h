/* Results that were loaded, or are those of the command that started this process. */
#ifndef KERNRANK_API_RESULTS_H
#define KERNRANK_API_RESULTS_H

#include "api/message.h"
#include "api/tracer.h"
#include "preload/library/mapping.h"

struct kernrank_results {
    atomic_int users; /* the caller and its plans; kernrank_results_free takes one away */
    enum kernrank_mode mode;
    struct mapping mapping;
    char *notices;
    struct process_tracer tracer;
    /* What the names of declared operations stand for here, whatever other results say. */
    struct VEC_OF(const struct operation *) operations;
};

/* As problem_parse. */
bool results_parse_problem(const kernrank_results *results, const char *line,
                           struct problem *problem, struct error *error);

#endif
