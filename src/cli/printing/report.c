#include "cli/printing/report.h"

#include <math.h>

#include "cli/printing/dispatch_printer.h"
#include "results/columns.h"
#include "results/compare.h"

enum { OVERVIEW_PROBLEMS = 64 }; /* up to this many are also shown side by side at the end */

struct report report_new(const struct options *options) {
    return (struct report){options->format, options->rows,
                           settings_want_counters(&options->settings),
                           settings_metrics(&options->settings), .overview = json_array()};
}

void report_expect(struct report *report, const struct board *board) {
    for (size_t i = 0; i < board->rankings.count; i++) {
        const struct row_list *rows = &board->rankings.items[i]->rows;
        for (size_t j = 0; j < rows->count; j++) {
            report->has_counters |= rows->items[j]->counters.count > 0;
            report_add_metrics(rows->items[j], &report->metrics);
        }
    }
}

bool ranking_has_answer(const struct ranking *ranking) {
    const struct row *first = ranking->rows.count ? ranking->rows.items[0] : NULL;
    return first && (first->status == STATUS_OK ||
                     (ranking->conditions->settings.mode == MODE_TIME && row_is_timed(first)));
}

bool ranking_is_unsupported(const struct ranking *ranking) {
    /* Rows are in order of status, and this one is the last. */
    return ranking->summary.outcome != OUTCOME_SKIPPED &&
           (!ranking->rows.count || ranking->rows.items[0]->status == STATUS_UNSUPPORTED);
}

static json_t *overview_of(const struct ranking *ranking, const struct row *best) {
    json_t *object = listing_object_for(FORMAT_TABLE, &ranking->problem);
    if (!best)
        return object;
    listing_set_real(object, "time_us", best->time_us);
    listing_set_real(object, "speedup", best->speedup);
    listing_set_text(object, "baseline", baseline_of(ranking).brief);
    listing_set_text(object, "error", error_label(best->error).text);
    json_object_set_new(object, "provider",
                        json_stringn(best->candidate, strcspn(best->candidate, ":")));
    return object;
}

static void print_overview(const struct report *report) {
    const struct listing_column listing[] = {
        {"time_us", "best", 10, LISTING_TIME},
        {"speedup", "speed-up", 8, LISTING_RATIO},
        {"baseline", report->own_baseline ? "over" : NULL, -12},
        {"error", "error", 7},
        {"provider", "by", -10},
        {"problem", "problem", -1},
        {0},
    };
    listing_print_header(report->format, listing);
    for (size_t i = 0; i < report->problems; i++)
        listing_print_row(report->format, listing,
                          json_incref(json_array_get(report->overview, i)));
    listing_end(report->format);
}

static void count_in(struct report *report, const struct ranking *ranking) {
    const struct row *best = ranking_best(ranking), *baseline = ranking_baseline(ranking);
    int outcome = ranking->summary.outcome;
    if (report->problems < OVERVIEW_PROBLEMS)
        json_array_append_new(report->overview, overview_of(ranking, best));
    report->problems++;
    report->skipped += outcome == OUTCOME_SKIPPED;
    report->unfinished += outcome == OUTCOME_OPEN;
    report->without_answer += outcome == OUTCOME_FINISHED && !ranking_has_answer(ranking);
    if (!best || !baseline)
        return;
    report->compared++;
    if (baseline_of(ranking).is_ours) {
        report->own_baseline = baseline_of(ranking).name;
        report->over_own_baseline++;
    }
    report->log_speedups += log(baseline->time_us / best->time_us);
    report->best_us += (double)ranking->problem.count * best->time_us;
    report->baseline_us += (double)ranking->problem.count * baseline->time_us;
}

static bool needs_every_row(const struct report *report) {
    if (report->format == FORMAT_CUGEMMPROF)
        return true;
    if (report->rows == ROWS_DEFAULT)
        return !format_is_for_people(report->format);
    return report->rows == ROWS_ALL || report->rows > LEADING_ROWS;
}

bool report_print(struct report *report, const struct ranking *ranking, struct error *error) {
    SCOPED(whole) whole = {0};
    if (needs_every_row(report))
        ranking = ranking_whole(ranking, &whole, error);
    if (!ranking)
        return false;
    if (format_is_for_people(report->format))
        report_print_table(report, ranking);
    else if (report->format == FORMAT_CUGEMMPROF)
        report_print_cugemmprof(report, ranking);
    else
        report_print_data(report, ranking);
    count_in(report, ranking);
    return true;
}

void report_print_ranges(struct report *report, const struct range_table *table) {
    SCOPED_PTR char *title = span_title(&table->span);
    struct dispatch_printer printer = {report->format,    ++report->tables,          title,
                                       table->conditions, ranges_keys(&table->span), true};
    output_printf("%s", report->problems + report->tables > 1 ? "\n" : "");
    dispatch_print_title(&printer);
    dispatch_print_ranges(&printer, &(struct dispatch_ranges){table});
}

static void print_summary(const struct report *report) {
    enum format format = report->format;
    const struct {
        size_t count;
        const char *words;
    } exceptions[] = {{report->skipped, "skipped"},
                      {report->unfinished, "unfinished"},
                      {report->without_answer, "without a verified candidate"}};
    output_printf("\n%s%zu problems", format == FORMAT_MARKDOWN ? "### " : "", report->problems);
    for (size_t i = 0; i < COUNT_OF(exceptions); i++)
        if (exceptions[i].count)
            output_printf(", %zu %s", exceptions[i].count, exceptions[i].words);
    output_printf("\n");
    listing_end(format);
    if (!report->compared)
        return;
    if (report->problems <= OVERVIEW_PROBLEMS)
        print_overview(report);
    double saved_us = report->baseline_us - report->best_us;
    listing_print_note(format, "geometric-mean speed-up: %.3fx over the baseline, on %zu of them",
                       exp(report->log_speedups / (double)report->compared), report->compared);
    listing_print_note(format, "time saved, weighted by count: %s of %s (%.1f%%)",
                       time_label(saved_us).text, time_label(report->baseline_us).text,
                       100 * saved_us / report->baseline_us);
    if (report->own_baseline)
        listing_print_note(format, "the baseline of %zu of them is %s, not what a program runs",
                           report->over_own_baseline, report->own_baseline);
}

void report_close(struct report *report, bool is_complete) {
    if (is_complete && format_is_for_people(report->format) && report->problems > 1)
        print_summary(report);
    json_decref(report->overview);
    strings_free(&report->metrics);
}
