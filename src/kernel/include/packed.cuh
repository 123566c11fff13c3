/* Vector loads and stores of consecutive elements. The elements stay packed in 32-bit registers
 * until they are used. */
#ifndef KERNRANK_PACKED_CUH
#define KERNRANK_PACKED_CUH

#include "kernel/include/stream_ptx.cuh"

#define UNROLLED(index, count) _Pragma("unroll") for (int index = 0; index < (count); index++)

template <class Type, int Count> struct Packed {
    static constexpr int bytes = sizeof(Type) * Count, word_count = (bytes + 3) / 4;
    unsigned words[word_count];

    /* An 8-bit element comes as an int. */
    __device__ __forceinline__ kr_if<sizeof(Type) == 1, int, Type> operator[](int i) const {
        if constexpr (sizeof(Type) == 8)
            return __hiloint2double(words[2 * i + 1], words[2 * i]);
        else if constexpr (kr_same<Type, float>)
            return __uint_as_float(words[i]);
        else if constexpr (sizeof(Type) == 4)
            return words[i];
        else if constexpr (sizeof(Type) == 2)
            return {(unsigned short)(words[i / 2] >> i % 2 * 16)};
        else
            return ptx_byte<kr_same<Type, signed char>>(words[i / 4], i % 4);
    }
};

/* Every element has these bits. */
template <class Type, int Count> KR_DEVICE Packed<Type, Count> packed_of(unsigned long long bits) {
    constexpr unsigned spread = sizeof(Type) == 1 ? 0x01010101 : sizeof(Type) == 2 ? 0x10001 : 1;
    Packed<Type, Count> packed;
    UNROLLED(i, packed.word_count)
        packed.words[i] = (unsigned)(sizeof(Type) == 8 && i % 2 ? bits >> 32 : bits) * spread;
    return packed;
}

/* Elements with the bits `absent` stand in for those that are not `present`. */
template <int Count, int Hint, class Type>
KR_DEVICE Packed<Type, Count> load_packed(const Type *from, bool present = true,
                                          unsigned long long absent = 0) {
    constexpr int bytes = sizeof(Type) * Count, step = bytes < 16 ? bytes : 16;
    Packed<Type, Count> packed = packed_of<Type, Count>(absent);
    UNROLLED(i, bytes / step)
        ptx_load_if<step, Hint>(present, (const char *)from + 16 * i, packed.words + 4 * i);
    return packed;
}

template <class Type, class From, int Count>
KR_DEVICE Packed<Type, Count> packed_rounded(const From (&values)[Count]) {
    Packed<Type, Count> packed = {};
    if constexpr (sizeof(Type) == 2 && Count > 1) {
        UNROLLED(i, Count / 2) {
            float low = (float)values[2 * i], high = (float)values[2 * i + 1];
            packed.words[i] =
                kr_same<Type, kr_f16> ? kr_ptx_to_f16x2(low, high) : kr_ptx_to_bf16x2(low, high);
        }
    } else {
        Type rounded[Count];
        UNROLLED(i, Count)
            rounded[i] = kr_cast<Type>(values[i]);
        memcpy(packed.words, rounded, packed.bytes);
    }
    return packed;
}

template <class Type, int Count>
KR_DEVICE void store_packed(Type *to, const Packed<Type, Count> &packed, bool present = true) {
    constexpr int bytes = sizeof(Type) * Count, step = bytes < 16 ? bytes : 16;
    UNROLLED(i, bytes / step)
        ptx_store_if<step>(present, (char *)to + 16 * i, packed.words + 4 * i);
}

/* Rounds the values to the type and stores them together. */
template <class Type, class From, int Count>
KR_DEVICE void store_rounded(Type *to, const From (&values)[Count], bool present = true) {
    store_packed(to, packed_rounded<Type>(values), present);
}

/* The bits of -infinity in f16, bf16 or f32. */
template <class Type>
constexpr unsigned minus_infinity_bits = kr_same<Type, float>    ? 0xff800000
                                         : kr_same<Type, kr_f16> ? 0xfc00
                                                                 : 0xff80;

/* Of two floats, or of some f16, bf16 or f32 elements. NaN is the largest. */
KR_DEVICE float largest_of(float a, float b) {
#if KR_ARCH >= 80
    return __uint_as_float(
        ptx_extreme<float, false, false>(__float_as_uint(a), __float_as_uint(b)));
#else
    return a > b || a != a ? a : b;
#endif
}

template <class Type, int Count> KR_DEVICE float largest_of(const Packed<Type, Count> &packed) {
#if KR_ARCH >= 80
    if constexpr (sizeof(Type) == 2 && Count > 2) {
        Packed<Type, 2> pair = {{packed.words[0]}};
        UNROLLED(i, Count / 2 - 1)
            pair.words[0] = ptx_extreme<Type, false, false>(pair.words[0], packed.words[i + 1]);
        return largest_of(pair);
    }
#endif
    float largest = kr_widen(packed[0]);
    UNROLLED(i, Count - 1)
        largest = largest_of(largest, kr_widen(packed[i + 1]));
    return largest;
}

/* Makes the compiler widen the elements again at their next use. It would otherwise keep the
 * widened ones from the last, in twice the registers. It sees through anything but the addition of
 * a zero that it cannot know, for which the grid must have no z. */
template <class Type, int Count> KR_DEVICE void keep_packed(Packed<Type, Count> &packed) {
    if constexpr (sizeof(Type) < 4 && Count > 1)
        UNROLLED(i, packed.word_count)
            asm volatile("add.u32 %0, %0, %1;" : "+r"(packed.words[i]) : "r"(blockIdx.z));
}

#endif
