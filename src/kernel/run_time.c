#include "kernel/run_time.h"

#include "base/integer.h"
#include "base/text.h"
#include "kernel/listed_arguments.h"
#include "kernel/tensor_maps.h"

enum { MAX_OPERATORS = 4096 }; /* that a call evaluates for one number */

struct translation {
    const struct evaluation *evaluation;
    struct recipe *recipe;
    struct formula *symbols; /* the file's */
};

static struct formula translate(const struct translation *t, int expression) {
    return formula_translate(t->recipe, t->evaluation->file->expressions.nodes.items, t->symbols,
                             expression);
}

/* Lets that use each other several times make a few nodes into very many operations. */
static bool is_affordable(const struct recipe *recipe) {
    SCOPED_PTR int *costs = xcalloc(recipe->nodes.count + 1, sizeof *costs);
    for (size_t i = 0; i < recipe->nodes.count; i++) {
        const int *operands = recipe->nodes.items[i].operands;
        costs[i + 1] = 1 + costs[operands[0]] + costs[operands[1]] + costs[operands[2]];
        if (costs[i + 1] > MAX_OPERATORS)
            return false;
    }
    return true;
}

static bool refuse(const struct translation *t, int line, const char *reason) {
    return error_set(t->evaluation->error, "%s:%d: %s", t->evaluation->file->path, line, reason);
}

static bool translate_statements(const struct translation *t) {
    const struct kernel_file *file = t->evaluation->file;
    for (size_t i = 0; i < file->statements.count; i++) {
        const struct statement *s = &file->statements.items[i];
        if (!s->uses_sizes)
            continue;
        struct formula value = translate(t, s->value);
        if (value.expression && !is_affordable(t->recipe))
            return refuse(t, s->line, "the expression is too long to evaluate at each call");
        if (s->kind == STATEMENT_LET)
            t->symbols[s->subject + 1] = value;
        else if (!formula_require(t->recipe, value))
            return refuse(t, s->line, s->text);
    }
    return true;
}

static bool translate_grid(const struct translation *t, const struct launch_rule *rule,
                           struct runtime_step *step) {
    for (size_t i = 0; i < COUNT_OF(rule->grid) && rule->grid[i]; i++) {
        struct formula side = translate(t, rule->grid[i]);
        struct formula cluster = formula_of(step->geometry.cluster[i]);
        step->grid_expressions[i] = side.expression;
        if (!is_affordable(t->recipe))
            return refuse(t, rule->line, "a grid is too long to evaluate at each call");
        if (cluster.value > 1 &&
            !formula_require(t->recipe,
                             formula_equal(formula_remainder(side, cluster), formula_of(0))))
            return refuse(t, rule->line, CLUSTER_MISFIT);
    }
    return true;
}

static bool translate_arguments(const struct translation *t, const struct launch_rule *rule,
                                size_t step) {
    for (size_t i = 0; i < rule->arguments.count; i++) {
        const struct argument_rule *argument = &rule->arguments.items[i];
        struct formula number = argument->value ? translate(t, argument->value) : formula_of(0);
        if (!is_affordable(t->recipe))
            return refuse(t, rule->line, "an argument is too long to evaluate at each call");
        if (!listed_arguments_add(t->evaluation, argument, number.expression, t->recipe, step))
            return false;
    }
    listed_arguments_finish(t->evaluation, t->recipe, step);
    return true;
}

static bool translate_map(const struct translation *t, int index) {
    static const char too_long[] = "a map is too long to evaluate at each call";
    const struct map_rule *rule = &t->evaluation->file->maps[index];
    struct map_layout layout = {rule->offset ? translate(t, rule->offset) : formula_of(0)};
    for (int i = 0; i < rule->rank; i++) {
        layout.sizes[i] = translate(t, rule->sizes[i]);
        if (i)
            layout.steps[i - 1] = translate(t, rule->steps[i - 1]);
    }
    if (!is_affordable(t->recipe))
        return refuse(t, rule->line, too_long);
    return tensor_maps_lay_out(t->evaluation, index, &layout, t->recipe) &&
           (is_affordable(t->recipe) || refuse(t, rule->line, too_long));
}

static struct word macro_of(const struct kernel_file *file, size_t member) {
    const struct symbol *symbols = file->expressions.symbols.items;
    struct word macro;
    if (member >= file->constant_count)
        return symbols[member - 1].name;
    TEXT_FORMAT(macro.text, "KR_%s", symbols[member].name.text + strlen(SIZES_PREFIX));
    return word_upper_case(macro.text);
}

/* A member has its macro's type. One that varies is the low part of an argument's 64 bits. */
static bool add_member(const struct translation *t, size_t member, struct strbuf *definition) {
    const struct kernel_file *file = t->evaluation->file;
    const char *name = file->expressions.symbols.items[member].name.text + strlen(SIZES_PREFIX);
    struct word macro = macro_of(file, member);
    struct formula value = t->symbols[member];
    if (!value.expression) {
        strbuf_printf(definition, "    static constexpr auto %s = %s;\n", name, macro.text);
        return true;
    }
    strbuf_printf(definition, "    alignas(8) decltype(%s) %s;\n", macro.text, name);
    for (size_t i = 0; i < t->recipe->steps.count; i++) {
        struct runtime_step *step = &t->recipe->steps.items[i];
        if (t->recipe->signatures[i].is_listed)
            continue;
        if (step->argument_count == RUNTIME_MAX_ARGUMENTS)
            return error_set(t->evaluation->error, "%s: too many members of sizes vary, at %s",
                             file->path, name);
        step->arguments[step->argument_count++] = formula_argument(RUNTIME_CONSTANT, 0, value);
    }
    return true;
}

static bool add_parameter(const struct translation *t, struct strbuf *definition) {
    const struct expressions *set = &t->evaluation->file->expressions;
    struct runtime_step usual = {0};
    recipe_pass_pointers(&usual, t->evaluation->largest.operation, t->evaluation->taken);
    int pointers = usual.argument_count;
    strbuf_add(definition, "struct kr_sizes {\n");
    for (size_t i = 0; i < set->symbols.count; i++)
        if (text_starts_with(set->symbols.items[i].name.text, SIZES_PREFIX) &&
            !add_member(t, i, definition))
            return false;
    strbuf_add(definition, "};\n");
    /* An empty structure is still a parameter. */
    for (size_t i = 0; i < t->recipe->steps.count; i++) {
        struct runtime_step *step = &t->recipe->steps.items[i];
        if (t->recipe->signatures[i].is_listed)
            continue;
        step->argument_count = GREATER(step->argument_count, pointers + 1);
        step->maps_parameter = t->recipe->maps.count ? pointers + 1 : 0;
    }
    return true;
}

bool run_time_complete(const struct evaluation *evaluation, const struct launch_plan *plan,
                       struct recipe *recipe, struct strbuf *definition) {
    const struct expressions *set = &evaluation->file->expressions;
    SCOPED_PTR struct formula *symbols = xcalloc(set->symbols.count, sizeof *symbols);
    const struct call_sizes *sizes = &evaluation->sizes;
    struct translation t = {evaluation, recipe, symbols};
    if (!formula_require(recipe, sizes->same_form))
        return error_set(evaluation->error, "the operands do not lie as they do at its capacity");
    for (size_t i = 0; i < set->symbols.count; i++)
        symbols[i] = formula_of(evaluation->values[i]);
    for (size_t i = 0; i < sizes->list.count; i++)
        symbols[expressions_find_size(set, sizes->list.items[i].name.text)] =
            sizes->list.items[i].value;
    if (!translate_statements(&t))
        return false;
    for (size_t i = 0; i < recipe->steps.count; i++)
        if (!translate_grid(&t, plan->rules[i], &recipe->steps.items[i]) ||
            (plan->rules[i]->lists_arguments && !translate_arguments(&t, plan->rules[i], i)))
            return false;
    for (int i = 0; i < recipe->plain.map_count; i++)
        if (recipe->maps.items[i].rank && !translate_map(&t, i))
            return false;
    return add_parameter(&t, definition);
}
