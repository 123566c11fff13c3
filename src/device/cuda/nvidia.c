/* Finds and opens NVIDIA GPUs. */
#include <cupti_version.h>
#include <nvrtc.h>

#include "base/integer.h"
#include "device/cuda/cublas_loader.h"
#include "device/cuda/support.h"
#include "device/devices.h"
#include "trace/tracer.h"

enum { EVICTED_L2S = 4, LEAST_SCRATCH_BYTES = 32 << 20 };

static void format_version(char *out, size_t size, int version) {
    text_format(out, size, "%d.%d", version / 1000, version % 1000 / 10);
}

static void set_versions(struct device_info *info) {
    int version = 0, major = 0, minor = 0;
    cudaDriverGetVersion(&version);
    format_version(info->driver, sizeof info->driver, version);
    cudaRuntimeGetVersion(&version);
    format_version(info->runtime, sizeof info->runtime, version);
    nvrtcVersion(&major, &minor);
    TEXT_FORMAT(info->nvrtc, "%d.%d", major, minor);
}

static struct device_info describe(int number, const struct cudaDeviceProp *properties) {
    struct device_info info = {
        .kind = "cuda",
        .number = number,
        .arch = 10 * properties->major + properties->minor,
        .sm_count = properties->multiProcessorCount,
        .memory_bytes = (int64_t)properties->totalGlobalMem,
        .l2_bytes = properties->l2CacheSize,
        .threads_per_sm = properties->maxThreadsPerMultiProcessor,
        .shared_bytes = (int64_t)properties->sharedMemPerBlockOptin,
    };
    TEXT_COPY(info.name, properties->name);
    SCOPED(strbuf) uuid = {0};
    for (int i = 0; i < 16; i++)
        strbuf_printf(&uuid, "%s%02x",
                      i == 0                            ? "GPU-"
                      : i >= 4 && i <= 10 && i % 2 == 0 ? "-"
                                                        : "",
                      (unsigned char)properties->uuid.bytes[i]);
    TEXT_COPY(info.uuid, strbuf_text(&uuid));
    set_versions(&info);
    TEXT_COPY(info.cublas, loader_version().text);
    return info;
}

void gpus_describe_toolkit(struct strbuf *out) {
    struct device_info info = {0};
    uint32_t cupti = 0;
    set_versions(&info);
    cuptiGetVersion(&cupti);
    strbuf_printf(out, "CUDA runtime %s\nNVRTC %s\nCUPTI API %u\n", info.runtime, info.nvrtc,
                  cupti);
}

bool gpus_list(struct device_infos *found, struct error *error) {
    int count = 0, driver = 0;
    cudaError_t result = cudaGetDeviceCount(&count);
    cudaDriverGetVersion(&driver);
    if (!driver || result == cudaErrorStubLibrary)
        return error_set(error, "no NVIDIA driver is installed");
    if (result == cudaErrorInsufficientDriver)
        return error_set(error, "the NVIDIA driver is for CUDA %d.%d, and this build needs %d",
                         driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000);
    for (int i = 0; result == cudaSuccess && i < count; i++) {
        struct cudaDeviceProp properties;
        result = cudaGetDeviceProperties(&properties, i);
        if (result == cudaSuccess)
            VEC_PUSH(found, describe(i, &properties));
    }
    return (result == cudaSuccess && count) ||
           error_set(error, "%s", cudaGetErrorString(result ? result : cudaErrorNoDevice));
}

static bool finish(struct device *device, struct error *error) {
    struct gpu *gpu = gpu_of(device);
    cudaError_t result = cudaDeviceSynchronize(); /* a call may have left work on other streams */
    cudaGetLastError();
    /* An error that is still there after it has been read stays for the life of the process. */
    if (result != cudaSuccess) {
        device->lost = cudaDeviceSynchronize() != cudaSuccess;
        error_set(&gpu->failure, "%s", cudaGetErrorString(result));
    }
    if (!gpu->failure.text[0])
        return true;
    *error = gpu->failure;
    gpu->failure.text[0] = '\0';
    return false;
}

static int64_t free_bytes(struct device *device) {
    size_t available = 0, total = 0;
    GPU_CHECK(gpu_of(device), cudaMemGetInfo, &available, &total);
    return (int64_t)available;
}

static void *allocate(struct device *device, int64_t bytes) {
    (void)device;
    void *memory;
    if (cudaMalloc(&memory, (size_t)bytes) == cudaSuccess)
        return memory;
    cudaGetLastError();
    return NULL;
}

static void release(struct device *device, void *memory) {
    GPU_CHECK(gpu_of(device), cudaFree, memory);
}

static void set(struct device *device, void *memory, int byte, int64_t bytes) {
    struct gpu *gpu = gpu_of(device);
    if (bytes)
        GPU_CHECK(gpu, cudaMemsetAsync, memory, byte, (size_t)bytes, gpu->stream);
}

/* Host memory here is never pinned, and a copy from or to such memory is done with it on return. */
static void copy(struct device *device, void *to, const void *from, int64_t bytes) {
    struct gpu *gpu = gpu_of(device);
    GPU_CHECK(gpu, cudaMemcpyAsync, to, from, (size_t)bytes, cudaMemcpyDefault, gpu->stream);
}

/* The process is about to end, which frees the rest. */
static void close_gpu(struct device *device) {
    tracer_stop();
    jit_close(gpu_of(device)->jit);
}

static const struct device_ops gpu_ops = {
    .close = close_gpu,
    .providers = gpu_providers,
    .recipes = &gpu_recipe_ops,
    .free_bytes = free_bytes,
    .allocate = allocate,
    .release = release,
    .set = set,
    .copy = copy,
    .fill = support_fill,
    .reference = reference_compute,
    .compare = support_compare,
    .digest = support_digest,
    .begin_timing = timer_begin_timing,
    .end_timing = timer_end_timing,
    .collect = timer_collect,
    .count = counting_collect,
    .check_metrics = counting_check_metrics,
    .is_shared = support_is_shared,
    .finish = finish,
};

static bool start_gpu(struct gpu *gpu, int number) {
    return GPU_CHECK(gpu, cudaSetDevice, number) &&
           GPU_CHECK(gpu, cudaStreamCreateWithFlags, &gpu->stream, cudaStreamNonBlocking) &&
           GPU_CHECK(gpu, cudaMalloc, &gpu->scratch, (size_t)gpu->scratch_bytes) &&
           GPU_CHECK(gpu, cudaMemsetAsync, gpu->scratch, 0, (size_t)gpu->scratch_bytes,
                     gpu->stream);
}

static int attribute_of(const struct device_info *info, enum cudaDeviceAttr attribute) {
    int value = 0;
    cudaDeviceGetAttribute(&value, attribute, (int)info->number);
    return value;
}

static struct sm_limits limits_of(const struct device_info *info) {
    return (struct sm_limits){(int)info->threads_per_sm,
                              attribute_of(info, cudaDevAttrMaxBlocksPerMultiprocessor),
                              attribute_of(info, cudaDevAttrMaxRegistersPerMultiprocessor),
                              attribute_of(info, cudaDevAttrMaxSharedMemoryPerMultiprocessor),
                              attribute_of(info, cudaDevAttrReservedSharedMemoryPerBlock)};
}

static void note_missing_cublas(struct device *device) {
    struct error error;
    if (loader_open(&error))
        return;
    SCOPED_PTR char *notice = xasprintf("%s; GEMMs are raced without it%s%s", error.text,
                                        *device->notice ? "; " : "", device->notice);
    TEXT_COPY(device->notice, notice);
}

struct device *gpus_open(const struct device_info *info, const struct settings *settings,
                         struct error *error) {
    struct gpu *gpu = xcalloc(1, sizeof *gpu);
    gpu->sm_count = (int)info->sm_count;
    gpu->scratch_bytes = GREATER(EVICTED_L2S * info->l2_bytes, LEAST_SCRATCH_BYTES);
    gpu->jit = jit_open((int)info->arch);
    support_request(gpu); /* compiles while the context is made */

    struct device *device = xcalloc(1, sizeof *device);
    *device = (struct device){&gpu_ops,
                              gpu,
                              *info,
                              .can_hang = true,
                              .most_terms = 1e15,
                              .quick_terms = 0x1p26,
                              .peak_size = 4096,
                              .sm = limits_of(info)};
    if (start_gpu(gpu, (int)info->number) && support_load(gpu, &gpu->failure))
        timer_open(device, settings->timer == TIMER_EVENTS);
    note_missing_cublas(device);
    return finish(device, error) ? device : NULL;
}
