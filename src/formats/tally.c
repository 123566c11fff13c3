#include "formats/tally.h"

#include <inttypes.h>

#include "base/integer.h"
#include "base/random.h"
#include "problem/spec.h"

enum { MAX_REMARKS = 200 };

struct problem tally_blank(const struct operation *operation) {
    struct problem problem = {.operation = operation};
    struct error ignored;
    for (const struct field *field = operation->fields; field->key; field++)
        if (field->fallback)
            field_parse(field, field->fallback, &problem, &ignored);
    return problem;
}

/* Writing a problem as text would take longer than reading the line of a log that it came from,
 * so equal problems are found by the bytes of their fields. */
static size_t identity_bytes(const struct field *field, const void *value) {
    if (field->label)
        return 0;
    if (field->kind == FIELD_SHAPE)
        return (size_t)((const struct shape *)value)->rank * sizeof(int64_t);
    return field->kind == FIELD_CHOICE || field->kind == FIELD_AXES ? sizeof(int) : sizeof(int64_t);
}

static void write_identity(const struct problem *problem, struct strbuf *out) {
    strbuf_add(out, problem->operation->name);
    for (const struct field *field = problem->operation->fields; field->key; field++) {
        const void *value = (const char *)problem + field->offset;
        strbuf_add_bytes(out,
                         field->kind == FIELD_SHAPE ? ((const struct shape *)value)->size : value,
                         identity_bytes(field, value));
    }
}

/* The problem's earlier twin; otherwise NULL, and `key` is where it belongs in the index. */
static struct problem *find(struct tally *tally, const struct problem *problem, struct label *key) {
    struct strbuf *both = &tally->identity;
    strbuf_clear(both);
    write_identity(problem, both);
    size_t length = both->length, at;
    for (uint64_t attempt = 0;; attempt++) {
        TEXT_FORMAT(key->text, "%" PRIx64, hash_bytes(attempt, both->data, length));
        if (!strmap_get(&tally->index, key->text, &at))
            return NULL;
        both->length = length;
        write_identity(&tally->problems.items[at], both);
        if (both->length == 2 * length && memcmp(both->data, both->data + length, length) == 0)
            return &tally->problems.items[at];
    }
}

static bool reads_back(const struct problem *problem, struct error *error) {
    struct problem copy;
    char *text = problem_text(problem, PROBLEM_CANONICAL);
    bool ok = problem_parse(text, &copy, error);
    free(text);
    return ok;
}

bool tally_add(struct tally *tally, struct problem *problem, struct error *error) {
    if (!problem->operation->complete(problem, error))
        return false;
    problem->count = LESSER(problem->count, MAX_ELEMENTS);
    struct label key;
    struct problem *twin = find(tally, problem, &key);
    if (twin) {
        twin->count = LESSER(twin->count + problem->count, MAX_ELEMENTS);
        if (!twin->name[0])
            TEXT_COPY(twin->name, problem->name);
        return true;
    }
    if (!reads_back(problem, error))
        return false;
    strmap_put(&tally->index, key.text, tally->problems.count);
    VEC_PUSH(&tally->problems, *problem);
    return true;
}

void tally_free(struct tally *tally) {
    VEC_FREE(&tally->problems);
    strmap_free(&tally->index);
    strbuf_free(&tally->identity);
}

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
