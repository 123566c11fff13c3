#include "dispatch/ranges.h"

size_t ranges_serving(const struct range_table_list *tables, const struct conditions *conditions,
                      const struct problem *problem) {
    for (size_t i = tables->count; i-- > 0;)
        if (conditions_match(tables->items[i]->conditions, conditions) &&
            span_holds(&tables->items[i]->span, problem))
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
