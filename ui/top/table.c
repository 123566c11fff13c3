#include "ui/top/table.h"

#include <ctype.h>

#include "results/columns.h"
#include "ui/model/cursor.h"

enum {
    ANY_GROUPING = (1 << GROUPING_COUNT) - 1,
    BY_PROBLEM = 1 << GROUP_PROBLEM,
    BY_RANGE = 1 << GROUP_RANGE,
};

const struct top_column top_columns[TOP_COLUMN_COUNT] = {
    [TOP_NAME] = {"name", "after ● if kernrank can tune any of it, else after ○", 0, ANY_GROUPING},
    [TOP_SHARE] = {"share", "of the time of all kernels, copies and memsets", 7, ANY_GROUPING},
    [TOP_TOTAL] = {"total", "GPU time", 9, ANY_GROUPING},
    [TOP_CALLS] = {"calls", "of a problem; otherwise launches", 7, ANY_GROUPING},
    [TOP_MEAN] = {"mean", "GPU time of one", 9, ANY_GROUPING},
    [TOP_TUNABLE] = {"tunable", "the share of its time that is of problems", 9, BY_RANGE},
    [TOP_HEADROOM] = {"headroom", "the time that reaching the limit would save", 10, BY_PROBLEM},
    [TOP_LIMIT] = {"limit", "its share of the GPU's nominal bandwidth or arithmetic", 7,
                   BY_PROBLEM},
    [TOP_RATE] = {"rate", "of a problem, a copy or a memset", 14, BY_PROBLEM},
    [TOP_SHAPE] = {"launch", "blocks of threads, after ~ if that varies", 24,
                   ANY_GROUPING & ~BY_RANGE},
};

static double figure_of(const struct trace_row *row, enum top_column_id id) {
    const int64_t *grid = row->longest->grid;
    const double figures[TOP_COLUMN_COUNT] = {
        [TOP_SHARE] = row->share,
        [TOP_TOTAL] = row->time_us,
        [TOP_CALLS] = (double)row->calls,
        [TOP_MEAN] = row->time_us / (double)row->calls,
        [TOP_TUNABLE] = row->problem_us / row->time_us,
        [TOP_HEADROOM] = row->headroom_us,
        [TOP_LIMIT] = row->limit_share,
        [TOP_RATE] = row->rate,
        [TOP_SHAPE] = (double)grid[0] * (double)grid[1] * (double)grid[2],
    };
    return figures[id];
}

struct label share_label(double share, bool is_precise) {
    struct label label = {"-"};
    if (isfinite(share))
        TEXT_FORMAT(label.text, "%.*f%%", is_precise, 100 * share);
    return label;
}

static struct label calls_label(double calls) {
    struct label label;
    int thousands = calls < 1e6 ? 0 : (int)log10(calls) / 3;
    double lead = calls / pow(1e3, thousands);
    TEXT_FORMAT(label.text, "%.*f%.*s", thousands > 0, lead, thousands > 0, &" kMGTPE"[thousands]);
    return label;
}

struct label top_cell(const struct trace_row *row, enum top_column_id id) {
    double figure = figure_of(row, id);
    return id == TOP_SHARE || id == TOP_TUNABLE || id == TOP_LIMIT
               ? share_label(figure, id == TOP_SHARE)
           : id == TOP_CALLS ? calls_label(figure)
           : id == TOP_RATE  ? trace_row_rate(row)
           : id == TOP_SHAPE ? trace_row_shape(row)
                             : time_label(figure);
}

/* Names of kernels share long beginnings, which strverscmp is slow to pass. */
static int name_order(const char *a, const char *b) {
    enum { BLOCK = 16 };
    size_t same = 0, length = LESSER(strlen(a), strlen(b));
    while (same + BLOCK <= length && memcmp(a + same, b + same, BLOCK) == 0)
        same += BLOCK;
    while (same && isdigit((unsigned char)a[same - 1]))
        same--;
    return strverscmp(a + same, b + same);
}

/* `all` has the longest first, which settles ties. */
static int by_figure(const void *left, const void *right, void *context) {
    const struct shown_row *a = left, *b = right;
    const struct top_table *table = context;
    int order = table->sort == TOP_NAME ? (table->reversed ? -1 : 1) * name_order(a->name, b->name)
                                        : ORDER_OF(a->figure, b->figure);
    return order ? order : ORDER_OF(a->row, b->row);
}

static char *lowered(char *text) {
    for (char *at = text; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return text;
}

/* The words are in lower case. */
static void show_if_it_matches(struct top_table *table, const struct trace_row *row,
                               const struct strings *words) {
    bool is_range = table->grouping == GROUP_RANGE;
    const char *kernel = table->kernel_names.items[row->longest->kernel - 1];
    const char *problem = row->problem ? table->problem_names.items[row->longest->problem - 1] : "";
    const char *name = is_range ? (row->range ? row->range : "")
                       : *problem && table->grouping == GROUP_PROBLEM ? problem
                                                                      : row->kernel->short_name;
    for (size_t i = 0; i < words->count; i++)
        if (is_range ? !strcasestr(name, words->items[i])
                     : !strstr(kernel, words->items[i]) && !strstr(problem, words->items[i]))
            return;
    double figure = figure_of(row, table->sort);
    figure = isnan(figure) ? HUGE_VAL : table->reversed ? figure : -figure;
    VEC_PUSH(&table->shown, (struct shown_row){row, figure, name});
}

static void arrange(struct top_table *table) {
    SCOPED_PTR char *filter = lowered(xstrdup(table->filter));
    SCOPED(strings) words = {0};
    text_split(filter, ' ', &words);
    table->shown.count = 0;
    for (size_t i = 0; i < table->all.count; i++)
        show_if_it_matches(table, &table->all.items[i], &words);
    if (table->shown.count)
        qsort_r(table->shown.items, table->shown.count, sizeof *table->shown.items, by_figure,
                table);
    table->at = 0;
    for (size_t i = 0; i < table->shown.count; i++)
        if (table->follows_key && table->shown.items[i].row->key == table->key)
            table->at = i;
}

void top_table_refresh(struct top_table *table) {
    const struct problems *problems = &table->trace->problems;
    for (size_t i = table->problem_names.count; i < problems->count; i++)
        VEC_PUSH(&table->problem_names, problem_text(&problems->items[i], PROBLEM_BRIEF));
    for (size_t i = table->kernel_names.count; i < table->trace->kernels.count; i++) {
        const struct trace_kernel *kernel = &table->trace->kernels.items[i];
        VEC_PUSH(&table->kernel_names,
                 lowered(xasprintf("%s %s", kernel->short_name, kernel->name)));
    }
    VEC_FREE(&table->all);
    table->all = trace_rows_of(table->trace, table->grouping);
    arrange(table);
}

void top_table_free(struct top_table *table) {
    for (size_t i = 0; i < GROUPING_COUNT; i++)
        VEC_FREE(&table->marks[i]);
    VEC_FREE(&table->all);
    VEC_FREE(&table->shown);
    strings_free(&table->problem_names);
    strings_free(&table->kernel_names);
}

const struct trace_row *top_table_row(const struct top_table *table) {
    return table->shown.count ? table->shown.items[table->at].row : NULL;
}

void top_table_move_to(struct top_table *table, size_t place) {
    if (place >= table->shown.count)
        return;
    table->at = place;
    table->key = top_table_row(table)->key;
    table->follows_key = true;
}

void top_table_group(struct top_table *table, enum trace_grouping grouping) {
    const struct trace_row *row = top_table_row(table);
    table->follows_key &= row != NULL;
    table->key = row ? trace_row_key(row->longest, grouping) : 0;
    table->grouping = grouping;
    if (!top_table_has_column(table, table->sort)) {
        table->sort = TOP_TOTAL;
        table->reversed = false;
    }
    top_table_refresh(table);
}

bool top_table_has_column(const struct top_table *table, enum top_column_id id) {
    return top_columns[id].groupings >> table->grouping & 1;
}

void top_table_sort(struct top_table *table, enum top_column_id id, bool reversed) {
    table->sort = id;
    table->reversed = reversed;
    arrange(table);
}

void top_table_filter(struct top_table *table, const char *words) {
    TEXT_COPY(table->filter, words);
    arrange(table);
}

/* `count` if it is not among them. */
static size_t place_of(const struct row_keys *keys, uint64_t key) {
    size_t place = 0;
    while (place < keys->count && keys->items[place] != key)
        place++;
    return place;
}

bool top_table_is_marked(const struct top_table *table, uint64_t key) {
    const struct row_keys *marks = &table->marks[table->grouping];
    return place_of(marks, key) < marks->count;
}

void top_table_toggle_mark(struct top_table *table) {
    struct row_keys *marks = &table->marks[table->grouping];
    const struct trace_row *row = top_table_row(table);
    size_t place = row ? place_of(marks, row->key) : 0;
    if (row && place < marks->count)
        VEC_REMOVE(marks, place);
    else if (row)
        VEC_PUSH(marks, row->key);
}

struct trace top_table_part(const struct top_table *table, const struct row_keys *keys) {
    struct trace part = *table->trace;
    part.totals = (struct trace_totals){0};
    for (size_t i = 0; i < table->trace->totals.count; i++) {
        const struct trace_total *total = &table->trace->totals.items[i];
        if (place_of(keys, trace_row_key(total, table->grouping)) < keys->count)
            VEC_PUSH(&part.totals, *total);
    }
    return part;
}

static int longest_first(const void *left, const void *right) {
    return ORDER_OF(problem_weight_us(right), problem_weight_us(left));
}

struct problems top_table_problems(const struct top_table *table, const struct row_keys *keys) {
    const struct trace *trace = table->trace;
    SCOPED_PTR bool *is_wanted = xcalloc(trace->problems.count + 1, sizeof *is_wanted);
    struct trace part = top_table_part(table, keys);
    struct problems problems = {0};
    for (size_t i = 0; i < part.totals.count; i++)
        is_wanted[part.totals.items[i].problem] = true;
    part.totals.count = 0;
    for (size_t i = 0; i < trace->totals.count; i++)
        if (is_wanted[trace->totals.items[i].problem])
            VEC_PUSH(&part.totals, trace->totals.items[i]);
    trace_problems(&part, &problems);
    VEC_FREE(&part.totals);
    VEC_SORT(&problems, longest_first);
    return problems;
}
