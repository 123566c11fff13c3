/* The log of cuBLAS: a line `I! cuBLAS (v13.1.0) function TYPE NAME(...) called:`, then a line
 * `i!  KEY: type=TYPE; val=VALUE` for each argument, then one with the handle's math mode. */
#include "import/cublas_terms.h"
#include "import/cublaslt_log.h"

#define CALL_MARK "I! cuBLAS ("

struct logged_call {
    char function[64]; /* empty between calls */
    size_t line;
    char math_mode[160];
    struct pairs arguments;
    struct {
        char key[24], value[48];
    } storage[MAX_LOGGED_PAIRS];
    bool interleaved;
};

struct logs {
    struct cublaslt_log cublaslt;
    struct logged_call call;
    struct tally calls; /* held until it is known which of them cuBLASLt logged as well */
    size_t first_line;
};

/* What a function's name says: cublas[SDCZH]gemm[Strided][Batched][Ex][_v2][_64]. */
struct logged_function {
    const char *type, *compute;
    bool strided, batched;
};

static bool recognises(const char *line) {
    return strstr(line, CALL_MARK) != NULL;
}

static bool parse_function(const char *name, struct logged_function *function) {
    static const char *const kinds[][3] = {
        {"cublasGemm", "", ""},          {"cublasSgemm", "R_32F", "32F"},
        {"cublasDgemm", "R_64F", "64F"}, {"cublasCgemm", "C_32F", "32F"},
        {"cublasZgemm", "C_64F", "64F"}, {"cublasHgemm", "R_16F", "16F"},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (!word_skip(&name, kinds[i][0]))
            continue;
        *function = (struct logged_function){kinds[i][1], kinds[i][2], word_skip(&name, "Strided")};
        function->batched = word_skip(&name, "Batched");
        word_skip(&name, "Ex");
        word_skip(&name, "_v2");
        word_skip(&name, "_64");
        return !*name;
    }
    return false;
}

static bool is_housekeeping(const char *name) {
    static const char *const starts[] = {"cublasSet",     "cublasGet",    "cublasCreate",
                                         "cublasDestroy", "cublasLogger", "cublasInit",
                                         "cublasShutdown"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (text_starts_with(name, starts[i]))
            return true;
    return false;
}

static bool read_sizes(const struct pairs *arguments, const struct logged_function *function,
                       struct gemm *g, struct error *error) {
    const struct {
        const char *key;
        int64_t *value;
        bool given;
    } sizes[] = {
        {"m", &g->m, true},
        {"n", &g->n, true},
        {"k", &g->k, true},
        {"lda", &g->lda, true},
        {"ldb", &g->ldb, true},
        {"ldc", &g->ldc, true},
        {"batchCount", &g->batch, function->batched},
        {"strideA", &g->stride_a, function->strided},
        {"strideB", &g->stride_b, function->strided},
        {"strideC", &g->stride_c, function->strided},
    };
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        if (sizes[i].given && !size_parse(pairs_get(arguments, sizes[i].key, NULL), sizes[i].value))
            return error_set(error, "a call whose %s is missing, negative or too large",
                             sizes[i].key);
    return cublas_check_sizes(g, error);
}

static bool read_types(const struct logged_call *call, const struct logged_function *function,
                       struct draft *draft, struct error *error) {
    const struct pairs *arguments = &call->arguments;
    const char *mode = call->math_mode;
    struct gemm *g = gemm_to_edit(&draft->problem);
    struct cublas_type_names names = {pairs_get(arguments, "Atype", function->type),
                                      pairs_get(arguments, "Btype", function->type),
                                      pairs_get(arguments, "Ctype", function->type),
                                      pairs_get(arguments, "computeType", function->compute)};
    g->math = strstr(mode, "PEDANTIC")   ? MATH_PEDANTIC
              : strstr(mode, "DISALLOW") ? MATH_STRICT
                                         : MATH_DEFAULT;
    enum shortcut allowed = strstr(mode, "TF32_TENSOR_OP") ? SHORTCUT_TF32
                            : strstr(mode, "TENSOR_OP")    ? SHORTCUT_F16
                                                           : SHORTCUT_NONE;
    if (!cublas_set_types(g, names, allowed, error))
        return false;
    if ((g->types == TYPES_F32 && strstr(mode, "FP32_EMULATED")) ||
        (g->types == TYPES_F64 && strstr(mode, "FP64_EMULATED")))
        draft_assume(draft, "native arithmetic, where the application allowed emulation");
    if (g->types == TYPES_F32 && strstr(pairs_get(arguments, "algo", ""), "TENSOR_OP"))
        draft_assume(draft, "true f32, where a tensor-op algorithm may have rounded to f16");
    return true;
}

static bool read_call(const struct logged_call *call, struct draft *draft, struct error *error) {
    const struct pairs *arguments = &call->arguments;
    struct gemm *g = gemm_to_edit(&draft->problem);
    struct logged_function function;
    if (!parse_function(call->function, &function))
        return error_set(error, "%s is not a GEMM that kernrank runs", call->function);
    if (call->interleaved)
        return error_set(error, "a call whose lines are mixed with another's");
    if (!read_sizes(arguments, &function, g, error) ||
        !cublas_parse_transpose(pairs_get(arguments, "transa", ""), &g->ta, error) ||
        !cublas_parse_transpose(pairs_get(arguments, "transb", ""), &g->tb, error) ||
        !read_types(call, &function, draft, error))
        return false;
    if (!call->math_mode[0])
        draft_assume(draft, "the default math mode, where the log does not give one");
    if (function.batched && !function.strided)
        draft_assume(draft, "matrices that follow one another, for a batch given as pointers");
    else
        cublas_set_alignment(draft, (const char *const[]){pairs_get(arguments, "A", NULL),
                                                          pairs_get(arguments, "B", NULL),
                                                          pairs_get(arguments, "C", NULL)});
    return true;
}

static void end_call(struct reading *reading, struct logs *logs) {
    struct logged_call *call = &logs->call;
    if (!call->function[0])
        return;
    if (!logs->first_line)
        logs->first_line = call->line;
    size_t line = reading->line;
    reading->line = call->line;
    struct draft draft = {reading->blank_gemm};
    struct error why;
    if (read_call(call, &draft, &why) && tally_add(&logs->calls, &draft.problem, true, &why))
        reading_assume(reading, &draft, 1);
    else
        reading_leave_out(reading, 1, why.text);
    reading->line = line;
    call->function[0] = '\0';
}

static void begin_call(struct logged_call *call, char *header, size_t line) {
    char *name = strstr(header, " function "), *end = name ? strchr(name, '(') : NULL;
    if (end) {
        *end = '\0';
        name = strrchr(name, ' ') + 1;
        if (is_housekeeping(name))
            return;
    }
    TEXT_COPY(call->function, end && *name ? name : "a call that is cut short");
    call->line = line;
    call->math_mode[0] = '\0';
    call->arguments.count = 0;
    call->interleaved = false;
}

/* Keeps the number or name alone, of `128`, `CUBLAS_OP_T(1)` or `POINTER (IN HEX:0x0x7f00)`. */
static void add_argument(struct logged_call *call, char *text) {
    char *key = text + strspn(text, " "), *colon = strchr(key, ':');
    char *value = colon ? strstr(colon, "val=") : NULL;
    size_t at = call->arguments.count;
    if (!value || at == MAX_LOGGED_PAIRS)
        return;
    *colon = '\0';
    value += strlen("val=");
    if (text_starts_with(value, "POINTER") && strrchr(value, 'x'))
        value = strrchr(value, 'x') + 1;
    value[strcspn(value, "() \t")] = '\0';
    call->interleaved |= pairs_get(&call->arguments, key, NULL) != NULL;
    TEXT_COPY(call->storage[at].key, key);
    TEXT_COPY(call->storage[at].value, value);
    pairs_add(&call->arguments, call->storage[at].key, call->storage[at].value);
}

static bool read_line(struct reading *reading, void *state, char *line, struct error *error) {
    struct logs *logs = state;
    char *header = strstr(line, CALL_MARK);
    bool of_cublaslt = cublaslt_log_recognises(line);
    char *detail = header || of_cublaslt || !logs->call.function[0] ? NULL : strstr(line, "i!");
    if (header) {
        end_call(reading, logs);
        begin_call(&logs->call, header, reading->line);
        *header = '\0';
    } else if (detail && text_starts_with(detail, "i!Process=")) {
        const char *mode = strstr(detail, "MathMode=");
        TEXT_COPY(logs->call.math_mode, mode ? mode : "");
        end_call(reading, logs);
    } else if (detail) {
        add_argument(&logs->call, detail + strlen("i!"));
    }
    if (of_cublaslt)
        cublaslt_log_read(reading, &logs->cublaslt, line);
    return tally_check_limit(&logs->calls, error);
}

static bool finish(struct reading *reading, void *state, struct error *error) {
    struct logs *logs = state;
    end_call(reading, logs);
    bool has_calls = logs->calls.problems.count > 0, has_twins = logs->cublaslt.handed_on.count > 0;
    reading->has_unpaired_cublas |= has_calls && !has_twins;
    reading->has_unpaired_cublaslt |= has_twins && !has_calls;
    reading->line = 0;
    if (logs->cublaslt.has_lines && !logs->cublaslt.has_traces)
        reading_note(reading, "the cuBLASLt log has no [Trace] line: either no matmul ran, or "
                              "CUBLASLT_LOG_LEVEL was below 2");
    if (has_calls && has_twins)
        reading_note(reading, "calls that both cuBLAS and cuBLASLt logged are counted once");
    reading->line = logs->first_line;
    for (size_t i = 0; i < logs->calls.problems.count; i++) {
        struct draft draft = {logs->calls.problems.items[i]};
        draft.problem.count -=
            cublaslt_log_claim(&logs->cublaslt, gemm_of(&draft.problem), draft.problem.count);
        draft_assume(&draft, "alpha=1 and beta=0, since a cuBLAS log holds only their addresses");
        if (draft.problem.count && !reading_take(reading, &draft, error))
            return false;
    }
    return true;
}

static void release(void *state) {
    struct logs *logs = state;
    strmap_free(&logs->cublaslt.handed_on);
    tally_free(&logs->calls);
}

const struct reader cublas_log_reader = {recognises, sizeof(struct logs), read_line, finish,
                                         release,    .is_log = true};
const struct reader cublaslt_log_reader = {
    cublaslt_log_recognises, sizeof(struct logs), read_line, finish, release, .is_log = true};
