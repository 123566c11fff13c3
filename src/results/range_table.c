#include "results/range_table.h"

bool row_can_serve_a_range(const struct row *row) {
    return row_is_rankable(row) && row->method & METHOD_ANY_SIZE &&
           !(row->traits & (TRAIT_NONDETERMINISTIC | TRAIT_ASSUMPTIONS));
}

bool range_table_answers(const struct range_table *table, const struct span *span,
                         const char *pin) {
    const char *candidate = table->entries.items[0].row.candidate;
    return span_covers(&table->span, span) &&
           (pin ? table->pinned && candidate && (!strcmp(pin, "best") || !strcmp(pin, candidate))
                : !table->pinned);
}

const struct range_entry *range_table_look_up(const struct range_table *table,
                                              struct span_point point) {
    for (size_t i = 0; span_has_point(&table->span, point) && i < table->entries.count; i++)
        if (range_holds(table->entries.items[i].range, point))
            return &table->entries.items[i];
    return NULL;
}

struct range_sample range_entry_estimate(const struct range_entry *entry, struct span_point point) {
    return range_samples_estimate(entry->samples.items, entry->samples.count, point);
}

static void range_entry_free(struct range_entry *entry) {
    row_free(&entry->row);
    VEC_FREE(&entry->samples);
}

void range_table_free(struct range_table *table) {
    VEC_FREE_WITH(&table->entries, range_entry_free);
    free(table->remark);
    *table = (struct range_table){0};
}
