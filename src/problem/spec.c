#include "problem/spec.h"

#include <ctype.h>

#include "problem/sweep.h"

static const char *read_word(const char *at, struct strbuf *word, struct error *error) {
    bool quoted = false;
    for (; *at && (quoted || !isspace((unsigned char)*at)); at++) {
        if (*at == '"') {
            quoted = !quoted;
            continue;
        }
        if (quoted && *at == '\\' && at[1])
            at++;
        strbuf_add_char(word, *at);
    }
    if (!quoted)
        return at;
    error_set(error, "a quote is never closed in \"%.60s\"", strbuf_text(word));
    return NULL;
}

bool spec_split_words(const char *line, struct strings *words, const char **comment,
                      struct error *error) {
    for (;;) {
        while (isspace((unsigned char)*line))
            line++;
        if (!*line || *line == '#')
            break;
        SCOPED(strbuf) word = {0};
        line = read_word(line, &word, error);
        if (!line)
            return false;
        VEC_PUSH(words, strbuf_take(&word));
    }
    if (comment)
        *comment = line;
    return true;
}

static bool add_word(struct spec *spec, const char *word, struct error *error) {
    const char *equals = strchr(word, '=');
    if (!equals || equals == word)
        return error_set(error, "\"%.60s\" is not key=value (no spaces around = or after a comma)",
                         word);
    SCOPED_PTR char *key = xstrndup(word, (size_t)(equals - word));
    return spec_get(spec, key) ? error_in_field(error, key, "is given twice")
                               : spec_set(spec, key, equals + 1, error);
}

/* The number of the word that picks a definition, or 0. */
static size_t find_definition_word(const struct strings *words) {
    for (size_t i = 1; i < words->count; i++)
        if (text_starts_with(words->items[i], DEFINITION_KEY "="))
            return i;
    return 0;
}

bool spec_from_words(const struct strings *words, struct spec *spec, struct error *error) {
    size_t picking = find_definition_word(words);
    *spec = (struct spec){0};
    if (picking)
        spec->operation =
            operation_find_defined(words->items[0], strchr(words->items[picking], '=') + 1, error);
    else if (words->count)
        spec->operation = operation_find(words->items[0], error);
    else
        error_set(error, "no problem given; try \"%s\"", operations[0]->example);
    bool ok = spec->operation != NULL;
    for (size_t i = 1; ok && i < words->count; i++)
        ok = i == picking || add_word(spec, words->items[i], error);
    return ok;
}

bool spec_parse(const char *line, struct spec *spec, struct error *error) {
    SCOPED(strings) words = {0};
    *spec = (struct spec){0};
    return spec_split_words(line, &words, NULL, error) && spec_from_words(&words, spec, error);
}

const char *spec_get(const struct spec *spec, const char *key) {
    struct error ignored;
    const struct field *field = field_find(spec->operation->fields, key, &ignored);
    return field ? spec->values[field - spec->operation->fields] : NULL;
}

bool spec_set(struct spec *spec, const char *key, const char *value, struct error *error) {
    const struct field *field = field_find(spec->operation->fields, key, error);
    if (!field)
        return false;
    char **slot = &spec->values[field - spec->operation->fields];
    char *copy = xstrdup_or_null(value);
    free(*slot);
    *slot = copy;
    return true;
}

struct spec spec_copy(const struct spec *spec) {
    struct spec copy = {.operation = spec->operation};
    for (size_t i = 0; i < MAX_FIELDS; i++)
        copy.values[i] = xstrdup_or_null(spec->values[i]);
    return copy;
}

void spec_free(struct spec *spec) {
    for (size_t i = 0; i < MAX_FIELDS; i++)
        free(spec->values[i]);
    *spec = (struct spec){0};
}

static bool check_sizes(const struct problem *problem, struct error *error) {
    struct tensor tensors[MAX_TENSORS];
    problem_tensors(problem, DATA_RANDOM, tensors);
    for (size_t i = 0; i < MAX_TENSORS; i++)
        if (tensors[i].role != TENSOR_ABSENT && layout_span(&tensors[i].layout) > MAX_ELEMENTS)
            return error_set(
                error, "the sizes and strides overflow: tensor %s spans more than 2^46 elements",
                tensors[i].name);
    return true;
}

/* Builds combination number `index` of the fields' values. */
static bool build(const struct operation *operation, const struct strings *values,
                  size_t field_count, size_t index, struct problem *problem, struct error *error) {
    memset(problem, 0, sizeof *problem);
    problem->operation = operation;
    for (size_t i = field_count; i-- > 0; index /= values[i].count)
        if (!field_parse(&operation->fields[i], values[i].items[index % values[i].count], problem,
                         error))
            return false;
    return operation->complete(problem, error) && check_sizes(problem, error);
}

/* Whether the combination is one that its sweep has made already, with the first value of a quiet
 * field that does not apply to it. Other repeats are kept, and count as further calls. */
static bool repeats_earlier(const struct problem *problem, const struct strings *values,
                            size_t field_count, size_t index) {
    const struct operation *operation = problem->operation;
    for (size_t i = field_count, place = 1; i-- > 0; place *= values[i].count) {
        size_t digit = index / place % values[i].count;
        struct problem first;
        struct error ignored;
        if (digit && operation->fields[i].is_quiet &&
            build(operation, values, field_count, index - digit * place, &first, &ignored) &&
            memcmp(first.parameters, problem->parameters, sizeof first.parameters) == 0)
            return true;
    }
    return false;
}

bool spec_expand(const struct spec *spec, size_t limit, struct problems *problems,
                 struct error *error) {
    struct strings values[MAX_FIELDS] = {{0}};
    const struct field *fields = spec->operation->fields;
    size_t field_count = 0, total = 1, start = problems->count;
    bool ok = true;
    for (; ok && fields[field_count].key; field_count++) {
        const struct field *field = &fields[field_count];
        const char *text = spec->values[field_count] ? spec->values[field_count] : field->fallback;
        if (!text)
            ok = error_in_field(error, field->key, "is missing (%s)", field->help);
        else
            ok = sweep_expand(field, text, limit, &values[field_count], error);
        total *= values[field_count].count;
        if (ok && total > limit)
            ok = sweep_refuse(field, limit, error);
    }
    for (size_t index = 0; ok && index < total; index++) {
        struct problem problem;
        ok = build(spec->operation, values, field_count, index, &problem, error);
        if (ok && !repeats_earlier(&problem, values, field_count, index))
            VEC_PUSH(problems, problem);
    }
    if (!ok)
        problems->count = start;
    for (size_t i = 0; i < field_count; i++)
        strings_free(&values[i]);
    return ok;
}

double spec_size(const struct spec *spec, size_t limit) {
    double size = 1;
    for (size_t i = 0; spec->operation->fields[i].key; i++) {
        if (!spec->values[i])
            continue;
        SCOPED(strings) values = {0};
        struct error ignored;
        if (!sweep_expand(&spec->operation->fields[i], spec->values[i], limit, &values, &ignored))
            size = 0;
        size *= (double)values.count;
    }
    return size;
}

char *spec_text(const struct spec *spec) {
    struct strbuf line = {0};
    strbuf_add(&line, spec->operation->name);
    for (size_t i = 0; spec->operation->fields[i].key; i++)
        if (spec->values[i])
            field_add_word(&line, spec->operation->fields[i].key, spec->values[i]);
    operation_add_definition(spec->operation, false, &line);
    return strbuf_take(&line);
}

static bool expand_one(const struct spec *spec, struct problem *problem, struct error *error) {
    SCOPED_VEC(problems) found = {0};
    bool ok = spec_expand(spec, 1, &found, error);
    if (found.count)
        *problem = found.items[0];
    return ok;
}

bool problem_parse(const char *line, struct problem *problem, struct error *error) {
    SCOPED(spec) spec = {0};
    return spec_parse(line, &spec, error) && expand_one(&spec, problem, error);
}

/* A declared operation's is that of its defaults, and its name may stand for another definition. */
bool problem_example(const struct operation *operation, struct problem *problem,
                     struct error *error) {
    return operation->declaration ? expand_one(&(struct spec){operation}, problem, error)
                                  : problem_parse(operation->example, problem, error);
}
