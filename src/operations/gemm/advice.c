/* GEMMs near the user's that may run much faster, and the reasons why. */
#include "operations/gemm/gemm.h"

#include <inttypes.h>

#include "base/integer.h"
#include "problem/spec.h"

enum { FAST_ALIGNMENT = 16 }; /* bytes; the fastest library kernels need this of every column */

static void note_change(struct strbuf *change, const char *key, int64_t before, int64_t after) {
    if (before != after)
        strbuf_printf(change, "%s%s=%" PRId64, change->length ? " " : "", key, after);
}

static bool is_aligned(const struct gemm *g) {
    return gemm_alignment(g, GEMM_A) >= FAST_ALIGNMENT &&
           gemm_alignment(g, GEMM_B) >= FAST_ALIGNMENT &&
           gemm_alignment(g, GEMM_D) >= FAST_ALIGNMENT;
}

/* Pads the sizes that run along memory, or failing that the leading dimensions and pointers. */
static bool padded(const struct problem *problem, struct variant *variant) {
    const struct gemm *old = gemm_of(problem);
    struct gemm_types types = gemm_types_of(old);
    int64_t multiple = FAST_ALIGNMENT / gemm_element_bytes(&types, types.a);
    bool by_columns = old->order == ORDER_COL;
    bool a_along_m = (old->ta == TRANSPOSE_N) == by_columns,
         b_along_k = (old->tb == TRANSPOSE_N) == by_columns;
    variant->problem = *problem;
    struct gemm *g = gemm_to_edit(&variant->problem);
    g->m = by_columns || a_along_m ? round_up(g->m, multiple) : g->m;
    g->n = !by_columns || !b_along_k ? round_up(g->n, multiple) : g->n;
    g->k = !a_along_m || b_along_k ? round_up(g->k, multiple) : g->k;
    g->align = g->align < FAST_ALIGNMENT ? 256 : g->align;
    g->lda = g->ldb = g->ldc = g->stride_a = g->stride_b = g->stride_c = FIELD_AUTO;
    struct error ignored;
    if (is_aligned(old) || !problem->operation->complete(&variant->problem, &ignored))
        return false;
    SCOPED(strbuf) change = {0};
    note_change(&change, "m", old->m, g->m);
    note_change(&change, "n", old->n, g->n);
    note_change(&change, "k", old->k, g->k);
    if (!change.length) {
        note_change(&change, "lda", old->lda, g->lda);
        note_change(&change, "ldb", old->ldb, g->ldb);
        note_change(&change, "ldc", old->ldc, g->ldc);
    }
    note_change(&change, "align", old->align, g->align);
    TEXT_COPY(variant->change, change.length ? strbuf_text(&change) : "a packed batch");
    return true;
}

/* Transposes one operand, if it is packed: a layout of the user's own would not survive that, and
 * losing it might be what made the difference. */
static bool flip(struct problem *problem, int *transpose, int64_t *ld, int64_t *stride) {
    struct error ignored;
    int64_t old_ld = *ld, old_stride = *stride;
    *ld = *stride = FIELD_AUTO;
    if (!problem->operation->complete(problem, &ignored) || *ld != old_ld || *stride != old_stride)
        return false;
    *transpose = *transpose == TRANSPOSE_N ? TRANSPOSE_T : TRANSPOSE_N;
    *ld = *stride = FIELD_AUTO;
    return problem->operation->complete(problem, &ignored);
}

int gemm_variants(const struct problem *problem, struct variant *variants) {
    int count = padded(problem, &variants[0]) ? 1 : 0;
    for (int flips = 1; flips <= 3; flips++) {
        struct variant *variant = &variants[count];
        variant->problem = *problem;
        struct gemm *g = gemm_to_edit(&variant->problem);
        count += (!(flips & 1) || flip(&variant->problem, &g->ta, &g->lda, &g->stride_a)) &&
                 (!(flips & 2) || flip(&variant->problem, &g->tb, &g->ldb, &g->stride_b));
        TEXT_FORMAT(variant->change, "ta=%c tb=%c", "ntc"[g->ta], "ntc"[g->tb]);
    }
    return count;
}

bool gemm_peak(const struct problem *problem, int64_t size, struct problem *peak) {
    /* Bytes are multiplied so fast that they need a deeper product to reach their peak. */
    int depth = dtype_bytes(gemm_types_of(gemm_of(problem)).a) == 1 ? 4 : 1;
    char line[96];
    struct error ignored;
    TEXT_FORMAT(line, "gemm m=%" PRId64 " n=%" PRId64 " k=%" PRId64 " ta=t", size, size,
                size * depth);
    if (!problem_parse(line, peak, &ignored))
        return false;
    gemm_to_edit(peak)->types = gemm_of(problem)->types;
    gemm_to_edit(peak)->accumulate = gemm_of(problem)->accumulate;
    gemm_to_edit(peak)->math = gemm_of(problem)->math;
    return true;
}

/* Of dense operands. A consumer card of the same architecture may have half of these. */
static const struct arithmetic {
    int64_t arch;
    double f16, f32, f64; /* the first is on tensor cores, and the last too where they can */
} arithmetics[] = {
    {70, 1024, 128, 64}, {75, 1024, 128, 4},   {80, 2048, 128, 128},  {86, 1024, 256, 4},
    {89, 1024, 256, 4},  {90, 4096, 256, 256}, {100, 8192, 256, 128}, {120, 1024, 256, 4},
};

double gemm_flops_per_clock(const struct problem *problem, int64_t arch) {
    struct gemm_types types = gemm_types_of(gemm_of(problem));
    int bytes = types.shortcut > SHORTCUT_TF32 ? 2 : dtype_bytes(types.a);
    for (size_t i = 0; i < COUNT_OF(arithmetics); i++) {
        const struct arithmetic *of = &arithmetics[i];
        if (of->arch == arch)
            return bytes == 8                      ? of->f64
                   : bytes == 4 && !types.shortcut ? of->f32
                                                   : of->f16 * 2 / bytes;
    }
    return 0;
}

void gemm_hints(const struct problem *problem, struct strings *hints) {
    const struct gemm *g = gemm_of(problem);
    bool swapped = g->order == ORDER_ROW;
    const struct {
        const char *matrix, *key;
        int64_t ld;
        enum gemm_tensor tensor;
    } matrices[] = {
        {"A", "lda", g->lda, swapped ? GEMM_B : GEMM_A},
        {"B", "ldb", g->ldb, swapped ? GEMM_A : GEMM_B},
        {"The result", "ldc", g->ldc, GEMM_D},
    };
    for (size_t i = 0; i < COUNT_OF(matrices); i++) {
        int alignment = gemm_alignment(g, matrices[i].tensor);
        if (alignment >= FAST_ALIGNMENT)
            continue;
        char *hint = xasprintf("%s is aligned to %d bytes (%s=%" PRId64 ", align=%" PRId64
                               "); the fastest library kernels need %d.",
                               matrices[i].matrix, alignment, matrices[i].key, matrices[i].ld,
                               g->align, FAST_ALIGNMENT);
        VEC_PUSH(hints, hint);
    }
}
