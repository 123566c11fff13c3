#include "problem/dimension.h"

#include <strings.h>

static const void *value_in(const struct field *field, const struct problem *problem) {
    return (const char *)problem + field->offset;
}

bool dimension_equals(struct dimension a, struct dimension b) {
    return a.field == b.field && a.axis == b.axis;
}

bool dimension_is_numeric(struct dimension dimension) {
    return dimension.field->kind != FIELD_CHOICE && dimension.field->kind != FIELD_AXES;
}

int dimension_count(const struct field *field, const struct problem *problem) {
    return field->kind == FIELD_SHAPE ? ((const struct shape *)value_in(field, problem))->rank : 1;
}

double dimension_coordinate(struct dimension dimension, const struct problem *problem) {
    if (!dimension.field)
        return 0;
    const void *value = value_in(dimension.field, problem);
    switch (dimension.field->kind) {
    case FIELD_INTEGER:
        return (double)*(const int64_t *)value;
    case FIELD_REAL:
        return *(const double *)value;
    case FIELD_SHAPE:
        return (double)((const struct shape *)value)->size[dimension.axis];
    default:
        return *(const int *)value;
    }
}

struct label dimension_name(struct dimension dimension) {
    struct label label;
    if (dimension.field->kind == FIELD_SHAPE)
        TEXT_FORMAT(label.text, "%s[%d]", dimension.field->key, dimension.axis);
    else
        TEXT_COPY(label.text, dimension.field->key);
    return label;
}

struct label dimension_value(struct dimension dimension, const struct problem *problem) {
    if (dimension_is_numeric(dimension))
        return text_real(dimension_coordinate(dimension, problem));
    struct label label;
    TEXT_COPY(label.text, field_text(dimension.field, problem).text);
    return label;
}

struct label dimension_plain_name(struct dimension dimension) {
    struct label label = dimension_name(dimension);
    if (dimension.field->kind == FIELD_SHAPE)
        TEXT_FORMAT(label.text, "%s%d", dimension.field->key, dimension.axis);
    return label;
}

bool dimension_is_called(struct dimension dimension, const char *name) {
    return !strcasecmp(dimension_name(dimension).text, name) ||
           !strcasecmp(dimension_plain_name(dimension).text, name);
}

bool field_holds_sizes(const struct field *field) {
    return (field->kind == FIELD_INTEGER || field->kind == FIELD_SHAPE) && !field->label;
}

struct dimension dimension_size_called(const struct problem *problem, const char *name) {
    for (const struct field *field = problem->operation->fields; field->key; field++)
        for (struct dimension at = {field}; at.axis < dimension_count(field, problem); at.axis++)
            if (field_holds_sizes(field) && dimension_is_called(at, name))
                return at;
    return (struct dimension){0};
}

int64_t dimension_size(struct dimension size, const struct problem *problem) {
    return (int64_t)dimension_coordinate(size, problem);
}

void dimension_set_size(struct dimension size, struct problem *problem, int64_t value) {
    void *place = (char *)problem + size.field->offset;
    if (size.field->kind == FIELD_SHAPE)
        ((struct shape *)place)->size[size.axis] = value;
    else
        *(int64_t *)place = value;
}
