#include "export/header.h"

#include <inttypes.h>

#include "base/integer.h"
#include "base/random.h"
#include "config.h"
#include "device/devices.h"
#include "export/parts.h"
#include "export/source.h"
#include "export/unit.h"
#include "export/winners.h"
#include "operations/gemm/gemm.h"

enum { MIB_BITS = 20 };

struct writer {
    const struct export_options *options;
    struct template template;
    struct strmap origins, units, kinds; /* each to its number */
    struct strings includes;
    struct compile_jobs binaries; /* one for each unit, if they are wanted */
    size_t points, entries, steps, kernels, gemms;
    int64_t workspace_bytes, counter_bytes;
    const struct device_info *compiled_for; /* NULL until there is a kernel */
    bool excludes_reduced;
};

static struct strbuf *piece(struct writer *writer, const char *name) {
    return template_piece(&writer->template, name);
}

/* Gives the text a number, and says whether it is new. */
static bool enrol(struct strmap *numbers, const char *text, size_t *number) {
    *number = numbers->count;
    return !strmap_get(numbers, text, number) && strmap_put(numbers, text, *number);
}

static size_t origin_of(struct writer *writer, const struct device_info *device) {
    SCOPED(strbuf) line = {0};
    size_t number;
    source_add_string(&line, device->name);
    strbuf_printf(&line, ", %d, %d, %" PRId64, (int)device->arch, (int)device->sm_count,
                  winner_library_version(device));
    if (enrol(&writer->origins, strbuf_text(&line), &number))
        strbuf_printf(piece(writer, "origins"), "    {%s},\n", strbuf_text(&line));
    return number;
}

static bool add_unit(struct writer *writer, const struct dispatch_point *point,
                     const struct recipe *recipe, size_t *number, struct error *error) {
    const struct device_info *device = &point->ranking->conditions->device;
    if (writer->compiled_for && writer->compiled_for->arch != device->arch)
        return error_set(error,
                         "one header cannot hold kernels for both %s and %s; export the results of "
                         "each apart, with a --prefix of its own",
                         writer->compiled_for->name, device->name);
    writer->compiled_for = device;
    SCOPED_PTR char *identity =
        xasprintf("%s\n%s", recipe->folder ? recipe->folder : "", recipe->source);
    if (!enrol(&writer->units, identity, number))
        return true;
    if (writer->options->binaries) {
        struct recipe copy = {.source = xstrdup(recipe->source),
                              .folder = xstrdup_or_null(recipe->folder)};
        VEC_PUSH(&writer->binaries,
                 (struct compile_job){copy, (int)device->arch, point->row->candidate});
    }
    char name[32];
    TEXT_FORMAT(name, "unit_%zu", *number);
    strbuf_printf(piece(writer, "units"), "\n/* ---- For %s_points[%zu] ---- */\n",
                  writer->template.lower, writer->points);
    return unit_add(recipe, name, piece(writer, "units"), &writer->includes, error);
}

static void add_kernels(struct writer *writer, const struct recipe *recipe, size_t unit) {
    for (int i = 0; i < recipe->plain.kernel_count; i++, writer->kernels++) {
        const char *function = recipe->kernels[i].text;
        strbuf_printf(piece(writer, "kernels"), "        (const void *)unit_%zu::%s,\n", unit,
                      function);
        strbuf_printf(piece(writer, "places"), "        {%zu, \"%s\"},\n", unit, function);
    }
}

static void add_point_line(struct writer *writer, const struct dispatch_point *point,
                           const struct recipe *recipe) {
    const struct ranking *ranking = point->ranking;
    struct strbuf *out = piece(writer, "points");
    SCOPED_PTR char *text = problem_text(&ranking->problem, PROBLEM_BRIEF | PROBLEM_LABELLED);
    strbuf_add(out, "    {");
    source_add_numbers(out, point->key.at, MAX_KEYS);
    strbuf_add(out, ", ");
    source_add_string(out, text);
    strbuf_add(out, ",\n     ");
    source_add_string(out, point->row->candidate);
    strbuf_printf(out, ",\n     %.3f, &%s_origins[%zu], %" PRId64 ", %zu, %zu, %d, %zu},\n",
                  row_is_timed(point->row) ? point->row->time_us : 0, writer->template.lower,
                  origin_of(writer, &ranking->conditions->device), recipe->plain.workspace_bytes,
                  writer->steps, recipe->steps.count,
                  ranking->problem.operation == &gemm_operation ? (int)writer->gemms : -1,
                  writer->kernels);
}

static bool add_recipe(struct writer *writer, const struct dispatch_point *point,
                       struct recipe *recipe, struct error *error) {
    const struct problem *problem = &point->ranking->problem;
    const struct conditions *conditions = point->ranking->conditions;
    size_t unit = 0;
    if (recipe->source && !add_unit(writer, point, recipe, &unit, error))
        return false;
    add_point_line(writer, point, recipe);
    int64_t workspace_bytes = recipe->plain.workspace_bytes;
    if (problem->operation == &gemm_operation) {
        gemm_part_add_point(&writer->template, point, &recipe->plain);
        writer->gemms++;
        /* At other sizes the library gets as much as it was ranked with. */
        workspace_bytes = GREATER(workspace_bytes, conditions->settings.workspace_mib << MIB_BITS);
    } else {
        shaped_part_add_point(&writer->template, &writer->kinds, problem, &recipe->plain);
    }
    recipe_source_add(&writer->template, problem->operation, &recipe->plain, writer->steps);
    add_kernels(writer, recipe, unit);
    writer->steps += recipe->steps.count;
    writer->workspace_bytes = GREATER(writer->workspace_bytes, workspace_bytes);
    writer->counter_bytes = GREATER(writer->counter_bytes, recipe->plain.counter_bytes);
    writer->excludes_reduced |= (conditions->settings.exclude & TRAIT_REDUCED_PRECISION) != 0;
    writer->points++;
    return true;
}

static bool add_point(struct writer *writer, const struct dispatch_point *point,
                      struct error *error) {
    SCOPED(recipe) recipe = {0};
    bool ok =
        winner_recipe(point->ranking, point->row, writer->options->kernel_paths, &recipe, error) &&
        add_recipe(writer, point, &recipe, error);
    return ok || error_prefix(error, "%s", point->row->candidate);
}

static bool add_entry(struct writer *writer, const struct dispatch_entry *entry,
                      struct error *error) {
    struct strbuf *out = piece(writer, "entries");
    strbuf_add(out, "    {");
    source_add_numbers(out, entry->key.at, MAX_KEYS);
    strbuf_add(out, ", ");
    source_add_string(out, entry->candidate);
    strbuf_printf(out, ", &%s_points[%zu], %zu},\n", writer->template.lower, writer->points,
                  entry->point_count);
    writer->entries++;
    for (size_t i = 0; i < entry->point_count; i++)
        if (!add_point(writer, &entry->points[i], error))
            return false;
    return true;
}

static bool add_table(struct writer *writer, const struct dispatch_table *table, size_t number,
                      struct error *error) {
    const struct operation *operation = table->points.items[0].ranking->problem.operation;
    if (operation != &gemm_operation && !shaped_part_serves(operation))
        return error_set(error, "a header has no entry point for %s", operation->name);
    struct strbuf *out = piece(writer, "tables"), keys = {0};
    SCOPED_PTR char *title = dispatch_title(table);
    for (int i = 0; i < table->keys.count; i++)
        strbuf_printf(&keys, "%s%s", i ? " " : "", dimension_name(table->keys.at[i]).text);
    strbuf_printf(out, "    /* %zu */ {", number);
    source_add_string(out, title);
    strbuf_add(out, ", ");
    source_add_string(out, strbuf_text(&keys));
    strbuf_printf(out, ", %d, %d, &%s_entries[%zu], %zu},\n", table->keys.count,
                  table->past_end != PAST_END_MISS, writer->template.lower, writer->entries,
                  table->entries.count);
    strbuf_free(&keys);
    if (operation == &gemm_operation)
        gemm_part_add_table(&writer->template, table, number);
    for (size_t i = 0; i < table->entries.count; i++)
        if (!add_entry(writer, &table->entries.items[i], error))
            return false;
    return true;
}

static bool add_binaries(struct writer *writer, struct error *error) {
    const char *prefix = writer->template.lower;
    struct strbuf *images = piece(writer, "images");
    gpus_compile(writer->binaries.items, writer->binaries.count);
    for (size_t i = 0; i < writer->binaries.count; i++) {
        const struct compile_job *job = &writer->binaries.items[i];
        if (job->failure)
            return error_set(error, "%s: %s", job->candidate, job->failure);
        strbuf_printf(images, "static const uint64_t %s_cubin_%zu[] = ", prefix, i);
        source_add_words(images, job->cubin.data, job->cubin.length);
        strbuf_add(images, ";\n");
        strbuf_printf(piece(writer, "cubins"), "        %s_cubin_%zu,\n", prefix, i);
    }
    return true;
}

static void add_number(struct writer *writer, const char *name, int64_t value) {
    strbuf_printf(piece(writer, name), "%" PRId64, value);
}

static void finish(struct writer *writer, size_t table_count, int64_t arch, struct strbuf *out) {
    struct template *template = &writer->template;
    strbuf_add(piece(writer, "version"), PACKAGE_VERSION);
    add_number(writer, "arch", writer->compiled_for ? writer->compiled_for->arch : arch);
    add_number(writer, "table_count", (int64_t)table_count);
    add_number(writer, "max_keys", MAX_KEYS);
    add_number(writer, "max_rank", MAX_RANK);
    add_number(writer, "has_gemm", writer->gemms > 0);
    add_number(writer, "excludes_reduced", writer->excludes_reduced);
    add_number(writer, "workspace_bytes", writer->workspace_bytes);
    add_number(writer, "counter_bytes", writer->counter_bytes);
    for (size_t i = 0; i < writer->includes.count; i++)
        strbuf_printf(piece(writer, "includes"), "#if __has_include(<%s>)\n#include <%s>\n#endif\n",
                      writer->includes.items[i], writer->includes.items[i]);
    uint64_t id = 0;
    for (size_t i = 0; i < template->pieces.count; i++)
        id = hash_text(id, strbuf_text(&template->pieces.items[i]->text));
    strbuf_printf(piece(writer, "id"), "%012" PRIx64, id >> 16);

    template_embed(template, "runtime/expression.h", "runtime");
    template_embed(template, "runtime/recipe.h", "runtime");
    template_embed(template, "runtime/match.h", "runtime");
    if (writer->gemms)
        template_embed(template, "runtime/matmul.h", "runtime");
    template_embed(template, "runtime/run.h", "runtime");
    template_expand(template, "launch.inc");
    if (writer->gemms)
        gemm_part_finish(template);
    if (writer->kinds.count)
        template_expand(template, "shaped.inc");
    if (writer->binaries.count)
        template_expand(template, "binaries.inc");
    if (writer->compiled_for)
        template_expand(template, "kernels.inc");
    strbuf_add(out, strbuf_text(template_expand(template, "header.inc")));
}

bool export_tables(const struct dispatch_table *tables, size_t count,
                   const struct export_options *options, struct strbuf *out, struct error *error) {
    struct writer writer = {options};
    bool ok = template_open(&writer.template, options->prefix, error);
    for (size_t i = 0; ok && i < count; i++)
        ok = add_table(&writer, &tables[i], i, error);
    ok = ok && add_binaries(&writer, error);
    if (ok)
        finish(&writer, count, tables->points.items[0].ranking->conditions->device.arch, out);
    template_close(&writer.template);
    strmap_free(&writer.origins);
    strmap_free(&writer.units);
    strmap_free(&writer.kinds);
    strings_free(&writer.includes);
    compile_jobs_free(&writer.binaries);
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
    return export_tables(&table, 1, options, out, error);
}
