#include "kernel/parameters.h"

#include <inttypes.h>

#include "kernel/listed_arguments.h"

static size_t pointer_count(const struct runtime_step *step) {
    size_t count = 1;
    while (step->arguments[count - 1].kind != RUNTIME_COUNTERS)
        count++;
    return count;
}

/* NULL if a kernel whose launch lists no arguments may have such a parameter there. */
static const char *usual_fault(const struct recipe *recipe, const struct runtime_step *step,
                               size_t place, size_t bytes) {
    size_t maps_bytes = recipe->maps.count * RUNTIME_MAP_BYTES;
    size_t pointers = pointer_count(step), members = (size_t)step->argument_count - pointers;
    size_t sizes_bytes = step->arguments[pointers].expression ? members * sizeof(int64_t) : 1;
    if (place < pointers)
        return bytes == sizeof(void *) ? NULL : "not a pointer";
    if (maps_bytes && place == pointers)
        return bytes == sizes_bytes ? NULL : "not kr_sizes, which comes before kr_maps";
    if (maps_bytes && place == pointers + 1)
        return bytes == maps_bytes ? NULL : "not kr_maps";
    return place == pointers && bytes == sizes_bytes ? NULL : "one too many";
}

static bool explain_usual(const struct operation *operation, const struct runtime_step *step,
                          struct error *error) {
    SCOPED(strbuf) names = {0};
    for (const struct runtime_argument *at = step->arguments; at->kind == RUNTIME_OPERAND; at++)
        strbuf_printf(&names, "%s, ", operation->kernel_operands[at->which]);
    return error_set(error,
                     "%s; without args(), every launch gets the pointers (%sworkspace, counters), "
                     "and sizes are macros or members of a last parameter kr_sizes: see man "
                     "kernrank-kernel",
                     error->text, strbuf_text(&names));
}

/* Such a kernel may leave out the last parameters. */
static bool check_usual(const struct recipe *recipe, const struct runtime_step *step,
                        const struct parameter_sizes *sizes, struct error *error) {
    for (size_t i = 0; i < sizes->count; i++) {
        const char *fault = usual_fault(recipe, step, i, sizes->items[i]);
        if (fault)
            return error_set(error, "parameter %zu of %s is %s", i + 1,
                             recipe->kernels[step->kernel].text, fault);
    }
    return true;
}

/* As a signed or an unsigned number. */
static bool fits(int64_t value, size_t bytes) {
    return bytes == sizeof value ||
           (value >= -(INT64_C(1) << (8 * bytes - 1)) && value < INT64_C(1) << (8 * bytes));
}

static bool check_count(const struct launch_signature *signature, size_t listed, const char *name,
                        const struct parameter_sizes *sizes, struct error *error) {
    size_t implied = (size_t)signature->implied, count = sizes->count;
    bool ends_in_pointers = count > listed && count <= listed + 2, lists_scratch = count == listed;
    for (size_t i = listed; i < count; i++)
        ends_in_pointers &= sizes->items[i] == sizeof(void *);
    for (size_t i = 1; lists_scratch && i <= implied; i++)
        lists_scratch = i <= listed && signature->kinds[listed - i] == ARGUMENT_POINTER;
    if (count == listed + implied || lists_scratch)
        return true;
    if (implied && count >= implied)
        return error_set(error,
                         "%s has %zu parameters before Triton's scratch pointers, and args() lists "
                         "%zu",
                         name, count - implied, listed);
    return error_set(error, "%s has %zu parameters, and args() lists %zu%s", name, count, listed,
                     ends_in_pointers ? "; if Triton made it, the last are scratch pointers, which "
                                        "take null or workspace"
                                      : "");
}

static bool check_listed(const struct recipe *recipe, size_t number,
                         const struct parameter_sizes *sizes, struct error *error) {
    const struct runtime_step *step = &recipe->steps.items[number];
    const struct launch_signature *signature = &recipe->signatures[number];
    const char *name = recipe->kernels[step->kernel].text;
    if (!check_count(signature, (size_t)(step->argument_count - signature->implied), name, sizes,
                     error))
        return false;
    for (size_t i = 0; i < sizes->count; i++) {
        const struct argument_type *type = &argument_types[signature->kinds[i]];
        size_t bytes = sizes->items[i];
        if (type->bytes ? bytes != type->bytes : !bytes || bytes > sizeof(int64_t))
            return error_set(error, "argument %zu of %s is a %s, but the parameter has %zu bytes",
                             i + 1, name, type->name, bytes);
        if (!type->bytes && !fits(step->arguments[i].value, bytes))
            return error_set(
                error, "argument %zu of %s is %" PRId64 ", but the parameter has only %zu bits",
                i + 1, name, step->arguments[i].value, 8 * bytes);
    }
    return true;
}

static bool is_passed(const struct recipe *recipe, const struct parameter_sizes *sizes, int slot) {
    for (size_t i = 0; i < recipe->steps.count; i++) {
        const struct runtime_step *step = &recipe->steps.items[i];
        for (size_t j = 0; j < sizes[step->kernel].count && j < (size_t)step->argument_count; j++) {
            const struct runtime_argument *argument = &step->arguments[j];
            if (argument->kind == RUNTIME_MAP)
                argument = &recipe->maps.items[argument->which].start;
            if (argument->kind == RUNTIME_OPERAND && argument->which == slot)
                return true;
        }
    }
    return false;
}

bool parameters_check(const struct recipe *recipe, const struct problem *problem,
                      const struct parameter_sizes *sizes, struct error *error) {
    const struct operation *operation = problem->operation;
    for (size_t i = 0; i < recipe->steps.count; i++) {
        const struct runtime_step *step = &recipe->steps.items[i];
        if (!(recipe->signatures[i].is_listed
                  ? check_listed(recipe, i, &sizes[step->kernel], error)
                  : check_usual(recipe, step, &sizes[step->kernel], error) ||
                        explain_usual(operation, step, error)))
            return error_prefix(error, "%s:%d", recipe->path, recipe->signatures[i].line);
    }
    struct tensor tensors[MAX_TENSORS];
    problem_tensors(problem, DATA_RANDOM, tensors);
    for (int slot = 0; slot < MAX_TENSORS; slot++)
        if (tensors[slot].role == TENSOR_OUTPUT && operation->kernel_operands[slot] &&
            !is_passed(recipe, sizes, slot))
            return error_set(error, "%s:%d: no launch has a parameter for the output %s",
                             recipe->path, recipe->signatures->line,
                             operation->kernel_operands[slot]) ||
                   (!recipe->signatures->is_listed &&
                    explain_usual(operation, recipe->steps.items, error));
    return true;
}
