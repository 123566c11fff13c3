/* The ring of STAGES buffers through which operands reach the tensor cores.
 *
 * A stage holds STAGE_K terms of both tiles, in swizzled lines of 128 bytes. Where an operand runs
 * along k, a line is one of its rows. Otherwise the tile is cut into panels as wide as a line, each
 * with a line for each term. A stage is loaded once it is `empty`. Where helper warps must rework
 * it, it is `landed` before it is `full`. */
#ifndef KERNRANK_HOPPER_RING_CUH
#define KERNRANK_HOPPER_RING_CUH

#include <kernrank/tma.cuh>

#include "operations/gemm/kernels/hopper/tile.cuh"

extern __shared__ __align__(1024) char shared_memory[];

struct stage_barriers {
    kr_barrier empty, landed, full, sums_received; /* the last is used in the first stage alone */
};

static_assert(STAGES * sizeof(stage_barriers) <= BARRIER_BYTES, "the barriers end shared memory");

/* Each warp walks the ring with one of its own. */
struct ring_cursor {
    char *memory = shared_memory;
    stage_barriers *barriers = (stage_barriers *)(shared_memory + SHARED - BARRIER_BYTES);
    int stage = 0;
    unsigned parity = 0;

    __device__ __forceinline__ void advance() {
        bool wraps = stage == STAGES - 1;
        int step = wraps ? 1 - STAGES : 1;
        memory += step * STAGE_BYTES;
        barriers += step;
        stage += step;
        parity ^= wraps;
    }
};

template <bool IsA> struct operand {
    static constexpr bool is_a = IsA, runs_along_k = IsA ? A_ALONG_K : B_ALONG_K;
    static constexpr int lines = IsA ? A_LINES : B_LINES;
    static constexpr int first_line = IsA != FLIP ? 0 : IsA ? B_LINES : A_LINES;
    static constexpr int sharers = IsA ? CLUSTER_N : CLUSTER_M; /* the blocks with the same tile */
};

typedef operand<true> operand_a;
typedef operand<false> operand_b;
typedef operand<!FLIP> row_operand;
typedef operand<FLIP> column_operand;

/* An f32 operand's term k of one of the tile's rows or columns. */
template <class Operand> KR_DEVICE float value_at(const char *stage, unsigned row, unsigned k) {
    unsigned line = Operand::runs_along_k ? row : row / 32 * 32 + k;
    unsigned along = Operand::runs_along_k ? k : row % 32;
    return *(const float *)(stage + 128 * Operand::first_line + kr_swizzled(line, along / 4) +
                            along % 4 * 4);
}

/* The lanes of a warp that release a stage in their own block. Each that has read scales from it
 * must do so itself. */
constexpr int releasers = KR_SCALING == KR_SCALING_BLOCK ? 32 : 1;

/* All threads call it. Without multicast, none waits for another block until it has finished with
 * the ring. racecheck holds such a wait until the whole block has reached one, so an earlier wait
 * by some of the warps would deadlock there. */
KR_DEVICE void open_ring(int landed_arrivals, int full_arrivals) {
    int warp = kr_warp();
    if (warp < 4 && kr_elect()) {
        /* A warp sets up one barrier at a time, so four share the work. */
        kr_barrier *first = &ring_cursor().barriers->empty + warp;
        int arrivals = warp == 1   ? landed_arrivals
                       : warp == 2 ? full_arrivals
                                   : 4 * CONSUMERS * (warp == 0 ? peers - 1 + releasers : SLABS);
        UNROLLED(i, STAGES)
            kr_barrier_init(first + 4 * i, arrivals);
        kr_barrier_publish();
    }
    __syncthreads();
    if constexpr (peers > 1 || RECEIVED_AT)
        kr_ptx_cluster_arrive_relaxed();
    if constexpr (peers > 1)
        kr_ptx_cluster_wait();
}

/* Helpers call it before they end. */
KR_DEVICE void leave_ring() {
    if constexpr (peers == 1 && RECEIVED_AT)
        kr_ptx_cluster_wait();
}

/* Blocks that share a tile each load a slice of its lines for all of them. Without a barrier, the
 * slice only goes to L2. */
template <class Operand, class Barrier>
KR_DEVICE void load_by_tma(const kr_tensor_map *map, tile at, int k, char *stage, Barrier barrier,
                           kr_sizes sizes) {
    constexpr int panel_lines = Operand::runs_along_k ? Operand::lines : STAGE_K;
    constexpr int spacing = Operand::is_a ? CLUSTER_M : 1; /* of the sharers' ranks */
    constexpr unsigned sharers = ((1 << spacing * Operand::sharers) - 1) / ((1 << spacing) - 1);
    int place = Operand::is_a ? place_along_n() : place_along_m();
    int line = place * (panel_lines / Operand::sharers), start = Operand::is_a ? at.m : at.n;
    int batch = (Operand::is_a ? sizes.a_batch_step : sizes.b_batch_step) ? at.batch : 0;
    UNROLLED(panel, Operand::lines / panel_lines) {
        char *to = stage + 128 * (Operand::first_line + panel * panel_lines + line);
        const int corner[] = {Operand::runs_along_k ? k : start + panel * STAGE_K,
                              (Operand::runs_along_k ? start : k) + line, batch};
        if constexpr (!kr_same<Barrier, kr_barrier *>)
            kr_tma_prefetch(map, corner);
        else if constexpr (Operand::sharers == 1)
            kr_tma_load(to, map, corner, barrier);
        else
            kr_tma_load(to, map, corner, barrier, sharers << (cluster_rank() - place * spacing));
    }
}

/* Each consuming warp calls it when it has finished with the terms from `k`. A peer that has
 * nothing more to load may have ended. */
KR_DEVICE void release_stage(stage_barriers *barriers, tile at, int k) {
    int lane = threadIdx.x % 32;
    /* Unless this holds, the warp's own block is released like any other peer. */
    constexpr bool is_own_apart = peers == 1 || releasers > 1;
    if (is_own_apart && lane < releasers)
        kr_barrier_arrive(&barriers->empty);
    if (peers > 1 && lane < peers && !(is_own_apart && lane == cluster_rank() % peers) &&
        (IS_PERSISTENT || k + STAGES * STAGE_K < at.end_k))
        kr_barrier_arrive(&barriers->empty, part_of_k() * peers + lane);
}

#endif
