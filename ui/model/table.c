#include "ui/model/table.h"

#include "base/integer.h"
#include "ui/model/cursor.h"

typedef bool word_test(const void *subject, const char *word);

static bool all_words(const char *pattern, word_test *test, const void *subject) {
    while (*(pattern += strspn(pattern, " "))) {
        char word[128];
        size_t length = strcspn(pattern, " ");
        text_copy(word, LESSER(length + 1, sizeof word), pattern);
        if (!test(subject, word))
            return false;
        pattern += length;
    }
    return true;
}

static bool text_has(const void *text, const char *word) {
    return strcasestr(text, word) != NULL;
}

static bool row_has(const void *subject, const char *word) {
    const struct row *row = subject;
    bool found =
        text_has(row->candidate, word) || !strcmp(choice_name(status_choices, row->status), word);
    for (size_t i = 0; !found && i < row->launches.count; i++)
        found = row->launches.items[i].name && text_has(row->launches.items[i].name, word);
    return found;
}

bool text_matches(const char *text, const char *pattern) {
    return all_words(pattern, text_has, text);
}

bool row_matches(const struct row *row, const char *pattern) {
    return all_words(pattern, row_has, row);
}

/* Each cell is worked out once, not once for every comparison. */
struct keyed_row {
    double key;
    size_t place;
    struct row *row;
};

static int by_key(const void *left, const void *right, void *context) {
    const struct keyed_row *a = left, *b = right;
    const struct table *table = context;
    int order = ORDER_OF(a->key, b->key);
    if (table->sort == COLUMN_CANDIDATE)
        order = (table->reversed ? -1 : 1) * strverscmp(a->row->candidate, b->row->candidate);
    return order ? order : ORDER_OF(a->place, b->place);
}

static void sort_rows(struct table *table) {
    size_t count = table->rows.count;
    if (!count || (table->sort == COLUMN_RANK && !table->reversed))
        return;
    SCOPED_PTR struct keyed_row *keyed = xcalloc(count, sizeof *keyed);
    double sign = columns[table->sort].larger_is_better != table->reversed ? -1 : 1;
    for (size_t i = 0; i < count; i++) {
        double value = column_value(table->sort, table->ranking, table->rows.items[i]);
        keyed[i] =
            (struct keyed_row){isnan(value) ? HUGE_VAL : sign * value, i, table->rows.items[i]};
    }
    qsort_r(keyed, count, sizeof *keyed, by_key, table);
    for (size_t i = 0; i < count; i++)
        table->rows.items[i] = keyed[i].row;
}

static void list_rows(struct table *table) {
    const struct ranking *ranking = table->complete;
    size_t baselines = 0;
    table->rows.count = table->at = 0;
    table->baselines[0] = table->baselines[1] = NULL;
    for (size_t i = 0; ranking && i < ranking->rows.count; i++) {
        struct row *row = ranking->rows.items[i];
        if (row->baseline && baselines < COUNT_OF(table->baselines))
            table->baselines[baselines++] = row;
        if (!*table->filter || row_matches(row, table->filter))
            VEC_PUSH(&table->rows, row);
    }
    sort_rows(table);
    const struct row *followed =
        ranking && table->candidate ? ranking_find(ranking, table->candidate) : NULL;
    for (size_t i = 0; followed && i < table->rows.count; i++)
        if (table->rows.items[i] == followed)
            table->at = i;
}

bool table_sync(struct table *table, const struct ranking *ranking, struct error *error) {
    uint64_t revision = ranking ? ranking->revision : 0;
    if (ranking && ranking == table->ranking && revision == table->revision)
        return true;
    whole_free(&table->whole);
    const struct ranking *complete = ranking ? ranking_whole(ranking, &table->whole, error) : NULL;
    table->ranking = ranking;
    table->complete = complete ? complete : ranking;
    table->revision = revision;
    list_rows(table);
    name_column_study(&table->names, table->complete);
    return complete || !ranking;
}

void table_clear(struct table *table) {
    table_sync(table, NULL, NULL);
}

const struct row *table_row(const struct table *table) {
    return table->rows.count ? table->rows.items[table->at] : NULL;
}

void table_move_to(struct table *table, size_t at) {
    table->at = cursor_moved(at, 0, table->rows.count);
    free(table->candidate);
    table->candidate = table->rows.count ? xstrdup(table_row(table)->candidate) : NULL;
}

void table_follow_first(struct table *table) {
    free(table->candidate);
    table->candidate = NULL;
    table->at = 0;
}

void table_sort(struct table *table, enum column_id column, bool reversed) {
    table->sort = column;
    table->reversed = reversed;
    list_rows(table);
}

void table_filter(struct table *table, const char *filter) {
    TEXT_COPY(table->filter, filter);
    list_rows(table);
}

void table_mark(struct table *table) {
    const struct row *row = table_row(table);
    if (!row)
        return;
    struct strings marks = {0};
    bool marked = strings_contain(&table->marks, row->candidate);
    for (size_t i = !marked && table->marks.count == 2; i < table->marks.count; i++)
        if (strcmp(table->marks.items[i], row->candidate) != 0)
            strings_add(&marks, table->marks.items[i]);
    if (!marked)
        strings_add(&marks, row->candidate);
    strings_free(&table->marks);
    table->marks = marks;
}

bool table_pair(const struct table *table, const struct row *pair[2]) {
    if (!table->ranking)
        return false;
    const struct row *offers[] = {NULL,
                                  NULL,
                                  table_row(table),
                                  table->baselines[0],
                                  ranking_winner(table->complete),
                                  table->baselines[1]};
    for (size_t i = 0; i < table->marks.count; i++)
        offers[i] = ranking_find(table->complete, table->marks.items[i]);
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(offers) && count < 2; i++)
        if (offers[i] && (!count || offers[i] != pair[0]))
            pair[count++] = offers[i];
    return count == 2;
}

void table_free(struct table *table) {
    VEC_FREE(&table->rows);
    whole_free(&table->whole);
    name_column_free(&table->names);
    strings_free(&table->marks);
    free(table->candidate);
}
