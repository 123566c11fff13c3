#include "kernel/launch_directive.h"

#include <ctype.h>

#include "kernel/listed_arguments.h"

enum { MOST_LISTED = 32 }; /* which leaves room for a ready kernel's scratch pointers */

/* A name of C++: words joined by ::, and template arguments. */
static bool read_name(struct directive_parser *r, struct launch_rule *rule) {
    scanner_peek(&r->scanner);
    const char *start = r->scanner.at, *at = start;
    while (isalnum((unsigned char)*at) || (*at && strchr("_$:", *at)))
        at++;
    if (at == start || isdigit((unsigned char)*start) || *at == '(')
        return scanner_expected(&r->scanner, "the name of a kernel");
    at += text_starts_with(at, " <");
    if (text_starts_with(at, "<<<"))
        return error_set(r->error, "write grid() and block() in place of <<< >>>");
    for (int angles = 0, brackets = 0; angles || *at == '<'; at++) {
        if (!*at || strchr("\"\\;", *at))
            return error_set(r->error, "the template arguments lack their closing >");
        brackets += (*at == '(') - (*at == ')');
        angles += brackets ? 0 : (*at == '<') - (*at == '>');
    }
    rule->name = xstrndup(start, (size_t)(at - start));
    r->scanner.at = at;
    r->file->head.is_standalone |= strpbrk(rule->name, "<:") != NULL;
    return true;
}

/* Expressions are whole, so they know a float such as KR_EPS only by its bits, KR_EPS_BITS. */
static bool take_float_by_bits(const struct expressions *set, struct scanner *scanner,
                               int *symbol) {
    struct error ignored;
    struct scanner ahead = {scanner->at, &ignored};
    struct word name;
    if (!scanner_word(&ahead, "a name", &name) || expressions_find(set, name.text) >= 0)
        return false;
    SCOPED_PTR char *bits = xasprintf("%s_BITS", name.text);
    *symbol = expressions_find(set, bits);
    scanner->at = *symbol >= 0 ? ahead.at : scanner->at;
    return *symbol >= 0;
}

/* Takes a number with a point or an exponent, or a real constant, if one comes next. */
static bool take_real(struct directive_parser *r, struct argument_rule *argument) {
    struct scanner ahead = r->scanner;
    double factor = scanner_take(&ahead, "-") ? -1 : 1;
    if (scanner_take_word(&ahead, "KR_ALPHA")) {
        argument->scalar = SCALAR_ALPHA;
    } else if (scanner_take_word(&ahead, "KR_BETA")) {
        argument->scalar = SCALAR_BETA;
    } else if (take_float_by_bits(&r->file->expressions, &ahead, &argument->bits)) {
        argument->scalar = SCALAR_BITS;
    } else {
        char *end, after_digits = ahead.at[strspn(ahead.at, "0123456789")];
        factor *= strtod(ahead.at, &end);
        if (end == ahead.at || !after_digits || !strchr(".eE", after_digits))
            return false;
        ahead.at = end + (*end == 'f');
    }
    argument->factor = factor;
    r->scanner = ahead;
    return true;
}

static bool read_divisor(struct directive_parser *r, struct argument_rule *argument) {
    r->takes_sizes = false;
    if (!scanner_take(&r->scanner, "/"))
        return true;
    /* As one operand, so that 1.0 / M * 2 is not taken for 1.0 / (M * 2). */
    size_t first = r->file->expressions.nodes.count;
    argument->divisor = expression_parse_operand(&r->file->expressions, &r->scanner);
    return argument->divisor && (!expressions_use_sizes(&r->file->expressions, first) ||
                                 error_set(r->error, "a real number cannot depend on sizes"));
}

/* After the name of the type. */
static bool read_cast(struct directive_parser *r, struct argument_rule *argument) {
    if (!scanner_expect(&r->scanner, "("))
        return false;
    bool ok = take_real(r, argument) ? read_divisor(r, argument)
                                     : directive_read_expression(r, &argument->value);
    if (ok && argument->value && r->statement.uses_sizes)
        return error_set(r->error, "a real number cannot depend on sizes");
    return ok && scanner_expect(&r->scanner, ")");
}

static bool take_pointer(struct directive_parser *r, const struct strings *pointers,
                         struct argument_rule *argument) {
    for (size_t i = 0; i < pointers->count; i++)
        if (scanner_take_word(&r->scanner, pointers->items[i])) {
            TEXT_COPY(argument->pointer.text, pointers->items[i]);
            return true;
        }
    return false;
}

static bool take_map(struct directive_parser *r, struct argument_rule *argument) {
    for (int i = 0; i < r->file->map_count; i++)
        if (scanner_take_word(&r->scanner, r->file->maps[i].name.text)) {
            argument->map = i;
            return true;
        }
    return false;
}

/* Most mistakes here are the kernel's own names for its parameters. */
static bool read_integer(struct directive_parser *r, const struct strings *pointers,
                         struct argument_rule *argument) {
    SCOPED(strbuf) known = {0};
    if (directive_read_expression(r, &argument->value))
        return true;
    for (size_t i = 0; i < pointers->count; i++)
        strbuf_printf(&known, "%s%s", i ? ", " : "", pointers->items[i]);
    return text_starts_with(r->error->text, "unknown name") &&
           error_set(r->error, "%s; args() takes expressions, and the pointers %s", r->error->text,
                     strbuf_text(&known));
}

static bool read_argument(struct directive_parser *r, struct argument_rule *argument) {
    SCOPED(strings) pointers = directive_operand_names(r);
    strings_add(&pointers, POINTER_COUNTERS);
    strings_add(&pointers, POINTER_NULL);
    r->takes_sizes = true;
    argument->kind = ARGUMENT_POINTER;
    if (take_pointer(r, &pointers, argument))
        return !scanner_take(&r->scanner, "+") || directive_read_expression(r, &argument->value);
    argument->kind = ARGUMENT_MAP;
    if (take_map(r, argument))
        return true;
    for (argument->kind = ARGUMENT_HALF; argument->kind <= ARGUMENT_DOUBLE; argument->kind++)
        if (scanner_take_word(&r->scanner, argument_types[argument->kind].name))
            return read_cast(r, argument);
    argument->kind = ARGUMENT_FLOAT;
    if (take_real(r, argument))
        return read_divisor(r, argument);
    argument->kind = ARGUMENT_INTEGER;
    return read_integer(r, &pointers, argument);
}

static bool read_arguments(struct directive_parser *r, struct launch_rule *rule) {
    if (rule->lists_arguments)
        return error_set(r->error, "args() is given twice");
    rule->lists_arguments = r->file->head.is_standalone = true;
    if (!scanner_expect(&r->scanner, "("))
        return false;
    for (bool more = scanner_peek(&r->scanner) != ')'; more;
         more = scanner_take(&r->scanner, ",")) {
        struct argument_rule argument = {.factor = 1};
        scanner_peek(&r->scanner);
        const char *start = r->scanner.at;
        if (rule->arguments.count == MOST_LISTED)
            return error_set(r->error, "a launch may list at most %d arguments", MOST_LISTED);
        if (!read_argument(r, &argument))
            return false;
        argument.text = xstrndup(start, (size_t)(r->scanner.at - start));
        VEC_PUSH(&rule->arguments, argument);
    }
    return scanner_expect(&r->scanner, ")");
}

static bool read_clause(struct directive_parser *r, struct launch_rule *rule) {
    if (scanner_take_word(&r->scanner, "args"))
        return read_arguments(r, rule);
    if (scanner_take_word(&r->scanner, "else")) {
        rule->is_else = true;
        return (rule > r->file->launches.items && rule[-1].condition) ||
               error_set(r->error, "else must follow a launch that has an if()");
    }
    const struct clause clauses[] = {
        {"grid", rule->grid, 3, true}, {"block", rule->block, 3},      {"shared", &rule->shared, 1},
        {"cluster", rule->cluster, 3}, {"overlap", &rule->overlap, 1}, {"if", &rule->condition, 1},
    };
    return directive_read_clause(r, clauses, COUNT_OF(clauses),
                                 "grid, block, args, shared, cluster, overlap, if or else");
}

/* A clause that the kernel's binary, or its metadata, makes needless. */
static bool imply(struct directive_parser *r, int *expression, int64_t value) {
    char text[24];
    TEXT_FORMAT(text, "%lld", (long long)value);
    if (!*expression && value)
        *expression = expression_parse(&r->file->expressions, &(struct scanner){text, r->error});
    return *expression || !value;
}

static bool complete_from_binary(struct directive_parser *r, struct launch_rule *rule) {
    const struct ready_binary *binary = &r->file->binary;
    const struct ready_kernel *kernel = ready_binary_find(binary, rule->name, r->error);
    if (!kernel)
        return error_set(r->error, "%s %s", r->file->code_path, r->error->text);
    free(rule->name);
    rule->name = xstrdup(kernel->name);
    memcpy(rule->required_block, kernel->block, sizeof kernel->block);
    if (binary->needs_shared && !binary->has_metadata && !rule->shared)
        return error_set(r->error,
                         "%s has dynamic shared memory, so the launch needs shared(BYTES); or keep "
                         "Triton's %s.json beside it",
                         rule->name, r->file->name);
    bool ok = imply(r, &rule->shared, binary->shared_bytes);
    for (int i = rule->block[0] ? 3 : 0; ok && i < 3; i++)
        ok = imply(r, &rule->block[i], kernel->block[i]);
    return ok;
}

bool launch_directive_read(struct directive_parser *r) {
    VEC_PUSH(&r->file->launches, (struct launch_rule){.line = r->statement.line});
    struct launch_rule *rule = &r->file->launches.items[r->file->launches.count - 1];
    if (!read_name(r, rule))
        return false;
    while (scanner_peek(&r->scanner))
        if (!read_clause(r, rule))
            return false;
    if (r->file->binary.arch && !complete_from_binary(r, rule))
        return false;
    return (rule->grid[0] && rule->block[0]) ||
           error_set(r->error, "a launch needs grid() and block()");
}

void launch_rule_free(struct launch_rule *rule) {
    for (size_t i = 0; i < rule->arguments.count; i++)
        free(rule->arguments.items[i].text);
    VEC_FREE(&rule->arguments);
    free(rule->name);
}
