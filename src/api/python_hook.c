/* The call of a hook of kernrank.torch, in C because a Python frame and a call through ctypes cost
 * the host more than a small reduction does. Python decides what a call comes to and describes that
 * in tuples, which torch/_settled.py declares. This repeats the outcome for calls of the same kind.
 *
 * It uses the stable ABI of CPython 3.10, and the layout of no object, so it also suits builds
 * without a GIL. Whatever it borrows belongs to the call's arguments or to a tuple that it holds,
 * since other threads may replace the hook's entries at any time. */
#include "api/python_hook.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sys/types.h>

#include "api/operands.h"
#include "preload/library/objects.h"

/* As in Python.h. */
enum { SLOT_CALL = 50, SLOT_DESCR_GET = 54, COMPARE_EQUAL = 2 };
enum { TYPE_METHOD_DESCRIPTOR = 1 << 17 };

struct type_slot {
    int number;
    void (*function)(void);
};

struct type_spec {
    const char *name;
    int basic_bytes, item_bytes;
    unsigned flags;
    struct type_slot *slots;
};

/* X(result, name, parameters...) */
#define PYTHON_FUNCTIONS(X)                                                   \
    X(void, Py_IncRef, py_object *)                                           \
    X(void, Py_DecRef, py_object *)                                           \
    X(py_object *, PyErr_Occurred, void)                                      \
    X(void *, PyEval_SaveThread, void)                                        \
    X(void, PyEval_RestoreThread, void *)                                     \
    X(py_object *, PyDict_GetItemWithError, py_object *, py_object *)         \
    X(ssize_t, PyDict_Size, py_object *)                                      \
    X(long, PyLong_AsLong, py_object *)                                       \
    X(void *, PyLong_AsVoidPtr, py_object *)                                  \
    X(py_object *, PyObject_Call, py_object *, py_object *, py_object *)      \
    X(py_object *, PyObject_CallFunctionObjArgs, py_object *, ...)            \
    X(py_object *, PyObject_GetAttr, py_object *, py_object *)                \
    X(int, PyObject_IsTrue, py_object *)                                      \
    X(int, PyObject_RichCompareBool, py_object *, py_object *, int)           \
    X(py_object *, PyObject_Type, py_object *)                                \
    X(int, PySequence_Check, py_object *)                                     \
    X(int, PySequence_Contains, py_object *, py_object *)                     \
    X(py_object *, PySequence_Tuple, py_object *)                             \
    X(py_object *, PyTuple_GetItem, py_object *, ssize_t)                     \
    X(py_object *, PyTuple_New, ssize_t)                                      \
    X(int, PyTuple_SetItem, py_object *, ssize_t, py_object *)                \
    X(ssize_t, PyTuple_Size, py_object *)                                     \
    X(py_object *, PyType_FromSpecWithBases, struct type_spec *, py_object *) \
    X(py_object *, PyUnicode_InternFromString, const char *)

#define DECLARE(result, name, ...) result (*name)(__VA_ARGS__);
static struct {
    PYTHON_FUNCTIONS(DECLARE)
    py_object *context_name; /* NULL unless all the functions were found */
} python;

/* The fields of Context, Entry, Question and Launch in _settled.py. */
enum {
    CONTEXT_HAS_TORCH_FUNCTION,
    CONTEXT_PLAIN_TYPES,
    CONTEXT_SIZE_OF,
    CONTEXT_ENTRIES_OF,
    CONTEXT_ADDRESS_OF,
    CONTEXT_ORIGINAL,
    CONTEXT_TYPE_OF,
    CONTEXT_TYPES,
    CONTEXT_IS_ON_GPU,
    CONTEXT_DECIDE,
    CONTEXT_BIND,
};
enum {
    ENTRY_ARGUMENT_COUNT,
    ENTRY_TENSORS_OF,
    ENTRY_VALUES_OF,
    ENTRY_VALUES,
    ENTRY_KEYWORDS,
    ENTRY_GUARD,
    ENTRY_CONDITIONS,
    ENTRY_PLAN,
    ENTRY_REASON,
    ENTRY_LAUNCH,
};
enum { QUESTION_FUNCTION, QUESTION_ARGUMENTS, QUESTION_ANSWER };
enum {
    LAUNCH_RUN,
    LAUNCH_ALLOCATE,
    LAUNCH_LAYOUTS,
    LAUNCH_GATHER,
    LAUNCH_STREAM_OF,
    LAUNCH_DEVICE
};

/* As CPython gives it. With RAISED an exception is set. */
enum truth { RAISED = -1, NO, YES };

struct hooked_call {
    py_object *context, *args, *kwargs; /* the last may be NULL */
};

static void release(py_object **object) {
    python.Py_DecRef(*object);
}

/* A reference, or NULL, that is given up at the end of its block. */
#define OWNED __attribute__((cleanup(release))) py_object *

static py_object *item(py_object *tuple, ssize_t at) {
    return python.PyTuple_GetItem(tuple, at);
}

static py_object *apply(py_object *tuple, int function_at, py_object *argument) {
    return python.PyObject_CallFunctionObjArgs(item(tuple, function_at), argument, NULL);
}

/* These three take over the reference, which is NULL after an exception. */
static enum truth is_true(py_object *result) {
    OWNED owned = result;
    return owned ? python.PyObject_IsTrue(owned) : RAISED;
}

static enum truth is_among(py_object *result, py_object *collection) {
    OWNED owned = result;
    return owned ? python.PySequence_Contains(collection, owned) : RAISED;
}

static bool take_pointer(py_object *result, void **pointer) {
    OWNED owned = result;
    return owned && ((*pointer = python.PyLong_AsVoidPtr(owned)) || !python.PyErr_Occurred());
}

static enum truth is_same(py_object *known, py_object *given);

static enum truth has_same_items(py_object *known_tuple, py_object *given_tuple) {
    ssize_t count = python.PyTuple_Size(known_tuple);
    enum truth same = python.PyTuple_Size(given_tuple) == count;
    for (ssize_t i = 0; same == YES && i < count; i++)
        same = is_same(item(known_tuple, i), item(given_tuple, i));
    return same;
}

/* PyTorch refuses True and 1.0 where it takes 1, so the types must agree too. */
static enum truth is_same(py_object *known, py_object *given) {
    if (known == given)
        return YES;
    OWNED known_type = python.PyObject_Type(known);
    OWNED given_type = python.PyObject_Type(given);
    if (known_type != given_type)
        return NO;
    if (!python.PySequence_Check(known))
        return python.PyObject_RichCompareBool(known, given, COMPARE_EQUAL);
    OWNED known_items = python.PySequence_Tuple(known);
    OWNED given_items = known_items ? python.PySequence_Tuple(given) : NULL;
    return given_items ? has_same_items(known_items, given_items) : RAISED;
}

/* Gives the positional arguments, followed by the values of the entry's keywords. */
static enum truth take_arguments(py_object *entry, const struct hooked_call *call,
                                 py_object **all) {
    py_object *names = item(entry, ENTRY_KEYWORDS);
    ssize_t count = python.PyTuple_Size(call->args), named = python.PyTuple_Size(names);
    if (count != python.PyLong_AsLong(item(entry, ENTRY_ARGUMENT_COUNT)) ||
        named != (call->kwargs ? python.PyDict_Size(call->kwargs) : 0))
        return NO;
    *all = named ? python.PyTuple_New(count + named) : python.PySequence_Tuple(call->args);
    for (ssize_t i = 0; *all && named && i < count + named; i++) {
        py_object *given =
            i < count ? item(call->args, i)
                      : python.PyDict_GetItemWithError(call->kwargs, item(names, i - count));
        if (!given)
            return python.PyErr_Occurred() ? RAISED : NO;
        python.Py_IncRef(given);
        python.PyTuple_SetItem(*all, i, given);
    }
    return *all ? YES : RAISED;
}

static enum truth holds(py_object *question) {
    OWNED answer = python.PyObject_Call(item(question, QUESTION_FUNCTION),
                                        item(question, QUESTION_ARGUMENTS), NULL);
    return answer ? is_same(item(question, QUESTION_ANSWER), answer) : RAISED;
}

/* It may set `tensors`, for the caller to release, and does so if the answer is YES. */
static enum truth accepts(py_object *entry, const struct hooked_call *call, py_object **tensors) {
    OWNED arguments = NULL;
    enum truth answer = take_arguments(entry, call, &arguments);
    if (answer != YES)
        return answer;
    OWNED values = apply(entry, ENTRY_VALUES_OF, arguments);
    answer = values ? has_same_items(item(entry, ENTRY_VALUES), values) : RAISED;
    if (answer != YES)
        return answer;
    *tensors = apply(entry, ENTRY_TENSORS_OF, arguments);
    if (!*tensors)
        return RAISED;
    answer = is_true(python.PyObject_Call(item(entry, ENTRY_GUARD), *tensors, NULL));
    py_object *conditions = item(entry, ENTRY_CONDITIONS);
    for (ssize_t i = 0, end = python.PyTuple_Size(conditions); answer == YES && i < end; i++)
        answer = holds(item(conditions, i));
    return answer;
}

static py_object *call_original(const struct hooked_call *call) {
    return python.PyObject_Call(item(call->context, CONTEXT_ORIGINAL), call->args, call->kwargs);
}

static py_object *decide(const struct hooked_call *call) {
    return python.PyObject_CallFunctionObjArgs(item(call->context, CONTEXT_DECIDE), call->args,
                                               call->kwargs, NULL);
}

/* A tuple of new tensors, or NULL. */
static py_object *allocate_results(py_object *launch) {
    py_object *layouts = item(launch, LAUNCH_LAYOUTS);
    ssize_t count = python.PyTuple_Size(layouts);
    py_object *results = python.PyTuple_New(count);
    for (ssize_t i = 0; results && i < count; i++) {
        py_object *result =
            python.PyObject_Call(item(launch, LAUNCH_ALLOCATE), item(layouts, i), NULL);
        if (!result) {
            python.Py_DecRef(results);
            return NULL;
        }
        python.PyTuple_SetItem(results, i, result);
    }
    return results;
}

static bool take_addresses(const struct hooked_call *call, py_object *tensors, void **addresses) {
    bool ok = true;
    for (ssize_t i = 0, count = python.PyTuple_Size(tensors); ok && i < count; i++)
        ok =
            take_pointer(apply(call->context, CONTEXT_ADDRESS_OF, item(tensors, i)), &addresses[i]);
    return ok;
}

static py_object *run_winner(const struct hooked_call *call, kernrank_plan *plan, py_object *entry,
                             py_object *inputs) {
    py_object *launch = item(entry, ENTRY_LAUNCH);
    void *operands[MAX_TENSORS], *stream;
    __typeof__(kernrank_plan_run) *run;
    symbol_store((void *)&run, python.PyLong_AsVoidPtr(item(launch, LAUNCH_RUN)));
    OWNED results = allocate_results(launch);
    if (!results ||
        !take_pointer(apply(launch, LAUNCH_STREAM_OF, item(launch, LAUNCH_DEVICE)), &stream) ||
        !take_addresses(call, inputs, operands) ||
        !take_addresses(call, results, operands + python.PyTuple_Size(inputs)))
        return NULL;
    void *thread = python.PyEval_SaveThread(); /* a launch waits if the stream is full */
    enum kernrank_status status = run(plan, operands, stream);
    python.PyEval_RestoreThread(thread);
    return status == KERNRANK_OK ? apply(launch, LAUNCH_GATHER, results) : call_original(call);
}

static py_object *repeat(py_object *entry, const struct hooked_call *call, py_object *tensors) {
    kernrank_plan *plan = python.PyLong_AsVoidPtr(item(entry, ENTRY_PLAN));
    if (!plan)
        return call_original(call);
    if (python.PyTuple_Size(item(entry, ENTRY_LAUNCH)))
        return run_winner(call, plan, entry, tensors);
    kernrank_plan_pass(plan, (enum kernrank_reason)python.PyLong_AsLong(item(entry, ENTRY_REASON)));
    kernrank_plan_begin(plan);
    py_object *result = call_original(call);
    kernrank_plan_end(plan);
    return result;
}

/* Whether the first argument is a tensor that can be asked about itself with nobody watching. */
static enum truth is_plain(const struct hooked_call *call) {
    if (!python.PyTuple_Size(call->args))
        return NO;
    enum truth is_watched = is_true(apply(call->context, CONTEXT_HAS_TORCH_FUNCTION, call->args));
    if (is_watched != NO)
        return is_watched == YES ? NO : RAISED;
    return is_among(python.PyObject_Type(item(call->args, 0)),
                    item(call->context, CONTEXT_PLAIN_TYPES));
}

/* Tensors of other types and devices need no entries, however many sizes they come in. */
static py_object *call_unknown(const struct hooked_call *call) {
    py_object *context = call->context, *first = item(call->args, 0);
    enum truth suits = is_true(apply(context, CONTEXT_IS_ON_GPU, first));
    if (suits == YES)
        suits = is_among(apply(context, CONTEXT_TYPE_OF, first), item(context, CONTEXT_TYPES));
    return suits == RAISED ? NULL : suits == YES ? decide(call) : call_original(call);
}

static py_object *call_hook(py_object *hook, py_object *args, py_object *kwargs) {
    OWNED context = python.PyObject_GetAttr(hook, python.context_name);
    const struct hooked_call call = {context, args, kwargs};
    enum truth answer = context ? is_plain(&call) : RAISED;
    if (answer != YES)
        return answer == NO ? decide(&call) : NULL;
    OWNED size = apply(context, CONTEXT_SIZE_OF, item(args, 0));
    OWNED entries = size ? apply(context, CONTEXT_ENTRIES_OF, size) : NULL;
    if (!entries)
        return NULL;
    ssize_t count = python.PySequence_Check(entries) ? python.PyTuple_Size(entries) : 0;
    for (ssize_t i = 0; i < count; i++) {
        OWNED tensors = NULL;
        answer = accepts(item(entries, i), &call, &tensors);
        if (answer != NO)
            return answer == YES ? repeat(item(entries, i), &call, tensors) : NULL;
    }
    return call_unknown(&call);
}

/* Python skips this for a method that is called at once, as in `x.sum()`. */
static py_object *bind_hook(py_object *hook, py_object *tensor, py_object *owner) {
    (void)owner;
    if (!tensor) {
        python.Py_IncRef(hook);
        return hook;
    }
    OWNED context = python.PyObject_GetAttr(hook, python.context_name);
    return context ? python.PyObject_CallFunctionObjArgs(item(context, CONTEXT_BIND), hook, tensor,
                                                         NULL)
                   : NULL;
}

static void find_python(void) {
    bool found = true;
#define FIND(result, name, ...) \
    found &= symbol_store((void *)&python.name, dlsym(RTLD_DEFAULT, #name));
    PYTHON_FUNCTIONS(FIND)
    (void)dlerror();
    if (found)
        python.context_name = python.PyUnicode_InternFromString("_context");
}

__attribute__((visibility("default"))) py_object *kernrank_python_hook_type_1(py_object *bases,
                                                                              int is_method) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_python);
    if (!python.context_name)
        return NULL;
    struct type_slot slots[3] = {{SLOT_CALL, (void (*)(void))call_hook}};
    struct type_spec spec = {"kernrank.torch._hooks.FunctionHook", .slots = slots};
    if (is_method) {
        slots[1] = (struct type_slot){SLOT_DESCR_GET, (void (*)(void))bind_hook};
        spec.name = "kernrank.torch._hooks.MethodHook";
        spec.flags = TYPE_METHOD_DESCRIPTOR;
    }
    return python.PyType_FromSpecWithBases(&spec, bases);
}
