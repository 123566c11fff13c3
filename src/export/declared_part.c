/* The entry points of operations that users' files declare. */
#include "export/parts.h"
#include "kernel/declared/reader.h"
#include "kernel/embedded.h"

/* Whether a header may have a name of its own that is the prefix and this, in either case. */
static bool is_taken(const char *name) {
    SCOPED_PTR char *whole = xasprintf("tuned_%s", name);
    bool taken = text_starts_with(name, "runtime_");
    for (int i = 0; i < embedded_count; i++)
        for (const char *at = embedded_texts[i];
             text_starts_with(embedded_paths[i], "export/") && (at = strcasestr(at, whole)); at++)
            taken |= !text_is_name_char(at[strlen(whole)]);
    return taken;
}

static void add_function(struct template *template, const struct operation *operation, int call) {
    const char *stem = template->lower;
    struct strbuf *out = template_piece(template, "declared");
    SCOPED(strbuf) sizes = {0}, operands = {0};
    int rank = 0;
    strbuf_printf(
        out,
        "\n%s_FUNCTION enum %s_route\n%s_%s(struct %s_context *context, enum %s_kind kind,\n   ",
        template->upper, stem, stem, operation->name, stem, stem);
    for (const struct field *field = operation->fields; field->key; field++) {
        if (!field->extent)
            continue;
        strbuf_printf(out, " int64_t %s,", field->key);
        strbuf_printf(&sizes, "%s%s", rank++ ? ", " : "", field->key);
    }
    strbuf_add(out, "\n   ");
    for (int slot = 0; slot < MAX_TENSORS && operation->kernel_operands[slot]; slot++) {
        const char *name = operation->kernel_operands[slot];
        strbuf_printf(out, " %svoid *%s,", declaration_writes(operation, slot) ? "" : "const ",
                      name);
        strbuf_printf(&operands, "%s%s", slot ? ", " : "", name);
    }
    strbuf_printf(out,
                  " cudaStream_t stream) {\n"
                  "    const int64_t sizes[] = {%s};\n"
                  "    const void *operands[%s_RUNTIME_MAX_OPERANDS] = {%s};\n"
                  "    return %s_run_shaped(context, %d, kind, %d, sizes, operands, stream);\n}\n",
                  strbuf_text(&sizes), template->upper, strbuf_text(&operands), stem, call, rank);
}

bool declared_part_add(struct template *template, const struct operation *operation, int call,
                       struct error *error) {
    if (is_taken(operation->name))
        return error_set(error, "a header has its own %s_%s, so the operation needs another name",
                         template->lower, operation->name);
    add_function(template, operation, call);
    return true;
}
