/* kernrank show: saved results or a trace, printed or opened on a screen. */
#include "cli/commands/commands.h"
#include "cli/printing/report.h"
#include "cli/printing/trace_printer.h"
#include "cli/running/watching.h"
#include "results/results_file.h"

static bool suits_workstation(const struct options *options) {
    bool suits = options_allow_screen(options);
    for (size_t i = 0; suits && i < options->words.count; i++)
        suits = results_file_recognises(options->words.items[i]);
    return suits;
}

static bool print_board(const struct options *options, const struct board *board,
                        struct error *error) {
    struct report report = report_new(options);
    bool ok = true;
    report_expect(&report, board);
    for (size_t i = 0; ok && output_flush() && i < board->rankings.count; i++)
        ok = report_print(&report, board->rankings.items[i], error);
    for (size_t i = 0; ok && format_is_for_people(report.format) && i < board->tables.count; i++)
        report_print_ranges(&report, board->tables.items[i]);
    report_close(&report, ok);
    if (!board->rankings.count && !board->tables.count)
        output_notice("the results hold no problem yet");
    return ok;
}

static int show_trace(const struct options *options) {
    SCOPED(trace) trace = {0};
    struct error error;
    if (options->format == FORMAT_CUGEMMPROF) {
        error_set(&error, "--format cugemmprof prints rankings, not a trace");
        return output_fail(&error);
    }
    if (!trace_load(options->words.items[0], &trace, &error))
        return output_fail(&error);
    if (!options_allow_screen(options) || !watching_show(options, &trace, options->words.items[0]))
        trace_print(options, &trace);
    return EXIT_DONE;
}

int command_show(struct options *options) {
    SCOPED(board) board = {0};
    struct error error;
    if (options->words.count == 1 && trace_recognises(options->words.items[0]))
        return show_trace(options);
    if (suits_workstation(options))
        return command_workstation(options);
    bool ok =
        command_input_load(&options->words, &board, &error) && print_board(options, &board, &error);
    return ok ? EXIT_DONE : output_fail(&error);
}
