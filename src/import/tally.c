#include "import/tally.h"

#include "base/integer.h"
#include "problem/spec.h"

struct problem tally_blank(const struct operation *operation) {
    struct problem problem = {.operation = operation};
    struct error ignored;
    for (const struct field *field = operation->fields; field->key; field++)
        if (field->fallback)
            field_parse(field, field->fallback, &problem, &ignored);
    return problem;
}

struct tally_key tally_key_of(const int64_t *numbers, size_t count) {
    struct tally_key key;
    char *at = key.text;
    for (size_t i = 0; i < count && i < TALLY_KEY_NUMBERS; i++) {
        for (uint64_t rest = (uint64_t)numbers[i]; rest; rest >>= 6)
            *at++ = (char)('0' + (rest & 63));
        *at++ = ' ';
    }
    *at = '\0';
    return key;
}

static bool is_within(const struct field *field, double value) {
    return value >= field->least &&
           value <= (field->most != 0 ? field->most : (double)MAX_ELEMENTS);
}

/* Writing a problem as text takes ten times as long as reading the line of a log that it came
 * from, so problems are compared and checked by the numbers in their fields. */
static struct tally_key identify(const struct problem *problem, bool *in_range) {
    int64_t numbers[TALLY_KEY_NUMBERS], *out = numbers;
    *out++ = (intptr_t)problem->operation;
    for (const struct field *field = problem->operation->fields; field->key; field++) {
        const void *value = (const char *)problem + field->offset;
        const struct shape *shape = value;
        if (field->label)
            continue;
        if (field->kind == FIELD_SHAPE) {
            *out++ = shape->rank;
            for (int axis = 0; axis < shape->rank; axis++)
                *in_range &= is_within(field, (double)(*out++ = shape->size[axis]));
        } else if (field->kind == FIELD_INTEGER) {
            *in_range &= is_within(field, (double)(*out++ = *(const int64_t *)value));
        } else if (field->kind == FIELD_REAL) {
            *in_range &= is_within(field, *(const double *)value);
            memcpy(out++, value, sizeof *out);
        } else {
            *out++ = *(const int *)value;
        }
    }
    return tally_key_of(numbers, (size_t)(out - numbers));
}

/* For a value out of range: the parser has the words for it. */
static bool reads_back(const struct problem *problem, struct error *error) {
    struct problem copy;
    SCOPED_PTR char *text = problem_text(problem, PROBLEM_CANONICAL);
    return problem_parse(text, &copy, error);
}

static bool spans_fit(const struct problem *problem) {
    struct tensor tensors[MAX_TENSORS];
    problem_tensors(problem, DATA_RANDOM, tensors);
    for (size_t i = 0; i < MAX_TENSORS; i++)
        if (layout_span(&tensors[i].layout) > MAX_ELEMENTS)
            return false;
    return true;
}

bool tally_add(struct tally *tally, struct problem *problem, bool adds_up, struct error *error) {
    if (!problem->operation->complete(problem, error))
        return false;
    problem->count = LESSER(problem->count, MAX_ELEMENTS);
    bool in_range = true;
    struct tally_key key = identify(problem, &in_range);
    size_t at;
    if (strmap_get(&tally->index, key.text, &at)) {
        struct problem *twin = &tally->problems.items[at];
        if (adds_up)
            problem_absorb(twin, problem);
        else
            twin->count = GREATER(twin->count, problem->count);
        return true;
    }
    if (!(in_range && spans_fit(problem)) && !reads_back(problem, error))
        return false;
    strmap_put(&tally->index, key.text, tally->problems.count);
    VEC_PUSH(&tally->problems, *problem);
    return true;
}

bool tally_check_limit(const struct tally *tally, struct error *error) {
    return tally->problems.count <= MAX_SWEEP ||
           error_set(error, "more than the limit of %d different problems", MAX_SWEEP);
}

void tally_free(struct tally *tally) {
    VEC_FREE(&tally->problems);
    strmap_free(&tally->index);
}
