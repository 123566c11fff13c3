#include "export/bundle.h"

#include "device/devices.h"
#include "export/spans.h"
#include "export/winners.h"
#include "preload/called.h"

enum { PART_ALIGNMENT = 64, SCRATCH_BYTES = 256 << 20, SCRATCH_GRAIN = 32 << 20 };

struct winner_tables VEC_OF(struct winner_table);

struct bundler {
    struct bundle bundle;
    struct picks picks; /* in the order of the winners */
    struct winner_tables tables;
    struct compile_jobs jobs; /* one for each distinct source */
    struct strmap job_numbers, binary_numbers;
    struct VEC_OF(int64_t) cubins_at; /* for each job */
};

static void bundler_free(struct bundler *bundler) {
    picks_free(&bundler->picks);
    VEC_FREE(&bundler->tables);
    compile_jobs_free(&bundler->jobs);
    strmap_free(&bundler->job_numbers);
    strmap_free(&bundler->binary_numbers);
    VEC_FREE(&bundler->cubins_at);
}

/* Returns its offset in the exchange file. */
static int64_t append(struct bundle *bundle, const void *items, size_t count, size_t size) {
    while (bundle->tail.length % PART_ALIGNMENT)
        strbuf_add_char(&bundle->tail, '\0');
    int64_t at = (int64_t)(sizeof(struct exchange) + bundle->tail.length);
    if (count)
        strbuf_add_bytes(&bundle->tail, items, count * size);
    return at;
}

#define APPEND_ALL(bundle, vec) append(bundle, (vec)->items, (vec)->count, sizeof *(vec)->items)

/* For the picks from `first` on. */
static void add_origin(struct bundler *bundler, size_t first) {
    struct pick *picks = bundler->picks.items;
    for (size_t i = first; i < bundler->picks.count; i++) {
        picks[i].origin = bundler->bundle.origins.count;
        picks[i].order = i;
    }
    VEC_PUSH(&bundler->bundle.origins,
             (struct bundle_origin){picks[first].ranking, picks[first].table});
}

static uint64_t footprint_of_pick(const struct pick *pick) {
    struct runtime_problem called = called_problem(pick_problem(pick));
    return footprint_of(called.sizes);
}

static int by_footprint(const void *left, const void *right) {
    const struct pick *a = left, *b = right;
    uint64_t x = footprint_of_pick(a), y = footprint_of_pick(b);
    return x != y ? ORDER_OF(x, y) : ORDER_OF(a->order, b->order);
}

/* Of two that suit a call equally, the one that comes first here is used: the later. */
static void pick_rankings(struct bundler *bundler, const struct board *board,
                          const struct pick_rules *rules) {
    for (size_t i = board->rankings.count; i-- > 0;) {
        const struct ranking *ranking = board->rankings.items[i];
        size_t first = bundler->picks.count;
        if (ranking->summary.outcome != OUTCOME_FINISHED ||
            device_is_cpu(&ranking->conditions->device))
            continue;
        picks_of_ranking(ranking, rules, &bundler->picks, &bundler->bundle.notices);
        add_origin(bundler, first);
    }
    VEC_SORT(&bundler->picks, by_footprint);
    bundler->bundle.ranked_count = (int64_t)bundler->picks.count;
}

static struct runtime_problem describe(const struct problem *problem, void *context) {
    (void)context;
    return called_problem(problem);
}

static void pick_table(struct bundler *bundler, const struct range_table *table,
                       const struct pick_rules *rules) {
    struct winner_table made = {.first = (int64_t)bundler->picks.count,
                                .count = (int64_t)table->entries.count};
    struct error error;
    if (!span_for_runtime(&table->span, describe, NULL, &made.span, &error)) {
        SCOPED_PTR char *title = span_title(&table->span);
        VEC_PUSH(&bundler->bundle.notices,
                 xasprintf("%s: the table is left out: %s", title, error.text));
        return;
    }
    for (int i = 0; i < LEADING_SIZES; i++) {
        made.least[i] = runtime_term_value(&made.span.sizes[i], made.span.range.low);
        made.most[i] = runtime_term_value(&made.span.sizes[i], made.span.range.high);
    }
    VEC_PUSH(&bundler->tables, made);
    picks_of_table(table, rules, &bundler->picks, &bundler->bundle.notices);
    add_origin(bundler, (size_t)made.first);
}

/* The number of the job that compiles the pick's source, which is added if there is none. */
static size_t job_of(struct bundler *bundler, const struct pick *pick) {
    const struct recipe *recipe = &pick->recipe;
    int arch = (int)pick_conditions(pick)->device.arch;
    SCOPED_PTR char *key =
        xasprintf("%d %s\n%s", arch, recipe->folder ? recipe->folder : "", recipe->source);
    size_t number;
    if (!strmap_number(&bundler->job_numbers, key, &number))
        return number;
    struct recipe source = {.source = xstrdup(recipe->source),
                            .folder = xstrdup_or_null(recipe->folder)};
    VEC_PUSH(&bundler->jobs, (struct compile_job){source, arch});
    return number;
}

static void compile(struct bundler *bundler) {
    for (size_t i = 0; i < bundler->picks.count; i++)
        if (bundler->picks.items[i].recipe.source)
            job_of(bundler, &bundler->picks.items[i]);
    gpus_compile(bundler->jobs.items, bundler->jobs.count);
    for (size_t i = 0; i < bundler->jobs.count; i++) {
        const struct strbuf *cubin = &bundler->jobs.items[i].cubin;
        VEC_PUSH(&bundler->cubins_at, append(&bundler->bundle, cubin->data, cubin->length, 1));
    }
}

/* A loaded kernel has one limit on its shared memory, so winners that set other limits load the
 * cubin apart. */
static int64_t binary_of(struct bundler *bundler, size_t job, const struct recipe *recipe) {
    SCOPED(strbuf) key = {0};
    size_t number;
    strbuf_printf(&key, "%zu", job);
    for (size_t i = 0; i < recipe->steps.count; i++) {
        const struct runtime_step *step = &recipe->steps.items[i];
        if (step->kernel != RUNTIME_MATMUL && step->geometry.shared_bytes)
            strbuf_printf(&key, " %s=%u", recipe->kernels[step->kernel].text,
                          step->geometry.shared_bytes);
    }
    strmap_number(&bundler->binary_numbers, strbuf_text(&key), &number);
    return (int64_t)number;
}

static void add_binary(struct bundler *bundler, struct pick *pick, struct winner *winner) {
    size_t job = job_of(bundler, pick);
    const char *failure = bundler->jobs.items[job].failure;
    if (failure) {
        pick_leave_out(pick, failure, &bundler->bundle.notices);
        return;
    }
    winner->cubin_at = bundler->cubins_at.items[job];
    winner->binary = binary_of(bundler, job, &pick->recipe);
    for (int i = 0; i < pick->recipe.plain.kernel_count; i++) {
        SCOPED_PTR char *symbol = recipe_symbol(&pick->recipe, i, &bundler->jobs.items[job].cubin);
        winner->symbols_at[i] = append(&bundler->bundle, symbol, strlen(symbol) + 1, 1);
    }
}

static bool has_map_of(const struct recipe *recipe, int slot) {
    for (size_t i = 0; i < recipe->maps.count; i++)
        if (recipe->maps.items[i].start.kind == RUNTIME_OPERAND &&
            recipe->maps.items[i].start.which == slot)
            return true;
    return false;
}

static void add_recipe(struct bundle *bundle, const struct pick *pick, struct winner *winner) {
    const struct recipe *recipe = &pick->recipe;
    bool is_gemm = called_is_gemm(pick_problem(pick));
    TEXT_COPY(winner->candidate, pick->row->candidate);
    winner->reduced = is_gemm && pick_is_reduced(pick);
    winner->is_direct = row_is_direct(pick->row);
    winner->host_us = pick->row->host_us;
    winner->extra_host_us = pick->extra_host_us;
    winner->least_lt_saving_us = pick->least_lt_saving_us;
    winner->recipe = recipe->plain;
    /* Only users' kernels and tensor maps need more of a bias than cuBLASLt does. */
    if (is_gemm && !pick->row->kernel_path && !has_map_of(recipe, GEMM_BIAS))
        winner->recipe.alignments[GEMM_BIAS] = 0;
    winner->steps_at = APPEND_ALL(bundle, &recipe->steps);
    winner->nodes_at = APPEND_ALL(bundle, &recipe->nodes);
    winner->maps_at = APPEND_ALL(bundle, &recipe->maps);
    bundle->scratch_bytes =
        GREATER(bundle->scratch_bytes, recipe->plain.workspace_bytes + recipe->plain.counter_bytes);
    bundle->origins.items[pick->origin].gains = true;
}

static void add_times(struct bundle *bundle, const struct pick *pick, struct winner *winner) {
    winner->default_host_us = pick->default_host_us;
    if (pick->entry) {
        winner->samples_at = APPEND_ALL(bundle, &pick->entry->samples);
        winner->sample_count = (int64_t)pick->entry->samples.count;
        return;
    }
    const struct row *baseline = ranking_baseline(pick->ranking);
    double default_us = baseline ? baseline->time_us : (double)NAN;
    struct range_sample only = {{{1, 1}}, pick->row ? pick->row->time_us : default_us, default_us};
    winner->samples_at = append(bundle, &only, 1, sizeof only);
    winner->sample_count = 1;
}

static void fill_winner(struct bundler *bundler, struct pick *pick, struct winner *winner) {
    const struct problem *problem = pick_problem(pick);
    const struct device_info *device = &pick_conditions(pick)->device;
    winner->origin = (int64_t)pick->origin;
    winner->is_pinned = pick->table && pick->table->pinned;
    winner->gemm = called_gemm(problem);
    TEXT_COPY(winner->gpu, device->name);
    winner->sm_count = device->sm_count;
    if (called_is_gemm(problem)) {
        TEXT_COPY(winner->cublas, device->cublas);
        winner->cublaslt = winner_library_version(device);
    }
    if (pick->recipe.source)
        add_binary(bundler, pick, winner);
    if (pick->row)
        add_recipe(&bundler->bundle, pick, winner);
    add_times(&bundler->bundle, pick, winner);
    winner->recipe.problem = called_problem(problem);
    winner->footprint = footprint_of(winner->recipe.problem.sizes);
}

static void add_tables(struct bundler *bundler, struct winner *winners) {
    struct bundle *bundle = &bundler->bundle;
    struct winner_tables *tables = &bundler->tables;
    for (size_t number = 0; number < tables->count; number++) {
        struct winner_table *table = &tables->items[number];
        SCOPED_PTR struct runtime_range *ranges = xcalloc((size_t)table->count, sizeof *ranges);
        for (int64_t i = 0; i < table->count; i++)
            ranges[i] = range_for_runtime(bundler->picks.items[table->first + i].entry->range);
        table->ranges_at = append(bundle, ranges, (size_t)table->count, sizeof *ranges);
    }
    bundle->tables_at = APPEND_ALL(bundle, tables);
    bundle->table_count = (int64_t)tables->count;
    for (size_t i = 0; i < tables->count; i++)
        for (int64_t entry = 0; entry < tables->items[i].count; entry++)
            winners[tables->items[i].first + entry].table_at =
                bundle->tables_at + (int64_t)(i * sizeof *tables->items);
}

static void add_problems(struct bundle *bundle) {
    SCOPED(strbuf) lines = {0};
    for (size_t i = 0; i < bundle->origins.count; i++) {
        const struct bundle_origin *origin = &bundle->origins.items[i];
        if (!origin->gains)
            continue;
        SCOPED_PTR char *line =
            problem_text(origin->table ? &origin->table->span.top : &origin->ranking->problem,
                         PROBLEM_CANONICAL);
        strbuf_printf(&lines, "%s\n", line);
    }
    bundle->problems_at = append(bundle, strbuf_text(&lines), lines.length + 1, 1);
}

struct bundle bundle_make(const struct board *board, const struct pick_rules *rules) {
    SCOPED(bundler) bundler = {0};
    struct bundle *bundle = &bundler.bundle;
    pick_rankings(&bundler, board, rules);
    for (size_t i = board->tables.count; i-- > 0;)
        if (!device_is_cpu(&board->tables.items[i]->conditions->device))
            pick_table(&bundler, board->tables.items[i], rules);
    size_t count = bundler.picks.count;
    if (!count)
        return *bundle;
    SCOPED_PTR struct winner *winners = xcalloc(count, sizeof *winners);
    append(bundle, winners, count, sizeof *winners);
    compile(&bundler);
    for (size_t i = 0; i < count; i++)
        fill_winner(&bundler, &bundler.picks.items[i], &winners[i]);
    add_tables(&bundler, winners);
    add_problems(bundle);
    memcpy(bundle->tail.data, winners, count * sizeof *winners);
    bundle->winner_count = (int64_t)count;
    bundle->binary_count = (int64_t)bundler.binary_numbers.count;
    return *bundle;
}

void bundle_describe(const struct bundle *bundle, struct exchange *exchange) {
    exchange->replaces = true;
    exchange->winner_count = bundle->winner_count;
    exchange->ranked_count = bundle->ranked_count;
    exchange->tables_at = bundle->tables_at;
    exchange->table_count = bundle->table_count;
    exchange->binary_count = bundle->binary_count;
    exchange->problems_at = bundle->problems_at;
    /* Streams may keep half of the pool. */
    exchange->scratch_limit =
        GREATER(SCRATCH_BYTES, 2 * round_up(bundle->scratch_bytes, SCRATCH_GRAIN));
    exchange->graph_scratch_limit = exchange->scratch_limit;
}

void bundle_free(struct bundle *bundle) {
    strbuf_free(&bundle->tail);
    VEC_FREE(&bundle->origins);
    strings_free(&bundle->notices);
}
