/* The data behind template/shaped.inc. */
#include "export/parts.h"
#include "export/source.h"
#include "operations/prelu/prelu.h"
#include "operations/reduce/reduce.h"

/* Weights have the size of the shape on an axis, or 1. */
static void add_sharing(const struct shape *weights, struct strbuf *value) {
    for (int axis = 0; axis < weights->rank; axis++)
        strbuf_add_char(value, weights->size[axis] == 1 ? '1' : 'N');
}

/* All of the problem but its shape, as in TUNED_REDUCE_SUM_AXES_1_F16. */
static char *kind_name(const struct template *template, const struct problem *problem) {
    struct strbuf name = {0}, value = {0};
    strbuf_add(&name, template->upper);
    source_add_name_part(&name, problem->operation->name);
    for (const struct field *field = problem->operation->fields; field->key; field++) {
        bool is_weights = strcmp(field->key, "weights") == 0;
        strbuf_clear(&value);
        if (is_weights)
            add_sharing(&prelu_of(problem)->weights, &value);
        else
            field_format(field, problem, &value);
        if (field->label || strcmp(field->key, "shape") == 0 ||
            (!field->main && !is_weights && problem_implies(problem, field)))
            continue;
        if (!field->main || field->kind != FIELD_CHOICE)
            source_add_name_part(&name, field->key);
        source_add_name_part(&name, strbuf_text(&value));
    }
    strbuf_free(&value);
    return strbuf_take(&name);
}

bool shaped_part_serves(const struct operation *operation) {
    return operation == &reduce_operation || operation == &prelu_operation;
}

void shaped_part_add_point(struct template *template, struct strmap *kinds,
                           const struct problem *problem, size_t point) {
    bool reduces = problem->operation == &reduce_operation;
    const struct shape *shape = reduces ? &reduce_of(problem)->shape : &prelu_of(problem)->shape;
    const char *call = reduces                                          ? "REDUCE"
                       : prelu_of(problem)->direction == PRELU_BACKWARD ? "BACKWARD"
                                                                        : "FORWARD";
    struct tensor tensors[MAX_TENSORS];
    unsigned used = 0;
    problem_tensors(problem, DATA_RANDOM, tensors);
    for (int slot = 0, parameter = 0; slot < MAX_TENSORS; slot++)
        if (problem->operation->kernel_operands[slot])
            used |= (unsigned)(tensors[slot].role != TENSOR_ABSENT) << parameter++;

    char *kind = kind_name(template, problem);
    if (strmap_put(kinds, kind, 0))
        strbuf_printf(template_piece(template, "kinds"), "    %s,\n", kind);
    struct strbuf *out = template_piece(template, "shapes");
    strbuf_printf(out, "    {%s_CALL_%s, %s, %d, ", template->upper, call, kind, shape->rank);
    source_add_numbers(out, shape->size, shape->rank);
    strbuf_printf(out, ", %#x, &%s_points[%zu]},\n", used, template->lower, point);
    free(kind);
}
