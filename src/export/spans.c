#include "export/spans.h"

_Static_assert((int)SPAN_KEYS == RUNTIME_SPAN_KEYS && (int)MAX_RUN_TIME_SIZES <= RUNTIME_MAX_SIZES,
               "the runtime holds a span's keys and sizes");

struct runtime_range range_for_runtime(struct range range) {
    return (struct runtime_range){{range.low.at[0], range.low.at[1]},
                                  {range.high.at[0], range.high.at[1]}};
}

struct describer {
    const struct span *span;
    call_describer *describe;
    void *context;
};

/* A fixed leading dimension or stride may have no room for a larger key, so this does not ask
 * whether there is such a problem. */
static struct runtime_problem describe_doubled(const struct describer *by, int key) {
    struct span_point point = by->span->range.high;
    struct problem problem = by->span->top;
    point.at[key] *= 2;
    struct capacity sizes = span_capacity(by->span, point);
    for (int i = 0; i < sizes.count; i++)
        dimension_set_size(sizes.sizes[i], &problem, sizes.most[i]);
    return by->describe(&problem, by->context);
}

static void fit_terms(const struct describer *by, struct runtime_span *out) {
    struct runtime_problem top = by->describe(&by->span->top, by->context);
    for (int i = 0; i < RUNTIME_MAX_SIZES; i++)
        out->sizes[i].factor = top.sizes[i];
    for (int key = 0; key < out->key_count; key++) {
        struct runtime_problem doubled = describe_doubled(by, key);
        for (int i = 0; i < RUNTIME_MAX_SIZES; i++)
            for (int64_t size = top.sizes[i]; size > 0 && size < doubled.sizes[i]; size *= 2) {
                out->sizes[i].powers[key]++;
                out->sizes[i].factor /= by->span->range.high.at[key];
            }
    }
}

static bool find_place(struct runtime_span *out, int key) {
    for (int *place = &out->places[key]; *place < RUNTIME_MAX_SIZES; ++*place) {
        const struct runtime_term *term = &out->sizes[*place];
        if (term->factor == 1 && term->powers[key] == 1 && !term->powers[1 - key])
            return true;
    }
    return false;
}

static bool describe_at(const struct describer *by, struct span_point point,
                        struct runtime_problem *call, struct error *error) {
    struct problem problem;
    if (!span_problem(by->span, point, &problem, error))
        return false;
    *call = by->describe(&problem, by->context);
    return true;
}

bool span_for_runtime(const struct span *span, call_describer *describe, void *context,
                      struct runtime_span *out, struct error *error) {
    struct describer by = {span, describe, context};
    struct runtime_problem call;
    int64_t found[RUNTIME_SPAN_KEYS];
    *out = (struct runtime_span){span->key_count, .range = range_for_runtime(span->range)};
    fit_terms(&by, out);
    for (int i = 0; i < span->size_count; i++)
        out->symbols[i] = (struct runtime_term){
            span_factor(span, i), {span->sizes[i].powers[0], span->sizes[i].powers[1]}};
    for (int key = 0; key < span->key_count; key++) {
        struct span_point edge = span->range.high;
        edge.at[key] = span->range.low.at[key];
        out->steps[key] = span->steps[key];
        if (!find_place(out, key))
            return error_set(error, "a call does not give %s",
                             dimension_name(span->keys[key]).text);
        if (!describe_at(&by, edge, &call, error))
            return false;
        for (int i = 0; edge.at[key] == 1 && i < RUNTIME_MAX_SIZES; i++)
            out->zero_at_one[key] |= call.sizes[i] ? 0 : 1U << i;
    }
    return describe_at(&by, span->range.high, &call, error) &&
           (runtime_span_holds(out, call.sizes, found) ||
            error_set(error, "a call's sizes are no products of the keys"));
}
