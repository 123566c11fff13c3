// A program made of exported files alone; test_export.py builds it. For each line of standard input
// it makes one call, checks the answer against its own reference, times the call as kernrank does,
// and prints one JSON object.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <cupti.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <iostream>
#include <map>
#include <mutex>
#include <sstream>
#include <string>
#include <vector>

#include "forced.h"
#include "tuned.h"

#define CHECK(call)                                                                    \
    do {                                                                               \
        if (int status = (call)) {                                                     \
            fprintf(stderr, "exported.cu:%d: %s gives %d\n", __LINE__, #call, status); \
            exit(1);                                                                   \
        }                                                                              \
    } while (0)
#define EACH(i, count) \
    for (int64_t i = blockIdx.x * 256LL + threadIdx.x; i < (count); i += gridDim.x * 256LL)
#define EVERYWHERE <<<blocks, 256, 0, stream>>>

static cudaStream_t stream;
static unsigned blocks;

/* ---- Data ---- */

enum type { F16, BF16, F32, E4M3, I32, I64 };

struct array {
    char *data;
    type of;
    int64_t count;

    __device__ double operator[](int64_t i) const {
        return of == F16    ? (double)(float)((__half *)data)[i]
               : of == BF16 ? (double)(float)((__nv_bfloat16 *)data)[i]
               : of == F32  ? (double)((float *)data)[i]
               : of == E4M3 ? (double)(float)((__nv_fp8_e4m3 *)data)[i]
               : of == I32  ? (double)((int *)data)[i]
                            : (double)((int64_t *)data)[i];
    }
};

__global__ void fill(array x, uint64_t seed) {
    EACH(i, x.count) {
        uint64_t bits = (i + (seed << 40)) * 0x9e3779b97f4a7c15ULL;
        bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9ULL;
        bits = (bits ^ bits >> 27) * 0x94d049bb133111ebULL;
        float value = (bits >> 40) / 8388608.0f - 1;
        if (x.of == F16)
            ((__half *)x.data)[i] = value;
        else if (x.of == BF16)
            ((__nv_bfloat16 *)x.data)[i] = value;
        else if (x.of == F32)
            ((float *)x.data)[i] = value;
        else
            ((__nv_fp8_e4m3 *)x.data)[i] = __nv_fp8_e4m3(value);
    }
}

static std::vector<void *> allocations; /* of the present line */

static char *allocate(int64_t bytes) {
    void *memory;
    CHECK(cudaMalloc(&memory, bytes));
    CHECK(cudaMemsetAsync(memory, 0xff, bytes, stream));
    allocations.push_back(memory);
    return (char *)memory;
}

/* An output starts as NaN. `skew` moves it off its alignment, by so many elements. */
static array make(type of, int64_t count, bool is_input, int skew = 0) {
    int bytes = of == I64 ? 8 : of == E4M3 ? 1 : of == F32 || of == I32 ? 4 : 2;
    array x = {allocate((count + skew) * bytes) + skew * bytes, of, count};
    if (is_input)
        fill EVERYWHERE(x, allocations.size());
    return x;
}

struct answer {
    array got;
    double *expected;
};

static answer expect(array got) {
    return {got, (double *)allocate(got.count * sizeof(double))};
}

/* Floats that are not negative compare as their bits do. */
__global__ void compare(answer x, int *largest) {
    float error = 0, size = 0;
    EACH(i, x.got.count) {
        float difference = fabs(x.got[i] - x.expected[i]);
        error = fmaxf(error, difference == difference ? difference : 1e30f);
        size = fmaxf(size, fabs(x.expected[i]));
    }
    atomicMax(largest, __float_as_int(fminf(error, 1e30f)));
    atomicMax(largest + 1, __float_as_int(size));
}

/* The largest difference over the largest value; for indices, the largest difference. */
static double error_of(const std::vector<answer> &answers) {
    double worst = 0;
    for (const answer &x : answers) {
        float largest[2];
        char *on_device = allocate(sizeof largest);
        compare EVERYWHERE(x, (int *)on_device);
        CHECK(cudaStreamSynchronize(stream));
        CHECK(cudaMemcpy(largest, on_device, sizeof largest, cudaMemcpyDeviceToHost));
        worst = std::max(worst, x.got.of >= I32 ? largest[0] : largest[0] / (largest[1] + 1e-30));
    }
    return worst;
}

/* ---- References ---- */

struct gemm_operands {
    array a, b, bias, slopes;
};

/* Slopes differ along m. */
__global__ void gemm_reference(tuned_gemm_problem g, gemm_operands in, answer d) {
    bool by_rows = g.order == TUNED_ORDER_ROW;
    bool a_along_k = (g.ta == 'n') == by_rows, b_along_n = (g.tb == 'n') == by_rows;
    EACH(at, d.got.count) {
        int64_t batch = at / (g.m * g.n), place = at % (g.m * g.n);
        int64_t i = by_rows ? place / g.n : place % g.m, j = by_rows ? place % g.n : place / g.m;
        double sum = 0;
        for (int64_t p = 0; p < g.k; p++)
            sum += in.a[batch * g.m * g.k + (a_along_k ? i * g.k + p : p * g.m + i)] *
                   in.b[batch * g.k * g.n + (b_along_n ? p * g.n + j : j * g.k + p)];
        sum = g.alpha * g.scale_a * sum + (g.beta != 0 ? g.beta * d.got[at] : 0);
        sum += g.epilogue & TUNED_EPILOGUE_BIAS ? in.bias[by_rows ? j : i] : 0;
        int activation = g.epilogue & ~TUNED_EPILOGUE_BIAS;
        d.expected[at] = sum > 0 || !activation              ? sum
                         : activation == TUNED_EPILOGUE_RELU ? 0
                                                             : sum * in.slopes[i];
    }
}

__global__ void reduce_reference(array src, int64_t terms, int axis, answer out) {
    EACH(i, out.got.count) {
        double sum = 0, most = -1e30, where = 0;
        for (int64_t p = 0; p < terms; p++) {
            double x = src[axis ? i * terms + p : p * out.got.count + i];
            sum += x;
            if (x > most)
                most = x, where = p;
        }
        out.expected[i] = out.got.of >= I32 ? where : sum;
    }
}

/* Forward if `diff` has no data. */
__global__ void prelu_reference(array src, array slopes, array diff, int64_t plane, answer out,
                                double *diff_slopes) {
    EACH(i, src.count) {
        int64_t channel = i / plane % slopes.count;
        out.expected[i] = (diff.data ? diff[i] : src[i]) * (src[i] > 0 ? 1 : slopes[channel]);
        if (diff.data && src[i] <= 0)
            atomicAdd(diff_slopes + channel, src[i] * diff[i]);
    }
}

/* ---- Timing ---- */

struct activity {
    uint32_t serial;
    uint64_t start_ns, end_ns;
    std::string name;
};
static std::vector<activity> activities;
static std::mutex activities_lock;

static void CUPTIAPI provide(uint8_t **buffer, size_t *size, size_t *most_records) {
    *buffer = (uint8_t *)malloc(*size = 4 << 20);
    *most_records = 0;
}

static void CUPTIAPI take(CUcontext, uint32_t, uint8_t *buffer, size_t, size_t used) {
    std::lock_guard<std::mutex> hold(activities_lock);
    for (CUpti_Activity *record = nullptr; !cuptiActivityGetNextRecord(buffer, used, &record);) {
        auto *kernel = (CUpti_ActivityKernel9 *)record;
        auto *set = (CUpti_ActivityMemset4 *)record;
        if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
            activities.push_back({kernel->correlationId, kernel->start, kernel->end, kernel->name});
        else if (record->kind == CUPTI_ACTIVITY_KIND_MEMSET)
            activities.push_back({set->correlationId, set->start, set->end, "memset"});
    }
    free(buffer);
}

static uint4 *scratch;
static int64_t scratch_count;

extern "C" __global__ void shot_begin(uint4 *buffer, int64_t count) {
    unsigned seen = 0;
#pragma unroll 4
    EACH(i, count) {
        uint4 words = buffer[i];
        seen ^= words.x ^ words.y ^ words.z ^ words.w;
    }
    if (seen == 1) /* keeps the loads alive */
        buffer->x = seen;
}

extern "C" __global__ void shot_end() {
}

struct shot {
    double time_us;
    std::string launches; /* in JSON */
};

/* From first start to last end. */
static shot shot_of(const activity *from, const activity *to) {
    uint64_t first = UINT64_MAX, last = 0;
    std::string launches;
    for (const activity *one = from; one < to; one++) {
        first = std::min(first, one->start_ns), last = std::max(last, one->end_ns);
        launches += (one > from ? ", {\"name\": \"" : "{\"name\": \"") + one->name +
                    "\", \"duration_us\": " + std::to_string((one->end_ns - one->start_ns) / 1e3) +
                    "}";
    }
    return {last > first ? (last - first) / 1e3 : 0, launches};
}

/* Sorted by time, with L2 evicted before each call. One of no time if there is none. */
static std::vector<shot> time_shots(const std::function<int()> &call) {
    for (int shot = 0; shot < 200; shot++) {
        shot_begin EVERYWHERE(scratch, scratch_count);
        call();
        shot_end<<<1, 256, 0, stream>>>();
        if (shot % 4 == 3)
            CHECK(cudaStreamSynchronize(stream));
    }
    cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    std::lock_guard<std::mutex> hold(activities_lock);
    std::sort(activities.begin(), activities.end(),
              [](const activity &a, const activity &b) { return a.serial < b.serial; });
    std::vector<shot> shots;
    const activity *from = activities.data();
    int count = 0;
    for (const activity &one : activities) {
        if (one.name == "shot_begin")
            from = &one + 1;
        else if (one.name == "shot_end" && count++ % 4) /* the first of a turn only leads in */
            shots.push_back(shot_of(from, &one));
    }
    activities.clear();
    std::sort(shots.begin(), shots.end(),
              [](const shot &a, const shot &b) { return a.time_us < b.time_us; });
    return shots.empty() ? std::vector<shot>(1) : shots;
}

/* ---- Cases ---- */

static tuned_context tuned;
static forced_context forced;
static std::map<std::string, double> given; /* the line's words KEY=NUMBER */

static int64_t number(const char *key) {
    return (int64_t)given[key];
}

struct trial {
    std::function<int()> call;
    std::vector<answer> answers;
};

template <class Problem> static Problem with_fields(Problem g, const gemm_operands &in) {
    g.order = (decltype(g.order))number("order");
    g.epilogue = (decltype(g.epilogue))number("epilogue");
    g.mask = (decltype(g.mask))TUNED_MASK_M;
    g.batch = number("batch");
    g.alpha = given["alpha"], g.beta = given["beta"], g.scale_a = given["scale_a"];
    g.bias = in.bias.data, g.weights = in.slopes.data;
    return g;
}

static trial gemm_trial() {
    int64_t m = number("m"), n = number("n"), k = number("k"), batch = number("batch");
    char ta = "nt"[number("ta")], tb = "nt"[number("tb")];
    type from = (type)number("in"), to = (type)number("out");
    int skew = (int)number("skew"), types = (int)number("types");
    gemm_operands in = {make(from, m * k * batch, true, skew), make(from, k * n * batch, true),
                        make(to, std::max(m, n), true), make(F32, m, true)};
    answer d = expect(make(to, m * n * batch, given["beta"] != 0, skew));
    auto g = with_fields(tuned_gemm_of((tuned_types)types, ta, tb, m, n, k), in);
    auto h = with_fields(forced_gemm_of((forced_types)types, ta, tb, m, n, k), in);
    bool is_forced = number("forced");
    gemm_reference EVERYWHERE(g, in, d);
    return {[=]() -> int {
                if (is_forced)
                    return forced_gemm(&forced, &h, in.a.data, in.b.data, d.got.data, stream);
                return tuned_gemm(&tuned, &g, in.a.data, in.b.data, d.got.data, stream);
            },
            {d}};
}

/* Calls the function of that name in one export or the other. */
#define SHAPED(function, ...)                                                          \
    [=, kind = number("kind"), is_forced = number("forced")]() -> int {                \
        if (is_forced)                                                                 \
            return forced_##function(&forced, (forced_kind)kind, __VA_ARGS__, stream); \
        return tuned_##function(&tuned, (tuned_kind)kind, __VA_ARGS__, stream);        \
    }

static trial reduce_trial() {
    std::vector<int64_t> shape = {number("side0"), number("side1")};
    int axis = (int)number("axes");
    array src = make((type)number("in"), shape[0] * shape[1], true);
    answer out = expect(make((type)number("out"), shape[!axis], false));
    void *dst = out.got.of >= I32 ? nullptr : out.got.data, *indices = dst ? nullptr : out.got.data;
    reduce_reference EVERYWHERE(src, shape[axis], axis, out);
    return {SHAPED(reduce, 2, shape.data(), src.data, dst, indices), {out}};
}

static trial prelu_trial() {
    std::vector<int64_t> shape = {number("side0"), number("side1"), number("side2")};
    type of = (type)number("in");
    array src = make(of, shape[0] * shape[1] * shape[2], true), slopes = make(of, shape[1], true);
    array diff = number("backward") ? make(of, src.count, true) : array();
    answer out = expect(make(of, src.count, false)), sums = expect(make(of, shape[1], false));
    CHECK(cudaMemsetAsync(sums.expected, 0, shape[1] * sizeof(double), stream));
    prelu_reference EVERYWHERE(src, slopes, diff, shape[2], out, sums.expected);
    if (!diff.data)
        return {SHAPED(prelu, 3, shape.data(), src.data, slopes.data, out.got.data), {out}};
    return {SHAPED(prelu_backward, 3, shape.data(), src.data, slopes.data, diff.data, out.got.data,
                   sums.got.data),
            {out, sums}};
}

static void run_line(const std::string &line) {
    std::istringstream words(line);
    std::string operation, key;
    words >> operation;
    for (given.clear(); std::getline(words >> std::ws, key, '=');)
        words >> given[key];
    trial t = operation == "gemm"     ? gemm_trial()
              : operation == "reduce" ? reduce_trial()
                                      : prelu_trial();
    int route = t.call();
    const char *candidate = number("forced") ? forced.candidate : tuned.candidate;
    const char *reason = number("forced") ? forced.reason : tuned.reason;
    double error = 0;
    std::vector<shot> shots(1);
    if (route < TUNED_MISS) {
        error = error_of(t.answers);
        shots = time_shots(t.call);
        if (given["beta"] == 0) /* counters that a call leaves wrong would show by now */
            error = std::max(error, error_of(t.answers));
    }
    const shot &median = shots[shots.size() / 2];
    printf("{\"route\": %d, \"error\": %g, \"time_us\": %g, \"candidate\": \"%s\", "
           "\"reason\": \"%s\", \"launches\": [%s], \"samples\": [",
           route, error, median.time_us, candidate ? candidate : "", reason ? reason : "",
           median.launches.c_str());
    for (const shot &one : shots)
        printf("%s%g", &one == shots.data() ? "" : ", ", one.time_us);
    puts("]}");
    fflush(stdout);
    for (void *memory : allocations)
        CHECK(cudaFree(memory));
    allocations.clear();
}

int main() {
    cudaDeviceProp properties;
    CHECK(cudaGetDeviceProperties(&properties, 0));
    if (cuptiActivityRegisterCallbacks(provide, take) ||
        cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) ||
        cuptiActivityEnable(CUPTI_ACTIVITY_KIND_MEMSET))
        fputs("CUPTI does not start, so there are no times\n", stderr);
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    blocks = 8 * properties.multiProcessorCount;
    scratch_count = std::max(4LL * properties.l2CacheSize, 32LL << 20) / sizeof(uint4);
    CHECK(cudaMalloc(&scratch, scratch_count * sizeof(uint4)));
    CHECK(cudaMemsetAsync(scratch, 0, scratch_count * sizeof(uint4), stream));
    for (const char *trouble : {tuned_open(&tuned), forced_open(&forced)})
        if (trouble)
            return fprintf(stderr, "%s\n", trouble), 1;
    for (std::string line; std::getline(std::cin, line);)
        run_line(line);
    tuned_close(&tuned);
    forced_close(&forced);
}
