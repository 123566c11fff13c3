#include "dispatch/pin.h"

#include "base/integer.h"
#include "dispatch/merge.h"
#include "problem/span_fit.h"

static bool parse_bound(const char *text, size_t length, int64_t *bound) {
    SCOPED_PTR char *digits = xstrndup(text, length);
    return !length || (text_to_integer(digits, bound) && *bound >= 0);
}

static bool parse_range(const char *text, struct pin *pin, struct error *error) {
    const char *equals = strchr(text, '='), *dots = equals ? strstr(equals, "..") : NULL;
    if (!dots || !parse_bound(equals + 1, (size_t)(dots - equals - 1), &pin->low) ||
        !parse_bound(dots + 2, strlen(dots + 2), &pin->high) || pin->low > pin->high)
        return error_set(error, "\"%.60s\" is not a rising range such as n=1..64", text);
    TEXT_FORMAT(pin->key, "%.*s", (int)(equals - text), text);
    return *pin->key || error_set(error, "\"%.60s\" names no key before its =", text);
}

bool pin_parse(const char *text, struct pin *pin, struct error *error) {
    const char *at = strrchr(text, '@');
    size_t length = at ? (size_t)(at - text) : strlen(text);
    *pin = (struct pin){.high = INT64_MAX};
    if (length >= sizeof pin->candidate)
        return error_set(error, "the candidate is longer than %zu bytes",
                         sizeof pin->candidate - 1);
    TEXT_FORMAT(pin->candidate, "%.*s", (int)length, text);
    if (!strcmp(pin->candidate, "best"))
        *pin->candidate = '\0';
    else if (!strchr(pin->candidate, ':'))
        return error_set(error, "\"%.60s\" is neither best nor a candidate, provider:config",
                         pin->candidate);
    return !at || parse_range(at + 1, pin, error);
}

bool pin_check_key(const struct pin *pin, struct error *error) {
    return !*pin->key || keys_check_names(pin->key, error);
}

static bool share_keys_before(const struct tuple *a, const struct tuple *b, int key) {
    return !memcmp(a->at, b->at, (size_t)key * sizeof *a->at);
}

/* A query goes up to the next swept value, so the range must reach that one. */
static struct positions points_in_range(const struct pin *pin, const struct dispatch_table *table,
                                        int key) {
    const struct dispatch_point *points = table->points.items;
    struct positions inside = {0};
    int64_t below = -1; /* the swept value before this one */
    for (size_t i = 0; i < table->points.count; i++) {
        int64_t value = points[i].key.at[key];
        if (i && !share_keys_before(&points[i - 1].key, &points[i].key, key))
            below = -1;
        else if (i && points[i - 1].key.at[key] != value)
            below = points[i - 1].key.at[key];
        if (value >= pin->low && below < pin->high)
            VEC_PUSH(&inside, i);
    }
    return inside;
}

static bool has_provider_of(const struct ranking *ranking, const char *candidate) {
    size_t length = strcspn(candidate, ":") + 1;
    bool found = ranking_find(ranking, candidate);
    for (size_t i = 0; !found && i < ranking->rows.count; i++)
        found = !strncmp(ranking->rows.items[i]->candidate, candidate, length);
    return found;
}

struct positions pin_points(const struct pin *pin, const struct dispatch_table *table) {
    int key = *pin->key ? keys_find(&table->keys, pin->key) : 0;
    bool known = !*pin->candidate;
    for (size_t i = 0; !known && i < table->points.count; i++)
        known = has_provider_of(table->points.items[i].ranking, pin->candidate);
    return known && key >= 0 ? points_in_range(pin, table, key) : (struct positions){0};
}

bool pin_narrow(const struct pin *pin, struct span *span) {
    struct range range = span->range;
    for (int key = 0; key < span->key_count; key++) {
        if (!dimension_is_called(span->keys[key], pin->key))
            continue;
        range.low.at[key] = GREATER(range.low.at[key], pin->low);
        range.high.at[key] = LESSER(range.high.at[key], pin->high);
        return span_set_range(span, range);
    }
    return span->key_count && !*pin->key;
}

const char *pin_candidate(const struct pin *pin) {
    return *pin->candidate ? pin->candidate : "best";
}

const char *pin_obstacle(const struct row *row) {
    if (row->traits & TRAIT_NONDETERMINISTIC)
        return "equal bits are not guaranteed: they may differ even between runs";
    if (row->method & METHOD_OPAQUE)
        return "equal bits are not guaranteed: cuBLAS chooses a kernel for each size";
    if (row->method & METHOD_ADAPTIVE_SPLIT)
        return "equal bits are not guaranteed: the library splits k as it sees fit at each size";
    return NULL;
}

const char *pin_caveat(const struct dispatch_entry *entry) {
    for (size_t i = 0; i < entry->point_count; i++)
        if (pin_obstacle(entry->points[i].row))
            return pin_obstacle(entry->points[i].row);
    if (entry->points->row->method & METHOD_ONE_ALGORITHM)
        return "one algorithm, tile and split of k; equal bits are likely, and run --ranges --pin "
               "compares them";
    return "equal bits are not guaranteed: its geometry, and so its order of summing, may follow "
           "the shape";
}

/* How a candidate does across a range. */
struct pin_trial {
    double total;      /* of losses times counts */
    bool has_obstacle; /* at some point; see pin_obstacle */
    size_t lacking;    /* points where it cannot be chosen */
    const struct dispatch_point *first_lacking;
};

static struct pin_trial try_across(const char *candidate, const struct dispatch_table *table,
                                   const struct positions *range,
                                   const struct dispatch_options *options) {
    struct pin_trial trial = {0};
    for (size_t i = 0; i < range->count; i++) {
        const struct dispatch_point *point = &table->points.items[range->items[i]];
        SCOPED_VEC(row_list) choices = dispatch_choices(point->ranking, options);
        size_t at = 0;
        while (at < choices.count && strcmp(choices.items[at]->candidate, candidate) != 0)
            at++;
        trial.has_obstacle |= at < choices.count && pin_obstacle(choices.items[at]);
        if (at < choices.count)
            trial.total +=
                dispatch_loss(&choices, choices.items[at]) * (double)point->ranking->problem.count;
        else if (!trial.lacking++)
            trial.first_lacking = point;
    }
    return trial;
}

static bool refuse(const char *candidate, const struct pin_trial *trial,
                   struct dispatch_table *table, size_t points, struct error *error) {
    const struct row *row = ranking_find(trial->first_lacking->ranking, candidate);
    SCOPED(strbuf) place = {0};
    strbuf_add(&place, table->keys.count ? " at " : " here");
    keys_format(&table->keys, &trial->first_lacking->key, &place);
    table->unraced = !dispatch_is_settled(trial->first_lacking->ranking, candidate);
    if (table->unraced || !row)
        return error_set(error, "not raced at %zu of %zu points, first%s: %s", trial->lacking,
                         points, strbuf_text(&place), candidate);
    const char *status =
        row->status == STATUS_OK ? "of no use" : choice_name(status_choices, row->status);
    return error_set(error, "%s%s: %s%s%s", status, strbuf_text(&place), candidate,
                     row->reason ? ": " : "", row->reason ? row->reason : "");
}

static const char *best_across(const struct dispatch_table *table, const struct positions *range,
                               const struct dispatch_options *options) {
    SCOPED_VEC(row_list) choices =
        dispatch_choices(table->points.items[range->items[0]].ranking, options);
    const char *best = NULL;
    struct pin_trial leading = {HUGE_VAL, .has_obstacle = true};
    for (size_t i = 0; i < choices.count; i++) {
        struct pin_trial trial = try_across(choices.items[i]->candidate, table, range, options);
        bool better = trial.has_obstacle == leading.has_obstacle ? trial.total < leading.total
                                                                 : leading.has_obstacle;
        if (!trial.lacking && better) {
            best = choices.items[i]->candidate;
            leading = trial;
        }
    }
    return best;
}

static bool pin_range(const struct pin *pin, struct dispatch_table *table,
                      const struct positions *range, const struct dispatch_options *options,
                      struct error *error) {
    const char *candidate = *pin->candidate ? pin->candidate : best_across(table, range, options);
    table->unraced |= !candidate;
    if (!candidate)
        return error_set(error, "no candidate was raced at all %zu points", range->count);
    struct pin_trial trial = try_across(candidate, table, range, options);
    if (trial.lacking)
        return refuse(candidate, &trial, table, range->count, error);
    for (size_t i = 0; i < range->count; i++) {
        struct dispatch_point *point = &table->points.items[range->items[i]];
        point->row = ranking_find(point->ranking, candidate);
        point->pinned = true;
    }
    return true;
}

bool pin_apply(const struct pin *pin, struct dispatch_table *table,
               const struct dispatch_options *options, struct error *error) {
    SCOPED_VEC(positions) range = pin_points(pin, table);
    return !range.count || pin_range(pin, table, &range, options, error);
}
