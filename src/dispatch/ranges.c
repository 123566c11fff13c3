#include "dispatch/ranges.h"

size_t ranges_serving(const struct range_table_list *tables, const struct ranking *ranking) {
    for (size_t i = tables->count; i-- > 0;)
        if (range_table_holds(tables->items[i], ranking))
            return i;
    return SIZE_MAX;
}

const struct dispatch_point *ranges_find_exact(const struct dispatch_ranges *ranges,
                                               struct span_point point) {
    struct tuple key = ranges_tuple(&ranges->table->span, point);
    for (size_t i = 0; i < ranges->exact.count; i++)
        if (!tuple_compare(&ranges->exact.items[i].key, &key))
            return &ranges->exact.items[i];
    return NULL;
}

struct keys ranges_keys(const struct span *span) {
    return (struct keys){{span->keys[0], span->keys[1]}, span->key_count};
}

struct tuple ranges_tuple(const struct span *span, struct span_point point) {
    return (struct tuple){{point.at[0], span->key_count > 1 ? point.at[1] : 0}};
}

struct span_point ranges_point(const struct span *span, const struct tuple *key) {
    return (struct span_point){{key->at[0], span->key_count > 1 ? key->at[1] : 1}};
}

const char *ranges_candidate(const struct range_entry *entry) {
    return entry->row.candidate ? entry->row.candidate : DEFAULT_CANDIDATE;
}

struct range_sample ranges_times(const struct range_table *table, struct span_point point,
                                 bool *measured) {
    const struct range_entry *entry = range_table_look_up(table, point);
    for (size_t i = 0; entry && i < entry->samples.count; i++)
        if ((*measured = points_equal(entry->samples.items[i].point, point)))
            return entry->samples.items[i];
    *measured = false;
    if (!entry)
        return (struct range_sample){point, (double)NAN, (double)NAN};
    if (entry->row.candidate)
        return range_entry_estimate(entry, point);
    /* The default is not verified at the ends of its ranges, but it is timed in all the others. */
    SCOPED_VEC(all_samples VEC_OF(struct range_sample)) all = {0};
    for (size_t i = 0; i < table->entries.count; i++)
        for (size_t j = 0; j < table->entries.items[i].samples.count; j++)
            VEC_PUSH(&all, table->entries.items[i].samples.items[j]);
    double default_us = range_samples_estimate(all.items, all.count, point).default_us;
    return (struct range_sample){point, default_us, default_us};
}

struct speedups ranges_speedups(const struct range_entry *entries, size_t count) {
    struct speedups speedups = {(double)NAN, (double)NAN};
    double logarithms = 0, timed = 0;
    for (const struct range_entry *entry = entries; entry < entries + count; entry++) {
        speedups.samples += entry->samples.count;
        for (size_t i = 0; i < entry->samples.count; i++) {
            double speedup = entry->samples.items[i].default_us / entry->samples.items[i].time_us;
            if (!isfinite(speedup) || speedup <= 0)
                continue;
            logarithms += log(speedup);
            speedups.mean = exp(logarithms / ++timed);
            speedups.least = fmin(speedups.least, speedup);
        }
    }
    return speedups;
}

const char *ranges_caveat(const struct range_table *table) {
    if (!table->pinned)
        return NULL;
    return table->same_bits ? "the bits were equal at every size that was verified"
                            : "the bits were not found to be equal across the span";
}
