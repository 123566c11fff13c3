#include "base/random.h"
#include "dispatch/dispatch.h"
#include "problem/spec.h"
#include "tests/unit/rankings.h"

enum { POINTS = 7, CANDIDATES = 3, TRIALS = 300 };
static const char *const names[CANDIDATES] = {"x:a", "x:b", "x:c"};

static void add_winner(struct board *board, const char *line, const char *candidate) {
    struct row row = timed_row(candidate, 10);
    add_ranking(board, line, settings_default(), &row, 1);
}

static struct dispatch build(const struct board *board, struct dispatch_options options) {
    struct dispatch dispatch;
    struct error error;
    assert_true(dispatch_build(board, &options, &dispatch, &error));
    return dispatch;
}

static const char *look_up(const struct dispatch *dispatch, int64_t first, int64_t second) {
    const struct dispatch_entry *entry =
        dispatch_look_up(&dispatch->tables.items[0], &(struct tuple){{first, second}});
    return entry ? entry->candidate : "miss";
}

static void one_key_takes_the_smallest_not_below(void **state) {
    (void)state;
    struct board board = {0};
    add_winner(&board, "gemm m=8 n=6 k=8", "x:second");
    add_winner(&board, "gemm m=8 n=3 k=8", "x:first");
    struct dispatch extending = build(&board, (struct dispatch_options){0});
    struct dispatch missing = build(&board, (struct dispatch_options){.past_end = PAST_END_MISS});
    for (int n = 0; n < 10; n++) {
        assert_string_equal(look_up(&extending, n, 0), n <= 3 ? "x:first" : "x:second");
        assert_string_equal(look_up(&missing, n, 0), n <= 6 ? look_up(&extending, n, 0) : "miss");
    }
    dispatch_free(&extending);
    dispatch_free(&missing);
    board_free(&board);
}

static void tuples_compare_lexicographically(void **state) {
    (void)state;
    struct board board = {0};
    add_winner(&board, "gemm m=4 n=3 k=8", "x:first");
    add_winner(&board, "gemm m=9 n=4 k=8", "x:second");
    struct dispatch dispatch =
        build(&board, (struct dispatch_options){"m,n", .past_end = PAST_END_MISS});
    assert_string_equal(look_up(&dispatch, 3, 4), "x:first");
    assert_string_equal(look_up(&dispatch, 4, 3), "x:first");
    assert_string_equal(look_up(&dispatch, 4, 4), "x:second");
    assert_string_equal(look_up(&dispatch, 5, 0), "x:second");
    assert_string_equal(look_up(&dispatch, 9, 4), "x:second");
    assert_string_equal(look_up(&dispatch, 9, 5), "miss");
    dispatch_free(&dispatch);
    board_free(&board);
}

/* A random sweep. A time of NAN stands for a row that must not be used. */
struct sample {
    struct board board;
    int64_t m[POINTS], n[POINTS], count[POINTS];
    double time_us[POINTS][CANDIDATES];
};

/* Times lie a percent or more apart, so that none tie. */
static void add_point(struct sample *sample, int at, struct random *random) {
    struct row rows[CANDIDATES];
    size_t sure = random_below(random, CANDIDATES), turn = random_below(random, CANDIDATES);
    for (size_t i = 0; i < CANDIDATES; i++) {
        size_t flaw = i == sure ? SIZE_MAX : random_below(random, 8);
        double time_us =
            100 + (double)(random_below(random, 3) * CANDIDATES + (i + turn) % CANDIDATES);
        rows[i] = timed_row(names[i], flaw < 2 ? 1 : time_us);
        rows[i].finalist = flaw != 0;
        rows[i].status = flaw == 1 ? STATUS_UNVERIFIED : STATUS_OK;
        sample->time_us[at][i] = flaw < 2 ? (double)NAN : time_us;
    }
    sample->m[at] = 2 + at / 3 * 2;
    sample->n[at] = 1 + at % 3 * 3 + (int64_t)random_below(random, 2);
    sample->count[at] = 1 + (int64_t)random_below(random, 9);
    char *line = xasprintf("gemm m=%d n=%d k=8 count=%d", (int)sample->m[at], (int)sample->n[at],
                           (int)sample->count[at]);
    add_ranking(&sample->board, line, settings_default(), rows, CANDIDATES);
    free(line);
}

static double loss_of(const struct sample *sample, int at, int candidate) {
    const double *times = sample->time_us[at];
    return times[candidate] / fmin(fmin(times[0], times[1]), times[2]) - 1;
}

/* Tries every assignment of candidates to points. */
static size_t fewest_entries(const struct sample *sample, double tolerance, double *least_mean) {
    size_t fewest = SIZE_MAX;
    for (int code = 0; code < (int)pow(CANDIDATES, POINTS); code++) {
        size_t entries = 0;
        double total = 0, calls = 0;
        bool allowed = true;
        for (int at = 0, rest = code, last = -1; at < POINTS; at++, rest /= CANDIDATES) {
            double loss = loss_of(sample, at, rest % CANDIDATES);
            allowed &= loss <= tolerance + 1e-12;
            entries += rest % CANDIDATES != last;
            last = rest % CANDIDATES;
            total += loss * (double)sample->count[at];
            calls += (double)sample->count[at];
        }
        if (allowed && (entries < fewest || (entries == fewest && total / calls < *least_mean))) {
            fewest = entries;
            *least_mean = total / calls;
        }
    }
    return fewest;
}

static void check_look_ups(const struct sample *sample, const struct dispatch *dispatch) {
    const struct dispatch_point *points = dispatch->tables.items[0].points.items;
    for (int query = 0; query < 100; query++) {
        int m = query / 10, n = query % 10, at = 0;
        while (at < POINTS - 1 && (sample->m[at] < m || (sample->m[at] == m && sample->n[at] < n)))
            at++;
        assert_string_equal(look_up(dispatch, m, n), points[at].row->candidate);
    }
}

static void merges_and_look_ups_agree_with_brute_force(void **state) {
    (void)state;
    struct random random = {1};
    for (int trial = 0; trial < TRIALS; trial++) {
        struct sample sample = {0};
        double percent = trial % 9, least_mean = 0, worst = 0;
        for (int at = 0; at < POINTS; at++)
            add_point(&sample, at, &random);
        struct dispatch dispatch = build(&sample.board, (struct dispatch_options){"m,n", percent});
        const struct dispatch_table *table = &dispatch.tables.items[0];
        assert_int_equal(table->entries.count, fewest_entries(&sample, percent / 100, &least_mean));
        for (int at = 0; at < POINTS; at++) {
            double loss = loss_of(&sample, at, table->points.items[at].row->candidate[2] - 'a');
            assert_true(loss <= percent / 100 + 1e-12);
            worst = fmax(worst, loss);
        }
        assert_true(fabs(table->cost.mean - least_mean) < 1e-12);
        assert_true(fabs(table->cost.worst - worst) < 1e-12);
        check_look_ups(&sample, &dispatch);
        dispatch_free(&dispatch);
        board_free(&sample.board);
    }
}

static bool is_not_a(const struct ranking *ranking, const struct row *row, void *context) {
    (void)ranking, (void)context;
    return strcmp(row->candidate, "x:a") != 0;
}

static void only_eligible_rows_count(void **state) {
    (void)state;
    struct board board = {0};
    struct row rows[] = {timed_row("x:a", 10), timed_row("x:b", 20)};
    add_ranking(&board, "gemm m=8 n=1 k=8", settings_default(), rows, COUNT_OF(rows));
    add_winner(&board, "gemm m=8 n=2 k=8", "x:a");
    struct dispatch dispatch = build(&board, (struct dispatch_options){.eligible = is_not_a});
    assert_string_equal(look_up(&dispatch, 1, 0), "x:b");
    assert_true(dispatch.tables.items[0].cost.worst == 0);
    assert_int_equal(dispatch.left_out.count, 1);
    dispatch_free(&dispatch);
    board_free(&board);
}

/* `expected` has each table's keys and number of points, as "m,n:4 n:2 :1". */
static void check_tables(const char *profile, const char *by, const char *expected) {
    struct board board = {0};
    struct strings lines = {0};
    struct problems problems = {0};
    struct strbuf found = {0};
    text_split(profile, ';', &lines);
    for (size_t i = 0; i < lines.count; i++) {
        struct spec spec;
        struct error error;
        assert_true(spec_parse(lines.items[i], &spec, &error));
        assert_true(spec_expand(&spec, MAX_SWEEP, &problems, &error));
        spec_free(&spec);
    }
    for (size_t i = 0; i < problems.count; i++) {
        char *line = problem_text(&problems.items[i], PROBLEM_LABELLED);
        add_winner(&board, line, "x:a");
        free(line);
    }
    struct dispatch dispatch = build(&board, (struct dispatch_options){by});
    for (size_t i = 0; i < dispatch.tables.count; i++) {
        const struct dispatch_table *table = &dispatch.tables.items[i];
        strbuf_add(&found, i ? " " : "");
        for (int key = 0; key < table->keys.count; key++)
            strbuf_printf(&found, "%s%s", key ? "," : "", dimension_name(table->keys.at[key]).text);
        strbuf_printf(&found, ":%zu", table->points.count);
    }
    assert_string_equal(strbuf_text(&found), expected);
    dispatch_free(&dispatch);
    strbuf_free(&found);
    VEC_FREE(&problems);
    strings_free(&lines);
    board_free(&board);
}

static void problems_fall_into_sensible_tables(void **state) {
    (void)state;
    check_tables("gemm m=8 n=8 k=8", NULL, ":1");
    check_tables("gemm m=4,8 n=1..3 k=8 batch=1,2", NULL, "m,n,batch:12");
    check_tables("gemm m=8 n=1..3 k=8 types=f16,f32", NULL, "n:3 n:3");
    check_tables("gemm m=4 n=4 k=4; gemm m=8 n=8 k=8; reduce shape=8", NULL, ":1 :1 :1");
    check_tables("gemm m=4 n=1..3 k=8; gemm m=8 n=1..3 k=4; gemm m=9 n=9 k=9", NULL, "n:3 n:3 :1");
    check_tables("gemm m=4 n=1..5 k=8; gemm m=5..7 n=9 k=8", NULL, "n:5 m:3");
    check_tables("gemm m=4 n=1..3 k=8 name=q; gemm m=8 n=1..3 k=8 name=v", NULL, "n:3 n:3");
    check_tables("gemm m=4 n=1 k=8 name=one; gemm m=4 n=2 k=8 name=two", NULL, "n:2");
    check_tables("reduce shape=2,4x8x3..5 axes=1; reduce shape=2x8 axes=1", NULL,
                 "shape[0],shape[2]:6 :1");
    check_tables("prelu shape=2x3..5x4; prelu shape=2x3..5x4 weights=1", NULL,
                 "shape[1]:3 shape[1]:3");
}

static void storage_is_no_key_unless_asked_for(void **state) {
    (void)state;
    check_tables("gemm m=4,6,8 n=8 k=8 lda=8", NULL, "m:3");
    check_tables("gemm m=4 n=8 k=8 lda=6; gemm m=8 n=8 k=8 lda=10", NULL, "m:2");
    check_tables("gemm m=2..4 n=8 k=8; gemm m=2..4 n=8 k=8 lda=16", NULL, "m:3 m:3");
    check_tables("gemm m=2..4 n=8 k=8; gemm m=2..4 n=8 k=8 lda=16", "m", "m:3 m:3");
    check_tables("gemm m=8 n=8 k=8 lda=8,16", NULL, ":1 :1");
    check_tables("gemm m=8 n=8 k=8 lda=8,16", "lda", "lda:2");
    check_tables("gemm m=4,8 n=1..3 k=8; reduce shape=2,4x8", "n,shape1",
                 "n:3 n:3 shape[1]:1 shape[1]:1");
    check_tables("gemm m=4,8 n=1 k=8; reduce shape=2,4x8", "shape", "m:2 shape[0],shape[1]:2");
}

static void conditions_keep_tables_apart(void **state) {
    (void)state;
    struct board board = {0};
    struct settings warm = settings_default();
    struct row row = timed_row("x:a", 10);
    warm.cache = CACHE_WARM;
    add_winner(&board, "gemm m=8 n=1 k=8", "x:a");
    add_ranking(&board, "gemm m=8 n=2 k=8", warm, &row, 1);
    add_winner(&board, "gemm m=8 n=3 k=8", "x:a");
    struct dispatch dispatch = build(&board, (struct dispatch_options){0});
    assert_int_equal(dispatch.tables.count, 2);
    assert_int_equal(dispatch.tables.items[0].points.count, 2);
    dispatch_free(&dispatch);
    board_free(&board);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_key_takes_the_smallest_not_below),
        cmocka_unit_test(tuples_compare_lexicographically),
        cmocka_unit_test(merges_and_look_ups_agree_with_brute_force),
        cmocka_unit_test(only_eligible_rows_count),
        cmocka_unit_test(problems_fall_into_sensible_tables),
        cmocka_unit_test(storage_is_no_key_unless_asked_for),
        cmocka_unit_test(conditions_keep_tables_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
