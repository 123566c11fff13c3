#include "kernel/evaluation.h"

#include <float.h>
#include <inttypes.h>

#include "base/integer.h"
#include "base/text.h"

enum { MAX_BLOCK_THREADS = 1024, MAX_CLUSTER = 8, FIRST_CLUSTER_ARCH = 90 };
enum { MAX_LAUNCHES = RUNTIME_MAX_KERNELS, MAX_COUNTERS = 1 << 21 };

static bool refuse(const struct evaluation *evaluation, int line, const char *reason) {
    return evaluation->error &&
           error_set(evaluation->error, "%s:%d: %s", evaluation->file->path, line, reason);
}

bool evaluation_value(const struct evaluation *evaluation, int line, int expression,
                      int64_t *value) {
    return !expression ||
           runtime_evaluate(evaluation->file->expressions.nodes.items, expression,
                            evaluation->values, value) ||
           refuse(evaluation, line, "the expression overflows, divides by zero or is out of range");
}

static bool check_range(const struct evaluation *evaluation, int line, const char *what,
                        int64_t value, int64_t least, int64_t most) {
    if (value >= least && value <= most)
        return true;
    return evaluation->error &&
           error_set(evaluation->error,
                     "%s:%d: %s is %" PRId64 "; it must be %" PRId64 " to %" PRId64,
                     evaluation->file->path, line, what, value, least, most);
}

static bool set_sizes(struct evaluation *evaluation, struct recipe *recipe) {
    const struct kernel_file *file = evaluation->file;
    const struct expressions *set = &file->expressions;
    struct call_sizes *sizes = &evaluation->sizes;
    if (!call_sizes_of(&evaluation->largest, recipe, sizes, evaluation->error))
        return error_prefix(evaluation->error, "%s", file->path);
    for (size_t i = 0; i < sizes->list.count; i++) {
        const struct call_size *size = &sizes->list.items[i];
        evaluation->values[expressions_find_size(set, size->name.text)] = size->value.value;
        if (!size->value.expression)
            continue;
        evaluation->values[expressions_find_varies(set, size->name.text)] = 1;
        if (!size->group)
            continue;
        evaluation->values[expressions_find_varies(set, size->group)] = 1;
        if (!strings_contain(&file->varying, size->group))
            return error_set(evaluation->error, "%s: does not say //kr varies %s", file->path,
                             size->group);
    }
    return true;
}

static bool is_listed(const struct kernel_file *file, const char *operand) {
    for (int i = 0; i < file->map_count; i++)
        if (!strcmp(file->maps[i].operand.text, operand))
            return true;
    for (size_t i = 0; i < file->launches.count; i++) {
        const struct launch_rule *rule = &file->launches.items[i];
        for (size_t j = 0; j < rule->arguments.count; j++)
            if (!strcmp(rule->arguments.items[j].pointer.text, operand))
                return true;
    }
    return false;
}

static bool take_optional_operands(struct evaluation *evaluation) {
    const struct operation *operation = evaluation->largest.operation;
    const struct kernel_file *file = evaluation->file;
    for (int slot = 0; slot < MAX_TENSORS; slot++) {
        const char *name = operation->kernel_operands[slot];
        if (!(operation->optional_operands >> slot & 1))
            continue;
        if (strings_contain(&file->taken, name))
            evaluation->taken |= 1U << slot;
        else if (evaluation->alignments[slot] && !is_listed(file, name))
            return error_set(evaluation->error,
                             "%s: the problem has the operand %s, which it names neither in "
                             "//kr takes nor in args()",
                             file->path, name);
    }
    return true;
}

bool evaluation_begin(struct evaluation *evaluation, const struct kernel_file *file,
                      const struct problem *problem, const struct capacity *capacity,
                      const struct kernel_target *target, struct recipe *recipe,
                      struct error *error) {
    *evaluation = (struct evaluation){file, .target = *target, .error = error};
    if (!kernel_file_serves(file, problem->operation))
        return error_set(error, "%s: is not a %s kernel", file->path, problem->operation->name);
    if (file->arch && file->arch != target->arch)
        return error_set(error, "%s:%d: it is written for sm_%da, and the GPU is sm_%d", file->path,
                         file->arch_line, file->arch, target->arch);
    if (file->binary.arch && !ready_binary_suits(&file->binary, target->arch, error))
        return error_prefix(error, "%s", file->code_path);
    if (capacity->count && !file->varying.count)
        return error_set(error, "%s: has no //kr varies line, so it takes no size at run time",
                         file->path);
    if (!recipe_begin(recipe, problem, capacity, &evaluation->largest, error))
        return false;
    recipe_find_alignments(&evaluation->largest, evaluation->alignments);
    if (!take_optional_operands(evaluation))
        return false;
    evaluation->constants = constants_of(&evaluation->largest, target);
    evaluation->values = xcalloc(file->expressions.symbols.count, sizeof *evaluation->values);
    for (size_t i = 0; i < evaluation->constants.integers.count; i++) {
        const struct constant *constant = &evaluation->constants.integers.items[i];
        evaluation->values[expressions_find(&file->expressions, constant->name.text)] =
            constant->value;
    }
    return set_sizes(evaluation, recipe) && evaluation_level(evaluation, 0);
}

void evaluation_free(struct evaluation *evaluation) {
    VEC_FREE(&evaluation->constants.integers);
    call_sizes_free(&evaluation->sizes);
    free(evaluation->values);
}

bool evaluation_level(const struct evaluation *evaluation, int level) {
    const struct kernel_file *file = evaluation->file;
    for (size_t i = 0; i < file->statements.count; i++) {
        const struct statement *s = &file->statements.items[i];
        if (s->kind > STATEMENT_REQUIRE || expression_level(&file->expressions, s->value) != level)
            continue;
        int64_t value = 0;
        if (!evaluation_value(evaluation, s->line, s->value, &value))
            return false;
        if (s->kind == STATEMENT_LET)
            evaluation->values[s->subject] = evaluation->values[s->subject + s->uses_sizes] = value;
        else if (!value)
            return refuse(evaluation, s->line, s->text);
    }
    return true;
}

static bool plan_extent(const struct evaluation *evaluation, int line, const char *what,
                        int expression, int64_t least, int64_t most, unsigned *extent) {
    int64_t value = least;
    if (!evaluation_value(evaluation, line, expression, &value) ||
        !check_range(evaluation, line, what, value, least, most))
        return false;
    *extent = (unsigned)value;
    return true;
}

/* After the grid. A side of 0 counts as 1, and a cluster of one block as none. */
static bool plan_cluster(const struct evaluation *evaluation, const struct launch_rule *rule,
                         struct runtime_geometry *launch) {
    int64_t most = evaluation->target.arch >= FIRST_CLUSTER_ARCH ? MAX_CLUSTER : 1, blocks = 1;
    for (int i = 0; i < 3; i++) {
        unsigned *side = &launch->cluster[i];
        if (!plan_extent(evaluation, rule->line, "the cluster", rule->cluster[i], 0, most, side))
            return false;
        *side = GREATER(*side, 1);
        if (launch->grid[i] % *side)
            return refuse(evaluation, rule->line, CLUSTER_MISFIT);
        blocks *= *side;
    }
    if (blocks == 1)
        memset(launch->cluster, 0, sizeof launch->cluster);
    return check_range(evaluation, rule->line, "the number of blocks in a cluster", blocks, 1,
                       most);
}

static bool plan_launch(const struct evaluation *evaluation, const struct launch_rule *rule,
                        bool is_first, struct runtime_geometry *launch) {
    static const int64_t grid_limits[] = {INT32_MAX, 65535, 65535};
    static const int64_t block_limits[] = {MAX_BLOCK_THREADS, MAX_BLOCK_THREADS, 64};
    int line = rule->line;
    int64_t threads = 1, overlap = 0;
    for (int i = 0; i < 3; i++) {
        if (!plan_extent(evaluation, line, "a side of the grid", rule->grid[i], 1, grid_limits[i],
                         &launch->grid[i]) ||
            !plan_extent(evaluation, line, "a side of the block", rule->block[i], 1,
                         block_limits[i], &launch->block[i]))
            return false;
        threads *= launch->block[i];
    }
    bool is_recent = evaluation->target.arch >= FIRST_CLUSTER_ARCH;
    if (!check_range(evaluation, line, "the number of threads", threads, 1, MAX_BLOCK_THREADS) ||
        !plan_extent(evaluation, line, "shared memory", rule->shared, 0,
                     evaluation->target.shared_bytes, &launch->shared_bytes) ||
        !plan_cluster(evaluation, rule, launch) ||
        !evaluation_value(evaluation, line, rule->overlap, &overlap))
        return false;
    launch->overlaps = overlap && is_recent && !is_first;
    return true;
}

static bool check_block(const struct evaluation *evaluation, const struct launch_rule *rule,
                        const unsigned *block) {
    const unsigned *wanted = rule->required_block;
    if (!wanted[0] || memcmp(wanted, block, sizeof rule->required_block) == 0)
        return true;
    return evaluation->error &&
           error_set(evaluation->error, "%s:%d: %s was compiled for block(%u, %u, %u) alone",
                     evaluation->file->path, rule->line, rule->name, wanted[0], wanted[1],
                     wanted[2]);
}

/* A name with template arguments may not fit the recipe, so the rules tell kernels apart. */
static void add_launch(const struct evaluation *evaluation, const struct launch_plan *plan,
                       struct runtime_geometry geometry, struct recipe *recipe) {
    int at = recipe->plain.step_count, count = recipe->plain.kernel_count, twin = 0;
    const struct launch_rule *rule = plan->rules[at];
    while (strcmp(plan->rules[twin]->name, rule->name) != 0)
        twin++;
    int kernel = twin < at ? recipe->steps.items[twin].kernel : count;
    TEXT_COPY(recipe->kernels[kernel].text, rule->name);
    recipe->plain.kernel_count = GREATER(count, kernel + 1);
    recipe->signatures[at] = (struct launch_signature){rule->line, rule->lists_arguments};
    struct runtime_step *step = recipe_add_step(recipe, (struct runtime_step){kernel, geometry});
    if (!rule->lists_arguments)
        recipe_pass_pointers(step, evaluation->largest.operation, evaluation->taken);
}

static bool plan_launch_rules(const struct evaluation *evaluation, struct recipe *recipe,
                              struct launch_plan *plan) {
    const struct kernel_file *file = evaluation->file;
    bool taken = false; /* whether a launch of this if-else chain runs */
    for (size_t i = 0; i < file->launches.count; i++) {
        const struct launch_rule *rule = &file->launches.items[i];
        int64_t wanted = 1;
        if (rule->is_else && taken)
            continue;
        if (!evaluation_value(evaluation, rule->line, rule->condition, &wanted))
            return false;
        taken = wanted != 0;
        if (!taken)
            continue;
        int at = recipe->plain.step_count;
        struct runtime_geometry geometry;
        if (!check_range(evaluation, rule->line, "the number of launches", at + 1, 1,
                         MAX_LAUNCHES) ||
            !plan_launch(evaluation, rule, at == 0, &geometry) ||
            !check_block(evaluation, rule, geometry.block))
            return false;
        plan->rules[at] = rule;
        add_launch(evaluation, plan, geometry, recipe);
    }
    return recipe->plain.step_count || refuse(evaluation, file->launches.items[0].line,
                                              "the condition of every launch is false");
}

static bool plan_amount(const struct evaluation *evaluation, const struct statement *s,
                        const char *what, int64_t most, int64_t *total) {
    int64_t value = 0;
    if (!evaluation_value(evaluation, s->line, s->value, &value) ||
        !check_range(evaluation, s->line, what, value, 0, most - *total))
        return false;
    *total += value;
    return true;
}

static bool plan_trait(const struct evaluation *evaluation, const struct statement *s,
                       struct recipe *recipe) {
    const struct problem *problem = &evaluation->largest;
    int64_t holds = 1;
    if (!evaluation_value(evaluation, s->line, s->condition, &holds))
        return false;
    if (!holds)
        return true;
    recipe->traits |= (unsigned)s->subject;
    const char *objection = problem->operation->trait_objection
                                ? problem->operation->trait_objection(problem, s->subject)
                                : NULL;
    return !objection || refuse(evaluation, s->line, objection);
}

static bool plan_statement(const struct evaluation *evaluation, const struct statement *s,
                           struct recipe *recipe, int64_t *counters, int64_t *preference) {
    int64_t value = 1;
    switch (s->kind) {
    case STATEMENT_PREFER:
        return evaluation_value(evaluation, s->line, s->value, &value) &&
               (!__builtin_add_overflow(*preference, value, preference) ||
                refuse(evaluation, s->line, "the preferences overflow"));
    case STATEMENT_WORKSPACE:
        return plan_amount(evaluation, s, "the workspace in bytes",
                           evaluation->target.workspace_bytes, &recipe->plain.workspace_bytes);
    case STATEMENT_COUNTERS:
        return plan_amount(evaluation, s, "the number of counters", MAX_COUNTERS, counters);
    case STATEMENT_TRAIT:
        return plan_trait(evaluation, s, recipe);
    default:
        return true;
    }
}

bool evaluation_launches(const struct evaluation *evaluation, struct recipe *recipe,
                         struct launch_plan *plan) {
    int64_t counters = 0;
    plan->preference = 0;
    for (size_t i = 0; i < evaluation->file->statements.count; i++)
        if (!plan_statement(evaluation, &evaluation->file->statements.items[i], recipe, &counters,
                            &plan->preference))
            return false;
    recipe->plain.counter_bytes = counters * (int64_t)sizeof(unsigned);
    return plan_launch_rules(evaluation, recipe, plan);
}

char *evaluation_description(const struct evaluation *evaluation) {
    struct strbuf text = {0};
    for (size_t i = 0; i < evaluation->file->statements.count; i++) {
        const struct statement *s = &evaluation->file->statements.items[i];
        int64_t value = 1;
        if (s->kind != STATEMENT_DESCRIBE ||
            !evaluation_value(evaluation, s->line, s->condition, &value) || !value)
            continue;
        strbuf_add(&text, s->text + (!text.length && s->text[0] == ' '));
        if (s->value && evaluation_value(evaluation, s->line, s->value, &value))
            strbuf_printf(&text, "%" PRId64, value);
        else if (s->value)
            strbuf_add_char(&text, '?');
    }
    return strbuf_take(&text);
}
