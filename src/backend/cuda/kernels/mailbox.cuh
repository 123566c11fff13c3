/* Finishes outputs whose terms are split among blocks, within the same launch.
 *
 * Each of the SPLITS partial folds of an output is posted to the counters, 32 bits at a time in
 * a 64-bit slot whose other half says that it has arrived. That needs no fence and no atomic, so
 * the last partial reaches its reader in one trip through L2. Extra blocks at the end of the grid
 * wait for the slots, READERS threads to an output, and clear them. They wait only for blocks
 * before them, which start no later than they do.
 *
 * The including file defines BLOCK, SPLITS, READERS and FOLD_WORDS. */
#ifndef KERNRANK_MAILBOX_CUH
#define KERNRANK_MAILBOX_CUH

#include "backend/cuda/kernels/fold.cuh"

typedef unsigned long long Slot;
constexpr Slot arrived = 1ULL << 32;
static_assert(FOLD_WORDS == (sizeof(Value) + has_index * sizeof(Index)) / 4, "");

struct Letter {
    unsigned words[FOLD_WORDS];
};

/* A fold without the padding that its struct may have. */
template <bool Indexed> KR_DEVICE Letter letter_of(FoldOf<Indexed> fold) {
    Letter letter;
    memcpy(letter.words, &fold.value, sizeof fold.value);
    if constexpr (Indexed)
        memcpy(letter.words + sizeof fold.value / 4, &fold.index, sizeof fold.index);
    return letter;
}

template <bool Indexed = has_index> KR_DEVICE FoldOf<Indexed> fold_in(Letter letter) {
    FoldOf<Indexed> fold;
    memcpy(&fold.value, letter.words, sizeof fold.value);
    if constexpr (Indexed)
        memcpy(&fold.index, letter.words + sizeof fold.value / 4, sizeof fold.index);
    return fold;
}

/* A plane has a slot for every reader, so that their loads coalesce. Each word of each of their
 * turns has a plane. */
constexpr long long plane = 1LL * KR_OUTPUTS * READERS;

/* Hands over the fold of one split of an output. */
KR_DEVICE void deliver(const Operands &operands, unsigned *counters, kr_size_t output,
                       unsigned split, Fold fold) {
    if constexpr (SPLITS == 1) {
        finish<1>(operands, output, &fold);
    } else {
        Letter letter = letter_of(fold);
        Slot *slot = (Slot *)counters + (split / READERS * (unsigned)(FOLD_WORDS * plane) +
                                         (unsigned)output * READERS + split % READERS);
        UNROLLED(word, FOLD_WORDS)
            ptx_post(slot + word * plane, arrived | letter.words[word]);
    }
}

/* Waits for Count turns of a reader's partials, of which the first `due` exist, and merges them
 * in. The warp stays together, which spares the shuffles after it their slow path. */
template <int Count> KR_DEVICE void receive(Slot *first, int due, Fold &fold) {
    /* Long launches can afford to poll less often: about 0.4% of their time. */
    constexpr long long pause_ns = 1LL * KR_ELEMENTS * KR_SRC_BYTES >> 20;
    Slot slots[Count * FOLD_WORDS];
    Letter letter = letter_of(empty_fold());
    UNROLLED(i, Count * FOLD_WORDS)
        slots[i] = (i / FOLD_WORDS < due ? 0 : arrived) | letter.words[i % FOLD_WORDS];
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
            letter.words[word] = (unsigned)slots[i * FOLD_WORDS + word];
            ptx_clear_if(i < due, first + (i * FOLD_WORDS + word) * plane);
        }
        fold = merge(fold, fold_in(letter));
    }
}

/* All that extra block number `collector` does. */
KR_DEVICE void collect(const Operands &operands, unsigned *counters, unsigned collector) {
    constexpr int turns = (SPLITS + READERS - 1) / READERS, most = 8 / FOLD_WORDS;
    constexpr int at_once = turns < most ? turns : most;
    unsigned reader = collector * BLOCK + threadIdx.x;
    int due = reader < plane ? (SPLITS + READERS - 1 - reader % READERS) / READERS : 0;
    Slot *first = (Slot *)counters + reader;
    Fold fold[1] = {empty_fold()};
#pragma unroll 1
    for (int turn = 0; turn < turns; turn += at_once, first += at_once * FOLD_WORDS * plane)
        receive<at_once>(first, due - turn, fold[0]);
    merge_teams<READERS, BLOCK>(fold);
    if (reader % READERS == 0 && reader < plane)
        finish<1>(operands, reader / READERS, fold);
}

#endif
