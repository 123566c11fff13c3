#include "kernel/directive_parser.h"

#include "base/text.h"

bool directive_read_expression(struct directive_parser *r, int *expression) {
    size_t first = r->file->expressions.nodes.count;
    *expression = expression_parse(&r->file->expressions, &r->scanner);
    r->statement.uses_sizes = expressions_use_sizes(&r->file->expressions, first);
    return *expression &&
           (r->takes_sizes || !r->statement.uses_sizes ||
            error_set(r->error,
                      "only let, applies, require and grid() can use sizes, as can args() "
                      "and a map's sizes(), steps() and offset(); here "
                      "use the name in upper case, which is its largest value"));
}

bool directive_read_arguments(struct directive_parser *r, int *expressions, int most) {
    if (!scanner_expect(&r->scanner, "("))
        return false;
    int count = 0;
    do {
        if (!directive_read_expression(r, &expressions[count++]))
            return false;
    } while (count < most && scanner_take(&r->scanner, ","));
    return scanner_expect(&r->scanner, ")");
}

bool directive_read_clause(struct directive_parser *r, const struct clause *clauses, size_t count,
                           const char *expected) {
    for (const struct clause *clause = clauses; clause < clauses + count; clause++) {
        r->takes_sizes = clause->takes_sizes;
        if (scanner_take_word(&r->scanner, clause->name))
            return *clause->expressions
                       ? error_set(r->error, "%s() is given twice", clause->name)
                       : directive_read_arguments(r, clause->expressions, clause->most);
    }
    return scanner_expected(&r->scanner, expected);
}

bool directive_check_name(struct directive_parser *r, const char *name) {
    if (strpbrk(name, "abcdefghijklmnopqrstuvwxyz") || name[0] == '_')
        return error_set(r->error, "%s must begin with a letter and be in upper case", name);
    if (text_starts_with(name, "KR_"))
        return error_set(r->error, "%s: names that begin with KR_ are reserved", name);
    return true;
}

struct strings directive_operand_names(const struct directive_parser *r) {
    struct strings names = {0};
    for (size_t i = 0; i < r->file->operations.count; i++) {
        const struct operation *operation = r->file->operations.items[i];
        for (int slot = 0; slot < MAX_TENSORS; slot++)
            if (operation->kernel_operands[slot])
                strings_add_new(&names, operation->kernel_operands[slot]);
    }
    strings_add(&names, MAP_OF_WORKSPACE);
    return names;
}

bool directive_name_member(struct directive_parser *r, const char *structure, struct word name,
                           struct word *member) {
    *member = word_lower_case(name.text);
    return !word_is_keyword(member->text) ||
           error_set(r->error, "%s needs another name: its member %s.%s is a keyword of C++",
                     name.text, structure, member->text);
}
