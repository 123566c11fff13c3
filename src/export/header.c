#include "export/header.h"

#include <inttypes.h>

#include "base/integer.h"
#include "base/random.h"
#include "config.h"
#include "export/parts.h"
#include "export/source.h"
#include "export/winners.h"
#include "operations/gemm/gemm.h"

enum { MIB_BITS = 20 };

struct writer {
    const struct export_options *options;
    struct template template;
    struct strmap origins; /* each to its number */
    struct shaped_part shaped;
    struct kernel_part kernels;
    size_t tables, spans, points, entries, steps, gemms;
    int64_t workspace_bytes, counter_bytes, arch;
    bool excludes_reduced;
};

static struct strbuf *piece(struct writer *writer, const char *name) {
    return template_piece(&writer->template, name);
}

static size_t origin_of(struct writer *writer, const struct device_info *device) {
    SCOPED(strbuf) line = {0};
    size_t number;
    source_add_string(&line, device->name);
    strbuf_printf(&line, ", %d, %d, %" PRId64, (int)device->arch, (int)device->sm_count,
                  winner_library_version(device));
    if (strmap_number(&writer->origins, strbuf_text(&line), &number))
        strbuf_printf(piece(writer, "origins"), "    {%s},\n", strbuf_text(&line));
    return number;
}

static void add_point_line(struct writer *writer, const struct header_point *point,
                           const struct recipe *recipe) {
    struct strbuf *out = piece(writer, "points");
    SCOPED_PTR char *text = problem_text(point->problem, PROBLEM_BRIEF | PROBLEM_LABELLED);
    strbuf_add(out, "    {");
    source_add_numbers(out, point->key.at, MAX_KEYS);
    strbuf_add(out, ", ");
    source_add_string(out, text);
    strbuf_add(out, ",\n     ");
    source_add_string(out, point->row->candidate ? point->row->candidate : DEFAULT_CANDIDATE);
    strbuf_printf(
        out, ",\n     %.3f, &%s_origins[%zu], %" PRId64 ", %zu, %zu, %d, %zu, %d, %d},\n",
        point->time_us > 0 ? point->time_us : 0, writer->template.lower,
        origin_of(writer, &point->conditions->device), recipe->plain.workspace_bytes, writer->steps,
        recipe->steps.count, point->problem->operation == &gemm_operation ? (int)writer->gemms : -1,
        writer->kernels.places.count, point->span != NULL, kernel_part_is_arch_specific(recipe));
}

static bool add_point(struct writer *writer, const struct header_point *point,
                      struct recipe *recipe, struct error *error) {
    const struct operation *operation = point->problem->operation;
    const struct settings *settings = &point->conditions->settings;
    add_point_line(writer, point, recipe);
    int64_t workspace_bytes = recipe->plain.workspace_bytes;
    if (operation == &gemm_operation) {
        gemm_part_add_point(&writer->template, point, &recipe->plain);
        writer->gemms++;
        /* At other sizes the library gets as much as it was ranked with. */
        workspace_bytes = GREATER(workspace_bytes, settings->workspace_mib << MIB_BITS);
    } else {
        shaped_part_add_point(&writer->shaped, &writer->template, point, &recipe->plain);
    }
    recipe_source_add(&writer->template, operation, &recipe->plain, writer->points, writer->steps);
    writer->steps += recipe->steps.count;
    writer->workspace_bytes = GREATER(writer->workspace_bytes, workspace_bytes);
    writer->counter_bytes = GREATER(writer->counter_bytes, recipe->plain.counter_bytes);
    writer->excludes_reduced |= (settings->exclude & TRAIT_REDUCED_PRECISION) != 0;
    if (!writer->points++ || recipe->source)
        writer->arch = point->conditions->device.arch;
    return !recipe->source || kernel_part_add(&writer->kernels, &writer->template, point, recipe,
                                              writer->options->binaries, error);
}

static bool add_ranked(struct writer *writer, const struct dispatch_point *at,
                       const struct span *span, struct error *error) {
    const struct ranking *ranking = at->ranking;
    struct header_point point = {at->key, &ranking->problem, ranking->conditions,
                                 at->row, at->row->time_us,  ranking->rows,
                                 span};
    SCOPED(recipe) recipe = {0};
    bool ok = winner_recipe(ranking, at->row, writer->options->kernel_paths, &recipe, error) &&
              add_point(writer, &point, &recipe, error);
    return ok || error_prefix(error, "%s", at->row->candidate);
}

/* Its points are those that are added next. */
static void add_entry_line(struct writer *writer, const struct tuple *low, const struct tuple *key,
                           const char *candidate, size_t point_count) {
    struct strbuf *out = piece(writer, "entries");
    strbuf_add(out, "    {");
    source_add_numbers(out, key->at, MAX_KEYS);
    strbuf_add(out, ", ");
    source_add_string(out, candidate);
    strbuf_printf(out, ", &%s_points[%zu], %zu, ", writer->template.lower, writer->points,
                  point_count);
    source_add_numbers(out, low->at, MAX_KEYS);
    strbuf_add(out, "},\n");
    writer->entries++;
}

struct table_line {
    const char *title;
    const struct problem *member; /* any of its problems */
    struct keys keys;
    bool extends;
    size_t entry_count; /* they are those that are added next */
    int64_t steps[SPAN_KEYS];
};

static bool add_table_line(struct writer *writer, const struct table_line *line,
                           struct error *error) {
    const struct operation *operation = line->member->operation;
    if (operation != &gemm_operation &&
        !shaped_part_admit(&writer->shaped, &writer->template, operation, error))
        return false;
    struct strbuf *out = piece(writer, "tables");
    SCOPED(strbuf) keys = {0};
    for (int i = 0; i < line->keys.count; i++)
        strbuf_printf(&keys, "%s%s", i ? " " : "", dimension_name(line->keys.at[i]).text);
    strbuf_printf(out, "    /* %zu */ {", writer->tables);
    source_add_string(out, line->title);
    strbuf_add(out, ", ");
    source_add_string(out, strbuf_text(&keys));
    strbuf_printf(out, ", %d, %d, &%s_entries[%zu], %zu, ", line->keys.count, line->extends,
                  writer->template.lower, writer->entries, line->entry_count);
    source_add_numbers(out, line->steps, SPAN_KEYS);
    strbuf_add(out, "},\n");
    if (operation == &gemm_operation)
        gemm_part_add_table(&writer->template, &line->keys, line->member, writer->tables);
    writer->tables++;
    return true;
}

static bool add_sweep(struct writer *writer, const struct dispatch_table *table,
                      struct error *error) {
    SCOPED_PTR char *title = dispatch_title(table);
    struct table_line line = {title, &table->points.items[0].ranking->problem, table->keys,
                              table->past_end != PAST_END_MISS, table->entries.count};
    bool ok = add_table_line(writer, &line, error);
    for (size_t i = 0; ok && i < table->entries.count; i++) {
        const struct dispatch_entry *entry = &table->entries.items[i];
        add_entry_line(writer, &entry->points->key, &entry->key, entry->candidate,
                       entry->point_count);
        for (size_t j = 0; ok && j < entry->point_count; j++)
            ok = add_ranked(writer, &entry->points[j], NULL, error);
    }
    return ok;
}

static bool add_range(struct writer *writer, const struct range_table *table,
                      const struct range_entry *entry, struct error *error) {
    const struct span *span = &table->span;
    struct problem problem;
    struct tuple low = ranges_tuple(span, entry->range.low);
    struct header_point point = {ranges_tuple(span, entry->range.high),
                                 &problem,
                                 table->conditions,
                                 &entry->row,
                                 range_entry_estimate(entry, entry->range.high).time_us,
                                 .span = span};
    SCOPED(recipe) recipe = {0};
    add_entry_line(writer, &low, &point.key, ranges_candidate(entry), 1);
    bool ok = span_problem(span, entry->range.high, &problem, error) &&
              winner_range_recipe(table, entry, writer->options->kernel_paths, &recipe, error) &&
              add_point(writer, &point, &recipe, error);
    return ok || error_prefix(error, "%s", ranges_candidate(entry));
}

static bool add_span(struct writer *writer, const struct range_table *table, struct error *error) {
    struct runtime_span span;
    if (table->span.top.operation == &gemm_operation
            ? !gemm_part_span(&table->span, &span, error)
            : !shaped_part_span(&writer->shaped, &writer->template, &table->span, &span, error))
        return false;
    recipe_source_add_span(&writer->template, &span, writer->tables - 1, table->pinned);
    writer->spans++;
    return true;
}

/* A look-up takes the first entry that holds its key, so the ranked sizes come first. */
static bool add_ranges(struct writer *writer, const struct dispatch_ranges *ranges,
                       struct error *error) {
    const struct range_table *table = ranges->table;
    const struct span *span = &table->span;
    SCOPED_PTR char *title = span_title(span);
    struct table_line line = {title,
                              &span->top,
                              ranges_keys(span),
                              false,
                              ranges->exact.count + table->entries.count,
                              {span->steps[0], span->steps[1]}};
    bool ok = add_table_line(writer, &line, error) && add_span(writer, table, error);
    for (size_t i = 0; ok && i < ranges->exact.count; i++) {
        const struct dispatch_point *point = &ranges->exact.items[i];
        add_entry_line(writer, &point->key, &point->key, point->row->candidate, 1);
        ok = add_ranked(writer, point, span, error);
    }
    for (size_t i = 0; ok && i < table->entries.count; i++)
        ok = add_range(writer, table, &table->entries.items[i], error);
    return ok || error_prefix(error, "%s", title);
}

static void finish(struct writer *writer, struct strbuf *out) {
    struct template *template = &writer->template;
    strbuf_add(piece(writer, "version"), PACKAGE_VERSION);
    template_add_number(template, "arch", writer->arch);
    template_add_number(template, "has_specific", writer->kernels.is_arch_specific);
    strbuf_printf(piece(writer, "target"), "%" PRId64 "%s", writer->arch,
                  writer->kernels.is_arch_specific ? "a" : "");
    template_add_number(template, "table_count", (int64_t)writer->tables);
    template_add_number(template, "span_count", (int64_t)writer->spans);
    template_add_number(template, "max_keys", MAX_KEYS);
    template_add_number(template, "max_rank", MAX_RANK);
    template_add_number(template, "has_gemm", writer->gemms > 0);
    template_add_number(template, "excludes_reduced", writer->excludes_reduced);
    template_add_number(template, "workspace_bytes", writer->workspace_bytes);
    template_add_number(template, "counter_bytes", writer->counter_bytes);
    if (!writer->steps)
        recipe_source_add_filler(template);
    uint64_t id = 0;
    for (size_t i = 0; i < template->pieces.count; i++)
        id = hash_text(id, strbuf_text(&template->pieces.items[i]->text));
    strbuf_printf(piece(writer, "id"), "%012" PRIx64, id >> 16);

    template_embed(template, "runtime/expression.h", "runtime");
    template_embed(template, "runtime/recipe.h", "runtime");
    template_embed(template, "runtime/match.h", "runtime");
    template_embed(template, "runtime/span.h", "runtime");
    if (writer->gemms)
        template_embed(template, "runtime/matmul.h", "runtime");
    template_embed(template, "runtime/tensor_map.h", "runtime");
    template_embed(template, "runtime/run.h", "runtime");
    template_expand(template, "launch.inc");
    template_expand(template, "spans.inc");
    if (writer->gemms)
        gemm_part_finish(template);
    if (writer->shaped.kinds.count)
        template_expand(template, "shaped.inc");
    if (writer->kernels.binary_count)
        template_expand(template, "binaries.inc");
    if (writer->kernels.compiled_for)
        template_expand(template, "kernels.inc");
    strbuf_add(out, strbuf_text(template_expand(template, "header.inc")));
}

bool export_tables(const struct dispatch *dispatch, const struct export_options *options,
                   struct strbuf *out, struct error *error) {
    struct writer writer = {options};
    bool ok = template_open(&writer.template, options->prefix, error);
    for (size_t i = 0; ok && i < dispatch->ranges.count; i++)
        ok = add_ranges(&writer, &dispatch->ranges.items[i], error);
    for (size_t i = 0; ok && i < dispatch->tables.count; i++)
        ok = add_sweep(&writer, &dispatch->tables.items[i], error);
    ok = ok && kernel_part_finish(&writer.kernels, &writer.template, error);
    if (ok)
        finish(&writer, out);
    template_close(&writer.template);
    strmap_free(&writer.origins);
    shaped_part_free(&writer.shaped);
    kernel_part_free(&writer.kernels);
    return ok;
}

bool export_row(const struct ranking *ranking, const struct row *row,
                const struct export_options *options, struct strbuf *out, struct error *error) {
    if (row->status != STATUS_OK)
        return error_set(error, "%s: only a verified row can be exported, and this one is %s",
                         row->candidate, choice_name(status_choices, row->status));
    if (!winner_is_granted(row, 0, error))
        return error_set(error, "%s: %s, in kernrank export", row->candidate, error->text);
    struct dispatch_point point = {.ranking = ranking, .best = row, .row = row};
    struct dispatch_entry entry = {.candidate = row->candidate, .points = &point, .point_count = 1};
    struct dispatch_table table = {.points = {&point, 1, 1}, .entries = {&entry, 1, 1}};
    return export_tables(&(struct dispatch){.tables = {&table, 1, 1}}, options, out, error);
}
