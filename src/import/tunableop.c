/* PyTorch TunableOp's files. A row starts `GemmTunableOp_Half_TN,tn_M_N_K[_B_BATCH][_ld_A_B_C]`. */
#include <ctype.h>
#include <strings.h>

#include "import/reader.h"

#define MARK "TunableOp_"

static bool recognises(const char *line) {
    return strcasestr(line, "Gemm" MARK) || strcasestr(line, "Batched" MARK) ||
           strcasestr(line, "Bias" MARK) || text_starts_with(line, "Validator,PT_VERSION");
}

static bool take_size(const char **at, int64_t *size) {
    const char *end = word_skip(at, "_") ? size_scan(*at, size) : NULL;
    *at = end ? end : *at;
    return end && *size > 0;
}

static bool take_transpose(const char **at, int *transpose) {
    *transpose = word_skip(at, "t") ? TRANSPOSE_T : word_skip(at, "c") ? TRANSPOSE_C : TRANSPOSE_N;
    return *transpose != TRANSPOSE_N || word_skip(at, "n");
}

static bool read_types(const char *names, struct gemm *g, struct error *error) {
    static const struct choice types[] = {
        {"float", TYPES_F32},
        {"tf32", TYPES_TF32},
        {"double", TYPES_F64},
        {"Half", TYPES_F16},
        {"BFloat16", TYPES_BF16},
        {"c10::complex<float>", TYPES_C32},
        {"c10::complex<double>", TYPES_C64},
        {"Float8_e4m3fn_Float8_e4m3fn_BFloat16", TYPES_E4M3},
        {"Float8_e4m3fn_Float8_e4m3fn_Half", TYPES_E4M3_F16},
        {"Float8_e4m3fn_Float8_e4m3fn_float", TYPES_E4M3_F32},
        {"Float8_e5m2_Float8_e4m3fn_BFloat16", TYPES_E5M2},
        {"Float8_e4m3fn_Float8_e5m2_BFloat16", TYPES_E4M3_E5M2},
        {0},
    };
    return word_find(types, names, &g->types) || error_set(error, "type %.80s", names);
}

static bool read_parameters(const char *at, bool batched, struct draft *draft,
                            struct error *error) {
    struct gemm *g = gemm_to_edit(&draft->problem);
    bool ok = take_transpose(&at, &g->ta) && take_transpose(&at, &g->tb) && take_size(&at, &g->m) &&
              take_size(&at, &g->n) && take_size(&at, &g->k) &&
              (!batched || (word_skip(&at, "_B") && take_size(&at, &g->batch)));
    if (ok && word_skip(&at, "_ld"))
        ok = take_size(&at, &g->lda) && take_size(&at, &g->ldb) && take_size(&at, &g->ldc);
    else
        draft_assume(draft, "dense matrices, where the file has no leading dimensions");
    if (ok && word_skip(&at, "_rw_1"))
        return error_set(error, "a scale for each row");
    if (ok && word_skip(&at, "_rw_0_bias_")) {
        g->epilogue = word_skip(&at, "None") ? ACTIVATION_NONE : EPILOGUE_BIAS;
        while (isalnum((unsigned char)*at))
            at++;
    }
    if (g->batch > 1)
        draft_assume(draft, "a batch's matrices follow one another; TunableOp records no strides");
    return (ok && *at != '_' && !isalnum((unsigned char)*at)) ||
           error_set(error, "parameters that are not like tn_M_N_K_ld_A_B_C with sizes above 0");
}

static bool read_row(char *line, char *mark, struct draft *draft, struct error *error) {
    char *kind = mark, *types = mark + strlen(MARK);
    while (kind > line && isalpha((unsigned char)kind[-1]))
        kind--;
    *mark = '\0';
    char *end = types + strcspn(types, ",;|\t \"'");
    const char *parameters = end + strspn(end, ",;|\t \"'");
    *end = '\0';
    if (!text_list_has("Gemm GemmAndBias GemmStridedBatched ScaledGemm", kind))
        return error_set(error, "operator %.60sTunableOp", kind);
    char *transposes = strrchr(types, '_');
    if (transposes)
        *transposes = '\0';
    if (strcasecmp(kind, "GemmAndBias") == 0)
        gemm_to_edit(&draft->problem)->epilogue = EPILOGUE_BIAS;
    draft_assume(draft, "one call a row, alpha=1 and beta=0; TunableOp records none of these");
    return read_types(types, gemm_to_edit(&draft->problem), error) &&
           read_parameters(parameters, strcasecmp(kind, "GemmStridedBatched") == 0, draft, error);
}

static bool read_line(struct reading *reading, void *state, char *line, struct error *error) {
    (void)state;
    const char *start = line + strspn(line, ",;|\t \"'");
    if (!*start || *start == '#' || word_skip(&start, "Validator"))
        return true;
    char *mark = strcasestr(line, MARK);
    struct draft draft = {reading->blank_gemm};
    if (!mark)
        reading_note(reading, "lines that are not TunableOp rows, like this one, were passed over");
    else if (!read_row(line, mark, &draft, error) || !reading_take(reading, &draft, error))
        reading_leave_out(reading, 1, error->text);
    return true;
}

const struct reader tunableop_reader = {recognises, 0, read_line};
