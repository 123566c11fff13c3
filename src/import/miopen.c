#include "import/miopen.h"

#include "import/compat.h"

enum miopen_flag { LENGTHS, AXES, FUNC, COMPUTE, NAN_RULE, INDICES, ALPHA, BETA };

/* Every flag takes a value. The fallbacks are the driver's. */
static const struct {
    const char *letter, *name, *fallback;
} flags[] = {
    [LENGTHS] = {"-D", "--DimLengths", "100,60,16,240"},
    [AXES] = {"-R", "--DimsToReduce", "0,2"},
    [FUNC] = {"-O", "--ReduceOp", "0"},
    [COMPUTE] = {"-C", "--CompType", "1"},
    [NAN_RULE] = {"-N", "--NanPropagation", "0"},
    [INDICES] = {"-I", "--IndicesUsed", "0"},
    [ALPHA] = {"-A", "--alpha", "1"},
    [BETA] = {"-B", "--beta", "0"},
    {"-F", "--forw"},
    {"-i", "--iter"},
    {"-V", "--verify"},
    {"-t", "--time"},
    {"-w", "--wall"},
    {"-d", "--in_data"},
    {"-o", "--dump_output"},
};

static const char *dtype_of(const char *command) {
    static const char *const commands[][2] = {
        {"reduce", "f32"},     {"reducefp", "f32"},   {"reducefp32", "f32"},
        {"reducefp16", "f16"}, {"reducefp64", "f64"}, {"reducebfp16", "bf16"},
        {"reduceint8", "i8"},
    };
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(command, commands[i][0]) == 0)
            return commands[i][1];
    return NULL;
}

static bool read_flags(char *const *words, size_t count, const char *values[COUNT_OF(flags)],
                       struct error *error) {
    for (size_t flag = 0; flag < COUNT_OF(flags); flag++)
        values[flag] = flags[flag].fallback;
    for (size_t i = 0; i < count; i += 2) {
        size_t flag = 0;
        while (flag < COUNT_OF(flags) && strcmp(words[i], flags[flag].letter) != 0 &&
               strcmp(words[i], flags[flag].name) != 0)
            flag++;
        if (flag == COUNT_OF(flags))
            return error_set(error, "\"%.60s\" is not a flag of MIOpenDriver reduce", words[i]);
        if (i + 1 == count)
            return error_set(error, "%s needs a value", words[i]);
        values[flag] = words[i + 1];
    }
    for (size_t flag = NAN_RULE; flag <= INDICES; flag++)
        if (!text_list_has("0 1", values[flag]))
            return error_set(error, "%s must be 0 or 1, not %.60s", flags[flag].letter,
                             values[flag]);
    return true;
}

/* ReduceTensorTest has the same flags under other names. */
static bool apply(struct spec *compat, const char *name, const char *value, struct error *error) {
    const char *unused;
    return compat_apply(compat, compat_find(name, &unused), value, error);
}

static bool make_spec(const char *const *values, const char *dtype, const char *accumulator,
                      struct spec *spec, struct error *error) {
    SCOPED(spec) compat = {0};
    bool ok = apply(&compat, "--dimLengths", values[LENGTHS], error) &&
              apply(&compat, "--reduceDims", values[AXES], error) &&
              apply(&compat, "--reduceOp", values[FUNC], error) &&
              (*values[NAN_RULE] == '0' || apply(&compat, "--nanPropa", NULL, error)) &&
              (*values[INDICES] == '0' || apply(&compat, "--indices", NULL, error)) &&
              compat_spec(&compat, NULL, spec, error) && spec_set(spec, "dtype", dtype, error) &&
              spec_set(spec, "out", dtype, error) && spec_set(spec, "acc", accumulator, error);
    /* With indices the driver does not scale. */
    return ok && (spec_get(spec, "indices") || (spec_set(spec, "alpha", values[ALPHA], error) &&
                                                spec_set(spec, "beta", values[BETA], error)));
}

static const char *accumulator_of(const char *dtype, const char *compute) {
    if (strcmp(dtype, "f64") == 0 || strcmp(compute, "6") == 0)
        return "f64";
    return strcmp(compute, "0") == 0   ? "f16"
           : strcmp(compute, "1") == 0 ? "f32"
           : strcmp(compute, "2") == 0 ? "i32"
                                       : NULL;
}

bool miopen_read(struct reading *reading, char *const *words, size_t count, struct error *error) {
    const char *dtype = count ? dtype_of(words[0]) : NULL, *values[COUNT_OF(flags)];
    if (dtype && !read_flags(words + 1, count - 1, values, error))
        return false;
    const char *accumulator = dtype ? accumulator_of(dtype, values[COMPUTE]) : NULL;
    if (!dtype)
        error_set(error, "MIOpenDriver %.40s, which is not its reduce command",
                  count ? words[0] : "");
    else if (!accumulator)
        error_set(error, "compute type -C %.40s", values[COMPUTE]);
    else if (strcmp(values[FUNC], "8") == 0)
        error_set(error, "-O 8, the product without zeros");
    else {
        SCOPED(spec) spec = {0};
        return make_spec(values, dtype, accumulator, &spec, error) &&
               reading_take_spec(reading, &spec, &(struct draft){.problem.count = 1}, error);
    }
    reading_leave_out(reading, 1, error->text);
    return true;
}
