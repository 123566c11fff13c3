/* Writes recipes and spans as initialisers of the runtime's structures. */
#include <inttypes.h>

#include "export/parts.h"
#include "export/source.h"

static int position_of(const struct operation *operation, int slot) {
    int position = 0;
    while (slot--)
        position += operation->kernel_operands[slot] != NULL;
    return position;
}

static void add_argument(const struct operation *operation, struct runtime_argument argument,
                         struct strbuf *out) {
    if (argument.kind == RUNTIME_OPERAND)
        argument.which = position_of(operation, argument.which);
    strbuf_printf(out, "{%d, %d, %" PRId64 ", %d}", argument.kind, argument.which, argument.value,
                  argument.expression);
}

static void add_step(const struct operation *operation, const struct runtime_step *step,
                     struct strbuf *out) {
    const struct runtime_geometry *g = &step->geometry;
    const unsigned *const triples[] = {g->grid, g->block, g->cluster};
    const int *sides = step->grid_expressions;
    strbuf_printf(out, "    {%d, {", step->kernel);
    for (size_t i = 0; i < COUNT_OF(triples); i++)
        strbuf_printf(out, "{%u, %u, %u}, ", triples[i][0], triples[i][1], triples[i][2]);
    strbuf_printf(out, "%u, %d}, {%d, %d, %d}, %d, %d, %d,\n     {", g->shared_bytes, g->overlaps,
                  sides[0], sides[1], sides[2], step->condition, step->spares_result,
                  step->argument_count);
    for (int i = 0; i < step->argument_count; i++) {
        strbuf_add(out, i ? ", " : "");
        add_argument(operation, step->arguments[i], out);
    }
    strbuf_printf(out, "}, %d},\n", step->maps_parameter);
}

static void add_map(const struct operation *operation, const struct runtime_map *map,
                    struct strbuf *out) {
    strbuf_printf(out, "    {%u, %u, %u, %u, %u, {", map->rank, map->element_bytes,
                  map->swizzle_bytes, map->promote_bytes, map->rounds_to_tf32);
    for (int i = 0; i < RUNTIME_MAP_RANK; i++)
        strbuf_printf(out, "%s%" PRIu32, i ? ", " : "", map->box[i]);
    strbuf_add(out, "}, ");
    add_argument(operation, map->start, out);
    for (int i = 0; i < RUNTIME_MAP_RANK; i++) {
        const struct runtime_map_side *side = &map->sides[i];
        strbuf_printf(out, "%s{%" PRId64 ", %" PRId64 ", %d, %d}", i ? ", " : ",\n     {",
                      side->size, side->step_bytes, side->size_expression, side->step_expression);
    }
    strbuf_add(out, "}},\n");
}

/* Appends the recipe's pointer to them. */
static void add_maps(struct template *template, const struct operation *operation,
                     const struct runtime_recipe *recipe, size_t number, struct strbuf *pointer) {
    if (!recipe->map_count) {
        strbuf_add(pointer, "NULL");
        return;
    }
    struct strbuf *out = template_piece(template, "maps");
    strbuf_printf(pointer, "%s_maps_%zu", template->lower, number);
    strbuf_printf(out, "static const struct %s_runtime_map %s_maps_%zu[] = {\n", template->lower,
                  template->lower, number);
    for (int i = 0; i < recipe->map_count; i++)
        add_map(operation, &recipe->maps[i], out);
    strbuf_add(out, "};\n");
}

static void add_matmul(const struct runtime_matmul *g, struct strbuf *out) {
    const int64_t numbers[] = {
        g->a_type,   g->b_type,   g->d_type,   g->scale_type, g->compute_type, g->ta,  g->tb,
        g->epilogue, g->m,        g->n,        g->k,          g->batch,        g->lda, g->ldb,
        g->ldc,      g->stride_a, g->stride_b, g->stride_c};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        strbuf_printf(out, "%" PRId64 ", ", numbers[i]);
    source_add_reals(out, (const double[]){g->alpha, g->beta}, 2);
    strbuf_add(out, ", ");
    source_add_words(out, g->algo, sizeof g->algo);
    for (int i = 0; i < RUNTIME_MATMUL_SIZES; i++)
        strbuf_printf(out, "%s%d", i ? ", " : ", {", g->size_expressions[i]);
    strbuf_printf(out, "}, %u, %u, %u", g->a_scale_mode, g->b_scale_mode, g->accumulates_fast);
}

/* Appends the recipe's pointer to them. */
static void add_nodes(struct template *template, const struct runtime_recipe *recipe, size_t number,
                      struct strbuf *pointer) {
    if (!recipe->node_count) {
        strbuf_add(pointer, "NULL");
        return;
    }
    struct strbuf *out = template_piece(template, "nodes");
    strbuf_printf(pointer, "%s_nodes_%zu", template->lower, number);
    strbuf_printf(out, "static const struct %s_runtime_node %s_nodes_%zu[] = {", template->lower,
                  template->lower, number);
    for (int i = 0; i < recipe->node_count; i++) {
        const struct runtime_node *node = &recipe->nodes[i];
        strbuf_printf(out, "%s{%d, {%d, %d, %d}, %" PRId64 "},", i % 4 ? " " : "\n    ", node->kind,
                      node->operands[0], node->operands[1], node->operands[2], node->value);
    }
    strbuf_add(out, "\n};\n");
}

void recipe_source_add(struct template *template, const struct operation *operation,
                       const struct runtime_recipe *recipe, size_t number, size_t first_step) {
    for (int i = 0; i < recipe->step_count; i++)
        add_step(operation, &recipe->steps[i], template_piece(template, "steps"));
    int64_t alignments[MAX_TENSORS] = {0};
    for (int slot = 0; slot < MAX_TENSORS; slot++)
        if (operation->kernel_operands[slot])
            alignments[position_of(operation, slot)] = recipe->alignments[slot];

    struct strbuf *out = template_piece(template, "recipes");
    strbuf_add(out, "    {{");
    source_add_numbers(out, recipe->problem.sizes, RUNTIME_MAX_SIZES);
    strbuf_add(out, ", {");
    source_add_reals(out, recipe->problem.scalars, RUNTIME_MAX_SCALARS);
    strbuf_add(out, "}},\n     ");
    source_add_numbers(out, alignments, MAX_TENSORS);
    strbuf_printf(out, ", %" PRId64 ", %" PRId64 ", &%s_steps[%zu], %d, %d, ",
                  recipe->workspace_bytes, recipe->counter_bytes, template->lower, first_step,
                  recipe->step_count, recipe->kernel_count);
    add_nodes(template, recipe, number, out);
    strbuf_printf(out, ", %d,\n     {", recipe->node_count);
    add_matmul(&recipe->matmul, out);
    strbuf_add(out, "}, ");
    add_maps(template, operation, recipe, number, out);
    strbuf_printf(out, ", %d},\n", recipe->map_count);
}

void recipe_source_add_filler(struct template *template) {
    add_step(NULL, &(struct runtime_step){.argument_count = 1}, template_piece(template, "steps"));
}

static void add_terms(const struct runtime_term *terms, struct strbuf *out) {
    int count = RUNTIME_MAX_SIZES;
    while (count > 1 && !terms[count - 1].factor)
        count--;
    for (int i = 0; i < count; i++)
        strbuf_printf(out, "%s{%" PRId64 ", {%d, %d}}", i ? ", " : ",\n      {", terms[i].factor,
                      terms[i].powers[0], terms[i].powers[1]);
    strbuf_add_char(out, '}');
}

void recipe_source_add_span(struct template *template, const struct runtime_span *span,
                            size_t table, bool pinned) {
    struct strbuf *out = template_piece(template, "spans");
    strbuf_printf(out, "    {%zu, %d,\n     {%d, {%d, %d}, {", table, pinned, span->key_count,
                  span->places[0], span->places[1]);
    source_add_numbers(out, span->range.low, RUNTIME_SPAN_KEYS);
    strbuf_add(out, ", ");
    source_add_numbers(out, span->range.high, RUNTIME_SPAN_KEYS);
    strbuf_add(out, "}, ");
    source_add_numbers(out, span->steps, RUNTIME_SPAN_KEYS);
    add_terms(span->sizes, out);
    strbuf_printf(out, ", {%u, %u}", span->zero_at_one[0], span->zero_at_one[1]);
    add_terms(span->symbols, out);
    strbuf_add(out, "}},\n");
}
