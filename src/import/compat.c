#include "import/compat.h"

#include "import/scan.h"
#include "operations/gemm/gemm.h"
#include "operations/reduce/reduce.h"

#define GEMM COMPAT_CUGEMMPROF
#define REDUCE COMPAT_REDUCE_TENSOR_TEST

const struct compat_flag compat_flags[] = {
    {'m', NULL, "SIZE", "rows of the result (32)", GEMM, "m"},
    {'n', NULL, "SIZE", "columns of the result (32)", GEMM, "n"},
    {'k', NULL, "SIZE", "length of each sum (32)", GEMM, "k"},
    {0, "ta", NULL, "transpose A", GEMM, "ta"},
    {0, "tb", NULL, "transpose B", GEMM, "tb"},
    {0, "type", "IDS", "type combinations, such as 5,6 (5)", GEMM, "types"},
    {'d', NULL, "N", "the GPU's number", GEMM},
    {'l', NULL, "COUNT", "the least number of samples", GEMM},
    {0, "algo", "IDS", "cublasGemmEx algorithms, 0 to 23", GEMM},
    {0, "tensor_algo", "IDS", "cublasGemmEx tensor-op algorithms, 0 to 15", GEMM},
    {0, "all_algo", NULL, "try every algorithm", GEMM},
    {'w', "workspace", "MIB", "workspace for each candidate", GEMM},
    {'g', "debug", NULL, "dump the matrices of a failed check", GEMM},
    {'r', "rank", "ROWS", "how many rows to print", GEMM},
    {'t', "threshold", "ERROR", "a relative error in place of the tolerance", GEMM},
    {0, "dimLengths", "SIZES", "sizes of the source, such as 64,3,280,81", REDUCE, "shape"},
    {0, "reduceDims", "AXES", "axes to reduce, such as 0,2 (all)", REDUCE, "axes"},
    {0, "reduceOp", "N", "0 sum, 1 prod, 2 min, 3 max, 4 amax, 5 mean, 6 norm1, 7 norm2 (0)",
     REDUCE, "func"},
    {0, "nanPropa", NULL, "NaN wins an extreme; without this it is skipped", REDUCE, "nan"},
    {0, "indices", NULL, "min, max and amax also say where", REDUCE, "indices"},
    {0, "verify", NULL, "accepted; every candidate is verified anyway", REDUCE},
    {0},
};

const struct choice *const compat_types = gemm_types_choices;

const char *const compat_tool_names[] = {"", "MIOpenDriver", "cuGemmProf", "ReduceTensorTest"};

const struct compat_flag *compat_find(const char *word, const char **value) {
    *value = NULL;
    for (const struct compat_flag *flag = compat_flags; *word == '-' && flag->help; flag++) {
        if (flag->letter && word[1] == flag->letter && (!word[2] || flag->argument)) {
            *value = word[2] ? word + 2 : NULL;
            return flag;
        }
        if (!flag->name || word[1] != '-' || !text_starts_with(word + 2, flag->name))
            continue;
        const char *rest = word + 2 + strlen(flag->name);
        if (!*rest || *rest == '=') {
            *value = *rest ? rest + 1 : NULL;
            return flag;
        }
    }
    return NULL;
}

static bool sets(const struct compat_flag *flag, const char *key) {
    return strcmp(flag->key, key) == 0;
}

/* The flag's argument as our grammar spells it. */
static bool translate(const struct spec *spec, const struct compat_flag *flag, const char *value,
                      struct strbuf *out, struct error *error) {
    static const char *const funcs[] = {"sum",  "prod", "min",   "max",
                                        "amax", "mean", "norm1", "norm2"};
    int64_t number;
    if (!flag->argument) {
        strbuf_add(out, sets(flag, "nan") ? "propagate" : sets(flag, "indices") ? "yes" : "t");
    } else if (sets(flag, "shape") || sets(flag, "axes")) {
        const char *separator = sets(flag, "shape") ? "x" : "+";
        for (; *value; value++)
            strbuf_add_bytes(out, *value == ',' ? separator : value, 1);
    } else if (sets(flag, "func") && text_to_integer(value, &number)) {
        if (number < 0 || number >= (int64_t)COUNT_OF(funcs))
            return error_set(error, "%.60s is not one of 0 to 7", value);
        strbuf_add(out, funcs[number]);
    } else if (sets(flag, "types") && spec_get(spec, "types")) { /* a repeated --type adds up */
        strbuf_printf(out, "%s,%s", spec_get(spec, "types"), value);
    } else {
        strbuf_add(out, value);
    }
    return true;
}

static bool apply(struct spec *spec, const struct compat_flag *flag, const char *value,
                  struct error *error) {
    const struct operation *operation = flag->tool == GEMM ? &gemm_operation : &reduce_operation;
    if (spec->operation && spec->operation != operation)
        return error_set(error, "describes a %s problem, but an earlier flag describes a %s",
                         operation->name, spec->operation->name);
    if (!flag->argument != !value)
        return error_set(error, value ? "takes no value" : "needs a value");
    spec->operation = operation;
    SCOPED(strbuf) text = {0};
    return translate(spec, flag, value, &text, error) &&
           value_check(operation, flag->key, strbuf_text(&text), error) &&
           spec_set(spec, flag->key, strbuf_text(&text), error);
}

bool compat_apply(struct spec *compat, const struct compat_flag *flag, const char *value,
                  struct error *error) {
    if (!flag->key || apply(compat, flag, value, error))
        return true;
    return flag->name ? error_prefix(error, "--%s", flag->name)
                      : error_prefix(error, "-%c", flag->letter);
}

static bool parse_words(const struct operation *operation, const struct strings *words,
                        struct spec *spec, struct error *error) {
    SCOPED(strings) all = {0};
    if (!words || !words->count || strchr(words->items[0], '='))
        strings_add(&all, operation->name);
    for (size_t i = 0; words && i < words->count; i++)
        strings_add(&all, words->items[i]);
    bool ok = spec_from_words(&all, spec, error);
    if (ok && spec->operation != operation)
        return error_set(error, "the flags describe a %s problem, not %s", operation->name,
                         spec->operation->name);
    return ok;
}

static bool set_default(struct spec *spec, const char *key, const char *value,
                        struct error *error) {
    return spec_get(spec, key) || spec_set(spec, key, value, error);
}

static bool complete_reduce(const struct spec *compat, struct spec *spec, struct error *error) {
    if (!spec_get(spec, "shape"))
        return error_set(error, "--dimLengths is missing (sizes of the source, such as 64,1024)");
    /* MIOpen passes over a request for indices that the function does not have. */
    const char *func = spec_get(spec, "func");
    if (spec_get(compat, "indices") && (!func || text_list_has("sum prod mean norm1 norm2", func)))
        spec_set(spec, "indices", NULL, error);
    return set_default(spec, "nan", "skip", error);
}

bool compat_spec(const struct spec *compat, const struct strings *words, struct spec *spec,
                 struct error *error) {
    const struct operation *operation = compat->operation ? compat->operation : &gemm_operation;
    if (!parse_words(operation, words, spec, error))
        return false;
    for (size_t i = 0; operation->fields[i].key; i++) {
        if (!compat->values[i])
            continue;
        if (spec->values[i])
            return error_in_field(error, operation->fields[i].key, "is also given by a flag");
        spec->values[i] = xstrdup(compat->values[i]);
    }
    if (operation == &reduce_operation)
        return complete_reduce(compat, spec, error);
    return set_default(spec, "m", "32", error) && set_default(spec, "n", "32", error) &&
           set_default(spec, "k", "32", error) && set_default(spec, "types", "f32", error);
}
