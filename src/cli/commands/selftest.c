/* kernrank selftest: the conformance cases of engine/selftest.h, a line for each group. */
#include "engine/selftest.h"
#include "cli/printing/listing.h"
#include "cli/printing/output.h"
#include "cli/running/runner.h"

struct counts {
    size_t of[SELFTEST_FAILED + 1]; /* by verdict */
};

struct selftest_state {
    struct place place;
    size_t group, task;
    struct counts in_group, in_all;
};

static void add_counts(const struct counts *counts, struct strbuf *out) {
    strbuf_printf(out, "%zu passed, %zu failed, %zu skipped\n", counts->of[SELFTEST_PASSED],
                  counts->of[SELFTEST_FAILED], counts->of[SELFTEST_SKIPPED]);
}

static void judge_case(struct selftest_state *state, const struct ranking *ranking,
                       struct strbuf *out) {
    struct error why;
    enum selftest_verdict verdict = selftest_judge(ranking, &why);
    state->in_group.of[verdict]++;
    state->in_all.of[verdict]++;
    if (verdict == SELFTEST_PASSED)
        return;
    char *problem = problem_text(&ranking->problem, PROBLEM_BRIEF | PROBLEM_LABELLED);
    listing_add_note(FORMAT_TABLE, out, "  %s %s: %s",
                     verdict == SELFTEST_FAILED ? "FAILED" : "skipped", problem, why.text);
    free(problem);
}

static void run_group(struct runner *runner, struct selftest_state *state, struct job *job) {
    struct strbuf out = {0};
    const struct strings *kernels = &runner->options->kernel_paths;
    for (size_t i = 0; i < kernels->count; i++)
        strings_add(&job->kernel_paths, kernels->items[i]);
    while (!runner->failure && state->task < job->tasks.count) {
        struct task task = job->tasks.items[state->task];
        job->tasks.items[state->task] = (struct task){0};
        const struct ranking *ranking = runner_race(runner, job, task);
        if (!ranking)
            break;
        judge_case(state, ranking, &out);
        state->task++;
        runner_advance(runner, &out);
    }
    if (!runner->failure) {
        strbuf_printf(&out, "%s: ", selftest_group_name(state->group));
        add_counts(&state->in_group, &out);
        output_write(&out);
    }
    strbuf_free(&out);
}

static void run_groups(struct runner *runner, struct selftest_state *state,
                       struct device_info device) {
    const struct options *options = runner->options;
    for (size_t group = 0; group < selftest_group_count(); group++) {
        struct job job = selftest_job(group, &options->settings, &device, options->quick);
        runner->total += job.tasks.count;
        job_free(&job);
    }
    for (; !runner->failure && state->group < selftest_group_count(); state->group++) {
        struct job job = selftest_job(state->group, &options->settings, &device, options->quick);
        run_group(runner, state, &job);
        job_free(&job);
        state->task = 0;
        state->in_group = (struct counts){0};
    }
    struct strbuf out = {0};
    if (!runner->failure)
        add_counts(&state->in_all, &out);
    output_write(&out);
    strbuf_free(&out);
}

int command_selftest(const struct options *options) {
    struct selftest_state state = {0};
    struct runner runner;
    const struct device_info *device = runner_open(&runner, options, &state.place, sizeof state)
                                           ? runner_device(&runner, &options->settings)
                                           : NULL;
    if (device)
        run_groups(&runner, &state, *device);
    return runner_close(&runner, state.in_all.of[SELFTEST_FAILED] ? EXIT_FINDING : EXIT_DONE);
}
