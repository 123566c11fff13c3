#include "kernel/declared/floor.h"

#include "kernel/declared/declaration.h"

#define FLOOR_PATH "operations/shared/kernels/floor.cu"
#define COMMON_START "// Any operation: begin\n"
#define COMMON_END "// Any operation: end\n"

/* Declares the bytes of `count` tensors of that role as NAME_0 and so on, and appends their
 * pointers to `pointers`. */
static void add_tensors(const struct declaration *d, enum tensor_role role, const char *name,
                        int count, struct strbuf *text, struct strbuf *pointers) {
    for (int i = 0, slot = 0; i < count; i++, slot++) {
        while (slot < d->tensor_count && d->tensors[slot].role != role)
            slot++;
        if (slot >= d->tensor_count) {
            strbuf_printf(text, "//kr let %s_%d = 0\n", name, i);
            strbuf_add(pointers, "nullptr, ");
            continue;
        }
        struct word tensor = word_upper_case(d->tensors[slot].name);
        strbuf_printf(text, "//kr let %s_%d = KR_%s_ELEMENTS * KR_%s_BYTES\n", name, i, tensor.text,
                      tensor.text);
        strbuf_printf(pointers, "slot_%d, ", slot);
    }
}

struct kernel_file *declared_floor(const struct operation *operation, struct error *error) {
    const struct declaration *d = declaration_of(operation);
    const char *start = strstr(builtin_kernel_text(FLOOR_PATH), COMMON_START);
    SCOPED(strbuf) text = {0}, reads = {0}, writes = {0};
    strbuf_printf(&text, "//kr op %s\n//kr role floor\n//kr let MAY_BE_SKEWED = 0\n",
                  operation->name);
    add_tensors(d, TENSOR_INPUT, "READ", MAX_DECLARED_INPUTS, &text, &reads);
    add_tensors(d, TENSOR_OUTPUT, "WRITE", MAX_DECLARED_OUTPUTS, &text, &writes);
    strbuf_add_bytes(&text, start, (size_t)(strstr(start, COMMON_END) - start));
    for (int slot = 0; slot < d->tensor_count; slot++)
        strbuf_printf(&text, "%svoid *slot_%d", slot ? ", " : "KERNEL(", slot);
    strbuf_printf(&text, ") {\n    move({%s}, {%s});\n}\n", strbuf_text(&reads),
                  strbuf_text(&writes));
    return kernel_file_parse_for(operation, FLOOR_PATH, strbuf_text(&text), error);
}
