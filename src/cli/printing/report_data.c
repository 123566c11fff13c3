/* A ranking for programs: one JSON object, or one line of CSV, for each row. */
#include <math.h>

#include "cli/printing/report.h"
#include "results/columns.h"

static const struct listing_column csv_columns[] = {
    {"problem"},  {"name"},   {"count"},    {"device"},   {"candidate"},
    {"rank"},     {"status"}, {"time_us"},  {"busy_us"},  {"speedup"},
    {"error"},    {"tied"},   {"baseline"}, {"finalist"}, {"spread_us"},
    {"samples"},  {"tflops"}, {"gbps"},     {"ceiling"},  {"workspace_bytes"},
    {"traits"},   {"reason"}, {"outcome"},  {"timer"},    {"cache"},
    {"floor_us"},
};
struct csv_listing VEC_OF(struct listing_column);

static struct csv_listing list_columns(const struct report *report) {
    struct csv_listing listing = {0};
    for (size_t i = 0; i < COUNT_OF(csv_columns); i++)
        VEC_PUSH(&listing, csv_columns[i]);
    if (report->has_counters) {
        for (const struct counter *counter = hardware_counters; counter->key; counter++)
            VEC_PUSH(&listing, (struct listing_column){counter->key});
        VEC_PUSH(&listing, (struct listing_column){"occupancy_limit"});
        VEC_PUSH(&listing, (struct listing_column){"counters_missing"});
    }
    for (size_t i = 0; i < report->metrics.count; i++)
        VEC_PUSH(&listing, (struct listing_column){report->metrics.items[i]});
    VEC_PUSH(&listing, (struct listing_column){0});
    return listing;
}

/* Counts are whole numbers, which are printed with all their digits. */
static json_t *counters_to_json(const struct row *row) {
    if (!row->counters.count)
        return json_null();
    json_t *object = json_object();
    for (const struct counter *counter = hardware_counters; counter->key; counter++)
        json_object_set_new(object, counter->key, json_null());
    for (size_t i = 0; i < row->counters.count; i++) {
        const struct counter_value *item = &row->counters.items[i];
        if (item->value == floor(item->value) && fabs(item->value) < 0x1p53)
            listing_set_integer(object, item->name, (int64_t)item->value);
        else
            listing_set_real(object, item->name, item->value);
    }
    listing_set_text(object, "occupancy_limit", row->occupancy_limit);
    return object;
}

static json_t *launches_to_json(const struct launches *launches) {
    json_t *array = json_array();
    for (size_t i = 0; i < launches->count; i++) {
        const struct launch *launch = &launches->items[i];
        json_t *object = json_object();
        listing_set_text(object, "name", launch->name);
        json_object_set_new(object, "grid", json_from_triple(launch->grid));
        json_object_set_new(object, "block", json_from_triple(launch->block));
        listing_set_integer(object, "registers", launch->registers);
        listing_set_integer(object, "shared_bytes", launch->shared_bytes);
        listing_set_real(object, "duration_us", launch->duration_us);
        json_array_append_new(array, object);
    }
    return array;
}

static void set_row(json_t *object, const struct ranking *ranking, const struct row *row) {
    double time_us = column_value(COLUMN_TIME, ranking, row);
    double flops = problem_flops(&ranking->problem);
    listing_set_text(object, "candidate", row->candidate);
    json_object_set_new(object, "rank", row->rank ? json_integer(row->rank) : json_null());
    listing_set_text(object, "status", choice_name(status_choices, row->status));
    listing_set_real(object, "time_us", time_us);
    listing_set_real(object, "busy_us", row_is_timed(row) ? row->busy_us : (double)NAN);
    listing_set_real(object, "speedup", row->speedup);
    listing_set_real(object, "error", row->error);
    json_object_set_new(object, "tied", json_boolean(row->tied));
    json_object_set_new(object, "baseline", json_boolean(row->baseline));
    json_object_set_new(object, "finalist", json_boolean(row->finalist));
    listing_set_real(object, "spread_us", row_is_timed(row) ? row->spread_us : (double)NAN);
    listing_set_integer(object, "samples", row->sample_count);
    listing_set_real(object, "tflops", flops > 0 ? flops / time_us * 1e-6 : (double)NAN);
    listing_set_real(object, "gbps", problem_bytes(&ranking->problem) / time_us * 1e-3);
    listing_set_real(object, "ceiling", column_value(COLUMN_CEILING, ranking, row));
    listing_set_integer(object, "workspace_bytes", row->workspace_bytes);
    json_object_set_new(object, "traits", json_from_flags(trait_choices, row->traits));
    listing_set_text(object, "reason", row->reason);
    listing_set_text(object, "description", row->description);
    listing_set_text(object, "folded", row->folded);
    listing_set_real(object, "compile_ms", row->compile_ms);
    listing_set_real(object, "first_call_ms", row->first_call_ms);
    listing_set_real(object, "host_us", row->host_us);
    json_object_set_new(object, "launches", launches_to_json(&row->launches));
    json_object_set_new(object, "counters", counters_to_json(row));
    listing_set_text(object, "counters_missing", row->counters_missing);
}

static void set_advice_and_coverage(json_t *object, const struct summary *summary) {
    json_t *advice = json_array(), *coverage = json_array();
    for (size_t i = 0; i < summary->advice.count; i++) {
        json_t *item = json_object();
        listing_set_text(item, "change", summary->advice.items[i].change);
        listing_set_text(item, "problem", summary->advice.items[i].problem);
        listing_set_real(item, "time_us", summary->advice.items[i].time_us);
        listing_set_real(item, "speedup", summary->advice.items[i].speedup);
        json_array_append_new(advice, item);
    }
    for (size_t i = 0; i < summary->coverage.count; i++) {
        json_t *item = json_object();
        listing_set_text(item, "provider", summary->coverage.items[i].provider);
        listing_set_integer(item, "tried", summary->coverage.items[i].tried);
        listing_set_real(item, "space", summary->coverage.items[i].space);
        json_object_set_new(item, "exact", json_boolean(summary->coverage.items[i].exact));
        json_array_append_new(coverage, item);
    }
    json_object_set_new(object, "advice", advice);
    json_object_set_new(object, "coverage", coverage);
}

/* The keys that close every row of the ranking. */
static json_t *shared_keys(const struct ranking *ranking) {
    const struct summary *summary = &ranking->summary;
    const struct conditions *conditions = ranking->conditions;
    json_t *object = json_object();
    listing_set_text(object, "outcome",
                     summary->outcome == OUTCOME_FINISHED  ? "finished"
                     : summary->outcome == OUTCOME_SKIPPED ? "skipped"
                                                           : "unfinished");
    listing_set_text(object, "timer", conditions->device.timer);
    listing_set_text(object, "cache", choice_name(cache_modes, conditions->settings.cache));
    listing_set_text(object, "driver", conditions->device.driver);
    listing_set_text(object, "cublas", conditions->device.cublas);
    listing_set_real(object, "floor_us", summary->floor_us);
    listing_set_real(object, "wall_s", summary->wall_s);
    listing_set_real(object, "check_s", summary->check_s);
    listing_set_real(object, "sm_mhz", summary->sm_mhz);
    listing_set_real(object, "memory_mhz", summary->memory_mhz);
    listing_set_text(object, "throttle", summary->throttle);
    listing_set_text(object, "raced_again", summary->raced_again);
    listing_set_real(object, "other_processes", summary->other_processes);
    set_advice_and_coverage(object, summary);
    return object;
}

static void print_line(enum format format, const struct listing_column *listing,
                       const struct ranking *ranking, const struct row *row, json_t *head,
                       json_t *tail) {
    json_t *object = json_copy(head);
    set_row(object, ranking, row);
    json_object_update(object, tail);
    if (format == FORMAT_CSV)
        json_object_update_missing(object, json_object_get(object, "counters"));
    listing_print_row(format, listing, object);
}

void report_print_data(const struct report *report, const struct ranking *ranking) {
    json_auto_t *head = listing_object_for(report->format, &ranking->problem);
    json_auto_t *tail = shared_keys(ranking);
    SCOPED_VEC(csv_listing) listing = list_columns(report);
    listing_set_text(head, "device", ranking->conditions->device.name);
    if (!report->problems)
        listing_print_header(report->format, listing.items);
    for (size_t i = 0; i < ranking->rows.count && (report->rows <= 0 || (int64_t)i < report->rows);
         i++)
        print_line(report->format, listing.items, ranking, ranking->rows.items[i], head, tail);

    /* A row without a candidate stands for the problem itself. */
    if (!ranking->rows.count || ranking->summary.outcome == OUTCOME_SKIPPED) {
        SCOPED(row) row = row_new("");
        row.status = ranking->summary.outcome == OUTCOME_OPEN ? STATUS_UNVERIFIED
                     : ranking_is_unsupported(ranking)        ? STATUS_UNSUPPORTED
                                                              : STATUS_FAILED;
        row.reason = xstrdup(ranking->summary.reason ? ranking->summary.reason : "nothing was run");
        print_line(report->format, listing.items, ranking, &row, head, tail);
    }
}
