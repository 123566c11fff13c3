#include "engine/probe.h"

#include "engine/provider_search.h"
#include "engine/race.h"
#include "engine/search.h"

#define WORTH_ADVISING 1.2
enum { PROBE_ROUNDS = 2 };

/* The best time of another problem's baselines, and of `also` if that is not NULL; or NAN. */
static double probe_us(const struct problem_run *main, const struct problem *problem,
                       const char *also) {
    struct task task = {*problem, .only = true, .crashed = main->task->crashed};
    struct error ignored;
    double best_us = (double)NAN;
    if (also)
        strings_add(&task.candidates, also);
    struct problem_run probe = problem_run_new(main->session, &task);
    probe.silent = true;
    probe.checks = false;
    if (operands_open(&probe.operands, false, &ignored)) {
        operands_fill(&probe.operands);
        provider_searches_open(&probe);
        struct trials trials = search_opening(&probe);
        trials_try(&probe, &trials, 0);
        SCOPED_VEC(candidate_runs) candidates = provider_searches_leaders(&probe);
        for (int i = 0;
             i < PROBE_ROUNDS && problem_run_elapsed_s(&probe) < ADVICE_SHARE * probe.budget_s; i++)
            race_round(&probe, &candidates);
        for (size_t i = 0; i < candidates.count; i++)
            best_us = fmin(best_us, candidates.items[i]->row.time_us);
    }
    provider_searches_close(&probe);
    operands_close(&probe.operands);
    strings_free(&task.candidates);
    return problem_run_abandoned(main) ? (double)NAN : best_us; /* a call cut short looks fast */
}

static bool has_time_for_probe(const struct problem_run *run, double call_us) {
    return !problem_run_abandoned(run) && !run->reporter->flags->wrapping_up &&
           !run->probes_crash &&
           problem_run_elapsed_s(run) + 8e-6 * call_us < (1 + MOST_OVERRUN) * run->budget_s;
}

void probe_advice(struct problem_run *run, double baseline_us) {
    const struct problem *problem = &run->task->problem;
    struct variant variants[MAX_VARIANTS];
    int count = problem->operation->variants ? problem->operation->variants(problem, variants) : 0;
    for (int i = 0; i < count && has_time_for_probe(run, baseline_us); i++) {
        struct advice advice = {.time_us = probe_us(run, &variants[i].problem, NULL)};
        advice.speedup = baseline_us / advice.time_us;
        if (!(advice.speedup >= WORTH_ADVISING))
            continue;
        TEXT_COPY(advice.change, variants[i].change);
        advice.problem = problem_text(&variants[i].problem, PROBLEM_CANONICAL);
        VEC_PUSH(&run->summary.advice, advice);
    }
}

void probe_peak(struct problem_run *run, const char *winner) {
    const struct problem *problem = &run->task->problem;
    struct device_session *session = run->session;
    struct problem peak;
    if (!problem->operation->peak || !session->device->peak_size ||
        !problem->operation->peak(problem, session->device->peak_size, &peak))
        return;
    SCOPED_PTR char *key = problem_text(&peak, PROBLEM_CANONICAL);
    size_t mflops = 0;
    if (!strmap_get(&session->peaks, key, &mflops) && has_time_for_probe(run, 0)) {
        mflops = (size_t)fmax(problem_flops(&peak) / probe_us(run, &peak, winner), 0);
        if (mflops)
            strmap_put(&session->peaks, key, mflops);
    }
    run->summary.peak_flops = mflops ? (double)mflops * 1e6 : (double)NAN;
}
