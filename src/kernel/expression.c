#include "kernel/expression.h"

#include <string.h>

#include "base/integer.h"
#include "base/text.h"

enum { MAX_NODES = 8192, MAX_NESTING = 100 };

/* An operator comes before any that is a prefix of it. */
static const struct binary_operator {
    const char *text;
    int kind;
    int precedence;
} binaries[] = {
    {"||", RUNTIME_OR, 1},          {"&&", RUNTIME_AND, 2},      {"|", RUNTIME_BIT_OR, 3},
    {"^", RUNTIME_BIT_XOR, 4},      {"&", RUNTIME_BIT_AND, 5},   {"==", RUNTIME_EQUAL, 6},
    {"!=", RUNTIME_UNEQUAL, 6},     {"<=", RUNTIME_AT_MOST, 7},  {"<<", RUNTIME_SHIFT_LEFT, 8},
    {">>", RUNTIME_SHIFT_RIGHT, 8}, {">=", RUNTIME_AT_LEAST, 7}, {"<", RUNTIME_LESS, 7},
    {">", RUNTIME_MORE, 7},         {"+", RUNTIME_ADD, 9},       {"-", RUNTIME_SUBTRACT, 9},
    {"*", RUNTIME_MULTIPLY, 10},    {"/", RUNTIME_DIVIDE, 10},   {"%", RUNTIME_REMAINDER, 10},
};

static const struct builtin_function {
    const char *name;
    int kind;
    int arguments;
} functions[] = {
    {"min", RUNTIME_MIN, 2},
    {"max", RUNTIME_MAX, 2},
    {"ceil_div", RUNTIME_CEIL_DIV, 2},
    {"round_up", RUNTIME_ROUND_UP, 2},
    {"gcd", RUNTIME_GCD, 2},
    {"log2", RUNTIME_LOG2, 1},
    {"next_pow2", RUNTIME_NEXT_POW2, 1},
    {"abs", RUNTIME_ABS, 1},
};

struct expression_parser {
    struct expressions *set;
    struct scanner *scanner;
    int nesting;
};

int expressions_find(const struct expressions *set, const char *name) {
    for (size_t i = 0; i < set->symbols.count; i++)
        if (!strcmp(set->symbols.items[i].name.text, name))
            return (int)i;
    return -1;
}

int expressions_find_size(const struct expressions *set, const char *name) {
    SCOPED_PTR char *whole = xasprintf(SIZES_PREFIX "%s", name);
    return expressions_find(set, whole);
}

int expressions_find_varies(const struct expressions *set, const char *name) {
    SCOPED_PTR char *whole = xasprintf(VARIES_PREFIX "%s)", name);
    return expressions_find(set, whole);
}

bool symbol_is_macro(const struct symbol *symbol) {
    return !strpbrk(symbol->name.text, ".(");
}

bool expressions_use_sizes(const struct expressions *set, size_t first) {
    for (size_t i = first; i < set->nodes.count; i++)
        if (set->nodes.items[i].kind == RUNTIME_SYMBOL &&
            text_starts_with(set->symbols.items[set->nodes.items[i].value].name.text, SIZES_PREFIX))
            return true;
    return false;
}

void expressions_free(struct expressions *set) {
    VEC_FREE(&set->symbols);
    VEC_FREE(&set->nodes);
    VEC_FREE(&set->levels);
}

int expression_level(const struct expressions *set, int expression) {
    return expression ? set->levels.items[expression - 1] : 0;
}

static int add_node(struct expression_parser *parser, struct runtime_node node) {
    if (parser->set->nodes.count == MAX_NODES)
        return error_set(parser->scanner->error, "the file's expressions have more than %d parts",
                         MAX_NODES);
    int level = node.kind == RUNTIME_SYMBOL ? parser->set->symbols.items[node.value].level : 0;
    for (size_t i = 0; i < COUNT_OF(node.operands); i++)
        level = GREATER(level, expression_level(parser->set, node.operands[i]));
    VEC_PUSH(&parser->set->nodes, node);
    VEC_PUSH(&parser->set->levels, level);
    return (int)parser->set->nodes.count;
}

static int parse_choice(struct expression_parser *parser);

static int parse_call(struct expression_parser *parser, const struct builtin_function *function) {
    struct runtime_node node = {function->kind};
    for (int i = 0; i < function->arguments; i++) {
        if (!scanner_expect(parser->scanner, i ? "," : "("))
            return 0;
        node.operands[i] = parse_choice(parser);
        if (!node.operands[i])
            return 0;
    }
    return scanner_expect(parser->scanner, ")") ? add_node(parser, node) : 0;
}

/* Reads a name as the symbols spell it. */
static bool read_name(struct scanner *scanner, struct word *name) {
    struct word member;
    if (!scanner_word(scanner, "a number or a name", name))
        return false;
    bool is_size = !strcmp(name->text, "sizes");
    if (!is_size && strcmp(name->text, "varies") != 0)
        return true;
    if (!scanner_expect(scanner, is_size ? "." : "(") ||
        !scanner_word(scanner, "the name of a size", &member))
        return false;
    TEXT_FORMAT(name->text, is_size ? SIZES_PREFIX "%s" : VARIES_PREFIX "%s)", member.text);
    return is_size || scanner_expect(scanner, ")");
}

static int parse_name(struct expression_parser *parser) {
    struct word name;
    if (!read_name(parser->scanner, &name))
        return 0;
    const struct expressions *set = parser->set;
    int symbol = expressions_find(set, name.text);
    if (symbol >= 0)
        return add_node(parser, (struct runtime_node){RUNTIME_SYMBOL, .value = symbol});
    struct suggestion suggestion = {.typed = name.text};
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        if (!strcmp(functions[i].name, name.text))
            return parse_call(parser, &functions[i]);
        suggestion_offer(&suggestion, functions[i].name);
    }
    for (size_t i = 0; i < set->symbols.count; i++)
        suggestion_offer(&suggestion, set->symbols.items[i].name.text);
    return error_set(parser->scanner->error, "unknown name %s%s", name.text, suggestion.hint);
}

/* Applies a rule one level deeper. */
static int nested(struct expression_parser *parser, int (*rule)(struct expression_parser *)) {
    if (parser->nesting == MAX_NESTING)
        return error_set(parser->scanner->error, "the expression is nested too deeply");
    parser->nesting++;
    int expression = rule(parser);
    parser->nesting--;
    return expression;
}

static int parse_operand(struct expression_parser *parser) {
    struct scanner *scanner = parser->scanner;
    char next = scanner_peek(scanner);
    if (next && strchr("+-!~", next)) {
        scanner->at++;
        int operand = nested(parser, parse_operand);
        int kind = next == '-' ? RUNTIME_NEGATE : next == '!' ? RUNTIME_NOT : RUNTIME_COMPLEMENT;
        return operand && next != '+' ? add_node(parser, (struct runtime_node){kind, {operand}})
                                      : operand;
    }
    if (scanner_take(scanner, "(")) {
        int inner = parse_choice(parser);
        return inner && scanner_expect(scanner, ")") ? inner : 0;
    }
    if (next < '0' || next > '9')
        return parse_name(parser);
    struct runtime_node number = {RUNTIME_NUMBER};
    return scanner_integer(scanner, &number.value) ? add_node(parser, number) : 0;
}

static const struct binary_operator *next_binary(struct scanner *scanner) {
    for (size_t i = 0; scanner_peek(scanner) && i < COUNT_OF(binaries); i++)
        if (text_starts_with(scanner->at, binaries[i].text))
            return &binaries[i];
    return NULL;
}

static int parse_binary(struct expression_parser *parser, int precedence) {
    int left = nested(parser, parse_operand);
    while (left) {
        const struct binary_operator *binary = next_binary(parser->scanner);
        if (!binary || binary->precedence < precedence)
            break;
        parser->scanner->at += strlen(binary->text);
        int right = parse_binary(parser, binary->precedence + 1);
        left = right ? add_node(parser, (struct runtime_node){binary->kind, {left, right}}) : 0;
    }
    return left;
}

static int parse_choice(struct expression_parser *parser) {
    int condition = parse_binary(parser, 1);
    if (!condition || !scanner_take(parser->scanner, "?"))
        return condition;
    int yes = nested(parser, parse_choice);
    int no = yes && scanner_expect(parser->scanner, ":") ? nested(parser, parse_choice) : 0;
    return no ? add_node(parser, (struct runtime_node){RUNTIME_CHOOSE, {condition, yes, no}}) : 0;
}

int expression_parse(struct expressions *set, struct scanner *scanner) {
    return parse_choice(&(struct expression_parser){set, scanner, 0});
}

int expression_parse_operand(struct expressions *set, struct scanner *scanner) {
    return parse_operand(&(struct expression_parser){set, scanner, 0});
}
