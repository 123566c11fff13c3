#include "ui/model/list_order.h"

#include "base/integer.h"

const struct list_column list_columns[LIST_COLUMN_COUNT] = {
    [LIST_PROBLEM] = {"problem", "the profile's own order"},
    [LIST_COUNT] = {"count", "how often the application calls it", 7},
    [LIST_PROGRAM] = {"program", "a call's time in the application", 10},
    [LIST_DEFAULT] = {"default", "the default's time", 10},
    [LIST_BEST] = {"best", "the winner's time", 10},
    [LIST_SPEEDUP] = {"speed-up", "of the winner over the default", 10},
    [LIST_TOTAL] = {"total", "the default's time for all the calls", 9},
    [LIST_SAVED] = {"saved", "how much of that the winner saves", 9},
    [LIST_ERROR] = {"error", "the winner's error", 9},
};

struct listed_entry {
    size_t entry;
    double key;
};

double list_figure(const struct entry *entry, enum list_column_id id) {
    const double unknown = (double)NAN, count = (double)entry->problem.count;
    const struct standing *standing = &entry->standing;
    const struct row *row = standing->range ? &standing->range->row : standing->best;
    double best_us = standing->range ? standing->expected.time_us : row ? row->time_us : unknown;
    double default_us = standing->range      ? standing->expected.default_us
                        : standing->baseline ? standing->baseline->time_us
                                             : unknown;
    const double figures[LIST_COLUMN_COUNT] = {
        [LIST_COUNT] = count,
        [LIST_PROGRAM] = entry->problem.program_us > 0 ? entry->problem.program_us : unknown,
        [LIST_DEFAULT] = default_us,
        [LIST_BEST] = best_us,
        [LIST_SPEEDUP] = default_us / best_us,
        [LIST_TOTAL] = count * default_us,
        [LIST_SAVED] = count * (default_us - best_us),
        [LIST_ERROR] = row && row->candidate ? row->error : unknown,
    };
    return figures[id];
}

void list_order_set(struct list_order *order, enum list_column_id sort, bool reversed) {
    order->sort = sort;
    order->reversed = reversed;
    order->places.count = 0;
}

static int by_key(const void *left, const void *right) {
    const struct listed_entry *a = left, *b = right;
    return a->key != b->key ? ORDER_OF(a->key, b->key) : ORDER_OF(a->entry, b->entry);
}

void list_order_sync(struct list_order *order, const struct document *document, uint64_t stamp) {
    if ((order->sort == LIST_PROBLEM && !order->reversed) ||
        (order->places.count && order->stamp == stamp))
        return;
    order->stamp = stamp;
    order->places.count = 0;
    for (size_t i = 0; i < document->entries.count; i++) {
        double key = order->sort == LIST_PROBLEM
                         ? (double)i
                         : -list_figure(document->entries.items[i], order->sort);
        key = isnan(key) ? HUGE_VAL : order->reversed ? -key : key;
        VEC_PUSH(&order->places, (struct listed_entry){i, key});
    }
    VEC_SORT(&order->places, by_key);
}

size_t list_order_entry(const struct list_order *order, size_t place) {
    return place < order->places.count ? order->places.items[place].entry : place;
}

size_t list_order_place(const struct list_order *order, size_t entry) {
    for (size_t place = 0; place < order->places.count; place++)
        if (order->places.items[place].entry == entry)
            return place;
    return entry;
}
