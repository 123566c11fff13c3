#include "import/table_header.h"

#include "import/cells.h"

static bool has_key(const struct table_header *header, const char *key) {
    for (size_t i = 0; i < header->keys.count; i++)
        if (header->keys.items[i] && strcmp(header->keys.items[i], key) == 0)
            return true;
    return headings_have(&header->headings, key);
}

/* Beside A, B is a matrix. Beside a sequence length, the batch is the model's. */
static bool lacks_batch(const struct table_header *header) {
    return !header->of_layers && !has_key(header, "batch") &&
           !headings_have_word(&header->headings, "a seq seqlen seqlength sequencelength");
}

/* What a column gives, among the table's other columns. */
static const char *column_key(struct reading *reading, const struct table_header *header,
                              const char *heading) {
    const char *key = heading_key(heading, header->source);
    if (!key || headings_say_better(&header->headings, heading) ||
        (!header->of_layers && text_list_has("form in_features out_features", key)) ||
        (text_list_has("sizes shape", key) && (header->of_layers || has_key(header, "k"))) ||
        (strcmp(key, "shape") == 0 && has_key(header, "sizes")) ||
        (strcmp(key, "perhaps_batch") == 0 && !lacks_batch(header)))
        return NULL;
    if (strcmp(key, "perhaps_batch") == 0) {
        SCOPED_PTR char *note = xasprintf("the column \"%.40s\" was read as the batch of a batched "
                                          "GEMM; rename it if it is something else",
                                          heading);
        reading_note(reading, note);
        return "batch";
    }
    if (strcmp(key, "shape") == 0) {
        reading_note(reading, "each shape was read as M x N x K; for another order, give its "
                              "column a heading such as \"M x K x N\"");
        return "sizes";
    }
    if (text_list_has("d_type", heading) && has_key(header, "a_type"))
        return "d_type";
    return strcmp(key, "out_features") == 0 ? "m" : strcmp(key, "in_features") == 0 ? "k" : key;
}

static bool add_column(struct table_header *header, const char *heading, const char *key,
                       struct strbuf *unused, struct error *error) {
    bool may_repeat = !key || header->source || text_list_has("name group unsupported", key);
    for (size_t i = 0; !may_repeat && i < header->keys.count; i++)
        if (header->keys.items[i] && strcmp(header->keys.items[i], key) == 0)
            return error_set(
                error, "the columns \"%.60s\" and \"%.60s\" both give %s; remove or rename one",
                header->headings.items[i], heading, key);
    VEC_PUSH(&header->keys, key);
    if (!key && *heading && unused->length < 400)
        strbuf_printf(unused, "%s \"%.40s\"", unused->length ? "," : "columns not used:", heading);
    return true;
}

bool table_header_read(struct reading *reading, struct table_header *header, const char *line,
                       char separator, struct error *error) {
    table_header_free(header);
    *header = (struct table_header){separator, xstrdup(line)};
    cells_split(line + (*line == '#'), separator, &header->headings);
    header->of_layers = headings_are_of_layers(&header->headings);
    header->source = headings_source(&header->headings);
    SCOPED(strbuf) unused = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < header->headings.count; i++) {
        const char *heading = header->headings.items[i];
        ok = add_column(header, heading, column_key(reading, header, heading), &unused, error);
    }
    if (unused.length)
        reading_note(reading, unused.data);
    return ok;
}

void table_header_free(struct table_header *header) {
    VEC_FREE(&header->keys);
    strings_free(&header->headings);
    free(header->line);
}
