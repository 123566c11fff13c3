/* Computes a problem's expected results on the GPU, and checks a few of them on the host. */
#include "base/integer.h"
#include "base/random.h"
#include "device/cuda/support.h"
#include "device/cuda/support/arguments.h"

enum {
    BUSY_THREADS = 1 << 18, /* enough to fill a GPU; their partials fit the scratch memory */
    MERGED_AT_ONCE = 64,
    SPOTS = 8,
    SPOT_TERMS = 1 << 18, /* what the host folds for one pass, a few milliseconds' work */
};

_Static_assert(
    MATHS_BYTES + sizeof(struct pass_arguments) + 2 * sizeof(int64_t) <= 4096,
    "a reference kernel's parameters must fit the 4 KiB that every GPU and driver allows");

struct computation {
    const struct workload *workload;
    bool checks; /* whether the host redoes some elements, from the next member */
    struct source on_host[MAX_TENSORS];
    struct maths maths;
    struct pass_arguments job;
};

static bool agree(double on_device, double on_host, double scale, struct error *error) {
    if (on_device == on_host || (isnan(on_device) && isnan(on_host)) ||
        fabs(on_device - on_host) <= 1e-10 * (fabs(on_host) + scale))
        return true;
    return error_set(
        error,
        "the GPU's reference gives %.17g where the host's gives %.17g, so nothing can be verified",
        on_device, on_host);
}

/* The first element, the last, and some between. */
static int64_t spot(const struct pass *pass, int number) {
    struct random random = {(uint64_t)number};
    return number == 0   ? pass->elements - 1
           : number == 1 ? 0
                         : (int64_t)random_below(&random, (size_t)pass->elements);
}

static bool check_elements(const struct computation *c, struct error *error) {
    const struct operation *operation = c->workload->problem->operation;
    struct device *device = c->workload->device;
    for (int i = 0; i < SPOTS && (i == 0 || (i + 1) * c->job.pass.terms <= SPOT_TERMS); i++) {
        struct stretch whole = {c->job.pass_number, spot(&c->job.pass, i), 0, 1};
        struct fold fold = operation->fold(&c->maths, c->on_host, whole);
        struct expected expected[MAX_EXPECTED];
        for (int j = operation->finish(&c->maths, c->on_host, whole, &fold, expected); j-- > 0;) {
            double found = 0;
            device->ops->copy(device, &found,
                              c->job.reference.values[expected[j].tensor] + expected[j].offset,
                              sizeof found);
            if (!agree(found, expected[j].value, expected[j].scale, error))
                return false;
        }
    }
    return true;
}

/* Where a whole element is too long for the host, it redoes some lanes' shares. */
static bool check_partials(const struct computation *c, struct error *error) {
    struct device *device = c->workload->device;
    for (int i = 0;
         i < SPOTS && (i == 0 || (i + 1) * c->job.pass.terms / c->job.lanes <= SPOT_TERMS); i++) {
        struct stretch share = {c->job.pass_number, spot(&c->job.pass, i),
                                (c->job.lanes - 1) * i / (SPOTS - 1), c->job.lanes};
        struct fold fold = c->workload->problem->operation->fold(&c->maths, c->on_host, share),
                    found = {0};
        device->ops->copy(device, &found,
                          c->job.partials + share.element * share.step + share.first, sizeof found);
        if (!agree(found.value, fold.value, sqrt(fold.squares), error))
            return false;
    }
    return true;
}

static bool run_pass(struct computation *c, struct error *error) {
    struct gpu *gpu = gpu_of(c->workload->device);
    const struct operation *operation = c->workload->problem->operation;
    const struct pass *pass = &c->job.pass;
    int64_t elements = reference_count(&c->job.reference, pass), before = 0, after = 0,
            tiles = c->job.reference.step > 1 ? 0 : c->maths.tiles;
    void *arguments[] = {c->maths.of, &c->job, &before, &after};
    if (tiles) {
        support_launch(gpu, operation, "kr_reference_tiles", (unsigned)LESSER(tiles, 1 << 20), 1,
                       arguments);
        return !c->checks || check_elements(c, error);
    }
    c->job.lanes = GREATER(LESSER(BUSY_THREADS / elements, pass->terms / 8), 1);
    support_launch(gpu, operation, "kr_reference_fold",
                   support_blocks(gpu, elements * c->job.lanes), 1, arguments);
    bool too_long = pass->terms > SPOT_TERMS && c->job.lanes > 1;
    if (c->checks && too_long && !check_partials(c, error))
        return false;
    for (before = c->job.lanes; before > 1; before = after) {
        after = ceil_div(before, MERGED_AT_ONCE);
        support_launch(gpu, operation, "kr_reference_merge", support_blocks(gpu, elements * after),
                       1, arguments);
    }
    return !c->checks || too_long || check_elements(c, error);
}

/* The host checks each pass on what the GPU's earlier passes left, which it has checked in turn. */
static void fetch_intermediates(const struct computation *c) {
    struct device *device = c->workload->device;
    for (int i = 0; c->checks && c->job.pass_number && i < MAX_TENSORS; i++)
        if (c->maths.intermediates[i])
            device->ops->copy(device, (void *)c->on_host[i].data, c->job.reference.values[i],
                              c->maths.intermediates[i] * (int64_t)sizeof(double));
}

bool reference_compute(const struct workload *workload, const struct source *on_host,
                       const struct reference *reference, struct error *error) {
    struct gpu *gpu = gpu_of(workload->device);
    struct computation c = {workload, on_host != NULL,
                            .job = {.reference = *reference, .partials = gpu->scratch}};
    workload_sources(workload, reference, c.job.inputs);
    workload->problem->operation->maths(workload->problem, &c.maths);
    for (int i = 0; on_host && i < MAX_TENSORS; i++)
        c.on_host[i] =
            c.maths.intermediates[i]
                ? (struct source){xcalloc((size_t)c.maths.intermediates[i], sizeof(double)),
                                  DTYPE_F64}
                : on_host[i];
    bool ok = true;
    for (c.job.pass_number = 0; ok && c.job.pass_number < c.maths.pass_count; c.job.pass_number++) {
        c.job.pass = c.maths.passes[c.job.pass_number];
        fetch_intermediates(&c);
        ok = run_pass(&c, error);
    }
    for (int i = 0; i < MAX_TENSORS; i++)
        if (c.maths.intermediates[i])
            free((void *)c.on_host[i].data);
    if (gpu->failure.text[0])
        *error = gpu->failure; /* the cause of any disagreement */
    return ok;
}
