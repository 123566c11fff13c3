/* A ranking for people: a heading, the rows and notes, as plain text or Markdown. */
#include "base/integer.h"
#include "cli/printing/report.h"
#include "results/columns.h"

/* The candidate comes last: its text can be longer than all the rest. */
static const enum column_id order[COLUMN_COUNT] = {COLUMN_RANK,    COLUMN_TIME,   COLUMN_SPREAD,
                                                   COLUMN_SAMPLES, COLUMN_RATE,   COLUMN_CEILING,
                                                   COLUMN_SPEEDUP, COLUMN_ERROR,  COLUMN_WORKSPACE,
                                                   COLUMN_TRAITS,  COLUMN_STATUS, COLUMN_CANDIDATE};

/* What follows a time that was not measured by CUPTI. */
static const char *timer_mark(const struct ranking *ranking) {
    const char *timer = ranking->conditions->device.timer;
    return !strcmp(timer, "events") ? " (events)" : !strcmp(timer, "clock") ? " (CPU clock)" : "";
}

static void print_heading(enum format format, const struct ranking *ranking) {
    const struct conditions *conditions = ranking->conditions;
    const char *timer = conditions->device.timer;
    int mode = conditions->settings.mode;
    SCOPED_PTR char *problem = problem_text(&ranking->problem, PROBLEM_BRIEF | PROBLEM_LABELLED);
    SCOPED_PTR char *setting =
        xasprintf("%s, every figure timed by %s, %s cache%s", conditions->device.name,
                  !strcmp(timer, "cupti")    ? "CUPTI"
                  : !strcmp(timer, "events") ? "CUDA events"
                  : !strcmp(timer, "clock")  ? "the CPU clock"
                                             : timer,
                  choice_name(cache_modes, conditions->settings.cache),
                  mode == MODE_CHECK  ? ", checked only"
                  : mode == MODE_TIME ? ", not checked"
                                      : "");
    listing_print_heading(format, problem);
    listing_print_paragraph(format, setting);
}

/* A file that has nothing for the problem gets the one row PROVIDER:default, without a path. */
static bool is_asked_for(const struct row *row) {
    return row->kernel_path || (row->status == STATUS_UNSUPPORTED &&
                                strcmp(strchrnul(row->candidate, ':'), ":default") == 0);
}

/* Whether no row of its provider came earlier, or, if it has failed, none that has failed. */
static bool is_first_of_its_kind(const struct row *row, struct strmap *seen) {
    SCOPED_PTR char *provider = xstrndup(row->candidate, strcspn(row->candidate, ":"));
    SCOPED_PTR char *failure = xasprintf("%s:failed", provider);
    bool first = strmap_put(seen, provider, 0);
    first |= row->status == STATUS_FAILED && strmap_put(seen, failure, 0);
    return first;
}

/* The best rows, the baselines, the alarming ones, and of each of the user's kernel files its best
 * row and its first failure. */
static struct row_list choose_rows(const struct report *report, const struct ranking *ranking) {
    int64_t limit = report->rows == ROWS_DEFAULT ? LEADING_ROWS : report->rows;
    struct row_list shown = {0};
    SCOPED(strmap) seen = {0};
    for (size_t i = 0; i < ranking->rows.count; i++) {
        struct row *row = ranking->rows.items[i];
        if ((is_first_of_its_kind(row, &seen) && is_asked_for(row)) || limit == ROWS_ALL ||
            (int64_t)i < limit || row->baseline || row_is_alarming(row))
            VEC_PUSH(&shown, row);
    }
    return shown;
}

static void print_rows(enum format format, const struct ranking *ranking,
                       const struct row_list *shown) {
    struct listing_column listing[COLUMN_COUNT + 1] = {{0}};
    struct label headings[COLUMN_COUNT];
    SCOPED(strbuf) cell = {0};
    json_auto_t *objects = json_array();
    for (size_t i = 0; i < shown->count; i++)
        json_array_append_new(objects, json_object());
    for (size_t place = 0; place < COLUMN_COUNT; place++) {
        enum column_id id = order[place];
        TEXT_FORMAT(headings[id].text, "%s%s", column_heading(id, ranking),
                    id == COLUMN_TIME ? timer_mark(ranking) : "");
        size_t width = strlen(headings[id].text);
        bool known = false;
        for (size_t i = 0; i < shown->count; i++) {
            strbuf_clear(&cell);
            column_format(id, ranking, shown->items[i], &cell);
            listing_set_text(json_array_get(objects, i), columns[id].key, strbuf_text(&cell));
            width = GREATER(width, cell.length);
            known |= strcmp(strbuf_text(&cell), "-") != 0;
        }
        listing[place] =
            (struct listing_column){columns[id].key, known ? headings[id].text : NULL,
                                    columns[id].right_aligned ? (int)width : -(int)width};
    }
    listing_print_header(format, listing);
    for (size_t i = 0; i < shown->count; i++)
        listing_print_row(format, listing, json_incref(json_array_get(objects, i)));
    listing_end(format);
}

/* A mistake in a file mostly gives the same log for each of its configurations. */
static void print_reason(enum format format, const struct row_list *shown, size_t at) {
    const struct row *row = shown->items[at], *twin = NULL;
    const char *status = choice_name(status_choices, row->status);
    for (size_t i = 0; !twin && i < at && strchr(row->reason, '\n'); i++)
        if (shown->items[i]->status == row->status && shown->items[i]->reason &&
            strcmp(shown->items[i]->reason, row->reason) == 0)
            twin = shown->items[i];
    listing_print_note(format, "%s: %s: %s%s", status, row->candidate,
                       twin ? "the same message as " : "", twin ? twin->candidate : row->reason);
}

static void print_row_notes(enum format format, const struct ranking *ranking,
                            const struct row_list *shown) {
    SCOPED(strbuf) rest = {0};
    for (const struct choice *status = status_choices; status->name; status++) {
        size_t count = status->value == ranking->losers.status ? (size_t)ranking->losers.count : 0;
        for (size_t i = 0; i < ranking->rows.count; i++)
            count += ranking->rows.items[i]->status == status->value;
        for (size_t i = 0; i < shown->count; i++)
            count -= shown->items[i]->status == status->value;
        if (count)
            strbuf_printf(&rest, "%s%zu %s", rest.length ? ", " : "", count, status->name);
    }
    if (rest.length)
        listing_print_note(format, "%zu more: %s (-r 0 prints all)",
                           ranking->rows.count - shown->count + (size_t)ranking->losers.count,
                           strbuf_text(&rest));

    bool tie = false, searched = false;
    for (size_t i = 0; i < shown->count; i++) {
        const struct row *row = shown->items[i];
        tie |= row->tied;
        searched |= row_time_is_from_search(ranking, row);
        if (row->reason && row->status != STATUS_OK &&
            (row->status != STATUS_UNVERIFIED || ranking->conditions->settings.mode != MODE_TIME))
            print_reason(format, shown, i);
    }
    if (tie || searched)
        listing_print_note(format, "marks: %s%s%s", tie ? TIE_MARK " ties with the winner" : "",
                           tie && searched ? "; " : "",
                           searched ? SEARCH_MARK " is a time from the search, not the last race"
                                    : "");
    const struct row *winner = ranking_winner(ranking);
    if (winner && winner->description && *winner->description)
        listing_print_note(format, "winner: %s", winner->description);
    const struct row *baseline = ranking_baseline(ranking);
    struct baseline_words words = baseline_of(ranking);
    if (baseline)
        listing_print_note(format, "speed-up: over %s, which is %s", baseline->candidate,
                           words.is_ours ? words.name : "the library's default");
}

static void print_coverage(enum format format, const struct coverage_list *list) {
    SCOPED(strbuf) text = {0};
    for (size_t i = 0; i < list->count; i++) {
        const struct coverage *coverage = &list->items[i];
        strbuf_printf(&text, "%s%s %lld", i ? ", " : "", coverage->provider,
                      (long long)coverage->tried);
        if (coverage->space > 0)
            strbuf_printf(&text, " of %s%.0f", coverage->exact ? "" : "about ", coverage->space);
    }
    if (text.length)
        listing_print_note(format, "coverage: %s", strbuf_text(&text));
}

static void print_summary_notes(enum format format, const struct ranking *ranking) {
    const struct summary *summary = &ranking->summary;
    const struct problem *problem = &ranking->problem;
    if (summary->floor_us > 0)
        listing_print_note(format, "floor: %s%s to move the problem's %s",
                           time_label(summary->floor_us).text, timer_mark(ranking),
                           text_bytes(problem_bytes(problem)).text);
    print_coverage(format, &summary->coverage);

    SCOPED(strings) hints = {0};
    if (problem->operation->hints && !device_is_cpu(&ranking->conditions->device))
        problem->operation->hints(problem, &hints);
    for (size_t i = 0; i < hints.count; i++)
        listing_print_note(format, "hint: %s", hints.items[i]);
    for (size_t i = 0; i < summary->advice.count; i++)
        listing_print_note(format, "advice: %s runs %.1fx faster", summary->advice.items[i].change,
                           summary->advice.items[i].speedup);

    if (*summary->raced_again)
        listing_print_note(format, "raced again: %s", summary->raced_again);
    if (*summary->throttle)
        listing_print_note(format, "warning: the clocks were held down by %s", summary->throttle);
    if (summary->other_processes > 0)
        listing_print_note(format, "warning: %.0f other process%s used this GPU",
                           summary->other_processes, summary->other_processes > 1 ? "es" : "");
    if (*ranking->conditions->environment)
        listing_print_note(format, "warning: run with %s", ranking->conditions->environment);
    if (summary->builtin_wrong)
        listing_print_note(format, "warning: one of kernrank's own kernels gave a wrong answer");
}

void report_print_table(const struct report *report, const struct ranking *ranking) {
    const struct summary *summary = &ranking->summary;
    SCOPED_VEC(row_list) shown = choose_rows(report, ranking);
    output_printf("%s", report->problems + report->tables ? "\n" : "");
    print_heading(report->format, ranking);
    if (shown.count) {
        print_rows(report->format, ranking, &shown);
        print_row_notes(report->format, ranking, &shown);
    }
    if (summary->outcome == OUTCOME_SKIPPED)
        listing_print_note(report->format, "skipped: %s",
                           summary->reason ? summary->reason : "no reason was recorded");
    else if (summary->outcome == OUTCOME_OPEN)
        listing_print_note(report->format, "unfinished: the run ended before the last race");
    else if (!ranking_has_answer(ranking))
        listing_print_note(report->format, "no candidate was verified%s%s",
                           summary->reason ? ": " : "", summary->reason ? summary->reason : "");
    if (shown.count) {
        print_summary_notes(report->format, ranking);
        report_print_counters(report->format, ranking, &shown);
    }
}
