// A GEMM through square tiles in shared memory. Each thread computes WORK x WORK results.
//
//     kernrank --kernel tiled_gemm.cu gemm m=1024 n=1024 k=1024 types=f32
//
//kr op gemm
//kr applies !KR_COMPLEX && KR_ACC_TYPE == KR_F32 "it only multiplies real numbers, in f32"
//kr applies !KR_BIAS && KR_ACTIVATION == KR_ACTIVATION_NONE "it has no epilogue"
//kr tune TILE = 16, 32, 64, 128
//kr tune WORK = 1, 2, 4, 8
//kr tune DEPTH = 8, 16, 32
//kr let SIDE = TILE / WORK
//kr let THREADS = SIDE * SIDE
//kr require SIDE >= 8 && SIDE <= 32
//kr prefer min(WORK, 4) - abs(log2(SIDE) - 4)
//kr launch tiled_gemm grid(ceil_div(KR_M, TILE), ceil_div(KR_N, TILE), KR_BATCH) block(SIDE, SIDE)
//kr describe tiles of {TILE} x {TILE} x {DEPTH}, {WORK} x {WORK} results a thread

typedef float Tile[DEPTH][TILE + 1];

// Copies part of an operand that is `size` x k, with zeros beyond its edges.
template <class Type>
__device__ void load_tile(Tile &tile, const Type *operand, long long size, long long step,
                          long long k_step, long long first, long long first_k) {
    for (int at = threadIdx.y * SIDE + threadIdx.x; at < TILE * DEPTH; at += THREADS) {
        int i = step == 1 ? at % TILE : at / DEPTH, p = step == 1 ? at / TILE : at % DEPTH;
        long long offset = (first + i) * step + (first_k + p) * k_step;
        tile[p][i] = first + i < size && first_k + p < KR_K ? kr_cast<float>(operand[offset]) : 0;
    }
}

extern "C" __global__ void __launch_bounds__(THREADS)
    tiled_gemm(const kr_a_t *a, const kr_b_t *b, kr_d_t *d, const kr_bias_t *bias,
               const float *weights, void *workspace, unsigned *counters) {
    __shared__ Tile a_tile, b_tile;
    long long first_row = 1LL * blockIdx.x * TILE, first_column = 1LL * blockIdx.y * TILE;
    a += 1LL * blockIdx.z * KR_A_BATCH_STEP;
    b += 1LL * blockIdx.z * KR_B_BATCH_STEP;
    d += 1LL * blockIdx.z * KR_D_BATCH_STEP;

    float sums[WORK][WORK] = {};
    for (long long first_k = 0; first_k < KR_K; first_k += DEPTH) {
        load_tile(a_tile, a, KR_M, KR_A_ROW_STEP, KR_A_COLUMN_STEP, first_row, first_k);
        load_tile(b_tile, b, KR_N, KR_B_COLUMN_STEP, KR_B_ROW_STEP, first_column, first_k);
        __syncthreads();
        for (int p = 0; p < DEPTH; p++)
#pragma unroll
            for (int at = 0; at < WORK * WORK; at++)
                sums[at / WORK][at % WORK] += a_tile[p][threadIdx.x + at % WORK * SIDE] *
                                              b_tile[p][threadIdx.y + at / WORK * SIDE];
        __syncthreads();
    }

#pragma unroll
    for (int at = 0; at < WORK * WORK; at++) {
        long long row = first_row + threadIdx.x + at % WORK * SIDE;
        long long column = first_column + threadIdx.y + at / WORK * SIDE;
        if (row >= KR_M || column >= KR_N)
            continue;
        kr_d_t &result = d[row * KR_D_ROW_STEP + column * KR_D_COLUMN_STEP];
        float prior = KR_HAS_BETA ? (float)KR_BETA * kr_cast<float>(result) : 0;
        result = kr_cast<kr_d_t>((float)KR_ALPHA * sums[at / WORK][at % WORK] + prior);
    }
}
