/* The trace that PyTorch's profiler exports. Each call of an operator is an event with its thread,
 * its time and, under record_shapes, its arguments. */
#include "base/integer.h"
#include "base/random.h"
#include "import/python_json.h"
#include "import/torch/call.h"
#include "import/torch/events.h"

#define PREFIX "aten::"

/* How many calls are held back, in case a later event turns out to enclose them. */
enum { HELD_CALLS = 512 };

struct event_span {
    double process, thread, start_us, duration_us;
};

struct traced_call {
    struct event_span span;
    const struct torch_operator *op;
    int argument_count;
    size_t line;
    struct draft draft;
    char *left_out; /* why, or NULL */
};

struct torch_trace {
    struct event_cutter cutter;
    size_t line;
    struct VEC_OF(struct traced_call) held;
    struct event_span linear; /* the latest aten::linear */
};

static bool recognises(const char *line) {
    return strstr(line, "\"traceEvents\"") || strstr(line, "\"schemaVersion\"") ||
           strstr(line, "\"ph\"");
}

static int64_t size_at(const json_t *list, size_t index, int64_t fallback) {
    const json_t *item = json_array_get(list, index);
    double size = json_number_value(item);
    return json_is_number(item) && size >= 0 && size <= (double)MAX_ELEMENTS ? (int64_t)size
                                                                             : fallback;
}

static struct label text_at(const json_t *arguments, const char *key, size_t index) {
    const char *text = json_string_value(json_array_get(json_object_get(arguments, key), index));
    struct label label;
    TEXT_COPY(label.text, text ? text : "");
    return label;
}

static bool read_arguments(const json_t *arguments, struct torch_call *call, struct error *error) {
    const json_t *dims = json_object_get(arguments, "Input Dims");
    dims = dims ? dims : json_object_get(arguments, "Input dims");
    call->count = (int)LESSER(json_array_size(dims), MAX_TORCH_ARGUMENTS);
    for (size_t i = 0; i < (size_t)call->count; i++) {
        struct torch_argument *argument = &call->arguments[i];
        const json_t *sizes = json_array_get(dims, i),
                     *strides = json_array_get(json_object_get(arguments, "Input Strides"), i);
        if (!json_is_array(json_array_get(sizes, 0))) /* else it is a list of tensors */
            argument->shape.rank = (int)LESSER(json_array_size(sizes), MAX_RANK + 1);
        for (size_t axis = 0; axis < MAX_RANK; axis++) {
            argument->shape.size[axis] = size_at(sizes, axis, 0);
            argument->stride[axis] = size_at(strides, axis, STRIDE_UNKNOWN);
        }
        argument->type = text_at(arguments, "Input type", i);
        argument->value = text_at(arguments, "Concrete Inputs", i);
    }
    return call->count || !call->op->read ||
           error_set(error, "calls without shapes; profile with record_shapes=True");
}

/* A process or a thread may go by a name. */
static double identity_of(const json_t *value) {
    const char *name = json_string_value(value);
    return name ? (double)(hash_text(0, name) >> 12) : json_number_value(value);
}

static bool share_a_thread(const struct event_span *a, const struct event_span *b) {
    return a->process == b->process && a->thread == b->thread;
}

/* Times are rounded, so this goes by the middle of the shorter one. */
static bool encloses(const struct event_span *outer, const struct event_span *inner) {
    double middle_us = inner->start_us - outer->start_us + inner->duration_us / 2;
    return share_a_thread(outer, inner) && inner->duration_us < outer->duration_us &&
           middle_us > 0 && middle_us < outer->duration_us;
}

/* The outer of two calls counts, as a mean does and not its sum. But autocast and tensor subclasses
 * hand a call on with other types or sizes, and then the inner one is what runs. */
static void absorb(struct traced_call *outer, struct traced_call *inner) {
    bool is_handed_on =
        (inner->op == outer->op && inner->argument_count == outer->argument_count) ||
        (inner->op->read == torch_scaled_product && outer->op->read == torch_product);
    inner->span = outer->span;
    free(is_handed_on ? outer->left_out : inner->left_out);
    if (is_handed_on)
        *outer = *inner;
}

/* Takes or leaves out the oldest of the held calls. */
static void settle(struct reading *reading, struct torch_trace *trace, size_t count) {
    size_t line = reading->line;
    for (size_t i = 0; i < count; i++) {
        struct traced_call *call = &trace->held.items[i];
        struct error why;
        reading->line = call->line;
        if (call->left_out) {
            reading_leave_out(reading, 1, call->left_out);
        } else if (!reading_take(reading, &call->draft, &why)) {
            error_prefix(&why, PREFIX "%s", call->op->name);
            reading_leave_out(reading, 1, why.text);
        }
        free(call->left_out);
    }
    reading->line = line;
    trace->held.count -= count;
    if (trace->held.count)
        memmove(trace->held.items, trace->held.items + count,
                trace->held.count * sizeof *trace->held.items);
}

/* An event may come before or after those that it encloses. */
static void hold(struct reading *reading, struct torch_trace *trace, struct traced_call *call) {
    for (size_t i = trace->held.count; i-- > 0;) {
        struct traced_call *earlier = &trace->held.items[i];
        if (encloses(&earlier->span, &call->span)) {
            absorb(earlier, call);
            return;
        }
        if (encloses(&call->span, &earlier->span)) {
            absorb(call, earlier);
            VEC_REMOVE(&trace->held, i);
        }
    }
    VEC_PUSH(&trace->held, *call);
    if (trace->held.count == HELD_CALLS)
        settle(reading, trace, HELD_CALLS / 2);
}

/* Most events are of other things, and are not worth parsing. */
static bool may_matter(const char *event) {
    for (const char *at = event; (at = strstr(at, "\"" PREFIX));) {
        char name[64];
        at += strlen("\"" PREFIX);
        text_copy(name, LESSER(strcspn(at, "\"") + 1, sizeof name), at);
        if (torch_operator_named(name) || strcmp(name, "linear") == 0)
            return true;
    }
    return false;
}

static void read_event(struct reading *reading, struct torch_trace *trace, char *text) {
    struct error why;
    json_auto_t *event = python_json_parse(text, &why);
    const char *name = json_string_value(json_object_get(event, "name")),
               *category = json_string_value(json_object_get(event, "cat"));
    if (!event)
        reading_leave_out(reading, 1, "an event that is not valid JSON");
    if (!name || !word_skip(&name, PREFIX) ||
        (category && !text_list_has("cpu_op Operator", category)))
        return;
    struct event_span span = {identity_of(json_object_get(event, "pid")),
                              identity_of(json_object_get(event, "tid")),
                              json_number_value(json_object_get(event, "ts")),
                              json_number_value(json_object_get(event, "dur"))};
    if (strcmp(name, "linear") == 0)
        trace->linear = span;
    struct torch_call call = {torch_operator_named(name)};
    if (!call.op)
        return;
    call.is_linear =
        encloses(&trace->linear, &span) || reading->options->convention == CONVENTION_LINEAR;
    struct traced_call traced = {span, call.op, .line = reading->line};
    bool ok = read_arguments(json_object_get(event, "args"), &call, &why);
    /* Between two tensors, max and min work element by element. */
    if (text_list_has("max min", name) && torch_is_tensor(&call.arguments[1]))
        return;
    reading->used_convention |= call.op->read == torch_product &&
                                call.arguments[call.op->first].stride[0] == STRIDE_UNKNOWN;
    traced.argument_count = call.count;
    if (!ok || !torch_call_read(&call, &traced.draft, &why))
        traced.left_out = xstrdup(why.text);
    hold(reading, trace, &traced);
}

static bool read_line(struct reading *reading, void *state, char *line, struct error *error) {
    (void)error;
    struct torch_trace *trace = state;
    const char *rest = line;
    if (trace->line != reading->line)
        event_cutter_start_line(&trace->cutter);
    trace->line = reading->line;
    for (char *event; (event = event_cutter_next(&trace->cutter, &rest));) {
        if (may_matter(event))
            read_event(reading, trace, event);
        else if (strstr(event, "\"cudaGraphLaunch\""))
            reading_note(reading,
                         "the replay of a CUDA graph calls no operator, so its work is missing");
    }
    return true;
}

static bool finish(struct reading *reading, void *state, struct error *error) {
    (void)error;
    struct torch_trace *trace = state;
    settle(reading, trace, trace->held.count);
    if (trace->cutter.depth)
        reading_note(reading, "the trace is cut short; the events before that were read");
    return true;
}

static void release(void *state) {
    struct torch_trace *trace = state;
    for (size_t i = 0; i < trace->held.count; i++)
        free(trace->held.items[i].left_out);
    VEC_FREE(&trace->held);
    event_cutter_free(&trace->cutter);
}

const struct reader torch_trace_reader = {
    recognises, sizeof(struct torch_trace), read_line, finish, release, .is_json = true};
