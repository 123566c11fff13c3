/* Keeps the GPU busy with kernels of about 10 ms for the given seconds, for stress.py. */
#include <cstdio>
#include <cstdlib>
#include <ctime>

__global__ void spin(long long cycles) {
    for (long long start = clock64(); llabs(clock64() - start) < cycles;)
        continue;
}

int main(int argc, char **argv) {
    time_t end = time(nullptr) + (argc > 1 ? atoi(argv[1]) : 1);
    for (bool first = true; time(nullptr) < end; first = false) {
        for (int i = 0; i < 8; i++)
            spin<<<256, 256>>>(20000000);
        cudaError_t status = cudaDeviceSynchronize();
        if (status != cudaSuccess) {
            fprintf(stderr, "%s\n", cudaGetErrorString(status));
            return 1;
        }
        if (first) {
            puts("loading");
            fflush(stdout);
        }
    }
    return 0;
}
