// The baseline for the norms: the plain kernel that speed-ups are measured against. It reads each
// row twice, one element at a time, and takes any problem. Backward, a second launch goes down the
// columns for the gradients of the weights.
//
//kr op norm
//kr role baseline
//kr varies rows, columns
// Nothing is tuned. The grid is bounded, and its blocks loop over the rest of a larger problem.
//kr let BLOCK = 256
//kr let MAX_BLOCKS = 1 << 20
//kr let THREAD_ELEMENTS = 8
//kr let LANES = min(BLOCK, next_pow2(ceil_div(KR_COLUMNS, THREAD_ELEMENTS)))
// The second launch takes each row's mean and variance from the workspace, if half of that holds
// them, and otherwise works them out again.
//kr let NORMALISER_BYTES = 12
//kr let KEEPS = KR_BACKWARD && 2 * KR_ROWS * NORMALISER_BYTES <= KR_WORKSPACE_BYTES
//kr let KEPT_BYTES = KEEPS * KR_ROWS * NORMALISER_BYTES
// A warp takes 32 columns of one group of rows. There are enough groups to fill the device, as long
// as each has a few rows and the workspace holds their sums.
//kr let MIN_GROUP_ROWS = 16
//kr let PITCH = round_up(KR_COLUMNS, 32)
//kr let GROUP_BYTES = (1 + KR_LAYER) * PITCH * 4
//kr let GROUPS = !KR_BACKWARD ? 1 : max(1, min(KR_SMS * KR_THREADS_PER_SM / PITCH, \
//kr     min(KR_ROWS / MIN_GROUP_ROWS, (KR_WORKSPACE_BYTES - KEPT_BYTES) / GROUP_BYTES)))
//kr let READERS = 32
//kr workspace KEPT_BYTES + (GROUPS > 1) * GROUPS * GROUP_BYTES
//kr launch general grid(min(ceil_div(sizes.rows * LANES, BLOCK), MAX_BLOCKS)) block(BLOCK)
//kr launch general_columns grid(ceil_div(GROUPS * PITCH, BLOCK)) block(BLOCK) if(KR_BACKWARD)
//kr launch general_gradients grid(ceil_div(sizes.columns * READERS, BLOCK), 1 + KR_LAYER) \
//kr     block(BLOCK) if(GROUPS > 1)
//kr describe one element at a time in teams of {LANES}, read twice

#include "operations/shared/kernels/row_twice.cuh"
#if KR_BACKWARD
#include "operations/norm/kernels/gradients.cuh"
#endif

static_assert(sizeof(Normaliser) == NORMALISER_BYTES, "");

extern "C" __global__ void general(PARAMETERS) {
    write_rows<LANES, BLOCK>(OPERANDS, [&](long long row, Row factors) {
        if (KEEPS)
            ((Normaliser *)workspace)[row] = factors.normalise;
    });
}

#if KR_BACKWARD
KR_DEVICE GradientSums gradient_sums(void *workspace) {
    return {(float *)((char *)workspace + KEPT_BYTES), GROUPS};
}

/* The whole warp calls it. */
KR_DEVICE Normaliser normaliser_of(const Operands &operands, const void *workspace, long long row) {
    if constexpr (KEEPS) {
        return ((const Normaliser *)workspace)[row];
    } else {
        Summary summary = merge_lanes<32>(summarise_share<32>(operands, row));
        return row_of(summary.sums, summary.center, operands.sizes.columns).normalise;
    }
}

extern "C" __global__ void general_columns(PARAMETERS) {
    long long thread = (long long)blockIdx.x * BLOCK + threadIdx.x;
    long long group = thread / PITCH, column = thread % PITCH;
    float sums[2] = {};
    for (long long row = group; group < GROUPS && row < sizes.rows; row += GROUPS) {
        Piece<1> piece = load_element(OPERANDS, row, column).piece;
        float dy = kr_widen(piece.diff_dst[0]);
        sums[0] += dy * normaliser_of(OPERANDS, workspace, row)(kr_widen(piece.x[0]));
        sums[1] += dy;
    }
    if (group >= GROUPS || column >= sizes.columns)
        return;
    UNROLLED(gradient, 1 + KR_LAYER)
        if (GROUPS == 1)
            write_gradient(OPERANDS, gradient, column, sums[gradient]);
        else
            gradient_sums(workspace).of(gradient, group)[column] = sums[gradient];
}

extern "C" __global__ void general_gradients(PARAMETERS) {
    finish_gradients<READERS, BLOCK>(OPERANDS, gradient_sums(workspace));
}
#endif
