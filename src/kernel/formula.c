#include "kernel/formula.h"

static int add_node(struct recipe *recipe, struct runtime_node node) {
    VEC_PUSH(&recipe->nodes, node);
    recipe->plain.nodes = recipe->nodes.items;
    return ++recipe->plain.node_count;
}

struct problem formula_mark_sizes(const struct recipe *recipe, const struct problem *largest) {
    const struct capacity *capacity = &recipe->capacity;
    struct problem marked = *largest;
    for (int i = 0; i < capacity->count; i++)
        if (dimension_coordinate(capacity->sizes[i], largest) > capacity->sizes[i].field->least)
            dimension_set_size(capacity->sizes[i], &marked, -1 - i);
    return marked;
}

struct formula formula_of_marked(struct recipe *recipe, int64_t size) {
    if (size >= 0)
        return formula_of(size);
    int symbol = add_node(recipe, (struct runtime_node){RUNTIME_SYMBOL, .value = -1 - size});
    return (struct formula){recipe->capacity.most[-1 - size], symbol, recipe};
}

/* Adds the node, whose operands are these formulas, without working anything out. */
static struct formula formula_node(struct recipe *recipe, int kind, const struct formula *operands,
                                   int count) {
    struct runtime_node node = {kind};
    int64_t values[COUNT_OF(node.operands)] = {0}, value = 0;
    for (int i = 0; i < count; i++) {
        struct runtime_node number = {RUNTIME_NUMBER, .value = operands[i].value};
        node.operands[i] =
            operands[i].expression ? operands[i].expression : add_node(recipe, number);
        values[i] = operands[i].value;
    }
    if (kind == RUNTIME_CHOOSE)
        value = values[values[0] ? 1 : 2];
    else
        runtime_apply(kind, values[0], values[1], &value);
    return (struct formula){value, add_node(recipe, node), recipe};
}

static bool is_constant(struct formula formula, int64_t value) {
    return !formula.expression && formula.value == value;
}

/* Whether the operator gives its first operand when the second is this one. */
static bool is_neutral(int kind, struct formula operand) {
    if (kind == RUNTIME_ADD || kind == RUNTIME_SUBTRACT)
        return is_constant(operand, 0);
    return is_constant(operand, 1) && (kind == RUNTIME_MULTIPLY || kind == RUNTIME_DIVIDE ||
                                       kind == RUNTIME_CEIL_DIV || kind == RUNTIME_ROUND_UP);
}

struct formula formula_apply(int kind, struct formula a, struct formula b) {
    if (kind == RUNTIME_MULTIPLY && (is_constant(a, 0) || is_constant(b, 0)))
        return formula_of(0);
    if (is_neutral(kind, b))
        return a;
    if ((kind == RUNTIME_ADD || kind == RUNTIME_MULTIPLY) && is_neutral(kind, a))
        return b;
    if (a.expression || b.expression)
        return formula_node(a.expression ? a.recipe : b.recipe, kind, (struct formula[]){a, b}, 2);
    runtime_apply(kind, a.value, b.value, &a.value);
    return a;
}

struct formula formula_choose(struct formula condition, struct formula yes, struct formula no) {
    if (!condition.expression)
        return condition.value ? yes : no;
    return formula_node(condition.recipe, RUNTIME_CHOOSE, (struct formula[]){condition, yes, no},
                        3);
}

struct formula formula_translate(struct recipe *recipe, const struct runtime_node *nodes,
                                 const struct formula *symbols, int expression) {
    const struct runtime_node *node = &nodes[expression - 1];
    if (node->kind == RUNTIME_NUMBER)
        return formula_of(node->value);
    if (node->kind == RUNTIME_SYMBOL)
        return symbols[node->value];
    struct formula operands[COUNT_OF(node->operands)] = {
        formula_translate(recipe, nodes, symbols, node->operands[0])};
    bool is_known = !operands[0].expression, is_true = operands[0].value != 0;
    if (is_known && node->kind == RUNTIME_CHOOSE)
        return formula_translate(recipe, nodes, symbols, node->operands[is_true ? 1 : 2]);
    if (is_known && node->kind == (is_true ? RUNTIME_OR : RUNTIME_AND))
        return formula_of(is_true);
    int count = 1;
    for (; count < (int)COUNT_OF(operands) && node->operands[count]; count++) {
        operands[count] = formula_translate(recipe, nodes, symbols, node->operands[count]);
        is_known &= !operands[count].expression;
    }
    int64_t value;
    if (is_known && runtime_apply(node->kind, operands[0].value, operands[1].value, &value))
        return formula_of(value);
    /* A constant that cannot be evaluated may stand on a side that no call takes. */
    return is_known || count != 2 ? formula_node(recipe, node->kind, operands, count)
                                  : formula_apply(node->kind, operands[0], operands[1]);
}

bool formula_require(struct recipe *recipe, struct formula condition) {
    int64_t holds = condition.value;
    if (!condition.expression)
        return holds != 0;
    int *first = &recipe->steps.items->condition;
    struct formula failure = formula_node(recipe, RUNTIME_DIVIDE, (struct formula[]){{1}, {0}}, 2);
    *first = formula_choose(condition, (struct formula){1, *first, recipe}, failure).expression;
    return runtime_resolve(&recipe->plain, condition.expression, recipe->sizes, &holds) && holds;
}
