/* A range table, as `dispatch` prints it. */
#include "base/integer.h"
#include "cli/printing/dispatch_printer.h"
#include "results/columns.h"

static void set_point(const struct dispatch_printer *printer, json_t *object, const char *name,
                      struct span_point point) {
    dispatch_set_key(printer, object, name, &(struct tuple){{point.at[0], point.at[1]}});
}

static void set_times(json_t *object, struct range_sample sample) {
    listing_set_real(object, "time_us", sample.time_us);
    listing_set_real(object, "default_us", sample.default_us);
}

static json_t *samples_to_json(const struct dispatch_printer *printer,
                               const struct range_entry *entry) {
    json_t *array = json_array();
    for (size_t i = 0; i < entry->samples.count; i++) {
        json_t *object = json_object();
        set_point(printer, object, "key", entry->samples.items[i].point);
        set_times(object, entry->samples.items[i]);
        json_array_append_new(array, object);
    }
    return array;
}

static json_t *ranked_to_json(const struct dispatch_printer *printer,
                              const struct dispatch_ranges *ranges, struct range range) {
    json_t *array = json_array();
    for (size_t i = 0; i < ranges->exact.count; i++) {
        const struct dispatch_point *point = &ranges->exact.items[i];
        if (!range_holds(range, ranges_point(&ranges->table->span, &point->key)))
            continue;
        json_t *object = json_object();
        dispatch_set_key(printer, object, "key", &point->key);
        listing_set_text(object, "candidate", point->row->candidate);
        listing_set_real(object, "time_us", point->row->time_us);
        json_array_append_new(array, object);
    }
    return array;
}

static json_t *entry_to_json(const struct dispatch_printer *printer,
                             const struct dispatch_ranges *ranges,
                             const struct range_entry *entry) {
    const struct range_table *table = ranges->table;
    struct tuple high = ranges_tuple(&table->span, entry->range.high);
    struct speedups speedups = ranges_speedups(entry, 1);
    json_t *object = dispatch_object(printer, &high, ranges_candidate(entry));
    set_point(printer, object, "first", entry->range.low);
    set_point(printer, object, "steps",
              (struct span_point){{table->span.steps[0], table->span.steps[1]}});
    listing_set_integer(object, "points", (int64_t)entry->samples.count);
    set_times(object, range_entry_estimate(entry, entry->range.high));
    listing_set_real(object, "speedup", speedups.mean);
    listing_set_real(object, "least_speedup", speedups.least);
    json_object_set_new(object, "worst_percent", json_null());
    json_object_set_new(object, "mean_percent", json_null());
    json_object_set_new(object, "pinned", json_boolean(table->pinned));
    json_object_set_new(object, "same_bits", json_boolean(table->same_bits));
    listing_set_text(object, "caveat", ranges_caveat(table));
    json_object_set_new(object, "covers", samples_to_json(printer, entry));
    json_object_set_new(object, "ranked", ranked_to_json(printer, ranges, entry->range));
    return object;
}

static void print_entries_for_people(const struct dispatch_printer *printer,
                                     const struct dispatch_ranges *ranges) {
    const struct range_entries *entries = &ranges->table->entries;
    SCOPED(strings) texts = {0};
    int width = LEAST_KEY_WIDTH;
    for (size_t i = 0; i < entries->count; i++) {
        VEC_PUSH(&texts, span_range_text(&ranges->table->span, entries->items[i].range));
        width = GREATER(width, (int)strlen(texts.items[i]));
    }
    const struct listing_column listing[] = {
        {"range", "range", -width},
        {"points", "verified", 8},
        {"time_us", "time", 10, LISTING_TIME},
        {"speedup", "speed-up", 8, LISTING_RATIO},
        {"least_speedup", "least", 6, LISTING_RATIO},
        {"candidate", "candidate"},
        {0},
    };
    listing_print_header(printer->format, listing);
    for (size_t i = 0; i < entries->count; i++) {
        json_t *object = entry_to_json(printer, ranges, &entries->items[i]);
        listing_set_text(object, "range", texts.items[i]);
        if (!entries->items[i].row.candidate)
            listing_set_text(object, "candidate", baseline_of_table(ranges->table).name);
        listing_print_row(printer->format, listing, object);
    }
    listing_end(printer->format);
}

static void print_notes(enum format format, const struct dispatch_ranges *ranges) {
    const struct range_table *table = ranges->table;
    size_t entries = table->entries.count, exact = ranges->exact.count;
    struct speedups speedups = ranges_speedups(table->entries.items, entries);
    if (isfinite(speedups.mean))
        listing_print_note(format, "%s, verified at %s: %.2fx %s on average and %.2fx at least",
                           text_counted(entries, "entry").text,
                           text_counted(speedups.samples, "size").text, speedups.mean,
                           baseline_of_table(table).name, speedups.least);
    if (exact)
        listing_print_note(format, "%zu %s a ranking, whose winner comes before the entry", exact,
                           exact == 1 ? "size has" : "sizes have");
    if (table->pinned)
        listing_print_note(format, "pinned: %s", ranges_caveat(table));
    if (table->remark)
        listing_print_note(format, "%s", table->remark);
}

void dispatch_print_ranges(const struct dispatch_printer *printer,
                           const struct dispatch_ranges *ranges) {
    const struct range_entries *entries = &ranges->table->entries;
    if (format_is_for_people(printer->format)) {
        print_entries_for_people(printer, ranges);
        print_notes(printer->format, ranges);
        return;
    }
    for (size_t i = 0; i < entries->count; i++)
        listing_print_row(printer->format, dispatch_columns,
                          entry_to_json(printer, ranges, &entries->items[i]));
}

/* What a call of one size gets. */
struct range_answer {
    const struct range_entry *entry;    /* NULL for a miss */
    const struct dispatch_point *exact; /* comes before the entry; may be NULL */
    struct range_sample times;
    bool measured; /* the times are no estimate */
};

static struct range_answer answer_at(const struct dispatch_ranges *ranges,
                                     struct span_point point) {
    struct range_answer answer = {range_table_look_up(ranges->table, point),
                                  ranges_find_exact(ranges, point)};
    answer.times = ranges_times(ranges->table, point, &answer.measured);
    if (answer.exact) {
        const struct row *row = answer.exact->row;
        answer.times = (struct range_sample){point, row->time_us, row->time_us * row->speedup};
        answer.measured = true;
    }
    return answer;
}

static json_t *answer_to_json(const struct dispatch_printer *printer,
                              const struct dispatch_ranges *ranges,
                              const struct range_answer *answer) {
    if (!answer->entry)
        return dispatch_object(printer, NULL, NULL);
    json_t *object = entry_to_json(printer, ranges, answer->entry);
    set_times(object, answer->times);
    listing_set_real(object, "speedup", answer->times.default_us / answer->times.time_us);
    json_object_set_new(object, "exact", json_boolean(answer->exact));
    if (answer->exact)
        listing_set_text(object, "candidate", answer->exact->row->candidate);
    return object;
}

static void add_answer(const struct range_table *table, const struct range_answer *answer,
                       struct strbuf *out) {
    if (!answer->entry) {
        strbuf_add(out, "outside the span, so the call goes to the library");
        return;
    }
    const struct row *row = answer->exact ? answer->exact->row : &answer->entry->row;
    double speedup = answer->times.default_us / answer->times.time_us;
    strbuf_printf(out, "%s (", row->candidate ? row->candidate : baseline_of_table(table).name);
    if (answer->exact)
        strbuf_add(out, "ranked at this size");
    else
        span_format_range(&table->span, answer->entry->range, out);
    if (isfinite(answer->times.time_us))
        strbuf_printf(out, ", %s%s", answer->measured ? "" : "about ",
                      time_label(answer->times.time_us).text);
    if (row->candidate && isfinite(speedup))
        strbuf_printf(out, ", %.2fx %s", speedup, baseline_of_table(table).name);
    strbuf_add_char(out, ')');
}

bool dispatch_answer_ranges(const struct dispatch_printer *printer,
                            const struct dispatch_ranges *ranges, const struct tuple *query) {
    const struct span *span = &ranges->table->span;
    struct range_answer answer = answer_at(ranges, ranges_point(span, query));
    if (format_is_for_people(printer->format)) {
        SCOPED_PTR char *asked = dispatch_key_text(printer, query);
        SCOPED(strbuf) text = {0};
        add_answer(ranges->table, &answer, &text);
        dispatch_print_title(printer);
        listing_print_note(printer->format, "%s: %s", asked, strbuf_text(&text));
    } else {
        json_t *object = answer_to_json(printer, ranges, &answer);
        dispatch_set_key(printer, object, "query", query);
        json_object_set_new(object, "swept", json_boolean(answer.measured));
        listing_print_row(printer->format, dispatch_columns, object);
    }
    return answer.entry;
}
