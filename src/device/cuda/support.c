#include "device/cuda/support.h"

#include "base/integer.h"
#include "device/cuda/module.h"
#include "device/cuda/support/arguments.h"
#include "runtime/run.h"

static void request_module(struct gpu *gpu, const struct operation *operation) {
    SCOPED_PTR char *source = builtin_support_source(operation);
    VEC_PUSH(&gpu->support, module_request(gpu, source, NULL));
}

void support_request(struct gpu *gpu) {
    request_module(gpu, NULL);
    for (size_t i = 0; operations[i]; i++)
        request_module(gpu, operations[i]);
}

bool support_load(struct gpu *gpu, struct error *error) {
    return module_kernel(gpu, gpu->support.items[0], "kr_fill", error) &&
           GPU_CHECK(gpu, cudaMalloc, &gpu->results,
                     GREATER(sizeof(struct comparison), DIGEST_REGIONS * sizeof(uint64_t)));
}

void support_launch(struct gpu *gpu, const struct operation *operation, const char *name,
                    unsigned blocks_x, unsigned blocks_y, void **arguments) {
    size_t index = 0;
    while (operation && operations[index++] != operation)
        continue;
    struct error error;
    struct runtime_geometry geometry = {{blocks_x, blocks_y, 1}, {SUPPORT_BLOCK, 1, 1}};
    cudaKernel_t kernel = module_kernel(gpu, gpu->support.items[index], name, &error);
    if (kernel)
        gpu_check(gpu,
                  runtime_launch(runtime_linked_cuda(), kernel, &geometry, arguments, gpu->stream),
                  name);
    else if (!gpu->failure.text[0])
        gpu->failure = error;
}

unsigned support_blocks(const struct gpu *gpu, int64_t items) {
    return (unsigned)GREATER(LESSER(ceil_div(items, SUPPORT_BLOCK), 8 * gpu->sm_count), 1);
}

void support_fill(struct device *device, const struct tensor *tensor, void *data) {
    struct gpu *gpu = gpu_of(device);
    struct layout layout = layout_in_storage_order(&tensor->layout);
    void *arguments[] = {&data, (void *)&tensor->dtype, &layout, (void *)&tensor->fill};
    support_launch(gpu, NULL, "kr_fill", support_blocks(gpu, layout_elements(&layout)), 1,
                   arguments);
}

/* Runs a kernel that updates `result`, which makes a round trip to the device. */
static void run_for_result(struct device *device, const char *name, unsigned blocks_x,
                           unsigned blocks_y, const void *argument, void *result, size_t bytes) {
    struct gpu *gpu = gpu_of(device);
    void *arguments[] = {(void *)argument, &gpu->results};
    device->ops->copy(device, gpu->results, result, (int64_t)bytes);
    support_launch(gpu, NULL, name, blocks_x, blocks_y, arguments);
    device->ops->copy(device, result, gpu->results, (int64_t)bytes);
}

struct comparison support_compare(struct device *device, const struct answer *answer) {
    struct comparison sum = {.first_wrong = UINT64_MAX};
    run_for_result(device, "kr_compare", support_blocks(gpu_of(device), answer->span), 1, answer,
                   &sum, sizeof sum);
    return sum;
}

void support_digest(struct device *device, const struct region *regions, int count,
                    uint64_t *digests) {
    if (count > DIGEST_REGIONS) { /* more than one launch takes */
        support_digest(device, regions + DIGEST_REGIONS, count - DIGEST_REGIONS,
                       digests + DIGEST_REGIONS);
        count = DIGEST_REGIONS;
    }
    struct digest_arguments arguments = {0};
    int64_t longest = 0;
    for (int i = 0; i < count; i++) {
        arguments.start[i] = regions[i].start;
        arguments.bytes[i] = regions[i].bytes;
        longest = GREATER(longest, regions[i].bytes);
        digests[i] = 0;
    }
    run_for_result(device, "kr_digest", support_blocks(gpu_of(device), longest / 64),
                   (unsigned)count, &arguments, digests, (size_t)count * sizeof *digests);
}

/* One pause might be the timer being set, or a change of clocks. */
bool support_is_shared(struct device *device) {
    int enough = 2, pauses = 0;
    run_for_result(device, "kr_count_pauses", 1, 1, &enough, &pauses, sizeof pauses);
    return pauses >= enough;
}
