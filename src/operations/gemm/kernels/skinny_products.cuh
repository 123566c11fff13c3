/* The two inner loops of skinny.cu. Rows past the edge repeat the last one, and their sums are
 * never stored; terms past the end of k count as zero. */

#include "operations/gemm/kernels/skinny_result.cuh"

struct portion {
    long long first_row, first_k, end_k;
};

/* An operand's rows, and the steps from one row and from one term to the next. */
struct Side {
    long long rows, step, k_step;
};

KR_DEVICE Side side_of(bool is_b, kr_sizes sizes) {
    return is_b ? Side{sizes.n, sizes.b_column_step, sizes.b_row_step}
                : Side{sizes.m, sizes.a_row_step, sizes.a_column_step};
}

/* `Count` terms of a row of the thin operand. Every block reads them, so they go through L1. */
template <int Count, class Type>
KR_DEVICE kr_vector<Type, Count> load_thin(const Type *thin, int row, long long k, kr_sizes sizes) {
    constexpr int width = THIN_ALIGN < Count ? THIN_ALIGN : Count;
    Side side = side_of(!FLIPPED, sizes);
    const Type *from = thin + min(row, (int)side.rows - 1) * side.step + k * side.k_step;
    kr_vector<kr_vector<Type, width>, Count / width> pieces;
    UNROLLED(i, Count / width)
        pieces.at[i] = *(const kr_vector<Type, width> *)(from + (long long)i * width * side.k_step);
    return kr_bits_as<kr_vector<Type, Count>>(pieces);
}

#if ALONG_K

template <class Wide, class Thin>
KR_DEVICE void multiply(const Wide *wide, const Thin *thin, portion work, sum_t *partials,
                        kr_sizes sizes = {}) {
    Side side = side_of(FLIPPED, sizes);
    int lane = threadIdx.x % LANES, first = threadIdx.x / LANES * ROWS;
    sum_t sums[ROWS][THIN] = {};
#pragma unroll 1
    for (long long base = work.first_k + lane * VECTOR; base < work.end_k; base += STRIDE) {
        kr_vector<Wide, VECTOR> w[UNROLL][ROWS];
        auto inside = [&](int u) {
            return (KR_K % STRIDE == 0 && CHUNK % STRIDE == 0) ||
                   base + u * LANES * VECTOR < work.end_k;
        };
        UNROLLED(i, UNROLL * ROWS)
            if (inside(i / ROWS))
                w[i / ROWS][i % ROWS] = kr_load<VECTOR>(
                    wide + min(work.first_row + first + i % ROWS, side.rows - 1) * side.step +
                    base + i / ROWS * LANES * VECTOR);
        UNROLLED(i, UNROLL * THIN) {
            int u = i / THIN, t = i % THIN;
            if (!inside(u))
                continue;
            auto x = load_thin<VECTOR>(thin, t, base + u * LANES * VECTOR, sizes);
            UNROLLED(j, ROWS * VECTOR)
                sums[j % ROWS][t] +=
                    kr_cast<sum_t>(w[u][j % ROWS].at[j / ROWS]) * kr_cast<sum_t>(x.at[j / ROWS]);
        }
    }
    UNROLLED(i, ROWS * THIN) {
        sum_t sum = sums[i % ROWS][i / ROWS];
#pragma unroll
        for (int mask = (LANES < 32 ? LANES : 32) / 2; mask; mask /= 2)
            sum += kr_shuffle_xor(sum, mask);
        if (lane % 32 == 0)
            partials[(lane / 32 * THIN + i / ROWS) * TILE + first + i % ROWS] = sum;
    }
}

#else

template <int Terms, class Wide, class Thin>
KR_DEVICE void add_terms(sum_t (&sums)[THIN][VECTOR], const Wide *wide, const Thin *thin,
                         long long k, kr_sizes sizes) {
    kr_vector<Wide, VECTOR> w[Terms];
    UNROLLED(u, Terms)
        w[u] = kr_load<VECTOR>(wide + (k + u) * side_of(FLIPPED, sizes).k_step);
    UNROLLED(t, THIN) {
        auto x = load_thin<Terms>(thin, t, k, sizes);
        UNROLLED(j, Terms * VECTOR)
            sums[t][j % VECTOR] +=
                kr_cast<sum_t>(w[j / VECTOR].at[j % VECTOR]) * kr_cast<sum_t>(x.at[j / VECTOR]);
    }
}

template <class Wide, class Thin>
KR_DEVICE void multiply(const Wide *wide, const Thin *thin, portion work, sum_t *partials,
                        kr_sizes sizes = {}) {
    Side side = side_of(FLIPPED, sizes);
    int first = threadIdx.x % LANES * VECTOR, slice = threadIdx.x / LANES;
    sum_t sums[THIN][VECTOR] = {};
    wide += min(work.first_row + first, side.rows - VECTOR) * side.step;
    long long k = work.first_k + slice * UNROLL;
#pragma unroll 1
    for (; k + UNROLL <= work.end_k; k += STRIDE)
        add_terms<UNROLL>(sums, wide, thin, k, sizes);
#pragma unroll 1
    for (; KR_K % UNROLL && k < work.end_k; k++)
        add_terms<1>(sums, wide, thin, k, sizes);
    UNROLLED(i, THIN * VECTOR)
        partials[(slice * THIN + i / VECTOR) * TILE + first + i % VECTOR] =
            sums[i / VECTOR][i % VECTOR];
}

#endif
