/* A ranking in the columns of cuGemmProf, with cuBLAS's names for things. Cells are separated by a
 * comma and a space and never quoted, so a comma inside one becomes a semicolon. */
#include <inttypes.h>

#include "cli/printing/report.h"
#include "import/cublas_terms.h"
#include "operations/gemm/gemm.h"

#define HEADER                                                                                  \
    "Device, Op(A), Op(B), M, N, K, ComputeType, A, B, C, DP4A.Restrictions(lda.ldb), "         \
    "TensorCoreRestrictions(m.k.A.B.C.lda.ldb.ldc), Algo, Time(ms), GFLOPS, LtAlgoId, TileId, " \
    "SpliteK, Red.Sch, Swizzle, CustomId, WorkSpaceSize, WaveCount\n"
#define NO_LT_CELLS ", , , , , , , , "
enum { DEFAULT_ROWS = 3, FIRST_TENSOR_ALGO = 100, CELLS_ABOUT_PROBLEM = 11 };

static void add_text(const char *text, struct strbuf *out) {
    size_t start = out->length;
    listing_add_inert(text, out);
    for (size_t i = start; i < out->length; i++)
        if (out->data[i] == ',' || out->data[i] == '"')
            out->data[i] = out->data[i] == ',' ? ';' : '\'';
}

static void add_type(int dtype, bool is_complex, struct strbuf *out) {
    strbuf_printf(out, ", CUDA_%c_%s", is_complex ? 'C' : 'R', choice_name(cublas_dtypes, dtype));
}

static void add_restrictions(const bool *met, size_t count, struct strbuf *out) {
    if (!memchr(met, false, count)) {
        strbuf_add(out, ", all meet");
        return;
    }
    strbuf_add(out, ", (");
    for (size_t i = 0; i < count; i++)
        strbuf_printf(out, "%d.", met[i]);
    strbuf_add(out, ")");
}

static void add_gemm_cells(const struct gemm *gemm, struct strbuf *out) {
    static const char *const shortcuts[] = {
        [SHORTCUT_TF32] = "TF32", [SHORTCUT_F16] = "16F", [SHORTCUT_BF16] = "16BF"};
    struct gemm g = gemm_column_major(gemm);
    struct gemm_types types = gemm_types_of(gemm);
    strbuf_printf(out, ", CUBLAS_OP_%c, CUBLAS_OP_%c, %" PRId64 ", %" PRId64 ", %" PRId64,
                  "NTC"[g.ta], "NTC"[g.tb], g.m, g.n, g.k);
    if (types.shortcut)
        strbuf_printf(out, ", CUBLAS_COMPUTE_32F_FAST_%s", shortcuts[types.shortcut]);
    else
        add_type(types.accumulator, types.is_complex, out);
    add_type(types.a, types.is_complex, out);
    add_type(types.b, types.is_complex, out);
    add_type(types.d, types.is_complex, out);

    bool aligned = g.align >= 16;
    const bool dp4a[] = {g.lda % 4 == 0, g.ldb % 4 == 0};
    const bool tensor_cores[] = {g.m % 4 == 0,
                                 g.k % 8 == 0,
                                 aligned,
                                 aligned,
                                 aligned,
                                 g.lda * gemm_element_bytes(&types, types.a) % 16 == 0,
                                 g.ldb * gemm_element_bytes(&types, types.b) % 16 == 0,
                                 g.ldc * gemm_element_bytes(&types, types.d) % 16 == 0};
    add_restrictions(dp4a, COUNT_OF(dp4a), out);
    add_restrictions(tensor_cores, COUNT_OF(tensor_cores), out);
}

/* Whether the columns say all that there is to say of it. */
static bool fits_columns(const struct problem *problem) {
    for (const struct field *field = problem->operation->fields; field->key; field++)
        if (!field->main && !field->label && !problem_implies(problem, field))
            return false;
    return true;
}

/* The cells before Algo. A GEMM that they cannot describe follows the device's name, in square
 * brackets. Another operation puts its text under Op(A). */
static char *problem_cells(const struct ranking *ranking) {
    struct strbuf out = {0};
    add_text(ranking->conditions->device.name, &out);
    if (ranking->problem.operation == &gemm_operation) {
        SCOPED_PTR char *text = problem_text(&ranking->problem, PROBLEM_BRIEF);
        if (!fits_columns(&ranking->problem))
            strbuf_printf(&out, " [%s]", text);
        add_gemm_cells(gemm_of(&ranking->problem), &out);
    } else {
        strbuf_printf(&out, ", %s", ranking->key);
        for (int i = 1; i < CELLS_ABOUT_PROBLEM; i++)
            strbuf_add(&out, ", ");
    }
    strbuf_add(&out, ", ");
    return strbuf_take(&out);
}

/* The value of `key` in "provider:key=value,...", or `fallback`. */
static struct label config_value(const char *config, const char *key, const char *fallback) {
    struct label value;
    TEXT_COPY(value.text, fallback);
    size_t length = strlen(key);
    for (const char *at = strchr(config, ':'); at; at = strchr(at + 1, ','))
        if (!strncmp(at + 1, key, length) && at[length + 1] == '=')
            TEXT_FORMAT(value.text, "%.*s", (int)strcspn(at + length + 2, ","), at + length + 2);
    return value;
}

static long config_number(const char *config, const char *key, const char *fallback) {
    return strtol(config_value(config, key, fallback).text, NULL, 10);
}

static void add_algo(const char *candidate, struct strbuf *out) {
    long number = config_number(candidate, "algo", "-1");
    if (!text_starts_with(candidate, "cublas:"))
        add_text(candidate, out);
    else if (strcmp(candidate, "cublas:autotune") == 0)
        strbuf_add(out, "CUBLAS_GEMM_AUTOTUNE");
    else if (number % FIRST_TENSOR_ALGO < 0 || number == FIRST_TENSOR_ALGO - 1)
        strbuf_printf(out, "CUBLAS_GEMM_DEFAULT%s", number < 0 ? "" : "_TENSOR_OP");
    else
        strbuf_printf(out, "CUBLAS_GEMM_ALGO%ld%s", number % FIRST_TENSOR_ALGO,
                      number < FIRST_TENSOR_ALGO ? "" : "_TENSOR_OP");
}

static void add_lt_cells(const struct row *row, struct strbuf *out) {
    const char *config = row->candidate;
    const char *tile = row->description ? strstr(row->description, "tile id ") : NULL;
    char *waves = NULL;
    long tile_id = tile ? strtol(tile + strlen("tile id "), &waves, 10) : 0;
    if (!strstr(config, "algo=")) { /* the library's own choice */
        strbuf_printf(out, ", , , , , , , %" PRId64 ", ", row->workspace_bytes);
    } else {
        struct label reduction = config_value(config, "reduction", "none");
        strbuf_printf(out, ", %ld, %ld, %ld, CUBLASLT_REDUCTION_SCHEME_%s, %ld, %ld, %" PRId64 ", ",
                      config_number(config, "algo", "0"), tile_id,
                      config_number(config, "splitk", "1"),
                      !strcmp(reduction.text, "inplace")   ? "INPLACE"
                      : !strcmp(reduction.text, "compute") ? "COMPUTE_TYPE"
                      : !strcmp(reduction.text, "output")  ? "OUTPUT_TYPE"
                                                           : "NONE",
                      config_number(config, "swizzle", "0"), config_number(config, "custom", "0"),
                      row->workspace_bytes);
    }
    if (waves && *waves == ';')
        strbuf_printf(out, "%g", strtod(waves + 1, NULL));
}

static void add_line(const char *start, const struct ranking *ranking, const struct row *row,
                     const char *candidate, struct strbuf *out) {
    strbuf_add(out, start);
    add_algo(candidate, out);
    if (row->status != STATUS_OK)
        strbuf_printf(out, " (%s)", choice_name(status_choices, row->status));
    if (row_is_timed(row))
        strbuf_printf(out, ", %g, %g", row->time_us * 1e-3,
                      problem_flops(&ranking->problem) / row->time_us * 1e-3);
    else
        strbuf_add(out, ", nan, nan");
    if (text_starts_with(candidate, "cublaslt:"))
        add_lt_cells(row, out);
    else
        strbuf_add(out, NO_LT_CELLS);
    strbuf_add_char(out, '\n');
}

/* The row's candidate, and for cublasGemmEx the numbers that were folded into it. */
static struct strings names_of(const struct row *row) {
    struct strings names = {0};
    SCOPED(strings) folded = {0};
    strings_add(&names, row->candidate);
    if (row->folded && text_starts_with(row->candidate, "cublas:"))
        text_split(row->folded, ',', &folded);
    for (size_t i = 0; i < folded.count; i++)
        VEC_PUSH(&names, xasprintf("cublas:%s", folded.items[i]));
    return names;
}

struct algo_family {
    char *name;
    struct strbuf lines;
    int64_t count;
};
struct algo_families VEC_OF(struct algo_family);

/* A family is a provider; cublasGemmEx's tensor-op algorithms are one of their own. */
static struct algo_family *family_for(struct algo_families *families, const char *candidate) {
    bool tensor_op = text_starts_with(candidate, "cublas:") &&
                     config_number(candidate, "algo", "-1") >= FIRST_TENSOR_ALGO - 1;
    SCOPED_PTR char *name =
        tensor_op ? xstrdup("cublas:tensor") : xstrndup(candidate, strcspn(candidate, ":"));
    size_t at = 0;
    while (at < families->count && strcmp(families->items[at].name, name) != 0)
        at++;
    if (at == families->count)
        VEC_PUSH(families, (struct algo_family){xstrdup(name)});
    return &families->items[at];
}

void report_print_cugemmprof(const struct report *report, const struct ranking *ranking) {
    int64_t limit = report->rows == ROWS_DEFAULT ? DEFAULT_ROWS : report->rows;
    SCOPED_VEC(algo_families) families = {0};
    SCOPED_PTR char *start = problem_cells(ranking);
    for (size_t i = 0; i < ranking->rows.count; i++) {
        SCOPED(strings) names = names_of(ranking->rows.items[i]);
        for (size_t j = 0; j < names.count; j++) {
            struct algo_family *family = family_for(&families, names.items[j]);
            if (limit == ROWS_ALL || family->count++ < limit)
                add_line(start, ranking, ranking->rows.items[i], names.items[j], &family->lines);
        }
    }

    output_printf("%s", report->problems ? "" : HEADER);
    for (size_t i = 0; i < families.count; i++) {
        output_printf("%s", strbuf_text(&families.items[i].lines));
        strbuf_free(&families.items[i].lines);
        free(families.items[i].name);
    }
    if (!ranking->rows.count || ranking->summary.outcome == OUTCOME_SKIPPED) {
        SCOPED(strbuf) reason = {0};
        add_text(ranking->summary.reason ? ranking->summary.reason : "nothing was run", &reason);
        output_printf("%sskipped: %s, nan, nan" NO_LT_CELLS "\n", start, strbuf_text(&reason));
    }
}
