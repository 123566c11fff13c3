#include "kernel/declared/tensor_directive.h"

#define MOST_TOLERANCE 0.25

int tensor_directive_count(const struct declaration *declaration, enum tensor_role role) {
    int count = 0;
    for (int i = 0; i < declaration->tensor_count; i++)
        count += declaration->tensors[i].role == role;
    return count;
}

/* Reads "(E)", or up to `most` expressions with commas between them. */
static bool read_expressions(struct declaration_parser *p, int *expressions, int most) {
    int count = 0;
    if (!scanner_expect(&p->scanner, "("))
        return false;
    do {
        if (!declaration_read_expression(p, &expressions[count++]))
            return false;
    } while (count < most && scanner_take(&p->scanner, ","));
    return scanner_expect(&p->scanner, ")");
}

/* Takes a real number if `end` follows it. */
static bool take_real(struct scanner *scanner, const char *end, double *real) {
    char *after;
    *real = strtod(scanner->at, &after);
    struct scanner ahead = {after, scanner->error};
    if (after == scanner->at || !isfinite(*real) || !scanner_take(&ahead, end))
        return false;
    *scanner = ahead;
    return true;
}

/* Reads a real number or an expression, and `end`. */
static bool read_number(struct declaration_parser *p, const char *end,
                        struct declared_number *number) {
    return take_real(&p->scanner, end, &number->real) ||
           (declaration_read_expression(p, &number->expression) &&
            scanner_expect(&p->scanner, end));
}

static bool read_input_clause(struct declaration_parser *p, struct declared_tensor *t,
                              const char *clause) {
    if (!strcmp(clause, "uniform"))
        return (t->has_range = scanner_expect(&p->scanner, "(")) && read_number(p, ",", &t->low) &&
               read_number(p, ")", &t->high);
    if (!strcmp(clause, "extreme"))
        return (t->has_extreme = scanner_expect(&p->scanner, "(")) &&
               read_number(p, ")", &t->extreme);
    if (!strcmp(clause, "reads"))
        return read_expressions(p, &t->reads, 1);
    if (!strcmp(clause, "nan"))
        return t->takes_nan = true;
    if (!strcmp(clause, "infinities"))
        return t->takes_infinities = true;
    return error_set(p->error,
                     "expected type, shape, if, uniform, extreme, reads, nan or infinities, not %s",
                     clause);
}

static bool read_output_clause(struct declaration_parser *p, struct declared_tensor *t,
                               const char *clause) {
    if (!strcmp(clause, "ulps"))
        return read_expressions(p, &t->ulps, 1);
    if (strcmp(clause, "tolerance") != 0)
        return error_set(p->error, "expected type, shape, if, ulps or tolerance, not %s", clause);
    t->has_tolerance = true;
    return scanner_expect(&p->scanner, "(") &&
           ((take_real(&p->scanner, ")", &t->tolerance) && t->tolerance >= 0 &&
             t->tolerance <= MOST_TOLERANCE) ||
            error_set(p->error, "tolerance() takes one number from 0 to %g", MOST_TOLERANCE));
}

static bool read_clause(struct declaration_parser *p, struct declared_tensor *t,
                        struct strings *given) {
    struct word clause;
    if (!scanner_word(&p->scanner, "a clause such as shape(...)", &clause))
        return false;
    if (strings_contain(given, clause.text))
        return error_set(p->error, "%s is given twice", clause.text);
    strings_add(given, clause.text);
    if (!strcmp(clause.text, "type"))
        return read_expressions(p, &t->type, 1);
    if (!strcmp(clause.text, "shape"))
        return read_expressions(p, t->shape, MAX_RANK);
    if (!strcmp(clause.text, "if"))
        return read_expressions(p, &t->condition, 1);
    return (t->role == TENSOR_INPUT ? read_input_clause : read_output_clause)(p, t, clause.text);
}

static bool read_tensor(struct declaration_parser *p, enum tensor_role role, const char *word,
                        int most) {
    struct declaration *d = p->declaration;
    struct declared_tensor tensor = {.role = role};
    SCOPED(strings) given = {0};
    int before = tensor_directive_count(d, role);
    if (before == most)
        return error_set(p->error, "an operation may have at most %d %ss", most, word);
    if (!d->tensor_count && role != TENSOR_INPUT)
        return error_set(p->error, "an input must come before the first output");
    if (!declaration_read_new_name(p, &tensor.name))
        return false;
    while (scanner_peek(&p->scanner))
        if (!read_clause(p, &tensor, &given))
            return false;
    if (!tensor.type || !tensor.shape[0])
        return error_set(p->error, "an %s needs type() and shape()", word);
    if (tensor.condition && !before)
        return error_set(p->error, "the first %s cannot have an if()", word);
    d->tensors[d->tensor_count++] = tensor;
    return true;
}

bool tensor_directive_read_input(struct declaration_parser *p) {
    return read_tensor(p, TENSOR_INPUT, "input", MAX_DECLARED_INPUTS);
}

bool tensor_directive_read_output(struct declaration_parser *p) {
    return read_tensor(p, TENSOR_OUTPUT, "output", MAX_DECLARED_OUTPUTS);
}
