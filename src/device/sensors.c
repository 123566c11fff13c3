#include "device/sensors.h"

#include <dlfcn.h>
#include <math.h>

#include "base/text.h"

/* NVML's header is not part of every toolkit, and these signatures have never changed. */
typedef struct nvml_device *nvml_device;
struct nvml_memory {
    unsigned long long total, free, used;
};
enum { NVML_SUCCESS = 0, NVML_INSUFFICIENT_SIZE = 7, NVML_CLOCK_SM = 1, NVML_CLOCK_MEMORY = 2 };

struct sensors {
    void *library;
    nvml_device device;
};

/* ISO C has no cast from dlsym's result to a function pointer, so this is POSIX's way. */
#define LOAD(sensors, function, name) (*(void **)&(function) = dlsym((sensors)->library, name))

struct sensors *sensors_open(const char *uuid) {
    struct sensors found = {*uuid ? dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_NODELETE) : NULL};
    int (*init)(void);
    int (*by_uuid)(const char *, nvml_device *);
    if (!found.library)
        return NULL;
    if (LOAD(&found, init, "nvmlInit_v2") && LOAD(&found, by_uuid, "nvmlDeviceGetHandleByUUID") &&
        init() == NVML_SUCCESS && by_uuid(uuid, &found.device) == NVML_SUCCESS)
        return xmemdup(&found, sizeof found);
    dlclose(found.library);
    return NULL;
}

static double read_kind(const struct sensors *sensors, const char *name, int kind) {
    int (*get)(nvml_device, int, unsigned *);
    unsigned value;
    return LOAD(sensors, get, name) && get(sensors->device, kind, &value) == NVML_SUCCESS
               ? value
               : (double)NAN;
}

static double read_watts(const struct sensors *sensors, const char *name) {
    int (*get)(nvml_device, unsigned *);
    unsigned milliwatts;
    return LOAD(sensors, get, name) && get(sensors->device, &milliwatts) == NVML_SUCCESS
               ? milliwatts / 1e3
               : (double)NAN;
}

/* Counted, not matched by id: inside a container NVML reports the host's process ids. */
static double read_other_processes(const struct sensors *sensors) {
    int (*get)(nvml_device, unsigned *, void *);
    unsigned count = 0;
    if (!LOAD(sensors, get, "nvmlDeviceGetComputeRunningProcesses_v3"))
        return (double)NAN;
    int status = get(sensors->device, &count, NULL);
    if (status != NVML_SUCCESS && status != NVML_INSUFFICIENT_SIZE)
        return (double)NAN;
    return count ? count - 1 : 0;
}

static void read_throttle(const struct sensors *sensors, struct readings *readings) {
    static const struct {
        unsigned long long bits;
        const char *name;
    } reasons[] = {{0x04, "power cap"},
                   {0x60, "heat"},
                   {0x80, "power brake"},
                   {0x08, "hardware slowdown"},
                   {0x02, "application clocks"}};
    int (*get)(nvml_device, unsigned long long *);
    unsigned long long bits;
    if (!LOAD(sensors, get, "nvmlDeviceGetCurrentClocksThrottleReasons") ||
        get(sensors->device, &bits) != NVML_SUCCESS)
        return;
    SCOPED(strbuf) text = {0};
    for (size_t i = 0; i < COUNT_OF(reasons); i++)
        if (bits & reasons[i].bits)
            strbuf_printf(&text, "%s%s", text.length ? ", " : "", reasons[i].name);
    TEXT_COPY(readings->throttle, strbuf_text(&text));
}

struct readings sensors_read(struct sensors *sensors) {
    const double unknown = (double)NAN;
    struct readings readings = {unknown, unknown, unknown, unknown, unknown,
                                unknown, unknown, unknown, unknown};
    if (!sensors)
        return readings;
    readings.sm_mhz = read_kind(sensors, "nvmlDeviceGetClockInfo", NVML_CLOCK_SM);
    readings.sm_max_mhz = read_kind(sensors, "nvmlDeviceGetMaxClockInfo", NVML_CLOCK_SM);
    readings.memory_mhz = read_kind(sensors, "nvmlDeviceGetClockInfo", NVML_CLOCK_MEMORY);
    readings.temperature_c = read_kind(sensors, "nvmlDeviceGetTemperature", 0);
    readings.power_w = read_watts(sensors, "nvmlDeviceGetPowerUsage");
    readings.power_limit_w = read_watts(sensors, "nvmlDeviceGetEnforcedPowerLimit");
    readings.other_processes = read_other_processes(sensors);
    read_throttle(sensors, &readings);
    int (*get_memory)(nvml_device, struct nvml_memory *);
    struct nvml_memory memory;
    if (LOAD(sensors, get_memory, "nvmlDeviceGetMemoryInfo") &&
        get_memory(sensors->device, &memory) == NVML_SUCCESS) {
        readings.memory_used_bytes = (double)memory.used;
        readings.memory_total_bytes = (double)memory.total;
    }
    return readings;
}

void sensors_close(struct sensors *sensors) {
    int (*shut_down)(void);
    if (!sensors)
        return;
    if (LOAD(sensors, shut_down, "nvmlShutdown"))
        shut_down();
    dlclose(sensors->library);
    free(sensors);
}
