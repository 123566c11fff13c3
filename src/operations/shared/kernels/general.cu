// The baseline for reduce and prelu: the plain kernel that speed-ups are measured against. It reads
// one element at a time, and takes any problem. Long sums are cut into parts, which a second launch
// adds up. fold.cuh defines the words term and fold.
//
//kr op reduce prelu
//kr role baseline
//kr varies outputs, terms, steps
// Nothing is tuned. The grid is bounded, and its blocks loop over the rest of a larger problem.
//kr let BLOCK = 256
//kr let MAX_BLOCKS = 1 << 20
//kr let FOLDS = KR_OP == KR_OP_REDUCE || KR_BACKWARD
// Up to a warp shares an output whose terms are neighbours, so that the loads coalesce.
//kr let ADJACENT = KR_KEPT_RANK == 0 || (KR_REDUCED_RANK && KR_REDUCED_STEP_0 < KR_KEPT_STEP_0)
//kr let LANES = ADJACENT ? min(32, next_pow2(KR_TERMS)) : 1
// There are enough parts to fill the device, as long as each thread has a few terms and the
// workspace holds the partial results. The largest of those is a double with a 64-bit index.
//kr let MIN_THREAD_TERMS = 16
//kr let PARTIAL_BYTES = 16
//kr let PARTS = !FOLDS ? 1 : max(1, min(KR_SMS * KR_THREADS_PER_SM / (KR_OUTPUTS * LANES), \
//kr     min(KR_TERMS / (LANES * MIN_THREAD_TERMS), \
//kr     KR_WORKSPACE_BYTES / (KR_OUTPUTS * PARTIAL_BYTES))))
//kr let THREADS = FOLDS ? sizes.outputs * PARTS * LANES : sizes.elements
//kr let BLOCKS = min(ceil_div(sizes.threads, BLOCK), MAX_BLOCKS)
//kr workspace PARTS > 1 ? KR_OUTPUTS * PARTS * PARTIAL_BYTES : 0
//kr launch general_fold grid(sizes.blocks) block(BLOCK) if(FOLDS)
//kr launch general_map grid(sizes.blocks) block(BLOCK) else
//kr launch general_merge grid(ceil_div(sizes.outputs, BLOCK / 32)) block(BLOCK) if(PARTS > 1)
//kr describe one element at a time
//kr describe if(FOLDS) in teams of {LANES * PARTS}

#include "operations/shared/kernels/fold.cuh"

typedef unsigned long long Count;

#if FOLDS
/* Sums in two stages, so that rounding errors stay small however many terms a thread has. */
KR_DEVICE Fold fold_terms(const Operands &operands, kr_size_t output, kr_size_t term) {
    const kr_sizes sizes = operands.sizes;
    Fold total = empty_fold();
    while (term < sizes.terms) {
        Fold fold = empty_fold();
        for (int i = 0; i < 4096 && term < sizes.terms; i++, term += PARTS * LANES)
            append(fold,
                   visit(operands, kr_kept_offset(output, sizes) + kr_reduced_offset(term, sizes)),
                   term);
        total = merge(total, fold);
    }
    return total;
}

extern "C" __global__ void general_fold(PARAMETERS) {
    for (Count first = (Count)blockIdx.x * BLOCK; first < sizes.threads;
         first += (Count)sizes.blocks * BLOCK) {
        Count team = (first + threadIdx.x) / LANES, part = team / sizes.outputs;
        kr_size_t output = team % sizes.outputs, lane = threadIdx.x % LANES;
        Fold fold = part < PARTS ? fold_terms(OPERANDS, output, part * LANES + lane) : empty_fold();
        fold = merge_lanes<LANES>(fold);
        if (part >= PARTS || lane != 0)
            continue;
        if (PARTS == 1)
            finish<1>(OPERANDS, output, &fold);
        else
            ((StoredFold *)workspace)[output * PARTS + part] = stored(fold);
    }
}
#else
extern "C" __global__ void general_map(PARAMETERS) {
    for (Count at = (Count)blockIdx.x * BLOCK + threadIdx.x; at < sizes.threads;
         at += (Count)sizes.blocks * BLOCK)
        visit(OPERANDS, at);
}
#endif

#if PARTS > 1
/* A warp for each output. */
extern "C" __global__ void general_merge(PARAMETERS) {
    unsigned output = blockIdx.x * (BLOCK / 32) + threadIdx.x / 32;
    if (output >= sizes.outputs)
        return;
    Fold fold = empty_fold();
#pragma unroll 8
    for (unsigned part = threadIdx.x % 32; part < PARTS; part += 32)
        fold = merge(fold, restored(((const StoredFold *)workspace)[output * PARTS + part]));
    fold = merge_lanes<32>(fold);
    if (threadIdx.x % 32 == 0)
        finish<1>(OPERANDS, output, &fold);
}
#endif
