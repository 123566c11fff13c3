/* kernrank dispatch: tables from sizes to candidates, and look-ups in them. */
#include "cli/commands/commands.h"
#include "cli/printing/dispatch_printer.h"
#include "dispatch/query.h"

/* Prints the table, or with queries the answer from it. Returns false for a miss. */
static bool print_fit(const struct options *options, const struct dispatch *dispatch,
                      const struct dispatch_fit *fit, bool names_conditions) {
    const struct span *span = fit->ranges ? &fit->ranges->table->span : NULL;
    SCOPED_PTR char *title = span ? span_title(span) : dispatch_title(fit->table);
    size_t before = span ? (size_t)(fit->ranges - dispatch->ranges.items)
                         : dispatch->ranges.count + (size_t)(fit->table - dispatch->tables.items);
    struct dispatch_printer printer = {options->format,
                                       before + 1,
                                       title,
                                       fit->conditions,
                                       span ? ranges_keys(span) : fit->table->keys,
                                       names_conditions};
    if (options->queries.count)
        return span ? dispatch_answer_ranges(&printer, fit->ranges, &fit->key)
                    : dispatch_answer_sweep(&printer, fit->table, &fit->key);
    if (format_is_for_people(printer.format)) {
        output_printf("%s", before ? "\n" : "");
        dispatch_print_title(&printer);
    }
    if (span)
        dispatch_print_ranges(&printer, fit->ranges);
    else
        dispatch_print_sweep(&printer, fit->table,
                             options->dispatch.tolerance_percent > 0 && !options->measure);
    return true;
}

static int print_tables(const struct options *options, const struct dispatch *dispatch) {
    SCOPED_VEC(dispatch_fits) all = dispatch_list(dispatch), answers = {0};
    const struct strings *queries = &options->queries;
    struct error error;
    bool all_hit = true, names_conditions = false;
    for (size_t i = 0; i < queries->count; i++) {
        if (!dispatch_query(queries->items[i], dispatch, &answers, &error)) {
            error_prefix(&error, "--query %s", queries->items[i]);
            return output_fail(&error);
        }
    }
    for (size_t i = 1; i < all.count; i++)
        names_conditions |= !conditions_match(all.items[0].conditions, all.items[i].conditions);
    if (options->format == FORMAT_CSV)
        listing_print_header(FORMAT_CSV, dispatch_columns);
    const struct dispatch_fits *fits = queries->count ? &answers : &all;
    for (size_t i = 0; output_flush() && i < fits->count; i++)
        all_hit &= print_fit(options, dispatch, &fits->items[i], names_conditions);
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

void dispatch_tell_of_ranges(const struct options *options, const struct dispatch *dispatch) {
    struct error why;
    if (dispatch->ranges.count && !dispatch_suits_ranges(&options->dispatch, &why))
        output_notice("%s", why.text);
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
    if (!dispatch.tables.count && !dispatch.ranges.count) {
        output_notice("no problem in the results has a verified winner, so there is no table");
        return EXIT_FINDING;
    }
    dispatch_tell_of_ranges(options, &dispatch);
    tell_of_left_out(&dispatch.left_out);
    int status = print_tables(options, &dispatch);
    command_input_warn_of_disturbances(&board, "");
    return status ? status : measured;
}
