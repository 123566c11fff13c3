/* PyTorch TunableOp's files. A row starts `GemmTunableOp_Half_TN,tn_M_N_K[_B_BATCH][_ld_A_B_C]`,
 * and newer versions add suffixes such as `_act_GELU`. */
#include <ctype.h>
#include <strings.h>

#include "import/reader.h"

#define MARK "TunableOp_"
#define SEPARATORS ",;|\t \"'"
#define SUFFIXES "rw bias act compute a b c as bs ast bst dscale fast swz"

/* A row that ends with its sizes is whole in the oldest files, and cut short in any other. */
struct tunableop_file {
    struct VEC_OF(struct bare_row {
        struct draft draft;
        size_t line;
    }) bare_rows;
    bool has_longer_rows;
};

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

/* One type, or those of A, B and the result, whose names may hold underscores themselves. */
static bool read_types(char *names, struct gemm *g, struct error *error) {
    struct element_type types[3];
    size_t count = 0;
    for (char *end = names; *end && count < COUNT_OF(types); names = end) {
        const char *rest = names;
        word_skip(&rest, "Float8_");
        end = strchrnul(rest, '_');
        if (*end)
            *end++ = '\0';
        if (!element_type_parse(names, &types[count++], error))
            return false;
    }
    if (!count || count == 2 || *names)
        return error_set(error, "an operator whose types are not known");
    struct gemm_types wanted = gemm_usual_types(types[0], types[count > 1]);
    gemm_types_set_result(&wanted, types[count - 1].dtype);
    return gemm_choose_types(g, wanted, error);
}

static bool read_suffix(const char *key, const char *value, struct draft *draft,
                        enum scale_extent scales[2], struct error *error) {
    struct gemm *g = gemm_to_edit(&draft->problem);
    struct element_type type;
    bool is_bias = strcasecmp(key, "bias") == 0, is_set = strcmp(value, "1") == 0;
    if (is_bias && strcasecmp(value, "None") == 0) {
        /* GemmAndBias then adds a whole matrix. */
        g->beta = g->epilogue & EPILOGUE_BIAS ? 1 : 0;
        g->epilogue &= ~EPILOGUE_BIAS;
    } else if (is_bias && element_type_parse(value, &type, error)) {
        g->epilogue |= EPILOGUE_BIAS;
    } else if (strcasecmp(key, "act") == 0 && text_list_has("relu gelu", value)) {
        g->epilogue |= strcasecmp(value, "relu") == 0 ? ACTIVATION_RELU : ACTIVATION_GELU;
    } else if (text_list_has("rw ast bst", key) && isdigit((unsigned char)*value)) {
        /* rw is for both operands, ast for A and bst for B. */
        enum scale_extent extent = scale_extent_of_torch(strtod(value, NULL));
        scales[0] = strcasecmp(key, "bst") == 0 ? scales[0] : extent;
        scales[1] = strcasecmp(key, "ast") == 0 ? scales[1] : extent;
    } else if (strcasecmp(key, "fast") == 0 && text_list_has("0 1", value)) {
        g->accumulate = is_set ? ACCUMULATE_FAST : ACCUMULATE_FULL;
    } else if (strcasecmp(key, "compute") == 0) {
        draft_assume(draft, "native arithmetic, where the application allowed emulation");
    } else if (text_list_has("as bs", key) ? strcasecmp(value, "Float") != 0
                                           : !text_list_has("a b c dscale", key) || is_set) {
        return error_set(error, "the suffix _%.20s_%.40s", key, value);
    }
    return true;
}

/* Each is _KEY_VALUE, and a value goes on up to the next key. */
static bool read_suffixes(const char *text, struct draft *draft, struct error *error) {
    SCOPED(strings) parts = {0};
    enum scale_extent scales[2] = {SCALE_OF_TENSOR, SCALE_OF_TENSOR};
    SCOPED_PTR char *suffixes = xstrndup(text, strcspn(text, SEPARATORS));
    text_split(suffixes, '_', &parts);
    for (size_t i = 1; i < parts.count;) {
        const char *key = parts.items[i++];
        SCOPED(strbuf) value = {0};
        while (i < parts.count && !text_list_has(SUFFIXES, parts.items[i]))
            strbuf_printf(&value, "%s%s", value.length ? "_" : "", parts.items[i++]);
        if (!read_suffix(key, strbuf_text(&value), draft, scales, error))
            return false;
    }
    if (strcasestr(suffixes, "_a_") && !strcasestr(suffixes, "_bias_"))
        return error_set(error, "a row that is cut short");
    return gemm_choose_scaling(scales[0], scales[1], &gemm_to_edit(&draft->problem)->scaling,
                               error);
}

/* PyTorch records the stride that a matrix of one column happens to have, which may be 1. */
static void drop_unused_lds(struct gemm *g) {
    int64_t *lds[] = {[GEMM_A] = &g->lda, [GEMM_B] = &g->ldb, [GEMM_D] = &g->ldc};
    for (size_t i = 0; i < COUNT_OF(lds); i++) {
        struct gemm_storage stored = gemm_storage_of(g, (enum gemm_tensor)i);
        if (lds[i] && stored.columns == 1 && stored.ld < stored.rows)
            *lds[i] = FIELD_AUTO;
    }
}

static bool read_parameters(const char *at, bool batched, struct draft *draft, bool *is_bare,
                            struct error *error) {
    struct gemm *g = gemm_to_edit(&draft->problem);
    if (at[strcspn(at, "*" SEPARATORS)] == '*')
        return error_set(error, "a row for any size (*)");
    bool ok = take_transpose(&at, &g->ta) && take_transpose(&at, &g->tb) && take_size(&at, &g->m) &&
              take_size(&at, &g->n) && take_size(&at, &g->k) &&
              (!batched || (word_skip(&at, "_B") && take_size(&at, &g->batch)));
    *is_bare = ok && !at[strspn(at, SEPARATORS)];
    if (ok && word_skip(&at, "_ld"))
        ok = take_size(&at, &g->lda) && take_size(&at, &g->ldb) && take_size(&at, &g->ldc);
    else
        draft_assume(draft, "dense matrices, where the file has no leading dimensions");
    if (*is_bare)
        draft_assume(draft, "a row that ends in its sizes is of an old version, and not cut short");
    if (g->batch > 1)
        draft_assume(draft, "a batch's matrices follow one another; TunableOp records no strides");
    if (!ok || isalnum((unsigned char)*at))
        return error_set(error,
                         "parameters that are not like tn_M_N_K_ld_A_B_C with sizes above 0");
    drop_unused_lds(g);
    return read_suffixes(at, draft, error);
}

static bool read_row(char *line, char *mark, struct draft *draft, bool *is_bare,
                     struct error *error) {
    char *kind = mark, *types = mark + strlen(MARK);
    while (kind > line && isalpha((unsigned char)kind[-1]))
        kind--;
    *mark = '\0';
    char *end = types + strcspn(types, SEPARATORS);
    const char *parameters = end + strspn(end, SEPARATORS);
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
           read_parameters(parameters, strcasecmp(kind, "GemmStridedBatched") == 0, draft, is_bare,
                           error);
}

static bool read_line(struct reading *reading, void *state, char *line, struct error *error) {
    struct tunableop_file *file = state;
    const char *start = line + strspn(line, SEPARATORS);
    bool is_validator = word_skip(&start, "Validator"), is_bare = false;
    file->has_longer_rows |= is_validator;
    if (!*start || *start == '#' || is_validator)
        return true;
    char *mark = strcasestr(line, MARK);
    struct bare_row row = {{reading->blank_gemm}, reading->line};
    row.draft.problem.count = line_repeats(line);
    if (!mark)
        reading_note(reading, "lines that are not TunableOp rows, like this one, were passed over");
    else if (!read_row(line, mark, &row.draft, &is_bare, error) ||
             (!is_bare && !reading_take(reading, &row.draft, error)))
        reading_leave_out(reading, row.draft.problem.count, error->text);
    else if (is_bare)
        VEC_PUSH(&file->bare_rows, row);
    else
        file->has_longer_rows = true;
    return file->bare_rows.count <= MAX_SWEEP ||
           error_set(error, "more than the limit of %d rows without leading dimensions", MAX_SWEEP);
}

static bool finish(struct reading *reading, void *state, struct error *error) {
    struct tunableop_file *file = state;
    for (size_t i = 0; i < file->bare_rows.count; i++) {
        struct bare_row *row = &file->bare_rows.items[i];
        reading->line = row->line;
        if (file->has_longer_rows)
            reading_leave_out(reading, row->draft.problem.count, "a row that is cut short");
        else if (!reading_take(reading, &row->draft, error))
            reading_leave_out(reading, row->draft.problem.count, error->text);
    }
    return true;
}

static void release(void *state) {
    VEC_FREE(&((struct tunableop_file *)state)->bare_rows);
}

const struct reader tunableop_reader = {recognises, sizeof(struct tunableop_file), read_line,
                                        finish, release};
