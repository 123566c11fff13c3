// A program for `top`, whose arguments are steps to take in turn.
#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <nvtx3/nvToolsExt.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string>

namespace demo {
template <int CYCLES> __global__ void spin() {
    for (long long start = clock64(); clock64() - start < CYCLES;)
        continue;
}
} // namespace demo

static cudaStream_t stream;
static cublasHandle_t handle;
static float *memory;

static void multiply(int n) {
    const float one = 1, zero = 0;
    cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 512, n, 1024, &one, memory, 512,
                memory + (1 << 20), 1024, &zero, memory + (2 << 20), 512);
}

template <typename Work> static cudaGraph_t capture(Work work) {
    cudaGraph_t graph;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    work();
    cudaStreamEndCapture(stream, &graph);
    return graph;
}

template <typename Work> static cudaGraphExec_t replay(long count, Work work) {
    cudaGraphExec_t runnable;
    cudaGraph_t graph = capture(work);
    cudaGraphInstantiate(&runnable, graph);
    cudaGraphDestroy(graph);
    while (count--)
        cudaGraphLaunch(runnable, stream);
    return runnable;
}

static void launch_empty(long count) {
    while (count--)
        demo::spin<0><<<1, 32, 0, stream>>>();
}

static void print_memory() {
    long pages = 0;
    size_t available, total;
    FILE *status = fopen("/proc/self/statm", "r");
    if (fscanf(status, "%*d %ld", &pages) == 1 && !cudaMemGetInfo(&available, &total))
        printf("{\"host_mib\": %ld, \"device_mib\": %zu}\n", pages * getpagesize() >> 20,
               (total - available) >> 20);
    fclose(status);
}

static void take_step(const std::string &step, long count) {
    if (step == "kernels") {
        while (count--)
            demo::spin<200000><<<dim3(3, 2), 64, 0, stream>>>();
    } else if (step == "gemms") {
        while (count--)
            multiply(256);
    } else if (step == "copies") {
        std::string host(1 << 20, 0);
        cudaMemcpy(memory, host.data(), host.size(), cudaMemcpyHostToDevice);
        cudaMemsetAsync(memory, 0, 1 << 20, stream);
    } else if (step == "graph") {
        replay(count, [] {
            multiply(8);
            usleep(250000); // the tracer flushes meanwhile
            demo::spin<1000><<<1, 32, 0, stream>>>();
            multiply(8);
        });
    } else if (step == "update") {
        cudaGraphExecUpdateResultInfo result;
        cudaGraphExec_t runnable = replay(0, [] { multiply(128); });
        cudaGraphExecUpdate(runnable, capture([] { multiply(127); }), &result);
        cudaGraphLaunch(runnable, stream);
    } else if (step == "launches") {
        launch_empty(count);
    } else if (step == "replayed") {
        cudaGraphExecDestroy(replay(count / 1000, [] { launch_empty(1000); }));
    } else if (step == "push") {
        nvtxRangePushA(("range " + std::to_string(count)).c_str());
    } else if (step == "pop") {
        nvtxRangePop();
    } else if (step == "memory") {
        print_memory();
    } else if (step == "reset") {
        exit(cudaDeviceReset());
    }
}

int main(int argc, char **argv) {
    cudaStreamCreate(&stream);
    cublasCreate(&handle);
    cublasSetStream(handle, stream);
    cudaMalloc(&memory, 16 << 20);
    for (int i = 1; i < argc; i++) {
        std::string word = argv[i];
        size_t equals = word.find('=');
        take_step(word.substr(0, equals), atol(word.substr(equals + 1).c_str()));
        if (cudaDeviceSynchronize() || cudaGetLastError())
            return 1;
    }
}
