#include "problem/span.h"

#include <inttypes.h>
#include <math.h>

#include "base/integer.h"

static int64_t product_at(const struct span_size *size, struct span_point point) {
    int64_t product = 1;
    for (int i = 0; i < SPAN_KEYS; i++)
        for (int power = 0; power < size->powers[i]; power++)
            product = saturating_mul(product, point.at[i]);
    return product;
}

int64_t span_factor(const struct span *span, int index) {
    const struct span_size *size = &span->sizes[index];
    return dimension_size(size->dimension, &span->top) / product_at(size, span->range.high);
}

int64_t span_size_at(const struct span *span, int index, struct span_point point) {
    return saturating_mul(span_factor(span, index), product_at(&span->sizes[index], point));
}

struct capacity span_capacity(const struct span *span, struct span_point point) {
    struct capacity capacity = {.count = span->size_count};
    for (int i = 0; i < span->size_count; i++) {
        capacity.sizes[i] = span->sizes[i].dimension;
        capacity.most[i] = span_size_at(span, i, point);
    }
    return capacity;
}

bool span_problem(const struct span *span, struct span_point point, struct problem *problem,
                  struct error *error) {
    struct capacity capacity = span_capacity(span, point);
    for (int i = 0; i < capacity.count; i++)
        if (capacity.most[i] > MAX_ELEMENTS)
            return error_set(error, "%s overflows the limit of 2^46",
                             dimension_name(capacity.sizes[i]).text);
    return capacity_resize(&capacity, capacity.most, &span->top, problem, error);
}

struct span_point span_point_of(const struct span *span, const struct problem *problem) {
    struct span_point point = {{1, 1}};
    for (int i = 0; i < span->key_count; i++)
        point.at[i] = dimension_size(span->keys[i], problem);
    return point;
}

bool points_equal(struct span_point a, struct span_point b) {
    return !points_order(a, b);
}

bool point_is_below(struct span_point a, struct span_point b) {
    return a.at[0] <= b.at[0] && a.at[1] <= b.at[1];
}

int points_order(struct span_point a, struct span_point b) {
    return a.at[0] != b.at[0] ? ORDER_OF(a.at[0], b.at[0]) : ORDER_OF(a.at[1], b.at[1]);
}

double points_distance(struct span_point a, struct span_point b) {
    double distance = 0;
    for (int key = 0; key < SPAN_KEYS; key++)
        distance += fabs(log((double)a.at[key] / (double)b.at[key]));
    return distance;
}

bool range_holds(struct range range, struct span_point point) {
    return point_is_below(range.low, point) && point_is_below(point, range.high);
}

int64_t span_count_values(const struct span *span, struct range range, int key) {
    return key < span->key_count ? (range.high.at[key] - range.low.at[key]) / span->steps[key] + 1
                                 : 1;
}

bool span_has_point(const struct span *span, struct span_point point) {
    bool has = range_holds(span->range, point);
    for (int i = 0; has && i < span->key_count; i++)
        has = (point.at[i] - span->range.low.at[i]) % span->steps[i] == 0;
    return has;
}

bool span_leads_to(const struct span *span, const struct problem *problem) {
    struct problem made;
    struct error ignored;
    if (!span_problem(span, span_point_of(span, problem), &made, &ignored))
        return false;
    for (const struct field *field = problem->operation->fields; field->key; field++) {
        if (field->label)
            continue;
        int count = dimension_count(field, problem);
        if (count != dimension_count(field, &made))
            return false;
        for (struct dimension at = {field}; at.axis < count; at.axis++)
            if (dimension_coordinate(at, problem) != dimension_coordinate(at, &made))
                return false;
    }
    return true;
}

bool span_holds(const struct span *span, const struct problem *problem) {
    return problem->operation == span->top.operation &&
           span_has_point(span, span_point_of(span, problem)) && span_leads_to(span, problem);
}

/* One rule that gives both corners of a range gives what lies between. */
bool span_covers(const struct span *a, const struct span *b) {
    struct problem lowest;
    struct error ignored;
    bool alike = a->key_count == b->key_count;
    for (int i = 0; alike && i < a->key_count; i++)
        alike = dimension_equals(a->keys[i], b->keys[i]) && a->steps[i] == b->steps[i];
    return alike && span_holds(a, &b->top) && span_problem(b, b->range.low, &lowest, &ignored) &&
           span_holds(a, &lowest);
}

static bool check_key(const struct span *span, int key, struct error *error) {
    int64_t low = span->range.low.at[key], high = span->range.high.at[key];
    if (key >= span->key_count)
        return (low == 1 && high == 1) || error_set(error, "a key that is not used has a range");
    return (low >= 1 && low <= high && span->steps[key] >= 1 &&
            (high - low) % span->steps[key] == 0 &&
            high == dimension_size(span->keys[key], &span->top)) ||
           error_set(error, "the range of %s does not fit the problem",
                     dimension_name(span->keys[key]).text);
}

bool span_check(const struct span *span, struct error *error) {
    struct problem lowest;
    for (int i = 0; i < SPAN_KEYS; i++)
        if (!check_key(span, i, error))
            return false;
    if (!span_problem(span, span->range.low, &lowest, error))
        return false;
    struct span_point reached = span_point_of(span, &lowest);
    return (points_equal(reached, span->range.low) && span_leads_to(span, &span->top)) ||
           error_set(error, "the sizes do not follow from the keys");
}

void span_format_range(const struct span *span, struct range range, struct strbuf *out) {
    for (int i = 0; i < span->key_count; i++) {
        strbuf_printf(out, "%s%s=%" PRId64, i ? " " : "", dimension_name(span->keys[i]).text,
                      range.low.at[i]);
        if (range.high.at[i] > range.low.at[i])
            strbuf_printf(out, "..%" PRId64, range.high.at[i]);
        if (range.high.at[i] > range.low.at[i] && span->steps[i] > 1)
            strbuf_printf(out, ":%" PRId64, span->steps[i]);
    }
}

char *span_range_text(const struct span *span, struct range range) {
    struct strbuf text = {0};
    span_format_range(span, range, &text);
    return strbuf_take(&text);
}

char *span_point_text(const struct span *span, struct span_point point) {
    return span_range_text(span, (struct range){point, point});
}

static bool changes(const struct span *span, struct dimension dimension) {
    for (int i = 0; i < span->size_count; i++)
        if (dimension_equals(span->sizes[i].dimension, dimension))
            return span->sizes[i].powers[0] || span->sizes[i].powers[1];
    return false;
}

char *span_title(const struct span *span) {
    const struct problem *top = &span->top;
    struct problem lowest;
    struct error ignored;
    struct strbuf title = {0};
    if (!span_problem(span, span->range.low, &lowest, &ignored))
        lowest = *top;
    strbuf_add(&title, top->operation->name);
    for (const struct field *field = top->operation->fields; field->key; field++) {
        if (field->label ||
            (!field->main && problem_implies(top, field) && problem_implies(&lowest, field)))
            continue;
        strbuf_printf(&title, " %s=", field->key);
        for (struct dimension at = {field}; at.axis < dimension_count(field, top); at.axis++)
            strbuf_printf(&title, "%s%s", at.axis ? "x" : "",
                          changes(span, at) ? "*" : dimension_value(at, top).text);
    }
    operation_add_definition(top->operation, false, &title);
    if (*top->name)
        field_add_word(&title, "name", top->name);
    strbuf_add(&title, " for ");
    span_format_range(span, span->range, &title);
    return strbuf_take(&title);
}
