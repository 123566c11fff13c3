#include "kernel/declared/reader.h"

#include <ctype.h>
#include <float.h>
#include <inttypes.h>

#include "base/random.h"
#include "kernel/constants.h"
#include "kernel/declared/descriptor.h"
#include "kernel/declared/tensor_directive.h"
#include "kernel/directive_lines.h"
#include "problem/spec.h"

enum { DEFINITION_BITS = 48, MAX_CHECKS = 64 };

/* Takes a text in double quotes, if one comes next. */
static bool read_quoted(struct declaration_parser *p, const char **text) {
    if (!scanner_take(&p->scanner, "\""))
        return true;
    size_t length = strcspn(p->scanner.at, "\"");
    *text = declaration_keep(p->declaration, xstrndup(p->scanner.at, length));
    p->scanner.at += length;
    return scanner_expect(&p->scanner, "\"");
}

static void add_symbol(struct declaration *d, const char *name, struct declared_symbol meaning) {
    struct symbol symbol = {0};
    TEXT_COPY(symbol.name.text, name);
    d->symbols[d->expressions.symbols.count] = meaning;
    VEC_PUSH(&d->expressions.symbols, symbol);
}

static bool read_operation(struct declaration_parser *p) {
    struct operation *operation = &p->declaration->operation;
    if (operation->name)
        return error_set(p->error, "a file declares only one operation");
    if (!declaration_read_name(p, "the name of the operation", &operation->name))
        return false;
    if (!strcmp(operation->name, "kernel"))
        return error_set(p->error, "kernel is a word of profiles; choose another name");
    if (!p->is_saved && operation_built_in(operation->name))
        return error_set(p->error,
                         "%s is a built-in operation; choose another name, or write //kr op %s to "
                         "compete on that one",
                         operation->name, operation->name);
    for (int dtype = 0; dtype < DTYPE_COUNT; dtype++)
        add_symbol(p->declaration, dtype_name(dtype), (struct declared_symbol){.number = dtype});
    operation->summary = "an operation of your own";
    return read_quoted(p, &operation->summary);
}

/* Reads "NAME =", and adds the field. */
static struct field *begin_field(struct declaration_parser *p, enum field_kind kind,
                                 const char *help) {
    struct declaration *d = p->declaration;
    const char *key;
    if (d->field_count == MAX_DECLARED_FIELDS) {
        error_set(p->error, "an operation may have at most %d fields", MAX_DECLARED_FIELDS);
        return NULL;
    }
    if (!declaration_read_new_name(p, &key) || !scanner_expect(&p->scanner, "="))
        return NULL;
    if (kind != FIELD_REAL && text_list_has("alpha beta", key)) {
        error_set(p->error, "only a real can be called %s", key);
        return NULL;
    }
    struct field *field = &d->fields[d->field_count];
    size_t offset = PARAMETER_AT(struct declared_values, fields) +
                    (size_t)d->field_count++ * sizeof((struct declared_values){0}.fields[0]);
    *field = (struct field){key, kind, offset, .help = help, .main = true};
    if (kind != FIELD_REAL)
        add_symbol(d, key, (struct declared_symbol){field});
    return field;
}

static bool read_default(struct declaration_parser *p, struct field *field) {
    struct problem scratch;
    scanner_peek(&p->scanner);
    size_t length = strcspn(p->scanner.at, " \"");
    const char *text = declaration_keep(p->declaration, xstrndup(p->scanner.at, length));
    p->scanner.at += length;
    if (!field_parse(field, text, &scratch, p->error))
        return false;
    field->fallback = text;
    return read_quoted(p, &field->help);
}

static int count_sizes(const struct declaration *d) {
    int count = 0;
    for (int i = 0; i < d->field_count; i++)
        count += d->fields[i].extent;
    return count;
}

static bool read_size(struct declaration_parser *p) {
    int before = count_sizes(p->declaration);
    if (before == MAX_RANK)
        return error_set(p->error, "an operation may have at most %d sizes", MAX_RANK);
    struct field *field = begin_field(p, FIELD_INTEGER, "a size");
    if (!field)
        return false;
    field->least = 1;
    field->extent = true;
    field->counts_inputs = !before;
    return read_default(p, field);
}

static bool read_real(struct declaration_parser *p) {
    struct field *field = begin_field(p, FIELD_REAL, "a real number");
    if (!field)
        return false;
    field->most = (double)FLT_MAX;
    field->least = -field->most;
    return read_default(p, field);
}

/* Fields may share a value's name if it has the same place in both, as no and yes do. */
static bool name_choice(struct declaration_parser *p, const struct choice *choice) {
    struct declaration *d = p->declaration;
    int symbol = expressions_find(&d->expressions, choice->name);
    if (symbol >= DTYPE_COUNT && !d->symbols[symbol].field &&
        d->symbols[symbol].number == choice->value)
        return true;
    if (!declaration_check_new_name(p, choice->name))
        return false;
    add_symbol(d, choice->name, (struct declared_symbol){.number = choice->value});
    return true;
}

static bool find_type(struct declaration_parser *p, struct choice *choice) {
    struct suggestion nearest = {choice->name, .hint = "; the types are", .lists = true};
    for (choice->value = 0; choice->value < DTYPE_COUNT; choice->value++) {
        if (!strcmp(dtype_name(choice->value), choice->name))
            return true;
        suggestion_offer(&nearest, dtype_name(choice->value));
    }
    return error_set(p->error, "unknown type %s%s", choice->name, nearest.hint);
}

static bool read_choices(struct declaration_parser *p, bool is_type) {
    struct declaration *d = p->declaration;
    struct field *field = begin_field(p, FIELD_CHOICE, is_type ? "a type" : "a choice");
    if (!field)
        return false;
    struct choice *choices = d->choices[field - d->fields];
    int count = 0;
    d->is_type[field - d->fields] = is_type;
    field->choices = choices;
    do {
        struct choice choice = {.value = count};
        if (count == MAX_DECLARED_CHOICES)
            return error_set(p->error, "a field may have at most %d values", MAX_DECLARED_CHOICES);
        if (!declaration_read_name(p, is_type ? "a type" : "a word", &choice.name))
            return false;
        for (int i = 0; i < count; i++)
            if (!strcmp(choices[i].name, choice.name))
                return error_set(p->error, "%s is listed twice", choice.name);
        if (!(is_type ? find_type(p, &choice) : name_choice(p, &choice)))
            return false;
        choices[count++] = choice;
    } while (scanner_take(&p->scanner, ","));
    field->fallback = choices->name;
    return read_quoted(p, &field->help);
}

static bool read_type(struct declaration_parser *p) {
    return read_choices(p, true);
}

static bool read_choice(struct declaration_parser *p) {
    return read_choices(p, false);
}

static bool read_valid(struct declaration_parser *p) {
    struct declared_check check = {0};
    if (p->declaration->checks.count == MAX_CHECKS)
        return error_set(p->error, "an operation may have at most %d valid lines", MAX_CHECKS);
    scanner_peek(&p->scanner);
    const char *start = p->scanner.at;
    if (!declaration_read_expression(p, &check.expression))
        return false;
    check.reason = declaration_keep(p->declaration,
                                    xasprintf("needs %.*s", (int)(p->scanner.at - start), start));
    bool ok = read_quoted(p, &check.reason);
    VEC_PUSH(&p->declaration->checks, check);
    return ok;
}

static bool read_flops(struct declaration_parser *p) {
    return p->declaration->flops ? error_set(p->error, "flops is given twice")
                                 : declaration_read_expression(p, &p->declaration->flops);
}

static const struct declaring_directive {
    const char *name;
    bool (*read)(struct declaration_parser *p);
} directives[] = {
    {OPERATION_DIRECTIVE, read_operation},
    {"size", read_size},
    {"type", read_type},
    {"choice", read_choice},
    {"real", read_real},
    {"valid", read_valid},
    {"input", tensor_directive_read_input},
    {"output", tensor_directive_read_output},
    {"flops", read_flops},
};

const char *declaration_directive_name(size_t index) {
    return index < COUNT_OF(directives) ? directives[index].name : NULL;
}

static const struct declaring_directive *take_directive(struct scanner *scanner) {
    for (size_t i = 0; i < COUNT_OF(directives); i++)
        if (scanner_take_word(scanner, directives[i].name))
            return &directives[i];
    return NULL;
}

bool declaration_has_directive(const char *words) {
    return take_directive(&(struct scanner){words, NULL}) != NULL;
}

/* Two names may lead to one macro, as the size x_bytes and the tensor x do. */
static bool check_macros(const struct declaration *d, struct error *error) {
    struct constants all =
        constants_of(&(struct problem){&d->operation}, &(struct kernel_target){0});
    SCOPED(strings) names = {0};
    for (size_t i = 0; i < all.integers.count; i++)
        strings_add(&names, all.integers.items[i].name.text);
    VEC_FREE(&all.integers);
    for (int i = 0; i < d->field_count; i++)
        if (d->fields[i].kind == FIELD_REAL)
            VEC_PUSH(&names, xasprintf("KR_%s", word_upper_case(d->fields[i].key).text));
    for (size_t i = 0; i < names.count; i++)
        if (strings_contain(&(struct strings){names.items, i}, names.items[i]))
            return error_set(error, "the macro %s would have two meanings; choose another name",
                             names.items[i]);
    return true;
}

static bool read_directive(struct declaration_parser *p) {
    if (!text_is_printable(p->scanner.at))
        return error_set(p->error, "a directive must be printable UTF-8 text");
    const struct declaring_directive *directive = take_directive(&p->scanner);
    if (!p->declaration->operation.name && directive->read != read_operation)
        return error_set(p->error, "the first directive must be " OPERATION_DIRECTIVE);
    return directive->read(p) &&
           (!scanner_peek(&p->scanner) || scanner_expected(&p->scanner, "the end of the line")) &&
           check_macros(p->declaration, p->error);
}

static bool check_whole(struct declaration *d, struct error *error) {
    struct problem example;
    const char *missing = !d->operation.name                          ? OPERATION_DIRECTIVE
                          : !count_sizes(d)                           ? "size"
                          : !tensor_directive_count(d, TENSOR_INPUT)  ? "input"
                          : !tensor_directive_count(d, TENSOR_OUTPUT) ? "output"
                                                                      : NULL;
    if (missing)
        return error_set(error, "has no //kr %s line; see kernrank-operation(7)", missing);
    descriptor_finish(d);
    return problem_example(&d->operation, &example, error) ||
           error_prefix(error, "with the fields' defaults");
}

/* Adds the directives that it reads to `text`. */
static bool read_all(struct declaration_parser *p, const char *path, const char *source,
                     struct strbuf *text) {
    int first_line = 0;
    for (struct directive_lines lines = {source, 1}; *lines.at;) {
        int line = lines.number;
        SCOPED_PTR char *words = directive_lines_take(&lines);
        if (!words || !declaration_has_directive(words))
            continue;
        first_line = first_line ? first_line : line;
        p->scanner = (struct scanner){words, p->error};
        if (!read_directive(p))
            return error_prefix(p->error, "%s:%d", path, line);
        size_t length = strlen(words); /* a blank is left where an empty line continued it */
        strbuf_printf(text, "//kr %.*s\n", (int)(length - (words[length - 1] == ' ')), words);
    }
    return check_whole(p->declaration, p->error) ||
           error_prefix(p->error, "%s:%d", path, first_line ? first_line : 1);
}

static const struct operation *make(const char *path, const char *source, uint64_t code_digest,
                                    bool is_saved, struct error *error) {
    struct declaration *d = descriptor_new();
    struct declaration_parser parser = {d, .error = error, .is_saved = is_saved};
    SCOPED(strbuf) text = {0};
    const struct operation *operation = NULL;
    strbuf_printf(&text, "%016" PRIx64 "\n", code_digest);
    if (read_all(&parser, path, source, &text)) {
        d->operation.declaration = declaration_keep(d, strbuf_take(&text));
        TEXT_FORMAT(d->operation.definition, "%0*" PRIx64, DEFINITION_BITS / 4,
                    hash_text(0, d->operation.declaration) >> (64 - DEFINITION_BITS));
        operation = operation_register(&d->operation);
    }
    if (operation != &d->operation)
        descriptor_free(d);
    return operation;
}

const struct operation *declaration_read(const char *path, const char *source, uint64_t code_digest,
                                         struct error *error) {
    return make(path, source, code_digest, false, error);
}

/* A results file repeats the text for each problem, and a later release may build in the name. */
const struct operation *declaration_restore(const char *text, struct error *error) {
    const struct operation *known = operation_declared_as(text);
    return known ? known : make("declaration", text, strtoull(text, NULL, 16), true, error);
}

bool declaration_writes(const struct operation *operation, int slot) {
    return declaration_of(operation)->tensors[slot].role == TENSOR_OUTPUT;
}
