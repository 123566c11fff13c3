#include "problem/field.h"

#include <inttypes.h>
#include <strings.h>

#include "base/integer.h"

const struct choice yes_no_choices[] = {
    {"no", 0, "0 false off", NULL},
    {"yes", 1, "1 true on", NULL},
    {0},
};

const struct field *field_find(const struct field *table, const char *key, struct error *error) {
    for (const struct field *field = table; field->key; field++)
        if (strcasecmp(field->key, key) == 0)
            return field;
    struct suggestion nearest = {key, .hint = "; the keys are", .lists = true};
    for (const struct field *field = table; field->key; field++)
        suggestion_offer(&nearest, field->key);
    error_set(error, "unknown key \"%.60s\"%s", key, nearest.hint);
    return NULL;
}

const char *choice_name(const struct choice *choices, int value) {
    for (; choices->name; choices++)
        if (choices->value == value)
            return choices->name;
    return "auto";
}

static bool check_range(const struct field *field, const char *text, double value,
                        struct error *error) {
    double most = field->most != 0 ? field->most : (double)MAX_ELEMENTS;
    if (value < field->least)
        return error_in_field(error, field->key, "must be at least %s, not %.60s",
                              text_real(field->least).text, text);
    if (value > most)
        return error_in_field(error, field->key, "%.60s is too large; the limit is %s", text,
                              text_real(most).text);
    return true;
}

static bool parse_integer(const struct field *field, const char *text, int64_t *value,
                          struct error *error) {
    if (text_to_integer(text, value))
        return check_range(field, text, (double)*value, error);
    const char *digits = text + (*text == '-');
    if (*digits && !digits[strspn(digits, "0123456789")])
        return check_range(field, text, *text == '-' ? -HUGE_VAL : HUGE_VAL, error);
    return error_in_field(error, field->key, "\"%.60s\" is not a whole number", text);
}

static bool parse_real(const struct field *field, const char *text, double *value,
                       struct error *error) {
    if (!text_to_real(text, value))
        return error_in_field(error, field->key, "\"%.60s\" is not a finite number", text);
    *value += 0.0; /* one spelling for zero */
    return check_range(field, text, *value, error);
}

static bool parse_choice(const struct field *field, const char *text, int *value,
                         struct error *error) {
    for (const struct choice *choice = field->choices; choice->name; choice++) {
        if (strcasecmp(choice->name, text) == 0 ||
            (choice->aliases && text_list_has(choice->aliases, text))) {
            *value = choice->value;
            return true;
        }
    }
    if (field->takes_counts && strchr("0123456789+-", *text))
        return count_list_parse(field->key, text, value, error);
    /* One letter is close to too many names for a guess, so it gets the list. */
    struct suggestion nearest = {text[1] ? text : "", .hint = "; choose from", .lists = true};
    for (const struct choice *choice = field->choices; choice->name; choice++)
        suggestion_offer(&nearest, choice->name);
    return error_in_field(error, field->key, "unknown value \"%.60s\"%s%s", text, nearest.hint,
                          field->takes_counts ? "; or list counts, as in 40+0+216" : "");
}

static bool parse_shape(const struct field *field, const char *text, struct shape *shape,
                        struct error *error) {
    SCOPED(strings) sizes = {0};
    text_split(text, strchr(text, 'X') ? 'X' : 'x', &sizes);
    *shape = (struct shape){0};
    bool ok =
        sizes.count <= MAX_RANK ||
        error_in_field(error, field->key, "has %zu axes; the limit is %d", sizes.count, MAX_RANK);
    for (size_t i = 0; ok && i < sizes.count; i++)
        ok = parse_integer(field, sizes.items[i], &shape->size[shape->rank++], error);
    return ok;
}

static unsigned axis_bit(int axis) {
    return 1U << (axis < 0 ? 2 * MAX_RANK + axis : axis);
}

bool axes_resolve(const char *key, int rank, unsigned *axes, struct error *error) {
    unsigned resolved = *axes == AXES_ALL ? (1U << rank) - 1 : 0;
    for (int axis = -MAX_RANK; *axes != AXES_ALL && axis < MAX_RANK; axis++) {
        if (!(*axes & axis_bit(axis)))
            continue;
        if (axis < -rank || axis >= rank)
            return error_in_field(error, key,
                                  "axis %d is out of range; this shape has axes %d to %d", axis,
                                  axis < 0 ? -rank : 0, axis < 0 ? -1 : rank - 1);
        if (axis >= 0 && resolved >> axis & 1)
            return error_in_field(error, key, "axis %d is repeated as %d", axis, axis - rank);
        resolved |= 1U << (axis < 0 ? rank + axis : axis);
    }
    *axes = resolved;
    return true;
}

static bool parse_axes(const struct field *field, const char *text, unsigned *axes,
                       struct error *error) {
    *axes = strcasecmp(text, "all") == 0 ? AXES_ALL : 0;
    if (*axes)
        return true;
    SCOPED(strings) numbers = {0};
    text_split(text, '+', &numbers);
    for (size_t i = 0; i < numbers.count; i++) {
        int64_t axis;
        if (!text_to_integer(numbers.items[i], &axis))
            return error_in_field(error, field->key, "\"%.60s\" is not a list such as 0+2, or all",
                                  text);
        if (axis < -MAX_RANK || axis >= MAX_RANK)
            return error_in_field(error, field->key,
                                  "axis %" PRId64 " is out of range; a shape has at most %d axes",
                                  axis, MAX_RANK);
        if (*axes & axis_bit((int)axis))
            return error_in_field(error, field->key, "axis %" PRId64 " is repeated", axis);
        *axes |= axis_bit((int)axis);
    }
    return true;
}

static bool parse_text(const struct field *field, const char *text, char *value,
                       struct error *error) {
    if (strlen(text) >= field->size)
        return error_in_field(error, field->key, "is longer than %zu bytes", field->size - 1);
    if (field->label && !text_is_printable(text))
        return error_in_field(error, field->key, "holds a control character or is not UTF-8");
    text_copy(value, field->size, text);
    return true;
}

bool field_parse(const struct field *field, const char *text, void *owner, struct error *error) {
    void *value = (char *)owner + field->offset;
    bool automatic =
        field->fallback && strcmp(field->fallback, "auto") == 0 && strcasecmp(text, "auto") == 0;
    if (!*text && field->kind != FIELD_TEXT)
        return error_in_field(error, field->key, "needs a value");
    switch (field->kind) {
    case FIELD_INTEGER:
        *(int64_t *)value = FIELD_AUTO;
        return automatic || parse_integer(field, text, value, error);
    case FIELD_REAL:
        return parse_real(field, text, value, error);
    case FIELD_CHOICE:
        *(int *)value = FIELD_AUTO;
        return automatic || parse_choice(field, text, value, error);
    case FIELD_SHAPE:
        *(struct shape *)value = (struct shape){0};
        return automatic || parse_shape(field, text, value, error);
    case FIELD_AXES:
        return parse_axes(field, text, value, error);
    case FIELD_TEXT:
        return parse_text(field, text, value, error);
    }
    return false;
}

bool shape_check_elements(const struct shape *shape, struct error *error) {
    int64_t elements = 1;
    for (int axis = 0; axis < shape->rank; axis++)
        elements = saturating_mul(elements, shape->size[axis]);
    return elements <= MAX_ELEMENTS ||
           error_in_field(error, "shape",
                          "the product of the sizes overflows the limit of 2^46 elements");
}

void shape_format(const struct shape *shape, struct strbuf *out) {
    if (!shape->rank)
        strbuf_add(out, "auto");
    for (int axis = 0; axis < shape->rank; axis++)
        strbuf_printf(out, "%s%" PRId64, axis ? "x" : "", shape->size[axis]);
}

static void format_axes(unsigned axes, struct strbuf *out) {
    if (axes == AXES_ALL) {
        strbuf_add(out, "all");
        return;
    }
    for (int bit = 0; bit < 2 * MAX_RANK; bit++)
        if (axes >> bit & 1)
            strbuf_printf(out, "%s%d", axes & ((1U << bit) - 1) ? "+" : "",
                          bit < MAX_RANK ? bit : bit - 2 * MAX_RANK);
}

bool field_holds_list(const struct field *field, const void *owner) {
    const void *value = (const char *)owner + field->offset;
    return field->takes_counts && *(const int *)value >= FIRST_COUNT_LIST;
}

void field_format(const struct field *field, const void *owner, struct strbuf *out) {
    const void *value = (const char *)owner + field->offset;
    switch (field->kind) {
    case FIELD_INTEGER:
        if (*(const int64_t *)value == FIELD_AUTO)
            strbuf_add(out, "auto");
        else
            strbuf_printf(out, "%" PRId64, *(const int64_t *)value);
        break;
    case FIELD_REAL:
        strbuf_add(out, text_real(*(const double *)value).text);
        break;
    case FIELD_CHOICE:
        if (field_holds_list(field, owner))
            count_list_format(*(const int *)value, out);
        else
            strbuf_add(out, choice_name(field->choices, *(const int *)value));
        break;
    case FIELD_SHAPE:
        shape_format(value, out);
        break;
    case FIELD_AXES:
        format_axes(*(const unsigned *)value, out);
        break;
    case FIELD_TEXT:
        strbuf_add(out, value);
        break;
    }
}

struct field_text field_text(const struct field *field, const void *owner) {
    struct field_text value;
    SCOPED(strbuf) text = {0};
    field_format(field, owner, &text);
    TEXT_COPY(value.text, strbuf_text(&text));
    return value;
}

void field_add_word(struct strbuf *line, const char *key, const char *value) {
    strbuf_printf(line, " %s=", key);
    field_add_value(line, value);
}

static bool needs_quotes(const char *value) {
    uint32_t code;
    for (; *value; value++)
        if (strchr(" \t\r\n\v\f\"", *value) ||
            (text_decode(value, &code) && text_plain_blank(code)))
            return true;
    return false;
}

void field_add_value(struct strbuf *line, const char *value) {
    if (!needs_quotes(value)) {
        strbuf_add(line, value);
        return;
    }
    strbuf_add_char(line, '"');
    for (; *value; value++) {
        if (*value == '"' || *value == '\\')
            strbuf_add_char(line, '\\');
        strbuf_add_char(line, *value);
    }
    strbuf_add_char(line, '"');
}
