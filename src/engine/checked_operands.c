#include "engine/checked_operands.h"

#include "base/integer.h"
#include "base/random.h"

enum { REFERENCE_BYTES = 2 * sizeof(double) }; /* for each value of the reference */

enum { WIDEST_CPU_BAND = 1024 };
enum { TILED_SPEEDUP = 20 }; /* of a whole reference over a sample, for each term */

static void *allocate(struct checked_operands *operands, int64_t bytes) {
    struct device *device = operands->workload.device;
    void *block = device->ops->allocate(device, GREATER(bytes, 1));
    if (block)
        operands->blocks[operands->block_count++] = block;
    return block;
}

static void add_region(struct checked_operands *operands, const void *start, int64_t bytes,
                       const char *deed, const char *name) {
    TEXT_FORMAT(operands->region_names[operands->region_count], "%s %s", deed, name);
    operands->regions[operands->region_count++] = (struct region){start, bytes};
}

/* The CPU runs only kernrank's own loops, and would spend a small problem's time on wide bands. */
static int64_t band_bytes(const struct workload *workload) {
    int64_t wanted = workload->settings->guard_bytes;
    return workload->device->no_workspace ? LESSER(wanted, WIDEST_CPU_BAND) : wanted;
}

static void *allocate_guarded(struct checked_operands *operands, const char *name, int64_t bytes,
                              int misalignment) {
    int64_t after = band_bytes(&operands->workload), before = round_up(after, 256) + misalignment;
    char *block = allocate(operands, before + bytes + after);
    if (!block)
        return NULL;
    operands->region_is_guard[operands->region_count] = true;
    operands->region_is_guard[operands->region_count + 1] = true;
    add_region(operands, block, before, "wrote before the start of", name);
    add_region(operands, block + before + bytes, after, "wrote past the end of", name);
    return block + before;
}

/* How many values the reference holds in the slot: an output's, or an intermediate's. */
static int64_t reference_span(const struct workload *workload, const struct maths *maths,
                              int slot) {
    const struct tensor *tensor = &workload->tensors[slot];
    return tensor->role == TENSOR_OUTPUT ? layout_span(&tensor->layout)
                                         : maths->intermediates[slot];
}

static bool allocate_tensor(struct checked_operands *operands, int slot) {
    const struct tensor *tensor = &operands->workload.tensors[slot];
    void *data = operands->workload.data[slot] =
        allocate_guarded(operands, tensor->name, tensor_bytes(tensor), tensor->alignment);
    if (data && tensor->role != TENSOR_OUTPUT)
        add_region(operands, data, tensor_bytes(tensor), "changed its input", tensor->name);
    return data != NULL;
}

static bool allocate_all(struct checked_operands *operands, const struct maths *maths,
                         bool with_reference) {
    struct workload *workload = &operands->workload;
    for (int i = 0; i < MAX_TENSORS; i++) {
        if (workload->tensors[i].role != TENSOR_ABSENT && !allocate_tensor(operands, i))
            return false;
        int64_t span = with_reference ? reference_span(workload, maths, i) : 0;
        if (!span)
            continue;
        operands->reference.values[i] = allocate(operands, span * (int64_t)sizeof(double));
        operands->reference.scales[i] = allocate(operands, span * (int64_t)sizeof(double));
        if (!operands->reference.values[i] || !operands->reference.scales[i])
            return false;
    }
    if (workload->device->no_workspace) /* the band that shows a write to it stays */
        workload->workspace_bytes = LESSER(workload->workspace_bytes, band_bytes(workload));
    workload->workspace = allocate_guarded(operands, "the workspace", workload->workspace_bytes, 0);
    return workload->workspace != NULL;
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

static bool check_work(const struct workload *workload, const struct maths *maths,
                       struct error *error) {
    double terms = (double)maths->passes[0].elements * (double)maths->passes[0].terms;
    if (terms <= workload->device->most_terms)
        return true;
    return error_in_field(error, largest_field(workload->problem),
                          "too much work for %s: %.2g terms, and the limit is %.2g",
                          workload->device->info.name, terms, workload->device->most_terms);
}

static void describe_tensors(struct checked_operands *operands, enum data_kind data, int draw,
                             bool is_designed) {
    /* A kernel that reads too far may pass over NaN, or over whatever loses its comparison. */
    static const int poisons[] = {POISON_NAN, POISON_LARGE, POISON_NEGATIVE};
    struct workload *workload = &operands->workload;
    operands->data = data;
    operands->draw = draw;
    operands->is_designed = is_designed;
    operands->poison = poisons[is_designed ? data % COUNT_OF(poisons) : 0];
    problem_tensors(workload->problem, data, workload->tensors);
    /* Each input has its extremes at other places; the changed one is a change of the random one.
     */
    uint64_t seed = (uint64_t)workload->settings->seed;
    if (is_designed && data != DATA_RANDOM && data != DATA_CHANGED)
        seed = hash_bytes(seed, (int[]){(int)data, draw}, 2 * sizeof(int));
    for (int i = 0; i < MAX_TENSORS; i++)
        workload->tensors[i].fill.seed = hash_bytes(seed, &i, sizeof i);
}

static double input_elements(const struct workload *workload) {
    double elements = 0;
    for (int i = 0; i < MAX_TENSORS; i++)
        if (workload->tensors[i].role == TENSOR_INPUT)
            elements += (double)layout_elements(&workload->tensors[i].layout);
    return elements;
}

static bool share_a_factor(int64_t a, int64_t b) {
    return b ? share_a_factor(b, a % b) : a > 1;
}

/* A reference that would take far longer than reading the inputs, as a GEMM's does, is sampled.
 * The step has no factor in common with the sizes, so that it meets every row and column. */
static int64_t choose_sample_step(const struct workload *workload, const struct maths *maths) {
    const struct pass *pass = &maths->passes[0];
    double affordable = fmax(workload->device->quick_terms, input_elements(workload));
    int64_t step = (int64_t)ceil((double)pass->elements * (double)pass->terms / affordable);
    while (share_a_factor(pass->elements, step))
        step++;
    return maths->pass_count == 1 && step < pass->elements ? step : 1;
}

bool operands_open(struct checked_operands *operands, bool with_reference, struct error *error) {
    struct workload *workload = &operands->workload;
    describe_tensors(operands, (enum data_kind)workload->settings->fill, 0, false);
    workload->workspace_bytes = workload->settings->workspace_mib << 20;
    struct maths maths;
    workload->problem->operation->maths(workload->problem, &maths);
    int64_t tensors = 0, reference = 0;
    for (int i = 0; i < MAX_TENSORS; i++) {
        tensors += tensor_bytes(&workload->tensors[i]);
        reference += with_reference ? reference_span(workload, &maths, i) * REFERENCE_BYTES : 0;
    }
    int64_t needed = tensors + reference + workload->workspace_bytes;
    int64_t available = workload->device->ops->free_bytes(workload->device);
    if (needed <= available && !check_work(workload, &maths, error))
        return false;
    if (needed <= available && allocate_all(operands, &maths, with_reference)) {
        operands->sample_step = choose_sample_step(workload, &maths);
        return true;
    }
    return error_in_field(
        error,
        workload->workspace_bytes > needed / 2 ? "workspace" : largest_field(workload->problem),
        "the problem needs %s of device memory (operands %s, reference %s, workspace %s), and %s "
        "is free",
        text_bytes((double)needed).text, text_bytes((double)tensors).text,
        text_bytes((double)reference).text, text_bytes((double)workload->workspace_bytes).text,
        text_bytes((double)available).text);
}

static const void *write_on_host(struct checked_operands *operands, int slot) {
    struct workload *workload = &operands->workload;
    const void **of_main = &operands->on_host[slot].data;
    size_t bytes = (size_t)tensor_bytes(&workload->tensors[slot]);
    if (!workload->written[slot])
        workload->written[slot] = xcalloc(bytes, 1);
    if (!operands->is_designed && *of_main)
        return memcpy(workload->written[slot], *of_main, bytes);
    workload->tensors[slot].write(workload->problem, (int)operands->data, workload->written[slot]);
    if (!operands->is_designed)
        *of_main = xmemdup(workload->written[slot], bytes);
    return workload->written[slot];
}

static void fill_input(struct checked_operands *operands, int slot) {
    struct device *device = operands->workload.device;
    const struct tensor *tensor = &operands->workload.tensors[slot];
    void *data = operands->workload.data[slot];
    struct source *source = &operands->on_host[slot];
    if (!operands->is_designed)
        *source = (struct source){source->data, tensor->dtype, tensor->fill};
    if (tensor->write) {
        device->ops->copy(device, data, write_on_host(operands, slot), tensor_bytes(tensor));
        return;
    }
    if (!operands->is_designed && source->data) {
        device->ops->copy(device, data, source->data, tensor_bytes(tensor));
        return;
    }
    /* Gaps are poisoned too, so that reading one spoils the answer. */
    if (layout_elements(&tensor->layout) != layout_span(&tensor->layout))
        device->ops->set(device, data, tensor->zero_padded ? 0 : operands->poison,
                         tensor_bytes(tensor));
    device->ops->fill(device, tensor, data);
}

void operands_fill(struct checked_operands *operands) {
    struct device *device = operands->workload.device;
    for (int i = 0; i < operands->region_count; i++)
        if (operands->region_is_guard[i])
            device->ops->set(device, (void *)operands->regions[i].start, operands->poison,
                             operands->regions[i].bytes);
    for (int i = 0; i < MAX_TENSORS; i++)
        if (operands->workload.tensors[i].role == TENSOR_INPUT ||
            operands->workload.tensors[i].role == TENSOR_PRIOR)
            fill_input(operands, i);
    device->ops->digest(device, operands->regions, operands->region_count, operands->digests);
}

void operands_fill_designed(struct checked_operands *operands, enum data_kind data) {
    describe_tensors(operands, data, 0, true);
    operands_fill(operands);
}

static bool compute(struct checked_operands *operands, const struct source *on_host,
                    struct error *error) {
    const struct workload *workload = &operands->workload;
    return operands->reference_kernel
               ? operands->compute_reference(operands->reference_kernel, error)
               : workload->device->ops->reference(workload, on_host, &operands->reference, error);
}

/* The reference itself was checked on the main input. */
static void compute_sample(struct checked_operands *operands) {
    struct error ignored; /* the device keeps its failure */
    operands->reference.step = operands->sample_step;
    operands->reference.is_sample =
        (operands->is_designed || operands->main_is_sampled) && operands->sample_step > 1;
    compute(operands, NULL, &ignored);
}

void operands_use_designed(struct checked_operands *operands, enum data_kind data, int draw) {
    describe_tensors(operands, data, draw, true);
    operands_fill(operands);
    compute_sample(operands);
}

void operands_use_main(struct checked_operands *operands) {
    describe_tensors(operands, (enum data_kind)operands->workload.settings->fill, 0, false);
    operands_fill(operands);
    compute_sample(operands); /* the rest is still the main input's */
}

double operands_input_s(const struct checked_operands *operands) {
    return 1e-3 *
           (input_elements(&operands->workload) / operands->workload.device->quick_terms * 3 + 0.2);
}

void operands_stop_sampling(struct checked_operands *operands) {
    operands->sample_step = 1;
    if (operands->reference.is_sample)
        compute_sample(operands);
}

static bool outputs_are_dense(const struct workload *workload) {
    for (const struct tensor *tensor = workload->tensors; tensor < workload->tensors + MAX_TENSORS;
         tensor++)
        if (tensor->role == TENSOR_OUTPUT &&
            layout_elements(&tensor->layout) != layout_span(&tensor->layout))
            return false;
    return true;
}

/* A scale that is never stored marks a gap if it is NaN, and an element outside the sample if 0. */
bool operands_compute_reference(struct checked_operands *operands, bool may_sample,
                                struct error *error) {
    struct workload *workload = &operands->workload;
    struct device *device = workload->device;
    operands->main_is_sampled =
        may_sample && operands->sample_step > 1 && outputs_are_dense(workload);
    for (int i = 0; i < MAX_TENSORS; i++)
        if (operands->reference.scales[i] && workload->tensors[i].role == TENSOR_OUTPUT)
            device->ops->set(device, operands->reference.scales[i],
                             operands->main_is_sampled ? 0 : POISON_NAN,
                             layout_span(&workload->tensors[i].layout) * (int64_t)sizeof(double));
    operands->reference.step = operands->main_is_sampled ? operands->sample_step : 1;
    operands->reference.is_sample = operands->main_is_sampled;
    return compute(operands, operands->main_is_sampled ? NULL : operands->on_host, error);
}

void operands_complete_reference(struct checked_operands *operands) {
    struct error ignored; /* a wrong reference fails the candidates */
    if (operands->main_is_sampled)
        operands_compute_reference(operands, false, &ignored);
}

double operands_whole_reference_s(const struct checked_operands *operands) {
    const struct workload *workload = &operands->workload;
    return problem_flops(workload->problem) / 2 / workload->device->quick_terms * 1e-3 /
           TILED_SPEEDUP;
}

double operands_completing_s(const struct checked_operands *operands) {
    return operands->main_is_sampled ? operands_whole_reference_s(operands) : 0;
}

void operands_restore_priors(const struct checked_operands *operands) {
    const struct workload *workload = &operands->workload;
    for (int i = 0; i + 1 < MAX_TENSORS; i++)
        if (workload->tensors[i].role == TENSOR_PRIOR)
            workload->device->ops->copy(workload->device, workload->data[i + 1], workload->data[i],
                                        tensor_bytes(&workload->tensors[i]));
}

void operands_poison_outputs(const struct checked_operands *operands, int poison) {
    const struct workload *workload = &operands->workload;
    struct device *device = workload->device;
    for (int i = 0; i < MAX_TENSORS; i++)
        if (workload->tensors[i].role == TENSOR_OUTPUT)
            device->ops->set(device, workload->data[i], poison,
                             tensor_bytes(&workload->tensors[i]));
    operands_restore_priors(operands);
}

static int64_t workspace_guard_end(const struct workload *workload, int64_t workspace_bytes) {
    return LESSER(workspace_bytes + workload->settings->guard_bytes, workload->workspace_bytes);
}

void operands_poison(const struct checked_operands *operands, int poison, int64_t workspace_bytes) {
    const struct workload *workload = &operands->workload;
    workload->device->ops->set(workload->device, workload->workspace, poison,
                               workspace_guard_end(workload, workspace_bytes));
    operands_poison_outputs(operands, poison);
}

bool operands_workspace_sufficed(const struct checked_operands *operands, int poison,
                                 int64_t workspace_bytes) {
    const struct workload *workload = &operands->workload;
    return device_holds(workload->device, (char *)workload->workspace + workspace_bytes,
                        workspace_guard_end(workload, workspace_bytes) - workspace_bytes, poison);
}

const char *operands_find_damage(const struct checked_operands *operands) {
    struct device *device = operands->workload.device;
    uint64_t digests[MAX_REGIONS];
    device->ops->digest(device, operands->regions, operands->region_count, digests);
    for (int i = 0; i < operands->region_count; i++)
        if (digests[i] != operands->digests[i])
            return operands->region_names[i];
    return NULL;
}

void operands_close(struct checked_operands *operands) {
    struct device *device = operands->workload.device;
    while (operands->block_count)
        device->ops->release(device, operands->blocks[--operands->block_count]);
    for (int i = 0; i < MAX_TENSORS; i++) {
        free((void *)operands->on_host[i].data);
        free(operands->workload.written[i]);
        operands->on_host[i].data = operands->workload.written[i] = NULL;
    }
}
