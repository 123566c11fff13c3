#include "export/template.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "kernel/contract.h"

#define STEM "tuned"
#define UPPER_STEM "TUNED"

bool template_check_prefix(const char *prefix, struct error *error) {
    size_t length = strspn(prefix, "abcdefghijklmnopqrstuvwxyz0123456789_");
    if (prefix[length] || !islower((unsigned char)*prefix) || length >= PREFIX_SIZE)
        return error_set(error,
                         "\"%.60s\" is no prefix: that is a lower-case letter, then up to %d more, "
                         "digits or underscores",
                         prefix, PREFIX_SIZE - 2);
    if (strcmp(prefix, "kr") == 0 || text_starts_with(prefix, "kr_"))
        return error_set(error, "the prefix kr belongs to the kernels; choose another");
    return true;
}

bool template_open(struct template *template, const char *prefix, struct error *error) {
    *template = (struct template){0};
    if (!template_check_prefix(prefix, error))
        return false;
    for (size_t i = 0; prefix[i]; i++) {
        template->lower[i] = prefix[i];
        template->upper[i] = (char)toupper((unsigned char)prefix[i]);
    }
    return true;
}

static struct template_piece *find_piece(const struct template *template, const char *name,
                                         size_t length) {
    for (size_t i = 0; i < template->pieces.count; i++) {
        struct template_piece *piece = template->pieces.items[i];
        if (strncmp(piece->name, name, length) == 0 && !piece->name[length])
            return piece;
    }
    return NULL;
}

struct strbuf *template_piece(struct template *template, const char *name) {
    struct template_piece *piece = find_piece(template, name, strlen(name));
    if (!piece) {
        piece = xmemdup(&(struct template_piece){name}, sizeof *piece);
        VEC_PUSH(&template->pieces, piece);
    }
    return &piece->text;
}

void template_add_number(struct template *template, const char *name, int64_t value) {
    strbuf_printf(template_piece(template, name), "%" PRId64, value);
}

/* The prefix lets one program include exports with different versions of the runtime. */
void template_embed(struct template *template, const char *path, const char *name) {
    struct strbuf *out = template_piece(template, name);
    const char *text = builtin_kernel_text(path);
    for (const char *at = text; *at; at++) {
        while (text_starts_with(at, "#include \"runtime/"))
            at = strchr(at, '\n') + 1;
        bool begins_name = at == text || at[-1] != '_';
        if (begins_name && (text_starts_with(at, "runtime_") || text_starts_with(at, "RUNTIME_")))
            strbuf_printf(out, "%s_", *at == 'r' ? template->lower : template->upper);
        strbuf_add_char(out, *at);
    }
}

struct strbuf *template_expand(struct template *template, const char *name) {
    SCOPED_PTR char *path = xasprintf("export/template/%s", name);
    struct strbuf *out = template_piece(template, name);
    for (const char *at = builtin_kernel_text(path); *at;) {
        if (*at == '@') {
            size_t length = strcspn(at + 1, "@");
            const struct template_piece *piece = find_piece(template, at + 1, length);
            strbuf_add(out, piece ? strbuf_text(&piece->text) : "");
            at += length + 2;
        } else if (text_starts_with(at, STEM "_") || text_starts_with(at, UPPER_STEM "_")) {
            strbuf_add(out, *at == *STEM ? template->lower : template->upper);
            at += strlen(STEM);
        } else {
            strbuf_add_char(out, *at++);
        }
    }
    return out;
}

void template_close(struct template *template) {
    for (size_t i = 0; i < template->pieces.count; i++) {
        strbuf_free(&template->pieces.items[i]->text);
        free(template->pieces.items[i]);
    }
    VEC_FREE(&template->pieces);
}
