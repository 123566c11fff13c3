#include "kernel/declared/parser.h"

#include <ctype.h>

/* Keys of every problem, words of args() and of expressions, macros of the prelude, and what an
 * exported entry point uses itself. */
#define RESERVED                                                                                 \
    "name count program_us " DEFINITION_KEY " workspace counters null half sizes varies device " \
    "wgmma tma bind context kind stream operands restrict int64_t unix linux"

bool declaration_read_name(struct declaration_parser *p, const char *what, const char **name) {
    struct word word;
    if (!scanner_word(&p->scanner, what, &word))
        return false;
    if (!islower((unsigned char)*word.text) || strpbrk(word.text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ"))
        return error_set(p->error, "%s must begin with a letter and be in lower case", word.text);
    if (strlen(word.text) >= OPERATION_NAME_SIZE)
        return error_set(p->error, "%s is longer than %d characters", word.text,
                         OPERATION_NAME_SIZE - 1);
    *name = declaration_keep(p->declaration, xstrdup(word.text));
    return true;
}

bool declaration_check_new_name(struct declaration_parser *p, const char *name) {
    const struct declaration *d = p->declaration;
    bool is_taken = expressions_find(&d->expressions, name) >= 0;
    for (int i = 0; i < d->field_count; i++)
        is_taken |= !strcmp(d->fields[i].key, name);
    for (int i = 0; i < d->tensor_count; i++)
        is_taken |= !strcmp(d->tensors[i].name, name);
    return !is_taken || error_set(p->error, "%s is already declared", name);
}

bool declaration_read_new_name(struct declaration_parser *p, const char **name) {
    return declaration_read_name(p, "a name", name) && declaration_check_new_name(p, *name) &&
           (!(text_list_has(RESERVED, *name) || word_is_keyword(*name)) ||
            error_set(p->error, "%s is a reserved word; choose another name", *name));
}

bool declaration_read_expression(struct declaration_parser *p, int *expression) {
    *expression = expression_parse(&p->declaration->expressions, &p->scanner);
    return *expression != 0;
}
