#include "engine/provider_search.h"

#include "engine/candidate_run.h"
#include "results/standings.h"

enum { MOST_CRASHES = 5 }; /* each costs a restart, so a provider's search ends after these */
#define REST_UNTRIED "; the file's other configurations are not tried until it changes"

/* Whether an input that steers the work was loaded, and differs from the one that the problem's
 * fields give. The bytes to move are then others too. */
static bool is_steered_otherwise(const struct workload *workload, int slot) {
    const struct tensor *tensor = &workload->tensors[slot];
    if (!tensor->write)
        return false;
    SCOPED_PTR void *own = xcalloc((size_t)tensor_bytes(tensor), 1);
    tensor->write(workload->problem, DATA_RANDOM, own);
    return memcmp(own, workload->written[slot], (size_t)tensor_bytes(tensor)) != 0;
}

/* The floor kernels move a tensor from end to end, gaps and all. */
static bool has_floor(const struct workload *workload) {
    double spanned = 0;
    for (int i = 0; i < MAX_TENSORS; i++)
        if (is_steered_otherwise(workload, i))
            return false;
    for (int i = 0; i < MAX_TENSORS; i++)
        spanned +=
            (double)tensor_bytes(&workload->tensors[i]) * (1 - workload->tensors[i].unread_share);
    return spanned <= 1.05 * problem_bytes(workload->problem);
}

static bool is_allowed(const struct problem_run *run, const struct provider *provider) {
    const char *list = run->settings->providers;
    if (provider->operation && provider->operation != run->task->problem.operation)
        return false;
    if (provider->kind == PROVIDER_FLOOR)
        return !run->silent && !run->task->earlier && run->task->depth == DEPTH_RANKING &&
               run->settings->mode != MODE_CHECK && has_floor(&run->operands.workload);
    return !*list || text_list_has(list, provider->name) ||
           (provider->is_kernel_file && text_list_has(list, "kernels"));
}

/* Emits a row for a candidate that cannot be entered. */
static void refuse(struct problem_run *run, const char *name, const char *reason) {
    SCOPED(row) row = row_new(name);
    row.status = STATUS_UNSUPPORTED;
    row.reason = xstrdup(reason);
    problem_run_emit_row(run, &row, true);
}

/* Those who asked for a provider are told why it has nothing. */
static void explain_absence(struct problem_run *run, const struct provider *provider,
                            const char *reason) {
    const struct task *task = run->task;
    for (size_t i = 0; i < task->candidates.count; i++)
        if (candidate_is_from(task->candidates.items[i], provider->name))
            refuse(run, task->candidates.items[i], reason);
    if (task->only || (provider->kind != PROVIDER_USER &&
                       !text_list_has(run->settings->providers, provider->name)))
        return;
    SCOPED_PTR char *name = xasprintf("%s:default", provider->name);
    refuse(run, name, reason);
}

bool provider_searches_offer(const struct problem_run *run, const char *name) {
    const struct providers *providers = &run->session->providers;
    for (size_t i = 0; i < providers->count; i++)
        if (candidate_is_from(name, providers->items[i].name) &&
            providers->items[i].kind != PROVIDER_FLOOR && is_allowed(run, &providers->items[i]))
            return true;
    return false;
}

/* Whether a user's file has been edited since the row was made. */
static bool has_changed(const struct provider *provider, const struct row *row) {
    return provider->user_file && row->kernel_digest &&
           strcmp(row->kernel_digest, provider->user_file->digest) != 0;
}

/* A user's file that faults once mostly does so in every configuration. */
static void recall_crash_of_file(struct problem_run *run, struct provider_search *search,
                                 const struct row *row) {
    if (has_changed(search->provider, row))
        return;
    const char *reason = row->reason ? row->reason : "";
    struct row told = *row;
    told.reason = xasprintf("%s%s", reason, strstr(reason, REST_UNTRIED) ? "" : REST_UNTRIED);
    strmap_put(&search->seen, strchr(row->candidate, ':') + 1, 0);
    search->has_more = false;
    problem_run_emit_row(run, &told, true);
    free(told.reason);
}

/* Reports it again, if the provider has crashed outside any candidate. */
static bool recall_crash_of_provider(struct problem_run *run, const struct provider *provider) {
    struct rows crashed = run->task->crashed;
    for (size_t i = 0; i < crashed.count; i++) {
        const char *name = crashed.items[i].candidate;
        if (text_starts_with(name, SEARCH_PREFIX) &&
            strcmp(name + strlen(SEARCH_PREFIX), provider->name) == 0 &&
            !has_changed(provider, &crashed.items[i])) {
            problem_run_emit_row(run, &crashed.items[i], true);
            return true;
        }
    }
    return false;
}

static void recall_crashes(struct problem_run *run) {
    struct rows crashed = run->task->crashed;
    for (size_t i = 0; i < crashed.count; i++) {
        const struct row *row = &crashed.items[i];
        struct provider_search *search = provider_searches_find(run, row->candidate);
        bool in_probe = text_starts_with(row->candidate, PROBE_PREFIX);
        run->probes_crash |= in_probe;
        if (search && search->provider->user_file) {
            recall_crash_of_file(run, search, row);
            continue;
        }
        if (search) {
            strmap_put(&search->seen, strchr(row->candidate, ':') + 1, 0);
            search->has_more &= ++search->crashes < MOST_CRASHES;
        }
        if (search || in_probe)
            problem_run_emit_row(run, row, true);
    }
}

void provider_searches_open(struct problem_run *run) {
    const struct providers *providers = &run->session->providers;
    const struct strings *named = run->operands.workload.named = &run->task->candidates;
    for (size_t i = 0; i < named->count; i++)
        if (!provider_searches_offer(run, named->items[i]))
            refuse(run, named->items[i], NO_SUCH_PROVIDER);
    for (size_t i = 0; i < providers->count; i++) {
        const struct provider *provider = &providers->items[i];
        struct error error;
        if (!is_allowed(run, provider) || recall_crash_of_provider(run, provider))
            continue;
        problem_run_suspect_provider(run, provider);
        struct provider_search search = {
            provider, provider->ops->open(provider, &run->operands.workload, &error),
            .has_more = true};
        problem_run_clear_suspect(run);
        run->has_users |= search.state && provider->user_file;
        if (search.state)
            VEC_PUSH(&run->searches, xmemdup(&search, sizeof search));
        else
            explain_absence(run, provider, error.text);
    }
    recall_crashes(run);
}

void provider_searches_close(struct problem_run *run) {
    for (size_t i = 0; i < run->searches.count; i++) {
        struct provider_search *search = run->searches.items[i];
        for (size_t j = 0; j < search->kept.count; j++)
            candidate_retire(run, search->kept.items[j]);
        VEC_FREE(&search->kept);
        strmap_free(&search->seen);
        search->provider->ops->close(search->state);
        free(search);
    }
    VEC_FREE(&run->searches);
}

struct provider_search *provider_searches_find(const struct problem_run *run, const char *name) {
    for (size_t i = 0; i < run->searches.count; i++)
        if (candidate_is_from(name, run->searches.items[i]->provider->name))
            return run->searches.items[i];
    return NULL;
}

static int by_time(const void *left, const void *right) {
    return standings_order(&(*(struct candidate_run *const *)left)->row,
                           &(*(struct candidate_run *const *)right)->row);
}

void candidates_sort(struct candidate_runs *candidates) {
    VEC_SORT(candidates, by_time);
}

struct candidate_runs provider_searches_leaders(const struct problem_run *run) {
    struct candidate_runs leaders = {0};
    for (size_t i = 0; i < run->searches.count; i++) {
        const struct provider_search *search = run->searches.items[i];
        for (size_t j = 0; j < search->kept.count && search->provider->kind != PROVIDER_FLOOR; j++)
            if (candidate_is_sound(search->kept.items[j]))
                VEC_PUSH(&leaders, search->kept.items[j]);
    }
    candidates_sort(&leaders);
    return leaders;
}

double provider_search_best_us(const struct provider_search *search) {
    double best_us = HUGE_VAL;
    for (size_t i = 0; i < search->kept.count; i++)
        if (row_is_timed(&search->kept.items[i]->row))
            best_us = fmin(best_us, search->kept.items[i]->row.time_us);
    return best_us;
}

double provider_searches_best_us(const struct problem_run *run) {
    double best_us = HUGE_VAL;
    for (size_t i = 0; i < run->searches.count; i++)
        if (run->searches.items[i]->provider->kind != PROVIDER_FLOOR)
            best_us = fmin(best_us, provider_search_best_us(run->searches.items[i]));
    return best_us;
}

bool provider_searches_are_slow(const struct problem_run *run) {
    double best_us = provider_searches_best_us(run);
    return isfinite(best_us) && problem_run_finds_long(run, best_us);
}

bool provider_search_was_asked_for(const struct problem_run *run,
                                   const struct provider_search *search) {
    return search->provider->kind == PROVIDER_USER || *run->settings->providers ||
           (search->provider->kind == PROVIDER_OWN && problem_run_needs_kernel(run));
}
