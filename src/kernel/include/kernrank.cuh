/* The prelude: the types and functions that every kernel file may use without including anything.
 * kernrank-kernel(7) describes them.
 *
 * A file's tunables and lets are macros by now, so no name here is in upper case alone. */
#ifndef KERNRANK_CUH
#define KERNRANK_CUH

#define KR_DEVICE static __device__ __forceinline__

#include "kernel/include/ptx.cuh"

/* ---- Types ---- */

struct kr_f16 {
    unsigned short bits;
};
struct kr_bf16 {
    unsigned short bits;
};
struct kr_e4m3 {
    unsigned char bits;
};
struct kr_e5m2 {
    unsigned char bits;
};

/* What //kr map declares: the driver's CUtensorMap, which only the TMA unit reads. */
struct alignas(64) kr_tensor_map {
    unsigned long long opaque[16];
};

template <int Which, class First, class... Rest> struct kr_nth : kr_nth<Which - 1, Rest...> {};
template <class First, class... Rest> struct kr_nth<0, First, Rest...> { typedef First type; };
template <bool Condition, class Yes, class No>
using kr_if = typename kr_nth<Condition, No, Yes>::type;
template <class Left, class Right> constexpr bool kr_same = false;
template <class Type> constexpr bool kr_same<Type, Type> = true;

template <int Code>
using kr_type = typename kr_nth<Code, kr_f16, kr_bf16, float, double, kr_e4m3, kr_e5m2, signed char,
                                unsigned char, int, long long>::type;

#if KR_OP == KR_OP_GEMM || KR_OP == KR_OP_GROUPED
typedef kr_type<KR_A_TYPE> kr_a_t;
typedef kr_type<KR_B_TYPE> kr_b_t;
typedef kr_type<KR_D_TYPE> kr_d_t;
typedef kr_type<KR_ACC_TYPE> kr_acc_t;
#endif
#if KR_OP == KR_OP_GEMM
typedef kr_type<KR_BIAS_TYPE> kr_bias_t;
#elif KR_OP == KR_OP_REDUCE
typedef kr_type<KR_SRC_TYPE> kr_src_t;
typedef kr_type<KR_ACC_TYPE> kr_acc_t;
typedef kr_type<KR_DST_TYPE> kr_dst_t;
typedef kr_type<KR_INDEX_TYPE> kr_index_t;
#elif KR_OP == KR_OP_PRELU
typedef kr_type<KR_SRC_TYPE> kr_src_t;
typedef kr_type<KR_WEIGHT_TYPE> kr_weight_t;
#elif KR_OP == KR_OP_SOFTMAX
typedef kr_type<KR_SRC_TYPE> kr_src_t;
#elif KR_OP == KR_OP_NORM
typedef kr_type<KR_SRC_TYPE> kr_src_t;
typedef kr_type<KR_WEIGHT_TYPE> kr_weight_t;
#define KR_EPS __uint_as_float(KR_EPS_BITS)
#elif KR_OP == KR_OP_TOPK
typedef kr_type<KR_SRC_TYPE> kr_src_t;
typedef kr_type<KR_INDEX_TYPE> kr_index_t;
#endif

/* ---- Conversions ---- */

/* The value in a type that has arithmetic. */
template <class Type> KR_DEVICE Type kr_widen(Type value) {
    return value;
}

KR_DEVICE float kr_widen(kr_f16 value) {
    return kr_ptx_from_f16(value.bits);
}

KR_DEVICE float kr_widen(kr_bf16 value) {
    return __uint_as_float((unsigned)value.bits << 16);
}

KR_DEVICE float kr_widen(kr_e5m2 value) {
    return kr_ptx_from_f16(value.bits << 8);
}

KR_DEVICE float kr_widen(kr_e4m3 value) {
    unsigned size = value.bits & 0x7f, sign = value.bits & 0x80;
    return kr_ptx_from_f16(size == 0x7f ? 0x7fff : sign << 8 | size << 7) * 256;
}

/* The 8-bit floats saturate; `Fraction` is their number of fraction bits. */
template <int Fraction> KR_DEVICE unsigned char kr_to_f8(float value) {
    constexpr int bias = (1 << (6 - Fraction)) - 1;
    if (value != value)
        return 0x7f;
    float size = fminf(fabsf(value), Fraction == 3 ? 448.0f : 57344.0f);
    int exponent = max((int)(__float_as_uint(size) >> 23) - 127, 1 - bias);
    int steps = __float2int_rn(size * __uint_as_float((127 + Fraction - exponent) << 23));
    return steps + ((exponent + bias - 1) << Fraction) + (__float_as_uint(value) >> 31 << 7);
}

template <class Type> KR_DEVICE int kr_to_int(Type value) {
    if constexpr (kr_same<Type, float>)
        return __float2int_rn(value);
    else if constexpr (kr_same<Type, double>)
        return value == value ? __double2int_rn(value) : 0;
    else if constexpr (sizeof(Type) < 4 || kr_same<Type, int>)
        return value;
    else
        return (int)max(min((long long)value, 0x7fffffffLL), -0x80000000LL);
}

/* Rounds to the nearest value, ties to even. Integers saturate, and take NaN as 0. */
template <class To, class From> KR_DEVICE To kr_cast(From from) {
    auto value = kr_widen(from);
    if constexpr (kr_same<To, From>)
        return from;
    else if constexpr (kr_same<To, kr_f16>)
        return {kr_ptx_to_f16((float)value)};
    else if constexpr (kr_same<To, kr_bf16>)
        return {kr_ptx_to_bf16((float)value)};
    else if constexpr (kr_same<To, kr_e4m3>)
        return {kr_to_f8<3>((float)value)};
    else if constexpr (kr_same<To, kr_e5m2>)
        return {kr_to_f8<2>((float)value)};
    else if constexpr (kr_same<To, signed char>)
        return (To)max(min(kr_to_int(value), 127), -128);
    else if constexpr (kr_same<To, unsigned char>)
        return (To)max(min(kr_to_int(value), 255), 0);
    else if constexpr (kr_same<To, int>)
        return kr_to_int(value);
    else if constexpr (kr_same<To, long long> && (decltype(value))0.5 != 0)
        return value == value ? __double2ll_rn(value) : 0;
    else
        return (To)value;
}

template <class To, class From> KR_DEVICE To kr_bits_as(From from) {
    static_assert(sizeof(To) == sizeof(From), "kr_bits_as needs types of one size");
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}

/* ---- Wide accesses ---- */

/* Count is a power of two. */
template <class Type, int Count>
struct alignas(sizeof(Type) * Count < 16 ? sizeof(Type) * Count : 16) kr_vector {
    Type at[Count];
};

/* Reads an input. The address is aligned like the vector. */
template <int Count, class Type> KR_DEVICE kr_vector<Type, Count> kr_load(const Type *from) {
    typedef kr_vector<Type, Count> vector;
    if constexpr (sizeof(vector) < 4) {
        return *(const vector *)from;
    } else {
        constexpr int pieces = sizeof(vector) / alignof(vector);
        struct {
            unsigned words[pieces][alignof(vector) / 4];
        } raw;
#pragma unroll
        for (int i = 0; i < pieces; i++)
            kr_ptx_load((const char *)from + 16 * i, raw.words[i]);
        return kr_bits_as<vector>(raw);
    }
}

template <int Count, class Type> KR_DEVICE void kr_store(Type *to, kr_vector<Type, Count> vector) {
    if constexpr (sizeof vector < 4) {
        *(kr_vector<Type, Count> *)to = vector;
    } else {
        typedef kr_vector<unsigned, sizeof vector / 4> words;
        *(words *)to = kr_bits_as<words>(vector);
    }
}

/* ---- Cooperation between threads ---- */

/* The value of lane `lane ^ mask`, of any type. All 32 lanes call it. */
template <class Type> KR_DEVICE Type kr_shuffle_xor(Type value, int mask) {
    unsigned words[(sizeof value + 3) / 4] = {};
    memcpy(words, &value, sizeof value);
#pragma unroll
    for (unsigned &word : words)
        word = __shfl_xor_sync(0xffffffff, word, mask);
    memcpy(&value, words, sizeof value);
    return value;
}

/* True in the last of `blocks` blocks to get here, which then sees what the others wrote before.
 * All threads of a block call it. The counter is left at 0. */
KR_DEVICE bool kr_is_last_block(unsigned *counter, unsigned blocks) {
    __syncthreads();
    bool leads = threadIdx.x == 0 && threadIdx.y == 0 && threadIdx.z == 0;
    return __syncthreads_or(leads && kr_ptx_count(counter, blocks - 1) == blocks - 1);
}

#if KR_ARCH >= 90
KR_DEVICE void kr_cluster_sync() {
    kr_ptx_cluster_arrive();
    kr_ptx_cluster_wait();
}

/* The same shared variable in another block of the cluster. */
template <class Type> KR_DEVICE Type *kr_cluster_map(Type *shared, unsigned rank) {
    return (Type *)kr_ptx_cluster_map(shared, rank);
}
#endif

/* ---- Where the elements of a reduce or prelu problem lie ---- */

#if KR_OP == KR_OP_REDUCE || KR_OP == KR_OP_PRELU
/* Holds any offset, with as much again to spare. */
typedef kr_if<(KR_SPAN < 0x70000000), unsigned, unsigned long long> kr_size_t;

#define KR_OUTER_AXES(name) name##1, name##2, name##3, name##4, name##5, name##6, name##7
#define KR_AXES(name) name##0, KR_OUTER_AXES(name)

template <long long... Values> struct kr_list {};

/* The offset of position `index`, which must lie within the axes. */
template <long long Size, long long... Sizes, long long Step, long long... Steps>
KR_DEVICE kr_size_t kr_offset(kr_list<Size, Sizes...>, kr_list<Step, Steps...>, kr_size_t index) {
    if constexpr ((Sizes * ... * 1) == 1)
        return Size == 1 ? 0 : index * (kr_size_t)Step;
    else
        return index % (kr_size_t)Size * (kr_size_t)Step +
               kr_offset(kr_list<Sizes...>(), kr_list<Steps...>(), index / (kr_size_t)Size);
}

KR_DEVICE kr_size_t kr_kept_offset(kr_size_t output) {
    return kr_offset(kr_list<KR_AXES(KR_KEPT_SIZE_)>(), kr_list<KR_AXES(KR_KEPT_STEP_)>(), output);
}

KR_DEVICE kr_size_t kr_reduced_offset(kr_size_t term) {
    return kr_offset(kr_list<KR_AXES(KR_REDUCED_SIZE_)>(), kr_list<KR_AXES(KR_REDUCED_STEP_)>(),
                     term);
}
#endif

#if KR_OP == KR_OP_REDUCE
template <long long Size, long long... Sizes, class Step, class... Steps>
KR_DEVICE kr_size_t kr_offset_by(kr_list<Size, Sizes...>, kr_size_t index, Step step,
                                 Steps... steps) {
    if constexpr ((Sizes * ... * 1) == 1)
        return Size == 1 ? 0 : index * (kr_size_t)step;
    else
        return index % (kr_size_t)Size * (kr_size_t)step +
               kr_offset_by(kr_list<Sizes...>(), index / (kr_size_t)Size, steps...);
}

/* These two also hold where steps vary. */
KR_DEVICE kr_size_t kr_kept_offset(kr_size_t output, kr_sizes sizes) {
    return kr_offset_by(kr_list<KR_AXES(KR_KEPT_SIZE_)>(), output, KR_AXES(sizes.kept_step_));
}

KR_DEVICE kr_size_t kr_reduced_offset(kr_size_t term, kr_sizes sizes) {
    return kr_offset_by(kr_list<KR_AXES(KR_REDUCED_SIZE_)>(), term, KR_AXES(sizes.reduced_step_));
}

KR_DEVICE kr_size_t kr_out_offset(kr_size_t output) {
    return kr_offset(kr_list<KR_AXES(KR_KEPT_SIZE_)>(), kr_list<KR_AXES(KR_OUT_STEP_)>(), output);
}
#elif KR_OP == KR_OP_PRELU
KR_DEVICE kr_size_t kr_kept_offset(kr_size_t output, kr_sizes) {
    return kr_kept_offset(output);
}

KR_DEVICE kr_size_t kr_reduced_offset(kr_size_t term, kr_sizes) {
    return kr_reduced_offset(term);
}

template <long long Size, long long Step, long long OutStep>
KR_DEVICE kr_size_t kr_weight_part(kr_size_t element) {
    if constexpr (Size == 1)
        return 0;
    else if constexpr (Size * Step == KR_ELEMENTS)
        return element / (kr_size_t)Step * (kr_size_t)OutStep;
    else
        return element / (kr_size_t)Step % (kr_size_t)Size * (kr_size_t)OutStep;
}

/* Kept and shared axes alternate, so at most three are kept. */
KR_DEVICE kr_size_t kr_weight_offset(kr_size_t element) {
    static_assert(KR_KEPT_RANK <= 3, "prelu has at most six axes in memory");
    return kr_weight_part<KR_KEPT_SIZE_0, KR_KEPT_STEP_0, KR_OUT_STEP_0>(element) +
           kr_weight_part<KR_KEPT_SIZE_1, KR_KEPT_STEP_1, KR_OUT_STEP_1>(element) +
           kr_weight_part<KR_KEPT_SIZE_2, KR_KEPT_STEP_2, KR_OUT_STEP_2>(element);
}
#endif

#endif
