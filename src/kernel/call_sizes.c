#include "kernel/call_sizes.h"

#include "problem/spec.h"

void call_sizes_add(struct call_sizes *out, const char *name, const char *group,
                    struct formula value) {
    struct call_size size = {.group = group, value};
    TEXT_COPY(size.name.text, name);
    VEC_PUSH(&out->list, size);
}

bool call_sizes_of(const struct problem *largest, struct recipe *recipe, struct call_sizes *sizes,
                   struct error *error) {
    const struct operation *operation = largest->operation;
    *sizes = (struct call_sizes){.same_form = formula_of(1)};
    if (operation->call_sizes)
        return operation->call_sizes(largest, recipe, sizes, error);
    return !recipe->capacity.count ||
           error_set(error, "%s takes no sizes at run time", operation->name);
}

struct call_sizes call_sizes_of_example(const struct operation *operation) {
    struct call_sizes sizes = {0};
    struct problem problem;
    struct error error;
    if (problem_example(operation, &problem, &error))
        call_sizes_of(&problem, &(struct recipe){0}, &sizes, &error);
    return sizes;
}

void call_sizes_free(struct call_sizes *sizes) {
    VEC_FREE(&sizes->list);
}
