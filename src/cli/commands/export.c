/* kernrank export: the winners and their dispatch tables as source. */
#include "base/file.h"
#include "cli/commands/commands.h"
#include "cli/printing/report.h"
#include "config.h"
#include "device/devices.h"
#include "export/header.h"
#include "export/winners.h"

enum { MOST_NOTICES = 8 };

struct selection {
    const struct options *options;
    struct strmap verdicts; /* by the address of the row: making a recipe takes a while */
    size_t notices;
};

static bool has_recipe(const struct selection *selection, const struct ranking *ranking,
                       const struct row *row, struct error *error) {
    SCOPED(recipe) recipe = {0};
    return winner_recipe(ranking, row, &selection->options->kernel_paths, &recipe, error);
}

/* A user's kernel file that is gone or changed is an error later on, never quietly passed over. */
static bool is_eligible(const struct ranking *ranking, const struct row *row, void *context) {
    struct selection *selection = context;
    struct error ignored;
    char address[32];
    size_t verdict;
    TEXT_FORMAT(address, "%p", (const void *)row);
    if (!strmap_get(&selection->verdicts, address, &verdict)) {
        verdict = winner_is_granted(row, selection->options->assumed, &ignored) &&
                  (row->kernel_path || has_recipe(selection, ranking, row, &ignored));
        strmap_put(&selection->verdicts, address, verdict);
    }
    return verdict;
}

/* Why the ranking's winner is not in the header. */
static void explain(const struct selection *selection, const struct ranking *ranking,
                    struct error *why) {
    const struct row *winner = ranking_winner(ranking);
    if (!winner)
        error_set(why, "no candidate was verified and timed");
    else if (!winner_is_granted(winner, selection->options->assumed, why) ||
             !has_recipe(selection, ranking, winner, why))
        error_prefix(why, "%s cannot be exported", winner->candidate);
    else
        error_set(why, "its last race was not run");
    SCOPED_PTR char *text = problem_text(&ranking->problem, PROBLEM_BRIEF | PROBLEM_LABELLED);
    error_prefix(why, "%s", text);
}

static void tell_of_stand_in(struct selection *selection, const struct dispatch_point *point) {
    const struct row *winner = ranking_winner(point->ranking);
    struct error why;
    if (point->best == winner || selection->notices++ >= MOST_NOTICES)
        return;
    explain(selection, point->ranking, &why);
    output_notice("%s; %s stands in, at %+.1f%% of its time", why.text, point->row->candidate,
                  100 * (point->row->time_us / winner->time_us - 1));
}

/* Built-in kernels are exported as they are now. */
static void warn_of_version(const struct board *board) {
    for (size_t i = 0; i < board->conditions.count; i++) {
        const char *version = board->conditions.items[i]->program;
        if (*version && strcmp(version, PACKAGE_VERSION) != 0) {
            output_notice(
                "warning: ranked by kernrank %s, whose kernels may differ from this one's; "
                "kernrank replay verifies them",
                version);
            return;
        }
    }
}

static void warn_of_compiler(const struct board *board) {
    SCOPED(strbuf) toolkit = {0};
    gpus_describe_toolkit(&toolkit);
    for (size_t i = 0; i < board->conditions.count; i++) {
        const char *then = board->conditions.items[i]->device.nvrtc;
        char line[64];
        TEXT_FORMAT(line, "NVRTC %s\n", then);
        if (*then && !strstr(strbuf_text(&toolkit), line)) {
            output_notice(
                "warning: ranked with NVRTC %s, which is not this one, so the binaries may "
                "differ from those that were timed; kernrank replay verifies them",
                then);
            break;
        }
    }
}

/* Returns the exit status. */
static int tell_of_losses(struct selection *selection, const struct dispatch *dispatch) {
    int status = EXIT_DONE;
    for (size_t i = 0; i < dispatch->left_out.count; i++) {
        struct error why;
        if (!ranking_is_unsupported(dispatch->left_out.items[i]))
            status = EXIT_FINDING;
        if (selection->notices++ >= MOST_NOTICES)
            continue;
        explain(selection, dispatch->left_out.items[i], &why);
        output_notice("left out %s", why.text);
    }
    for (size_t i = 0; i < dispatch->tables.count; i++)
        for (size_t j = 0; j < dispatch->tables.items[i].points.count; j++)
            tell_of_stand_in(selection, &dispatch->tables.items[i].points.items[j]);
    for (size_t i = 0; i < dispatch->ranges.count; i++)
        for (size_t j = 0; j < dispatch->ranges.items[i].exact.count; j++)
            tell_of_stand_in(selection, &dispatch->ranges.items[i].exact.items[j]);
    if (selection->notices > MOST_NOTICES)
        output_notice("and %zu more; in all, left out: %zu, stand-ins: %zu",
                      selection->notices - MOST_NOTICES, dispatch->left_out.count,
                      selection->notices - dispatch->left_out.count);
    return status;
}

static bool check_any(const struct selection *selection, const struct dispatch *dispatch,
                      struct error *error) {
    if (dispatch->tables.count || dispatch->ranges.count)
        return true;
    if (!dispatch->left_out.count)
        return error_set(error, "the results hold no problem");
    explain(selection, dispatch->left_out.items[0], error);
    return error_prefix(error, "nothing to export");
}

static bool is_read_from(const struct row *row, const char *path) {
    return row->kernel_path && file_is_same(path, row->kernel_path);
}

/* The results name inputs too. */
static bool check_output(const char *path, const struct board *board, struct error *error) {
    bool is_input = false;
    for (size_t i = 0; path && i < board->rankings.count; i++)
        for (size_t j = 0; j < board->rankings.items[i]->rows.count; j++)
            is_input |= is_read_from(board->rankings.items[i]->rows.items[j], path);
    for (size_t i = 0; path && i < board->tables.count; i++)
        for (size_t j = 0; j < board->tables.items[i]->entries.count; j++)
            is_input |= is_read_from(&board->tables.items[i]->entries.items[j].row, path);
    return !is_input || error_set(error, "%s is an input; name another file after -o", path);
}

/* Whether --kernel names a file that defines the operation in another way. */
static bool is_superseded(const struct operation *operation) {
    struct error ignored;
    const struct operation *meant = operation_find(operation->name, &ignored);
    return meant && meant->declaration && meant != operation;
}

static int export_board(const struct options *options, const struct board *all) {
    SCOPED_VEC(ranking_list) rankings = {0};
    SCOPED_VEC(range_table_list) tables = {0};
    for (size_t i = 0; i < all->rankings.count; i++)
        if (!is_superseded(all->rankings.items[i]->problem.operation))
            VEC_PUSH(&rankings, all->rankings.items[i]);
    for (size_t i = 0; i < all->tables.count; i++)
        if (!is_superseded(all->tables.items[i]->span.top.operation))
            VEC_PUSH(&tables, all->tables.items[i]);
    struct board current = *all, *board = &current;
    current.rankings = rankings;
    current.tables = tables;
    size_t superseded = all->rankings.count + all->tables.count - rankings.count - tables.count;
    if (superseded)
        output_notice("left out, since --kernel defines their operation in another way: %zu "
                      "rankings or range tables",
                      superseded);
    struct selection selection = {options};
    struct dispatch_options how = options->dispatch;
    struct export_options style = {options->prefix ? options->prefix : DEFAULT_PREFIX,
                                   &options->kernel_paths, options->binaries};
    SCOPED(dispatch) dispatch = {0};
    SCOPED(strbuf) text = {0};
    struct error error;
    how.eligible = is_eligible;
    how.context = &selection;
    bool ok = dispatch_build(board, &how, &dispatch, &error) &&
              check_any(&selection, &dispatch, &error) &&
              export_tables(&dispatch, &style, &text, &error) &&
              output_deliver(options->output_path, strbuf_text(&text), &error);
    if (ok) {
        dispatch_tell_of_ranges(options, &dispatch);
        warn_of_version(board);
    }
    if (ok && options->binaries)
        warn_of_compiler(board);
    int status = ok ? tell_of_losses(&selection, &dispatch) : output_fail(&error);
    strmap_free(&selection.verdicts);
    return status;
}

int command_export(struct options *options) {
    SCOPED(board) board = {0};
    struct error error;
    bool ok = (options->words.count ||
               error_set(&error, "export needs results, which kernrank run -o FILE saves")) &&
              command_input_check_new_output(options, &error) &&
              command_input_load(&options->words, &board, &error) &&
              check_output(options->output_path, &board, &error);
    int status = ok ? export_board(options, &board) : output_fail(&error);
    if (status <= EXIT_FINDING)
        command_input_warn_of_disturbances(&board, "");
    return status;
}
