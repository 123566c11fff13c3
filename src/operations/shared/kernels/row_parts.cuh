/* How the threads that share a row hold it in their registers.
 *
 * A row is read in aligned pieces of VEC elements. The few elements that are left over at either
 * end are its edges, and are read singly. Each of the ROW_THREADS threads takes UNROLL pieces and
 * EDGES edges, which are its parts. SHIFTS says whether rows may start between two pieces. */
#ifndef KERNRANK_ROW_PARTS_CUH
#define KERNRANK_ROW_PARTS_CUH

#include "kernel/include/packed.cuh"

typedef kr_if<(KR_COLUMNS < 1 << 29), int, long long> Column;

template <int Count, bool IsEdge> struct Part {
    static constexpr int count = Count;
    int number;
};

/* Something for each of a thread's parts. */
template <template <int> class Of> struct Parts {
    Of<VEC> pieces[UNROLL];
    Of<1> edges[EDGES + !EDGES];

    __device__ __forceinline__ Of<VEC> &operator[](Part<VEC, false> part) {
        return pieces[part.number];
    }

    __device__ __forceinline__ Of<1> &operator[](Part<1, true> part) {
        return edges[part.number];
    }
};

/* Runs the statement with each `part`. It is a macro because NVRTC refuses a generic lambda without
 * __device__, and nvcc refuses one with it. */
#define FOR_EACH_PART(...)                    \
    do {                                      \
        UNROLLED(number, UNROLL) {            \
            Part<VEC, false> part = {number}; \
            __VA_ARGS__;                      \
        }                                     \
        UNROLLED(number, EDGES) {             \
            Part<1, true> part = {number};    \
            __VA_ARGS__;                      \
        }                                     \
    } while (false)

template <int Count> struct Place {
    Column column;
    bool present;
};

/* The places of thread number `thread` in the row that starts at element `start`. */
KR_DEVICE Parts<Place> places_of(long long start, Column thread, Column columns) {
    Column head = SHIFTS ? min((Column)(-start & (VEC - 1)), columns) : 0;
    Column body = (columns - head) & -VEC;
    /* If the compiler knows this one's bits, it gives each piece an address of its own. */
    Column first = head + thread * VEC;
    if constexpr (sizeof first == 4)
        asm("" : "+r"(*(int *)&first));
    Parts<Place> places;
    UNROLLED(i, UNROLL) {
        Column ahead = (Column)i * ROW_THREADS * VEC;
        bool all_exist = (i + 1LL) * ROW_THREADS * VEC + SHIFTS * VEC <= columns;
        places.pieces[i] = {first + ahead, all_exist || thread * VEC < body - ahead};
    }
    UNROLLED(i, EDGES) {
        Column edge = (Column)i * ROW_THREADS + thread, column = edge < head ? edge : edge + body;
        places.edges[i] = {column, column < columns};
    }
    return places;
}

#endif
