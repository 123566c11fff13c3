#include "device/host/loops.h"

void loops_store(const struct workload *workload, const struct expected *results, int count) {
    for (const struct expected *result = results; result < results + count; result++)
        element_store(workload->tensors[result->tensor].dtype, workload->data[result->tensor],
                      result->offset, result->value);
}

static void move_bytes(const struct workload *workload) {
    uint64_t seen = 0;
    for (int i = 0; i < MAX_TENSORS; i++) {
        size_t bytes = (size_t)tensor_bytes(&workload->tensors[i]);
        if (workload->tensors[i].role == TENSOR_OUTPUT) {
            memset(workload->data[i], (int)(seen & 1), bytes);
            continue;
        }
        bytes -= (size_t)((double)bytes * workload->tensors[i].unread_share);
        for (size_t at = 0; at + sizeof seen <= bytes; at += 64) { /* a cache line at a time */
            uint64_t word;
            memcpy(&word, (const char *)workload->data[i] + at, sizeof word);
            seen ^= word;
        }
    }
}

static const struct loop floor_loops[] = {{"default", "moves the bytes", move_bytes}, {0}};

struct loop_set {
    const struct workload *workload;
    const struct loop *loops;
};

static void *open_set(const struct provider *provider, const struct workload *workload,
                      struct error *error) {
    (void)error;
    struct loop_set set = {workload, provider->kind == PROVIDER_FLOOR
                                         ? floor_loops
                                         : workload->problem->operation->loops};
    return xmemdup(&set, sizeof set);
}

static void propose(void *state, struct proposals *proposals) {
    const struct loop_set *set = state;
    if (proposals->round == 0 && set->loops != floor_loops)
        proposals_add(proposals, set->loops[0].name);
    for (const struct loop *loop = set->loops; proposals->round && loop->name; loop++)
        proposals_add(proposals, loop->name);
}

static enum readiness prepare(void *state, const char *config, struct candidate *candidate,
                              struct error *error) {
    const struct loop_set *set = state;
    for (const struct loop *loop = set->loops; loop->name; loop++) {
        if (strcmp(loop->name, config) != 0)
            continue;
        const char *refusal = loop->refusal ? loop->refusal(set->workload->problem) : NULL;
        if (refusal) {
            error_set(error, "%s", refusal);
            return NOT_SUPPORTED;
        }
        candidate->recipe.description = xstrdup(loop->description);
        candidate->method = METHOD_ANY_SIZE;
        candidate->state = (void *)loop;
        return READY;
    }
    error_set(error, "%s has no loop called \"%.60s\"", set->workload->problem->operation->name,
              config);
    return NOT_SUPPORTED;
}

static enum readiness enqueue(void *state, const struct candidate *candidate, struct error *error) {
    (void)error;
    const struct loop_set *set = state;
    const struct loop *loop = candidate->state;
    loop->run(set->workload);
    return READY;
}

static const struct provider_ops ops = {
    .open = open_set, .close = free, .propose = propose, .prepare = prepare, .enqueue = enqueue};

const struct provider loops_provider = {"cpu", PROVIDER_OWN, .ops = &ops};
const struct provider loops_floor_provider = {"floor", PROVIDER_FLOOR, .ops = &ops};
