/* kernrank dispatch: tables from sizes to candidates, and look-ups in them. */
#include "cli/commands/commands.h"
#include "cli/printing/listing.h"
#include "dispatch/pin.h"
#include "dispatch/query.h"
#include "dispatch/wanted.h"

enum { LEAST_KEY_WIDTH = 5 };

static const struct listing_column for_programs[] = {
    {"table"},   {"problem"},       {"device"},       {"keys"},
    {"first"},   {"key"},           {"candidate"},    {"points"},
    {"time_us"}, {"worst_percent"}, {"mean_percent"}, {"pinned"},
    {"caveat"},  {"query"},         {"swept"},        {0},
};

struct printer {
    const struct options *options;
    enum format format;
    bool names_conditions; /* the tables are not all from one device, timer and cache mode */

    /* The table under way. */
    const struct dispatch_table *table;
    size_t number;
    char *title;
};

static json_t *tuple_to_json(const struct keys *keys, const struct tuple *tuple) {
    json_t *array = json_array();
    for (int i = 0; i < keys->count; i++)
        json_array_append_new(array, json_integer(tuple->at[i]));
    return array;
}

static char *tuple_text(const struct keys *keys, const struct tuple *tuple) {
    struct strbuf text = {0};
    keys_format(keys, tuple, &text);
    return strbuf_take(&text);
}

static json_t *points_to_json(const struct keys *keys, const struct dispatch_entry *entry) {
    json_t *array = json_array();
    for (size_t i = 0; i < entry->point_count; i++) {
        const struct dispatch_point *point = &entry->points[i];
        json_t *object = json_pack("{so}", "key", tuple_to_json(keys, &point->key));
        listing_set_integer(object, "count", point->ranking->problem.count);
        listing_set_real(object, "time_us", point->row->time_us);
        listing_set_text(object, "best", point->best->candidate);
        listing_set_real(object, "best_us", point->best->time_us);
        listing_set_real(object, "loss_percent", 100 * point->loss);
        json_array_append_new(array, object);
    }
    return array;
}

/* `entry` is NULL for a miss. */
static json_t *entry_to_json(const struct printer *printer, const struct dispatch_entry *entry) {
    const struct keys *keys = &printer->table->keys;
    json_t *object = json_object(), *names = json_array();
    for (int i = 0; i < keys->count; i++)
        json_array_append_new(names, json_string(dimension_name(keys->at[i]).text));
    listing_set_integer(object, "table", (int64_t)printer->number);
    listing_set_text(object, "problem", printer->title);
    listing_set_text(object, "device",
                     printer->table->points.items[0].ranking->conditions->device.name);
    json_object_set_new(object, "keys", names);
    json_object_set_new(object, "key", entry ? tuple_to_json(keys, &entry->key) : json_null());
    listing_set_text(object, "candidate", entry ? entry->candidate : NULL);
    if (!entry)
        return object;
    json_object_set_new(object, "first", tuple_to_json(keys, &entry->points[0].key));
    listing_set_integer(object, "points", (int64_t)entry->point_count);
    listing_set_real(object, "time_us", entry->points[entry->point_count - 1].row->time_us);
    listing_set_real(object, "worst_percent", 100 * entry->cost.worst);
    listing_set_real(object, "mean_percent", 100 * entry->cost.mean);
    json_object_set_new(object, "pinned", json_boolean(entry->pinned));
    listing_set_text(object, "caveat", entry->pinned ? pin_caveat(entry) : NULL);
    json_object_set_new(object, "covers", points_to_json(keys, entry));
    return object;
}

static void print_title(const struct printer *printer) {
    SCOPED_PTR char *place = conditions_text(printer->table->points.items[0].ranking->conditions);
    SCOPED_PTR char *placed = xasprintf("%s on %s", printer->title, place);
    listing_print_heading(printer->format, printer->names_conditions ? placed : printer->title);
}

static void print_entries_for_people(const struct printer *printer) {
    const struct dispatch_table *table = printer->table;
    SCOPED(strings) keys = {0};
    int width = LEAST_KEY_WIDTH;
    for (size_t i = 0; i < table->entries.count; i++) {
        VEC_PUSH(&keys, tuple_text(&table->keys, &table->entries.items[i].key));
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

static void print_notes(const struct printer *printer) {
    const struct dispatch_table *table = printer->table;
    size_t entries = table->entries.count, open = dispatch_open_borders(table);
    if (!table->keys.count)
        return;
    listing_end(printer->format);
    listing_print_note(printer->format,
                       "%zu point%s in %zu entr%s, %.1f%% slower than the best at worst and %.1f%% "
                       "on average",
                       table->points.count, table->points.count == 1 ? "" : "s", entries,
                       entries == 1 ? "y" : "ies", 100 * table->cost.worst, 100 * table->cost.mean);
    for (size_t i = 0; i < entries; i++) {
        const struct dispatch_entry *entry = &table->entries.items[i];
        SCOPED_PTR char *key = tuple_text(&table->keys, &entry->key);
        if (entry->pinned)
            listing_print_note(printer->format, "pinned, up to %s: %s", key, pin_caveat(entry));
    }
    if (open && printer->options->dispatch.tolerance_percent > 0 && !printer->options->measure)
        listing_print_note(printer->format,
                           "%zu of %zu borders were not raced from both sides; --measure may merge "
                           "more",
                           open, entries - 1);
}

static void print_table(const struct printer *printer) {
    if (format_is_for_people(printer->format)) {
        output_printf("%s", printer->number > 1 ? "\n" : "");
        print_title(printer);
        print_entries_for_people(printer);
        print_notes(printer);
        return;
    }
    for (size_t i = 0; i < printer->table->entries.count; i++)
        listing_print_row(printer->format, for_programs,
                          entry_to_json(printer, &printer->table->entries.items[i]));
}

/* Returns whether it was a hit. */
static bool print_answer(const struct printer *printer, const struct tuple *query) {
    const struct keys *keys = &printer->table->keys;
    const struct dispatch_entry *entry = dispatch_look_up(printer->table, query);
    bool swept = false;
    for (size_t i = 0; entry && i < entry->point_count; i++)
        swept |= !tuple_compare(&entry->points[i].key, query);
    if (!format_is_for_people(printer->format)) {
        json_t *object = entry_to_json(printer, entry);
        json_object_set_new(object, "query", tuple_to_json(keys, query));
        json_object_set_new(object, "swept", json_boolean(swept));
        listing_print_row(printer->format, for_programs, object);
        return entry;
    }
    SCOPED_PTR char *asked = tuple_text(keys, query);
    print_title(printer);
    listing_print_note(printer->format, "%s%s%s%s", asked, *asked ? ": " : "",
                       entry ? entry->candidate : "a miss, past the last key",
                       swept || !entry ? "" : " (not measured at this size)");
    return entry;
}

static void turn_to(struct printer *printer, const struct dispatch *dispatch, size_t index) {
    free(printer->title);
    printer->table = &dispatch->tables.items[index];
    printer->number = index + 1;
    printer->title = dispatch_title(printer->table);
}

static bool check_query(const char *text, const struct dispatch *dispatch, struct error *error) {
    struct tuple query;
    for (size_t i = dispatch->tables.count; i-- > 0;)
        if (dispatch_query_parse(text, &dispatch->tables.items[i], &query, error))
            return true;
    return error_set(error, "--query %s: %s%s", text,
                     dispatch->tables.count > 1 ? "fits no table; as for the first, " : "",
                     error->text);
}

/* Answers from each table that the query fits, and returns whether all were hits. */
static bool answer_query(struct printer *printer, const struct dispatch *dispatch,
                         const char *text) {
    bool all_hit = true;
    for (size_t i = 0; i < dispatch->tables.count; i++) {
        struct tuple query;
        struct error ignored;
        if (!dispatch_query_parse(text, &dispatch->tables.items[i], &query, &ignored))
            continue;
        turn_to(printer, dispatch, i);
        all_hit &= print_answer(printer, &query);
    }
    return all_hit;
}

static int print_tables(const struct options *options, const struct dispatch *dispatch) {
    struct printer printer = {options, options->format};
    const struct dispatch_table *tables = dispatch->tables.items;
    const struct strings *queries = &options->queries;
    struct error error;
    bool all_hit = true;
    for (size_t i = 0; i < queries->count; i++)
        if (!check_query(queries->items[i], dispatch, &error))
            return output_fail(&error);
    for (size_t i = 1; i < dispatch->tables.count; i++)
        printer.names_conditions |=
            !conditions_match(tables[0].points.items[0].ranking->conditions,
                              tables[i].points.items[0].ranking->conditions);
    if (printer.format == FORMAT_CSV)
        listing_print_header(FORMAT_CSV, for_programs);
    for (size_t i = 0; i < queries->count; i++)
        all_hit &= answer_query(&printer, dispatch, queries->items[i]);
    for (size_t i = 0; !queries->count && output_flush() && i < dispatch->tables.count; i++) {
        turn_to(&printer, dispatch, i);
        print_table(&printer);
    }
    free(printer.title);
    return all_hit ? EXIT_DONE : EXIT_FINDING;
}

static void tell_of_left_out(const struct ranking_list *left_out) {
    if (!left_out->count)
        return;
    SCOPED_PTR char *text = problem_text(&left_out->items[0]->problem, PROBLEM_BRIEF);
    if (left_out->count == 1)
        output_notice("left out for want of a verified winner: %s", text);
    else
        output_notice("left out for want of a verified winner: %s, and %zu more", text,
                      left_out->count - 1);
}

int command_dispatch(struct options *options) {
    int measured = options->measure ? dispatch_measure(options) : EXIT_DONE;
    if (measured > EXIT_FINDING)
        return measured;
    SCOPED(board) board = {0};
    SCOPED(dispatch) dispatch = {0};
    struct error error;
    if (!command_input_load(&options->words, &board, &error) ||
        !dispatch_build(&board, &options->dispatch, &dispatch, &error))
        return output_fail(&error);
    if (!dispatch.tables.count) {
        output_notice("no problem in the results has a verified winner, so there is no table");
        return EXIT_FINDING;
    }
    tell_of_left_out(&dispatch.left_out);
    int status = print_tables(options, &dispatch);
    command_input_warn_of_disturbances(&board, "");
    return status ? status : measured;
}
