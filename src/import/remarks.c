#include "import/remarks.h"

#include <inttypes.h>

#include "base/integer.h"
#include "base/text.h"

enum { MAX_REMARKS = 200 };

void remarks_add(struct remarks *remarks, enum remark_kind kind, const char *text, int64_t count,
                 const char *file, size_t line) {
    size_t at;
    /* Assumptions are few and fixed; other texts quote the input, so there is no end to them. */
    if (kind != REMARK_ASSUMED && remarks->list.count >= MAX_REMARKS &&
        !strmap_get(&remarks->index, text, NULL))
        text = kind == REMARK_LEFT_OUT ? "for further reasons, too many to list"
                                       : "there are further notes, too many to list";
    if (strmap_get(&remarks->index, text, &at)) {
        remarks->list.items[at].count = saturating_add(remarks->list.items[at].count, count);
        return;
    }
    strmap_put(&remarks->index, text, remarks->list.count);
    char *place = line ? xasprintf("%s:%zu", file, line) : xstrdup(file);
    VEC_PUSH(&remarks->list, (struct remark){kind, xstrdup(text), place, count});
}

static char *format_remark(const struct remark *remark) {
    struct strbuf line = {0}, printable = {0};
    strbuf_printf(&line, "%s: ", remark->first_place);
    if (remark->kind != REMARK_NOTE)
        strbuf_printf(&line, "%s %" PRId64 "%s: ",
                      remark->kind == REMARK_LEFT_OUT ? "left out" : "assumed for", remark->count,
                      remark->count > 1 ? " (the first is here)" : "");
    strbuf_add(&line, remark->text);
    text_add_printable(&printable, line.data);
    strbuf_free(&line);
    return strbuf_take(&printable);
}

void remarks_format(const struct remarks *remarks, struct strings *lines) {
    for (size_t i = 0; i < remarks->list.count; i++) {
        char *line = format_remark(&remarks->list.items[i]);
        VEC_PUSH(lines, line);
    }
}

void remarks_free(struct remarks *remarks) {
    for (size_t i = 0; i < remarks->list.count; i++) {
        free(remarks->list.items[i].text);
        free(remarks->list.items[i].first_place);
    }
    VEC_FREE(&remarks->list);
    strmap_free(&remarks->index);
}
