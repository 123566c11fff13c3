#include "import/reader.h"

#include "base/integer.h"

void draft_assume(struct draft *draft, const char *literal) {
    for (size_t i = 0; i < draft->assumption_count; i++)
        if (draft->assumed[i] == literal)
            return;
    if (draft->assumption_count < MAX_ASSUMPTIONS)
        draft->assumed[draft->assumption_count++] = literal;
}

void draft_name(struct draft *draft, const char *name) {
    struct strbuf printable = {0};
    text_add_printable(&printable, name);
    TEXT_COPY(draft->problem.name, strbuf_text(&printable));
    if (printable.length >= PROBLEM_NAME_SIZE)
        draft_assume(draft, "the start of a name that is too long stands for all of it");
    strbuf_free(&printable);
}

void reading_assume(struct reading *reading, const struct draft *draft, int64_t count) {
    for (size_t i = 0; i < draft->assumption_count; i++)
        remarks_add(&reading->remarks, REMARK_ASSUMED, draft->assumed[i], count, reading->file,
                    reading->line);
}

bool reading_take(struct reading *reading, struct draft *draft, struct error *error) {
    if (!tally_add(&reading->tally, &draft->problem, error))
        return false;
    reading->taken = saturating_add(reading->taken, draft->problem.count);
    reading_assume(reading, draft, draft->problem.count);
    return true;
}

bool reading_take_spec(struct reading *reading, const struct spec *spec, const struct draft *labels,
                       struct error *error) {
    struct problems problems = {0};
    bool ok = spec_expand(spec, MAX_SWEEP, &problems, error);
    for (size_t i = 0; ok && i < problems.count; i++) {
        struct draft draft = *labels;
        draft.problem = problems.items[i];
        draft.problem.count = labels->problem.count;
        TEXT_COPY(draft.problem.name, labels->problem.name);
        ok = reading_take(reading, &draft, error);
    }
    VEC_FREE(&problems);
    return ok;
}

void reading_leave_out(struct reading *reading, int64_t count, const char *reason) {
    reading->left_out = saturating_add(reading->left_out, count);
    remarks_add(&reading->remarks, REMARK_LEFT_OUT, reason, count, reading->file, reading->line);
}

void reading_note(struct reading *reading, const char *text) {
    remarks_add(&reading->remarks, REMARK_NOTE, text, 1, reading->file, reading->line);
}

const char *size_scan(const char *text, int64_t *size) {
    const char *at = text;
    for (*size = 0; *at >= '0' && *at <= '9' && *size <= MAX_ELEMENTS; at++)
        *size = *size * 10 + (*at - '0');
    return at > text && *size <= MAX_ELEMENTS ? at : NULL;
}

bool size_parse(const char *text, int64_t *size) {
    const char *end = text ? size_scan(text, size) : NULL;
    return end && !*end;
}

bool gemm_choose_types(struct gemm *gemm, struct gemm_types wanted, struct error *error) {
    int id = gemm_types_find(wanted);
    if (id >= 0) {
        gemm->types = id;
        return true;
    }
    return error_set(error, "no types for %s%s times %s into %s, accumulated in %s%s",
                     wanted.is_complex ? "complex " : "", dtype_name(wanted.a),
                     dtype_name(wanted.b), dtype_name(wanted.d), dtype_name(wanted.accumulator),
                     wanted.shortcut && wanted.a == DTYPE_F32 ? ", with rounded operands" : "");
}
