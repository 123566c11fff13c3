#include "cli/running/recording.h"

#include <inttypes.h>

#include "cli/printing/output.h"
#include "cli/running/application.h"
#include "formats/profile.h"
#include "preload/called.h"
#include "results/columns.h"
#include "top/rows.h"

enum { LONGEST_COMMAND = 400, UNCOVERED_KERNELS = 5 };
#define NOTABLE_SHARE 0.01

static void remark(struct recording *recording, const char *verb, int64_t calls, const char *why) {
    if (calls)
        VEC_PUSH(&recording->remarks, xasprintf("%" PRId64 " call%s %s: %s", calls,
                                                calls == 1 ? " is" : "s are", verb, why));
}

/* The trace counts the calls that graphs replay, and the ledger those that the trace lost. */
static void take_times(struct recording *recording) {
    SCOPED_VEC(problems) traced = {0};
    SCOPED(strmap) places = {0};
    trace_problems(&recording->tracing.trace, &traced);
    for (size_t i = 0; i < traced.count; i++) {
        SCOPED_PTR char *key = problem_text(&traced.items[i], PROBLEM_CANONICAL);
        strmap_link(&places, key, &traced.items[i]);
    }
    for (size_t i = 0; traced.count && i < recording->problems.count; i++) {
        struct problem *problem = &recording->problems.items[i];
        SCOPED_PTR char *key = problem_text(problem, PROBLEM_CANONICAL);
        const struct problem *twin = strmap_find(&places, key);
        if (!twin)
            continue;
        recording->calls += GREATER(twin->count - problem->count, 0);
        problem->count = GREATER(problem->count, twin->count);
        problem->program_us = twin->program_us;
    }
}

static int most_uncovered_first(const void *left, const void *right) {
    const struct trace_row *a = left, *b = right;
    return ORDER_OF(b->time_us - b->problem_us, a->time_us - a->problem_us);
}

static void remark_on_coverage(struct recording *recording) {
    const struct trace *trace = &recording->tracing.trace;
    SCOPED_VEC(trace_rows) rows = trace_rows_of(trace, GROUP_KERNEL);
    double all_us = trace_time_us(trace), covered_us = trace_tunable_us(trace);
    for (size_t i = 0; i < trace->remarks.count; i++)
        strings_add(&recording->remarks, trace->remarks.items[i]);
    VEC_SORT(&rows, most_uncovered_first);
    size_t listed = 0;
    while (listed < LESSER(rows.count, UNCOVERED_KERNELS) &&
           rows.items[listed].time_us - rows.items[listed].problem_us > NOTABLE_SHARE * all_us)
        listed++;
    if (all_us > 0)
        VEC_PUSH(&recording->remarks,
                 xasprintf("the problems cover %.1f%% of the command's %s of GPU time%s",
                           100 * covered_us / all_us, time_label(all_us).text,
                           listed ? "; the largest of the rest are:" : ""));
    for (const struct trace_row *row = rows.items; listed; row++, listed--)
        VEC_PUSH(&recording->remarks,
                 xasprintf("%6.1f%%  %.100s", 100 * (row->time_us - row->problem_us) / all_us,
                           row->kernel->short_name));
}

static void gather(struct recording *recording, bool has_ended) {
    const struct exchange *exchange = recording->tracing.exchange.exchange;
    const struct ledger *ledger = &exchange->ledger;
    recording->calls = ledger_total(ledger);
    recording->problems.count = 0;
    int64_t odd = 0, varied = 0;
    for (const struct ledger_entry *entry = NULL; (entry = ledger_next(ledger, entry));) {
        struct problem problem;
        if (called_from_ledger(entry, &problem))
            VEC_PUSH(&recording->problems, problem);
        else
            odd += problem.count;
        varied += entry->scalars_vary ? problem.count : 0;
    }
    problems_merge(&recording->problems);
    tracing_update(&recording->tracing, has_ended);
    take_times(recording);
    strings_free(&recording->remarks);
    remark(recording, "written with alpha=1 beta=0", ledger->totals[VERDICT_DEVICE_SCALARS],
           verdict_text(VERDICT_DEVICE_SCALARS));
    remark(recording, "written with the alpha and beta of another", varied,
           "those vary from call to call");
    for (int verdict = FIRST_UNDESCRIBED; verdict < VERDICT_COUNT; verdict++)
        remark(recording, "left out",
               ledger->totals[verdict] + (verdict == VERDICT_ODD_LAYOUT ? odd : 0),
               verdict_text((enum verdict)verdict));
    remark(recording, "left out", ledger->totals[VERDICT_OTHER_LIBRARY], "this cuBLAS is too old");
    remark(recording, "left out", ledger->unlisted, "there are too many distinct problems");
    remark_on_coverage(recording);
}

struct watched_recording {
    struct recording *recording;
    recording_watcher *watch;
    void *context;
    int64_t progress; /* grows with each call, and with the GPU's work */
};

static void tick(void *context) {
    struct watched_recording *watched = context;
    struct recording *recording = watched->recording;
    int64_t progress = ledger_total(&recording->tracing.exchange.exchange->ledger) +
                       recording->tracing.file->table.busy_us;
    if (progress == watched->progress)
        return;
    watched->progress = progress;
    gather(recording, false);
    watched->watch(recording, watched->context);
}

bool recording_make(const struct options *options, recording_watcher *watch, void *context,
                    struct recording *recording, struct error *error) {
    struct tracing *tracing = &recording->tracing;
    recording->kernel_paths = &options->kernel_paths;
    if (!tracing_open(tracing, options->application, !options->no_trace, error))
        return false;
    tracing->exchange.exchange->itemises = true;
    SCOPED(strings) settings = tracing_settings(tracing);
    struct watched_recording watched = {recording, watch, context};
    recording->end = child_run(options->application, &settings, watch ? tick : NULL, &watched);
    gather(recording, true);
    return true;
}

void recording_explain(const struct recording *recording) {
    output_notices(&recording->remarks);
    if (!recording->calls)
        application_explain_silence(recording->end);
}

char *recording_profile(const struct recording *recording) {
    SCOPED(strings) comments = {0};
    char command[LONGEST_COMMAND];
    const char *whole = recording->tracing.trace.command;
    TEXT_COPY(command, whole);
    VEC_PUSH(&comments,
             xasprintf("The calls of: %s%s", command, strcmp(command, whole) ? "..." : ""));
    tracing_name_its_cublas(&recording->tracing, &comments);
    for (size_t i = 0; i < recording->remarks.count; i++)
        strings_add(&comments, recording->remarks.items[i]);
    SCOPED_PTR char *head = profile_text(&comments, &(struct problems){0});
    SCOPED_PTR char *body = profile_text(&(struct strings){0}, &recording->problems);
    SCOPED(strbuf) kernels = {0};
    for (size_t i = 0; i < recording->kernel_paths->count; i++)
        profile_add_kernel_line(&kernels, recording->kernel_paths->items[i], NULL);
    return xasprintf("%s%s%s", head, strbuf_text(&kernels), body);
}

void recording_free(struct recording *recording) {
    VEC_FREE(&recording->problems);
    strings_free(&recording->remarks);
    tracing_close(&recording->tracing);
}
