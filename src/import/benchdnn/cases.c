#include "import/benchdnn/cases.h"

#include <ctype.h>

#include "base/integer.h"
#include "operations/prelu/prelu.h"
#include "operations/reduce/reduce.h"

enum { MAX_CASES = 4 * MAX_SWEEP, MAX_PATTERN_BYTES = 1000, MAX_PATTERN_REPEATS = 10 };

static const struct benchdnn_driver {
    const char *name, *own_options;
    const struct operation *operation;
    bool (*convert)(struct benchdnn_case *c, struct draft *draft, struct error *error);
} drivers[] = {
    {"reduction", "alg p eps ddt", &reduce_operation, benchdnn_reduction},
    {"matmul", "dt wtag bia-dt bia-mask strides", &gemm_operation, benchdnn_matmul},
    {"prelu", "dir", &prelu_operation, benchdnn_prelu},
};

/* These say how benchdnn runs a problem, not what it computes. */
static const char run_options[] =
    "skip-impl impl global-impl global-skip-impl mode mode-modifier engine allow-enum-tags-only "
    "runtime-dims-masks attr-scratchpad attr-deterministic cold-cache max-ms-per-prb "
    "fix-times-per-prb repeats-per-prb perf-template verbose canonical mem-check memory-kind "
    "stream-kind num-streams cpu-isa-hints fast-ref fast-ref-gpu attr-same-pd-check ctx-init "
    "ctx-exe "
    "summary check-ref-impl execution-mode start";

static void drop_match(struct benchdnn_options *options) {
    if (options->has_match)
        regfree(&options->match);
    options->has_match = false;
}

/* The C library's matcher takes exponential time over counts, back-references and nested repeats.
 */
static bool is_simple_pattern(const char *pattern) {
    size_t repeats = 0;
    for (const char *at = pattern; *at; at++) {
        if (*at == '{' || (*at == '\\' && isalnum((unsigned char)at[1])))
            return false;
        repeats += strchr("*+?^$", *at) && (at == pattern || at[-1] != '.');
    }
    return repeats <= MAX_PATTERN_REPEATS && strlen(pattern) <= MAX_PATTERN_BYTES;
}

static bool set_match(struct benchdnn_options *options, const char *pattern, struct error *error) {
    drop_match(options);
    if (!is_simple_pattern(pattern))
        return error_set(
            error, "--match: the limits are %d bytes and %d of * + ? ^ $, without {n}, \\1 or \\d",
            MAX_PATTERN_BYTES, MAX_PATTERN_REPEATS);
    options->has_match = regcomp(&options->match, pattern, REG_EXTENDED | REG_NOSUB) == 0;
    return options->has_match ||
           error_set(error, "--match: \"%.60s\" is not a regular expression", pattern);
}

static struct benchdnn_list *find_list(const struct benchdnn_options *options, const char *name) {
    for (size_t i = 0; i < options->lists.count; i++)
        if (strcmp(options->lists.items[i].name, name) == 0)
            return &options->lists.items[i];
    return NULL;
}

bool benchdnn_set_option(struct benchdnn_options *options, const char *name, const char *value,
                         struct error *error) {
    if (strcmp(name, "match") == 0)
        return set_match(options, value, error);
    if (text_list_has(run_options, name))
        return true;
    struct benchdnn_list *list = find_list(options, name);
    if (!list && options->lists.count == BENCHDNN_MAX_OPTIONS)
        return error_set(error, "more than the limit of %d options at once", BENCHDNN_MAX_OPTIONS);
    if (!list) {
        VEC_PUSH(&options->lists, (struct benchdnn_list){xstrdup(name)});
        list = &options->lists.items[options->lists.count - 1];
    }
    strings_free(&list->values);
    text_split(value, ',', &list->values);
    return true;
}

void benchdnn_reset(struct benchdnn_options *options) {
    for (size_t i = 0; i < options->lists.count; i++) {
        free(options->lists.items[i].name);
        strings_free(&options->lists.items[i].values);
    }
    VEC_FREE(&options->lists);
    drop_match(options);
}

static const char *scan_dims(const char *at, struct dims *dims) {
    for (*dims = (struct dims){0}; at && dims->rank < BENCHDNN_MAX_RANK; at++) {
        at = size_scan(at, &dims->size[dims->rank++]);
        if (!at || tolower((unsigned char)*at) != 'x')
            return at;
    }
    return NULL;
}

/* Returns the name, which may be empty and still has its quotes; NULL if this is no problem. */
static const char *scan_problem(const char *word, struct benchdnn_case *c) {
    struct dims result; /* matmul may spell it out */
    const char *at = scan_dims(word, &c->first);
    at = at && *at == ':' ? scan_dims(at + 1, &c->second) : NULL;
    if (at && *at == ':')
        at = scan_dims(at + 1, &result);
    if (!at || !*at)
        return at;
    at += *at == '_';
    return *at == 'n' ? at + 1 : NULL;
}

bool benchdnn_is_problem(const char *word) {
    struct benchdnn_case c;
    return scan_problem(word, &c) != NULL;
}

/* A name may end in *COUNT. */
static void read_name(const char *quoted, struct draft *draft) {
    SCOPED_PTR char *name = xstrdup(quoted + (*quoted == '"'));
    char *end = name + strlen(name);
    if (end > name && end[-1] == '"')
        end[-1] = '\0';
    char *star = strrchr(name, '*');
    int64_t count;
    if (star && size_parse(star + 1, &count) && count > 0) {
        draft->problem.count = count;
        *star = '\0';
    }
    draft_name(draft, name);
}

static const struct benchdnn_driver *driver_named(const char *name) {
    for (size_t i = 0; i < COUNT_OF(drivers); i++)
        if (strcmp(drivers[i].name, name) == 0)
            return &drivers[i];
    return NULL;
}

/* From the file's folder, or else from its name, as in test_matmul_ci. */
static const struct benchdnn_driver *driver_of_path(const char *file) {
    SCOPED_PTR char *path = realpath(file, NULL);
    char *name = path ? strrchr(path, '/') : NULL;
    const struct benchdnn_driver *found = NULL;
    if (name) {
        *name++ = '\0';
        found = driver_named(strrchr(path, '/') ? strrchr(path, '/') + 1 : "");
    }
    for (size_t i = 0; name && !found && i < COUNT_OF(drivers); i++)
        found = strstr(name, drivers[i].name) ? &drivers[i] : NULL;
    return found;
}

static const struct benchdnn_driver *driver_of_options(const struct benchdnn_options *options) {
    for (size_t i = 0; i < COUNT_OF(drivers); i++)
        for (size_t j = 0; j < options->lists.count; j++)
            if (text_list_has(drivers[i].own_options, options->lists.items[j].name))
                return &drivers[i];
    /* Only prelu gives two types or layouts in one value. */
    for (size_t i = 0; i < options->lists.count; i++) {
        const struct benchdnn_list *list = &options->lists.items[i];
        if (text_list_has("sdt stag", list->name) && strchr(list->values.items[0], ':'))
            return driver_named("prelu");
    }
    return NULL;
}

static bool check_shapes(const struct benchdnn_case *c, struct error *error) {
    for (int axis = 0; axis < c->first.rank && c->first.rank == c->second.rank; axis++)
        if (!c->first.size[axis] || !c->second.size[axis])
            return error_set(error, "an empty tensor, with a size of 0");
    return c->first.rank == c->second.rank || error_set(error, "shapes that do not agree");
}

static bool check_all_used(const struct benchdnn_case *c, struct error *error) {
    for (size_t i = 0; i < c->setting_count; i++)
        if (!c->settings[i].used && *c->settings[i].value)
            return error_set(error, "the option --%.40s", c->settings[i].name);
    return true;
}

static void read_cases(struct reading *reading, const struct benchdnn_options *options,
                       const struct benchdnn_driver *driver, struct benchdnn_case *c,
                       const struct draft *blank, size_t count) {
    c->setting_count = options->lists.count;
    for (size_t number = 0; number < count; number++) {
        for (size_t i = options->lists.count, rest = number; i-- > 0;) {
            const struct benchdnn_list *list = &options->lists.items[i];
            c->settings[i] = (struct benchdnn_setting){
                list->name, list->values.items[rest % list->values.count]};
            rest /= list->values.count;
        }
        struct draft draft = *blank;
        struct error why;
        if (!check_shapes(c, &why) || !driver->convert(c, &draft, &why) ||
            !check_all_used(c, &why) || !reading_take(reading, &draft, &why))
            reading_leave_out(reading, blank->problem.count, why.text);
    }
}

bool benchdnn_read_problem(struct reading *reading, const struct benchdnn_options *options,
                           const char *driver_name, const char *word, size_t *cases,
                           struct error *error) {
    if (driver_name && !driver_named(driver_name)) {
        error_set(error, "a problem of benchdnn's %.40s driver", driver_name);
        reading_leave_out(reading, 1, error->text);
        return true;
    }
    struct benchdnn_case c;
    const char *name = scan_problem(word, &c);
    if (!name)
        return error_set(error,
                         "\"%.60s\" is neither an option nor a problem of matmul, reduction "
                         "or prelu, such as 8x64:1x64",
                         word);
    const struct benchdnn_driver *driver =
        driver_name ? driver_named(driver_name) : driver_of_options(options);
    if (!driver && !(driver = driver_of_path(reading->file)))
        return error_set(error,
                         "neither the options nor the folder tell which driver this is for; add "
                         "--from benchdnn-matmul, benchdnn-reduction or benchdnn-prelu");
    if (options->has_match && regexec(&options->match, word, 0, NULL, 0) != 0)
        return true;
    int64_t count = 1;
    for (size_t i = 0; i < options->lists.count; i++)
        count = saturating_mul(count, (int64_t)options->lists.items[i].values.count);
    if (count > MAX_SWEEP || (*cases += (size_t)count) > MAX_CASES)
        return error_set(
            error, "the lists make more than the limit of %d cases of a problem, or %d in all",
            MAX_SWEEP, MAX_CASES);
    struct draft blank = {tally_blank(driver->operation)};
    read_name(name, &blank);
    read_cases(reading, options, driver, &c, &blank, (size_t)count);
    return tally_check_limit(&reading->tally, error);
}
