#include "engine/search.h"

#include "base/clock.h"
#include "base/cores.h"
#include "base/integer.h"
#include "engine/candidate_run.h"
#include "engine/provider_search.h"
#include "engine/race.h"

enum {
    LIBRARY_BATCH = 24,
    FIRST_GUESSES = 4, /* of each provider that compiles */
    FLOOR_ROUNDS = 4,
    NEWCOMER_CALLS = 10, /* to be checked, timed and examined */
};
#define SHARE_WITHOUT_COMPILING 0.35
#define CLEAR_GAIN 1.1
#define SHARE_OF_LONE_BATCH 0.5 /* of the time of a batch that fills every core */
#define FADING 0.97
#define FLOOR_BUDGET_S 1.0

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

/* How much of the time a provider deserves, from 1 for the leader down. */
static double weight_of(const struct provider_search *search, double best_us) {
    double own_us = provider_search_best_us(search);
    if (!isfinite(own_us))
        return isfinite(best_us) ? 0.1 : 1;
    return fmax(0.02, fmin(1, pow(1.03 * best_us / own_us, 8)));
}

static struct provider_search *least_served_search(const struct problem_run *run,
                                                   bool may_compile) {
    struct provider_search *chosen = NULL;
    double best_us = provider_searches_best_us(run), least = HUGE_VAL;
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
    double best_us = provider_searches_best_us(run), total = 0, searches = 0;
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
    if (run->task->compiles)
        ask_compilers(run, &trials);
    for (size_t i = 0; run->task->depth != DEPTH_RANKING && i < run->searches.count; i++) {
        struct provider_search *search = run->searches.items[i];
        add_seeds(run, search, &trials);
        search->has_more &= !search->provider->ops->request && !run->task->compiles;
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
            search->has_more =
                search->round <= FLOOR_ROUNDS &&
                provider_search_best_us(search) > 1.005 * provider_searches_best_us(run);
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
        !isfinite(provider_searches_best_us(run)))
        return;
    *compiling_s = *compiling_s > 0 ? *compiling_s : USUAL_COMPILING_S;
    double share_left = (end_s - clock_now_s()) / *compiling_s;
    for (size_t i = 0; i < run->searches.count; i++) {
        struct provider_search *search = run->searches.items[i];
        bool has_won = strmap_get(&run->session->clear_winners, search->provider->name, NULL);
        bool may_compile = share_left > (has_won ? SHARE_OF_LONE_BATCH : 1);
        if (search->round > 1 || provider_search_was_asked_for(run, search) || !compiles(search) ||
            may_compile)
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
           (provider_searches_are_slow(run) ? NEWCOMER_CALLS * provider_searches_best_us(run) * 1e-6
                                            : 0);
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
        drop_providers_out_of_time(run, provider_searches_are_slow(run) ? until_s : end_s);
        limit_floor_search(run);
        struct provider_search *search =
            least_served_search(run, start_s + compile_batch_s < until_s);
        if (!search || problem_run_is_over(run, search->round <= 1 ? HUGE_VAL : until_s))
            break;
        struct trials trials = {0};
        bool compiling = compiles(search), is_first = search->round <= 1;
        if (compiling)
            ask_compilers(run, &trials);
        else
            ask(run, search, LIBRARY_BATCH, &trials);
        double before_s = run->excused_s;
        trials_try(run, &trials, until_s);
        double excused_s = run->excused_s - before_s;
        end_s += excused_s;
        if (timed && !problem_run_is_over(run, until_s + excused_s))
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
