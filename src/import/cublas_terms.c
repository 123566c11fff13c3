#include "import/cublas_terms.h"

#include <strings.h>

#include "base/integer.h"

/* No library kernel asks for more than this of a pointer. */
enum { AMPLE_ALIGNMENT = 16, DEFAULT_ALIGNMENT = 256 };

void pairs_add(struct pairs *pairs, const char *key, const char *value) {
    if (pairs->count < MAX_LOGGED_PAIRS)
        pairs->items[pairs->count++] = (struct pair){key, value};
}

/* May err towards true; it spares most calls of strcasecmp. */
static bool same_letter(char a, char b) {
    return (a | ' ') == (b | ' ');
}

const char *pairs_get(const struct pairs *pairs, const char *key, const char *fallback) {
    for (const struct pair *pair = pairs->items; pair < pairs->items + pairs->count; pair++)
        if (*pair->key && same_letter(pair->key[0], key[0]) && same_letter(pair->key[1], key[1]) &&
            strcasecmp(pair->key, key) == 0)
            return pair->value;
    return fallback;
}

const struct choice cublas_dtypes[] = {
    {"16F", DTYPE_F16},      {"16BF", DTYPE_BF16},
    {"32F", DTYPE_F32},      {"64F", DTYPE_F64},
    {"8F_E4M3", DTYPE_E4M3}, {"8F_E5M2", DTYPE_E5M2},
    {"8I", DTYPE_I8},        {"8U", DTYPE_U8},
    {"32I", DTYPE_I32},      {0},
};

static const char *without_prefix(const char *name, const char *prefix) {
    return text_starts_with(name, prefix) ? name + strlen(prefix) : name;
}

static bool parse_type(const char *name, int *dtype, bool *is_complex, struct error *error) {
    name = without_prefix(name, "CUDA_");
    *is_complex = text_starts_with(name, "C_");
    if ((*is_complex || text_starts_with(name, "R_")) && word_find(cublas_dtypes, name + 2, dtype))
        return true;
    return error_set(error, "data type %.40s", *name ? name : "missing");
}

static bool parse_compute(const char *name, struct gemm_types *types, int *math,
                          struct error *error) {
    static const struct {
        const char *name;
        int accumulator;
        enum shortcut shortcut;
    } kinds[] = {
        {"32F", DTYPE_F32},
        {"16F", DTYPE_F16},
        {"64F", DTYPE_F64},
        {"32I", DTYPE_I32},
        {"32F_FAST_TF32", DTYPE_F32, SHORTCUT_TF32},
        {"32F_FAST_16F", DTYPE_F32, SHORTCUT_F16},
        {"32F_FAST_16BF", DTYPE_F32, SHORTCUT_BF16},
    };
    /* Before cuBLAS 11 the compute type was a data type. */
    const char *kind = without_prefix(without_prefix(name, "CUBLAS_"), "COMPUTE_");
    kind = without_prefix(without_prefix(kind, "CUDA_R_"), "CUDA_C_");
    const char *pedantic = strstr(kind, "_PEDANTIC");
    size_t length = pedantic ? (size_t)(pedantic - kind) : strlen(kind);
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (strncmp(kind, kinds[i].name, length) != 0 || kinds[i].name[length])
            continue;
        types->accumulator = kinds[i].accumulator;
        if (pedantic || kinds[i].shortcut)
            types->shortcut = kinds[i].shortcut;
        *math = pedantic ? MATH_PEDANTIC : *math;
        return true;
    }
    return error_set(error, "compute type %.40s", *name ? name : "missing");
}

bool cublas_set_types(struct gemm *gemm, struct cublas_type_names names, enum shortcut allowed,
                      struct error *error) {
    struct gemm_types types = {.shortcut = allowed};
    bool complex_b, complex_d;
    if (!parse_type(names.a, &types.a, &types.is_complex, error) ||
        !parse_type(names.b, &types.b, &complex_b, error) ||
        !parse_type(names.d, &types.d, &complex_d, error) ||
        !parse_compute(names.compute, &types, &gemm->math, error))
        return false;
    if (complex_b != types.is_complex || complex_d != types.is_complex)
        return error_set(error, "real and complex matrices in one call");
    return gemm_choose_types(gemm, types, error);
}

bool cublas_parse_transpose(const char *name, int *transpose, struct error *error) {
    static const struct choice names[] = {
        {"OP_N", TRANSPOSE_N}, {"OP_T", TRANSPOSE_T}, {"OP_C", TRANSPOSE_C}, {0}};
    return word_find(names, without_prefix(name, "CUBLAS_"), transpose) ||
           error_set(error, "transpose %.40s", *name ? name : "missing");
}

void cublas_set_alignment(struct draft *draft, const char *const addresses[3]) {
    uint64_t bits = 0;
    for (size_t i = 0; i < 3; i++)
        bits |= addresses[i] ? strtoull(addresses[i], NULL, 16) : 0;
    int64_t alignment = alignment_of((int64_t)(bits % DEFAULT_ALIGNMENT), DEFAULT_ALIGNMENT);
    if (alignment < AMPLE_ALIGNMENT)
        gemm_to_edit(&draft->problem)->align = alignment;
    else if (alignment < DEFAULT_ALIGNMENT)
        draft_assume(draft, "pointers aligned to 16 bytes or more run as if aligned to 256");
}

bool cublas_check_sizes(const struct gemm *gemm, struct error *error) {
    return (gemm->m && gemm->n && gemm->k && gemm->batch) ||
           error_set(error, "an empty product, with a size of 0");
}
