/* Copies of boxes between a tensor map and shared memory. kernrank-kernel(7) describes them. */
#ifndef KERNRANK_HOPPER_TMA_CUH
#define KERNRANK_HOPPER_TMA_CUH

#include <kernrank/barrier.cuh>

KR_DEVICE void kr_tma_prefetch_map(const kr_tensor_map *map) {
    asm volatile("prefetch.tensormap [%0];" ::"l"(map) : "memory");
}

#define KR_TMA_OF_RANK(rank, box, verb, before, after, ...)                                  \
    if constexpr (Rank == rank)                                                              \
    asm volatile("cp.async.bulk." verb #rank "d." before box after ::"l"(map), "r"(at[0]),   \
                 "r"(at[1 % Rank]), "r"(at[2 % Rank]), "r"(at[3 % Rank]), "r"(at[4 % Rank]), \
                 __VA_ARGS__                                                                 \
                 : "memory")
#define KR_TMA(...)                                                  \
    static_assert(Rank <= 5, "a tensor map has at most five sides"); \
    KR_TMA_OF_RANK(1, "[%0, {%1}]", __VA_ARGS__);                    \
    KR_TMA_OF_RANK(2, "[%0, {%1, %2}]", __VA_ARGS__);                \
    KR_TMA_OF_RANK(3, "[%0, {%1, %2, %3}]", __VA_ARGS__);            \
    KR_TMA_OF_RANK(4, "[%0, {%1, %2, %3, %4}]", __VA_ARGS__);        \
    KR_TMA_OF_RANK(5, "[%0, {%1, %2, %3, %4, %5}]", __VA_ARGS__)

/* Starts to load the box whose first element is `at`, and counts its bytes on the barrier. */
template <int Rank>
KR_DEVICE void kr_tma_load(void *shared, const kr_tensor_map *map, const int (&at)[Rank],
                           kr_barrier *barrier) {
    KR_TMA("tensor.", "shared::cluster.global.mbarrier::complete_tx::bytes [%6], ", ", [%7];",
           "r"(kr_shared_address(shared)), "r"(kr_shared_address(barrier)));
}

/* The same into each block of the cluster whose bit is set in `ranks`, each with its own barrier.
 */
template <int Rank>
KR_DEVICE void kr_tma_load(void *shared, const kr_tensor_map *map, const int (&at)[Rank],
                           kr_barrier *barrier, unsigned short ranks) {
    KR_TMA(
        "tensor.", "shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [%6], ",
        ", [%7], %8;", "r"(kr_shared_address(shared)), "r"(kr_shared_address(barrier)), "h"(ranks));
}

/* Starts to load adjacent bytes into this block, without a map, and counts them on the barrier.
 * Both addresses and `bytes` are multiples of 16. */
KR_DEVICE void kr_tma_load(void *shared, const void *global, unsigned bytes, kr_barrier *barrier) {
    asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], "
                 "%2, [%3];" ::"r"(kr_shared_address(shared)),
                 "l"(global), "r"(bytes), "r"(kr_shared_address(barrier))
                 : "memory");
}

/* Starts to bring a box into L2. */
template <int Rank>
KR_DEVICE void kr_tma_prefetch(const kr_tensor_map *map, const int (&at)[Rank]) {
    KR_TMA("prefetch.tensor.", "L2.global ", ";", "n"(0));
}

/* Starts to store a box. What lies outside the tensor is left out. */
template <int Rank>
KR_DEVICE void kr_tma_store(const kr_tensor_map *map, const int (&at)[Rank], const void *shared) {
    KR_TMA("tensor.", "global.shared::cta.bulk_group ", ", [%6]; cp.async.bulk.commit_group;",
           "r"(kr_shared_address(shared)));
}

/* The same for adjacent bytes, without a map. Both addresses and `bytes` are multiples of 16. */
KR_DEVICE void kr_tma_store(void *global, const void *shared, unsigned bytes) {
    asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2; "
                 "cp.async.bulk.commit_group;" ::"l"(global),
                 "r"(kr_shared_address(shared)), "r"(bytes)
                 : "memory");
}

/* Waits until all but this thread's newest stores have read their shared memory. */
template <int Newest = 0> KR_DEVICE void kr_tma_wait_for_stores() {
    asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(Newest) : "memory");
}

/* With swizzle(128): the place in a box of the 16 bytes number `chunk` of a line of 128. */
KR_DEVICE int kr_swizzled(int line, int chunk) {
    return 128 * line + 16 * (chunk ^ line % 8);
}

#endif
