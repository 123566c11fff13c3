#include "engine/search.h"

#include "base/clock.h"
#include "base/cores.h"
#include "base/integer.h"
#include "engine/candidate_run.h"
#include "engine/examine.h"
#include "engine/provider_search.h"
#include "engine/race.h"

enum {
    KEPT_PER_PROVIDER = 16,

    LIBRARY_BATCH = 24,
    FIRST_GUESSES = 4, /* of each provider that compiles */
    FLOOR_ROUNDS = 4,
    NEWCOMER_CALLS = 10, /* to be checked, timed and examined */
};
#define USUAL_COMPILING_S 0.4 /* for a batch */
#define LONG_COMPILING_S 0.8
#define SHARE_WITHOUT_COMPILING 0.35
#define CLEAR_GAIN 1.1
#define SHARE_OF_LONE_BATCH 0.5 /* of the time of a batch that fills every core */
#define FADING 0.97
#define FLOOR_BUDGET_S 1.0
#define CHEAP_CALL_SHARE 0.001 /* of the budget */

static void add_trials(struct trials *trials, struct provider_search *search,
                       struct proposals *proposals, bool is_required) {
    for (size_t i = 0; i < proposals->configs.count; i++) {
        char *config = proposals->configs.items[i];
        VEC_PUSH(trials, (struct trial){search, config, proposals->round == 0, is_required});
        if (search->provider->ops->request)
            search->provider->ops->request(search->state, config);
    }
    VEC_FREE(&proposals->configs);
}

static void add_seeds(const struct problem_run *run, struct provider_search *search,
                      struct trials *trials) {
    struct proposals seeds = {.round = 1, .seen = &search->seen};
    for (size_t i = 0; i < run->task->seeds.count; i++)
        if (provider_searches_find(run, run->task->seeds.items[i]) == search)
            proposals_add(&seeds, strchr(run->task->seeds.items[i], ':') + 1);
    add_trials(trials, search, &seeds, false);
}

static void ask(const struct problem_run *run, struct provider_search *search, size_t wanted,
                struct trials *trials) {
    SCOPED(strings) leaders = {0};
    size_t earlier_count = trials->count;
    if (search->round == 1)
        add_seeds(run, search, trials);
    candidates_sort(&search->kept);
    for (size_t i = 0; i < search->kept.count; i++)
        if (candidate_is_sound(search->kept.items[i]))
            strings_add(&leaders, candidate_config(search->kept.items[i]));
    size_t limit = run->job->candidate_limit;
    if (limit)
        wanted = LESSER(wanted, limit - LESSER(limit, (size_t)search->tried));
    struct proposals proposals = {search->round++, wanted, &leaders, &search->seen};
    problem_run_suspect_provider(run, search->provider);
    if (wanted || proposals.round == 0)
        search->provider->ops->propose(search->state, &proposals);
    problem_run_clear_suspect(run);
    if (proposals.round > 0 && !proposals.configs.count && trials->count == earlier_count)
        search->has_more = false;
    add_trials(trials, search, &proposals, proposals.round == 0);
}

static double provider_best_us(const struct provider_search *search) {
    double best_us = HUGE_VAL;
    for (size_t i = 0; i < search->kept.count; i++)
        if (row_is_timed(&search->kept.items[i]->row))
            best_us = fmin(best_us, search->kept.items[i]->row.time_us);
    return best_us;
}

static double overall_best_us(const struct problem_run *run) {
    double best_us = HUGE_VAL;
    for (size_t i = 0; i < run->searches.count; i++)
        if (run->searches.items[i]->provider->kind != PROVIDER_FLOOR)
            best_us = fmin(best_us, provider_best_us(run->searches.items[i]));
    return best_us;
}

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
        race_screen(run, candidate, overall_best_us(run));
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

static bool is_over(const struct problem_run *run, double until_s) {
    return problem_run_abandoned(run) || run->reporter->flags->wrapping_up ||
           clock_now_s() > until_s;
}

static bool calls_are_long(const struct problem_run *run) {
    double best_us = overall_best_us(run);
    return isfinite(best_us) && problem_run_finds_long(run, best_us);
}

/* The user named it or has no other use of the ranking, and would rather wait than see nothing. */
static bool was_asked_for(const struct problem_run *run, const struct provider_search *search) {
    return search->provider->kind == PROVIDER_USER || *run->settings->providers ||
           (search->provider->kind == PROVIDER_OWN && problem_run_needs_kernel(run));
}

/* Past the budget, a provider still shows one candidate, and seeds run, if that costs little. */
static bool runs_past_budget(const struct problem_run *run, const struct candidate_run *candidate) {
    bool cheap_seed =
        candidate->is_seed && overall_best_us(run) * 1e-6 < CHEAP_CALL_SHARE * run->budget_s;
    bool is_first = !candidate->search->tried &&
                    (!calls_are_long(run) || was_asked_for(run, candidate->search));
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

void search_try(struct problem_run *run, struct trials *trials, double until_s) {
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
    if (!calls_are_long(run))
        until_s = fmax(until_s, clock_now_s() + (clock_now_s() - start_s) / 8);
    for (size_t i = 0; i < candidates.count; i++) {
        struct candidate_run *candidate = candidates.items[i];
        if (problem_run_abandoned(run) ||
            (!runs_past_budget(run, candidate) && is_over(run, until_s))) {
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

/* How much of the time a provider deserves, from 1 for the leader down. */
static double weight_of(const struct provider_search *search, double best_us) {
    double own_us = provider_best_us(search);
    if (!isfinite(own_us))
        return isfinite(best_us) ? 0.1 : 1;
    return fmax(0.02, fmin(1, pow(1.03 * best_us / own_us, 8)));
}

static struct provider_search *least_served_search(const struct problem_run *run,
                                                   bool may_compile) {
    struct provider_search *chosen = NULL;
    double best_us = overall_best_us(run), least = HUGE_VAL;
    for (size_t i = 0; i < run->searches.count; i++) {
        struct provider_search *search = run->searches.items[i];
        if (!search->has_more ||
            (search->provider->ops->request && !may_compile && search->round > 1))
            continue;
        double served = search->round <= 1 ? -1 : search->spent_s / weight_of(search, best_us);
        if (served < least) {
            least = served;
            chosen = search;
        }
    }
    return chosen;
}

static bool compiles(const struct provider_search *search) {
    return search->has_more && search->provider->ops->request;
}

static bool has_tunables(const struct provider_search *search) {
    bool exact;
    return !search->provider->ops->space || search->provider->ops->space(search->state, &exact) > 1;
}

/* Providers that compile go in one batch, which keeps every core busy. */
static void ask_compilers(const struct problem_run *run, struct trials *trials) {
    double cores = fmin(fmax(cores_available(), 4), 16);
    double best_us = overall_best_us(run), total = 0, searches = 0;
    for (size_t i = 0; i < run->searches.count; i++)
        searches += compiles(run->searches.items[i]) && has_tunables(run->searches.items[i]);
    for (size_t i = 0; i < run->searches.count; i++)
        total += compiles(run->searches.items[i]) ? weight_of(run->searches.items[i], best_us) : 0;
    for (size_t i = 0; i < run->searches.count; i++) {
        struct provider_search *search = run->searches.items[i];
        if (!compiles(search))
            continue;
        size_t wanted = (size_t)lround(cores * weight_of(search, best_us) / total);
        if (search->round <= 1)
            wanted = GREATER(FIRST_GUESSES, (size_t)(cores / fmax(searches, 1)));
        if (wanted)
            ask(run, search, wanted, trials);
    }
}

static bool has_compiled_baseline(const struct trials *trials) {
    for (size_t i = 0; i < trials->count; i++)
        if (trials->items[i].baseline && trials->items[i].search->provider->ops->request)
            return true;
    return false;
}

struct trials search_opening(struct problem_run *run) {
    struct trials trials = {0};
    for (size_t i = 0; i < run->searches.count; i++) {
        struct provider_search *search = run->searches.items[i];
        ask(run, search, 0, &trials);
        search->has_more &= !run->task->only || search->provider->kind == PROVIDER_FLOOR;
    }
    for (size_t i = 0; i < run->task->candidates.count; i++) {
        const char *name = run->task->candidates.items[i];
        struct provider_search *search = provider_searches_find(run, name);
        if (!search || search->provider->kind == PROVIDER_FLOOR)
            continue;
        struct proposals named = {.round = 1, .seen = &search->seen};
        proposals_add(&named, strchr(name, ':') + 1);
        add_trials(&trials, search, &named, true);
    }
    for (size_t i = 0; run->task->depth != DEPTH_RANKING && i < run->searches.count; i++) {
        struct provider_search *search = run->searches.items[i];
        add_seeds(run, search, &trials);
        search->has_more &= !search->provider->ops->request;
    }
    /* One wait for the compiler is better than two if there is no ranking to show early, or if the
     * wait for a plain baseline could leave no time for the kernels that beat it. */
    if (run->settings->mode == MODE_CHECK ||
        (has_compiled_baseline(&trials) && run->budget_s < 2 * LONG_COMPILING_S))
        ask_compilers(run, &trials);
    return trials;
}

/* The floor is no candidate. It gets more guesses only while a candidate beats it, and a short
 * budget does not wait for the compiler on its account alone. */
static void limit_floor_search(const struct problem_run *run) {
    int compilers = 0;
    for (size_t i = 0; i < run->searches.count; i++)
        compilers += compiles(run->searches.items[i]);
    for (size_t i = 0; i < run->searches.count; i++) {
        struct provider_search *search = run->searches.items[i];
        if (search->provider->kind != PROVIDER_FLOOR)
            continue;
        if (search->round <= 1)
            search->has_more &=
                !compiles(search) || compilers > 1 || run->budget_s >= FLOOR_BUDGET_S;
        else
            search->has_more = search->round <= FLOOR_ROUNDS &&
                               provider_best_us(search) > 1.005 * overall_best_us(run);
    }
}

double search_narrow_for_span(const struct problem_run *run) {
    bool may_compile = false;
    for (size_t i = 0; i < run->searches.count; i++) {
        struct provider_search *search = run->searches.items[i];
        search->has_more &=
            !search->kept.count || !(search->kept.items[0]->row.method & METHOD_OPAQUE);
        may_compile |= compiles(search) && search->provider->kind != PROVIDER_FLOOR;
    }
    return may_compile || run->task->depth != DEPTH_RANKING ? 1 : SHARE_WITHOUT_COMPILING;
}

/* A provider's first batch is tried even past the budget, unless it takes long and there is a
 * ranking without it. Where there is no time for all providers, there may be for those that have
 * won before. Only a new batch can show that the compiler has become quicker, so the estimate
 * fades. */
static void drop_providers_out_of_time(struct problem_run *run, double end_s) {
    double *compiling_s = &run->session->compiling_s;
    if (run->settings->mode == MODE_CHECK || run->job->candidate_limit ||
        !isfinite(overall_best_us(run)))
        return;
    *compiling_s = *compiling_s > 0 ? *compiling_s : USUAL_COMPILING_S;
    double share_left = (end_s - clock_now_s()) / *compiling_s;
    for (size_t i = 0; i < run->searches.count; i++) {
        struct provider_search *search = run->searches.items[i];
        bool has_won = strmap_get(&run->session->clear_winners, search->provider->name, NULL);
        bool may_compile = share_left > (has_won ? SHARE_OF_LONE_BATCH : 1);
        if (search->round > 1 || was_asked_for(run, search) || !compiles(search) || may_compile)
            continue;
        search->has_more = false;
        *compiling_s *= FADING;
    }
}

static void note_clear_winner(const struct problem_run *run) {
    SCOPED_VEC(candidate_runs) leaders = provider_searches_leaders(run);
    for (size_t i = 1; i < leaders.count; i++) {
        const struct candidate_run *best = leaders.items[0], *rival = leaders.items[i];
        if (rival->search == best->search)
            continue;
        if (rival->row.time_us > CLEAR_GAIN * best->row.time_us)
            strmap_put(&run->session->clear_winners, best->search->provider->name, 0);
        return;
    }
}

/* A newcomer that wins must have the time to be a finalist too. */
static double search_end_s(const struct problem_run *run, double end_s) {
    if (run->settings->mode == MODE_CHECK)
        return end_s;
    return end_s - race_reserve_s(run) -
           (run->task->depth == DEPTH_QUICK ? 0 : operands_completing_s(&run->operands)) -
           (calls_are_long(run) ? NEWCOMER_CALLS * overall_best_us(run) * 1e-6 : 0);
}

void search_onward(struct problem_run *run, double end_s) {
    bool timed = run->settings->mode != MODE_CHECK;
    double compile_batch_s = 0;
    /* If the opening had a batch, the time so far is the only measure of it. */
    for (size_t i = 0; timed && i < run->searches.count; i++)
        if (compiles(run->searches.items[i]) && run->searches.items[i]->round > 1)
            compile_batch_s = problem_run_elapsed_s(run);
    for (;;) {
        double start_s = clock_now_s(), until_s = search_end_s(run, end_s);
        drop_providers_out_of_time(run, calls_are_long(run) ? until_s : end_s);
        limit_floor_search(run);
        struct provider_search *search =
            least_served_search(run, start_s + compile_batch_s < until_s);
        if (!search || is_over(run, search->round <= 1 ? HUGE_VAL : until_s))
            break;
        struct trials trials = {0};
        bool compiling = compiles(search), is_first = search->round <= 1;
        if (compiling)
            ask_compilers(run, &trials);
        else
            ask(run, search, LIBRARY_BATCH, &trials);
        double before_s = run->excused_s;
        search_try(run, &trials, until_s);
        double excused_s = run->excused_s - before_s;
        end_s += excused_s;
        if (timed && !is_over(run, until_s + excused_s))
            race_confirm_leaders(run);
        double batch_s = clock_now_s() - start_s - excused_s;
        compile_batch_s = compiling ? batch_s : compile_batch_s;
        if (compiling && is_first && !problem_run_needs_kernel(run))
            run->session->compiling_s = batch_s;
        for (size_t i = 0; i < run->searches.count; i++) {
            struct provider_search *other = run->searches.items[i];
            other->spent_s += other == search || (compiling && compiles(other)) ? batch_s : 0;
        }
    }
    note_clear_winner(run);
}
