#include "engine/same_bits.h"

#include "engine/candidate_run.h"
#include "engine/provider_search.h"

/* Copies of a workload's outputs, by slot. */
struct outputs {
    char *bytes[MAX_TENSORS];
};

static struct outputs outputs_fetch(const struct workload *workload) {
    struct outputs outputs = {0};
    for (int slot = 0; slot < MAX_TENSORS; slot++) {
        int64_t bytes = tensor_bytes(&workload->tensors[slot]);
        if (workload->tensors[slot].role != TENSOR_OUTPUT)
            continue;
        outputs.bytes[slot] = xcalloc((size_t)bytes, 1);
        workload->device->ops->copy(workload->device, outputs.bytes[slot], workload->data[slot],
                                    bytes);
    }
    return outputs;
}

static void outputs_free(struct outputs *outputs) {
    for (int slot = 0; slot < MAX_TENSORS; slot++)
        free(outputs->bytes[slot]);
}

/* Compares the part's elements from `axis` on with those at the same positions in the whole. */
static bool agree(const struct tensor *part, const char *found, const struct tensor *whole,
                  const char *expected, int axis) {
    int64_t bytes = dtype_bytes(part->dtype);
    int skipped = whole->layout.rank - part->layout.rank; /* a batch of one has no axis */
    if (axis == part->layout.rank)
        return !memcmp(found, expected, (size_t)bytes);
    for (int64_t i = 0; i < part->layout.size[axis]; i++)
        if (!agree(part, found + bytes * layout_step(&part->layout, axis, i), whole,
                   expected + bytes * layout_step(&whole->layout, skipped + axis, i), axis + 1))
            return false;
    return true;
}

static bool part_agrees(const struct problem_run *main, const struct problem *problem,
                        const struct candidate_run *candidate, const struct outputs *expected) {
    const struct workload *whole = &main->operands.workload;
    struct task task = {*problem, .only = true, .depth = DEPTH_QUICK};
    strings_add(&task.candidates, candidate->row.candidate);
    struct problem_run run = problem_run_new(main->session, &task);
    struct workload *part = &run.operands.workload;
    run.silent = true;
    run.checks = false;
    *part = *whole;
    part->problem = &task.problem;
    problem_tensors(problem, main->operands.data, part->tensors);
    provider_searches_open(&run);
    struct provider_search *search = provider_searches_find(&run, candidate->row.candidate);
    struct candidate_run *twin =
        search ? candidate_prepare(&run, search, candidate_config(candidate)) : NULL;
    if (twin && candidate_is_sound(twin))
        candidate_check(&run, twin, POISON_NAN);
    bool agrees = twin && candidate_is_sound(twin);
    SCOPED(outputs) found = outputs_fetch(part);
    for (int slot = 0; agrees && slot < MAX_TENSORS; slot++)
        agrees = !found.bytes[slot] || agree(&part->tensors[slot], found.bytes[slot],
                                             &whole->tensors[slot], expected->bytes[slot], 0);
    if (twin)
        candidate_retire(&run, twin);
    provider_searches_close(&run);
    task_free(&task);
    return agrees;
}

static void check_parts(struct problem_run *run, struct candidate_run *candidate) {
    const struct problems *parts = &run->task->parts;
    candidate_check(run, candidate, POISON_NAN);
    SCOPED(outputs) expected = outputs_fetch(&run->operands.workload);
    for (size_t i = 0;
         i < parts->count && candidate_is_sound(candidate) && !problem_run_abandoned(run); i++) {
        if (part_agrees(run, &parts->items[i], candidate, &expected))
            continue;
        SCOPED_PTR char *text = problem_text(&parts->items[i], PROBLEM_BRIEF);
        candidate_mistrust(candidate, "its results for %s are not the same bits", text);
    }
}

void same_bits_check(struct problem_run *run) {
    SCOPED_VEC(candidate_runs) leaders = provider_searches_leaders(run);
    for (size_t i = 0; run->task->parts.count && i < leaders.count; i++)
        if (strings_contain(&run->task->candidates, leaders.items[i]->row.candidate))
            check_parts(run, leaders.items[i]);
}
