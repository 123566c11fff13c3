#include "engine/trials.h"

#include "base/clock.h"
#include "engine/candidate_run.h"
#include "engine/examine.h"
#include "engine/provider_search.h"
#include "engine/race.h"

enum { KEPT_PER_PROVIDER = 16 };
#define CHEAP_CALL_SHARE 0.001 /* of the budget */

static bool same_launches(const struct launches *a, const struct launches *b) {
    bool same = a->count == b->count && a->count > 0;
    for (size_t i = 0; same && i < a->count; i++) {
        const struct launch *x = &a->items[i], *y = &b->items[i];
        same = !strcmp(x->name, y->name) && !memcmp(x->grid, y->grid, sizeof x->grid) &&
               !memcmp(x->block, y->block, sizeof x->block);
    }
    return same;
}

/* Whether the candidate became an alias of an earlier one. */
static bool fold_into_twin(struct candidate_run *candidate) {
    const struct candidate_runs *kept = &candidate->search->kept;
    for (size_t i = 0; i < kept->count; i++) {
        struct candidate_run *twin = kept->items[i];
        if (!twin->prepared.folds || !same_launches(&twin->row.launches, &candidate->row.launches))
            continue;
        SCOPED_PTR char *earlier = twin->row.folded;
        twin->row.folded = xasprintf("%s%s%s", earlier ? earlier : "", earlier ? "," : "",
                                     candidate_config(candidate));
        twin->unsaved = true;
        return true;
    }
    return false;
}

static void keep_if_fast(struct problem_run *run, struct candidate_run *candidate) {
    struct candidate_runs *kept = &candidate->search->kept;
    VEC_PUSH(kept, candidate);
    candidates_sort(kept);
    for (size_t i = kept->count; i-- > 0;) {
        struct candidate_run *last = kept->items[i];
        if (candidate_is_sound(last) &&
            (i < KEPT_PER_PROVIDER || last->is_required || last->is_seed))
            continue;
        VEC_REMOVE(kept, i);
        candidate_retire(run, last);
    }
}

/* Until it has been examined, which may never happen, the row must not read as ok. */
static void report_unexamined(struct problem_run *run, const struct candidate_run *candidate) {
    struct row row = candidate->row;
    row.status = STATUS_UNVERIFIED;
    row.reason = (char *)"not yet checked on the designed inputs";
    if (!problem_run_abandoned(run))
        problem_run_emit_row(run, &row, true);
}

/* Those that must be examined before they count are left in `waiting`. */
static void try_candidate(struct problem_run *run, struct candidate_run *candidate,
                          struct candidate_runs *waiting) {
    const struct settings *settings = run->settings;
    candidate->search->tried++;
    run->tried += candidate->search->provider->kind != PROVIDER_FLOOR;
    if (candidate_is_sound(candidate) && candidate->prepared.folds && !candidate->is_required &&
        settings->mode != MODE_CHECK) {
        race_trace_launches(run, candidate);
        if (fold_into_twin(candidate)) {
            candidate->unsaved = false;
            candidate_retire(run, candidate);
            return;
        }
    }
    if (candidate_is_sound(candidate) && !candidate_is_default(candidate) &&
        run->task->depth != DEPTH_QUICK)
        operands_complete_reference(&run->operands);
    if (candidate_is_sound(candidate)) {
        candidate_try(run, candidate);
        race_take_first_call(run, candidate);
    }
    if (candidate_is_sound(candidate) &&
        (settings->mode == MODE_CHECK || settings->exclude & TRAIT_NONDETERMINISTIC))
        candidate_check(run, candidate, POISON_LARGE);
    if (candidate_is_sound(candidate) && settings->mode != MODE_CHECK)
        race_screen(run, candidate, provider_searches_best_us(run));
    if (candidate->prepared.only_as_twin && candidate->row.status <= STATUS_WRONG)
        candidate_reject(candidate, STATUS_UNSUPPORTED, candidate->prepared.only_as_twin);
    if ((candidate_is_users(candidate) || settings->mode == MODE_CHECK) &&
        examine_is_due(run, candidate)) {
        report_unexamined(run, candidate);
        VEC_PUSH(waiting, candidate);
        return;
    }
    candidate_report(run, candidate, true);
    keep_if_fast(run, candidate);
}

/* They are examined together, so that each input is made once. */
static void examine_waiting(struct problem_run *run, struct candidate_runs *waiting) {
    examine(run, waiting);
    race_against_floor(run, waiting);
    for (size_t i = 0; i < waiting->count; i++) {
        candidate_report(run, waiting->items[i], true);
        keep_if_fast(run, waiting->items[i]);
    }
    VEC_FREE(waiting);
}

/* Past the budget, a provider still shows one candidate, and seeds run, if that costs little. */
static bool runs_past_budget(const struct problem_run *run, const struct candidate_run *candidate) {
    bool cheap_seed = candidate->is_seed &&
                      provider_searches_best_us(run) * 1e-6 < CHEAP_CALL_SHARE * run->budget_s;
    bool is_first =
        !candidate->search->tried &&
        (!provider_searches_are_slow(run) || provider_search_was_asked_for(run, candidate->search));
    return candidate->is_required ||
           ((is_first || cheap_seed) && !run->reporter->flags->wrapping_up);
}

/* A long wait for users' kernels counts as a usual one, which still bounds the number of batches.
 * Returns the time that is given back. */
static double prepare_all(struct problem_run *run, struct trials *trials,
                          struct candidate_runs *candidates) {
    double waited_s = 0;
    for (size_t i = 0; i < trials->count; i++) {
        const struct trial *trial = &trials->items[i];
        const struct provider *provider = trial->search->provider;
        double start_s = clock_now_s();
        if (provider->ops->request || provider->user_file)
            problem_run_compiling(run, provider);
        if (!problem_run_abandoned(run)) {
            struct candidate_run *candidate = candidate_prepare(run, trial->search, trial->config);
            candidate->row.baseline = trial->baseline;
            candidate->is_required = trial->is_required;
            VEC_PUSH(candidates, candidate);
        }
        waited_s += provider->user_file ? clock_now_s() - start_s : 0;
        free(trial->config);
    }
    VEC_FREE(trials);
    double excused_s = waited_s > LONG_COMPILING_S ? waited_s - USUAL_COMPILING_S : 0;
    if (excused_s > 0)
        problem_run_excuse(run, excused_s);
    return excused_s;
}

void trials_try(struct problem_run *run, struct trials *trials, double until_s) {
    /* All are prepared before any is timed, so that no compiler runs beside the timer. */
    SCOPED_VEC(candidate_runs) candidates = {0};
    struct candidate_runs waiting = {0};
    double start_s = clock_now_s(), excused_s = prepare_all(run, trials, &candidates);
    start_s += excused_s;
    until_s += excused_s;
    if (run->task->depth == DEPTH_QUICK && run->task->only) {
        race_checked_round(run, &candidates);
        for (size_t i = 0; i < candidates.count; i++)
            keep_if_fast(run, candidates.items[i]);
        return;
    }
    /* Trying a kernel takes a hundredth of the time to compile it, which would otherwise be lost.
     */
    if (!provider_searches_are_slow(run))
        until_s = fmax(until_s, clock_now_s() + (clock_now_s() - start_s) / 8);
    for (size_t i = 0; i < candidates.count; i++) {
        struct candidate_run *candidate = candidates.items[i];
        if (problem_run_abandoned(run) ||
            (!runs_past_budget(run, candidate) && problem_run_is_over(run, until_s))) {
            candidate->unsaved = false;
            candidate_retire(run, candidate);
            continue;
        }
        size_t waited = waiting.count;
        try_candidate(run, candidate, &waiting);
        if (waiting.count > waited)
            until_s -= examine_candidate_s(run, candidate);
        problem_run_progress(run, PHASE_SEARCHING);
    }
    examine_waiting(run, &waiting);
}
