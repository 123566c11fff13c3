/* The table of a sweep, as `dispatch` prints it. */
#include "cli/printing/dispatch_printer.h"
#include "dispatch/pin.h"
#include "dispatch/wanted.h"

static json_t *points_to_json(const struct dispatch_printer *printer,
                              const struct dispatch_entry *entry) {
    json_t *array = json_array();
    for (size_t i = 0; i < entry->point_count; i++) {
        const struct dispatch_point *point = &entry->points[i];
        json_t *object = json_object();
        dispatch_set_key(printer, object, "key", &point->key);
        listing_set_integer(object, "count", point->ranking->problem.count);
        listing_set_real(object, "time_us", point->row->time_us);
        listing_set_text(object, "best", point->best->candidate);
        listing_set_real(object, "best_us", point->best->time_us);
        listing_set_real(object, "loss_percent", 100 * point->loss);
        json_array_append_new(array, object);
    }
    return array;
}

static json_t *entry_to_json(const struct dispatch_printer *printer,
                             const struct dispatch_entry *entry) {
    json_t *object = dispatch_object(printer, &entry->key, entry->candidate);
    dispatch_set_key(printer, object, "first", &entry->points[0].key);
    listing_set_integer(object, "points", (int64_t)entry->point_count);
    listing_set_real(object, "time_us", entry->points[entry->point_count - 1].row->time_us);
    listing_set_real(object, "worst_percent", 100 * entry->cost.worst);
    listing_set_real(object, "mean_percent", 100 * entry->cost.mean);
    json_object_set_new(object, "pinned", json_boolean(entry->pinned));
    listing_set_text(object, "caveat", entry->pinned ? pin_caveat(entry) : NULL);
    json_object_set_new(object, "covers", points_to_json(printer, entry));
    return object;
}

static void print_entries_for_people(const struct dispatch_printer *printer,
                                     const struct dispatch_table *table) {
    SCOPED(strings) keys = {0};
    int width = LEAST_KEY_WIDTH;
    for (size_t i = 0; i < table->entries.count; i++) {
        VEC_PUSH(&keys, dispatch_key_text(printer, &table->entries.items[i].key));
        width = (int)fmax(width, (double)strlen(keys.items[i]));
    }
    const struct listing_column listing[] = {
        {"up to", "up to", -width},
        {"points", "points", 6},
        {"time_us", "time", 10, LISTING_TIME},
        {"worst_percent", "worst", 7, LISTING_PERCENT},
        {"mean_percent", "mean", 7, LISTING_PERCENT},
        {"candidate", "candidate"},
        {0},
    };
    listing_print_header(printer->format, listing);
    for (size_t i = 0; i < table->entries.count; i++) {
        json_t *object = entry_to_json(printer, &table->entries.items[i]);
        listing_set_text(object, "up to", keys.items[i]);
        listing_print_row(printer->format, listing, object);
    }
}

static void print_notes(const struct dispatch_printer *printer, const struct dispatch_table *table,
                        bool may_measure) {
    size_t entries = table->entries.count, open = dispatch_open_borders(table);
    if (!table->keys.count)
        return;
    listing_end(printer->format);
    listing_print_note(
        printer->format, "%s in %s, %.1f%% slower than the best at worst and %.1f%% on average",
        text_counted(table->points.count, "point").text, text_counted(entries, "entry").text,
        100 * table->cost.worst, 100 * table->cost.mean);
    for (size_t i = 0; i < entries; i++) {
        const struct dispatch_entry *entry = &table->entries.items[i];
        SCOPED_PTR char *key = dispatch_key_text(printer, &entry->key);
        if (entry->pinned)
            listing_print_note(printer->format, "pinned, up to %s: %s", key, pin_caveat(entry));
    }
    if (open && may_measure)
        listing_print_note(printer->format,
                           "%zu of %zu borders were not raced from both sides; --measure may merge "
                           "more",
                           open, entries - 1);
}

void dispatch_print_sweep(const struct dispatch_printer *printer,
                          const struct dispatch_table *table, bool may_measure) {
    if (format_is_for_people(printer->format)) {
        print_entries_for_people(printer, table);
        print_notes(printer, table, may_measure);
        return;
    }
    for (size_t i = 0; i < table->entries.count; i++)
        listing_print_row(printer->format, dispatch_columns,
                          entry_to_json(printer, &table->entries.items[i]));
}

bool dispatch_answer_sweep(const struct dispatch_printer *printer,
                           const struct dispatch_table *table, const struct tuple *query) {
    const struct dispatch_entry *entry = dispatch_look_up(table, query);
    bool swept = false;
    for (size_t i = 0; entry && i < entry->point_count; i++)
        swept |= !tuple_compare(&entry->points[i].key, query);
    if (!format_is_for_people(printer->format)) {
        json_t *object =
            entry ? entry_to_json(printer, entry) : dispatch_object(printer, NULL, NULL);
        dispatch_set_key(printer, object, "query", query);
        json_object_set_new(object, "swept", json_boolean(swept));
        listing_print_row(printer->format, dispatch_columns, object);
        return entry;
    }
    SCOPED_PTR char *asked = dispatch_key_text(printer, query);
    dispatch_print_title(printer);
    listing_print_note(printer->format, "%s%s%s%s", asked, *asked ? ": " : "",
                       entry ? entry->candidate : "a miss, past the last key",
                       swept || !entry ? "" : " (not measured at this size)");
    return entry;
}
