#include "preload/called.h"

#include "base/integer.h"
#include "base/random.h"
#include "operations/gemm/library_types.h"
#include "problem/dimension.h"

enum { HASH_PLACE = RUNTIME_MAX_SIZES - 1 };

bool called_is_gemm(const struct problem *problem) {
    return problem->operation == &gemm_operation;
}

struct gemm called_gemm(const struct problem *problem) {
    if (!called_is_gemm(problem))
        return (struct gemm){0};
    struct gemm g = gemm_column_major(gemm_of(problem));
    int type = gemm_types_of(&g).accumulator;
    g.alpha = element_round(type, g.alpha);
    g.beta = element_round(type, g.beta);
    g.scale_a = g.scale_b = 1;
    return g;
}

struct runtime_problem called_problem(const struct problem *problem) {
    if (called_is_gemm(problem)) {
        struct gemm g = called_gemm(problem);
        return library_problem_of(&g);
    }
    struct runtime_problem called = {0};
    uint64_t hash = hash_text(0, problem->operation->name);
    int count = 0;
    if (problem->operation->declaration)
        hash = hash_text(hash, problem->operation->definition);
    for (const struct field *field = problem->operation->fields; field->key; field++) {
        int rank = dimension_count(field, problem);
        if (field_holds_sizes(field) && count + rank <= HASH_PLACE) {
            for (struct dimension at = {field}; at.axis < rank; at.axis++)
                called.sizes[count++] = dimension_size(at, problem);
            hash = hash_text(hash, text_real(rank).text);
        } else if (!field->label && !field->is_data) {
            hash = hash_text(hash, field_text(field, problem).text);
        }
    }
    called.sizes[HASH_PLACE] = (int64_t)(hash >> 2) + 1;
    return called;
}

struct ledger_problem called_for_ledger(const struct problem *problem) {
    struct ledger_problem counted = {0};
    struct problem plain = *problem;
    struct error ignored;
    for (const struct field *field = problem->operation->fields; field->key; field++)
        if (field_holds_list(field, problem))
            field_parse(field, field->fallback, &plain, &ignored);
    TEXT_COPY(counted.operation, problem->operation->name);
    TEXT_COPY(counted.definition, problem->operation->definition);
    memcpy(counted.parameters, plain.parameters, sizeof plain.parameters);
    return counted;
}

static bool complete_gemm(struct problem *problem) {
    struct error ignored;
    const struct gemm *g = gemm_of(problem);
    return g->lda > 0 && g->ldb > 0 && g->ldc > 0 && g->stride_a >= 0 && g->stride_b >= 0 &&
           g->stride_c >= 0 && gemm_operation.complete(problem, &ignored);
}

/* libkernrank has completed the problems of other operations. */
bool called_from_ledger(const struct ledger_entry *entry, struct problem *problem) {
    struct error ignored;
    int64_t count = entry->count;
    const char *name = entry->problem.operation;
    const char *definition = entry->problem.definition;
    *problem = (struct problem){*definition ? operation_find_defined(name, definition, &ignored)
                                : *name     ? operation_find(name, &ignored)
                                            : &gemm_operation,
                                .count = LESSER(count, MAX_ELEMENTS)};
    if (*name) {
        memcpy(problem->parameters, entry->problem.parameters, sizeof problem->parameters);
        return problem->operation != NULL;
    }
    *gemm_to_edit(problem) = entry->problem.gemm;
    return complete_gemm(problem);
}
