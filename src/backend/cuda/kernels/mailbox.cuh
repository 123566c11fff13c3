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

/* Laid out so that the readers' loads coalesce. */
KR_DEVICE Slot *slot_of(unsigned *counters, unsigned reader, unsigned turn, int word) {
    return (Slot *)counters + (turn * FOLD_WORDS + word) * (unsigned)(KR_OUTPUTS * 1LL * READERS) +
           reader;
}

/* Hands over the fold of one split of an output. */
KR_DEVICE void deliver(const Operands &operands, unsigned *counters, kr_size_t output,
                       unsigned split, Fold fold) {
    if constexpr (SPLITS == 1) {
        finish<1>(operands, output, &fold);
    } else {
        Letter letter = letter_of(fold);
        unsigned reader = output * READERS + split % READERS;
        UNROLLED(word, FOLD_WORDS)
            ptx_post(slot_of(counters, reader, split / READERS, word),
                     arrived | letter.words[word]);
    }
}

/* Waits for Count turns of a reader's partials and merges them in. */
template <int Count>
KR_DEVICE void receive(unsigned *counters, unsigned reader, unsigned first_turn, Fold &fold) {
    /* Long launches can afford to poll less often: about 0.4% of their time. */
    constexpr long long pause_ns = KR_ELEMENTS * 1LL * KR_SRC_BYTES >> 20;
    Slot slots[Count][FOLD_WORDS];
    bool due[Count];
    Letter letter = letter_of(empty_fold());
    UNROLLED(i, Count) {
        due[i] = reader / READERS < KR_OUTPUTS &&
                 (first_turn + i) * READERS + reader % READERS < SPLITS;
        UNROLLED(word, FOLD_WORDS)
            slots[i][word] = arrived | letter.words[word];
    }
    for (;;) {
        Slot all = arrived;
        UNROLLED(i, Count)
            UNROLLED(word, FOLD_WORDS)
                ptx_peek_if(due[i], slot_of(counters, reader, first_turn + i, word),
                            slots[i][word]);
        UNROLLED(i, Count)
            UNROLLED(word, FOLD_WORDS)
                all &= slots[i][word];
        if (all)
            break;
        if constexpr (pause_ns >= 128)
            __nanosleep(pause_ns < 500 ? pause_ns : 500);
    }
    UNROLLED(i, Count) {
        UNROLLED(word, FOLD_WORDS) {
            letter.words[word] = (unsigned)slots[i][word];
            if (due[i])
                *slot_of(counters, reader, first_turn + i, word) = 0;
        }
        fold = merge(fold, fold_in(letter));
    }
}

/* All that extra block number `collector` does. */
KR_DEVICE void collect(const Operands &operands, unsigned *counters, unsigned collector) {
    constexpr int turns = (SPLITS + READERS - 1) / READERS, most = 8 / FOLD_WORDS;
    constexpr int at_once = turns < most ? turns : most;
    unsigned reader = collector * BLOCK + threadIdx.x;
    Fold fold[1] = {empty_fold()};
#pragma unroll 1
    for (unsigned turn = 0; turn < turns; turn += at_once)
        receive<at_once>(counters, reader, turn, fold[0]);
    merge_teams<READERS, BLOCK>(fold);
    if (reader % READERS == 0 && reader / READERS < KR_OUTPUTS)
        finish<1>(operands, reader / READERS, fold);
}

#endif
