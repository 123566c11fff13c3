/* The hardware counters of a ranking's rows, for people. */
#include "base/integer.h"
#include "cli/printing/report.h"
#include "results/columns.h"
#include "results/findings.h"

enum { MOST_COLUMNS = 8, VALUE_WIDTH = 8, STALLS_OF_A_ROW = 2 };

/* Those of the table that any row has, of the stalls only the leading ones, and users' metrics. */
static struct strings choose_names(const struct row_list *rows) {
    struct strings names = {0};
    for (const struct counter *counter = hardware_counters; counter->key; counter++) {
        for (size_t i = 0; i < rows->count; i++) {
            bool shows = !counter_is_stall(counter) &&
                         !isnan(counter_values_find(&rows->items[i]->counters, counter->key));
            for (size_t place = 0; place < STALLS_OF_A_ROW; place++)
                shows |= findings_stall(rows->items[i], place) == counter;
            if (shows)
                strings_add_new(&names, counter->key);
        }
    }
    for (size_t i = 0; i < rows->count; i++)
        report_add_metrics(rows->items[i], &names);
    return names;
}

void report_add_metrics(const struct row *row, struct strings *names) {
    for (size_t i = 0; i < row->counters.count; i++)
        if (!counter_find(row->counters.items[i].name))
            strings_add_new(names, row->counters.items[i].name);
}

/* A line for each counter, and a column for each row. */
static void print_values(enum format format, const struct row_list *rows) {
    SCOPED(strings) names = choose_names(rows);
    struct listing_column listing[MOST_COLUMNS + 2] = {{"counter", "counter"}};
    struct label keys[MOST_COLUMNS], headings[MOST_COLUMNS];
    for (size_t i = 0; i < rows->count; i++) {
        keys[i] = text_real((double)i);
        headings[i] = time_label(rows->items[i]->time_us);
        if (rows->items[i]->rank)
            TEXT_FORMAT(headings[i].text, "rank %lld", (long long)rows->items[i]->rank);
        listing[i + 1] = (struct listing_column){keys[i].text, headings[i].text, VALUE_WIDTH};
    }
    json_auto_t *lines = json_array();
    for (size_t i = 0; i < names.count; i++) {
        const struct counter *counter = counter_find(names.items[i]);
        SCOPED_PTR char *label = xstrdup(counter ? counter_title(counter).text : names.items[i]);
        json_t *line = json_object();
        listing_set_text(line, "counter", label);
        listing[0].width = LESSER(listing[0].width, -(int)strlen(label));
        for (size_t j = 0; j < rows->count; j++) {
            struct label value = counter_label(
                counter, counter_values_find(&rows->items[j]->counters, names.items[i]));
            listing_set_text(line, keys[j].text, value.text);
            listing[j + 1].width = GREATER(listing[j + 1].width, (int)strlen(value.text));
        }
        json_array_append_new(lines, line);
    }
    output_printf("\n");
    listing_print_header(format, listing);
    for (size_t i = 0; i < names.count; i++)
        listing_print_row(format, listing, json_incref(json_array_get(lines, i)));
    listing_end(format);
}

static void print_findings(enum format format, const struct ranking *ranking, const char *subject,
                           const struct row *row) {
    SCOPED_PTR char *text = findings_text(ranking, row);
    if (*text)
        listing_print_note(format, "%s: %s", subject, text);
}

void report_print_counters(enum format format, const struct ranking *ranking,
                           const struct row_list *shown) {
    const struct row *first = ranking->rows.items[0], *baseline = ranking_baseline(ranking);
    SCOPED_VEC(row_list) rows = {0};
    SCOPED(strings) reasons = {0};
    for (size_t i = 0; i < shown->count; i++) {
        if (shown->items[i]->counters_missing)
            strings_add_new(&reasons, shown->items[i]->counters_missing);
        if (shown->items[i]->counters.count && rows.count < MOST_COLUMNS)
            VEC_PUSH(&rows, shown->items[i]);
        else if (shown->items[i]->counters.count && shown->items[i] == baseline)
            rows.items[MOST_COLUMNS - 1] = shown->items[i];
    }
    if (!rows.count)
        return;
    print_values(format, &rows);
    for (size_t i = 0; i < reasons.count; i++)
        listing_print_note(format, "no hardware counters: %s", reasons.items[i]);
    const char *leader = first->rank ? "the winner" : "the fastest";
    print_findings(format, ranking, leader, first);
    if (!baseline || baseline == first)
        return;
    print_findings(format, ranking, "the baseline", baseline);
    SCOPED_PTR char *differences = findings_differences(ranking, first, baseline);
    if (*differences)
        listing_print_note(format, "%s against the baseline: %s", leader, differences);
}
