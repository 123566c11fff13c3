#include "engine/examine.h"

#include "base/clock.h"
#include "engine/candidate_run.h"

enum { TIMED_INPUTS = 3, PLACES = 256 };
/* Of the budget, for drawing DATA_ANYWHERE again: to make the inputs, and for one candidate's
 * calls. A run that only checks has the host's clock alone, which counts waits for a shared GPU, so
 * there a user's kernel gets more. */
#define DRAWS_SHARE 0.03
#define DRAWN_CALLS_SHARE 0.003
#define CHECKED_CALLS_SHARE 0.2
#define CPU_SHARE 0.1 /* of the budget */
/* A call on a new input may take this much longer than one on the last call's. */
#define NEW_INPUT_FACTOR 1.25
#define NEW_INPUT_SLACK_US 2

static unsigned designed_inputs(const struct problem_run *run) {
    const struct problem *problem = &run->task->problem;
    return problem->operation->designed_inputs(problem);
}

/* An extreme tests one place in each row. With few rows it is planted again, until it has been at
 * PLACES places or the time is up. */
static int extra_draws(const struct problem_run *run) {
    const struct tensor *input = &run->operands.workload.tensors[0];
    if (!(designed_inputs(run) & DATA_BIT(ANYWHERE)))
        return 0;
    double terms = (double)input->fill.rows.terms;
    double wanted = fmin(PLACES, 4 * terms) * terms / (double)layout_elements(&input->layout);
    double draw_s = operands_input_s(&run->operands) + 1e-3; /* with judging the answers */
    return (int)fmin(wanted, DRAWS_SHARE * run->budget_s / draw_s);
}

static double call_s(const struct problem_run *run, const struct candidate_run *candidate) {
    return (candidate_expected_us(candidate) + run->timing_overhead_us) * 1e-6;
}

static int extra_draws_for(const struct problem_run *run, const struct candidate_run *candidate) {
    bool is_checked = candidate_is_users(candidate) && run->settings->mode == MODE_CHECK;
    double room_s = (is_checked ? CHECKED_CALLS_SHARE : DRAWN_CALLS_SHARE) * run->budget_s;
    return (int)fmin(extra_draws(run), room_s * 1e6 / candidate_expected_us(candidate));
}

static double all_inputs_s(const struct problem_run *run) {
    return (__builtin_popcount(designed_inputs(run)) + extra_draws(run)) *
           operands_input_s(&run->operands);
}

static double reference_terms(const struct problem *problem) {
    struct maths maths;
    double terms = 0;
    problem->operation->maths(problem, &maths);
    for (int i = 0; i < maths.pass_count; i++)
        terms += (double)maths.passes[i].elements * (double)maths.passes[i].terms;
    return terms;
}

/* The CPU races only kernrank's own loops, and takes seconds over a large input. */
static bool examines(const struct problem_run *run) {
    const struct problem *problem = &run->task->problem;
    double term_s = __builtin_popcount(designed_inputs(run)) / run->device->quick_terms * 1e-3;
    return run->checks && run->task->depth != DEPTH_QUICK &&
           (!device_is_cpu(&run->device->info) ||
            fmax(all_inputs_s(run) + term_s * problem_flops(problem),
                 term_s * reference_terms(problem)) < CPU_SHARE * run->budget_s);
}

bool examine_is_due(const struct problem_run *run, const struct candidate_run *candidate) {
    return candidate_is_sound(candidate) && !candidate->examined &&
           candidate->search->provider->kind != PROVIDER_FLOOR && examines(run) &&
           !(candidate_is_default(candidate) && candidate_is_long(run, candidate) &&
             run->settings->mode != MODE_CHECK);
}

double examine_inputs_s(const struct problem_run *run) {
    return examines(run) ? all_inputs_s(run) : 0;
}

double examine_candidate_s(const struct problem_run *run, const struct candidate_run *candidate) {
    if (!examine_is_due(run, candidate))
        return 0;
    int calls = __builtin_popcount(designed_inputs(run)) + extra_draws_for(run, candidate);
    return (calls + (candidate_is_users(candidate) ? 2 * TIMED_INPUTS : 0)) *
           call_s(run, candidate);
}

static bool takes(const struct problem_run *run, const struct candidate_run *candidate,
                  enum data_kind data) {
    /* A declared operation may have indices first, and NaN in a later input. */
    bool is_whole = !run->task->problem.operation->declaration &&
                    dtype_is_integer(run->operands.workload.tensors[0].dtype);
    bool finite = !(DATA_NOT_FINITE >> data & 1) || is_whole;
    return examine_is_due(run, candidate) && !problem_run_abandoned(run) &&
           (finite || !(candidate->row.traits & TRAIT_FINITE));
}

/* The median time of a call on each input in turn. Outputs and workspace stay as each call
 * left them, as they would in a program. */
static double time_on(struct problem_run *run, struct candidate_run *candidate,
                      const enum data_kind *inputs) {
    SCOPED_VEC(timings) timings = {0};
    SCOPED_VEC(samples) times = {0};
    for (int i = 0; i < TIMED_INPUTS && candidate_is_sound(candidate); i++) {
        operands_fill_designed(&run->operands, inputs[i]);
        candidate_time(run, candidate, 1, CALLS_PLAIN);
    }
    run->device->ops->collect(run->device, &timings);
    for (size_t i = 0; i < timings.count; i++) {
        if (timings.items[i].time_us > 0)
            VEC_PUSH(&times, timings.items[i].time_us);
        launches_free(&timings.items[i].launches);
    }
    return samples_estimate(&times).median;
}

/* A kernel that keeps something from its last call is wrong here, or else slower. */
static void change_inputs_under(struct problem_run *run, struct candidate_run *candidate) {
    static const enum data_kind repeated[TIMED_INPUTS] = {DATA_RANDOM, DATA_RANDOM, DATA_RANDOM};
    static const enum data_kind changing[TIMED_INPUTS] = {DATA_EXACT, DATA_RANDOM, DATA_CHANGED};
    double repeated_us = 0, changing_us = 0;
    bool slower = true;
    for (int attempt = 0; attempt < 2 && slower && candidate_is_sound(candidate); attempt++) {
        operands_poison(&run->operands, POISON_LARGE, candidate->prepared.workspace_bytes);
        repeated_us = time_on(run, candidate, repeated);
        changing_us = time_on(run, candidate, changing);
        candidate_judge(run, candidate, POISON_LARGE);
        slower = changing_us > NEW_INPUT_FACTOR * repeated_us + NEW_INPUT_SLACK_US;
    }
    if (slower && candidate_is_sound(candidate) && run->settings->mode != MODE_CHECK)
        candidate_mistrust(candidate,
                           "it takes %.4g us when its input is the last call's, but %.4g us "
                           "when it is new",
                           repeated_us, changing_us);
    operands_fill_designed(&run->operands, DATA_CHANGED);
}

static void examine_on(struct problem_run *run, const struct candidate_runs *candidates,
                       enum data_kind data, int draw) {
    struct checked_operands *operands = &run->operands;
    for (size_t i = 0; i < candidates->count; i++) {
        struct candidate_run *candidate = candidates->items[i];
        if (!takes(run, candidate, data) || (draw && draw > extra_draws_for(run, candidate)))
            continue;
        if (!operands->is_designed || operands->data != data || operands->draw != draw)
            operands_use_designed(operands, data, draw);
        if (data == DATA_CHANGED && candidate_is_users(candidate))
            change_inputs_under(run, candidate);
        else
            candidate_check(run, candidate, operands->poison);
    }
}

void examine(struct problem_run *run, const struct candidate_runs *candidates) {
    double start_s = clock_now_s();
    unsigned inputs = designed_inputs(run);
    for (int data = 0; data < DATA_KIND_COUNT; data++)
        if (inputs >> data & 1)
            examine_on(run, candidates, (enum data_kind)data, 0);
    for (int draw = extra_draws(run); draw > 0; draw--)
        examine_on(run, candidates, DATA_ANYWHERE, draw);
    for (size_t i = 0; i < candidates->count; i++)
        candidates->items[i]->examined = true;
    if (!run->operands.is_designed)
        return;
    struct error error;
    operands_use_main(&run->operands);
    problem_run_finish(run, &error); /* a fault here is the next call's to meet */
    run->summary.check_s = fmax(run->summary.check_s, 0) + clock_now_s() - start_s;
}
