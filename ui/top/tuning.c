#include "ui/top/tuning.h"

#include "top/advice.h"
#include "top/tracing.h"
#include "ui/screen/canvas.h"
#include "ui/top/command.h"
#include "ui/workstation.h"

bool top_take_problems(struct top *top, const struct row_keys *keys) {
    VEC_FREE(&top->taken);
    free(top->profile_path);
    top->profile_path = NULL;
    top->taken = top_table_problems(&top->table, keys);
    return top->taken.count;
}

static const char *warning_for_races(const struct top *top) {
    if (top->paused.count)
        return "The command is paused.";
    if (top->is_running)
        return "The command was left running, and may disturb these times.";
    return top->start.tracing && tracing_has_later_work(top->start.tracing)
               ? "The command left processes that use the GPU, and may disturb these times."
               : "";
}

static void visit_workstation(struct top *top) {
    struct workstation_start start = {.profile_path = top->profile_path,
                                      .problems = top->profile_path ? NULL : &top->taken,
                                      .settings = top->start.settings,
                                      .from_top = warning_for_races(top)};
    struct strings *results_paths = &top->end.results_paths;
    struct error error;
    int ending_signal;
    if (top->start.tracing && !tracing_use_its_cublas(top->start.tracing, &error))
        top_notify(top, STYLE_WARNING, "kernrank's own cuBLAS was ranked: %s", error.text);
    if (!workstation_visit(&start, results_paths, &ending_signal, &error))
        top_notify(top, STYLE_BAD, "%s", error.text);
    if (results_paths->count && !*top->notice) {
        SCOPED_PTR char *line = advice_apply_line(top->start.trace, results_paths);
        top_notify(top, STYLE_GOOD, "To see the gain, quit and run: kernrank top -- %s", line);
    }
    if (ending_signal)
        top_command_pass_signal(top, ending_signal);
}

void top_open_beside_command(struct top *top) {
    top->mode = TOP_MODE_VIEW;
    visit_workstation(top);
}

static void open_during_pause(struct top *top) {
    top_command_pause(top, true);
    visit_workstation(top);
    top_command_pause(top, false);
}

void top_open_taken(struct top *top) {
    if (!top->is_running || top->paused.count) {
        visit_workstation(top);
        return;
    }
    top_ask(top, open_during_pause,
            "The command is running, and a race beside it would disturb both. Pause it while the "
            "workstation is open?");
    top->mode = TOP_MODE_PAUSE_QUESTION;
}

void top_tune_row(struct top *top) {
    const struct trace_row *row = top_table_row(&top->table);
    if (!row)
        return;
    uint64_t key = row->key;
    top_table_move_to(&top->table, top->table.at);
    if (top_take_problems(top, &(struct row_keys){&key, 1})) {
        top_open_taken(top);
    } else if (row->problem_us > 0) {
        top_notify(top, STYLE_PLAIN, "No whole call of its problem has been traced so far.");
    } else {
        SCOPED_PTR char *why = advice_on_row(row, top->table.grouping);
        top_notify(top, STYLE_WARNING, "This cannot be tuned. %s", why);
    }
}
