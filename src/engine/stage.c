#include "engine/stage.h"

#include "base/integer.h"
#include "base/random.h"

enum { REFERENCE_BYTES = 2 * sizeof(double) }; /* for each scalar of an output */

static void *allocate(struct stage *stage, int64_t bytes) {
    struct device *device = stage->bench.device;
    void *block = device->ops->allocate(device, GREATER(bytes, 1));
    if (block)
        stage->blocks[stage->block_count++] = block;
    return block;
}

static void add_region(struct stage *stage, const void *start, int64_t bytes, const char *deed,
                       const char *name) {
    TEXT_FORMAT(stage->region_names[stage->region_count], "%s %s", deed, name);
    stage->regions[stage->region_count++] = (struct region){start, bytes};
}

static void *allocate_guarded(struct stage *stage, const char *name, int64_t bytes,
                              int misalignment) {
    int64_t after = stage->bench.settings->guard_bytes,
            before = round_up(after, 256) + misalignment;
    char *block = allocate(stage, before + bytes + after);
    if (!block)
        return NULL;
    add_region(stage, block, before, "wrote before the start of", name);
    add_region(stage, block + before + bytes, after, "wrote past the end of", name);
    return block + before;
}

static bool allocate_all(struct stage *stage, bool with_reference) {
    struct bench *bench = &stage->bench;
    for (int i = 0; i < MAX_TENSORS; i++) {
        const struct tensor *tensor = &bench->tensors[i];
        if (tensor->role == TENSOR_ABSENT)
            continue;
        bench->data[i] =
            allocate_guarded(stage, tensor->name, tensor_bytes(tensor), tensor->alignment);
        if (!bench->data[i])
            return false;
        if (tensor->role != TENSOR_OUTPUT) {
            add_region(stage, bench->data[i], tensor_bytes(tensor), "changed its input",
                       tensor->name);
        } else if (with_reference) {
            int64_t span = layout_span(&tensor->layout);
            stage->reference.values[i] = allocate(stage, span * (int64_t)sizeof(double));
            stage->reference.scales[i] = allocate(stage, span * (int64_t)sizeof(double));
            if (!stage->reference.values[i] || !stage->reference.scales[i])
                return false;
        }
    }
    bench->workspace = allocate_guarded(stage, "the workspace", bench->workspace_bytes, 0);
    return bench->workspace != NULL;
}

/* The shape, or else the largest of the main sizes. */
static const char *largest_field(const struct problem *problem) {
    const char *key = "";
    int64_t largest = 1;
    for (const struct field *field = problem->operation->fields; field->key; field++) {
        if (field->kind == FIELD_SHAPE)
            return field->key;
        const int64_t *size = (const void *)((const char *)problem + field->offset);
        if (field->kind == FIELD_INTEGER && !field->label && *size >= largest &&
            (field->main || *size / largest > largest)) {
            largest = *size;
            key = field->key;
        }
    }
    return key;
}

static bool check_work(const struct bench *bench, struct error *error) {
    struct maths maths;
    bench->problem->operation->maths(bench->problem, &maths);
    double terms = (double)maths.passes[0].elements * (double)maths.passes[0].terms;
    if (terms <= bench->device->most_terms)
        return true;
    return error_in_field(error, largest_field(bench->problem),
                          "too much work for %s: %.2g terms, and the limit is %.2g",
                          bench->device->info.name, terms, bench->device->most_terms);
}

bool stage_open(struct stage *stage, bool with_reference, struct error *error) {
    struct bench *bench = &stage->bench;
    problem_tensors(bench->problem, (enum data_kind)bench->settings->fill, bench->tensors);
    bench->workspace_bytes = bench->settings->workspace_mib << 20;
    int64_t operands = 0, reference = 0;
    for (int i = 0; i < MAX_TENSORS; i++) {
        struct tensor *tensor = &bench->tensors[i];
        tensor->fill.seed = hash_bytes((uint64_t)bench->settings->seed, &i, sizeof i);
        operands += tensor_bytes(tensor);
        if (tensor->role == TENSOR_OUTPUT && with_reference)
            reference += layout_span(&tensor->layout) * REFERENCE_BYTES;
    }
    int64_t needed = operands + reference + bench->workspace_bytes;
    int64_t available = bench->device->ops->free_bytes(bench->device);
    if (needed <= available && !check_work(bench, error))
        return false;
    if (needed <= available && allocate_all(stage, with_reference))
        return true;
    return error_in_field(
        error, bench->workspace_bytes > needed / 2 ? "workspace" : largest_field(bench->problem),
        "the problem needs %s of device memory (operands %s, reference %s, workspace %s), and %s "
        "is free",
        text_bytes((double)needed).text, text_bytes((double)operands).text,
        text_bytes((double)reference).text, text_bytes((double)bench->workspace_bytes).text,
        text_bytes((double)available).text);
}

void stage_fill(struct stage *stage) {
    struct bench *bench = &stage->bench;
    struct device *device = bench->device;
    /* Inputs are poisoned too, so that reading a gap or a guard band spoils the answer. */
    for (int i = 0; i < stage->region_count; i++)
        device->ops->set(device, (void *)stage->regions[i].start, POISON_NAN,
                         stage->regions[i].bytes);
    for (int i = 0; i < MAX_TENSORS; i++) {
        const struct tensor *tensor = &bench->tensors[i];
        struct source *source = &stage->on_host[i];
        if (tensor->role != TENSOR_INPUT && tensor->role != TENSOR_PRIOR)
            continue;
        *source = (struct source){source->data, tensor->dtype, tensor->fill};
        if (source->data) {
            device->ops->copy(device, bench->data[i], source->data, tensor_bytes(tensor));
            continue;
        }
        if (tensor->zero_padded)
            device->ops->set(device, bench->data[i], 0, tensor_bytes(tensor));
        device->ops->fill(device, tensor, bench->data[i]);
    }
    device->ops->digest(device, stage->regions, stage->region_count, stage->digests);
}

bool stage_compute_reference(struct stage *stage, struct error *error) {
    struct bench *bench = &stage->bench;
    struct device *device = bench->device;
    for (int i = 0; i < MAX_TENSORS; i++)
        if (stage->reference.scales[i])
            device->ops->set(device, stage->reference.scales[i], POISON_NAN,
                             layout_span(&bench->tensors[i].layout) * (int64_t)sizeof(double));
    return device->ops->reference(bench, stage->on_host, &stage->reference, error);
}

void stage_restore_priors(const struct stage *stage) {
    const struct bench *bench = &stage->bench;
    for (int i = 0; i + 1 < MAX_TENSORS; i++)
        if (bench->tensors[i].role == TENSOR_PRIOR)
            bench->device->ops->copy(bench->device, bench->data[i + 1], bench->data[i],
                                     tensor_bytes(&bench->tensors[i]));
}

void stage_poison(const struct stage *stage, int poison, int64_t workspace_bytes) {
    const struct bench *bench = &stage->bench;
    struct device *device = bench->device;
    for (int i = 0; i < MAX_TENSORS; i++)
        if (bench->tensors[i].role == TENSOR_OUTPUT)
            device->ops->set(device, bench->data[i], poison, tensor_bytes(&bench->tensors[i]));
    device->ops->set(device, bench->workspace, poison,
                     LESSER(workspace_bytes, bench->workspace_bytes));
    stage_restore_priors(stage);
}

const char *stage_find_damage(const struct stage *stage) {
    struct device *device = stage->bench.device;
    uint64_t digests[MAX_REGIONS];
    device->ops->digest(device, stage->regions, stage->region_count, digests);
    for (int i = 0; i < stage->region_count; i++)
        if (digests[i] != stage->digests[i])
            return stage->region_names[i];
    return NULL;
}

void stage_close(struct stage *stage) {
    struct device *device = stage->bench.device;
    while (stage->block_count)
        device->ops->release(device, stage->blocks[--stage->block_count]);
    for (int i = 0; i < MAX_TENSORS; i++) {
        free((void *)stage->on_host[i].data);
        stage->on_host[i].data = NULL;
    }
}
