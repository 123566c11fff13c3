#include "dispatch/wanted.h"

#include "base/integer.h"
#include "dispatch/merge.h"
#include "dispatch/pin.h"

enum { NEIGHBOURS_CHOICES = 24, FARTHEST_NEIGHBOUR = 128, PIN_CHOICES = 16 };

static void want(struct strings *wanted, const struct dispatch_point *point,
                 const struct strings *candidates) {
    for (size_t i = 0; i < candidates->count; i++)
        if (!dispatch_is_settled(point->ranking, candidates->items[i]))
            strings_add_new(wanted, candidates->items[i]);
}

static struct strings choices_around(const struct dispatch_points *points, size_t at) {
    struct strings choices = {0};
    for (size_t step = 1; step <= FARTHEST_NEIGHBOUR && choices.count < NEIGHBOURS_CHOICES;
         step++) {
        const size_t sides[] = {at - step, at + step};
        for (size_t i = 0; i < COUNT_OF(sides); i++) {
            if (sides[i] >= points->count)
                continue;
            strings_add_new(&choices, points->items[sides[i]].row->candidate);
            strings_add_new(&choices, points->items[sides[i]].best->candidate);
        }
    }
    return choices;
}

/* From points spread evenly over the range, the leaders that are worth pinning. */
static struct strings choices_across(const struct dispatch_table *table,
                                     const struct positions *range,
                                     const struct dispatch_options *options) {
    struct strings leaders = {0};
    size_t samples = LESSER(range->count, PIN_CHOICES);
    for (size_t i = 0; i < samples; i++) {
        size_t at = range->items[i * (range->count - 1) / GREATER(samples - 1, 1)];
        SCOPED_VEC(row_list) choices = dispatch_choices(table->points.items[at].ranking, options);
        size_t rank = 0;
        while (rank < choices.count && pin_obstacle(choices.items[rank]))
            rank++;
        strings_add_new(&leaders, choices.items[rank < choices.count ? rank : 0]->candidate);
    }
    return leaders;
}

static void want_for_pin(struct strings *wanted, const struct pin *pin,
                         const struct dispatch_table *table,
                         const struct dispatch_options *options) {
    SCOPED_VEC(positions) range = pin_points(pin, table);
    SCOPED(strings) choices = {0};
    if (*pin->candidate)
        strings_add(&choices, pin->candidate);
    else
        choices = choices_across(table, &range, options);
    for (size_t i = 0; i < range.count; i++)
        want(&wanted[range.items[i]], &table->points.items[range.items[i]], &choices);
}

struct wanted dispatch_wanted(const struct dispatch_table *table,
                              const struct dispatch_options *options) {
    struct strings *wanted = xcalloc(table->points.count, sizeof *wanted);
    for (size_t i = 0; i < options->pins.count; i++) {
        struct pin pin;
        struct error ignored;
        if (pin_parse(options->pins.items[i], &pin, &ignored))
            want_for_pin(wanted, &pin, table, options);
    }
    for (size_t i = 0; i < table->points.count; i++) {
        SCOPED(strings) choices = choices_around(&table->points, i);
        want(&wanted[i], &table->points.items[i], &choices);
    }
    return (struct wanted){wanted, table->points.count, table->points.count};
}

void wanted_free(struct wanted *wanted) {
    VEC_FREE_WITH(wanted, strings_free);
}

size_t dispatch_open_borders(const struct dispatch_table *table) {
    size_t open = 0;
    for (size_t i = 1; i < table->entries.count; i++) {
        const struct dispatch_point *after = table->entries.items[i].points, *before = after - 1;
        open += (!after->pinned && !dispatch_is_settled(after->ranking, before->row->candidate)) ||
                (!before->pinned && !dispatch_is_settled(before->ranking, after->row->candidate));
    }
    return open;
}
