/* An application that is linked with the stand-in cuBLAS. Two processes of four threads each call
 * it 50 times for m = 4 and for m = 8, half of them on a stream that is being captured, and it
 * exits with 7 if every answer is right. */
#include <cublas_v2.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 4, ROUNDS = 50, SIDE = 4, CAPTURED_STREAM = 7, ALL_RIGHT = 7 };

static atomic_int wrong;
static cublasHandle_t handles[THREADS];

static void *work(void *handle) {
    _Alignas(256) float ones[4 * SIDE * SIDE];
    _Alignas(256) float c[4 * SIDE * SIDE];
    for (int i = 0; i < 4 * SIDE * SIDE; i++)
        ones[i] = 1;
    for (int i = 0; i < 2 * ROUNDS; i++) {
        int m = SIDE << i % 2;
        c[0] = 0;
        wrong += cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, m, SIDE, SIDE, ones, ones, m, ones,
                             SIDE, &(float){0}, c, m) ||
                 c[0] != SIDE;
    }
    return NULL;
}

/* For its use as a plug-in. */
void crowd_work_once(void);
void crowd_work_once(void) {
    cublasCreate(&handles[0]);
    work(handles[0]);
}

int main(void) {
    pthread_t threads[THREADS];
    int status = 0;
    for (int i = 0; i < THREADS; i++) {
        cublasCreate(&handles[i]);
        /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        cublasSetStream(handles[i], i % 2 ? (cudaStream_t)CAPTURED_STREAM : NULL);
    }
    pid_t child = fork();
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work, handles[i]);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    if (child && (waitpid(child, &status, 0) < 0 || WEXITSTATUS(status) != ALL_RIGHT))
        wrong++;
    return wrong ? EXIT_FAILURE : ALL_RIGHT;
}
