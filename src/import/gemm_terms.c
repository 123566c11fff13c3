#include "import/gemm_terms.h"

#include "import/cells.h"
#include "import/scan.h"

/* By their letters and digits. */
static const struct {
    const char *names;
    struct element_type type;
} element_types[] = {
    {"f16 fp16 half float16 16f r16f h", {DTYPE_F16}},
    {"bf16 bfloat16 r16bf", {DTYPE_BF16}},
    {"f32 fp32 float float32 32f r32f s", {DTYPE_F32}},
    {"f64 fp64 double float64 64f r64f d", {DTYPE_F64}},
    {"e4m3 fp8 f8 fe4m3 e4m3fn f8e4m3 fp8e4m3 float8e4m3 float8e4m3fn r8fe4m3", {DTYPE_E4M3}},
    {"e5m2 bf8 fe5m2 f8e5m2 fp8e5m2 float8e5m2 r8fe5m2", {DTYPE_E5M2}},
    {"i8 s8 int8 signedchar r8i", {DTYPE_I8}},
    {"u8 uint8 unsignedchar r8u", {DTYPE_U8}},
    {"i32 s32 int32 int 32i r32i", {DTYPE_I32}},
    {"i64 s64 int64 longint", {DTYPE_I64}},
    {"tf32 tfloat32 fp32tf32 xf32 x 32ffasttf32", {DTYPE_F32, .shortcut = SHORTCUT_TF32}},
    {"f32f16 32ffast16f", {DTYPE_F32, .shortcut = SHORTCUT_F16}},
    {"f32bf16 32ffast16bf", {DTYPE_F32, .shortcut = SHORTCUT_BF16}},
    {"cf32 f32c c32f complex64 complexfloat c", {DTYPE_F32, true}},
    {"cf64 f64c c64f complex128 complexdouble z", {DTYPE_F64, true}},
    {"c8i", {DTYPE_I8, true}},
};

bool element_type_parse(const char *name, struct element_type *type, struct error *error) {
    static const char *const prefixes[] = {"torch.", "tl.",      "c10::",   "CUDA_",
                                           "HIP_",   "HIPBLAS_", "CUBLAS_", "COMPUTE_"};
    const char *start = name;
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        word_skip(&start, prefixes[i]);
    /* ROCm ends a real type in _r, and may start a compute type with c_. */
    const char *suffix = strrchr(start, '_');
    bool has_suffix = suffix && text_list_has("_r", suffix);
    if (has_suffix)
        word_skip(&start, "c_");
    /* A remark is part of the type, as in "FP8 (E5M2)", unless it names the usual accumulator. */
    struct label simple = cells_simplify(start);
    const char *remark = strstr(start, " (");
    if (remark && !strcasestr(remark, "32 acc"))
        text_copy(simple.text + strlen(simple.text), sizeof simple.text - strlen(simple.text),
                  cells_simplify(remark + 1).text);
    if (has_suffix && *simple.text)
        simple.text[strlen(simple.text) - 1] = '\0';
    for (size_t i = 0; i < COUNT_OF(element_types); i++) {
        if (text_list_has(element_types[i].names, simple.text)) {
            *type = element_types[i].type;
            return true;
        }
    }
    return error_set(error, "type %.60s", *name ? name : "missing");
}

void gemm_types_set_result(struct gemm_types *types, int dtype) {
    types->d = dtype;
    if (dtype == DTYPE_I32 || dtype == DTYPE_F64 || dtype == DTYPE_F32)
        types->accumulator = dtype;
}

struct gemm_types gemm_usual_types(struct element_type a, struct element_type b) {
    struct gemm_types types = {a.dtype, b.dtype, .accumulator = DTYPE_F32, .shortcut = a.shortcut,
                               .is_complex = a.is_complex};
    gemm_types_set_result(&types, dtype_is_fp8(a.dtype) ? DTYPE_BF16
                                  : a.dtype == DTYPE_I8 ? DTYPE_I32
                                                        : a.dtype);
    return types;
}

bool gemm_choose_types(struct gemm *gemm, struct gemm_types wanted, struct error *error) {
    gemm->types = gemm_types_find(wanted);
    if (gemm->types >= 0)
        return true;
    return error_set(error, "no types for %s%s times %s into %s, accumulated in %s%s",
                     wanted.is_complex ? "complex " : "", dtype_name(wanted.a),
                     dtype_name(wanted.b), dtype_name(wanted.d), dtype_name(wanted.accumulator),
                     wanted.shortcut && wanted.a == DTYPE_F32 ? ", with rounded operands" : "");
}

enum scale_extent scale_extent_of_torch(double number) {
    return number == 0   ? SCALE_OF_TENSOR
           : number == 1 ? SCALE_OF_ROW
           : number == 4 ? SCALE_OF_1X128
           : number == 5 ? SCALE_OF_128X128
                         : SCALE_OTHER;
}

bool gemm_choose_scaling(enum scale_extent weights, enum scale_extent tokens, int *scaling,
                         struct error *error) {
    static const char *const names[] = {[SCALE_OF_TENSOR] = "the whole",
                                        [SCALE_OF_ROW] = "each row",
                                        [SCALE_OF_1X128] = "each 1x128",
                                        [SCALE_OF_128X128] = "each 128x128",
                                        [SCALE_OTHER] = "other blocks"};
    *scaling = weights == SCALE_OF_TENSOR ? SCALING_TENSOR
               : weights == SCALE_OF_ROW  ? SCALING_ROW
                                          : SCALING_BLOCK;
    return (*scaling == SCALING_BLOCK ? weights == SCALE_OF_128X128 && tokens == SCALE_OF_1X128
                                      : weights == tokens) ||
           error_set(error, "scales for %s of the weights and %s of the tokens", names[weights],
                     names[tokens]);
}
