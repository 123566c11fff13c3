#include "import/reader.h"

#include "base/integer.h"

#define DEFAULT_TOKENS "1024"

enum { MAX_REMARKS = 200 };

void draft_assume(struct draft *draft, const char *literal) {
    for (size_t i = 0; i < draft->assumption_count; i++)
        if (draft->assumed[i] == literal)
            return;
    if (draft->assumption_count < MAX_ASSUMPTIONS)
        draft->assumed[draft->assumption_count++] = literal;
}

bool draft_set(struct draft *draft, const char *key, const char *value, struct error *error) {
    const struct operation *operation = draft->problem.operation;
    const struct field *field = field_find(operation->fields, key, error);
    return (field && field_parse(field, value, &draft->problem, error)) ||
           error_set(error, "%s with %s=%.40s", operation->name, key, value);
}

void draft_name(struct draft *draft, const char *name) {
    SCOPED(strbuf) printable = {0};
    text_add_printable(&printable, name);
    TEXT_COPY(draft->problem.name, strbuf_text(&printable));
    if (printable.length >= PROBLEM_NAME_SIZE)
        draft_assume(draft, "the start of a name that is too long stands for all of it");
}

/* `further` stands in for the text once there are too many; NULL for texts that are few and fixed,
 * unlike those that quote the input. */
static void remark(struct reading *reading, const char *verb, int64_t count, const char *text,
                   const char *further) {
    size_t at = reading->remarks.count;
    if (further && at >= MAX_REMARKS && !strmap_get(&reading->remark_index, text, NULL))
        text = further;
    if (!strmap_get(&reading->remark_index, text, &at)) {
        char *place = reading->line ? xasprintf("%s:%zu", reading->file, reading->line)
                                    : xstrdup(reading->file);
        strmap_put(&reading->remark_index, text, at);
        VEC_PUSH(&reading->remarks, (struct remark){verb, xstrdup(text), place});
    }
    reading->remarks.items[at].count = saturating_add(reading->remarks.items[at].count, count);
}

void reading_assume(struct reading *reading, const struct draft *draft, int64_t count) {
    for (size_t i = 0; i < draft->assumption_count; i++)
        remark(reading, "assumed for", count, draft->assumed[i], NULL);
}

bool reading_take(struct reading *reading, struct draft *draft, struct error *error) {
    if (!tally_add(&reading->tally, &draft->problem, !draft->is_result, error))
        return false;
    reading->taken = saturating_add(reading->taken, draft->problem.count);
    reading_assume(reading, draft, draft->problem.count);
    return true;
}

bool reading_take_spec(struct reading *reading, const struct spec *spec, const struct draft *labels,
                       struct error *error) {
    SCOPED_VEC(problems) problems = {0};
    bool ok = spec_expand(spec, MAX_SWEEP, &problems, error);
    for (size_t i = 0; ok && i < problems.count; i++) {
        struct draft draft = *labels;
        draft.problem = problems.items[i];
        if (!spec_get(spec, "count"))
            draft.problem.count = labels->problem.count;
        if (!spec_get(spec, "name"))
            TEXT_COPY(draft.problem.name, labels->problem.name);
        ok = reading_take(reading, &draft, error);
    }
    return ok;
}

void reading_leave_out(struct reading *reading, int64_t count, const char *reason) {
    reading->left_out = saturating_add(reading->left_out, count);
    remark(reading, "left out", count, reason, "for further reasons, too many to list");
}

void reading_note(struct reading *reading, const char *text) {
    remark(reading, NULL, 1, text, "there are further notes, too many to list");
}

const char *reading_tokens(struct reading *reading, struct draft *draft) {
    reading->used_tokens = true;
    if (!reading->options->tokens)
        draft_assume(draft, "n=" DEFAULT_TOKENS " tokens a call; choose with --tokens");
    return reading->options->tokens ? reading->options->tokens : DEFAULT_TOKENS;
}

const char *reading_types(struct reading *reading, struct draft *draft) {
    reading->used_types = true;
    if (!reading->options->types)
        draft_assume(draft, "types=f32, since the file gives none; choose with --types");
    return reading->options->types ? reading->options->types : "f32";
}
