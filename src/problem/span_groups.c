#include "problem/span_groups.h"

#include "base/integer.h"
#include "base/strmap.h"

enum {
    /* Layers of one model differ in their sizes too, but no call lies between them. So a size that
     * is not known to count inputs has to show many values, or lose to one that is. */
    MANY_VALUES = 8,
    INPUT_COUNT_PREFERENCE = 4,
    PASSES = 4,
};
#define HEADROOM 1.25 /* past the largest size of a sample */

/* Which of a problem's extents make up each key, as bits. Two in one key are always equal. */
struct pattern {
    unsigned keys[SPAN_KEYS];
};
struct patterns VEC_OF(struct pattern);

/* The problems that differ only as a pattern allows. */
struct bucket {
    struct pattern pattern;
    struct positions members;
    size_t score, order;
};
struct buckets VEC_OF(struct bucket);

struct span_finder {
    const struct problems *problems;
    struct span_rules rules;
    bool *taken;
    struct span_groups groups;
};

static struct dimension key_of(const struct keys *extents, unsigned bits) {
    return extents->at[__builtin_ctz(bits)];
}

static bool counts_inputs(struct dimension size) {
    return size.field->kind == FIELD_SHAPE ? size.axis == 0 : size.field->counts_inputs;
}

/* Batch and sequence: the number of independent problems, with anything but the length of a row. */
static bool is_usual_pair(const struct keys *extents, struct pattern pattern) {
    struct dimension first = key_of(extents, pattern.keys[0]);
    struct dimension second = key_of(extents, pattern.keys[1]);
    if (first.field->kind == FIELD_SHAPE)
        return pattern.keys[0] == 1 && pattern.keys[1] != 1U << (extents->count - 1);
    return counts_inputs(second) && !second.field->main;
}

static bool is_named(const struct keys *extents, struct pattern pattern, const struct keys *named) {
    unsigned bits = 0;
    for (int i = 0; i < extents->count; i++)
        bits |= (unsigned)keys_have(named, extents->at[i]) << i;
    return !(bits & ~(pattern.keys[0] | pattern.keys[1])) && bits & pattern.keys[0] &&
           (!pattern.keys[1] || bits & pattern.keys[1]);
}

static bool can_be_key(unsigned bits, const struct tuple *sizes) {
    return __builtin_popcount(bits) <= 2 &&
           sizes->at[__builtin_ctz(bits)] == sizes->at[31 - __builtin_clz(bits)];
}

static struct patterns patterns_of(const struct keys *extents, const struct tuple *sizes) {
    struct patterns patterns = {0};
    for (unsigned first = 1; first < 1U << extents->count; first++) {
        if (!can_be_key(first, sizes))
            continue;
        VEC_PUSH(&patterns, (struct pattern){{first}});
        for (unsigned second = 1; second < 1U << extents->count; second++)
            if (!(first & second) && __builtin_ctz(first) < __builtin_ctz(second) &&
                can_be_key(second, sizes))
                VEC_PUSH(&patterns, (struct pattern){{first, second}});
    }
    return patterns;
}

static struct keys keys_asked_for(const struct span_finder *finder, const struct problem *problem) {
    return finder->rules.by ? keys_named(problem, finder->rules.by) : (struct keys){0};
}

static void add_to_buckets(const struct span_finder *finder, size_t position, struct strmap *places,
                           struct buckets *buckets) {
    const struct problem *problem = &finder->problems->items[position];
    struct keys extents = keys_of_sizes(problem), named = keys_asked_for(finder, problem);
    struct tuple sizes = keys_tuple(&extents, problem);
    SCOPED_VEC(patterns) patterns = patterns_of(&extents, &sizes);
    SCOPED_PTR char *kind = family_kind(problem, &extents);
    for (size_t i = 0; i < patterns.count; i++) {
        struct pattern pattern = patterns.items[i];
        if (named.count && !is_named(&extents, pattern, &named))
            continue;
        SCOPED(strbuf) name = {0};
        strbuf_printf(&name, "%s %u %u", kind, pattern.keys[0], pattern.keys[1]);
        for (int j = 0; j < extents.count; j++)
            if (!((pattern.keys[0] | pattern.keys[1]) >> j & 1))
                strbuf_printf(&name, " %lld", (long long)sizes.at[j]);
        size_t place;
        strmap_number(places, name.data, &place);
        if (place >= buckets->count)
            VEC_PUSH(buckets, (struct bucket){pattern, .order = place});
        VEC_PUSH(&buckets->items[place].members, position);
    }
}

/* The number of distinct values, counted up to MANY_VALUES. */
static size_t count_values(const struct span_finder *finder, const struct positions *members,
                           struct dimension size) {
    int64_t values[MANY_VALUES];
    size_t count = 0;
    for (size_t i = 0; i < members->count && count < MANY_VALUES; i++) {
        size_t at = 0;
        values[count] = dimension_size(size, &finder->problems->items[members->items[i]]);
        while (values[at] != values[count])
            at++;
        count += at == count;
    }
    return count;
}

/* 0 if the bucket is not to become a span. */
static size_t score_of(const struct span_finder *finder, const struct bucket *bucket) {
    const struct problem *problem = &finder->problems->items[bucket->members.items[0]];
    struct keys extents = keys_of_sizes(problem);
    struct dimension first = key_of(&extents, bucket->pattern.keys[0]);
    bool is_asked_for = keys_asked_for(finder, problem).count > 0;
    size_t count = bucket->members.count, values = count_values(finder, &bucket->members, first);
    if (bucket->pattern.keys[1]) {
        struct dimension second = key_of(&extents, bucket->pattern.keys[1]);
        values = LESSER(values, count_values(finder, &bucket->members, second));
        bool is_likely = is_asked_for || is_usual_pair(&extents, bucket->pattern);
        return values >= (is_likely ? 2 : MANY_VALUES) ? INPUT_COUNT_PREFERENCE * count : 0;
    }
    if (values < 2)
        return 0;
    if (counts_inputs(first) || values == MANY_VALUES)
        return INPUT_COUNT_PREFERENCE * count + counts_inputs(first);
    return is_asked_for || !finder->rules.are_sampled ? count : 0;
}

static void widen(struct span *span) {
    for (int key = 0; key < span->key_count; key++) {
        struct range range = span->range;
        range.low.at[key] = counts_inputs(span->keys[key]) ? 1 : ceil_div(range.low.at[key], 2);
        span_set_range(span, range);
        range = span->range;
        double wanted = HEADROOM * (double)range.high.at[key];
        range.high.at[key] =
            round_up((int64_t)ceil(wanted), INT64_C(1) << GREATER(ilogb(wanted) - 1, 0));
        span_set_range(span, range);
    }
}

static void add_members(struct span_finder *finder, const struct positions *positions,
                        struct span_group *group) {
    struct problem *top = &group->span.top;
    top->count = 0;
    top->program_us = 0;
    for (size_t i = 0; i < positions->count; i++) {
        const struct problem *problem = &finder->problems->items[positions->items[i]];
        if (!span_holds(&group->span, problem))
            continue;
        finder->taken[positions->items[i]] = true;
        if (!group->members.count)
            TEXT_COPY(top->name, problem->name);
        if (strcmp(top->name, problem->name) != 0)
            *top->name = '\0';
        top->count = LESSER(top->count + problem->count, MAX_ELEMENTS);
        VEC_PUSH(&group->members, (struct span_member){span_point_of(&group->span, problem),
                                                       problem_weight_us(problem)});
    }
    top->count = GREATER(top->count, 1);
}

static void add_family(struct span_finder *finder, const struct bucket *bucket) {
    SCOPED_VEC(problem_list) problems = {0};
    for (size_t i = 0; i < bucket->members.count; i++)
        VEC_PUSH(&problems, &finder->problems->items[bucket->members.items[i]]);
    struct keys extents = keys_of_sizes(&finder->problems->items[bucket->members.items[0]]);
    struct dimension keys[SPAN_KEYS];
    int key_count = 0;
    for (; key_count < SPAN_KEYS && bucket->pattern.keys[key_count]; key_count++)
        keys[key_count] = key_of(&extents, bucket->pattern.keys[key_count]);
    struct span span;
    if (!span_fit(&problems, keys, key_count, &span))
        return;
    if (finder->rules.are_sampled)
        widen(&span);
    SCOPED_VEC(spans) parts = span_by_alignment(&span);
    size_t first = finder->groups.count;
    for (size_t i = 0; i < parts.count; i++) {
        struct span_group group = {parts.items[i], .earliest = bucket->members.items[0]};
        add_members(finder, &bucket->members, &group);
        if (group.members.count || !finder->rules.are_sampled)
            VEC_PUSH(&finder->groups, group);
    }
    for (size_t i = first; i < finder->groups.count; i++)
        finder->groups.items[i].siblings = finder->groups.count - first;
}

static int by_score(const void *left, const void *right) {
    const struct bucket *a = left, *b = right;
    return a->score != b->score ? ORDER_OF(b->score, a->score) : ORDER_OF(a->order, b->order);
}

static bool is_untouched(const struct span_finder *finder, const struct bucket *bucket) {
    for (size_t i = 0; i < bucket->members.count; i++)
        if (finder->taken[bucket->members.items[i]])
            return false;
    return true;
}

/* A bucket that has lost members to a better one waits for the next pass. Returns whether any
 * family was found. */
static bool find_families(struct span_finder *finder) {
    SCOPED(strmap) places = {0};
    SCOPED_VEC(buckets) buckets = {0};
    size_t before = finder->groups.count;
    for (size_t i = 0; i < finder->problems->count; i++)
        if (!finder->taken[i])
            add_to_buckets(finder, i, &places, &buckets);
    for (size_t i = 0; i < buckets.count; i++)
        buckets.items[i].score = score_of(finder, &buckets.items[i]);
    VEC_SORT(&buckets, by_score);
    for (size_t i = 0; i < buckets.count; i++) {
        if (buckets.items[i].score && is_untouched(finder, &buckets.items[i]))
            add_family(finder, &buckets.items[i]);
        VEC_FREE(&buckets.items[i].members);
    }
    return finder->groups.count > before;
}

static int by_earliest(const void *left, const void *right) {
    const struct span_group *a = left, *b = right;
    if (a->earliest != b->earliest)
        return ORDER_OF(a->earliest, b->earliest);
    for (int i = 0; i < SPAN_KEYS; i++) {
        int64_t x = alignment_of(a->span.range.low.at[i], a->span.steps[i]);
        int64_t y = alignment_of(b->span.range.low.at[i], b->span.steps[i]);
        if (x != y)
            return ORDER_OF(y, x);
    }
    return 0;
}

struct span_groups spans_find(const struct problems *problems, struct span_rules rules) {
    SCOPED_PTR bool *taken = xcalloc(problems->count + 1, sizeof *taken);
    struct span_finder finder = {problems, rules, taken};
    for (int pass = 0; pass < PASSES && find_families(&finder); pass++)
        continue;
    for (size_t i = 0; i < problems->count; i++)
        if (!taken[i])
            VEC_PUSH(&finder.groups, (struct span_group){{problems->items[i]}, .earliest = i, 1});
    VEC_SORT(&finder.groups, by_earliest);
    return finder.groups;
}

void span_groups_free(struct span_groups *groups) {
    for (size_t i = 0; i < groups->count; i++)
        VEC_FREE(&groups->items[i].members);
    VEC_FREE(groups);
}
