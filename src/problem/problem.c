#include "problem/problem.h"

#include "base/integer.h"
#include "base/strmap.h"

bool problem_implies(const struct problem *problem, const struct field *field) {
    struct problem without = *problem;
    struct error ignored;
    return field->fallback && field_parse(field, field->fallback, &without, &ignored) &&
           problem->operation->complete(&without, &ignored) &&
           strcmp(field_text(field, &without).text, field_text(field, problem).text) == 0;
}

char *problem_text(const struct problem *problem, unsigned style) {
    struct strbuf line = {0};
    strbuf_add(&line, problem->operation->name);
    for (const struct field *field = problem->operation->fields; field->key; field++) {
        if ((field->label && !(style & PROBLEM_LABELLED)) ||
            (field->is_measured && !(style & PROBLEM_MEASURED)))
            continue;
        bool optional = field->label || field->is_quiet || (style & PROBLEM_BRIEF && !field->main);
        if (!optional || !problem_implies(problem, field))
            field_add_word(&line, field->key, field_text(field, problem).text);
    }
    operation_add_definition(problem->operation, !(style & PROBLEM_BRIEF), &line);
    return strbuf_take(&line);
}

const struct shape *problem_shape(const struct problem *problem) {
    for (const struct field *field = problem->operation->fields; field->key; field++)
        if (field->kind == FIELD_SHAPE)
            return (const void *)((const char *)problem + field->offset);
    return NULL;
}

void problem_tensors(const struct problem *problem, enum data_kind data,
                     struct tensor tensors[MAX_TENSORS]) {
    memset(tensors, 0, MAX_TENSORS * sizeof *tensors);
    problem->operation->tensors(problem, data, tensors);
}

static double count_bytes(const struct problem *problem, bool outputs_only) {
    struct tensor tensors[MAX_TENSORS];
    problem_tensors(problem, DATA_RANDOM, tensors);
    double bytes = 0;
    for (const struct tensor *tensor = tensors; tensor < tensors + MAX_TENSORS; tensor++) {
        if (tensor->role == TENSOR_ABSENT || (outputs_only && tensor->role != TENSOR_OUTPUT))
            continue;
        double elements = 1;
        for (int axis = 0; axis < tensor->layout.rank; axis++)
            elements *= (double)tensor->layout.size[axis];
        if (tensor->elements_read)
            elements = (double)tensor->elements_read;
        /* A broadcast operand has more elements than it has memory. */
        bytes += fmin(elements * dtype_bytes(tensor->dtype), (double)tensor_bytes(tensor)) *
                 (1 - tensor->unread_share);
    }
    return bytes;
}

double problem_bytes(const struct problem *problem) {
    return count_bytes(problem, false);
}

double problem_written_bytes(const struct problem *problem) {
    return count_bytes(problem, true);
}

double problem_flops(const struct problem *problem) {
    return problem->operation->flops ? problem->operation->flops(problem) : 0;
}

double problem_rough_us(const struct problem *problem) {
    const double launch_us = 2, flops_per_us = 4e8, bytes_per_us = 3e6;
    return launch_us +
           fmax(problem_flops(problem) / flops_per_us, problem_bytes(problem) / bytes_per_us);
}

double problem_weight_us(const struct problem *problem) {
    return (double)problem->count *
           (problem->program_us > 0 ? problem->program_us : problem_rough_us(problem));
}

double problem_rounded_us(double time_us) {
    return round(time_us * 100) / 100;
}

void problem_absorb(struct problem *problem, const struct problem *twin) {
    double calls = (double)problem->count + (double)twin->count;
    problem->program_us =
        problem->program_us > 0 && twin->program_us > 0
            ? problem_rounded_us((problem_weight_us(problem) + problem_weight_us(twin)) / calls)
            : fmax(problem->program_us, twin->program_us);
    problem->count = LESSER(problem->count + twin->count, MAX_ELEMENTS);
    if (!problem->name[0])
        TEXT_COPY(problem->name, twin->name);
}

void problems_merge(struct problems *problems) {
    SCOPED(strmap) seen = {0};
    for (size_t i = 0; i < problems->count; i++) {
        const struct problem *problem = &problems->items[i];
        SCOPED_PTR char *key = problem_text(problem, PROBLEM_CANONICAL);
        size_t at;
        if (strmap_number(&seen, key, &at))
            problems->items[at] = *problem;
        else
            problem_absorb(&problems->items[at], problem);
    }
    problems->count = seen.count;
}
