/* A saved trace: a header line, and then one JSON object. kernrank-top(1) describes it. */
#include "base/file.h"
#include "kernel/declared/reader.h"
#include "problem/spec.h"
#include "results/members.h"
#include "top/kernel_names.h"
#include "top/trace.h"

#define HEADER_START "{\"kernrank\":\"trace\","
enum { TRACE_VERSION = 1, MOST_BYTES = 1 << 28 };
#define MOST_OF_A_TOTAL 1e13 /* so that no sum of them overflows */

static const struct member gpu_members[] = {
    MEMBER(MEMBER_TEXT, struct trace_gpu, name),
    MEMBER(MEMBER_INTEGER, struct trace_gpu, arch),
    MEMBER(MEMBER_INTEGER, struct trace_gpu, sm_count),
    MEMBER(MEMBER_INTEGER, struct trace_gpu, clock_khz),
    MEMBER(MEMBER_INTEGER, struct trace_gpu, memory_bytes_per_s),
    {0},
};

static const struct member kernel_members[] = {
    MEMBER(MEMBER_STRING, struct trace_kernel, name),
    NAMED(MEMBER_CHOICE, struct trace_kernel, kind, activity_kinds),
    {0},
};

static const struct member total_members[] = {
    MEMBER(MEMBER_INTEGER, struct trace_total, kernel),
    MEMBER(MEMBER_INTEGER, struct trace_total, problem),
    MEMBER(MEMBER_INTEGER, struct trace_total, range),
    MEMBER(MEMBER_INTEGER, struct trace_total, calls),
    MEMBER(MEMBER_INTEGER, struct trace_total, graph_calls),
    MEMBER(MEMBER_INTEGER, struct trace_total, problem_calls),
    MEMBER(MEMBER_INTEGER, struct trace_total, bytes),
    MEMBER(MEMBER_REAL, struct trace_total, time_us),
    MEMBER(MEMBER_TRIPLE, struct trace_total, grid),
    MEMBER(MEMBER_TRIPLE, struct trace_total, block),
    MEMBER(MEMBER_INTEGER, struct trace_total, registers),
    MEMBER(MEMBER_INTEGER, struct trace_total, shared_bytes),
    MEMBER(MEMBER_BOOL, struct trace_total, shapes_vary),
    {0},
};

static const struct member trace_members[] = {
    MEMBER(MEMBER_STRING, struct trace, command),
    MEMBER(MEMBER_REAL, struct trace, elapsed_us),
    MEMBER(MEMBER_REAL, struct trace, busy_us),
    VECTOR(MEMBER_REALS, struct trace, busy, NULL),
    VECTOR(MEMBER_STRUCTS, struct trace, kernels, kernel_members),
    VECTOR(MEMBER_STRUCTS, struct trace, totals, total_members),
    {0},
};

bool trace_save(const char *path, const struct trace *trace, struct error *error) {
    json_auto_t *object = members_to_json(trace_members, trace);
    SCOPED(strings) problems = {0}, declarations = {0};
    SCOPED(strbuf) text = {0};
    for (size_t i = 0; i < trace->problems.count; i++) {
        const struct problem *problem = &trace->problems.items[i];
        VEC_PUSH(&problems, problem_text(problem, PROBLEM_CANONICAL));
        if (problem->operation->declaration)
            strings_add_new(&declarations, problem->operation->declaration);
    }
    if (declarations.count)
        json_object_set_new(object, "declarations", json_from_texts(&declarations));
    json_object_set_new(object, "gpu", members_to_json(gpu_members, &trace->gpu));
    json_object_set_new(object, "problems", json_from_texts(&problems));
    json_object_set_new(object, "ranges", json_from_texts(&trace->ranges));
    json_object_set_new(object, "remarks", json_from_texts(&trace->remarks));
    strbuf_printf(&text, HEADER_START "\"version\":%d}\n", TRACE_VERSION);
    json_add_compact(object, &text);
    strbuf_add_char(&text, '\n');
    return file_replace(path, text.data, text.length, error);
}

bool trace_recognises(const char *path) {
    char line[64] = "";
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
    if (!file)
        return false;
    bool found =
        fgets(line, sizeof line, file) && text_starts_with(text_past_mark(line), HEADER_START);
    fclose(file);
    return found;
}

static bool read_texts(const json_t *object, const char *key, struct strings *texts,
                       struct error *error) {
    const json_t *array = json_object_get(object, key);
    bool ok = !array || json_is_array(array);
    for (size_t i = 0; ok && i < json_array_size(array); i++)
        if ((ok = json_is_string(json_array_get(array, i))))
            strings_add(texts, json_string_value(json_array_get(array, i)));
    return ok || error_set(error, "\"%s\" is not a list of texts", key);
}

static bool is_within(double value, double least, double most) {
    return value >= least && value <= most;
}

static bool check_total(const struct trace *trace, const struct trace_total *total) {
    return is_within((double)total->kernel, 1, (double)trace->kernels.count) &&
           is_within((double)total->problem, 0, (double)trace->problems.count) &&
           is_within((double)total->range, 0, (double)trace->ranges.count) &&
           is_within((double)total->calls, 1, MOST_OF_A_TOTAL) &&
           is_within((double)total->graph_calls, 0, (double)total->calls) &&
           is_within((double)total->problem_calls, 0, (double)total->calls) && total->bytes >= 0 &&
           is_within(total->time_us, 0, MOST_OF_A_TOTAL);
}

static bool read_body(const json_t *object, struct trace *trace, struct error *error) {
    SCOPED(strings) problems = {0}, declarations = {0};
    if (!members_from_json(trace_members, object, trace, error) ||
        !members_from_json(gpu_members, json_object_get(object, "gpu"), &trace->gpu, error) ||
        !read_texts(object, "problems", &problems, error) ||
        !read_texts(object, "ranges", &trace->ranges, error) ||
        !read_texts(object, "remarks", &trace->remarks, error) ||
        !read_texts(object, "declarations", &declarations, error))
        return false;
    for (size_t i = 0; i < declarations.count; i++)
        if (!declaration_restore(declarations.items[i], error))
            return false;
    for (size_t i = 0; i < problems.count; i++) {
        struct problem problem;
        if (!problem_parse(problems.items[i], &problem, error))
            return error_prefix(error, "problem %zu", i + 1);
        VEC_PUSH(&trace->problems, problem);
    }
    for (size_t i = 0; i < trace->kernels.count; i++) {
        struct trace_kernel *kernel = &trace->kernels.items[i];
        if (!kernel->name)
            return error_set(error, "kernel %zu has no name", i + 1);
        kernel->short_name = kernel_name_shortened(kernel->name);
    }
    for (size_t i = 0; i < trace->totals.count; i++)
        if (!check_total(trace, &trace->totals.items[i]))
            return error_set(error, "total %zu has a number that is out of range", i + 1);
    for (size_t i = 0; i < trace->busy.count; i++)
        if (!is_within(trace->busy.items[i], 0, 1))
            return error_set(error, "\"busy\" has a share that is not from 0 to 1");
    return (is_within(trace->elapsed_us, 0, MOST_OF_A_TOTAL) &&
            is_within(trace->busy_us, 0, trace->elapsed_us)) ||
           error_set(error, "\"elapsed_us\" or \"busy_us\" is out of range");
}

bool trace_load(const char *path, struct trace *trace, struct error *error) {
    SCOPED(strbuf) file = {0};
    json_error_t why;
    if (!file_read(path, MOST_BYTES, &file, error))
        return false;
    const char *text = text_past_mark(strbuf_text(&file));
    json_auto_t *header = json_loads(text, JSON_DISABLE_EOF_CHECK, &why);
    if (!header || !text_starts_with(text, HEADER_START))
        return error_set(error, "%s: not a trace that kernrank top saved", path);
    if (json_integer_value(json_object_get(header, "version")) != TRACE_VERSION)
        return error_set(error, "%s: its format is newer than this kernrank's", path);
    json_auto_t *body = json_loads(text + why.position, 0, &why);
    if (!json_is_object(body))
        return error_set(error, "%s:%d: %s", path, body ? 2 : why.line,
                         body ? "not an object" : why.text);
    return read_body(body, trace, error) || error_prefix(error, "%s", path);
}
