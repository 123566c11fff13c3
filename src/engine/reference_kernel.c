#include "engine/reference_kernel.h"

#include "base/clock.h"
#include "base/integer.h"
#include "engine/candidate_run.h"

#define REFERENCE_PREFIX "reference:"
#define UNWRITTEN_FROM 1e286 /* POISON_LARGE makes 6.5e286 of a double */

struct reference_kernel {
    struct problem_run *run;
    const struct provider *provider;
    struct problem problem;
    struct workload workload; /* whose outputs are the reference's values */
    void *state;              /* the provider's */
    struct candidate candidate;
    struct loaded_recipe *loaded;
    struct row row; /* that reports a crash */
    struct error failure;
};

static const struct provider *find_provider(const struct problem_run *run, const char *name) {
    const struct providers *providers = &run->session->providers;
    for (size_t i = 0; i < providers->count; i++)
        if (providers->items[i].is_reference && !strcmp(providers->items[i].operation->name, name))
            return &providers->items[i];
    return NULL;
}

bool reference_kernel_check_available(const struct problem_run *run, struct error *error) {
    const struct operation *operation = run->task->problem.operation;
    if (!operation->declaration)
        return true;
    if (device_is_cpu(&run->device->info))
        return error_in_field(
            error, "device",
            "%s is defined by a kernel, so it needs a GPU, and the device is the CPU",
            operation->name);
    const struct provider *provider = find_provider(run, operation->name);
    if (!provider)
        return error_set(error, "%s needs the file that declares it; name that with --kernel",
                         operation->name);
    return provider->operation == operation ||
           error_set(error,
                     "%s has changed since this problem was made: it defines %s as %s, not %s",
                     provider->user_file->path, operation->name, provider->operation->definition,
                     operation->definition);
}

/* Infinite or NaN values do not count. */
static double largest_magnitude(const struct reference_kernel *kernel, int slot) {
    const struct reference *reference = &kernel->run->operands.reference;
    struct device *device = kernel->workload.device;
    struct answer itself = {reference->values[slot], reference->values[slot],
                            reference->scales[slot],
                            layout_span(&kernel->workload.tensors[slot].layout), DTYPE_F64};
    device->ops->set(device, reference->scales[slot], 0, itself.span * (int64_t)sizeof(double));
    return device->ops->compare(device, &itself).largest_value;
}

static bool explain_unwritten(const struct reference_kernel *kernel, int slot,
                              struct error *error) {
    enum { PIECE = 1 << 16 };
    const struct tensor *tensor = &kernel->workload.tensors[slot];
    struct device *device = kernel->workload.device;
    SCOPED_PTR double *values = xcalloc(PIECE, sizeof *values);
    SCOPED(strbuf) place = {0};
    int64_t span = layout_span(&tensor->layout);
    for (int64_t at = 0; at < span && !place.length; at += PIECE) {
        int64_t count = LESSER(span - at, PIECE);
        device->ops->copy(device, values, (const double *)kernel->workload.data[slot] + at,
                          count * (int64_t)sizeof *values);
        for (int64_t i = 0; i < count && !place.length; i++)
            if (isfinite(values[i]) && fabs(values[i]) >= UNWRITTEN_FROM)
                tensor_format_position(tensor, at + i, &place);
    }
    return error_set(error,
                     "did not write %s%s; it must write every element, through a pointer to "
                     "kr_%s_t, which is double in the reference",
                     tensor->name, strbuf_text(&place), tensor->name);
}

/* A value that the output's own type cannot hold must not loosen the bound on the others. */
static void set_scales(const struct reference_kernel *kernel, int slot, double largest) {
    struct device *device = kernel->workload.device;
    double scale = fmin(largest, dtype_largest(kernel->run->operands.workload.tensors[slot].dtype));
    struct tensor scales = kernel->workload.tensors[slot];
    scales.fill = (struct fill){FILL_CONSTANT, .sign = 1, .amplitude = scale};
    device->ops->fill(device, &scales, kernel->run->operands.reference.scales[slot]);
}

static bool call(struct reference_kernel *kernel, struct error *error) {
    struct problem_run *run = kernel->run;
    const struct provider_ops *ops = kernel->provider->ops;
    if (!problem_run_finish(run, error))
        return false;
    problem_run_suspect(run, &kernel->row, true, candidate_deadline_s(run, true));
    bool ok =
        (!ops->enqueue || ops->enqueue(kernel->state, &kernel->candidate, error) == READY) &&
        (!kernel->loaded || run->device->ops->recipes->enqueue(kernel->loaded, error) == READY);
    ok = problem_run_finish(run, error) && ok;
    problem_run_clear_suspect(run);
    if (!ok)
        return error_set(error, "cannot be launched: %s", error->text);
    const char *damage = operands_find_damage(&run->operands);
    if (!damage && kernel->loaded)
        damage = run->device->ops->recipes->find_damage(kernel->loaded);
    return !damage || problem_run_abandoned(run) || error_set(error, "%s", damage);
}

static bool try_input(struct reference_kernel *kernel, struct error *error) {
    const struct workload *workload = &kernel->workload;
    for (int i = 0; i < MAX_TENSORS; i++)
        if (workload->tensors[i].role == TENSOR_OUTPUT)
            workload->device->ops->set(workload->device, workload->data[i], POISON_LARGE,
                                       tensor_bytes(&workload->tensors[i]));
    if (!call(kernel, error))
        return false;
    for (int i = 0; i < MAX_TENSORS; i++) {
        if (workload->tensors[i].role != TENSOR_OUTPUT)
            continue;
        double largest = largest_magnitude(kernel, i);
        if (largest >= UNWRITTEN_FROM && !problem_run_abandoned(kernel->run))
            return explain_unwritten(kernel, i, error);
        set_scales(kernel, i, largest);
    }
    return true;
}

static bool compute(struct reference_kernel *kernel, struct error *error) {
    struct checked_operands *operands = &kernel->run->operands;
    if (!operands->reference_has_failed && !try_input(kernel, error)) {
        operands->reference_has_failed = true;
        error_set(&kernel->failure, "the reference kernel %s", error->text);
        if (operands->is_designed)
            error_prefix(&kernel->failure, "with %s", data_description(operands->data));
        error_prefix(&kernel->failure, "%s", kernel->row.kernel_path);
    }
    return reference_kernel_check_success(kernel->run, error);
}

/* The many sizes of a span share one compilation, if the file can take a capacity that the task's
 * candidates have. */
static bool prepare_config(struct reference_kernel *kernel, const char *config,
                           struct error *error) {
    const struct provider_ops *ops = kernel->provider->ops;
    const struct task *task = kernel->run->task;
    for (size_t i = 0; task->depth != DEPTH_RANKING && i < task->candidates.count; i++) {
        const char *named = task->candidates.items[i];
        SCOPED_PTR char *whole = xasprintf("%s%s", config, named + capacity_start(named));
        if (named[capacity_start(named)] &&
            ops->prepare(kernel->state, whole, &kernel->candidate, error) == READY)
            return true;
    }
    return ops->prepare(kernel->state, config, &kernel->candidate, error) == READY;
}

/* It is the file's baseline: its first configuration. */
static bool prepare(struct reference_kernel *kernel, struct error *error) {
    const struct provider_ops *ops = kernel->provider->ops;
    const struct recipe_ops *recipes = kernel->workload.device->ops->recipes;
    SCOPED(strmap) seen = {0};
    struct proposals proposals = {.seen = &seen};
    double compile_ms;
    if (!(kernel->state = ops->open(kernel->provider, &kernel->workload, error)))
        return false;
    ops->propose(kernel->state, &proposals);
    SCOPED(strings) configs = proposals.configs;
    return prepare_config(kernel, configs.items[0], error) &&
           (!kernel->candidate.recipe.steps.count ||
            recipes->load(&kernel->workload, &kernel->candidate.recipe, &kernel->loaded,
                          &compile_ms, error) == READY);
}

static bool check_crashes(const struct reference_kernel *kernel, struct error *error) {
    const struct rows *crashed = &kernel->run->task->crashed;
    for (size_t i = 0; i < crashed->count; i++)
        if (!strcmp(crashed->items[i].candidate, kernel->row.candidate)) {
            problem_run_emit_row(kernel->run, &crashed->items[i], true);
            return error_set(error, "%s: the reference kernel crashed: %s", kernel->row.kernel_path,
                             crashed->items[i].reason ? crashed->items[i].reason
                                                      : "no reason given");
        }
    return true;
}

bool reference_kernel_open(struct problem_run *run, struct error *error) {
    struct checked_operands *operands = &run->operands;
    const struct operation *operation = run->task->problem.operation;
    if (!operation->declaration || !run->checks)
        return true;
    struct reference_kernel *kernel = operands->reference_kernel = xcalloc(1, sizeof *kernel);
    *kernel = (struct reference_kernel){run, find_provider(run, operation->name),
                                        run->task->problem, operands->workload};
    operands->compute_reference = compute;
    operation->as_reference(&kernel->problem);
    kernel->workload.problem = &kernel->problem;
    kernel->workload.capacity = (struct capacity){0};
    kernel->workload.named = NULL;
    problem_tensors(&kernel->problem, DATA_RANDOM, kernel->workload.tensors);
    for (int i = 0; i < MAX_TENSORS; i++)
        if (kernel->workload.tensors[i].role == TENSOR_OUTPUT)
            kernel->workload.data[i] = operands->reference.values[i];
    SCOPED_PTR char *name = xasprintf(REFERENCE_PREFIX "%s", operation->name);
    kernel->row = row_new(name);
    kernel->row.kernel_path = xstrdup(kernel->provider->user_file->path);
    if (!check_crashes(kernel, error))
        return false;
    double start_s = clock_now_s();
    problem_run_compiling(run, kernel->provider);
    bool ok = prepare(kernel, error);
    problem_run_excuse(run, clock_now_s() - start_s);
    return ok || error_prefix(error, "the reference kernel of %s", operation->name);
}

bool reference_kernel_check_success(const struct problem_run *run, struct error *error) {
    return !run->operands.reference_has_failed ||
           error_set(error, "%s", run->operands.reference_kernel->failure.text);
}

void reference_kernel_close(struct problem_run *run) {
    struct reference_kernel *kernel = run->operands.reference_kernel;
    if (!kernel)
        return;
    if (kernel->loaded)
        run->device->ops->recipes->unload(kernel->loaded);
    if (kernel->candidate.state)
        kernel->provider->ops->release(kernel->candidate.state);
    if (kernel->state)
        kernel->provider->ops->close(kernel->state);
    recipe_free(&kernel->candidate.recipe);
    row_free(&kernel->row);
    free(kernel);
    run->operands.reference_kernel = NULL;
}
