/* kernrank apply: a command, with the winners of results in place of its GEMMs. */
#include <inttypes.h>

#include "base/integer.h"
#include "cli/commands/commands.h"
#include "cli/running/application.h"
#include "cli/running/child.h"
#include "export/bundle.h"

enum { SCRATCH_BYTES = 256 << 20, SCRATCH_GRAIN = 32 << 20, MOST_ITEMS = 200 };

static void report_entry(const struct exchange *exchange, const struct ledger_entry *entry) {
    struct problem problem;
    application_problem(entry, &problem);
    SCOPED_PTR char *text = problem_text(&problem, PROBLEM_BRIEF);
    SCOPED(strbuf) line = {0};
    strbuf_printf(&line, "%10" PRId64 "    %s", problem.count, text);
    const struct winner *winner = entry->winner < 0 ? NULL : &exchange->winners[entry->winner];
    if (winner && winner->recipe.step_count)
        strbuf_printf(&line, ": %s, ranked at %.2fx", winner->candidate, winner->speedup);
    if (winner && entry->verdict == VERDICT_CHECKED)
        strbuf_printf(&line, ", differs by %.1e", winner->difference);
    output_notice("%s", strbuf_text(&line));
}

static void report_verdict(const struct exchange *exchange, enum verdict verdict) {
    int64_t items = 0;
    output_notice("%10" PRId64 "  %s%s", (int64_t)exchange->ledger.totals[verdict],
                  verdict == VERDICT_REPLACED ? "" : "passed through: ", verdict_text(verdict));
    for (const struct ledger_entry *entry = NULL; (entry = ledger_next(&exchange->ledger, entry));)
        if (entry->verdict == (int)verdict && ++items <= MOST_ITEMS)
            report_entry(exchange, entry);
    if (items > MOST_ITEMS)
        output_notice("%10s    and %" PRId64 " more problems", "", items - MOST_ITEMS);
}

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

static void report(const struct exchange *exchange) {
    const struct ledger *ledger = &exchange->ledger;
    int64_t calls = ledger_total(ledger), replaced = ledger->totals[VERDICT_REPLACED];
    if (!calls) {
        application_explain_silence();
    } else if (exchange->itemises) {
        output_notice("calls: %" PRId64 " replaced, %" PRId64 " passed through", replaced,
                      calls - replaced);
        for (int verdict = 0; verdict < VERDICT_COUNT; verdict++)
            if (ledger->totals[verdict])
                report_verdict(exchange, (enum verdict)verdict);
    } else if (!replaced && !ledger->totals[VERDICT_CHECKED] && !exchange->told_of_library &&
               !exchange->told_of_gpu && !exchange->told_of_variable) {
        output_notice("no call was replaced; --report says why");
    }
}

static bool open_exchange(const struct options *options, const struct board *board,
                          struct exchange_file *file, struct error *error) {
    SCOPED(bundle) bundle = bundle_make(board, &options->kernel_paths, options->assumed);
    output_notices(&bundle.notices);
    if (!bundle.problems)
        error_set(error, "%s: holds no GEMM that was ranked on a GPU", options->words.items[0]);
    if (!bundle.problems || !exchange_file_open(file, &bundle.tail, error))
        return false;
    struct exchange *exchange = file->exchange;
    exchange->replaces = true;
    exchange->itemises = options->report;
    exchange->checks = options->check;
    exchange->winner_count = bundle.winner_count;
    exchange->scratch_limit = GREATER(SCRATCH_BYTES, round_up(bundle.scratch_bytes, SCRATCH_GRAIN));
    exchange->graph_scratch_limit = options->no_graph_scratch ? 0 : exchange->scratch_limit;
    if (options->report)
        output_notice("problems with a winner to apply: %zu of %zu", bundle.gaining,
                      bundle.problems);
    return true;
}

static bool prepare(const struct options *options, struct exchange_file *file,
                    struct error *error) {
    SCOPED(board) board = {0};
    bool ok = (options->words.count || error_set(error, "apply needs results before --")) &&
              command_input_load(&options->words, &board, error) &&
              open_exchange(options, &board, file, error);
    if (ok)
        command_input_warn_of_disturbances(&board, "");
    return ok;
}

int command_apply(struct options *options) {
    struct exchange_file file = {0};
    struct error error;
    if (!prepare(options, &file, &error)) {
        exchange_file_close(&file);
        return output_fail(&error);
    }
    SCOPED(strings) settings = exchange_file_settings(&file);
    struct child_end end = child_run(options->application, &settings, NULL, NULL);
    if (end.started)
        report(file.exchange);
    if (end.started && options->check && !report_checks(file.exchange) && !end.status)
        end.status = EXIT_FINDING;
    exchange_file_close(&file);
    return child_pass_on(end);
}
