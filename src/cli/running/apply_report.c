#include "cli/running/apply_report.h"

#include <inttypes.h>

#include "cli/printing/output.h"
#include "cli/running/application.h"
#include "cli/running/expected_times.h"
#include "preload/called.h"

enum { MOST_LINES = 50 }; /* under one verdict */

struct call_tally {
    int64_t calls;
    double time_us, saved_us;
    double covered_us; /* the part of the time that is no estimate */
};

/* The calls of one problem, or of all sizes of one table, that had one verdict. */
struct report_line {
    const struct ledger_entry *first;
    const struct operation *operation; /* NULL if the grammar has no such problem */
    struct call_tally tally;
    size_t problems;
    struct range keys;      /* that were seen */
    bool has_other_winners; /* than that of the first entry */
    double difference;      /* the largest that a check found */
};
struct report_lines VEC_OF(struct report_line);

static void tally_add(struct call_tally *sum, struct call_tally more) {
    sum->calls += more.calls;
    sum->time_us += more.time_us;
    sum->saved_us += more.saved_us;
    sum->covered_us += more.covered_us;
}

/* `numbers` has those of the tables' lines. */
static struct report_line *line_for(const struct ledger_entry *entry, const struct winner *winner,
                                    struct report_lines *lines, struct strmap *numbers) {
    size_t number = lines->count;
    if (winner && winner->table_at) {
        SCOPED_PTR char *key = xasprintf("%d %" PRId64, entry->verdict, winner->origin);
        if (!strmap_get(numbers, key, &number))
            strmap_put(numbers, key, number);
    }
    if (number == lines->count)
        VEC_PUSH(lines, (struct report_line){entry, .keys.low = {{INT64_MAX, INT64_MAX}}});
    return &lines->items[number];
}

static int by_time(const void *left, const void *right) {
    const struct report_line *a = left, *b = right;
    int order = ORDER_OF(b->tally.time_us, a->tally.time_us);
    return order ? order : ORDER_OF(a->first, b->first);
}

static struct report_lines gather(const struct bundle *bundle, const struct exchange *exchange) {
    SCOPED_VEC(known_defaults) known_defaults = expected_times_known_defaults(bundle, exchange);
    SCOPED(strmap) numbers = {0};
    struct report_lines lines = {0};
    for (const struct ledger_entry *entry = NULL;
         (entry = ledger_next(&exchange->ledger, entry));) {
        const struct winner *winner = winner_of(exchange, entry);
        struct report_line *line = line_for(entry, winner, &lines, &numbers);
        struct problem problem;
        struct expected_times times = {0};
        if (called_from_ledger(entry, &problem)) {
            times = expected_times_of(exchange, &known_defaults, entry, &problem);
            line->operation = problem.operation;
        }
        tally_add(&line->tally, (struct call_tally){entry->count, times.time_us, times.saved_us,
                                                    times.is_covered ? times.time_us : 0});
        line->problems++;
        line->has_other_winners |= entry->winner != line->first->winner;
        line->difference = fmax(line->difference, winner ? winner->difference : 0);
        for (int i = 0; i < SPAN_KEYS; i++) {
            line->keys.low.at[i] = LESSER(line->keys.low.at[i], times.key.at[i]);
            line->keys.high.at[i] = GREATER(line->keys.high.at[i], times.key.at[i]);
        }
    }
    VEC_SORT(&lines, by_time);
    return lines;
}

static struct label milliseconds(double us, bool is_estimate) {
    struct label label = {"-"};
    if (us != 0)
        TEXT_FORMAT(label.text, "%s%.3f", is_estimate ? "~" : "", us / 1000);
    return label;
}

static void print_row(struct call_tally tally, const char *indent, const char *text) {
    output_notice("%11s %10s %10" PRId64 "  %s%s",
                  milliseconds(tally.time_us, tally.covered_us < tally.time_us).text,
                  milliseconds(tally.saved_us, false).text, tally.calls, indent, text);
}

static void add_subject(const struct bundle *bundle, const struct winner *winner,
                        const struct report_line *line, struct strbuf *out) {
    if (!winner || !winner->table_at) {
        struct problem problem;
        called_from_ledger(line->first, &problem);
        SCOPED_PTR char *text =
            problem.operation ? problem_text(&problem, PROBLEM_BRIEF) : xstrdup("?");
        strbuf_add(out, text);
        return;
    }
    const struct span *span = &bundle->origins.items[winner->origin].table->span;
    SCOPED_PTR char *title = span_title(span);
    strbuf_printf(out, "%s: %s at ", title, text_counted(line->problems, "problem").text);
    span_format_range(span, line->keys, out);
}

static void print_line(const struct bundle *bundle, const struct exchange *exchange,
                       const struct report_line *line) {
    const struct winner *winner = winner_of(exchange, line->first);
    int verdict = line->first->verdict;
    SCOPED(strbuf) text = {0};
    add_subject(bundle, winner, line, &text);
    if (winner && winner->recipe.step_count && !line->has_other_winners &&
        verdict != VERDICT_PAST_SPAN)
        strbuf_printf(&text, ": %s", winner->candidate);
    if (line->tally.saved_us != 0)
        strbuf_printf(&text, ", ranked at %.2fx", 1 + line->tally.saved_us / line->tally.time_us);
    if (winner && verdict == VERDICT_HOST_BOUND && !line->has_other_winners &&
        winner->extra_host_us > 0)
        strbuf_printf(&text, ", %.1f us more on the host", winner->extra_host_us);
    if (verdict == VERDICT_CHECKED)
        strbuf_printf(&text, ", differs by %.1e", line->difference);
    print_row(line->tally, "  ", strbuf_text(&text));
}

static void print_verdict(const struct bundle *bundle, const struct exchange *exchange,
                          const struct report_lines *lines, int verdict) {
    struct call_tally all = {0}, rest = {0};
    size_t count = 0;
    for (size_t i = 0; i < lines->count; i++)
        if (lines->items[i].first->verdict == verdict)
            tally_add(&all, lines->items[i].tally);
    all.calls = exchange->ledger.totals[verdict];
    print_row(
        all, verdict < FIRST_PASSED ? "" : "passed through: ", verdict_text((enum verdict)verdict));
    for (size_t i = 0; i < lines->count; i++) {
        if (lines->items[i].first->verdict != verdict)
            continue;
        if (++count <= MOST_LINES)
            print_line(bundle, exchange, &lines->items[i]);
        else
            tally_add(&rest, lines->items[i].tally);
    }
    if (count > MOST_LINES) {
        SCOPED_PTR char *text = xasprintf("and %zu more problems", count - MOST_LINES);
        print_row(rest, "  ", text);
    }
}

static void print_total(const struct report_lines *lines, const struct operation *operation) {
    struct call_tally all = {0};
    for (size_t i = 0; i < lines->count; i++)
        if (lines->items[i].operation == operation)
            tally_add(&all, lines->items[i].tally);
    if (all.time_us > 0)
        output_notice("expected for %s: %.3f ms on the GPU, %.3f ms (%.1f%%) saved; %.1f%% of the "
                      "time at sizes that the results cover",
                      operation->name, all.time_us / 1000, all.saved_us / 1000,
                      100 * all.saved_us / (all.time_us + all.saved_us),
                      100 * all.covered_us / all.time_us);
}

void apply_report(const struct bundle *bundle, const struct exchange *exchange) {
    const struct ledger *ledger = &exchange->ledger;
    SCOPED_VEC(report_lines) lines = gather(bundle, exchange);
    int64_t replaced = ledger_replaced(ledger);
    output_notice("calls: %" PRId64 " replaced, %" PRId64 " passed through", replaced,
                  ledger_total(ledger) - replaced);
    output_notice("%11s %10s %10s", "GPU ms", "saved ms", "calls");
    for (int verdict = 0; verdict < VERDICT_COUNT; verdict++)
        if (ledger->totals[verdict])
            print_verdict(bundle, exchange, &lines, verdict);
    for (const struct operation *const *operation = operations; *operation; operation++)
        print_total(&lines, *operation);
    for (size_t i = 0; operation_definition_at(i); i++)
        print_total(&lines, operation_definition_at(i));
    output_notice("times are expected from the results, not measured, and a captured call counts "
                  "once; ~ marks an estimate from the ranked problem that is nearest in work");
}
