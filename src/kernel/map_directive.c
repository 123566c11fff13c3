#include "kernel/map_directive.h"

#include "base/text.h"

static bool read_name(struct directive_parser *r, struct map_rule *rule) {
    const struct kernel_file *file = r->file;
    if (!scanner_word(&r->scanner, "a name", &rule->name) ||
        !directive_check_name(r, rule->name.text) ||
        !directive_name_member(r, "maps", rule->name, &rule->member))
        return false;
    for (int i = 0; i < file->map_count; i++)
        if (!strcmp(file->maps[i].name.text, rule->name.text))
            return error_set(r->error, "%s is already declared", rule->name.text);
    return true;
}

static bool read_operand(struct directive_parser *r, struct word *operand) {
    SCOPED(strings) names = directive_operand_names(r);
    SCOPED(strbuf) list = {0};
    for (size_t i = 0; i < names.count; i++) {
        if (scanner_take_word(&r->scanner, names.items[i])) {
            TEXT_COPY(operand->text, names.items[i]);
            return true;
        }
        strbuf_printf(&list, "%s%s", !i ? "" : i + 1 < names.count ? ", " : " or ", names.items[i]);
    }
    return scanner_expected(&r->scanner, strbuf_text(&list));
}

/* Each list has room for one expression too many, so that the error can name the rule. */
static int count_of(const int *expressions) {
    int count = 0;
    while (count <= RUNTIME_MAP_RANK && expressions[count])
        count++;
    return count;
}

static bool check_counts(struct directive_parser *r, struct map_rule *rule) {
    rule->rank = count_of(rule->sizes);
    if (!rule->element || !rule->rank || !rule->box[0])
        return error_set(r->error, "a map needs element(), sizes() and box()");
    if (rule->rank > RUNTIME_MAP_RANK)
        return error_set(r->error, "a map may have at most %d sizes", RUNTIME_MAP_RANK);
    if (count_of(rule->steps) != rule->rank - 1)
        return error_set(r->error, "steps() must have one value fewer than sizes(), which has %d",
                         rule->rank);
    return count_of(rule->box) <= rule->rank ||
           error_set(r->error, "box() has more values than sizes(), which has %d", rule->rank);
}

bool map_directive_read(struct directive_parser *r) {
    struct map_rule rule = {.line = r->statement.line};
    const struct clause clauses[] = {
        {"element", &rule.element, 1},
        {"tf32", &rule.tf32, 1},
        {"sizes", rule.sizes, COUNT_OF(rule.sizes), true},
        {"steps", rule.steps, COUNT_OF(rule.steps), true},
        {"box", rule.box, COUNT_OF(rule.box)},
        {"swizzle", &rule.swizzle, 1},
        {"promote", &rule.promote, 1},
        {"offset", &rule.offset, 1, true},
        {"if", &rule.condition, 1},
    };
    if (r->file->map_count == RUNTIME_MAX_MAPS)
        return error_set(r->error, "a file may have at most %d maps", RUNTIME_MAX_MAPS);
    if (!read_name(r, &rule) || !read_operand(r, &rule.operand))
        return false;
    while (scanner_peek(&r->scanner))
        if (!directive_read_clause(
                r, clauses, COUNT_OF(clauses),
                "element, tf32, sizes, steps, box, swizzle, promote, offset or if"))
            return false;
    if (!check_counts(r, &rule))
        return false;
    r->file->maps[r->file->map_count++] = rule;
    return true;
}
