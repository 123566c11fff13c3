#include "kernel/starter.h"

#include <inttypes.h>

#include "kernel/contract.h"
#include "kernel/declared/operation_file.h"
#include "kernel/embedded.h"

#define BASELINE_LINE "\n//kr role baseline"

static bool applies(const char *path, const struct problem *problem) {
    /* Plain kernels ask little of a GPU, so any will do to judge them. */
    static const struct kernel_target modest = {75, 40, 1024, 48 << 10, 4 << 20, 32 << 20};
    struct error ignored;
    struct kernel_file *file = kernel_file_parse(path, builtin_kernel_text(path), &ignored);
    struct kernel_space *space =
        file ? kernel_space_open(file, problem, NULL, &modest, &ignored) : NULL;
    bool found = space != NULL;
    kernel_space_close(space);
    kernel_file_free(file);
    return found;
}

static const char *find_starter(const struct problem *problem) {
    for (int i = 0; i < embedded_count; i++)
        if (strstr(embedded_paths[i], "starters/") && applies(embedded_paths[i], problem))
            return embedded_texts[i];
    const char *path;
    for (size_t i = 0; (path = builtin_kernel_path(i)); i++)
        if (strstr(builtin_kernel_text(path), BASELINE_LINE) && applies(path, problem))
            return builtin_kernel_text(path);
    return NULL;
}

static void add_numbers(struct strbuf *out, const char *before, const int64_t *numbers, int count,
                        const char *joint) {
    for (int i = 0; i < count; i++)
        strbuf_printf(out, "%s%" PRId64, i ? joint : before, numbers[i]);
}

static void add_operands(const struct problem *problem, struct strbuf *out) {
    struct tensor tensors[MAX_TENSORS];
    problem_tensors(problem, DATA_RANDOM, tensors);
    for (int slot = 0; slot < MAX_TENSORS; slot++) {
        const struct tensor *tensor = &tensors[slot];
        const char *name = problem->operation->kernel_operands[slot];
        if (!name ||
            (tensor->role == TENSOR_ABSENT && problem->operation->optional_operands >> slot & 1))
            continue;
        if (tensor->role == TENSOR_ABSENT) {
            strbuf_printf(out, "//     %-14s null in this problem\n", name);
            continue;
        }
        strbuf_printf(out, "//     %-14s %s, %s", name,
                      tensor->role == TENSOR_OUTPUT ? "output" : "input",
                      dtype_name(tensor->dtype));
        add_numbers(out, ", ", tensor->layout.size, tensor->layout.rank, " x ");
        if (!tensor->layout.block)
            add_numbers(out, ", with steps ", tensor->layout.stride, tensor->layout.rank, ", ");
        strbuf_add_char(out, '\n');
    }
}

static void add_kernel_flag(const char *path, struct strbuf *out) {
    SCOPED(strbuf) printable = {0};
    text_add_printable(&printable, path);
    strbuf_add(out, " --kernel ");
    strbuf_add_shell_word(out, strbuf_text(&printable));
}

bool starter_write(const struct problem *problem, const struct strings *kernel_paths,
                   const char *path, struct strbuf *out, struct error *error) {
    SCOPED_PTR char *declared = operation_file_as_competitor(problem->operation, kernel_paths);
    const char *text = declared ? declared : find_starter(problem);
    SCOPED_PTR char *words = problem_text(problem, PROBLEM_BRIEF);
    if (!text)
        return error_set(error, "%s: there is no plain kernel for it to start from", words);
    strbuf_add(out,
               "// A kernel to start from. The workstation races it again whenever it is saved:\n"
               "//\n//     kernrank");
    for (size_t i = 0; i < kernel_paths->count; i++)
        add_kernel_flag(kernel_paths->items[i], out);
    add_kernel_flag(path, out);
    strbuf_printf(
        out,
        " %s\n//\n"
        "// Lines that begin with //kr tell kernrank how to launch it. man kernrank-kernel "
        "describes them, and\n// the KR_ constants, which give the problem. Its operands "
        "are:\n//\n",
        words);
    add_operands(problem, out);
    strbuf_add(out, "\n");
    const char *role = strstr(text, BASELINE_LINE);
    strbuf_add_bytes(out, text, role ? (size_t)(role - text) : 0);
    strbuf_add(out, role ? strchr(role + 1, '\n') : text);
    return true;
}
