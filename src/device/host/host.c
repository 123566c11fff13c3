#include "device/host/host.h"

#include <malloc.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/integer.h"
#include "base/random.h"
#include "device/host/loops.h"

enum { CACHE_LINE = 64, PIECE_BYTES = 4 << 20 };

struct host {
    double timing_start_s;
    struct timings timings;
};

/* The rest of the first line that starts with `key`, after its colon. */
static bool read_proc(const char *path, const char *key, char *value, size_t size) {
    FILE *file = fopen(path, "re");
    char line[256];
    bool found = false;
    while (file && !found && fgets(line, sizeof line, file))
        found = text_starts_with(line, key) && strchr(line, ':');
    if (found) {
        const char *start = strchr(line, ':') + 1;
        line[strcspn(line, "\n")] = '\0';
        text_copy(value, size, start + strspn(start, " \t"));
    }
    if (file)
        fclose(file);
    return found;
}

struct device_info host_describe(void) {
    struct device_info info = {.kind = "cpu",
                               .memory_bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)};
    char model[80] = "unknown model";
    read_proc("/proc/cpuinfo", "model name", model, sizeof model);
    TEXT_FORMAT(info.name, "CPU: %s", model);
    return info;
}

static void close_host(struct device *device) {
    struct host *host = device->state;
    VEC_FREE(&host->timings);
    free(host);
    free(device);
}

static bool list_providers(struct device *device, const struct strings *kernel_paths,
                           struct providers *providers, struct error *error) {
    (void)device;
    if (kernel_paths->count)
        return error_set(error, "%s: kernel files need a GPU, and the device is the CPU",
                         kernel_paths->items[0]);
    VEC_PUSH(providers, loops_provider);
    VEC_PUSH(providers, loops_floor_provider);
    return true;
}

static int64_t free_bytes(struct device *device) {
    char kibibytes[32];
    if (read_proc("/proc/meminfo", "MemAvailable", kibibytes, sizeof kibibytes))
        return strtoll(kibibytes, NULL, 10) * 1024;
    return device->info.memory_bytes;
}

static void *allocate(struct device *device, int64_t bytes) {
    (void)device;
    void *memory;
    return posix_memalign(&memory, 256, (size_t)bytes) == 0 ? memory : NULL;
}

static void release(struct device *device, void *memory) {
    (void)device;
    free(memory);
}

/* How many of the bytes from `at` on to work through next; 0 at the end, or to give up. */
static int64_t piece_at(const struct device *device, int64_t at, int64_t bytes) {
    return device_abandoned(device) ? 0 : LESSER(bytes - at, PIECE_BYTES);
}

static void set(struct device *device, void *memory, int byte, int64_t bytes) {
    for (int64_t at = 0, piece; (piece = piece_at(device, at, bytes)); at += piece)
        memset((char *)memory + at, byte, (size_t)piece);
}

static void copy(struct device *device, void *to, const void *from, int64_t bytes) {
    (void)device;
    memcpy(to, from, (size_t)bytes);
}

static void fill(struct device *device, const struct tensor *tensor, void *data) {
    struct layout layout = layout_in_storage_order(&tensor->layout);
    for (int64_t i = 0, count = layout_elements(&layout); i < count && !device_abandoned(device);
         i++) {
        int64_t at = layout_offset(&layout, i);
        element_store(tensor->dtype, data, at, fill_value(&tensor->fill, tensor->dtype, at));
    }
}

static bool compute_reference(const struct workload *workload, const struct source *on_host,
                              const struct reference *reference, struct error *error) {
    (void)on_host;
    const struct operation *operation = workload->problem->operation;
    struct source inputs[MAX_TENSORS];
    struct maths maths;
    workload_sources(workload, reference, inputs);
    operation->maths(workload->problem, &maths);
    for (int pass = 0; pass < maths.pass_count; pass++) {
        for (int64_t number = 0, count = reference_count(reference, &maths.passes[pass]);
             number < count; number++) {
            if (device_abandoned(workload->device))
                return error_set(error, "abandoned");
            struct stretch whole = {pass, reference_element(reference, &maths.passes[pass], number),
                                    0, 1};
            struct fold fold = operation->fold(&maths, inputs, whole);
            struct expected expected[MAX_EXPECTED];
            for (int i = operation->finish(&maths, inputs, whole, &fold, expected); i-- > 0;)
                reference_store(reference, &expected[i]);
        }
    }
    return true;
}

static struct comparison compare(struct device *device, const struct answer *answer) {
    struct comparison sum = {.first_wrong = UINT64_MAX};
    for (int64_t at = 0; at < answer->span && !device_abandoned(device); at++)
        answer_compare_at(answer, at, &sum);
    return sum;
}

/* Guard bands hold one byte throughout, which is far quicker to see than to hash. */
static uint64_t digest_piece(uint64_t seed, const char *piece, size_t bytes) {
    return hash_bytes(seed, piece, memcmp(piece, piece + 1, bytes - 1) == 0 ? 1 : bytes);
}

static void digest(struct device *device, const struct region *regions, int count,
                   uint64_t *digests) {
    for (int i = 0; i < count; i++) {
        digests[i] = 0;
        for (int64_t at = 0, piece; (piece = piece_at(device, at, regions[i].bytes)); at += piece)
            digests[i] =
                digest_piece(digests[i], (const char *)regions[i].start + at, (size_t)piece);
    }
}

/* Flushing the operands' own lines is far quicker than reading past a server's last-level cache. */
static void evict(const char *data, int64_t bytes) {
#if defined(__x86_64__)
    for (int64_t at = 0; at < bytes; at += CACHE_LINE)
        __builtin_ia32_clflush(data + at);
#elif defined(__aarch64__)
    for (int64_t at = 0; at < bytes; at += CACHE_LINE)
        __asm__ volatile("dc civac, %0" : : "r"(data + at) : "memory");
#else
    (void)data;
    (void)bytes;
#endif
}

static void begin_timing(const struct workload *workload) {
    struct host *host = workload->device->state;
    for (int i = 0; i < MAX_TENSORS && workload->settings->cache == CACHE_COLD; i++) {
        int64_t bytes = tensor_bytes(&workload->tensors[i]);
        for (int64_t at = 0, piece; (piece = piece_at(workload->device, at, bytes)); at += piece)
            evict((const char *)workload->data[i] + at, piece);
    }
    host->timing_start_s = clock_now_s();
}

static void end_timing(struct device *device) {
    struct host *host = device->state;
    double time_us = fmax((clock_now_s() - host->timing_start_s) * 1e6, 1e-3);
    VEC_PUSH(&host->timings, (struct timing){time_us, time_us});
}

static void collect(struct device *device, struct timings *timings) {
    struct host *host = device->state;
    for (size_t i = 0; i < host->timings.count; i++)
        VEC_PUSH(timings, host->timings.items[i]);
    host->timings.count = 0;
}

static bool finish(struct device *device, struct error *error) {
    (void)device;
    (void)error;
    return true;
}

static const struct device_ops host_ops = {
    .close = close_host,
    .providers = list_providers,
    .free_bytes = free_bytes,
    .allocate = allocate,
    .release = release,
    .set = set,
    .copy = copy,
    .fill = fill,
    .reference = compute_reference,
    .compare = compare,
    .digest = digest,
    .begin_timing = begin_timing,
    .end_timing = end_timing,
    .collect = collect,
    .finish = finish,
};

struct device *host_open(void) {
#ifdef M_MMAP_THRESHOLD
    /* Left to itself, glibc raises this to 32 MiB, and then keeps the memory of freed tensors. */
    mallopt(M_MMAP_THRESHOLD, 1 << 20);
#endif
    struct device device = {&host_ops,
                            xcalloc(1, sizeof(struct host)),
                            host_describe(),
                            .no_workspace = true,
                            .most_terms = 0x1p31,
                            .quick_terms = 0x1p17,
                            .peak_size = 96};
    TEXT_COPY(device.info.timer, "clock");
    return xmemdup(&device, sizeof device);
}
