#include "preload/library/gpu.h"

#include "preload/library/process.h"

static const char *name_of(CUdevice device) {
    static struct {
        atomic_bool known;
        char text[sizeof((struct winner *)NULL)->gpu];
    } names[MAX_DEVICES];
    if (!names[device].known) {
        process_lock();
        if (!names[device].known)
            driver.cuDeviceGetName(names[device].text, sizeof names[0].text - 1, device);
        names[device].known = true;
        process_unlock();
    }
    return names[device].text;
}

/* The device's attribute shows the limits of MPS, and the context's resource a green context's. */
static int count_sms(CUdevice device, CUcontext context) {
    int count = 0;
    CUdevResource resource = {0};
    driver.cuDeviceGetAttribute(&count, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device);
    if (!driver.cuCtxGetDevResource ||
        driver.cuCtxGetDevResource(context, &resource, CU_DEV_RESOURCE_TYPE_SM))
        return count;
    return LESSER(count, (int)resource.sm.smCount);
}

/* 0 if the driver does not name the stream's context, as some do not for a green one. */
static int sms_of_stream(struct launch_site *site) {
    static _Thread_local struct {
        CUcontext context;
        unsigned long long id; /* a later context can have the same address */
        int count;
    } last;
    CUcontext context;
    if (driver.cuStreamGetCtx(site->stream, &context) || driver.cuCtxGetId(context, &site->context))
        return 0;
    if (context != last.context || site->context != last.id)
        last = (__typeof__(last)){context, site->context, count_sms(site->device, context)};
    return last.count;
}

bool gpu_find(struct launch_site *site, struct runtime_machine *machine) {
    if (!driver_open() || driver.cuCtxGetDevice(&site->device) ||
        (unsigned)site->device >= MAX_DEVICES)
        return false;
    machine->gpu = name_of(site->device);
    machine->sm_count = sms_of_stream(site);
    return true;
}

bool launch_site_find(struct launch_site *site) {
    CUstreamCaptureStatus status;
    if (driver.capture_info(site->stream, &status, &site->capture, &site->graph, NULL, NULL))
        return false;
    site->is_captured = status == CU_STREAM_CAPTURE_STATUS_ACTIVE;
    return status != CU_STREAM_CAPTURE_STATUS_INVALIDATED;
}

/* The two interfaces number their errors and attributes alike. */
static cudaError_t launch(const cudaLaunchConfig_t *given, const void *kernel, void **arguments) {
    _Static_assert(sizeof(cudaLaunchAttribute) == sizeof(CUlaunchAttribute), "they are one layout");
    CUlaunchConfig config = {given->gridDim.x,
                             given->gridDim.y,
                             given->gridDim.z,
                             given->blockDim.x,
                             given->blockDim.y,
                             given->blockDim.z,
                             (unsigned)given->dynamicSmemBytes,
                             given->stream,
                             (CUlaunchAttribute *)given->attrs,
                             given->numAttrs};
    return (cudaError_t)driver.cuLaunchKernelEx(&config, (CUfunction)kernel, arguments, NULL);
}

static cudaError_t set_attribute(const void *kernel, enum cudaFuncAttribute attribute, int value) {
    CUdevice device;
    CUresult result = driver.cuCtxGetDevice(&device);
    if (result == CUDA_SUCCESS)
        result = driver.cuKernelSetAttribute((CUfunction_attribute)attribute, value,
                                             (CUkernel)kernel, device);
    return (cudaError_t)result;
}

static cudaError_t fill(void *memory, int byte, size_t bytes, cudaStream_t stream) {
    return (cudaError_t)driver.cuMemsetD8Async((uintptr_t)memory, (unsigned char)byte, bytes,
                                               stream);
}

static cudaError_t encode_map(const struct runtime_map_request *request,
                              struct runtime_encoded_map *map) {
    runtime_map_encoder *encoder = (runtime_map_encoder *)driver.cuTensorMapEncodeTiled;
    return encoder ? (cudaError_t)runtime_map_encode(encoder, request, map)
                   : cudaErrorCallRequiresNewerDriver;
}

const struct runtime_cuda gpu_over_driver = {launch, set_attribute, fill, encode_map};
