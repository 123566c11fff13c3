#include "ui/top/tuning.h"

#include "trace/table.h"
#include "ui/screen/canvas.h"
#include "ui/top/command.h"
#include "ui/workstation.h"

#define SHORT_LAUNCH_US 5.0 /* about what the host takes to launch a kernel */

static bool has_any(const char *name, const char *const *parts) {
    while (*parts && !strcasestr(name, *parts))
        parts++;
    return *parts != NULL;
}

static void explain_kernel(const struct trace_row *row, struct strbuf *out) {
    static const char *const hooked[] = {"native::reduce_kernel", "prelu_kernel", NULL};
    static const char *const products[] = {"gemm", "gemv", "nvjet", "matmul", NULL};
    if (has_any(row->kernel->name, hooked)) {
        strbuf_add(out, "PyTorch's reductions and PReLUs go through no library that kernrank sees. "
                        "Start the program with python3 -m kernrank.torch, and its sum, mean, "
                        "amax, argmax, argmin and prelu become problems.");
        return;
    }
    if (has_any(row->kernel->name, products)) {
        strbuf_add(out, "It looks like a matrix product, but came from no cuBLAS call that "
                        "kernrank can describe: perhaps from Triton, CUTLASS or a static cuBLAS. "
                        "If you know its sizes, give them to kernrank gemm.");
        return;
    }
    strbuf_add(out, "It came from no call that kernrank ranks (");
    for (size_t i = 0; operations[i]; i++)
        strbuf_printf(out, "%s%s", operations[i]->name, operations[i + 1] ? ", " : "). ");
    strbuf_add(out, row->time_us < SHORT_LAUNCH_US * (double)row->calls
                        ? "Its launches are short, so fusing them with their neighbours, as "
                          "torch.compile does, would save more than a faster kernel."
                        : "Nsight Compute can show what limits it.");
}

char *top_why_untunable(const struct trace_row *row, enum trace_grouping grouping) {
    struct strbuf why = {0};
    if (grouping == GROUP_RANGE)
        strbuf_add(&why, "None of its work came from a call that kernrank knows.");
    else if (row->kernel->kind == ACTIVITY_COPY)
        strbuf_add(&why, "A copy has no kernel to choose. Keep the data on the GPU, or copy it in "
                         "fewer pieces and from pinned memory.");
    else if (row->kernel->kind == ACTIVITY_MEMSET)
        strbuf_add(&why, "A memset has no kernel to choose. Memory that is written whole "
                         "afterwards need not be cleared.");
    else
        explain_kernel(row, &why);
    return strbuf_take(&why);
}

bool top_take_problems(struct top *top, const struct row_keys *keys) {
    VEC_FREE(&top->taken);
    free(top->profile_path);
    top->profile_path = NULL;
    top->taken = top_table_problems(&top->table, keys);
    return top->taken.count;
}

static void visit_workstation(struct top *top) {
    struct workstation_start start = {
        .profile_path = top->profile_path,
        .problems = top->profile_path ? NULL : &top->taken,
        .settings = top->start.settings,
        .from_top = !top->is_running ? ""
                    : top->paused.count
                        ? "The command is paused."
                        : "The command was left running, and may disturb these times."};
    struct error error;
    int ending_signal;
    if (!workstation_visit(&start, &ending_signal, &error))
        top_notify(top, STYLE_BAD, "%s", error.text);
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
        SCOPED_PTR char *why = top_why_untunable(row, top->table.grouping);
        top_notify(top, STYLE_WARNING, "This cannot be tuned. %s", why);
    }
}
