/* kernrank list: the problems that run would rank. */
#include "cli/commands/commands.h"
#include "cli/printing/listing.h"
#include "cli/running/shares.h"

static const struct listing_column listing[] = {
    {"problem", "problem"}, {"name"}, {"count"}, {"budget_s", "budget (s)", 1}, {0}};

static void print_problems(const struct options *options, const struct problems *problems) {
    enum format format = options->format;
    bool as_profile = format == FORMAT_TABLE || format == FORMAT_CUGEMMPROF;
    SCOPED_PTR double *budgets =
        shares_of_budget(problems, options->total_budget_s, options->settings.budget_s);
    if (!as_profile)
        listing_print_header(format, listing);
    for (size_t i = 0; output_flush() && i < problems->count; i++) {
        if (as_profile) {
            SCOPED_PTR char *text =
                problem_text(&problems->items[i], PROBLEM_CANONICAL | PROBLEM_LABELLED);
            output_printf("%s", text);
            if (options->total_budget_s > 0)
                output_printf(" # %.3f s", budgets[i]);
            output_printf("\n");
        } else {
            json_t *object = listing_object_for(format, &problems->items[i]);
            listing_set_real(object, "budget_s", budgets[i]);
            listing_print_row(format, listing, object);
        }
    }
}

int command_list(struct options *options) {
    SCOPED_VEC(problems) problems = {0};
    struct error error;
    if (!command_input_open(options, &error) || !command_input_problems(options, &problems, &error))
        return output_fail(&error);
    shares_keep_shard(&problems, options->shard, options->shard_count);
    print_problems(options, &problems);
    return EXIT_DONE;
}
