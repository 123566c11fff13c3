/* kernrank list: the problems that run would rank. */
#include "cli/commands/commands.h"
#include "cli/printing/listing.h"

static const struct listing_column listing[] = {
    {"problem", "problem"}, {"name"}, {"count"}, {"budget_s", "budget (s)", 1}, {0}};

/* A span is a comment, and the problems at its two ends. Their counts add up to the span's. */
static void print_as_profile(const struct options *options, const struct task *task) {
    struct problem lowest, highest = task->problem;
    struct error ignored;
    SCOPED_PTR char *title = task->ranges ? span_title(&task->ranges->span) : NULL;
    if (title &&
        span_problem(&task->ranges->span, task->ranges->span.range.low, &lowest, &ignored)) {
        SCOPED_PTR char *text = problem_text(&lowest, PROBLEM_CANONICAL);
        output_printf("# %s\n%s\n", title, text);
        highest.count -= highest.count > 1;
    }
    SCOPED_PTR char *text =
        problem_text(&highest, PROBLEM_CANONICAL | PROBLEM_LABELLED | PROBLEM_MEASURED);
    output_printf("%s", text);
    if (options->total_budget_s > 0 || title)
        output_printf(" # %.3f s", task->budget_s);
    output_printf("\n");
}

static void print_as_row(enum format format, const struct task *task) {
    json_t *object = listing_object_for(format, &task->problem);
    SCOPED_PTR char *title = task->ranges ? span_title(&task->ranges->span) : NULL;
    if (title)
        listing_set_text(object, "problem", title);
    listing_set_real(object, "budget_s", task->budget_s);
    listing_print_row(format, listing, object);
}

int command_list(struct options *options) {
    SCOPED_VEC(problems) problems = {0};
    SCOPED(agenda) agenda = {0};
    struct error error;
    bool as_profile = options->format == FORMAT_TABLE || options->format == FORMAT_CUGEMMPROF;
    if (!command_input_open(options, &error) ||
        !command_input_problems(options, &problems, &error) ||
        !agenda_make(options, &problems, false, &agenda, &error))
        return output_fail(&error);
    if (!as_profile)
        listing_print_header(options->format, listing);
    for (size_t i = 0; output_flush() && i < agenda.tasks.count; i++) {
        if (as_profile)
            print_as_profile(options, &agenda.tasks.items[i]);
        else
            print_as_row(options->format, &agenda.tasks.items[i]);
    }
    return EXIT_DONE;
}
