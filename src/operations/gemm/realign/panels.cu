/* The kernels around a library's GEMM; realign/panel_steps.c plans their launches. The copies store
 * whole aligned vectors, and make each from the two aligned vectors that it straddles in the
 * source. */
//kr op gemm
//kr varies m, n, k, batch, steps
//kr applies !KR_COMPLEX "complex types have no epilogue"
//kr launch gemm_finish grid(1) block(1)

#include "operations/gemm/kernels/gemm_epilogue.cuh"
#include "operations/gemm/realign/panel_arguments.h"

enum { LINE_BYTES = 128 };

/* Only the last parameter of a kernel can be a structure. */
template <class Job> struct sized {
    Job job;
    kr_sizes sizes;
};

/* It may read up to 15 bytes on either side. */
KR_DEVICE uint4 load_anywhere(const void *from) {
    unsigned offset = (unsigned long long)from % 16, shift = offset % 4 * 8;
    const uint4 *aligned = (const uint4 *)((const char *)from - offset);
    uint4 low = aligned[0], high = offset ? aligned[1] : low;
    unsigned words[] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
    UNROLLED(i, 6)
        words[i] = offset & 8 ? words[i + 2] : words[i];
    UNROLLED(i, 5)
        words[i] = offset & 4 ? words[i + 1] : words[i];
    return {__funnelshift_r(words[0], words[1], shift), __funnelshift_r(words[1], words[2], shift),
            __funnelshift_r(words[2], words[3], shift), __funnelshift_r(words[3], words[4], shift)};
}

template <int Count, class Type> KR_DEVICE kr_vector<Type, Count> load_vector(const Type *from) {
    kr_vector<uint4, sizeof(Type) * Count / 16> pieces;
    UNROLLED(i, sizeof pieces / 16)
        pieces.at[i] = load_anywhere((const char *)from + 16 * i);
    return kr_bits_as<kr_vector<Type, Count>>(pieces);
}

/* A thread's part in one run of one matrix. */
struct share {
    long long run, batch;
    unsigned segment, lane, lanes;
};

KR_DEVICE share share_of(panel_grid grid, kr_sizes sizes) {
    kr_wait_for_previous_launch();
    kr_allow_next_launch();
    unsigned segments = grid.segments, lane_bits = grid.lane_bits;
    unsigned lanes = 1U << lane_bits, group = blockIdx.x / segments;
    long long run = (long long)group * (PANEL_BLOCK >> lane_bits) + (threadIdx.x >> lane_bits);
    long long batch = sizes.batch > 1 ? run / grid.runs : run >= grid.runs;
    return {run - batch * grid.runs, batch, blockIdx.x - group * segments,
            threadIdx.x & (lanes - 1), lanes};
}

/* Elements [low, high) of a run go by whole vectors, all of a thread's loads before its stores.
 * The few others go one by one. */
template <int Width, class Load, class Store, class Single>
KR_DEVICE void cover_run(share my, long long low, long long high, long long length, Load load,
                         Store store, Single single) {
    long long first = low + ((long long)my.segment * PANEL_UNROLL * my.lanes + my.lane) * Width;
    int step = my.lanes * Width, room = (int)min(high - first, 1LL << 30);
    decltype(load(first)) vectors[PANEL_UNROLL];
    UNROLLED(u, PANEL_UNROLL)
        if (u * step < room)
            vectors[u] = load(first + u * step);
#pragma unroll 1
    for (long long i = my.lane; my.segment == 0 && i < low + length - high; i += my.lanes)
        single(i < low ? i : i - low + high);
    UNROLLED(u, PANEL_UNROLL)
        if (u * step < room)
            store(first + u * step, vectors[u]);
}

extern "C" __global__ void __launch_bounds__(PANEL_BLOCK)
    realign_pack(const char *a, const char *b, void *, const void *, const void *, char *workspace,
                 unsigned *, sized<pack_arguments> call) {
    const pack_arguments &job = call.job;
    kr_sizes sizes = call.sizes;
    constexpr int width = PANEL_VECTOR_BYTES / sizeof(kr_a_t);
    typedef kr_vector<kr_a_t, width> vector;
    share my = share_of(job.grid, sizes);
    if (my.batch >= sizes.batch)
        return;
    const kr_a_t *from = (const kr_a_t *)((job.from_b ? b : a) + job.from_offset) +
                         my.run * job.from_ld + my.batch * job.from_stride;
    kr_a_t *to =
        (kr_a_t *)(workspace + job.to_offset) + my.run * job.to_ld + my.batch * job.to_stride;
    /* The first and last vectors of a run could reach outside the operand. */
    bool real = my.run < job.real_runs;
    long long low = real ? min((long long)width, job.length) : 0;
    long long high =
        real ? max(low, (job.real_length / width - 1) * width) : job.length / width * width;
    cover_run<width>(
        my, low, high, job.length,
        [&](long long i) { return real ? load_vector<width>(from + i) : vector(); },
        [&](long long i, vector values) { kr_store<width>(to + i, values); },
        [&](long long i) { to[i] = real && i < job.real_length ? from[i] : kr_a_t(); });
}

struct operands {
    const kr_a_t *a;
    const kr_b_t *b;
    kr_d_t *d;
    const kr_bias_t *bias;
    const float *slopes;
    const char *workspace;
};

constexpr int tail_terms = KR_K % (PANEL_VECTOR_BYTES / sizeof(kr_a_t));

/* The products of the terms that the library was not given: fewer than a vector's worth. */
KR_DEVICE sum_t tail_of(const operands &all, gemm_place at, kr_sizes sizes) {
    const kr_a_t *a = all.a + at.row * sizes.a_row_step + at.batch * sizes.a_batch_step;
    const kr_b_t *b = all.b + at.column * sizes.b_column_step + at.batch * sizes.b_batch_step;
    sum_t sum = 0;
#pragma unroll 1
    for (long long k = sizes.k - tail_terms; k < sizes.k; k++)
        sum += kr_cast<sum_t>(a[k * sizes.a_column_step]) * kr_cast<sum_t>(b[k * sizes.b_row_step]);
    return (sum_t)KR_ALPHA * sum;
}

template <class Product>
KR_DEVICE void finish(const operands &all, const finish_arguments &job, kr_sizes sizes) {
    constexpr int width = PANEL_VECTOR_BYTES / sizeof(kr_d_t);
    /* A 16-bit result's tail always comes with wide products. */
    constexpr bool may_have_tail = tail_terms && sizeof(Product) > 2;
    share my = share_of(job.grid, sizes);
    if (my.batch >= sizes.batch)
        return;
    gemm_place top = {job.first_row, job.first_column + my.run, my.batch};
    const char *corner = (job.in_place ? (const char *)all.d : all.workspace) + job.offset;
    const Product *from = (const Product *)corner + my.run * job.ld + my.batch * job.stride;
    kr_d_t *to = all.d + result_offset(top, sizes);
    auto result = [&](long long i, Product product) -> kr_d_t {
        if constexpr (!may_have_tail && !KR_HAS_BETA && !KR_BIAS && !KR_ACTIVATION)
            return kr_cast<kr_d_t>(product);
        gemm_place place = {top.row + i, top.column, top.batch};
        sum_t value = kr_cast<sum_t>(product);
        if (may_have_tail && job.tail_start < sizes.k)
            value += tail_of(all, place, sizes);
        if (KR_HAS_BETA && !job.in_place)
            value += (sum_t)KR_BETA * kr_cast<sum_t>(to[i]);
        return apply_epilogue(value, all.bias, all.slopes, place, sizes);
    };
    /* A warp's stores should fill whole lines of the cache, where a column is long enough. */
    unsigned grain = job.rows * sizeof(kr_d_t) >= 16 * LINE_BYTES ? LINE_BYTES : PANEL_VECTOR_BYTES;
    long long low =
        min((long long)((-(unsigned long long)to & (grain - 1)) / sizeof(kr_d_t)), job.rows);
    cover_run<width>(
        my, low, low + (job.rows - low) / width * width, job.rows,
        [&](long long i) { return load_vector<width>(from + i); },
        [&](long long i, kr_vector<Product, width> products) {
            kr_vector<kr_d_t, width> results;
            UNROLLED(j, width)
                results.at[j] = result(i + j, products.at[j]);
            kr_store<width>(to + i, results);
        },
        [&](long long i) { to[i] = result(i, from[i]); });
}

extern "C" __global__ void __launch_bounds__(PANEL_BLOCK)
    gemm_finish(const kr_a_t *a, const kr_b_t *b, kr_d_t *d, const kr_bias_t *bias,
                const float *slopes, const char *workspace, unsigned *,
                sized<finish_arguments> call) {
    finish<kr_d_t>({a, b, d, bias, slopes, workspace}, call.job, call.sizes);
}

/* Wide products are for a tail, and for a strict sum that goes on after the library's part. */
extern "C" __global__ void __launch_bounds__(PANEL_BLOCK)
    gemm_finish_wide(const kr_a_t *a, const kr_b_t *b, kr_d_t *d, const kr_bias_t *bias,
                     const float *slopes, const char *workspace, unsigned *,
                     sized<finish_arguments> call) {
    if constexpr (sizeof(kr_d_t) == 2 && (tail_terms || KR_MATH != KR_MATH_DEFAULT))
        finish<float>({a, b, d, bias, slopes, workspace}, call.job, call.sizes);
}

/* Leaves the warp's total of sums[i] in sums[0] of lane i. */
KR_DEVICE void total_across_warp(sum_t (&sums)[32], unsigned lane) {
#pragma unroll
    for (int half = 16; half; half /= 2)
        UNROLLED(i, 16)
            if (i < half) {
                sum_t low = sums[i], high = sums[i + half];
                sums[i] =
                    (lane & half ? high : low) + kr_shuffle_xor(lane & half ? low : high, half);
            }
}

/* A warp takes a tile of one set's edges, and its lanes share the terms. Only n varies here. */
template <class Operand>
KR_DEVICE void compute_edges(const Operand *a, const kr_b_t *b, kr_d_t *d,
                             const edge_arguments &job, kr_sizes sizes) {
    constexpr int width = PANEL_VECTOR_BYTES / sizeof(Operand);
    int edge_rows = (int)(KR_M - job.body_rows);
    unsigned down = (edge_rows + EDGE_ROWS - 1) / EDGE_ROWS, period = (unsigned)job.period,
             lane = threadIdx.x % 32;
    long long warp = (long long)blockIdx.x * EDGE_WARPS + threadIdx.x / 32;
    int top = (int)(warp % down) * EDGE_ROWS, set = (int)(warp / down % period);
    long long left = warp / down / period * EDGE_COLUMNS;
    if (left >= job.set_columns)
        return;
    /* Places beyond the edges repeat the last one. */
    auto row_of = [&](int i) {
        int edge = min(top + i, edge_rows - 1);
        return edge < job.first_row + set * job.step ? edge : edge + job.body_rows;
    };
    auto column_of = [&](int j) {
        return job.first_column + set + min(left + j, job.set_columns - 1) * period;
    };
    sum_t sums[EDGE_ROWS * EDGE_COLUMNS] = {};
#pragma unroll 1
    for (long long k = lane * width; k < KR_K; k += 32 * width) {
        kr_vector<Operand, width> rows[EDGE_ROWS];
        kr_vector<kr_b_t, width> columns[EDGE_COLUMNS];
        UNROLLED(i, EDGE_ROWS)
            rows[i] = kr_load<width>(a + row_of(i) * KR_A_ROW_STEP + k);
        UNROLLED(j, EDGE_COLUMNS)
            columns[j] = kr_load<width>(b + column_of(j) * KR_B_COLUMN_STEP + k);
        UNROLLED(term, width)
            UNROLLED(i, EDGE_ROWS * EDGE_COLUMNS)
                sums[i] += kr_cast<sum_t>(rows[i % EDGE_ROWS].at[term]) *
                           kr_cast<sum_t>(columns[i / EDGE_ROWS].at[term]);
    }
    total_across_warp(sums, lane);
    int i = lane % EDGE_ROWS, j = lane / EDGE_ROWS;
    if (top + i < edge_rows && left + j < job.set_columns)
        d[result_offset({row_of(i), column_of(j)}, sizes)] =
            kr_cast<kr_d_t>((sum_t)KR_ALPHA * sums[0]);
}

extern "C" __global__ void __launch_bounds__(32 * EDGE_WARPS)
    gemm_edges(const kr_a_t *a, const kr_b_t *b, kr_d_t *d, const void *, const void *,
               const char *, unsigned *, sized<edge_arguments> call) {
    kr_wait_for_previous_launch();
    kr_allow_next_launch();
    /* Other problems are never staggered, and need not wait for this to compile. */
    if constexpr (KR_A_COLUMN_STEP == 1 && KR_B_ROW_STEP == 1 && !tail_terms && KR_BATCH == 1 &&
                  !KR_HAS_BETA && !KR_BIAS && !KR_ACTIVATION)
        compute_edges(a, b, d, call.job, call.sizes);
}
