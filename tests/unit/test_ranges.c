/* Range tables against brute force, on a model of a library whose kernels differ in their tiles. */
#include "base/integer.h"
#include "engine/ranges/ranges.h"
#include "tests/unit/checks.h"

enum { TILES = 16, TILE_STEP = 16, SMS = 8, SKINNY_LIMIT = 16 };

struct model {
    double now_s;
    int64_t wrong_tile;  /* that kernel is wrong at odd sizes */
    int64_t most_volume; /* larger problems do not fit; 0 for no limit */
    int abandons_after, tasks;
    int64_t lapsing_tile; /* that kernel takes twice as long in every third task, unless it fits */
    int twins;            /* more kernels with that tile, which fill a search's first places */
    bool lacks_library;
    bool skinny_is_flawed; /* on the designed inputs */
    bool compiles_tiles;   /* the best tile for a size can be compiled, and is then faster */
    double compiler_s;
    double round_default; /* if set, all tie, but the default takes this factor at round sizes */
    int rankings, compilations; /* the latter between the rankings */
};
#define COMPILED_TIME 0.85

static int64_t size_called(const struct problem *problem, const char *name) {
    return dimension_size(dimension_size_called(problem, name), problem);
}

/* Every other kernel is slowed by the empty part of its last tile. */
static double tiled_us(int64_t tile, const struct problem *problem) {
    int64_t blocks = ceil_div(size_called(problem, "n"), tile) * size_called(problem, "batch");
    int64_t empty = -size_called(problem, "n") % tile + tile;
    double penalty = tile % 32 ? 0 : 0.3 * (double)(empty % tile) / (double)tile;
    return 3 + (double)ceil_div(blocks, SMS) * (2 + (double)tile / 16) * (1 + penalty);
}

/* The heuristic knows only every fourth tile, and picks badly in one stretch. */
static double default_us(const struct problem *problem) {
    int64_t n = size_called(problem, "n");
    double best_us = HUGE_VAL;
    for (int64_t i = 4; i <= TILES; i += 4)
        best_us = fmin(best_us, tiled_us(i * TILE_STEP, problem));
    return n > 300 && n <= 340 ? 2 * best_us : best_us;
}

static double time_of(const char *candidate, const struct problem *problem) {
    if (text_starts_with(candidate, "skinny"))
        return 4;
    return tiled_us(strtoll(strchr(candidate, '=') + 1, NULL, 10), problem) *
           (text_starts_with(candidate, "compiled") ? COMPILED_TIME : 1);
}

static int64_t best_steady_tile(const struct model *model, const struct problem *problem) {
    int64_t best = TILE_STEP;
    for (int64_t tile = best; tile <= (int64_t)TILES * TILE_STEP; tile += TILE_STEP)
        if (tile != model->lapsing_tile && tiled_us(tile, problem) < tiled_us(best, problem))
            best = tile;
    return best;
}

static double best_us(const struct model *model, const struct problem *problem) {
    return fmin(size_called(problem, "n") <= SKINNY_LIMIT ? 4 : HUGE_VAL,
                tiled_us(best_steady_tile(model, problem), problem) *
                    (model->compiles_tiles ? COMPILED_TIME : 1));
}

static void add_row(const struct model *model, const struct task *task, const char *candidate,
                    struct rows *rows) {
    struct row row = row_new(candidate);
    struct capacity capacity;
    struct error error;
    assert_succeeds(capacity_parse(candidate, &task->problem, &capacity, &error), &error);
    SCOPED_PTR char *wrong = xasprintf("lt:tile=%lld", (long long)model->wrong_tile);
    row.baseline = !strcmp(candidate, "lt:default");
    row.method = row.baseline ? METHOD_OPAQUE : METHOD_ANY_SIZE;
    row.method |= !row.baseline && !capacity.count ? METHOD_ONE_ALGORITHM : 0;
    row.time_us = row.baseline ? default_us(&task->problem) : time_of(candidate, &task->problem);
    bool is_round = size_called(&task->problem, "n") % 32 == 0;
    if (model->round_default > 0)
        row.time_us = 54 * (row.baseline && is_round ? model->round_default : 1);
    SCOPED_PTR char *lapsing = xasprintf("lt:tile=%lld", (long long)model->lapsing_tile);
    if (model->lapsing_tile && text_starts_with(candidate, lapsing) && model->tasks % 3 == 0 &&
        size_called(&task->problem, "n") % model->lapsing_tile)
        row.time_us *= 2;
    row.finalist = strcmp(candidate, wrong) != 0 || size_called(&task->problem, "n") % 2 == 0;
    row.finalist &= !model->skinny_is_flawed || !text_starts_with(candidate, "skinny") ||
                    task->depth != DEPTH_EXAMINED;
    row.method &= model->lacks_library ? METHOD_ANY_SIZE : row.method;
    row.status = row.finalist ? STATUS_OK : STATUS_WRONG;
    VEC_PUSH(rows, row);
}

static bool run(void *context, struct task *task, struct task_outcome *outcome) {
    struct model *model = context;
    int64_t n = size_called(&task->problem, "n");
    SCOPED(strings) names = strings_copy(&task->candidates);
    SCOPED(strbuf) name = {0};
    strings_add(&names, "lt:default");
    for (size_t i = 0; i < task->seeds.count; i++)
        strings_add_new(&names, task->seeds.items[i]);
    for (int i = 1; !task->only && i <= TILES; i++) {
        strbuf_clear(&name);
        strbuf_printf(&name, "lt:tile=%d", i * TILE_STEP);
        strings_add_new(&names, name.data);
    }
    for (int i = 0; !task->only && i < model->twins; i++) {
        strbuf_clear(&name);
        strbuf_printf(&name, "lt:tile=%lld,custom=%d", (long long)model->lapsing_tile, i);
        strings_add_new(&names, name.data);
    }
    strbuf_clear(&name);
    strbuf_add(&name, "skinny:default");
    capacity_format(&task->capacity, &name);
    if (task->depth == DEPTH_RANKING && n <= SKINNY_LIMIT)
        strings_add_new(&names, name.data);
    strbuf_clear(&name);
    strbuf_printf(&name, "compiled:tile=%lld", (long long)best_steady_tile(model, &task->problem));
    capacity_format(&task->capacity, &name);
    if ((task->depth == DEPTH_RANKING || task->compiles) && model->compiles_tiles)
        strings_add_new(&names, name.data);
    for (size_t i = 0; (!model->most_volume || n <= model->most_volume) && i < names.count; i++)
        add_row(model, task, names.items[i], &outcome->rows);
    model->rankings += task->depth == DEPTH_RANKING;
    model->compilations += task->compiles;
    double racing_s = 0.004 + 0.001 * (double)names.count;
    model->now_s += task->only       ? racing_s
                    : task->compiles ? model->compiler_s + racing_s
                                     : task->budget_s;
    return ++model->tasks != model->abandons_after;
}

static double now_s(void *context) {
    return ((struct model *)context)->now_s;
}

static bool never(void *context) {
    (void)context;
    return false;
}

static bool rank(struct model *model, const char *low, const char *high, double budget_s,
                 struct range_table *table) {
    SCOPED_VEC(problems) ends = {0};
    VEC_PUSH(&ends, parsed(low));
    VEC_PUSH(&ends, parsed(high));
    SCOPED(span_groups) groups = spans_find(&ends, (struct span_rules){0});
    assert_int_equal(groups.count, 1);
    struct span_task task = {groups.items[0].span, groups.items[0].members};
    return ranges_rank(&task, budget_s, 1, &(struct range_host){run, now_s, never, model}, table);
}

struct score {
    double share; /* of what tuning each size would save */
    double worst; /* against the default */
};

/* Also checks that each size has just one entry, whose candidate can take it. */
static struct score score_of(const struct model *model, const struct range_table *table) {
    const struct span *span = &table->span;
    double saved_us = 0, possible_us = 0, worst = 0;
    struct span_point at;
    for (at.at[0] = span->range.low.at[0]; at.at[0] <= span->range.high.at[0]; at.at[0]++) {
        for (at.at[1] = span->range.low.at[1]; at.at[1] <= span->range.high.at[1]; at.at[1]++) {
            struct problem problem;
            struct capacity capacity;
            struct error error;
            size_t holders = 0;
            for (size_t i = 0; i < table->entries.count; i++)
                holders += range_holds(table->entries.items[i].range, at);
            assert_int_equal(holders, 1);
            assert_true(span_problem(span, at, &problem, &error));
            const char *candidate = range_table_look_up(table, at)->row.candidate;
            assert_true(!candidate || capacity_parse(candidate, &problem, &capacity, &error));
            double time_us = candidate ? time_of(candidate, &problem) : default_us(&problem);
            saved_us += default_us(&problem) - time_us;
            possible_us += default_us(&problem) - best_us(model, &problem);
            worst = fmax(worst, time_us / default_us(&problem));
        }
    }
    return (struct score){saved_us / possible_us, worst};
}

#define LAYER "gemm m=64 k=64 ta=t types=bf16 "

TEST(a_table_saves_most_of_what_exact_tuning_would) {
    struct model model = {0};
    SCOPED(range_table) table = {0};
    assert_true(rank(&model, LAYER "n=1", LAYER "n=2048", 30, &table));
    struct score score = score_of(&model, &table);
    assert_true(score.share > 0.9 && score.worst <= 1.05);
    assert_true(model.now_s <= 30);
    assert_contains(range_table_look_up(&table, (struct span_point){{14, 1}})->row.candidate,
                    "skinny:default:n=..16");
    assert_null(range_table_look_up(&table, (struct span_point){{2049, 1}}));
}

TEST(every_entry_was_verified_at_its_ends_and_inside) {
    struct model model = {0};
    SCOPED(range_table) table = {0};
    assert_true(rank(&model, LAYER "n=1", LAYER "n=2048", 10, &table));
    for (size_t i = 0; i < table.entries.count; i++) {
        const struct range_entry *entry = &table.entries.items[i];
        int64_t width = entry->range.high.at[0] - entry->range.low.at[0] + 1;
        if (!entry->row.candidate)
            continue;
        assert_true((int64_t)entry->samples.count >= LESSER(width, 3));
        assert_true(points_equal(entry->samples.items[0].point, entry->range.low));
        assert_true(
            points_equal(entry->samples.items[entry->samples.count - 1].point, entry->range.high));
    }
}

TEST(any_budget_holds_and_loses_nothing_to_the_default) {
    for (int doublings = 0; doublings < 7; doublings++) {
        struct model model = {0};
        SCOPED(range_table) table = {0};
        double budget_s = ldexp(0.25, doublings);
        assert_true(rank(&model, LAYER "n=1", LAYER "n=2048", budget_s, &table));
        assert_true(model.now_s <= 1.1 * budget_s);
        assert_true(score_of(&model, &table).share >= 0);
    }
}

TEST(two_keys_are_covered) {
    struct model model = {0};
    SCOPED(range_table) table = {0};
    assert_true(rank(&model, LAYER "n=1 batch=1", LAYER "n=256 batch=16", 30, &table));
    assert_int_equal(table.span.key_count, 2);
    assert_true(score_of(&model, &table).share > 0.8);
}

static bool could_be_one(const struct range_entry *a, const struct range_entry *b, int key) {
    return a->range.high.at[key] + 1 == b->range.low.at[key] &&
           a->range.low.at[1 - key] == b->range.low.at[1 - key] &&
           a->range.high.at[1 - key] == b->range.high.at[1 - key] &&
           !strcmp(a->row.candidate, b->row.candidate);
}

TEST(entries_of_two_keys_are_joined_and_verified_at_their_low_ends) {
    struct model model = {0};
    SCOPED(range_table) table = {0};
    assert_true(rank(&model, LAYER "n=1 batch=1", LAYER "n=64 batch=16", 30, &table));
    const struct range_entry *first = table.entries.items, *end = first + table.entries.count;
    for (const struct range_entry *a = first; a < end; a++) {
        assert_true(!a->row.candidate || points_equal(a->samples.items->point, a->range.low));
        for (const struct range_entry *b = first; a->row.candidate && b < end; b++)
            assert_false(b->row.candidate && (could_be_one(a, b, 0) || could_be_one(a, b, 1)));
    }
}

TEST(a_candidate_that_is_wrong_at_one_size_serves_none) {
    struct model model = {.wrong_tile = 48};
    SCOPED(range_table) table = {0};
    assert_true(rank(&model, LAYER "n=1", LAYER "n=2048", 30, &table));
    assert_contains(table.remark, "lt:tile=48 is left out: wrong at n=");
    for (size_t i = 0; i < table.entries.count; i++) {
        const char *candidate = table.entries.items[i].row.candidate;
        assert_true(!candidate || strcmp(candidate, "lt:tile=48") != 0);
    }
}

TEST(a_kernel_that_is_slow_at_random_is_avoided) {
    const struct span_point inside = {{600, 1}};
    struct model steady = {0}, lapsing = {.lapsing_tile = 80};
    SCOPED(range_table) first = {0}, second = {0};
    assert_true(rank(&steady, LAYER "n=513", LAYER "n=640", 10, &first));
    assert_string_equal(range_table_look_up(&first, inside)->row.candidate, "lt:tile=80");
    assert_true(rank(&lapsing, LAYER "n=513", LAYER "n=640", 10, &second));
    for (size_t i = 0; i < second.entries.count; i++) {
        const char *candidate = second.entries.items[i].row.candidate;
        assert_true(!candidate || strcmp(candidate, "lt:tile=80") != 0);
    }
}

TEST(a_steady_kernel_takes_the_place_of_one_that_is_slow_at_random) {
    for (int64_t tile = 80; tile <= 144; tile += 64) {
        struct model model = {.lapsing_tile = tile, .twins = 8};
        SCOPED(range_table) table = {0};
        assert_true(rank(&model, LAYER "n=1", LAYER "n=2048", 30, &table));
        assert_true(score_of(&model, &table).share > 0.995);
    }
}

static int64_t unraced_sizes_served(double round_default, double budget_s) {
    struct model model = {.round_default = round_default};
    SCOPED(range_table) table = {0};
    int64_t sizes = 0;
    assert_true(rank(&model, LAYER "n=1025", LAYER "n=2048", budget_s, &table));
    for (size_t i = 0; i < table.entries.count; i++) {
        const struct range_entry *entry = &table.entries.items[i];
        if (entry->row.candidate)
            sizes += entry->range.high.at[0] - entry->range.low.at[0] + 1 -
                     (int64_t)entry->samples.count;
    }
    return sizes;
}

TEST(a_kernel_that_mostly_ties_replaces_the_default_only_for_a_large_gain) {
    for (int budget_s = 2; budget_s <= 32; budget_s *= 2)
        assert_int_equal(unraced_sizes_served(1.045, budget_s), 0);
    assert_true(unraced_sizes_served(1.3, 2) > 0);
}

TEST(a_longer_budget_compiles_tiles_for_more_sizes) {
    double last_share = 0;
    for (int budget_s = 8; budget_s <= 32; budget_s *= 2) {
        struct model model = {.compiles_tiles = true, .compiler_s = 0.35};
        SCOPED(range_table) table = {0};
        assert_true(rank(&model, LAYER "n=1", LAYER "n=2048", budget_s, &table));
        struct score score = score_of(&model, &table);
        assert_true(score.share > last_share && score.worst <= 1.05);
        assert_true(model.now_s <= budget_s);
        assert_true(model.rankings <= 12); /* one for each doubling */
        assert_null(table.remark);
        last_share = score.share;
    }
    assert_true(last_share > 0.95);
}

TEST(a_slow_compiler_is_used_within_the_budget) {
    struct model model = {.compiles_tiles = true, .compiler_s = 3};
    SCOPED(range_table) table = {0};
    assert_true(rank(&model, LAYER "n=1", LAYER "n=2048", 30, &table));
    assert_true(model.compilations > 0);
    assert_true(model.now_s <= 30);
    assert_null(table.remark);
    assert_true(score_of(&model, &table).share > 0.7);
}

TEST(without_a_library_a_winner_that_fails_late_is_replaced) {
    for (int budget_s = 2; budget_s <= 32; budget_s *= 4) {
        struct model model = {.lacks_library = true, .skinny_is_flawed = true};
        SCOPED(range_table) table = {0};
        assert_true(rank(&model, LAYER "n=1", LAYER "n=64", budget_s, &table));
        assert_contains(table.remark, "skinny:default");
        for (size_t i = 0; i < table.entries.count; i++) {
            assert_non_null(table.entries.items[i].row.candidate);
            assert_contains(table.entries.items[i].row.candidate, "lt:tile=");
        }
    }
}

TEST(sizes_that_do_not_fit_keep_the_default) {
    struct model model = {.most_volume = 600};
    SCOPED(range_table) table = {0};
    assert_true(rank(&model, LAYER "n=1", LAYER "n=2048", 30, &table));
    assert_null(range_table_look_up(&table, (struct span_point){{601, 1}})->row.candidate);
    assert_non_null(range_table_look_up(&table, (struct span_point){{320, 1}})->row.candidate);
}

TEST(an_abandoned_span_has_no_table) {
    struct model model = {.abandons_after = 5};
    struct range_table table;
    assert_false(rank(&model, LAYER "n=1", LAYER "n=2048", 30, &table));
    assert_int_equal(model.tasks, 5);
    assert_int_equal(table.entries.count, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_table_saves_most_of_what_exact_tuning_would),
        cmocka_unit_test(every_entry_was_verified_at_its_ends_and_inside),
        cmocka_unit_test(any_budget_holds_and_loses_nothing_to_the_default),
        cmocka_unit_test(two_keys_are_covered),
        cmocka_unit_test(entries_of_two_keys_are_joined_and_verified_at_their_low_ends),
        cmocka_unit_test(a_candidate_that_is_wrong_at_one_size_serves_none),
        cmocka_unit_test(a_kernel_that_is_slow_at_random_is_avoided),
        cmocka_unit_test(a_steady_kernel_takes_the_place_of_one_that_is_slow_at_random),
        cmocka_unit_test(a_kernel_that_mostly_ties_replaces_the_default_only_for_a_large_gain),
        cmocka_unit_test(a_longer_budget_compiles_tiles_for_more_sizes),
        cmocka_unit_test(a_slow_compiler_is_used_within_the_budget),
        cmocka_unit_test(without_a_library_a_winner_that_fails_late_is_replaced),
        cmocka_unit_test(sizes_that_do_not_fit_keep_the_default),
        cmocka_unit_test(an_abandoned_span_has_no_table),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
