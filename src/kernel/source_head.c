#include "kernel/source_head.h"

#include <inttypes.h>

#include "runtime/recipe.h"

#define STANDALONE "//kr-standalone\n"
#define FOLDER "//kr-folder "
#define OPTION "//kr-option "
#define BINARY "//kr-binary "

void source_head_write(const struct source_head *head, struct strbuf *source) {
    strbuf_add(source, head->is_standalone ? STANDALONE : "");
    /* The semicolon keeps a backslash at the end of a path from continuing the comment. */
    for (size_t i = 0; i < head->folders.count; i++)
        strbuf_printf(source, FOLDER "%s;\n", head->folders.items[i]);
    for (size_t i = 0; i < head->options.count; i++)
        strbuf_printf(source, OPTION "%s;\n", head->options.items[i]);
    if (head->binary_path)
        strbuf_printf(source, BINARY "%" PRIx64 " %s;\n", head->binary_hash, head->binary_path);
}

static const char *past_arch(const char *source) {
    return source +
           (kernel_source_is_arch_specific(source) ? strlen(KERNEL_ARCH_SPECIFIC_LINE) : 0);
}

bool source_is_standalone(const char *source) {
    return text_starts_with(past_arch(source), STANDALONE);
}

/* If the line at `*at` has that prefix, takes the line and returns its value, to be freed. */
static char *take_line(const char **at, const char *prefix) {
    const char *end = text_starts_with(*at, prefix) ? strstr(*at, ";\n") : NULL;
    if (!end)
        return NULL;
    const char *value = *at + strlen(prefix);
    *at = end + 2;
    return xstrndup(value, (size_t)(end - value));
}

struct source_head source_head_read(const char *source) {
    struct source_head head = {source_is_standalone(source)};
    if (!head.is_standalone)
        return head;
    const char *at = past_arch(source) + strlen(STANDALONE);
    for (char *folder; (folder = take_line(&at, FOLDER));)
        VEC_PUSH(&head.folders, folder);
    for (char *option; (option = take_line(&at, OPTION));)
        VEC_PUSH(&head.options, option);
    SCOPED_PTR char *binary = take_line(&at, BINARY);
    if (binary) {
        char *path;
        head.binary_hash = strtoull(binary, &path, 16);
        head.binary_path = xstrdup(path + 1);
    }
    return head;
}

void source_head_free(struct source_head *head) {
    strings_free(&head->folders);
    strings_free(&head->options);
    free(head->binary_path);
}

/* The names follow the binary's last zero, one to a line. */
void source_append_symbols(const char *ptx, struct strbuf *binary) {
    strbuf_add_char(binary, '\0');
    for (int kernel = 0; kernel < RUNTIME_MAX_KERNELS; kernel++) {
        char before[32];
        TEXT_FORMAT(before, " " KERNEL_VARIABLE "%d = ", kernel);
        const char *name = strstr(ptx, before);
        name = name ? name + strlen(before) : "";
        strbuf_add_bytes(binary, name, strcspn(name, ";\n"));
        strbuf_add_char(binary, '\n');
    }
}

char *source_find_symbol(const struct strbuf *binary, int kernel) {
    SCOPED(strings) names = {0};
    const char *zero = memrchr(strbuf_text(binary), '\0', binary->length);
    text_split(zero ? zero + 1 : "", '\n', &names);
    return xstrdup((size_t)kernel < names.count ? names.items[kernel] : "");
}
