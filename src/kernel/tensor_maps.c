#include "kernel/tensor_maps.h"

#include <inttypes.h>

#include "base/integer.h"

enum { FIRST_TMA_ARCH = 90, TMA_ALIGNMENT = 16, MAX_BOX_SIDE = 256 };
enum { SIZE_BITS = 32, STEP_BITS = 40, OFFSET_BITS = 62 };

struct map_planner {
    const struct evaluation *evaluation;
    const struct map_rule *rule;
    struct recipe *recipe;
    struct runtime_map *map;
};

static struct map_planner planner_of(const struct evaluation *evaluation, int index,
                                     struct recipe *recipe) {
    return (struct map_planner){evaluation, &evaluation->file->maps[index], recipe,
                                &recipe->maps.items[index]};
}

static bool refuse(const struct map_planner *p, const char *reason) {
    return p->evaluation->error &&
           error_set(p->evaluation->error, "%s:%d: map %s: %s", p->evaluation->file->path,
                     p->rule->line, p->rule->name.text, reason);
}

static bool refuse_value(const struct map_planner *p, const char *what, int64_t value,
                         const char *rule) {
    SCOPED_PTR char *reason = p->evaluation->error
                                  ? xasprintf("%s is %" PRId64 "; it must be %s", what, value, rule)
                                  : NULL;
    return refuse(p, reason);
}

/* The rule is about `number`, which the reason gives as it is in the recipe's own call. */
static bool require(const struct map_planner *p, struct formula holds, const char *what,
                    struct formula number, const char *rule) {
    if (formula_require(p->recipe, holds))
        return true;
    runtime_resolve(&p->recipe->plain, number.expression, p->recipe->sizes, &number.value);
    return refuse_value(p, what, number.value, rule);
}

static struct formula is_within(struct formula number, int64_t least, int64_t most) {
    return formula_and(formula_less(formula_of(least - 1), number),
                       formula_less(number, formula_of(most + 1)));
}

static struct formula is_aligned(struct formula bytes) {
    return formula_equal(formula_remainder(bytes, formula_of(TMA_ALIGNMENT)), formula_of(0));
}

/* Nothing is ever a step away along a side of length 1, so its step is given as 0. */
static bool lay_out_step(const struct map_planner *p, struct formula size, struct formula step,
                         struct runtime_map_side *side) {
    int64_t element_bytes = p->map->element_bytes;
    step = formula_choose(formula_equal(size, formula_of(1)), formula_of(0), step);
    if (!require(p, is_within(step, 0, (INT64_C(1) << STEP_BITS) / element_bytes - 1), "a step",
                 step, "at least 0 and below 2^40 bytes"))
        return false;
    struct formula bytes = formula_multiply(step, formula_of(element_bytes));
    side->step_bytes = bytes.value;
    side->step_expression = bytes.expression;
    return require(p, is_aligned(bytes), "a step in bytes", bytes, "a multiple of 16");
}

bool tensor_maps_lay_out(const struct evaluation *evaluation, int index,
                         const struct map_layout *layout, struct recipe *recipe) {
    struct map_planner p = planner_of(evaluation, index, recipe);
    struct formula offset = layout->offset;
    p.map->start = formula_argument(p.map->start.kind, p.map->start.which, offset);
    if (!require(&p,
                 formula_and(is_within(offset, 0, INT64_C(1) << OFFSET_BITS), is_aligned(offset)),
                 "the offset", offset, "a multiple of 16 that is not negative"))
        return false;
    for (int i = 0; i < p.rule->rank; i++) {
        struct formula size = layout->sizes[i];
        p.map->sides[i].size = size.value;
        p.map->sides[i].size_expression = size.expression;
        if (!require(&p, is_within(size, 1, INT64_C(1) << SIZE_BITS), "a size", size,
                     "1 to 2^32") ||
            (i && !lay_out_step(&p, size, layout->steps[i - 1], &p.map->sides[i])))
            return false;
    }
    return true;
}

static bool evaluate(const struct map_planner *p, int expression, int64_t *value) {
    return evaluation_value(p->evaluation, p->rule->line, expression, value);
}

static bool plan_start(const struct map_planner *p) {
    const struct operation *operation = p->evaluation->largest.operation;
    const char *name = p->rule->operand.text;
    if (!strcmp(name, MAP_OF_WORKSPACE)) {
        p->map->start.kind = RUNTIME_WORKSPACE;
        return p->recipe->plain.workspace_bytes || refuse(p, "the configuration has no workspace");
    }
    for (int slot = 0; slot < MAX_TENSORS; slot++) {
        int alignment = p->evaluation->alignments[slot];
        if (!alignment || strcmp(operation->kernel_operands[slot], name) != 0)
            continue;
        p->map->start = (struct runtime_argument){RUNTIME_OPERAND, slot};
        return alignment >= TMA_ALIGNMENT ||
               refuse_value(p, "the alignment of its address", alignment, "at least 16 bytes");
    }
    return refuse(p, "the problem does not use its operand");
}

/* A power of two from `least` to `most`, or 0 where the clause may be left out. */
static bool plan_bytes(const struct map_planner *p, const char *what, int expression, int64_t least,
                       int64_t most, const char *rule, unsigned *bytes) {
    int64_t value = 0;
    if (!evaluate(p, expression, &value))
        return false;
    *bytes = (unsigned)value;
    return (value >= least && value <= most && !(value & (value - 1))) || (!value && least > 1) ||
           refuse_value(p, what, value, rule);
}

static bool plan_box(const struct map_planner *p) {
    struct runtime_map *map = p->map;
    for (int i = 0; i < p->rule->rank; i++) {
        int64_t side = 1;
        if (!evaluate(p, p->rule->box[i], &side))
            return false;
        if (side < 1 || side > MAX_BOX_SIDE)
            return refuse_value(p, "a side of the box", side, "1 to 256");
        map->box[i] = (uint32_t)side;
    }
    const char *what = "the first side of the box in bytes";
    unsigned row_bytes = map->box[0] * map->element_bytes;
    if (row_bytes % TMA_ALIGNMENT)
        return refuse_value(p, what, row_bytes, "a multiple of 16");
    return !map->swizzle_bytes || row_bytes <= map->swizzle_bytes ||
           refuse_value(p, what, row_bytes, "at most the swizzle");
}

static bool plan_rounding(const struct map_planner *p) {
    int64_t rounds = 0;
    if (!evaluate(p, p->rule->tf32, &rounds))
        return false;
    p->map->rounds_to_tf32 = rounds != 0;
    return !rounds || p->map->element_bytes == 4 ||
           refuse_value(p, "element", p->map->element_bytes, "4 with tf32");
}

static bool plan_map(const struct evaluation *evaluation, int index, struct recipe *recipe) {
    struct map_planner p = planner_of(evaluation, index, recipe);
    const struct map_rule *rule = p.rule;
    struct map_layout layout = {0};
    int64_t wanted = 1;
    if (!evaluate(&p, rule->condition, &wanted))
        return false;
    if (!wanted)
        return true;
    if (evaluation->target.arch < FIRST_TMA_ARCH)
        return refuse(&p, "tensor maps need sm_90 or later");
    p.map->rank = (unsigned)rule->rank;
    bool ok =
        plan_start(&p) &&
        plan_bytes(&p, "element", rule->element, 1, 8, "1, 2, 4 or 8", &p.map->element_bytes) &&
        plan_bytes(&p, "swizzle", rule->swizzle, 32, 128, "0, 32, 64 or 128",
                   &p.map->swizzle_bytes) &&
        plan_bytes(&p, "promote", rule->promote, 64, 256, "0, 64, 128 or 256",
                   &p.map->promote_bytes) &&
        plan_rounding(&p) && plan_box(&p) && evaluate(&p, rule->offset, &layout.offset.value);
    for (int i = 0; ok && i < rule->rank; i++)
        ok = evaluate(&p, rule->sizes[i], &layout.sizes[i].value) &&
             (!i || evaluate(&p, rule->steps[i - 1], &layout.steps[i - 1].value));
    return ok && tensor_maps_lay_out(evaluation, index, &layout, recipe);
}

bool tensor_maps_plan(const struct evaluation *evaluation, struct recipe *recipe) {
    for (int i = 0; i < evaluation->file->map_count; i++) {
        VEC_PUSH(&recipe->maps, (struct runtime_map){0});
        recipe->plain.maps = recipe->maps.items;
        recipe->plain.map_count++;
        if (!plan_map(evaluation, i, recipe))
            return false;
    }
    return true;
}

void tensor_maps_define(const struct kernel_file *file, struct strbuf *out) {
    if (!file->map_count)
        return;
    strbuf_add(out, "struct kr_maps {\n");
    for (int i = 0; i < file->map_count; i++)
        strbuf_printf(out, "    kr_tensor_map %s;\n", file->maps[i].member.text);
    strbuf_add(out, "};\n");
}
