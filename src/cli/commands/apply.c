/* kernrank apply: a command, with the winners of results in place of its calls. */
#include <inttypes.h>
#include <unistd.h>

#include "cli/commands/commands.h"
#include "cli/running/application.h"
#include "cli/running/apply_report.h"
#include "cli/running/child.h"

/* Returns whether every check passed. */
static bool report_checks(const struct exchange *exchange) {
    int64_t passed = 0, failed = 0;
    for (int64_t i = 0; i < exchange->winner_count; i++) {
        passed += exchange->winners[i].check == CHECK_PASSED;
        failed += exchange->winners[i].check == CHECK_FAILED;
    }
    output_notice("winners checked against the library: %" PRId64 " passed, %" PRId64 " failed",
                  passed, failed);
    return !failed;
}

static void report(const struct bundle *bundle, const struct exchange *exchange,
                   struct child_end end) {
    const struct ledger *ledger = &exchange->ledger;
    if (!ledger_total(ledger))
        application_explain_silence(end);
    else if (exchange->itemises)
        apply_report(bundle, exchange);
    else if (!ledger_replaced(ledger) && !ledger->totals[VERDICT_CHECKED] &&
             !exchange->told_of_library && !exchange->told_of_gpu && !exchange->told_of_variable)
        output_notice("no call was replaced; --report says why");
}

static bool make_bundle(const struct options *options, struct board *board, struct bundle *bundle,
                        struct error *error) {
    if (!options->words.count)
        return error_set(error, "apply needs results before --");
    if (!command_input_load(&options->words, board, error))
        return false;
    struct pick_rules rules = {&options->kernel_paths, options->assumed, options->gpu_bound};
    *bundle = bundle_make(board, &rules);
    output_notices(&bundle->notices);
    if (!bundle->origins.count)
        return error_set(error, "%s: holds nothing that was ranked on a GPU",
                         options->words.items[0]);
    command_input_warn_of_disturbances(board, "");
    return true;
}

static void set_up(const struct options *options, const struct bundle *bundle,
                   struct exchange *exchange) {
    bundle_describe(bundle, exchange);
    exchange->itemises = options->report;
    exchange->checks = options->check;
    if (options->no_graph_scratch)
        exchange->graph_scratch_limit = 0;
}

static void count_gains(const struct bundle *bundle) {
    size_t all[2] = {0}, gaining[2] = {0}; /* of rankings, and of tables */
    for (size_t i = 0; i < bundle->origins.count; i++) {
        const struct bundle_origin *origin = &bundle->origins.items[i];
        all[origin->table != NULL]++;
        gaining[origin->table != NULL] += origin->gains;
    }
    if (all[0])
        output_notice("problems with a winner to apply: %zu of %zu", gaining[0], all[0]);
    if (all[1])
        output_notice("range tables with a winner to apply: %zu of %zu", gaining[1], all[1]);
}

static struct child_end run(const struct options *options) {
    SCOPED(board) board = {0};
    SCOPED(bundle) bundle = {0};
    struct exchange_file file = {0};
    struct error error;
    if (!make_bundle(options, &board, &bundle, &error) ||
        !exchange_file_open(&file, &bundle.tail, &error)) {
        exchange_file_close(&file);
        return (struct child_end){.status = output_fail(&error)};
    }
    set_up(options, &bundle, file.exchange);
    strbuf_free(&bundle.tail); /* the command may run for days */
    if (options->report)
        count_gains(&bundle);
    else
        board_free(&board);
    SCOPED(strings) settings = exchange_file_settings(&file);
    struct child_end end = child_run(options->application, &settings, NULL, NULL);
    if (end.started)
        report(&bundle, file.exchange, end);
    if (end.started && options->check && !report_checks(file.exchange) && !end.status)
        end.status = EXIT_FINDING;
    exchange_file_close(&file);
    return end;
}

int command_apply(struct options *options) {
    return child_pass_on(run(options));
}

int command_bundle(struct options *options) {
    SCOPED(board) board = {0};
    SCOPED(bundle) bundle = {0};
    struct exchange_file file = {0};
    struct error error;
    if (!make_bundle(options, &board, &bundle, &error) ||
        !exchange_file_fill(&file, STDOUT_FILENO, &bundle.tail, &error))
        return output_fail(&error);
    set_up(options, &bundle, file.exchange);
    exchange_file_close(&file);
    return EXIT_DONE;
}
