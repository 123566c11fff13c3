#include "trace/table.h"

#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/integer.h"

enum { WORD_US = 32 };

static uint64_t mix(uint64_t hash, uint64_t word) {
    return (hash ^ hash >> 29 ^ word) * UINT64_C(0x9e3779b97f4a7c15);
}

static size_t hash_of(const char *text, size_t length) {
    uint64_t hash = 0;
    for (size_t at = 0; at < length; at += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, text + at, LESSER(sizeof word, length - at));
        hash = mix(hash, word);
    }
    return (size_t)(hash >> 32);
}

/* Reserves `count` of the `limit`. Ranges may be numbered without end, so they cannot take all. */
static bool reserve(atomic_uint *taken, size_t count, size_t limit, bool is_for_range,
                    unsigned *first) {
    limit -= is_for_range ? limit / 4 : 0;
    for (*first = *taken; *first + count <= limit;)
        if (atomic_compare_exchange_weak(taken, first, *first + (unsigned)count))
            return true;
    return false;
}

void table_note_failure(struct trace_table *table, const char *reason) {
    if (!table->failures++)
        snprintf(table->failure, sizeof table->failure, "%s", reason);
}

const char *table_name(const struct trace_table *table, uint32_t number) {
    return table->names + (number
                               ? table->name_offsets[(number - 1) % TABLE_NAMES] % TABLE_NAME_BYTES
                               : TABLE_NAME_BYTES);
}

/* A name or a total is filled in before its slot leads to it. */
static unsigned new_name(struct trace_table *table, const char *text, size_t bytes, bool is_range) {
    unsigned number, offset;
    if (!reserve(&table->name_count, 1, TABLE_NAMES, is_range, &number) ||
        !reserve(&table->name_bytes, bytes, TABLE_NAME_BYTES, is_range, &offset))
        return 0;
    memcpy(table->names + offset, text, bytes);
    table->name_offsets[number] = offset;
    return number + 1;
}

static uint32_t name_number(struct trace_table *table, const char *text, bool is_range) {
    size_t length = strlen(text);
    unsigned fresh = 0;
    for (size_t at = hash_of(text, length);; at++) {
        atomic_uint *slot = &table->name_slots[at % COUNT_OF(table->name_slots)];
        unsigned held = *slot;
        if (!held) {
            fresh = fresh ? fresh : new_name(table, text, length + 1, is_range);
            if (!fresh || atomic_compare_exchange_strong(slot, &held, fresh))
                return fresh;
        }
        if (strcmp(table_name(table, held), text) == 0)
            return held;
    }
}

uint32_t table_range_number(struct trace_table *table, const char *text) {
    uint32_t number = name_number(table, text, true);
    if (!number)
        table->lacks_ranges = true;
    return number;
}

static unsigned new_total(struct trace_table *table, uint32_t name, enum activity_kind kind,
                          struct activity_origin origin) {
    unsigned number;
    if (!reserve(&table->total_count, 1, TABLE_TOTALS, origin.range != 0, &number))
        return 0;
    struct table_total *total = &table->totals[number];
    total->name = name;
    total->problem = origin.problem;
    total->range = origin.range;
    total->kind = (int32_t)kind;
    return number + 1;
}

static struct table_total *find_total(struct trace_table *table, uint32_t name,
                                      enum activity_kind kind, struct activity_origin origin) {
    unsigned fresh = 0;
    for (size_t at = mix(mix(mix(0, name), origin.problem), origin.range) >> 32;; at++) {
        atomic_uint *slot = &table->total_slots[at % COUNT_OF(table->total_slots)];
        unsigned held = *slot;
        if (!held) {
            fresh = fresh ? fresh : new_total(table, name, kind, origin);
            if (!fresh)
                return NULL;
            if (atomic_compare_exchange_strong(slot, &held, fresh))
                held = fresh;
        }
        struct table_total *total = &table->totals[held - 1];
        if (total->name == name && total->problem == origin.problem && total->range == origin.range)
            return total;
    }
}

static struct table_total *total_for(struct trace_table *table,
                                     const struct table_activity *activity) {
    struct activity_origin origin = activity->origin;
    uint32_t name = name_number(table, activity->name, false);
    struct table_total *total = name ? find_total(table, name, activity->kind, origin) : NULL;
    if (name && !total && origin.range) {
        origin.range = 0;
        table->lacks_ranges = true;
        total = find_total(table, name, activity->kind, origin);
    }
    return total ? total : &table->rest;
}

/* A place in a ring holds a value in its low half, and in its high half the turn that it is of. */
static uint32_t value_in(uint64_t place, uint64_t position, uint64_t ring_size) {
    return (uint32_t)(place >> 32) == (uint32_t)(position / ring_size) ? (uint32_t)place : 0;
}

static uint64_t place_of(uint32_t value, uint64_t position, uint64_t ring_size) {
    return position / ring_size << 32 | value;
}

/* Each microsecond has a bit, so work that overlaps counts once in whatever order it arrives.
 * Returns how many of the bits were not yet set, which is all if the ring has moved on. */
static uint32_t set_busy(struct trace_table *table, uint64_t word, uint32_t bits) {
    atomic_uint_least64_t *place = &table->busy_words[word % TABLE_BUSY_WORDS];
    uint64_t held = *place;
    uint32_t before;
    do
        before = value_in(held, word, TABLE_BUSY_WORDS);
    while (held >> 32 <= word / TABLE_BUSY_WORDS &&
           !atomic_compare_exchange_weak(place, &held,
                                         place_of(before | bits, word, TABLE_BUSY_WORDS)));
    return (uint32_t)__builtin_popcount(bits & ~before);
}

static void add_to_interval(struct trace_table *table, uint64_t interval, uint32_t busy_us) {
    atomic_uint_least64_t *place = &table->intervals[interval % TABLE_INTERVALS];
    uint64_t held = *place;
    uint32_t before, after;
    do {
        before = value_in(held, interval, TABLE_INTERVALS);
        after = LESSER(before + busy_us, TABLE_INTERVAL_US);
    } while (
        !atomic_compare_exchange_weak(place, &held, place_of(after, interval, TABLE_INTERVALS)));
    table->busy_us += after - before;
}

static void add_busy(struct trace_table *table, uint64_t from_us, uint64_t to_us) {
    _Static_assert(TABLE_INTERVAL_US % WORD_US == 0, "a word lies in one interval");
    int64_t first_us = table->first_us, last_us = table->last_us;
    while ((!first_us || first_us > (int64_t)from_us) &&
           !atomic_compare_exchange_weak(&table->first_us, &first_us, (int64_t)from_us))
        continue;
    while (last_us < (int64_t)to_us &&
           !atomic_compare_exchange_weak(&table->last_us, &last_us, (int64_t)to_us))
        continue;
    for (uint32_t added = 0; from_us < to_us;) {
        uint64_t word = from_us / WORD_US, count = LESSER(to_us, (word + 1) * WORD_US) - from_us;
        added += set_busy(table, word, (uint32_t)((UINT64_C(1) << count) - 1) << from_us % WORD_US);
        from_us += count;
        if (from_us == to_us || from_us % TABLE_INTERVAL_US == 0) {
            add_to_interval(table, (from_us - 1) / TABLE_INTERVAL_US, added);
            added = 0;
        }
    }
}

int64_t table_busy_us(const struct trace_table *table, int64_t interval) {
    uint64_t position = (uint64_t)interval;
    return value_in(table->intervals[position % TABLE_INTERVALS], position, TABLE_INTERVALS);
}

struct launch_shape table_shape(const struct table_total *total) {
    int32_t words[COUNT_OF(total->shape)];
    for (size_t i = 0; i < COUNT_OF(words); i++)
        words[i] = total->shape[i];
    struct launch_shape shape;
    memcpy(&shape, words, sizeof shape);
    return shape;
}

void table_add(struct trace_table *table, const struct table_activity *activity) {
    struct table_total *total = total_for(table, activity);
    int32_t shape[COUNT_OF(total->shape)];
    memcpy(shape, &activity->shape, sizeof shape);
    for (size_t i = 0; i < COUNT_OF(shape); i++) {
        if (total->shape[i] == shape[i])
            continue;
        total->shapes_vary = total->sums[SUM_CALLS] > 0;
        total->shape[i] = shape[i];
    }
    total->sums[SUM_NS] += (int64_t)(activity->end_ns - activity->start_ns);
    total->sums[SUM_BYTES] += (int64_t)activity->bytes;
    total->sums[SUM_REPLAYS] += activity->is_replayed;
    total->sums[SUM_FIRSTS] += activity->origin.is_first;
    total->sums[SUM_CALLS]++;
    add_busy(table, activity->start_ns / 1000, activity->end_ns / 1000);
}
