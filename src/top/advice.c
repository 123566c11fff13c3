#include "top/advice.h"

#include "base/text.h"
#include "trace/table.h"

#define APPLY "kernrank apply"
#define SHORT_LAUNCH_US 5.0 /* about what the host takes to launch a kernel */

static bool has_any(const char *name, const char *const *parts) {
    while (*parts && !strcasestr(name, *parts))
        parts++;
    return *parts != NULL;
}

static void explain_kernel(const struct trace_row *row, struct strbuf *out) {
    static const char *const hooked[] = {
        "native::reduce_kernel", "prelu_kernel", "softmax_warp_forward", "SoftMaxForward",
        "layer_norm_kernel",     "topk::",       "GroupProblemShape",    NULL};
    static const char *const products[] = {"gemm", "gemv", "nvjet", "matmul", NULL};
    if (has_any(row->kernel->name, hooked)) {
        strbuf_add(out, "This kernel of PyTorch's goes through no library that kernrank sees. "
                        "Start the program with python3 -m kernrank.torch, and its sum, mean, "
                        "amax, argmax, argmin, prelu, softmax, log_softmax, rms_norm, layer_norm, "
                        "topk and grouped_mm become problems.");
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

char *advice_on_row(const struct trace_row *row, enum trace_grouping grouping) {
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

char *advice_on_tuning(const struct trace *trace) {
    if (!trace->problems.count || !trace->command || strstr(trace->command, APPLY " "))
        return NULL;
    return xasprintf("to tune all its problems: kernrank tune -o app.results -- %s",
                     trace->command);
}

char *advice_apply_line(const struct trace *trace, const struct strings *results_paths) {
    const char *command = trace->command ? trace->command : "COMMAND";
    const char *applied = strstr(command, APPLY " ");
    bool is_applied = applied && applied < strchr(command, ' ');
    struct strbuf line = {0};
    strbuf_add(&line, APPLY);
    for (size_t i = 0; i < results_paths->count; i++) {
        strbuf_add(&line, *results_paths->items[i] == '-' ? " ./" : " ");
        strbuf_add_shell_word(&line, results_paths->items[i]);
    }
    strbuf_printf(&line, "%s%s", is_applied ? "" : " -- ",
                  is_applied ? applied + strlen(APPLY) : command);
    return strbuf_take(&line);
}
