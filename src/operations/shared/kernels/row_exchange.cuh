/* Merges the summaries of a row whose parts lie in the SPLITS blocks of a cluster. Each block sends
 * its own into the shared memory of all, and waits for theirs on a barrier that counts bytes. A
 * barrier over the cluster would also wait for the stores of the row before.
 *
 * Rows alternate between two buffers. A block sends a row's summary only after all its threads have
 * read the last row's, so no other block can be two rows ahead of it. */
#ifndef KERNRANK_ROW_EXCHANGE_CUH
#define KERNRANK_ROW_EXCHANGE_CUH

#include "kernel/include/hopper/barrier.cuh"
#include "operations/shared/kernels/row_summary.cuh"

struct Exchange {
    union alignas(16) Message {
        Summary summary;
        float quads[(sizeof(Summary) + 15) / 16][4];
    };
    Message messages[2][SPLITS];
    kr_barrier arrived[2];

    /* The whole cluster calls it first, while its first loads are under way. */
    __device__ __forceinline__ void open() {
        if (threadIdx.x == 0) {
            kr_barrier_init(&arrived[0], 1);
            kr_barrier_init(&arrived[1], 1);
            kr_barrier_publish();
        }
        __syncwarp();
        kr_ptx_cluster_arrive_relaxed();
        kr_ptx_cluster_wait();
    }

    /* Takes the block's summary, which every thread has, after a barrier over the block. */
    __device__ __forceinline__ Summary merge(Summary own, unsigned split, unsigned turn) {
        kr_barrier *barrier = &arrived[turn % 2];
        Message message = {};
        message.summary = own;
        if (threadIdx.x == 0)
            kr_barrier_expect(barrier, sizeof messages[0]);
        if (threadIdx.x < SPLITS)
            UNROLLED(i, sizeof message / 16)
                kr_cluster_send(messages[turn % 2][split].quads[i], message.quads[i], barrier,
                                threadIdx.x);
        kr_barrier_wait(barrier, turn / 2 % 2);
        return merge_lanes<SPLITS>(messages[turn % 2][threadIdx.x % SPLITS].summary);
    }
};

#endif
