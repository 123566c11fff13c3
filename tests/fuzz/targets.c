#include "tests/fuzz/targets.h"

#include <stdio.h>

#include "base/file.h"
#include "export/unit.h"
#include "formats/npy.h"
#include "formats/profile.h"
#include "import/import.h"
#include "kernel/contract.h"
#include "kernel/declared/floor.h"
#include "kernel/declared/reader.h"
#include "kernel/ready_binary.h"
#include "kernel/user_file.h"
#include "results/results_file.h"
#include "tests/support/scratch.h"
#include "top/rows.h"

enum { SMALL_SWEEP = 32, MAX_INPUT_BYTES = 1 << 24 };

static void require(bool promise, const char *detail) {
    if (!promise) {
        fprintf(stderr, "broken promise: %s\n", detail);
        abort();
    }
}

static char *read_text(const char *path) {
    struct strbuf text = {0};
    struct error error;
    require(file_read(path, MAX_INPUT_BYTES, &text, &error), error.text);
    return strbuf_take(&text);
}

static void require_reading_back(const struct problems *problems) {
    for (size_t i = 0; i < problems->count && i < 4; i++) {
        struct problem again;
        struct error error;
        char *brief = problem_text(&problems->items[i], PROBLEM_BRIEF | PROBLEM_LABELLED);
        require(problem_parse(brief, &again, &error), brief);
        char *before = problem_text(&problems->items[i], PROBLEM_LABELLED);
        char *after = problem_text(&again, PROBLEM_LABELLED);
        require(strcmp(before, after) == 0, before);
        free(brief);
        free(before);
        free(after);
    }
}

static bool expand(const struct spec *spec) {
    struct problems problems = {0};
    struct error error;
    bool ok = spec_expand(spec, SMALL_SWEEP, &problems, &error);
    require_reading_back(&problems);
    VEC_FREE(&problems);
    return ok;
}

static bool run_problem(const char *path, const char *unused) {
    (void)unused;
    char *line = read_text(path);
    struct spec spec;
    struct error error;
    bool ok = spec_parse(line, &spec, &error) && expand(&spec);
    spec_free(&spec);
    free(line);
    return ok;
}

static bool run_profile(const char *path, const char *unused) {
    (void)unused;
    struct profile profile = {0};
    struct error error;
    struct strings kernels = {0};
    bool ok = profile_load(path, &profile, &error);
    profile_kernels(&profile, path, &kernels);
    strings_free(&kernels);
    for (size_t i = 0; ok && i < profile.count; i++) {
        if (!profile.items[i].spec.operation)
            continue;
        struct spec again;
        struct profile_line line = profile_line_new(&profile.items[i].spec, profile.items[i].text);
        require(spec_parse(line.text, &again, &error), line.text);
        profile_line_free(&line);
        ok = expand(&again);
        spec_free(&again);
    }
    profile_free(&profile);
    return ok;
}

static void require_serving_ends(const struct range_table *table) {
    const struct range whole = table->span.range;
    char *title = span_title(&table->span);
    require(range_table_look_up(table, whole.low) && range_table_look_up(table, whole.high), title);
    free(title);
}

static bool run_results(const char *path, const char *unused) {
    (void)unused;
    struct board board = {0}, large = {.read_bytes = RESULTS_UNPACKED_BYTES};
    struct whole whole = {0};
    struct error error;
    bool ok = results_file_load(path, &board, NULL, &error);
    require(results_file_load(path, &large, NULL, &error) || !ok, error.text);
    for (size_t i = 0; i < large.rankings.count; i++)
        require(ranking_whole(large.rankings.items[i], &whole, &error) ||
                    strstr(error.text, "the losers record is damaged"),
                error.text);
    for (size_t i = 0; i < board.tables.count; i++)
        require_serving_ends(board.tables.items[i]);
    whole_free(&whole);
    board_free(&large);
    board_free(&board);
    return ok;
}

static bool run_trace(const char *path, const char *unused) {
    (void)unused;
    SCOPED(trace) trace = {0};
    struct error error;
    bool ok = trace_load(path, &trace, &error);
    for (const struct choice *grouping = trace_groupings; ok && grouping->name; grouping++) {
        SCOPED_VEC(trace_rows) rows = trace_rows_of(&trace, (enum trace_grouping)grouping->value);
        for (size_t i = 0; i < rows.count; i++)
            require(*trace_row_shape(&rows.items[i]).text && !(rows.items[i].limit_share > 1),
                    "a row has a shape, and is within its limit");
    }
    return ok;
}

static bool run_npy(const char *path, const char *line) {
    struct problem problem;
    struct tensor tensors[MAX_TENSORS];
    struct error error;
    require(problem_parse(line, &problem, &error), line);
    problem_tensors(&problem, DATA_RANDOM, tensors);
    void *storage = xcalloc((size_t)tensor_bytes(&tensors[0]), 1);
    SCOPED(strbuf) changes = {0};
    bool ok = npy_load(path, &tensors[0], storage, &changes, &error);
    free(storage);
    return ok;
}

static void export_source(char *source) {
    struct strbuf text = {0};
    struct strings includes = {0};
    struct error error;
    if (unit_add(&(struct recipe){.source = source}, "unit", &text, &includes, &error))
        require(strstr(text.data, "kr_cast"), "an exported kernel holds the prelude");
    strbuf_free(&text);
    strings_free(&includes);
}

/* That of the problem's first size. */
static struct capacity first_capacity(const struct problem *problem) {
    struct dimension size = {problem->operation->fields};
    while (!size.field->extent)
        size.field++;
    return (struct capacity){{size}, {dimension_size(size, problem)}, 1};
}

static bool build_kernel(const struct kernel_file *file, const char *line) {
    static const struct kernel_target target = {90, 132, 2048, 227 << 10, 50 << 20, 32 << 20};
    struct problem problem;
    struct error error;
    require(problem_parse(line, &problem, &error), line);
    struct capacity capacity = first_capacity(&problem);
    struct kernel_space *space = kernel_space_open(file, &problem, &capacity, &target, &error);
    space = space ? space : kernel_space_open(file, &problem, NULL, &target, &error);
    if (!space)
        return false;
    struct strings configs = {0}, neighbours = {0};
    kernel_space_list(space, 0, 2, &configs);
    bool ok = false;
    for (size_t i = 0; i < configs.count; i++) {
        struct recipe build = {0};
        ok |= kernel_space_build(space, configs.items[i], &build, &error);
        if (build.source && !source_is_standalone(build.source))
            export_source(build.source);
        kernel_space_neighbours(space, configs.items[i], &neighbours);
        recipe_free(&build);
    }
    strings_free(&configs);
    strings_free(&neighbours);
    kernel_space_close(space);
    return ok;
}

static bool run_kernel(const char *path, const char *unused) {
    (void)unused;
    SCOPED(user_file) user = {xstrdup(path), xstrdup(".")};
    struct error error;
    require(user_text_read(path, &user.code, &error), path);
    struct kernel_file *file = kernel_file_load(NULL, "fuzzed.cu", &user, &error);
    bool ok = false;
    for (size_t i = 0; file && operations[i]; i++)
        if (kernel_file_serves(file, operations[i]))
            ok |= build_kernel(file, operations[i]->small_example);
    if (file)
        kernel_file_free(file);
    return ok;
}

static void require_restoring(const struct operation *operation) {
    struct error error;
    /* The text differs, so it is read again, and then found to be the same definition. */
    SCOPED_PTR char *text = xasprintf("%s\n", operation->declaration);
    require(declaration_restore(text, &error) == operation, operation->declaration);
}

static bool run_operation(const char *path, const char *unused) {
    (void)unused;
    SCOPED(user_file) user = {xstrdup(path), xstrdup(".")};
    struct error error;
    require(user_text_read(path, &user.code, &error), path);
    struct kernel_file *file = kernel_file_load(NULL, "fuzzed.cu", &user, &error);
    const struct operation *operation = file ? kernel_file_declared(file) : NULL;
    if (operation) {
        struct problem example;
        struct tensor tensors[MAX_TENSORS];
        operation_choose(operation);
        require_restoring(operation);
        require(problem_parse(operation->example, &example, &error), operation->example);
        require_reading_back(&(struct problems){&example, 1});
        for (int data = 0; data < DATA_KIND_COUNT; data++)
            problem_tensors(&example, (enum data_kind)data, tensors);
        struct kernel_file *floor = declared_floor(operation, &error);
        require(floor != NULL, error.text);
        build_kernel(floor, operation->example);
        build_kernel(file, operation->example);
        kernel_file_free(floor);
    }
    kernel_file_free(file);
    return operation != NULL;
}

static bool run_binary(const char *path, const char *unused) {
    (void)unused;
    SCOPED(strbuf) bytes = {0};
    SCOPED(ready_binary) binary = {0};
    struct error error;
    require(file_read(path, MAX_INPUT_BYTES, &bytes, &error), path);
    return ready_binary_parse(&bytes, &binary, &error) &&
           ready_binary_find(&binary, "leaky", &error);
}

static bool run_import(const char *path, const char *from) {
    struct strings paths = {0};
    struct import import = {0};
    struct error error;
    strings_add(&paths, path);
    bool ok = import_files(&paths, &(struct import_options){from}, &import, &error);
    require(ok == (import.problems.count > 0), "an import succeeds if and only if it has problems");
    require_reading_back(&import.problems);
    for (size_t i = 0; i < import.notices.count; i++)
        require(text_is_printable(import.notices.items[i]), "notices are printable");
    import_free(&import);
    strings_free(&paths);
    return ok;
}

const struct fuzz_target fuzz_targets[] = {
    {"problem", run_problem},
    {"profile", run_profile},
    {"results", run_results},
    {"trace", run_trace},
    {"npy", run_npy, "gemm m=2 n=1 k=3 lda=3 types=ci8"},
    {"kernel", run_kernel},
    {"standalone", run_kernel},
    {"operation", run_operation},
    {"cubin", run_binary},
    {"ptx", run_binary},
    {"cublaslt", run_import, "cublaslt"},
    {"cublas", run_import, "cublas"},
    {"tunableop", run_import, "tunableop"},
    {"benchdnn", run_import, "benchdnn"},
    {"commands", run_import, "commands"},
    {"csv", run_import, "csv"},
    {"benches", run_import, "commands"},
    {"bench-results", run_import, "csv"},
    {"report", run_import, "csv"},
    {"listing", run_import, "kernrank"},
    {"inductor", run_import, "inductor"},
    {"torch-trace", run_import, "torch-trace"},
    {"hf-config", run_import, "hf-config"},
    {"detect", run_import},
    {0},
};

bool fuzz_run(const struct fuzz_target *target, const void *bytes, size_t count) {
    char *copy = xcalloc(count + 1, 1);
    if (count)
        memcpy(copy, bytes, count);
    /* Without slashes, --batch cannot name a file outside the scratch folder. */
    bool may_include = target->run == run_import &&
                       (!target->argument || strcmp(target->argument, "benchdnn") == 0);
    for (char *slash; may_include && (slash = memchr(copy, '/', count));)
        *slash = '_';
    if (may_include)
        scratch_text("shapes", "4x8:4x1\n2x4x8:1x8x3n\"name*2\"\n");
    bool ok = target->run(scratch_bytes("input", copy, count), target->argument);
    free(copy);
    return ok;
}
