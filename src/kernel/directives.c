#include "kernel/directives.h"

#include <inttypes.h>
#include <strings.h>

#include "base/text.h"
#include "kernel/call_sizes.h"
#include "kernel/compiler_directives.h"
#include "kernel/constants.h"
#include "kernel/declared/reader.h"
#include "kernel/directive_parser.h"
#include "kernel/launch_directive.h"
#include "kernel/map_directive.h"
#include "problem/settings.h"

enum { MAX_TUNABLE_VALUES = 256, FIRST_SPECIFIC_ARCH = 90 };

static bool push_statement(struct directive_parser *r) {
    VEC_PUSH(&r->file->statements, r->statement);
    return true;
}

static int add_symbol(struct kernel_file *file, struct word name, int level, int line) {
    VEC_PUSH(&file->expressions.symbols, (struct symbol){name, level, line});
    return (int)file->expressions.symbols.count - 1;
}

static bool check_new_name(struct directive_parser *r, const char *name) {
    if (!directive_check_name(r, name))
        return false;
    if (expressions_find(&r->file->expressions, name) >= 0 ||
        strings_contain(&r->file->const_names, name))
        return error_set(r->error, "%s is already declared", name);
    return true;
}

/* Reads "NAME =". */
static bool read_new_name(struct directive_parser *r, struct word *name) {
    return scanner_word(&r->scanner, "a name", name) && check_new_name(r, name->text) &&
           scanner_expect(&r->scanner, "=");
}

static void add_given(struct kernel_file *file, const char *before, const char *name,
                      const char *after) {
    struct word whole;
    TEXT_FORMAT(whole.text, "%s%s%s", before, name, after);
    if (expressions_find(&file->expressions, whole.text) < 0)
        add_symbol(file, whole, 0, 0);
}

static void add_operation(struct kernel_file *file, const struct operation *operation) {
    struct constants constants = constants_of_example(operation);
    SCOPED(call_sizes) sizes = call_sizes_of_example(operation);
    VEC_PUSH(&file->operations, operation);
    for (size_t i = 0; i < constants.integers.count; i++)
        add_given(file, "", constants.integers.items[i].name.text, "");
    VEC_FREE(&constants.integers);
    for (size_t i = 0; i < sizes.list.count; i++) {
        const struct call_size *size = &sizes.list.items[i];
        add_given(file, SIZES_PREFIX, size->name.text, "");
        add_given(file, VARIES_PREFIX, size->name.text, ")");
        if (size->group) {
            add_given(file, VARIES_PREFIX, size->group, ")");
            strings_add_new(&file->size_groups, size->group);
        }
    }
}

static bool read_op(struct directive_parser *r) {
    struct kernel_file *file = r->file;
    if (file->declares)
        return error_set(r->error, "a file that declares an operation serves only that one");
    if (file->constant_count < file->expressions.symbols.count)
        return error_set(r->error, "op must come before tune and let");
    do {
        struct word name;
        if (!scanner_word(&r->scanner, "an operation", &name))
            return false;
        const struct operation *operation = file->meant && !strcasecmp(file->meant->name, name.text)
                                                ? file->meant
                                                : operation_find(name.text, r->error);
        if (!operation)
            return error_set(r->error, "%s; one of your own needs its file in the race too",
                             r->error->text);
        add_operation(file, operation);
    } while (scanner_take(&r->scanner, ",") || scanner_peek(&r->scanner));
    file->constant_count = file->expressions.symbols.count;
    return true;
}

static bool read_condition(struct directive_parser *r) {
    struct scanner ahead = r->scanner;
    if (!scanner_take_word(&ahead, "if") || scanner_peek(&ahead) != '(')
        return true;
    r->scanner = ahead;
    return directive_read_arguments(r, &r->statement.condition, 1);
}

static bool read_role(struct directive_parser *r) {
    if (r->file->role != ROLE_CANDIDATE)
        return error_set(r->error, "the file already has a role");
    if (scanner_take_word(&r->scanner, "baseline"))
        r->file->role = ROLE_BASELINE;
    else if (scanner_take_word(&r->scanner, "floor"))
        r->file->role = ROLE_FLOOR;
    if (r->file->role != ROLE_BASELINE)
        return r->file->role == ROLE_FLOOR || scanner_expected(&r->scanner, "baseline or floor");
    if (!read_condition(r))
        return false;
    int condition = r->file->baseline_condition = r->statement.condition;
    return !condition || !expression_level(&r->file->expressions, condition) ||
           error_set(r->error, "a role cannot depend on a tunable");
}

static bool read_arch(struct directive_parser *r) {
    struct scanner ahead = r->scanner;
    if (r->file->arch)
        return error_set(r->error, "the file already has an arch");
    size_t digits = scanner_take(&ahead, "sm_") ? strspn(ahead.at, "0123456789") : 0;
    int arch = digits && digits <= 3 ? (int)strtol(ahead.at, NULL, 10) : 0;
    ahead.at += digits;
    if (arch < FIRST_SPECIFIC_ARCH || *ahead.at != 'a' || !scanner_take_word(&ahead, "a"))
        return scanner_expected(&r->scanner, "sm_90a or a later architecture that ends in a");
    r->scanner = ahead;
    r->file->arch = arch;
    r->file->arch_line = r->statement.line;
    return true;
}

/* Reads a list of names, each of which must be a known one, or else gets the `refusal`. */
static bool read_names(struct directive_parser *r, const char *what, const struct strings *known,
                       const char *refusal, struct strings *names) {
    do {
        struct word name;
        if (!scanner_word(&r->scanner, what, &name))
            return false;
        if (!strings_contain(known, name.text)) {
            SCOPED(strbuf) list = {0};
            for (size_t i = 0; i < known->count; i++)
                strbuf_printf(&list, "%s%s", i ? ", " : "", known->items[i]);
            return error_set(r->error, "%s %s: %s", name.text, refusal,
                             known->count ? list.data : "none");
        }
        strings_add_new(names, name.text);
    } while (scanner_take(&r->scanner, ",") || scanner_peek(&r->scanner));
    return true;
}

static bool read_varies(struct directive_parser *r) {
    return read_names(r, "the name of a size", &r->file->size_groups, "cannot vary; these can",
                      &r->file->varying);
}

static bool read_takes(struct directive_parser *r) {
    SCOPED(strings) optional = {0};
    for (size_t i = 0; i < r->file->operations.count; i++) {
        const struct operation *operation = r->file->operations.items[i];
        for (int slot = 0; slot < MAX_TENSORS; slot++)
            if (operation->optional_operands >> slot & 1)
                strings_add_new(&optional, operation->kernel_operands[slot]);
    }
    return read_names(r, "the name of an operand", &optional,
                      "is not an optional operand; these are", &r->file->taken);
}

static bool read_tunable_value(struct directive_parser *r, struct tunable *tunable) {
    int64_t value;
    if (!scanner_integer(&r->scanner, &value))
        return false;
    for (size_t i = 0; i < tunable->values.count; i++)
        if (tunable->values.items[i] == value)
            return error_set(r->error, "%" PRId64 " is listed twice", value);
    if (tunable->values.count == MAX_TUNABLE_VALUES)
        return error_set(r->error, "a tunable may have at most %d values", MAX_TUNABLE_VALUES);
    VEC_PUSH(&tunable->values, value);
    return true;
}

static bool read_tune(struct directive_parser *r) {
    struct kernel_file *file = r->file;
    struct word name;
    if (file->tunable_count == MAX_TUNABLES)
        return error_set(r->error, "a file may have at most %d tunables", MAX_TUNABLES);
    if (!read_new_name(r, &name))
        return false;
    struct tunable *tunable = &file->tunables[file->tunable_count++];
    tunable->symbol = add_symbol(file, name, file->tunable_count, r->statement.line);
    tunable->key = word_lower_case(name.text);
    do {
        if (!read_tunable_value(r, tunable))
            return false;
    } while (scanner_take(&r->scanner, ","));
    tunable->is_optional = scanner_take_word(&r->scanner, "optional");
    size_t product = 1;
    for (int i = 0; i < file->tunable_count; i++)
        product *= file->tunables[i].values.count;
    return product <= MAX_CONFIGURATIONS ||
           error_set(r->error, "the tunables make %zu combinations; the limit is %d", product,
                     MAX_CONFIGURATIONS);
}

static bool read_let(struct directive_parser *r) {
    struct word name;
    if (!read_new_name(r, &name) || !directive_read_expression(r, &r->statement.value))
        return false;
    int level = expression_level(&r->file->expressions, r->statement.value);
    r->statement.subject = add_symbol(r->file, name, level, r->statement.line);
    if (!r->statement.uses_sizes)
        return push_statement(r);
    struct word lower, member;
    if (!directive_name_member(r, "sizes", name, &lower))
        return false;
    TEXT_FORMAT(member.text, SIZES_PREFIX "%s", lower.text);
    if (expressions_find(&r->file->expressions, member.text) >= 0)
        return error_set(r->error, "%s is already declared", member.text);
    add_symbol(r->file, member, level, r->statement.line);
    return push_statement(r);
}

static bool read_check(struct directive_parser *r) {
    scanner_peek(&r->scanner);
    const char *start = r->scanner.at;
    if (!directive_read_expression(r, &r->statement.value))
        return false;
    if (r->statement.kind == STATEMENT_APPLIES &&
        expression_level(&r->file->expressions, r->statement.value))
        return error_set(r->error, "applies cannot depend on a tunable; use require");
    if (!scanner_take(&r->scanner, "\"")) {
        r->statement.text = xasprintf("needs %.*s", (int)(r->scanner.at - start), start);
        return push_statement(r);
    }
    size_t length = strcspn(r->scanner.at, "\"");
    r->statement.text = xstrndup(r->scanner.at, length);
    r->scanner.at += length;
    return push_statement(r) && scanner_expect(&r->scanner, "\"");
}

static bool read_amount(struct directive_parser *r) {
    return directive_read_expression(r, &r->statement.value) && push_statement(r);
}

/* Copies one number of a const into the source, after checking that its type can hold it. */
static bool read_const_value(struct directive_parser *r, const char *type, struct strbuf *out) {
    scanner_peek(&r->scanner);
    size_t length = strcspn(r->scanner.at, ", ");
    SCOPED_PTR char *text = xstrndup(r->scanner.at, length);
    double value = 0;
    bool whole = !strcmp(type, "int");
    bool valid = text_to_real(text, &value) &&
                 (whole ? element_round(DTYPE_I32, value) == value
                        : !strcmp(type, "double") || isfinite(element_round(DTYPE_F32, value)));
    if (!valid)
        return scanner_expected(&r->scanner, whole ? "a 32-bit whole number" : "a finite number");
    strbuf_printf(out, whole ? "%.0f" : "%.17e", value);
    r->scanner.at += length;
    return true;
}

static bool read_const(struct directive_parser *r) {
    const char *type = scanner_take_word(&r->scanner, "int")      ? "int"
                       : scanner_take_word(&r->scanner, "double") ? "double"
                       : scanner_take_word(&r->scanner, "float")  ? "float"
                                                                  : NULL;
    struct word name;
    if (!read_new_name(r, &name))
        return false;
    if (!type)
        type = strpbrk(r->scanner.at, ".eE") ? "float" : "int";
    strings_add(&r->file->const_names, name.text);
    struct strbuf *out = &r->file->const_definitions;
    strbuf_printf(out, "__constant__ %s %s%s = {", type, name.text,
                  strchr(r->scanner.at, ',') ? "[]" : "");
    while (read_const_value(r, type, out)) {
        bool more = scanner_take(&r->scanner, ",");
        strbuf_add(out, more ? ", " : "};\n");
        if (!more)
            return true;
    }
    return false;
}

static bool read_trait(struct directive_parser *r) {
    const struct choice *trait = trait_choices;
    while (trait->name && !scanner_take_word(&r->scanner, trait->name))
        trait++;
    if (!trait->name)
        return scanner_expected(&r->scanner,
                                "nondeterministic, reduced, emulated, finite or any-tie");
    r->statement.subject = trait->value;
    return read_condition(r) && push_statement(r);
}

static bool read_describe(struct directive_parser *r) {
    if (!read_condition(r))
        return false;
    if (!scanner_peek(&r->scanner))
        return scanner_expected(&r->scanner, "some text");
    for (const char *gap = " "; *r->scanner.at; gap = "") {
        const char *words = r->scanner.at;
        size_t length = strcspn(words, "{");
        r->scanner.at += length;
        r->statement.value = 0;
        if (scanner_take(&r->scanner, "{") && !(directive_read_expression(r, &r->statement.value) &&
                                                scanner_expect(&r->scanner, "}")))
            return false;
        r->statement.text = xasprintf("%s%.*s", gap, (int)length, words);
        push_statement(r);
    }
    return true;
}

static const struct directive {
    const char *name;
    bool (*read)(struct directive_parser *r);
    enum statement_kind kind;
    bool takes_sizes;
} directives[] = {
    {"op", read_op},
    {"role", read_role},
    {"arch", read_arch},
    {"varies", read_varies},
    {"takes", read_takes},
    {"applies", read_check, STATEMENT_APPLIES, true},
    {"tune", read_tune},
    {"let", read_let, STATEMENT_LET, true},
    {"require", read_check, STATEMENT_REQUIRE, true},
    {"prefer", read_amount, STATEMENT_PREFER},
    {"const", read_const},
    {"workspace", read_amount, STATEMENT_WORKSPACE},
    {"counters", read_amount, STATEMENT_COUNTERS},
    {"map", map_directive_read},
    {"include", compiler_directive_read_include},
    {"options", compiler_directive_read_options},
    {"launch", launch_directive_read},
    {"trait", read_trait, STATEMENT_TRAIT},
    {"describe", read_describe, STATEMENT_DESCRIBE},
};

const char *directive_name(size_t index) {
    return index < COUNT_OF(directives) ? directives[index].name : NULL;
}

/* The declaration has been read by now, and its first directive stands for op. */
static bool pass_declaration(struct kernel_file *file, const char *name, struct error *error) {
    if (!file->declares)
        return error_set(error,
                         "%s belongs in a file whose first directive is " OPERATION_DIRECTIVE
                         "; see kernrank-operation(7)",
                         name);
    if (!file->operations.count) {
        add_operation(file, file->meant);
        file->constant_count = file->expressions.symbols.count;
        file->role = ROLE_BASELINE;
    }
    return true;
}

bool directive_parse(struct kernel_file *file, const char *text, int line, struct error *error) {
    struct directive_parser r = {file, {text, error}, {.line = line}, error};
    struct word name;
    if (!scanner_word(&r.scanner, "a directive", &name))
        return false;
    if (declaration_has_directive(name.text))
        return pass_declaration(file, name.text, error);
    struct suggestion suggestion = {.typed = name.text};
    for (size_t i = 0; (file->declares || !file->operations.count) && declaration_directive_name(i);
         i++)
        suggestion_offer(&suggestion, declaration_directive_name(i));
    for (size_t i = 0; i < COUNT_OF(directives); i++) {
        suggestion_offer(&suggestion, directives[i].name);
        if (strcmp(directives[i].name, name.text))
            continue;
        if (!file->operations.count && directives[i].read != read_op)
            return error_set(error, "the first directive must be op, such as //kr op %s",
                             operations[0]->name);
        r.statement.kind = directives[i].kind;
        r.takes_sizes = directives[i].takes_sizes;
        return directives[i].read(&r) &&
               (!scanner_peek(&r.scanner) || scanner_expected(&r.scanner, "the end of the line"));
    }
    return error_set(error, "unknown directive %s%s", name.text, suggestion.hint);
}
