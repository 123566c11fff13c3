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

bool dimension_is_called(struct dimension dimension, const char *name) {
    struct label plain;
    TEXT_FORMAT(plain.text, "%s%d", dimension.field->key, dimension.axis);
    return !strcasecmp(dimension_name(dimension).text, name) ||
           (dimension.field->kind == FIELD_SHAPE && !strcasecmp(plain.text, name));
}
