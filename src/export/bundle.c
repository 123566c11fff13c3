#include "export/bundle.h"

#include "base/integer.h"
#include "base/text.h"
#include "device/devices.h"
#include "export/winners.h"
#include "operations/gemm/library_types.h"
#include "preload/exchange.h"

enum { PART_ALIGNMENT = 64 };

struct bundled_row {
    const struct ranking *ranking;
    const struct row *row; /* NULL to keep the default */
    struct recipe recipe;
    size_t order;
};
struct picks VEC_OF(struct bundled_row);

static void leave_out(const struct bundled_row *pick, const char *reason, struct bundle *bundle) {
    SCOPED_PTR char *problem = problem_text(&pick->ranking->problem, PROBLEM_BRIEF);
    VEC_PUSH(&bundle->notices,
             xasprintf("%s: %s is left out: %s", problem, pick->row->candidate, reason));
}

static bool beats(const struct row *row, const struct row *baseline) {
    return row->status == STATUS_OK && row->finalist && row_is_timed(row) && !row->baseline &&
           row->time_us < baseline->time_us && !rows_tie(row, baseline);
}

static bool is_reduced(const struct bundled_row *pick) {
    return pick->row->traits & TRAIT_REDUCED_PRECISION || pick->recipe.rounds_early;
}

/* A slower row is still of use to calls that the faster ones cannot serve. */
static bool adds_nothing(const struct bundled_row *pick, const struct picks *picks, size_t first) {
    for (size_t i = first; i < picks->count; i++)
        if (is_reduced(&picks->items[i]) <= is_reduced(pick) &&
            row_is_direct(picks->items[i].row) >= row_is_direct(pick->row))
            return true;
    return false;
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

static bool make_recipe(struct bundled_row *pick, const struct strings *kernel_paths,
                        struct error *error) {
    if (!check_environment(pick->ranking->conditions, error))
        return false;
    if (pick->row->traits & TRAIT_NONDETERMINISTIC)
        return error_set(error, "its bits may differ between runs");
    if (gemm_of(&pick->ranking->problem)->alpha == 0)
        return error_set(error, "with alpha=0 its product was not verified");
    if (dtype_is_fp8(gemm_types_of(gemm_of(&pick->ranking->problem)).a) &&
        !row_is_direct(pick->row))
        return error_set(error, "only cuBLASLt takes an application's fp8 scales");
    return winner_recipe(pick->ranking, pick->row, kernel_paths, &pick->recipe, error);
}

static void pick_rows(const struct ranking *ranking, const struct strings *kernel_paths,
                      int granted, struct picks *picks, struct bundle *bundle) {
    const struct row *baseline = ranking_baseline(ranking);
    size_t first = picks->count;
    for (size_t i = 0; baseline && i < ranking->rows.count; i++) {
        struct bundled_row pick = {ranking, ranking->rows.items[i], .order = picks->count};
        struct error error;
        if (!beats(pick.row, baseline) || adds_nothing(&pick, picks, first))
            continue;
        bool made = winner_is_granted(pick.row, granted, &error) &&
                    make_recipe(&pick, kernel_paths, &error);
        if (!made && pick.row == ranking_winner(ranking))
            leave_out(&pick, error.text, bundle);
        if (made && !adds_nothing(&pick, picks, first)) /* the recipe may show it to be reduced */
            VEC_PUSH(picks, pick);
        else
            recipe_free(&pick.recipe);
    }
    if (picks->count == first)
        VEC_PUSH(picks, (struct bundled_row){ranking, .order = first});
}

static int by_footprint(const void *left, const void *right) {
    const struct bundled_row *a = left, *b = right;
    uint64_t x = gemm_footprint(gemm_of(&a->ranking->problem)),
             y = gemm_footprint(gemm_of(&b->ranking->problem));
    return x != y ? ORDER_OF(x, y) : ORDER_OF(a->order, b->order);
}

/* Returns its offset in the exchange file. */
static int64_t append(struct strbuf *tail, const void *bytes, size_t count) {
    while (tail->length % PART_ALIGNMENT)
        strbuf_add_char(tail, '\0');
    int64_t at = (int64_t)(sizeof(struct exchange) + tail->length);
    strbuf_add_bytes(tail, bytes, count);
    return at;
}

static void add_recipe(struct bundled_row *pick, const struct strbuf *cubin, struct winner *winner,
                       struct bundle *bundle) {
    struct recipe *recipe = &pick->recipe;
    TEXT_COPY(winner->candidate, pick->row->candidate);
    winner->speedup = pick->row->speedup;
    winner->reduced = is_reduced(pick);
    winner->is_direct = row_is_direct(pick->row);
    winner->recipe = recipe->plain;
    memcpy(winner->kernels, recipe->kernels, sizeof winner->kernels);
    if (!pick->row->kernel_path) /* only users' kernels need more of a bias than cuBLASLt does */
        winner->recipe.alignments[GEMM_BIAS] = 0;
    winner->steps_at = append(&bundle->tail, recipe->steps.items,
                              recipe->steps.count * sizeof *recipe->steps.items);
    winner->cubin_at = recipe->source ? append(&bundle->tail, cubin->data, cubin->length) : 0;
    bundle->scratch_bytes = GREATER(bundle->scratch_bytes, winner_scratch_bytes(winner));
}

/* A call's scalars come in the accumulator's type, and its scales are on the device. */
static struct runtime_problem problem_as_called(struct gemm g) {
    int type = gemm_types_of(&g).accumulator;
    g.alpha = element_round(type, g.alpha);
    g.beta = element_round(type, g.beta);
    g.scale_a = g.scale_b = 1;
    return library_problem_of(&g);
}

static void write_winners(struct picks *picks, struct compile_job *jobs, struct bundle *bundle) {
    SCOPED_PTR struct winner *winners = xcalloc(picks->count + 1, sizeof *winners);
    const struct ranking *gained = NULL;
    append(&bundle->tail, winners, picks->count * sizeof *winners);
    for (size_t i = 0; i < picks->count; i++) {
        struct bundled_row *pick = &picks->items[i];
        const struct device_info *device = &pick->ranking->conditions->device;
        winners[i].gemm = gemm_column_major(gemm_of(&pick->ranking->problem));
        winners[i].footprint = gemm_footprint(&winners[i].gemm);
        TEXT_COPY(winners[i].gpu, device->name);
        TEXT_COPY(winners[i].cublas, device->cublas);
        winners[i].sm_count = device->sm_count;
        winners[i].cublaslt = winner_library_version(device);
        if (jobs[i].failure) {
            leave_out(pick, jobs[i].failure, bundle);
        } else if (pick->row) {
            add_recipe(pick, &jobs[i].cubin, &winners[i], bundle);
            bundle->gaining += pick->ranking != gained;
            gained = pick->ranking;
        }
        winners[i].recipe.problem = problem_as_called(winners[i].gemm);
    }
    memcpy(bundle->tail.data, winners, picks->count * sizeof *winners);
    bundle->winner_count = (int64_t)picks->count;
}

struct bundle bundle_make(const struct board *board, const struct strings *kernel_paths,
                          int granted) {
    struct bundle bundle = {0};
    SCOPED_VEC(picks) picks = {0};
    /* Of two rankings that suit a call equally, the one that comes first is used: the later. */
    for (size_t i = board->rankings.count; i-- > 0;) {
        const struct ranking *ranking = board->rankings.items[i];
        if (ranking->problem.operation == &gemm_operation &&
            ranking->summary.outcome == OUTCOME_FINISHED &&
            !device_is_cpu(&ranking->conditions->device)) {
            pick_rows(ranking, kernel_paths, granted, &picks, &bundle);
            bundle.problems++;
        }
    }
    if (!picks.count)
        return bundle;
    VEC_SORT(&picks, by_footprint);
    SCOPED(compile_jobs) jobs = {0};
    for (size_t i = 0; i < picks.count; i++) {
        int arch = (int)picks.items[i].ranking->conditions->device.arch;
        VEC_PUSH(&jobs, (struct compile_job){picks.items[i].recipe, arch});
    }
    gpus_compile(jobs.items, jobs.count);
    write_winners(&picks, jobs.items, &bundle);
    return bundle;
}

void bundle_free(struct bundle *bundle) {
    strbuf_free(&bundle->tail);
    strings_free(&bundle->notices);
}
