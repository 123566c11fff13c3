#include "kernel/source.h"

#include <float.h>
#include <inttypes.h>

#include "kernel/listed_arguments.h"

/* An int where that holds it, else a long long. */
static void add_integer(struct strbuf *out, int64_t value) {
    const char *suffix = value > INT32_MAX || value < INT32_MIN ? "LL" : "";
    if (value >= 0)
        strbuf_printf(out, "%" PRId64 "%s", value, suffix);
    else /* the most negative value has no literal */
        strbuf_printf(out, "(%" PRId64 "%s - 1)", value + 1, suffix);
}

static void define_real(struct strbuf *out, const char *name, double value) {
    strbuf_printf(out, "#define %s (%.17e)\n", name, fmax(-DBL_MAX, fmin(DBL_MAX, value)));
}

static void add_place(struct strbuf *out, const char *path, int line) {
    strbuf_printf(out, "#line %d \"", line);
    for (const char *c = path; *c; c++) { /* the path is printable already */
        if (*c == '"' || *c == '\\')
            strbuf_add_char(out, '\\');
        strbuf_add_char(out, *c);
    }
    strbuf_add(out, "\"\n");
}

/* Code that needs no prelude gets only the macros that it uses, so one compilation serves every
 * problem and configuration that agree in those. */
static void add_macros(const struct evaluation *evaluation, struct strbuf *out) {
    const struct kernel_file *file = evaluation->file;
    for (size_t i = 0; i < file->expressions.symbols.count; i++) {
        const struct symbol *symbol = &file->expressions.symbols.items[i];
        if (!symbol_is_macro(symbol) ||
            (file->needs_no_prelude && (symbol->is_hidden || i < file->constant_count)))
            continue;
        strbuf_printf(out, "#define %s ", symbol->name.text);
        add_integer(out, evaluation->values[i]);
        strbuf_add_char(out, '\n');
    }
}

static void add_prelude(const struct evaluation *evaluation, const char *sizes_definition,
                        const char *maps_definition, struct strbuf *out) {
    const struct expressions *set = &evaluation->file->expressions;
    const struct operation *operation = evaluation->largest.operation;
    define_real(out, "KR_ALPHA", evaluation->constants.alpha);
    define_real(out, "KR_BETA", evaluation->constants.beta);
    strbuf_add(out, sizes_definition);
    strbuf_add(out, "#include \"kernel/include/kernrank.cuh\"\n");
    strbuf_add(out, operation->prelude ? operation->prelude : "");
    strbuf_add(out, maps_definition);
    for (size_t i = 0; i < set->symbols.count; i++)
        if (set->symbols.items[i].is_hidden)
            strbuf_printf(out, "#undef %s\n", set->symbols.items[i].name.text);
}

static void add_code(const struct evaluation *evaluation, struct strbuf *out) {
    const struct kernel_file *file = evaluation->file;
    size_t done = 0;
    add_place(out, file->code_path, 1);
    for (size_t i = 0; i < file->settings.count; i++) {
        const struct code_setting *setting = &file->settings.items[i];
        strbuf_add_bytes(out, file->source + done, setting->at - done);
        add_integer(out, evaluation->values[setting->symbol]);
        done = setting->at + setting->length;
    }
    strbuf_add(out, file->source + done);
    strbuf_add_char(out, '\n');
}

/* A header's own #define would otherwise win, with only a warning. */
static void assert_macros_kept(const struct evaluation *evaluation, struct strbuf *out) {
    const struct kernel_file *file = evaluation->file;
    for (size_t i = file->constant_count; i < file->expressions.symbols.count; i++) {
        const struct symbol *symbol = &file->expressions.symbols.items[i];
        const char *name = symbol->name.text;
        if (!symbol_is_macro(symbol) || symbol->is_hidden)
            continue;
        strbuf_printf(out, "#ifdef %s\n", name);
        add_place(out, file->path, symbol->line);
        strbuf_printf(out, "static_assert((%s) == ", name);
        add_integer(out, evaluation->values[i]);
        strbuf_printf(out,
                      ", \"" OWN_ASSERTION "the code defines %s again; put that under #ifndef\");\n"
                      "#endif\n",
                      name);
    }
}

/* With values in place of the directives' names among its template arguments. */
static void add_kernel_name(const struct evaluation *evaluation, const char *name,
                            struct strbuf *out) {
    const char *at = name + strcspn(name, "<");
    strbuf_add_bytes(out, name, (size_t)(at - name));
    while (*at) {
        size_t length = text_name_length(at);
        SCOPED_PTR char *word = xstrndup(at, length + !length);
        int symbol = at[-1] == ':' ? -1 : expressions_find(&evaluation->file->expressions, word);
        if (symbol >= 0)
            add_integer(out, evaluation->values[symbol]);
        else
            strbuf_add(out, word);
        at += strlen(word);
    }
}

/* The compiler reports a mistake in these at the launch's directive. */
static void add_launches(const struct evaluation *evaluation, const struct launch_plan *plan,
                         const struct recipe *recipe, struct strbuf *out) {
    int named = 0;
    for (size_t i = 0; i < recipe->steps.count; i++) {
        const struct runtime_step *step = &recipe->steps.items[i];
        if (step->kernel == named) {
            add_place(out, evaluation->file->path, plan->rules[i]->line);
            strbuf_printf(out, "extern \"C\" { __device__ auto " KERNEL_VARIABLE "%d = &", named++);
            add_kernel_name(evaluation, plan->rules[i]->name, out);
            strbuf_add(out, "; }\n");
        }
        if (plan->rules[i]->lists_arguments) {
            add_place(out, evaluation->file->path, plan->rules[i]->line);
            listed_arguments_assert(evaluation, plan->rules[i], step, out);
            strbuf_add_char(out, '\n');
        }
    }
}

char *source_make(const struct evaluation *evaluation, const struct launch_plan *plan,
                  const struct recipe *recipe, const char *sizes_definition,
                  const char *maps_definition) {
    const struct kernel_file *file = evaluation->file;
    struct strbuf out = {0};
    strbuf_add(&out, file->arch ? KERNEL_ARCH_SPECIFIC_LINE : "");
    source_head_write(&file->head, &out);
    if (file->head.binary_path) {
        for (size_t i = 0; i < recipe->steps.count; i++)
            strbuf_printf(&out, "// " KERNEL_VARIABLE "%d = %s;\n", recipe->steps.items[i].kernel,
                          plan->rules[i]->name);
        return strbuf_take(&out);
    }
    if (file->head.is_standalone)
        strbuf_add(&out, "#include \"kernel/include/parameters.cuh\"\n");
    add_macros(evaluation, &out);
    if (!file->needs_no_prelude)
        add_prelude(evaluation, sizes_definition, maps_definition, &out);
    strbuf_add(&out, strbuf_text(&file->const_definitions));
    strbuf_add(&out, strbuf_text(&file->option_definitions));
    add_code(evaluation, &out);
    if (file->head.is_standalone) {
        strbuf_add_char(&out, '\n'); /* in case the code ends in a backslash */
        assert_macros_kept(evaluation, &out);
        add_launches(evaluation, plan, recipe, &out);
    }
    return strbuf_take(&out);
}
