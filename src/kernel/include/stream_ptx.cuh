/* Inline PTX that only the built-in kernels need: predicated loads and stores with cache hints,
 * asynchronous copies to shared memory, and arithmetic on packed elements. */
#ifndef KERNRANK_STREAM_PTX_CUH
#define KERNRANK_STREAM_PTX_CUH

/* The values of the HINT tunables. A load is cached in L1 (0), bypasses L1 (1), or bypasses it and
 * prefetches 256 bytes into L2 (2). */
enum { through_l1, around_l1, around_l1_prefetching };

#define PTX_IF(operand) "{ .reg .pred p; setp.ne.u32 p, " operand ", 0; @p "

#define PTX_LOAD_IF(load)                                                  \
    if constexpr (Bytes == 16)                                             \
        asm volatile(PTX_IF("%5") load ".v4.u32 {%0, %1, %2, %3}, [%4]; }" \
                     : "+r"(to[0]), "+r"(to[1]), "+r"(to[2]), "+r"(to[3])  \
                     : "l"(from), "r"((unsigned)wanted));                  \
    else if constexpr (Bytes == 8)                                         \
        asm volatile(PTX_IF("%3") load ".v2.u32 {%0, %1}, [%2]; }"         \
                     : "+r"(to[0]), "+r"(to[1])                            \
                     : "l"(from), "r"((unsigned)wanted));                  \
    else if constexpr (Bytes == 4)                                         \
        asm volatile(PTX_IF("%2") load ".u32 %0, [%1]; }"                  \
                     : "+r"(to[0])                                         \
                     : "l"(from), "r"((unsigned)wanted));                  \
    else if constexpr (Bytes == 2)                                         \
        asm volatile(PTX_IF("%2") load ".u16 %0, [%1]; }"                  \
                     : "+r"(to[0])                                         \
                     : "l"(from), "r"((unsigned)wanted));                  \
    else                                                                   \
        asm volatile(PTX_IF("%2") load ".u8 %0, [%1]; }"                   \
                     : "+r"(to[0])                                         \
                     : "l"(from), "r"((unsigned)wanted))

/* Leaves `to` alone unless `wanted`. A branch in its place would let the compiler put a load's
 * first use ahead of the next load. */
template <int Bytes, int Hint>
KR_DEVICE void ptx_load_if(bool wanted, const void *from, unsigned *to) {
    if constexpr (Hint == through_l1) {
        PTX_LOAD_IF("ld.global.nc");
    } else if constexpr (Hint == around_l1 || KR_ARCH < 80) {
        PTX_LOAD_IF("ld.global.nc.L1::no_allocate");
    } else {
        PTX_LOAD_IF("ld.global.nc.L1::no_allocate.L2::256B");
    }
}

template <int Bytes> KR_DEVICE void ptx_store_if(bool wanted, void *to, const unsigned *from) {
    unsigned flag = wanted;
    if constexpr (Bytes == 16)
        asm volatile(PTX_IF("%0") "st.global.v4.u32 [%1], {%2, %3, %4, %5}; }" ::"r"(flag), "l"(to),
                     "r"(from[0]), "r"(from[1]), "r"(from[2]), "r"(from[3]));
    else if constexpr (Bytes == 8)
        asm volatile(PTX_IF("%0") "st.global.v2.u32 [%1], {%2, %3}; }" ::"r"(flag), "l"(to),
                     "r"(from[0]), "r"(from[1]));
    else if constexpr (Bytes == 4)
        asm volatile(PTX_IF("%0") "st.global.u32 [%1], %2; }" ::"r"(flag), "l"(to), "r"(from[0]));
    else if constexpr (Bytes == 2)
        asm volatile(PTX_IF("%0") "st.global.u16 [%1], %2; }" ::"r"(flag), "l"(to), "r"(from[0]));
    else
        asm volatile(PTX_IF("%0") "st.global.u8 [%1], %2; }" ::"r"(flag), "l"(to), "r"(from[0]));
}

/* Loads and stores of a 64-bit word that other blocks of the launch use too. They never tear. */
KR_DEVICE void ptx_peek_if(bool wanted, const unsigned long long *from, unsigned long long &to) {
    asm volatile(PTX_IF("%2") "ld.relaxed.gpu.global.u64 %0, [%1]; }"
                 : "+l"(to)
                 : "l"(from), "r"((unsigned)wanted)
                 : "memory");
}

KR_DEVICE void ptx_post(unsigned long long *to, unsigned long long value) {
    asm volatile("st.relaxed.gpu.global.u64 [%0], %1;" ::"l"(to), "l"(value) : "memory");
}

KR_DEVICE void ptx_clear_if(bool wanted, unsigned long long *to) {
    asm volatile(PTX_IF("%1") "st.relaxed.gpu.global.u64 [%0], 0; }" ::"l"(to),
                 "r"((unsigned)wanted)
                 : "memory");
}

#if KR_ARCH >= 80
/* Starts a copy of 4, 8 or 16 bytes, or unless `real`, of as many zeros. Only one of 16 bytes
 * can bypass L1. */
template <int Bytes, int Hint = around_l1>
KR_DEVICE void ptx_copy_or_clear(void *shared, const void *from, bool real) {
    unsigned to = __cvta_generic_to_shared(shared), count = real ? Bytes : 0;
    if constexpr (Bytes == 16 && Hint != through_l1)
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(from),
                     "r"(count)
                     : "memory");
    else
        asm volatile("cp.async.ca.shared.global [%0], [%1], %3, %2;" ::"r"(to), "l"(from),
                     "r"(count), "n"(Bytes)
                     : "memory");
}

/* Makes a group of the copies that this thread has started since the last one. */
KR_DEVICE void ptx_close_copies() {
    asm volatile("cp.async.commit_group;" ::: "memory");
}

/* Waits for all but the newest groups. */
template <int Newest> KR_DEVICE void ptx_wait_for_older_copies() {
    asm volatile("cp.async.wait_group %0;" ::"n"(Newest) : "memory");
}
#endif

/* Starts a copy of 16 bytes to shared memory. */
KR_DEVICE void ptx_copy(void *shared, const void *from) {
#if KR_ARCH >= 80
    ptx_copy_or_clear<16>(shared, from, true);
#else
    kr_store((unsigned *)shared, kr_load<4>((const unsigned *)from));
#endif
}

KR_DEVICE void ptx_wait_for_copies() {
#if KR_ARCH >= 80
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

/* One instruction, where a shift and a cast make two. */
template <bool Signed> KR_DEVICE int ptx_byte(unsigned word, int place) {
    int value;
    asm("prmt.b32 %0, %1, 0, %2;"
        : "=r"(value)
        : "r"(word), "r"(Signed ? 0x8880 + 0x1111 * place : 0x4440 + place));
    return value;
}

#if KR_ARCH >= 80
#define PTX_EXTREME(type)                                                     \
    if constexpr (Least && SkipNan)                                           \
        asm("min." type " %0, %1, %2;" : "=r"(extreme) : "r"(a), "r"(b));     \
    else if constexpr (Least)                                                 \
        asm("min.NaN." type " %0, %1, %2;" : "=r"(extreme) : "r"(a), "r"(b)); \
    else if constexpr (SkipNan)                                               \
        asm("max." type " %0, %1, %2;" : "=r"(extreme) : "r"(a), "r"(b));     \
    else                                                                      \
        asm("max.NaN." type " %0, %1, %2;" : "=r"(extreme) : "r"(a), "r"(b))

/* The extreme of two words that each hold a float, or a pair of 16-bit floats. */
template <class Type, bool Least, bool SkipNan>
KR_DEVICE unsigned ptx_extreme(unsigned a, unsigned b) {
    unsigned extreme = 0; /* or nvcc warns that it is not set */
    if constexpr (kr_same<Type, kr_f16>) {
        PTX_EXTREME("f16x2");
    } else if constexpr (kr_same<Type, kr_bf16>) {
        PTX_EXTREME("bf16x2");
    } else {
        PTX_EXTREME("f32");
    }
    return extreme;
}
#endif

/* One instruction each, good to two units in the last place. Subnormal numbers count as 0. */
KR_DEVICE float ptx_exp2(float x) {
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}

KR_DEVICE float ptx_reciprocal(float x) {
    asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}

KR_DEVICE void ptx_prefetch(const void *address) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

#endif
