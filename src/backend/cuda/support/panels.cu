/* The copies around a library's GEMM; gemm/panels.c launches them. Both store whole aligned
 * vectors, and make each from the two aligned vectors that it straddles in the source. */
//kr op gemm
//kr applies !KR_COMPLEX "complex types have no epilogue"
//kr launch gemm_finish grid(1) block(1)

#include "backend/cuda/kernels/gemm_epilogue.cuh"
#include "backend/cuda/support/panel_arguments.h"

/* It may read up to 15 bytes on either side. */
KR_DEVICE uint4 load_anywhere(const void *from) {
    unsigned offset = (unsigned long long)from % 16, shift = offset % 4 * 8;
    const uint4 *aligned = (const uint4 *)((const char *)from - offset);
    uint4 low = aligned[0], high = offset ? aligned[1] : low;
    unsigned words[] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
#pragma unroll
    for (int i = 0; i < 6; i++)
        words[i] = offset & 8 ? words[i + 2] : words[i];
#pragma unroll
    for (int i = 0; i < 5; i++)
        words[i] = offset & 4 ? words[i + 1] : words[i];
    return {__funnelshift_r(words[0], words[1], shift), __funnelshift_r(words[1], words[2], shift),
            __funnelshift_r(words[2], words[3], shift), __funnelshift_r(words[3], words[4], shift)};
}

template <int Count, class Type> KR_DEVICE kr_vector<Type, Count> load_vector(const Type *from) {
    kr_vector<uint4, sizeof(Type) * Count / 16> pieces;
#pragma unroll
    for (int i = 0; i < sizeof pieces / 16; i++)
        pieces.at[i] = load_anywhere((const char *)from + 16 * i);
    return kr_bits_as<kr_vector<Type, Count>>(pieces);
}

struct spot {
    long long vector, run, batch;
};

/* Calls `load` for PANEL_UNROLL vectors, so that all are in flight, and then `store` for each. */
template <class Load, class Store>
KR_DEVICE void for_each_vector(long long vectors, long long runs, Load load, Store store) {
    kr_wait_for_previous_launch();
    kr_allow_next_launch();
    long long total = vectors * runs * KR_BATCH, threads = (long long)gridDim.x * PANEL_BLOCK;
    for (long long first = (long long)blockIdx.x * PANEL_BLOCK + threadIdx.x; first < total;
         first += PANEL_UNROLL * threads) {
        spot spots[PANEL_UNROLL];
        decltype(load(spot())) values[PANEL_UNROLL];
#pragma unroll
        for (int u = 0; u < PANEL_UNROLL; u++) {
            long long i = first + u * threads;
            if (i >= total)
                break;
            long long run = total >> 32 ? i / vectors : (unsigned)i / (unsigned)vectors;
            spots[u] = {i - run * vectors, KR_BATCH > 1 ? run % runs : run,
                        KR_BATCH > 1 ? run / runs : 0};
            values[u] = load(spots[u]);
        }
#pragma unroll
        for (int u = 0; u < PANEL_UNROLL; u++)
            if (first + u * threads < total)
                store(spots[u], values[u]);
    }
}

extern "C" __global__ void __launch_bounds__(PANEL_BLOCK) realign_pack(pack_arguments job) {
    constexpr int width = PANEL_VECTOR_BYTES / sizeof(kr_a_t);
    auto load = [&](spot at) {
        long long start = at.vector * width, real = at.run < job.real_runs ? job.real_length : 0;
        const kr_a_t *from =
            (const kr_a_t *)job.from + at.run * job.from_ld + at.batch * job.from_stride + start;
        if (start > 0 && start + 2 * width <= real)
            return load_vector<width>(from);
        kr_vector<kr_a_t, width> edge = {};
#pragma unroll
        for (int i = 0; i < width; i++)
            if (start + i < real)
                edge.at[i] = from[i];
        return edge;
    };
    for_each_vector(job.vectors, job.runs, load, [&](spot at, kr_vector<kr_a_t, width> vector) {
        kr_store<width>((kr_a_t *)job.to + at.run * job.to_ld + at.batch * job.to_stride +
                            at.vector * width,
                        vector);
    });
}

/* The products of the terms that the library was not given: fewer than a vector's worth. */
KR_DEVICE sum_t tail_of(const finish_arguments &job, gemm_place at) {
    constexpr int most = KR_K % (PANEL_VECTOR_BYTES / sizeof(kr_a_t));
    const kr_a_t *a = (const kr_a_t *)job.a + at.row * KR_A_ROW_STEP + at.batch * KR_A_BATCH_STEP;
    const kr_b_t *b =
        (const kr_b_t *)job.b + at.column * KR_B_COLUMN_STEP + at.batch * KR_B_BATCH_STEP;
    sum_t sum = 0;
#pragma unroll
    for (long long k = KR_K - most; k < KR_K; k++)
        sum += kr_cast<sum_t>(a[k * KR_A_COLUMN_STEP]) * kr_cast<sum_t>(b[k * KR_B_ROW_STEP]);
    return (sum_t)KR_ALPHA * sum;
}

template <class Product> KR_DEVICE void finish(const finish_arguments &job) {
    constexpr int width = PANEL_VECTOR_BYTES / sizeof(kr_d_t);
    /* The rows of a vector, counted from the rectangle's first: it may start above that. */
    auto first_row = [&](spot at) {
        const kr_d_t *top =
            (kr_d_t *)job.d + result_offset({job.first_row, job.first_column + at.run, at.batch});
        return at.vector * width -
               (long long)((unsigned long long)top % PANEL_VECTOR_BYTES / sizeof(kr_d_t));
    };
    auto load = [&](spot at) {
        long long row = first_row(at);
        const Product *from =
            (const Product *)job.products + at.run * job.ld + at.batch * job.stride + row;
        if (row >= 0 && row + width <= job.rows)
            return load_vector<width>(from);
        kr_vector<Product, width> edge = {};
#pragma unroll
        for (int i = 0; i < width; i++)
            if (row + i >= 0 && row + i < job.rows)
                edge.at[i] = from[i];
        return edge;
    };
    for_each_vector(
        job.vectors, job.columns, load, [&](spot at, kr_vector<Product, width> products) {
            long long row = first_row(at);
            gemm_place place = {job.first_row + row, job.first_column + at.run, at.batch};
            kr_d_t *to = (kr_d_t *)job.d + result_offset(place);
            bool whole = row >= 0 && row + width <= job.rows;
            kr_vector<kr_d_t, width> results;
#pragma unroll
            for (int i = 0; i < width; i++, place.row++) {
                if (!whole && (row + i < 0 || row + i >= job.rows))
                    continue;
                sum_t value = kr_cast<sum_t>(products.at[i]);
                if (KR_K % (PANEL_VECTOR_BYTES / sizeof(kr_a_t)) && job.tail_start < KR_K)
                    value += tail_of(job, place);
                if (KR_HAS_BETA && job.adds_prior)
                    value += (sum_t)KR_BETA * kr_cast<sum_t>(to[i]);
                results.at[i] = apply_epilogue(value, (const kr_bias_t *)job.bias,
                                               (const float *)job.slopes, place);
                if (!whole)
                    to[i] = results.at[i];
            }
            if (whole)
                kr_store<width>(to, results);
        });
}

extern "C" __global__ void __launch_bounds__(PANEL_BLOCK) gemm_finish(finish_arguments job) {
    finish<kr_d_t>(job);
}

/* Only a tail is worth wide products: without one they would be rounded just the same. */
extern "C" __global__ void __launch_bounds__(PANEL_BLOCK) gemm_finish_wide(finish_arguments job) {
    if constexpr (sizeof(kr_d_t) == 2 && KR_K % 8)
        finish<float>(job);
}
