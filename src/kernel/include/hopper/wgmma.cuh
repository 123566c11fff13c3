/* The tensor-core products of a warpgroup, which is four warps. kernrank-kernel(7) describes them.
 */
#ifndef KERNRANK_HOPPER_WGMMA_CUH
#define KERNRANK_HOPPER_WGMMA_CUH

#include <kernrank/barrier.cuh>

/* A matrix in shared memory, as PTX's "matrix descriptor" gives it. */
struct kr_wgmma_tile {
    unsigned low, high;

    /* The same layout, that many bytes on. */
    __device__ __forceinline__ kr_wgmma_tile operator+(int bytes) const {
        return {low + bytes / 16, high};
    }

    __device__ __forceinline__ unsigned long long bits() const {
        return (unsigned long long)high << 32 | low;
    }
};

/* `swizzle` is 0, 32, 64 or 128. The offsets are PTX's leading and stride byte offsets. */
KR_DEVICE kr_wgmma_tile kr_wgmma_describe(const void *shared, int swizzle, unsigned leading_bytes,
                                          unsigned stride_bytes) {
    unsigned mode = swizzle == 128 ? 1 : swizzle == 64 ? 2 : swizzle == 32 ? 3 : 0;
    return {kr_shared_address(shared) % 0x40000 / 16 | leading_bytes / 16 << 16,
            stride_bytes / 16 | mode << 30};
}

/* Goes before the first product, and after other code has touched a product's registers. */
KR_DEVICE void kr_wgmma_begin() {
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

/* Makes a group of the products since the last one. */
KR_DEVICE void kr_wgmma_commit() {
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

/* Waits for all but the newest groups. */
template <int Newest = 0> KR_DEVICE void kr_wgmma_wait() {
    asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Newest) : "memory");
}

/* Keeps the compiler from moving uses of the sums across this point, as across a wait. */
template <int Count> KR_DEVICE void kr_wgmma_hold(float (&sums)[Count]) {
#pragma unroll
    for (float &sum : sums)
        asm volatile("" : "+f"(sum)::"memory");
}

/* sums = a b + (keeps ? sums : 0), of 64 x n x 32 bytes. `n` must expand to a number, and `type` is
 * kr_f16, kr_bf16, or float for tf32. A 16-bit tile is transposed if its lines run along m or n. */
#define KR_WGMMA(n, type, sums, keeps, a, a_is_transposed, b, b_is_transposed)      \
    KR_WGMMA_OF_TYPE(n, type, sums, keeps, "%130", ", %131, %132", "l"((b).bits()), \
                     "l"((a).bits()), "n"((int)(a_is_transposed)), "n"((int)(b_is_transposed)))

/* The same, with this thread's part of `a` in an array of four words. */
#define KR_WGMMA_FROM_REGISTERS(n, type, sums, keeps, a, b, b_is_transposed)                      \
    KR_WGMMA_OF_TYPE(n, type, sums, keeps, "{%130, %131, %132, %133}", ", %134", "l"((b).bits()), \
                     "r"((a)[0]), "r"((a)[1]), "r"((a)[2]), "r"((a)[3]),                          \
                     "n"((int)(b_is_transposed)))

/* The same for kr_e4m3 and kr_e5m2, in tiles whose lines run along k. */
#define KR_WGMMA_FP8(n, a_type, b_type, sums, keeps, a, b)                                   \
    do {                                                                                     \
        float kr_unused = 0, (&kr_sums)[n / 2] = sums;                                       \
        constexpr int kr_a = kr_same<a_type, kr_e5m2>, kr_b = kr_same<b_type, kr_e5m2>;      \
        KR_WGMMA_INSTRUCTION(n, "k32.f32.e%131m%132.e%133m%134", keeps, "%130", "",          \
                             "l"((b).bits()), "l"((a).bits()), "n"(4 + kr_a), "n"(3 - kr_a), \
                             "n"(4 + kr_b), "n"(3 - kr_b));                                  \
    } while (0)

#define KR_WGMMA_OF_TYPE(n, type, sums, keeps, a, transposes, ...)                           \
    do {                                                                                     \
        float kr_unused = 0, (&kr_sums)[n / 2] = sums;                                       \
        if constexpr (kr_same<type, float>)                                                  \
            KR_WGMMA_INSTRUCTION(n, "k8.f32.tf32.tf32", keeps, a, "", __VA_ARGS__);          \
        else if constexpr (kr_same<type, kr_f16>)                                            \
            KR_WGMMA_INSTRUCTION(n, "k16.f32.f16.f16", keeps, a, transposes, __VA_ARGS__);   \
        else                                                                                 \
            KR_WGMMA_INSTRUCTION(n, "k16.f32.bf16.bf16", keeps, a, transposes, __VA_ARGS__); \
    } while (0)

/* The sums are padded to 128 operands, so that the others have the same numbers for every n. */
#define KR_WGMMA_INSTRUCTION(n, types, keeps, a, transposes, ...)                            \
    asm volatile(                                                                            \
        "{ .reg .pred p; setp.ne.u32 p, %128, 0; wgmma.mma_async.sync.aligned.m64n" #n types \
        " {" KR_SUMS_##n "}, " a ", %129, p, 1, 1" transposes "; }"                          \
        : KR_BIND_64(n, 0), KR_BIND_64(n, 64)                                                \
        : "r"((unsigned)(keeps)), __VA_ARGS__)
#define KR_BIND(n, i) "+f"(*(i < n / 2 ? &kr_sums[(i) % (n / 2)] : &kr_unused))
#define KR_BIND_4(n, i) KR_BIND(n, i), KR_BIND(n, i + 1), KR_BIND(n, i + 2), KR_BIND(n, i + 3)
#define KR_BIND_16(n, i) \
    KR_BIND_4(n, i), KR_BIND_4(n, i + 4), KR_BIND_4(n, i + 8), KR_BIND_4(n, i + 12)
#define KR_BIND_64(n, i) \
    KR_BIND_16(n, i), KR_BIND_16(n, i + 16), KR_BIND_16(n, i + 32), KR_BIND_16(n, i + 48)

#define KR_SUMS_8 "%0,%1,%2,%3"
#define KR_SUMS_16 KR_SUMS_8 ",%4,%5,%6,%7"
#define KR_SUMS_24 KR_SUMS_16 ",%8,%9,%10,%11"
#define KR_SUMS_32 KR_SUMS_24 ",%12,%13,%14,%15"
#define KR_SUMS_40 KR_SUMS_32 ",%16,%17,%18,%19"
#define KR_SUMS_48 KR_SUMS_40 ",%20,%21,%22,%23"
#define KR_SUMS_56 KR_SUMS_48 ",%24,%25,%26,%27"
#define KR_SUMS_64 KR_SUMS_56 ",%28,%29,%30,%31"
#define KR_SUMS_72 KR_SUMS_64 ",%32,%33,%34,%35"
#define KR_SUMS_80 KR_SUMS_72 ",%36,%37,%38,%39"
#define KR_SUMS_88 KR_SUMS_80 ",%40,%41,%42,%43"
#define KR_SUMS_96 KR_SUMS_88 ",%44,%45,%46,%47"
#define KR_SUMS_104 KR_SUMS_96 ",%48,%49,%50,%51"
#define KR_SUMS_112 KR_SUMS_104 ",%52,%53,%54,%55"
#define KR_SUMS_120 KR_SUMS_112 ",%56,%57,%58,%59"
#define KR_SUMS_128 KR_SUMS_120 ",%60,%61,%62,%63"
#define KR_SUMS_136 KR_SUMS_128 ",%64,%65,%66,%67"
#define KR_SUMS_144 KR_SUMS_136 ",%68,%69,%70,%71"
#define KR_SUMS_152 KR_SUMS_144 ",%72,%73,%74,%75"
#define KR_SUMS_160 KR_SUMS_152 ",%76,%77,%78,%79"
#define KR_SUMS_168 KR_SUMS_160 ",%80,%81,%82,%83"
#define KR_SUMS_176 KR_SUMS_168 ",%84,%85,%86,%87"
#define KR_SUMS_184 KR_SUMS_176 ",%88,%89,%90,%91"
#define KR_SUMS_192 KR_SUMS_184 ",%92,%93,%94,%95"
#define KR_SUMS_200 KR_SUMS_192 ",%96,%97,%98,%99"
#define KR_SUMS_208 KR_SUMS_200 ",%100,%101,%102,%103"
#define KR_SUMS_216 KR_SUMS_208 ",%104,%105,%106,%107"
#define KR_SUMS_224 KR_SUMS_216 ",%108,%109,%110,%111"
#define KR_SUMS_232 KR_SUMS_224 ",%112,%113,%114,%115"
#define KR_SUMS_240 KR_SUMS_232 ",%116,%117,%118,%119"
#define KR_SUMS_248 KR_SUMS_240 ",%120,%121,%122,%123"
#define KR_SUMS_256 KR_SUMS_248 ",%124,%125,%126,%127"

#endif
