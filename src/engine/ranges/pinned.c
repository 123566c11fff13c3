#include "engine/ranges/pinned.h"

#include "base/integer.h"
#include "engine/ranges/points.h"

enum { PARTS = 8, MOST_CONTENDERS = 32 };
#define SEARCH_SHARE 0.6 /* of the budget */

struct pin_contender {
    const char *candidate;
    double loss; /* against the best of each part, weighted by importance */
};
struct pin_contenders VEC_OF(struct pin_contender);

static double ratio_of(struct range range) {
    return point_volume(range.high) / point_volume(range.low);
}

/* The first holds the span's top. */
static struct ranges parts_of(const struct span *span) {
    struct ranges parts = {0};
    VEC_PUSH(&parts, span->range);
    while (parts.count < PARTS) {
        struct range *widest = parts.items;
        for (size_t i = 1; i < parts.count; i++)
            widest = ratio_of(parts.items[i]) > ratio_of(*widest) ? &parts.items[i] : widest;
        if (points_equal(widest->low, widest->high))
            break;
        struct range lower = {widest->low, points_divide(span, *widest)};
        *widest = range_above(span, *widest, lower.high);
        VEC_PUSH(&parts, lower);
    }
    return parts;
}

/* The leaders of each search in turn, except those that split their sums by the size. */
static struct strings find_contenders(const struct ranges *parts, double budget_s,
                                      struct measurements *known) {
    struct strings names = {0};
    for (size_t i = 0; i < parts->count; i++)
        measure_search(known, parts->items[i].high, DEPTH_RANKING,
                       SEARCH_SHARE * budget_s / (double)parts->count);
    for (size_t place = 0; place < MOST_CONTENDERS; place++) {
        for (size_t i = 0; i < known->all.count && names.count < MOST_CONTENDERS; i++) {
            const struct rows *choices = &known->all.items[i]->choices;
            if (place < choices->count && !(choices->items[place].method & METHOD_ADAPTIVE_SPLIT) &&
                measurements_can_run(known, choices->items[place].candidate,
                                     known->span->range.high))
                strings_add_new(&names, choices->items[place].candidate);
        }
    }
    return names;
}

static int by_loss(const void *left, const void *right) {
    const struct pin_contender *a = left, *b = right;
    return a->loss != b->loss ? ORDER_OF(a->loss, b->loss) : strcmp(a->candidate, b->candidate);
}

/* Those that ran at the top of every part, the best first. */
static struct pin_contenders race_across(const struct strings *names, const struct ranges *parts,
                                         const struct importance *importance,
                                         struct measurements *known) {
    struct pin_contenders contenders = {0};
    for (size_t i = 0; i < names->count; i++)
        VEC_PUSH(&contenders, (struct pin_contender){names->items[i]});
    for (size_t i = 0; i < parts->count && contenders.count; i++) {
        SCOPED(strings) left = {0};
        for (size_t j = 0; j < contenders.count; j++)
            strings_add(&left, contenders.items[j].candidate);
        const struct measurement *race =
            measure_race(known, parts->items[i].high, DEPTH_QUICK, &left);
        for (size_t j = contenders.count; j-- > 0;) {
            const struct row *row = measurement_find(race, contenders.items[j].candidate);
            if (row)
                contenders.items[j].loss +=
                    importance_in(importance, parts->items[i]) * row->time_us / race->best_us;
            else
                VEC_REMOVE(&contenders, j);
        }
    }
    VEC_SORT(&contenders, by_loss);
    return contenders;
}

/* The problem with the point's extents, inside the top's operands. Fails if its results are not
 * some of the top's, as when a key is the length of the sums. */
static bool part_of_top(const struct span *span, struct span_point point, struct problem *part) {
    struct capacity sizes = span_capacity(span, point);
    struct tensor whole[MAX_TENSORS], own[MAX_TENSORS];
    struct maths whole_maths, own_maths;
    struct error ignored;
    for (int i = 0; i < sizes.count; i++)
        if (!sizes.sizes[i].field->extent)
            sizes.most[i] = dimension_size(sizes.sizes[i], &span->top);
    if (!capacity_resize(&sizes, sizes.most, &span->top, part, &ignored))
        return false;
    problem_tensors(&span->top, DATA_RANDOM, whole);
    problem_tensors(part, DATA_RANDOM, own);
    part->operation->maths(&span->top, &whole_maths);
    part->operation->maths(part, &own_maths);
    bool fits = own_maths.pass_count > 0; /* else nothing says what a result depends on */
    for (int i = 0; i < own_maths.pass_count; i++)
        fits &= own_maths.passes[i].terms == whole_maths.passes[i].terms;
    for (int slot = 0; slot < MAX_TENSORS; slot++) {
        const struct layout *layout = &own[slot].layout;
        int skipped = whole[slot].layout.rank - layout->rank; /* a batch of one has no axis */
        for (int axis = 0; own[slot].role != TENSOR_OUTPUT && axis < layout->rank; axis++)
            fits &= layout->size[axis] == 1 ||
                    layout->stride[axis] == whole[slot].layout.stride[skipped + axis];
    }
    return fits;
}

static struct points points_across(const struct span *span, const struct ranges *parts,
                                   uint64_t seed) {
    struct points all = {0};
    for (size_t i = 0; i < parts->count; i++) {
        SCOPED_VEC(points) some = points_to_verify(span, parts->items[i], seed);
        for (size_t j = 0; j < some.count; j++)
            VEC_PUSH(&all, some.items[j]);
        if (i)
            VEC_PUSH(&all, parts->items[i].high);
    }
    return all;
}

static bool can_compare_bits(const struct span *span, const struct points *points) {
    struct problem part;
    for (size_t i = 0; i < points->count; i++)
        if (!part_of_top(span, points->items[i], &part))
            return false;
    return true;
}

static bool keeps_its_bits(const char *candidate, const struct points *points,
                           struct measurements *known) {
    struct task task = {.budget_s = 1e-3, .only = true, .depth = DEPTH_QUICK};
    struct problem part;
    strings_add(&task.candidates, candidate);
    for (size_t i = 0; i < points->count; i++)
        if (part_of_top(known->span, points->items[i], &part))
            VEC_PUSH(&task.parts, part);
    return measurement_find(measure(known, known->span->range.high, task), candidate) != NULL;
}

static bool is_right(const char *candidate, const struct points *points,
                     struct measurements *known) {
    SCOPED(strings) name = {0};
    strings_add(&name, candidate);
    struct span_point first = points->count ? points->items[0] : known->span->range.high;
    bool right = measurement_find(measure_race(known, first, DEPTH_EXAMINED, &name), candidate);
    for (size_t i = 1; right && i < points->count; i++)
        right =
            measurement_find(measure_race(known, points->items[i], DEPTH_QUICK, &name), candidate);
    return right;
}

static const char *first_right(const struct pin_contenders *contenders, const struct points *points,
                               bool with_same_bits, struct measurements *known) {
    for (size_t i = 0; i < contenders->count; i++) {
        const char *candidate = contenders->items[i].candidate;
        if ((!with_same_bits || keeps_its_bits(candidate, points, known)) &&
            !strings_contain(&known->banned, candidate) && is_right(candidate, points, known))
            return candidate;
    }
    return NULL;
}

void pinned_rank(const char *pin, const struct importance *importance, double budget_s,
                 uint64_t seed, struct measurements *known, struct range_table *table) {
    const struct span *span = known->span;
    bool is_named = strcmp(pin, "best") != 0;
    SCOPED_VEC(ranges) parts = parts_of(span);
    SCOPED(strings) names =
        is_named ? (struct strings){0} : find_contenders(&parts, budget_s, known);
    if (is_named)
        strings_add(&names, pin);
    SCOPED_VEC(pin_contenders) contenders = race_across(&names, &parts, importance, known);
    SCOPED_VEC(points) points = points_across(span, &parts, seed);
    bool compares = can_compare_bits(span, &points);
    const char *chosen = compares ? first_right(&contenders, &points, true, known) : NULL;
    table->same_bits = chosen != NULL;
    chosen = chosen ? chosen : first_right(&contenders, &points, false, known);
    table->pinned = chosen != NULL;
    if (!chosen && is_named)
        measurements_remark(known, "%s does not serve the whole span%s%s", pin,
                            known->refusal ? ": " : "", known->refusal ? known->refusal : "");
    else if (!chosen)
        measurements_remark(known, "no candidate was found that serves the whole span");
    else if (!compares)
        measurements_remark(known, "bits were not compared, since the problems share no results");
    else if (!table->same_bits)
        measurements_remark(known, "bits depend on the size%s%s", known->refusal ? ": " : "",
                            known->refusal ? known->refusal : "");
    VEC_PUSH(&table->entries, measurements_entry(known, span->range, chosen));
}
