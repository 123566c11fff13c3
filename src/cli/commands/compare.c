/* kernrank compare: faster, slower or same, for each problem of two sets of results; or two traces
 * side by side. */
#include <math.h>

#include "cli/commands/commands.h"
#include "cli/printing/listing.h"
#include "cli/printing/trace_printer.h"
#include "results/columns.h"
#include "results/compare.h"

static const struct listing_column listing[] = {
    {"verdict", "verdict", -7},
    {"old_us", "old", 10, LISTING_TIME},
    {"new_us", "new", 10, LISTING_TIME},
    {"speedup", "speed-up", 8, LISTING_RATIO},
    {"problem", "problem"},
    {"name"},
    {"count"},
    {"old_candidate"},
    {"new_candidate"},
    {"warnings"},
    {"changes"},
    {0},
};

/* What differs between the conditions of the two sides. */
struct differences {
    struct strings warnings, changes;
};

static void add_differences(const struct pairing *pairing, struct differences *found) {
    if (!pairing->before || !pairing->after)
        return;
    compare_warnings(pairing->before->conditions, pairing->after->conditions, &found->warnings);
    compare_changes(pairing->before->conditions, pairing->after->conditions, &found->changes);
}

static void differences_free(struct differences *found) {
    strings_free(&found->warnings);
    strings_free(&found->changes);
}

static json_t *pairing_to_json(enum format format, const struct pairing *pairing) {
    const struct row *old = pairing->before_row, *now = pairing->after_row;
    json_t *object =
        listing_object_for(format, &(pairing->after ? pairing->after : pairing->before)->problem);
    SCOPED(differences) found = {0};
    add_differences(pairing, &found);
    listing_set_text(object, "verdict", choice_name(verdict_choices, (int)pairing->verdict));
    listing_set_real(object, "old_us", old ? old->time_us : (double)NAN);
    listing_set_real(object, "new_us", now ? now->time_us : (double)NAN);
    listing_set_real(object, "speedup", pairing->speedup);
    listing_set_text(object, "old_candidate", old ? old->candidate : NULL);
    listing_set_text(object, "new_candidate", now ? now->candidate : NULL);
    listing_set_texts(object, "warnings", &found.warnings);
    listing_set_texts(object, "changes", &found.changes);
    return object;
}

static void print_closing(const struct options *options, const struct compare_total *total,
                          const struct strings *changes) {
    enum format format = options->format;
    SCOPED(strbuf) counts = {0};
    for (const struct choice *verdict = verdict_choices; verdict->name; verdict++)
        if (verdict->value <= VERDICT_SLOWER || total->verdicts[verdict->value])
            strbuf_printf(&counts, "%s%zu %s", counts.length ? ", " : "",
                          total->verdicts[verdict->value], verdict->name);
    output_printf("\n");
    listing_print_note(format, "%s; a change must pass %g%%, %g us and the spread",
                       strbuf_text(&counts), options->margin_percent, COMPARE_ALLOWANCE_US);
    if (total->after_us > 0)
        listing_print_note(format, "total, weighted by count: %s before, %s now (%.3fx)",
                           time_label(total->before_us).text, time_label(total->after_us).text,
                           total->before_us / total->after_us);
    for (size_t i = 0; i < changes->count; i++)
        listing_print_note(format, "changed: %s", changes->items[i]);
}

static int print_comparison(const struct options *options, const struct board *before,
                            const struct board *after) {
    enum format format = options->format;
    struct compare_total total = {0};
    SCOPED(differences) found = {0};
    SCOPED_VEC(pairings) pairings = {0};
    bool regressed = false;
    compare_boards(before, after, options->margin_percent / 100, &pairings);
    listing_print_header(format, listing);
    for (size_t i = 0; output_flush() && i < pairings.count; i++) {
        listing_print_row(format, listing, pairing_to_json(format, &pairings.items[i]));
        compare_total_add(&total, &pairings.items[i]);
        add_differences(&pairings.items[i], &found);
        regressed |= verdict_is_regression(pairings.items[i].verdict);
    }
    if (format_is_for_people(format))
        print_closing(options, &total, &found.changes);
    for (size_t i = 0; i < found.warnings.count; i++)
        output_notice("warning: %s", found.warnings.items[i]);
    if (regressed || total.after_us > 0)
        return regressed ? EXIT_FINDING : EXIT_DONE;
    /* A gate that compares nothing must not pass. */
    output_notice("no problem has a time on both sides");
    return EXIT_BAD_USE;
}

static int compare_traces(const struct options *options) {
    SCOPED(trace) before = {0}, after = {0};
    struct error error;
    if (!trace_load(options->words.items[0], &before, &error) ||
        !trace_load(options->words.items[1], &after, &error))
        return output_fail(&error);
    if (!before.totals.count || !after.totals.count) {
        output_notice("%s has no GPU work", options->words.items[before.totals.count != 0]);
        return EXIT_BAD_USE;
    }
    trace_print_comparison(options, &before, &after);
    return trace_time_us(&after) > trace_time_us(&before) * (1 + options->margin_percent / 100)
               ? EXIT_FINDING
               : EXIT_DONE;
}

int command_compare(struct options *options) {
    if (options->words.count == 2 && trace_recognises(options->words.items[0]))
        return compare_traces(options);
    struct strings old = {options->words.items, options->words_before_vs};
    struct strings now = {old.items + old.count, options->words.count - old.count};
    SCOPED(board) before = {0}, after = {0};
    struct error error;
    if (!command_input_load(&old, &before, &error) || !command_input_load(&now, &after, &error))
        return output_fail(&error);
    int status = print_comparison(options, &before, &after);
    command_input_warn_of_disturbances(&before, "in the old results, ");
    command_input_warn_of_disturbances(&after, "in the new results, ");
    return status;
}
