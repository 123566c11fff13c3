/* The data behind template/shaped.inc. */
#include "export/parts.h"
#include "export/source.h"
#include "export/spans.h"
#include "operations/prelu/prelu.h"

/* In the order of the template's enum tuned_entry_point. */
static const struct {
    const char *operation;
    bool is_backward;
} entry_points[] = {
    {"reduce"}, {"prelu"},      {"prelu", true}, {"softmax"}, {"softmax", true},
    {"norm"},   {"norm", true}, {"topk"},        {"grouped"},
};

/* Its number, or -1. */
static int entry_point_of(const struct operation *operation, bool is_backward) {
    for (int i = 0; i < (int)COUNT_OF(entry_points); i++)
        if (strcmp(entry_points[i].operation, operation->name) == 0 &&
            entry_points[i].is_backward == is_backward)
            return i;
    return -1;
}

/* Weights have the size of the shape on an axis, or 1. */
static void add_sharing(const struct shape *weights, struct strbuf *value) {
    for (int axis = 0; axis < weights->rank; axis++)
        strbuf_add_char(value, weights->size[axis] == 1 ? '1' : 'N');
}

/* Whether a call gives the field's sizes, which are then no part of the kind. */
static bool is_passed(const struct problem *problem, const struct field *field) {
    return problem_shape(problem) ? strcmp(field->key, "shape") == 0 : field->extent;
}

/* All of the problem but its shape, as in TUNED_REDUCE_SUM_AXES_1_F16. */
static char *kind_name(const struct template *template, const struct problem *problem) {
    struct strbuf name = {0};
    strbuf_add(&name, template->upper);
    source_add_name_part(&name, problem->operation->name);
    for (const struct field *field = problem->operation->fields; field->key; field++) {
        bool is_weights = field->kind == FIELD_SHAPE && strcmp(field->key, "weights") == 0;
        SCOPED(strbuf) value = {0};
        if (is_weights)
            add_sharing(&prelu_of(problem)->weights, &value);
        else
            field_format(field, problem, &value);
        if (field->label || field->is_data || is_passed(problem, field) ||
            (!field->main && !is_weights && problem_implies(problem, field)))
            continue;
        if (!field->main || field->kind != FIELD_CHOICE || field->choices == yes_no_choices)
            source_add_name_part(&name, field->key);
        source_add_name_part(&name, strbuf_text(&value));
    }
    return strbuf_take(&name);
}

bool shaped_part_admit(struct shaped_part *part, struct template *template,
                       const struct operation *operation, struct error *error) {
    if (!operation->declaration)
        return entry_point_of(operation, false) >= 0 ||
               error_set(error, "a header has no entry point for %s", operation->name);
    for (size_t i = 0; i < part->declared.count; i++)
        if (strcmp(part->declared.items[i]->name, operation->name) == 0)
            return part->declared.items[i] == operation ||
                   error_set(error,
                             "the results hold two definitions of %s, and a header takes one; name "
                             "its file with --kernel",
                             operation->name);
    VEC_PUSH(&part->declared, operation);
    return declared_part_add(template, operation,
                             (int)(COUNT_OF(entry_points) + part->declared.count - 1), error);
}

/* Those of declared operations follow the built-in ones. */
static int call_of(const struct shaped_part *part, const struct problem *problem) {
    for (size_t i = 0; i < part->declared.count; i++)
        if (part->declared.items[i] == problem->operation)
            return (int)(COUNT_OF(entry_points) + i);
    struct error none;
    const struct field *direction = field_find(problem->operation->fields, "dir", &none);
    return entry_point_of(problem->operation,
                          direction && strcmp(field_text(direction, problem).text, "bwd") == 0);
}

/* The numbers of the problem's kind and call. */
static struct runtime_problem begin(struct shaped_part *part, struct template *template,
                                    const struct problem *problem) {
    SCOPED_PTR char *kind = kind_name(template, problem);
    size_t number;
    if (strmap_number(&part->kinds, kind, &number))
        strbuf_printf(template_piece(template, "kinds"), "    %s,\n", kind);
    return (struct runtime_problem){{(int64_t)number, call_of(part, problem)}};
}

/* `beginning` points to what `begin` gave for the problem. */
static struct runtime_problem describe(const struct problem *problem, void *beginning) {
    struct runtime_problem described = *(const struct runtime_problem *)beginning;
    int64_t *rank = &described.sizes[2];
    for (const struct field *field = problem->operation->fields; field->key; field++)
        for (struct dimension at = {field};
             is_passed(problem, field) && at.axis < dimension_count(field, problem); at.axis++)
            described.sizes[3 + (*rank)++] = dimension_size(at, problem);
    return described;
}

/* A span has the kind of its top: at a side of 1, weights that follow it would look shared. */
void shaped_part_add_point(struct shaped_part *part, struct template *template,
                           const struct header_point *point, struct runtime_recipe *recipe) {
    struct runtime_problem beginning =
        begin(part, template, point->span ? &point->span->top : point->problem);
    recipe->problem = describe(point->problem, &beginning);
}

bool shaped_part_span(struct shaped_part *part, struct template *template, const struct span *span,
                      struct runtime_span *out, struct error *error) {
    struct runtime_problem beginning = begin(part, template, &span->top);
    return span_for_runtime(span, describe, &beginning, out, error);
}

void shaped_part_free(struct shaped_part *part) {
    strmap_free(&part->kinds);
    VEC_FREE(&part->declared);
}
