/* Adds up outputs whose terms are split among blocks, without a second launch.
 *
 * The grid has WORKERS blocks that compute partial results, followed by COLLECTORS blocks that
 * combine them. The partial results pass through the mailbox, an array of 64-bit slots in the
 * call's counters. A slot holds 32 bits of data and a flag that says they are there. That needs no
 * fence and no atomic, so the last partial result reaches its reader in one trip through L2. The
 * collectors poll the slots, READERS threads to an output, and clear them.
 *
 * CUDA may start blocks in any order, so a block may wait only for those that have started. Every
 * block therefore adds itself to a counter after the slots. Collectors that do not soon find all
 * the workers counted there exit to make room for them, and the last worker to start collects.
 *
 * The including file defines BLOCK, SPLITS, READERS, FOLD_WORDS, SLOTS, WORKERS and COLLECTORS.
 * A call with fewer outputs than the capacity has fewer of both kinds of block, and uses some of
 * the same slots. */
#ifndef KERNRANK_MAILBOX_CUH
#define KERNRANK_MAILBOX_CUH

#include "operations/shared/kernels/fold.cuh"

typedef unsigned long long Slot;
constexpr Slot arrived = 1ULL << 32;
static_assert(FOLD_WORDS == (sizeof(StoredFold::value) + has_index * sizeof(Index)) / 4, "");

struct FoldWords {
    unsigned words[FOLD_WORDS];
};

/* A fold without the padding that its struct may have. */
template <class Stored> KR_DEVICE FoldWords words_of(Stored fold) {
    FoldWords packed;
    memcpy(packed.words, &fold.value, sizeof fold.value);
    if constexpr (has_index)
        memcpy(packed.words + sizeof fold.value / 4, &fold.index, sizeof fold.index);
    return packed;
}

template <class Stored = StoredFold> KR_DEVICE Fold fold_from_words(FoldWords packed) {
    Stored fold;
    memcpy(&fold.value, packed.words, sizeof fold.value);
    if constexpr (has_index)
        memcpy(&fold.index, packed.words + sizeof fold.value / 4, sizeof fold.index);
    return restored(fold);
}

/* A reader takes its partial results in turns, one in each. The slots are laid out as
 * [turn][word][reader], so that the readers' loads coalesce; `plane` is the number of readers. */
constexpr long long plane = 1LL * KR_OUTPUTS * READERS;

KR_DEVICE unsigned readers_of(kr_sizes sizes) {
    return (unsigned)sizes.outputs * READERS;
}

/* Writes the fold of one split of an output to its slots, or the output itself if not split. */
KR_DEVICE void deliver(const Operands &operands, unsigned *counters, kr_size_t output,
                       unsigned split, Fold fold) {
    if constexpr (SPLITS == 1) {
        finish<1>(operands, output, &fold);
    } else {
        FoldWords packed = words_of(stored(fold));
        Slot *slot = (Slot *)counters + (split / READERS * (unsigned)(FOLD_WORDS * plane) +
                                         (unsigned)output * READERS + split % READERS);
        UNROLLED(word, FOLD_WORDS)
            ptx_post(slot + word * plane, arrived | packed.words[word]);
    }
}

/* Waits for Count turns of a reader's partials, of which the first `due` exist, and merges them
 * in. The warp stays together, which spares the shuffles after it their slow path. */
template <int Count> KR_DEVICE void receive(Slot *first, int due, Fold &fold, kr_sizes sizes) {
    /* Long launches can afford to poll less often: about 0.4% of their time. */
    const long long pause_ns = 1LL * sizes.elements * KR_SRC_BYTES >> 20;
    Slot slots[Count * FOLD_WORDS];
    FoldWords packed = words_of(stored(empty_fold()));
    UNROLLED(i, Count * FOLD_WORDS)
        slots[i] = (i / FOLD_WORDS < due ? 0 : arrived) | packed.words[i % FOLD_WORDS];
    for (bool waited = false;; waited = true) {
        if (pause_ns >= 128 && waited)
            __nanosleep(pause_ns < 500 ? pause_ns : 500);
        UNROLLED(i, Count * FOLD_WORDS)
            ptx_peek_if(!(slots[i] & arrived), first + i * plane, slots[i]);
        Slot all = arrived;
        UNROLLED(i, Count * FOLD_WORDS)
            all &= slots[i];
        if (__all_sync(0xffffffff, all != 0))
            break;
    }
    UNROLLED(i, Count) {
        UNROLLED(word, FOLD_WORDS) {
            packed.words[word] = (unsigned)slots[i * FOLD_WORDS + word];
            ptx_clear_if(i < due, first + (i * FOLD_WORDS + word) * plane);
        }
        fold = merge(fold, fold_from_words(packed));
    }
}

/* A reader loads at most 8 words at once, which the kernel files call READER_WORDS. */
constexpr int turns = (SPLITS + READERS - 1) / READERS;
constexpr int turns_at_once = turns < 8 / FOLD_WORDS ? turns : 8 / FOLD_WORDS;

/* Brings the slots into L2 early, since they may have been evicted after the last call. */
KR_DEVICE void prefetch_slots(unsigned *counters, unsigned collector, kr_sizes sizes) {
    unsigned reader = collector * BLOCK + threadIdx.x;
    UNROLLED(i, turns_at_once * FOLD_WORDS)
        if (reader < readers_of(sizes))
            ptx_prefetch((Slot *)counters + reader + i * plane);
}

/* Combines the partial results of the outputs of collector number `collector`, and writes them. */
KR_DEVICE void collect(const Operands &operands, unsigned *counters, unsigned collector) {
    unsigned reader = collector * BLOCK + threadIdx.x;
    bool exists = reader < readers_of(operands.sizes);
    int due = exists ? (SPLITS + READERS - 1 - reader % READERS) / READERS : 0;
    Slot *first = (Slot *)counters + reader;
    Fold fold[1] = {empty_fold()};
#pragma unroll 1
    for (int turn = 0; turn < turns;
         turn += turns_at_once, first += turns_at_once * FOLD_WORDS * plane)
        receive<turns_at_once>(first, due - turn, fold[0], operands.sizes);
    merge_teams<READERS, BLOCK>(fold);
    if (reader % READERS == 0 && exists)
        finish<1>(operands, reader / READERS, fold);
}

#if COLLECTORS
/* In the counter of blocks that have started, a worker adds 1 and a collector `one_collector`. */
constexpr unsigned one_collector = WORKERS + 1, given_up = 1U << 31;
static_assert((WORKERS + 1LL) * (COLLECTORS + 1) <= given_up, "");

/* Whether all the workers have started. If not, it has been settled that no collector collects. */
KR_DEVICE bool workers_start(unsigned *started, unsigned workers) {
    constexpr int most_looks = 256;
    for (int look = 0;; look++) {
        unsigned seen = *(volatile unsigned *)started;
        if (seen & given_up || seen % one_collector == workers)
            return !(seen & given_up);
        if (look >= most_looks)
            atomicCAS(started, seen, seen | given_up);
    }
}

/* The body of a kernel: runs `work` in the workers and collects in the other blocks. A worker does
 * not wait for its atomic addition until its work is done. */
template <class Work>
KR_DEVICE void work_or_collect(const Operands &operands, unsigned *counters, Work work) {
    unsigned *started = counters + 2 * SLOTS, before = 0;
    unsigned collectors = (readers_of(operands.sizes) + BLOCK - 1) / BLOCK;
    unsigned workers = operands.sizes.outputs == KR_OUTPUTS ? WORKERS : gridDim.x - collectors;
    unsigned everyone = workers + collectors * one_collector;
    bool is_worker = blockIdx.x < workers, collects = false;
    if (is_worker) {
        if (threadIdx.x == 0)
            before = atomicAdd(started, 1);
        work();
        collects = before & given_up && (before - given_up) % one_collector == workers - 1;
    } else {
        prefetch_slots(counters, blockIdx.x - workers, operands.sizes);
        if (threadIdx.x == 0) {
            collects = workers_start(started, workers);
            before = atomicAdd(started, one_collector);
        }
    }
    if (__syncthreads_or(collects)) {
        unsigned collector = is_worker ? 0 : blockIdx.x - workers;
#pragma unroll 1
        do
            collect(operands, counters, collector);
        while (is_worker && __syncthreads_or(++collector < collectors));
    }
    if (threadIdx.x == 0 && (before & ~given_up) + (is_worker ? 1 : one_collector) == everyone)
        *started = 0;
}
#else
template <class Work> KR_DEVICE void work_or_collect(const Operands &, unsigned *, Work work) {
    work();
}
#endif

#endif
