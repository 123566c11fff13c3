/* kernrank selftest: the conformance cases of engine/selftest.h, a line for each group. */
#include "engine/selftest.h"
#include "cli/commands/commands.h"
#include "cli/printing/listing.h"
#include "cli/running/runner.h"

struct counts {
    size_t of[SELFTEST_FAILED + 1]; /* by verdict */
};

static void print_counts(const struct counts *counts) {
    output_printf("%zu passed, %zu failed, %zu skipped\n", counts->of[SELFTEST_PASSED],
                  counts->of[SELFTEST_FAILED], counts->of[SELFTEST_SKIPPED]);
    output_flush();
}

static enum selftest_verdict judge_case(const struct ranking *ranking) {
    struct error why;
    enum selftest_verdict verdict = selftest_judge(ranking, &why);
    if (verdict == SELFTEST_PASSED)
        return verdict;
    SCOPED_PTR char *problem = problem_text(&ranking->problem, PROBLEM_BRIEF | PROBLEM_LABELLED);
    listing_print_note(FORMAT_TABLE, "  %s %s: %s",
                       verdict == SELFTEST_FAILED ? "FAILED" : "skipped", problem, why.text);
    return verdict;
}

static void run_group(struct runner *runner, const char *name, struct job *job,
                      struct counts *in_all) {
    struct counts counts = {0};
    for (size_t i = 0; !runner->failure && i < job->tasks.count; i++) {
        const struct ranking *ranking =
            runner_race(runner, job, (struct task){job->tasks.items[i].problem});
        if (!ranking)
            return;
        enum selftest_verdict verdict = judge_case(ranking);
        counts.of[verdict]++;
        in_all->of[verdict]++;
        runner_advance(runner);
    }
    if (!runner->failure) {
        output_printf("%s: ", name);
        print_counts(&counts);
    }
}

static void run_groups(struct runner *runner, struct device_info device, struct counts *counts) {
    const struct options *options = runner->options;
    SCOPED_VEC(selftest_groups) groups = selftest_groups();
    for (size_t group = 0; group < groups.count; group++) {
        SCOPED(job) job =
            selftest_job(groups.items[group], &options->settings, &device, options->quick);
        runner->total += job.tasks.count;
    }
    for (size_t group = 0; !runner->failure && group < groups.count; group++) {
        SCOPED(job) job =
            selftest_job(groups.items[group], &options->settings, &device, options->quick);
        run_group(runner, groups.items[group]->name, &job, counts);
    }
    if (!runner->failure)
        print_counts(counts);
}

int command_selftest(struct options *options) {
    struct counts counts = {0};
    struct runner runner;
    const struct device_info *device =
        runner_open(&runner, options) ? runner_device(&runner, &options->settings) : NULL;
    if (device)
        run_groups(&runner, *device, &counts);
    return runner_close(&runner, counts.of[SELFTEST_FAILED] ? EXIT_FINDING : EXIT_DONE);
}
