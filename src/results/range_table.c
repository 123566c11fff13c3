#include "results/range_table.h"

const struct range_entry *range_table_look_up(const struct range_table *table,
                                              struct span_point point) {
    for (size_t i = 0; span_has_point(&table->span, point) && i < table->entries.count; i++)
        if (range_holds(table->entries.items[i].range, point))
            return &table->entries.items[i];
    return NULL;
}

static double size_at(struct span_point point) {
    return (double)point.at[0] * (double)point.at[1];
}

struct range_sample range_entry_estimate(const struct range_entry *entry, struct span_point point) {
    const struct range_sample *below = NULL, *above = NULL;
    for (size_t i = 0; i < entry->samples.count; i++) {
        const struct range_sample *sample = &entry->samples.items[i];
        double size = size_at(sample->point);
        if (size <= size_at(point) && (!below || size > size_at(below->point)))
            below = sample;
        if (size >= size_at(point) && (!above || size < size_at(above->point)))
            above = sample;
    }
    below = below ? below : above;
    above = above ? above : below;
    if (!above)
        return (struct range_sample){point, (double)NAN, (double)NAN};
    double width = size_at(above->point) - size_at(below->point);
    double way = width > 0 ? (size_at(point) - size_at(below->point)) / width : 0;
    return (struct range_sample){point, below->time_us + way * (above->time_us - below->time_us),
                                 below->default_us + way * (above->default_us - below->default_us)};
}

void range_entry_free(struct range_entry *entry) {
    row_free(&entry->row);
    VEC_FREE(&entry->samples);
}

void range_table_free(struct range_table *table) {
    VEC_FREE_WITH(&table->entries, range_entry_free);
    free(table->remark);
    *table = (struct range_table){0};
}
