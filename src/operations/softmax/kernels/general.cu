// The baseline for softmax: the plain kernel that speed-ups are measured against. It reads each row
// twice, one element at a time, and takes any problem.
//
//kr op softmax
//kr role baseline
//kr varies rows, columns
// Nothing is tuned. The grid is bounded, and its blocks loop over the rest of a larger problem.
//kr let BLOCK = 256
//kr let MAX_BLOCKS = 1 << 20
//kr let THREAD_ELEMENTS = 8
//kr let LANES = min(BLOCK, next_pow2(ceil_div(KR_COLUMNS, THREAD_ELEMENTS)))
//kr launch general grid(min(ceil_div(sizes.rows * LANES, BLOCK), MAX_BLOCKS)) block(BLOCK)
//kr describe one element at a time in teams of {LANES}, read twice

#include "operations/shared/kernels/row_twice.cuh"

extern "C" __global__ void general(PARAMETERS) {
    write_rows<LANES, BLOCK>(OPERANDS, [](long long, Row) {});
}
