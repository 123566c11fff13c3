/* kernrank selftest: the conformance cases of engine/selftest.h, a line for each group. */
#include "engine/selftest.h"
#include "cli/commands/commands.h"
#include "cli/printing/listing.h"
#include "cli/running/runner.h"

struct counts {
    size_t of[SELFTEST_FAILED + 1]; /* by verdict */
};

static void add_counts(const struct counts *counts, struct strbuf *out) {
    strbuf_printf(out, "%zu passed, %zu failed, %zu skipped\n", counts->of[SELFTEST_PASSED],
                  counts->of[SELFTEST_FAILED], counts->of[SELFTEST_SKIPPED]);
}

static void judge_case(const struct ranking *ranking, struct counts *counts, struct strbuf *out) {
    struct error why;
    enum selftest_verdict verdict = selftest_judge(ranking, &why);
    counts->of[verdict]++;
    if (verdict == SELFTEST_PASSED)
        return;
    char *problem = problem_text(&ranking->problem, PROBLEM_BRIEF | PROBLEM_LABELLED);
    listing_add_note(FORMAT_TABLE, out, "  %s %s: %s",
                     verdict == SELFTEST_FAILED ? "FAILED" : "skipped", problem, why.text);
    free(problem);
}

static void run_group(struct runner *runner, const char *name, struct job *job,
                      struct counts *in_all) {
    struct strbuf out = {0};
    struct counts counts = {0};
    const struct strings *kernels = &runner->options->kernel_paths;
    for (size_t i = 0; i < kernels->count; i++)
        strings_add(&job->kernel_paths, kernels->items[i]);
    for (size_t i = 0; !runner->failure && i < job->tasks.count; i++) {
        struct task task = job->tasks.items[i];
        job->tasks.items[i] = (struct task){0};
        const struct ranking *ranking = runner_race(runner, job, task);
        if (!ranking)
            break;
        judge_case(ranking, &counts, &out);
        runner_advance(runner, &out);
    }
    for (size_t verdict = 0; verdict < COUNT_OF(counts.of); verdict++)
        in_all->of[verdict] += counts.of[verdict];
    if (!runner->failure) {
        strbuf_printf(&out, "%s: ", name);
        add_counts(&counts, &out);
        output_write(&out);
    }
    strbuf_free(&out);
}

static void run_groups(struct runner *runner, struct device_info device, struct counts *counts) {
    const struct options *options = runner->options;
    struct selftest_groups groups = selftest_groups();
    for (size_t group = 0; group < groups.count; group++) {
        struct job job =
            selftest_job(groups.items[group], &options->settings, &device, options->quick);
        runner->total += job.tasks.count;
        job_free(&job);
    }
    for (size_t group = 0; !runner->failure && group < groups.count; group++) {
        struct job job =
            selftest_job(groups.items[group], &options->settings, &device, options->quick);
        run_group(runner, groups.items[group]->name, &job, counts);
        job_free(&job);
    }
    VEC_FREE(&groups);
    struct strbuf out = {0};
    if (!runner->failure)
        add_counts(counts, &out);
    output_write(&out);
    strbuf_free(&out);
}

int command_selftest(const struct options *options) {
    struct counts counts = {0};
    struct runner runner;
    const struct device_info *device =
        runner_open(&runner, options) ? runner_device(&runner, &options->settings) : NULL;
    if (device)
        run_groups(&runner, *device, &counts);
    return runner_close(&runner, counts.of[SELFTEST_FAILED] ? EXIT_FINDING : EXIT_DONE);
}
