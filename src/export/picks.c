#include "export/picks.h"

#include "export/winners.h"
#include "preload/called.h"
#include "preload/host_cost.h"

const struct problem *pick_problem(const struct pick *pick) {
    return pick->ranking ? &pick->ranking->problem : &pick->table->span.top;
}

const struct conditions *pick_conditions(const struct pick *pick) {
    return pick->ranking ? pick->ranking->conditions : pick->table->conditions;
}

bool pick_is_reduced(const struct pick *pick) {
    return pick->row->traits & TRAIT_REDUCED_PRECISION || pick->recipe.rounds_early;
}

/* A table's entries tend to fail for one reason, which is then said once. */
void pick_leave_out(struct pick *pick, const char *reason, struct strings *notices) {
    SCOPED_PTR char *title = pick->ranking ? problem_text(pick_problem(pick), PROBLEM_BRIEF)
                                           : span_title(&pick->table->span);
    const char *candidate = pick->row->candidate;
    int length = (int)(pick->ranking ? strlen(candidate) : strcspn(candidate, ":"));
    SCOPED_PTR char *notice =
        xasprintf("%s: %.*s is left out: %s", title, length, candidate, reason);
    if (pick->ranking)
        strings_add(notices, notice);
    else
        strings_add_new(notices, notice);
    pick->row = NULL;
    recipe_free(&pick->recipe);
}

/* With these on, cuBLAS emulates or uses TF32 unasked, and the ranking has verified only that. */
static bool check_environment(const struct conditions *conditions, struct error *error) {
    SCOPED(strings) settings = {0};
    text_split(conditions->environment, ' ', &settings);
    for (size_t i = 0; i < settings.count; i++) {
        const char *setting = settings.items[i], *value = strchr(setting, '=');
        if ((text_starts_with(setting, "CUBLAS_EMULATE_") ||
             text_starts_with(setting, "NVIDIA_TF32_OVERRIDE=")) &&
            (!value || strcmp(value, "=0") != 0))
            return error_set(error, "it was ranked with %s, which changes the arithmetic", setting);
    }
    return true;
}

static bool check_gemm(const struct pick *pick, struct error *error) {
    const struct gemm *g = gemm_of(pick_problem(pick));
    if (!check_environment(pick_conditions(pick), error))
        return false;
    if (g->alpha == 0)
        return error_set(error, "with alpha=0 its product was not verified");
    if (!dtype_is_fp8(gemm_types_of(g).a) || g->scaling != SCALING_TENSOR ||
        row_is_direct(pick->row))
        return true;
    if (!(pick->row->method & METHOD_CALLERS_SCALES))
        return error_set(error, "it does not take an application's fp8 scales of whole tensors");
    return (g->scale_a == 1 && g->scale_b == 1) ||
           error_set(error, "its fp8 scales are compiled in; rank it with scale_a=1 scale_b=1");
}

bool pick_is_allowed(const struct pick *pick, int granted, struct error *error) {
    return winner_is_granted(pick->row, granted, error) &&
           (!called_is_gemm(pick_problem(pick)) || check_gemm(pick, error)) &&
           (!(pick->row->traits & TRAIT_NONDETERMINISTIC) ||
            error_set(error, "its bits may differ between runs"));
}

static bool make_recipe(struct pick *pick, const struct pick_rules *rules, struct error *error) {
    if (!pick_is_allowed(pick, rules->granted, error))
        return false;
    return pick->ranking
               ? winner_recipe(pick->ranking, pick->row, rules->kernel_paths, &pick->recipe, error)
               : winner_range_recipe(pick->table, pick->entry, rules->kernel_paths, &pick->recipe,
                                     error);
}

/* Another operation's default is the caller's own kernel, whose host time only the caller knows. A
 * pinned table is to give the same bits at every size, within a graph or not. */
static void weigh_host_time(struct pick *pick, const struct pick_rules *rules) {
    if (rules->gpu_bound || !called_is_gemm(pick_problem(pick)) ||
        (pick->table && pick->table->pinned))
        return;
    pick->extra_host_us = host_cost_extra_us(pick->row->host_us, pick->default_host_us);
    pick->least_lt_saving_us =
        host_cost_least_lt_saving_us(pick->row->host_us, pick->default_host_us);
}

static bool is_verified_finalist(const struct row *row) {
    return row_is_rankable(row) && row->finalist;
}

static bool beats(const struct row *row, const struct row *baseline) {
    return baseline && !row->baseline && row->time_us < baseline->time_us &&
           !rows_tie(row, baseline);
}

/* As with block scales for a number of tokens that 4 does not divide. */
static bool has_scales_that_cublas_refused(const struct ranking *ranking) {
    bool refused = false;
    for (size_t i = 0; i < ranking->rows.count; i++) {
        const struct row *row = ranking->rows.items[i];
        if (row->baseline && row->status != STATUS_UNSUPPORTED)
            return false;
        refused |= row->baseline && candidate_is_from(row->candidate, "cublaslt");
    }
    return refused && gemm_of(&ranking->problem)->scaling != SCALING_TENSOR;
}

static bool is_contender(const struct ranking *ranking, const struct row *row) {
    return is_verified_finalist(row) &&
           (!called_is_gemm(&ranking->problem) || beats(row, ranking_baseline(ranking)) ||
            has_scales_that_cublas_refused(ranking));
}

const struct row *picks_fastest_row(const struct ranking *ranking, int granted) {
    for (size_t i = 0; i < ranking->rows.count; i++) {
        const struct pick pick = {ranking, .row = ranking->rows.items[i]};
        struct error ignored;
        if (is_contender(ranking, pick.row) && !(pick.row->method & METHOD_OPAQUE) &&
            pick_is_allowed(&pick, granted, &ignored))
            return pick.row;
    }
    return NULL;
}

/* A slower row is still of use to calls that the faster ones cannot serve, or cost the host too
 * much for. */
static bool adds_nothing(const struct pick *pick, const struct picks *picks, size_t first) {
    for (size_t i = first; i < picks->count; i++) {
        const struct pick *faster = &picks->items[i];
        if (!called_is_gemm(pick_problem(pick)) ||
            (pick_is_reduced(faster) <= pick_is_reduced(pick) &&
             row_is_direct(faster->row) >= row_is_direct(pick->row) &&
             faster->extra_host_us <= pick->extra_host_us &&
             faster->least_lt_saving_us <= pick->least_lt_saving_us))
            return true;
    }
    return false;
}

void picks_of_ranking(const struct ranking *ranking, const struct pick_rules *rules,
                      struct picks *picks, struct strings *notices) {
    const struct row *baseline = ranking_baseline(ranking);
    const struct pick none = {ranking,
                              .default_host_us = baseline ? baseline->host_us : (double)NAN};
    size_t first = picks->count;
    for (size_t i = 0; i < ranking->rows.count; i++) {
        struct pick pick = none;
        struct error error;
        pick.row = ranking->rows.items[i];
        weigh_host_time(&pick, rules);
        if (!is_contender(ranking, pick.row) || adds_nothing(&pick, picks, first))
            continue;
        bool made = make_recipe(&pick, rules, &error);
        if (!made && pick.row == ranking_winner(ranking))
            pick_leave_out(&pick, error.text, notices);
        if (made && !adds_nothing(&pick, picks, first)) /* the recipe may show it to be reduced */
            VEC_PUSH(picks, pick);
        else
            recipe_free(&pick.recipe);
    }
    if (picks->count == first)
        VEC_PUSH(picks, none);
}

void picks_of_table(const struct range_table *table, const struct pick_rules *rules,
                    struct picks *picks, struct strings *notices) {
    for (size_t i = 0; i < table->entries.count; i++) {
        const struct range_entry *entry = &table->entries.items[i];
        struct pick pick = {NULL, table, entry, entry->row.candidate ? &entry->row : NULL,
                            .default_host_us = entry->default_host_us};
        struct error error;
        if (pick.row && !make_recipe(&pick, rules, &error))
            pick_leave_out(&pick, error.text, notices);
        if (pick.row)
            weigh_host_time(&pick, rules);
        VEC_PUSH(picks, pick);
    }
}

void picks_free(struct picks *picks) {
    for (size_t i = 0; i < picks->count; i++)
        recipe_free(&picks->items[i].recipe);
    VEC_FREE(picks);
}
