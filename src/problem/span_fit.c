#include "problem/span_fit.h"

#include "base/integer.h"

enum { VECTOR_BYTES = 16, MODELS = 3 };

/* How many of the problems have the size that the span's newest size gives them. */
static size_t count_agreeing(const struct span *span, const struct problem_list *problems) {
    int last = span->size_count - 1;
    struct dimension size = span->sizes[last].dimension;
    size_t agreeing = 0;
    if (span_size_at(span, last, span->range.high) != dimension_size(size, &span->top))
        return 0;
    for (size_t i = 0; i < problems->count; i++)
        agreeing += span_size_at(span, last, span_point_of(span, problems->items[i])) ==
                    dimension_size(size, problems->items[i]);
    return agreeing;
}

/* Adds the size with the lowest powers that explain the most, unless those are zeros. */
static void fit_size(struct span *span, struct dimension dimension,
                     const struct problem_list *problems) {
    struct span_size *size = &span->sizes[span->size_count++], best = {dimension};
    size_t most = 0;
    for (int sum = 0; sum <= MAX_POWER && most < problems->count; sum++) {
        for (int second = 0; second <= (span->key_count > 1 ? sum : 0); second++) {
            *size = (struct span_size){dimension, {sum - second, second}};
            size_t agreeing = count_agreeing(span, problems);
            best = agreeing > most ? *size : best;
            most = GREATER(most, agreeing);
        }
    }
    for (int key = 0; key < span->key_count; key++)
        if (dimension_equals(dimension, span->keys[key]))
            best = (struct span_size){dimension, {key == 0, key == 1}};
    *size = best;
    span->size_count -= !best.powers[0] && !best.powers[1];
}

static void fit_sizes(struct span *span, const struct problem_list *problems) {
    for (const struct field *field = span->top.operation->fields; field->key; field++)
        for (struct dimension at = {field};
             field_holds_sizes(field) && at.axis < dimension_count(field, &span->top); at.axis++)
            if (span->size_count < MAX_RUN_TIME_SIZES)
                fit_size(span, at, problems);
}

/* A stride is 0 in a batch of one, so it changes although it follows no key. */
static void list_vanishing_sizes(struct span *span, const struct problem *lowest) {
    int place = 0;
    for (const struct field *field = lowest->operation->fields; field->key; field++) {
        for (struct dimension at = {field}; at.axis < dimension_count(field, lowest); at.axis++) {
            if (place < span->size_count && dimension_equals(span->sizes[place].dimension, at)) {
                place++;
            } else if (field_holds_sizes(field) && span->size_count < MAX_RUN_TIME_SIZES &&
                       dimension_size(at, lowest) != dimension_size(at, &span->top)) {
                memmove(&span->sizes[place + 1], &span->sizes[place],
                        (size_t)(span->size_count++ - place) * sizeof *span->sizes);
                span->sizes[place++] = (struct span_size){at};
            }
        }
    }
}

bool span_set_range(struct span *span, struct range range) {
    struct span changed = *span;
    struct problem lowest;
    struct error ignored;
    for (int i = 0; i < span->key_count; i++) {
        int64_t step = span->steps[i], phase = span->range.low.at[i] % step;
        changed.range.low.at[i] = phase + round_up(range.low.at[i] - phase + step, step) - step;
        changed.range.high.at[i] = range.high.at[i] - (range.high.at[i] - phase + step) % step;
    }
    if (!range_holds(changed.range, changed.range.low) ||
        !span_problem(span, changed.range.high, &changed.top, &ignored) ||
        !span_problem(span, changed.range.low, &lowest, &ignored))
        return false;
    list_vanishing_sizes(&changed, &lowest);
    if (!span_check(&changed, &ignored))
        return false;
    *span = changed;
    return true;
}

/* Makes the span whose rule goes through `model`, and counts the problems that it holds. */
static size_t fit_to_model(const struct problem_list *problems, const struct problem *model,
                           struct span *span) {
    size_t held = 0;
    span->top = *model;
    span->range.low = span->range.high = span_point_of(span, model);
    fit_sizes(span, problems);
    struct range reach = span->range;
    for (size_t i = 0; i < problems->count; i++) {
        struct span_point point = span_point_of(span, problems->items[i]);
        if (!span_leads_to(span, problems->items[i]))
            continue;
        held++;
        for (int key = 0; key < span->key_count; key++) {
            reach.low.at[key] = LESSER(reach.low.at[key], point.at[key]);
            reach.high.at[key] = GREATER(reach.high.at[key], point.at[key]);
        }
    }
    for (int key = 0; key < span->key_count; key++)
        held = reach.low.at[key] < reach.high.at[key] ? held : 0;
    return held && span_set_range(span, reach) ? held : 0;
}

/* The largest problem, leaving out those that the rule of `tried` gives; `tried` may be NULL. */
static const struct problem *next_model(const struct problem_list *problems,
                                        const struct span *blank, const struct span *tried) {
    const struct problem *largest = NULL;
    for (size_t i = 0; i < problems->count; i++) {
        const struct problem *problem = problems->items[i];
        if ((!largest || point_volume(span_point_of(blank, problem)) >
                             point_volume(span_point_of(blank, largest))) &&
            !(tried && span_leads_to(tried, problem)))
            largest = problem;
    }
    return largest;
}

/* Large problems are the models, since small ones may hide a stride. */
bool span_fit(const struct problem_list *problems, const struct dimension *keys, int key_count,
              struct span *span) {
    struct span blank = {.key_count = key_count, .steps = {1, 1}}, tried;
    size_t most = 0;
    memcpy(blank.keys, keys, (size_t)key_count * sizeof *keys);
    for (int attempt = 0; attempt < MODELS && 2 * most <= problems->count; attempt++) {
        const struct problem *model = next_model(problems, &blank, attempt ? &tried : NULL);
        if (!model)
            break;
        tried = blank;
        size_t held = fit_to_model(problems, model, &tried);
        if (held > most)
            *span = tried;
        most = GREATER(most, held);
    }
    return most > 1;
}

/* After how many values of the key the alignment of every row recurs. kernrank's own kernels write
 * results of any alignment, so those count only where a library runs too. */
static int64_t alignment_period(const struct span *span, int key) {
    struct span_point below = span->range.high;
    struct problem neighbour;
    struct tensor ones[MAX_TENSORS], others[MAX_TENSORS];
    struct error ignored;
    int64_t changes = 0;
    below.at[key]--;
    below.at[1 - key] -= span->key_count > 1 && below.at[1 - key] % 2 == 0;
    if (!span_problem(span, below, &neighbour, &ignored))
        return 1;
    problem_tensors(&neighbour, DATA_RANDOM, others);
    below.at[key]++;
    if (!span_problem(span, below, &neighbour, &ignored))
        return 1;
    problem_tensors(&neighbour, DATA_RANDOM, ones);
    for (int slot = 0; slot < MAX_TENSORS; slot++) {
        const struct layout *one = &ones[slot].layout, *other = &others[slot].layout;
        if (ones[slot].role != TENSOR_INPUT && !span->top.operation->recipe_makers)
            continue;
        for (int axis = 0; axis < LESSER(one->rank, other->rank); axis++) {
            int64_t moved = other->size[axis] > 1 ? one->stride[axis] - other->stride[axis] : 0;
            bool is_lone_vector =
                one->rank == 1 && span->top.operation->optional_operands >> slot & 1;
            int64_t grown =
                one->stride[axis] == 1 && !is_lone_vector ? one->size[axis] - other->size[axis] : 0;
            changes |= (moved | grown) * dtype_bytes(ones[slot].dtype);
        }
    }
    return VECTOR_BYTES / alignment_of(changes, VECTOR_BYTES);
}

/* What a declared operation's key must be a multiple of, as far as the span's top shows. */
static int64_t least_step(const struct span *span, int key) {
    enum { LONGEST_STEP = 1024 };
    struct span_point below = span->range.high;
    struct problem neighbour;
    struct error ignored;
    for (int64_t step = 1; span->top.operation->declaration && step <= LONGEST_STEP; step++)
        if (--below.at[key] >= 1 && span->range.high.at[key] % step == 0 &&
            span_problem(span, below, &neighbour, &ignored))
            return step;
    return 1;
}

struct spans span_by_alignment(const struct span *span) {
    struct spans parts = {0};
    VEC_PUSH(&parts, *span);
    for (int key = 0; key < span->key_count; key++) {
        SCOPED_VEC(spans) wholes = parts;
        int64_t least = least_step(span, key);
        int64_t period = least == 1
                             ? alignment_period(span, key)
                             : least * (VECTOR_BYTES / 2 / alignment_of(least, VECTOR_BYTES / 2));
        parts = (struct spans){0};
        for (size_t i = 0; i < wholes.count; i++) {
            for (int64_t divisor = period; divisor >= least; divisor /= 2) {
                struct span part = wholes.items[i];
                part.steps[key] = divisor == period ? period : 2 * divisor;
                part.range.low.at[key] = divisor;
                if (span_set_range(&part, wholes.items[i].range))
                    VEC_PUSH(&parts, part);
            }
        }
    }
    return parts;
}
