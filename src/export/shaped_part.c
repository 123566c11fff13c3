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
    {"reduce"},        {"prelu"}, {"prelu", true}, {"softmax"},
    {"softmax", true}, {"norm"},  {"norm", true},  {"topk"},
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

/* All of the problem but its shape, as in TUNED_REDUCE_SUM_AXES_1_F16. */
static char *kind_name(const struct template *template, const struct problem *problem) {
    struct strbuf name = {0};
    strbuf_add(&name, template->upper);
    source_add_name_part(&name, problem->operation->name);
    for (const struct field *field = problem->operation->fields; field->key; field++) {
        bool is_weights = strcmp(field->key, "weights") == 0;
        SCOPED(strbuf) value = {0};
        if (is_weights)
            add_sharing(&prelu_of(problem)->weights, &value);
        else
            field_format(field, problem, &value);
        if (field->label || strcmp(field->key, "shape") == 0 ||
            (!field->main && !is_weights && problem_implies(problem, field)))
            continue;
        if (!field->main || field->kind != FIELD_CHOICE || field->choices == yes_no_choices)
            source_add_name_part(&name, field->key);
        source_add_name_part(&name, strbuf_text(&value));
    }
    return strbuf_take(&name);
}

bool shaped_part_serves(const struct operation *operation) {
    return entry_point_of(operation, false) >= 0;
}

static size_t kind_of(struct template *template, struct strmap *kinds,
                      const struct problem *problem) {
    SCOPED_PTR char *kind = kind_name(template, problem);
    size_t number;
    if (strmap_number(kinds, kind, &number))
        strbuf_printf(template_piece(template, "kinds"), "    %s,\n", kind);
    return number;
}

/* `kind` points to the number that kind_of gave for the problem. */
static struct runtime_problem describe(const struct problem *problem, void *kind) {
    struct error none;
    const struct field *direction = field_find(problem->operation->fields, "dir", &none);
    const struct shape *shape = problem_shape(problem);
    int call = entry_point_of(problem->operation,
                              direction && strcmp(field_text(direction, problem).text, "bwd") == 0);
    const size_t *number = kind;
    struct runtime_problem described = {{(int64_t)*number, call, shape->rank}};
    memcpy(&described.sizes[3], shape->size, (size_t)shape->rank * sizeof *shape->size);
    return described;
}

/* A span has the kind of its top: at a side of 1, weights that follow it would look shared. */
void shaped_part_add_point(struct template *template, struct strmap *kinds,
                           const struct header_point *point, struct runtime_recipe *recipe) {
    size_t kind = kind_of(template, kinds, point->span ? &point->span->top : point->problem);
    recipe->problem = describe(point->problem, &kind);
}

bool shaped_part_span(struct template *template, struct strmap *kinds, const struct span *span,
                      struct runtime_span *out, struct error *error) {
    size_t kind = kind_of(template, kinds, &span->top);
    return span_for_runtime(span, describe, &kind, out, error);
}
