/* The data behind template/kernels.inc and template/binaries.inc. */
#include "base/integer.h"
#include "export/parts.h"
#include "export/source.h"
#include "export/unit.h"

/* A kernel has one limit of dynamic shared memory, so recipes share it only if they set the same.
 */
static char *identity_of(const struct recipe *recipe) {
    unsigned shared_bytes[RUNTIME_MAX_KERNELS] = {0};
    struct strbuf identity = {0};
    for (size_t i = 0; i < recipe->steps.count; i++) {
        const struct runtime_step *step = &recipe->steps.items[i];
        if (step->kernel != RUNTIME_MATMUL)
            shared_bytes[step->kernel] =
                GREATER(shared_bytes[step->kernel], step->geometry.shared_bytes);
    }
    for (int i = 0; i < recipe->plain.kernel_count; i++)
        if (shared_bytes[i])
            strbuf_printf(&identity, "%s %u\n", recipe->kernels[i].text, shared_bytes[i]);
    strbuf_printf(&identity, "%s\n%s", recipe->folder ? recipe->folder : "", recipe->source);
    return strbuf_take(&identity);
}

/* A kernel must exist in each of nvcc's passes, even one whose target lacks its instructions. The
 * compiler drops the statement behind the else, even with -G, so the assembler never sees it. */
static const char trap_for_asm[] = "#pragma push_macro(\"asm\")\n#undef asm\n"
                                   "#define asm if constexpr (true) __trap(); else asm\n#endif\n";
static const char asm_again[] = "#undef asm\n#pragma pop_macro(\"asm\")\n#endif\n";

bool kernel_part_is_arch_specific(const struct recipe *recipe) {
    return recipe->source && kernel_source_is_arch_specific(recipe->source) &&
           !source_is_standalone(recipe->source);
}

static bool add_unit(struct kernel_part *part, struct template *template,
                     const struct recipe *recipe, size_t number, struct error *error) {
    struct strbuf *units = template_piece(template, "units");
    char name[32];
    TEXT_FORMAT(name, "unit_%zu", number);
    bool is_specific = kernel_part_is_arch_specific(recipe);
    SCOPED_PTR char *if_other_pass =
        xasprintf("#if !%s_PASS_HAS_%sARCH\n", template->upper, is_specific ? "SPECIFIC_" : "");
    part->is_arch_specific |= is_specific;
    strbuf_printf(units, "\n/* ---- Unit %zu ---- */\n%s%s", number, if_other_pass, trap_for_asm);
    bool ok = unit_add(recipe, name, units, &part->includes, error);
    strbuf_printf(units, "%s%s", if_other_pass, asm_again);
    return ok;
}

bool kernel_part_add(struct kernel_part *part, struct template *template,
                     const struct header_point *point, const struct recipe *recipe,
                     bool with_binaries, struct error *error) {
    const struct device_info *device = &point->conditions->device;
    if (part->compiled_for && part->compiled_for->arch != device->arch)
        return error_set(error,
                         "one header cannot hold kernels for both %s and %s; export the results of "
                         "each apart, with a --prefix of its own",
                         part->compiled_for->name, device->name);
    part->compiled_for = device;
    SCOPED_PTR char *identity = identity_of(recipe);
    size_t unit;
    bool is_new = strmap_number(&part->units, identity, &unit);
    bool is_standalone = source_is_standalone(recipe->source);
    if (is_new) {
        struct compile_job job = {.arch = (int)device->arch, point->row->candidate};
        memcpy(job.recipe.kernels, recipe->kernels, sizeof recipe->kernels);
        job.recipe.source = with_binaries || is_standalone ? xstrdup(recipe->source) : NULL;
        job.recipe.folder = xstrdup_or_null(recipe->folder);
        VEC_PUSH(&part->binaries, job);
        part->binary_count += job.recipe.source != NULL;
        part->source_count += !is_standalone;
    }
    struct strbuf *kernels = template_piece(template, "kernels");
    for (int i = 0; i < recipe->plain.kernel_count; i++) {
        VEC_PUSH(&part->places, (struct kernel_place){unit, i});
        if (is_standalone)
            strbuf_add(kernels, "        NULL,\n");
        else
            strbuf_printf(kernels, "        (const void *)unit_%zu::%s,\n", unit,
                          recipe->kernels[i].text);
    }
    return !is_new || is_standalone || add_unit(part, template, recipe, unit, error);
}

static void add_binary(struct template *template, const struct strbuf *cubin, size_t unit) {
    struct strbuf *images = template_piece(template, "images");
    struct strbuf *cubins = template_piece(template, "cubins");
    if (!cubin->length) {
        strbuf_add(cubins, "        NULL,\n");
        return;
    }
    strbuf_printf(images, "static const uint64_t %s_cubin_%zu[] = ", template->lower, unit);
    source_add_words(images, cubin->data, cubin->length);
    strbuf_add(images, ";\n");
    strbuf_printf(cubins, "        %s_cubin_%zu,\n", template->lower, unit);
}

static void add_place(const struct kernel_part *part, struct template *template,
                      struct kernel_place place) {
    const struct compile_job *job = &part->binaries.items[place.unit];
    struct strbuf *places = template_piece(template, "places");
    SCOPED_PTR char *symbol =
        job->recipe.source ? recipe_symbol(&job->recipe, place.kernel, &job->cubin) : NULL;
    strbuf_printf(places, "        {%zu, ", place.unit);
    source_add_string(places, symbol);
    strbuf_add(places, "},\n");
}

bool kernel_part_finish(struct kernel_part *part, struct template *template, struct error *error) {
    gpus_compile(part->binaries.items, part->binaries.count);
    for (size_t i = 0; i < part->binaries.count; i++) {
        const struct compile_job *job = &part->binaries.items[i];
        if (job->failure)
            return error_set(error, "%s: %s", job->candidate, job->failure);
        add_binary(template, &job->cubin, i);
    }
    for (size_t i = 0; i < part->places.count; i++)
        add_place(part, template, part->places.items[i]);
    template_add_number(template, "has_sources", part->source_count > 0);
    template_add_number(template, "lacks_sources", part->source_count < part->binaries.count);
    template_add_number(template, "lacks_binaries", part->binary_count < part->binaries.count);
    for (size_t i = 0; i < part->includes.count; i++)
        strbuf_printf(template_piece(template, "includes"),
                      "#if __has_include(<%s>)\n#include <%s>\n#endif\n", part->includes.items[i],
                      part->includes.items[i]);
    return true;
}

void kernel_part_free(struct kernel_part *part) {
    strmap_free(&part->units);
    strings_free(&part->includes);
    VEC_FREE(&part->places);
    compile_jobs_free(&part->binaries);
}
