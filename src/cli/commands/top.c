/* kernrank top: where a command's GPU time goes. */
#include <unistd.h>

#include "cli/commands/commands.h"
#include "cli/printing/listing.h"
#include "cli/printing/trace_printer.h"
#include "cli/running/watching.h"

/* The command may have run for days, and then filled the disk or removed the folder. */
static bool save(const struct tracing *tracing, const char *path) {
    struct error error;
    if (trace_save(path, &tracing->trace, &error))
        return true;
    output_notice("%s", error.text);
    SCOPED_PTR char *rescued = xasprintf("%s/rescued.trace", tracing->exchange.folder);
    if (trace_save(rescued, &tracing->trace, &error))
        output_notice("the trace is in %s instead", rescued);
    return false;
}

static struct child_end run(const struct options *options, struct tracing *tracing) {
    struct child_end end;
    bool saved = false;
    bool is_in_foreground = tcgetpgrp(STDIN_FILENO) == getpgrp(); /* not after & or timeout(1) */
    bool had_screen = is_in_foreground && options_allow_screen(options) &&
                      watching_run(options, tracing, &end, &saved);
    if (!had_screen) {
        SCOPED(strings) settings = tracing_settings(tracing);
        end = child_run(options->application, &settings, NULL, NULL);
        tracing_update(tracing, true);
    }
    if (!end.started)
        return end;
    saved = saved || !options->output_path || save(tracing, options->output_path);
    if (!had_screen && tracing->trace.totals.count && format_is_for_people(options->format))
        output_printf("\n");
    if (!had_screen)
        trace_print(options, &tracing->trace);
    if ((!output_flush() || !saved) && !end.status)
        end.status = EXIT_BAD_USE;
    return end;
}

int command_top(struct options *options) {
    struct tracing tracing = {0};
    struct error error;
    if (!command_input_check_writable(options, &error) ||
        !tracing_open(&tracing, options->application, true, &error)) {
        tracing_close(&tracing);
        return output_fail(&error);
    }
    struct child_end end = run(options, &tracing);
    tracing_close(&tracing); /* before a signal may end this process */
    return child_pass_on(end);
}
