/* An entry is an element of a row as one unsigned number, which is larger the better the element
 * is. Its highest bits are its key, which orders the values, and the next are the complement of its
 * index. No two entries of a row are equal, and none is 0, which stands for no element. */
#ifndef KERNRANK_TOPK_ENTRIES_CUH
#define KERNRANK_TOPK_ENTRIES_CUH

#include "operations/shared/kernels/merge.cuh"

#define PARAMETERS                                                                                \
    const kr_src_t *src, kr_src_t *dst, kr_index_t *indices, void *workspace, unsigned *counters, \
        kr_sizes sizes

KR_DEVICE constexpr int bits_to_count(long long count) {
    return count > 1 ? 1 + bits_to_count((count + 1) / 2) : 0;
}

/* Only the upper bits of a key differ between values of a 16-bit type. */
constexpr int key_bits = KR_SRC_TYPE == KR_F32 ? 32 : KR_SRC_TYPE == KR_F16 ? 19 : 16;
constexpr int index_bits = bits_to_count(KR_COLUMNS), entry_bits = key_bits + index_bits;
constexpr unsigned key_mask = ~0U << (32 - key_bits), index_mask = (1LL << index_bits) - 1;
typedef kr_if<entry_bits <= 32, unsigned, unsigned long long> Entry;
constexpr int key_shift = 8 * sizeof(Entry) - 32, unused_bits = 8 * sizeof(Entry) - entry_bits;

/* Adding 0 makes the two zeros the same, and gives every NaN the bits that have the largest key. */
KR_DEVICE unsigned key_of(float value) {
    int bits = __float_as_int(__fadd_rn(value, 0));
    return bits ^ (bits >> 31 | 0x80000000);
}

/* The least entry with that key. */
KR_DEVICE Entry entry_of(unsigned key) {
    return (Entry)(key & key_mask) << key_shift;
}

/* The mask tells the compiler that the halves of a long entry are apart, which saves registers. */
KR_DEVICE Entry entry_of(unsigned key, unsigned index) {
    Entry lower = (Entry)(index_mask - index) << unused_bits;
    return entry_of(key) | (sizeof(Entry) == 4 ? lower : lower & ~entry_of(key_mask));
}

KR_DEVICE unsigned index_in(Entry entry) {
    return index_mask - ((unsigned)(entry >> unused_bits) & index_mask);
}

KR_DEVICE unsigned key_in(Entry entry) {
    return (unsigned)(entry >> key_shift) & key_mask;
}

KR_DEVICE float value_in(Entry entry) {
    unsigned key = key_in(entry);
    return __uint_as_float((key >> 31 ? key ^ 0x80000000 : ~key) & key_mask);
}

/* The operands of one row. */
struct Row {
    const kr_src_t *src;
    kr_src_t *dst;
    kr_index_t *indices;

    __device__ __forceinline__ void write(unsigned place, Entry entry) const {
        unsigned index = index_in(entry);
        float value = value_in(entry);
        indices[place] = index;
        dst[place] = value == 0 ? src[index] : kr_cast<kr_src_t>(value); /* with a zero's sign */
    }
};

#define ROW(row)                                                           \
    Row {                                                                  \
        src + (long long)(row)*sizes.columns, dst + (long long)(row)*KR_K, \
            indices + (long long)(row)*KR_K                                \
    }

template <class Number> struct Largest { Number value; };

template <class Number> KR_DEVICE Largest<Number> merge(Largest<Number> a, Largest<Number> b) {
    return {max(a.value, b.value)};
}

#if KR_ARCH >= 80
/* A whole warp has an instruction for 32 bits. */
template <int Lanes, class Number> KR_DEVICE Largest<Number> merge_lanes(Largest<Number> own) {
    if constexpr (Lanes < 32) {
        return merge_by_shuffles<Lanes>(own);
    } else if constexpr (sizeof(Number) == 4) {
        return {__reduce_max_sync(0xffffffff, own.value)};
    } else {
        unsigned own_high = own.value >> 32, high = __reduce_max_sync(0xffffffff, own_high);
        unsigned low = __reduce_max_sync(0xffffffff, own_high == high ? (unsigned)own.value : 0);
        return {(Number)high << 32 | low};
    }
}
#endif

#endif
