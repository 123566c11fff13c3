#include "operations/grouped/routing.h"

#include <inttypes.h>

#include "base/integer.h"

/* Shares are rounded down, and the first groups with any weight get one each of the rest. */
static struct count_list share_out(int64_t tokens, const double *weights, int groups) {
    struct count_list routing = {groups};
    double total = 0;
    int64_t left = tokens;
    for (int i = 0; i < groups; i++)
        total += weights[i];
    for (int i = 0; i < groups; i++) {
        routing.at[i] = (int32_t)((double)tokens * weights[i] / total);
        left -= routing.at[i];
    }
    for (int i = 0; left > 0; i = (i + 1) % groups) {
        routing.at[i] += weights[i] > 0;
        left -= weights[i] > 0;
    }
    return routing;
}

struct count_list routing_of(const struct grouped *g) {
    double weights[MOST_COUNTS] = {0};
    bool is_listed = g->sizes >= FIRST_COUNT_LIST;
    struct count_list list = is_listed ? count_list_numbered(g->sizes) : (struct count_list){0};
    if (routing_summarise(&list).tokens == g->n)
        return list;
    for (int i = 0; i < g->groups; i++)
        weights[i] = is_listed ? list.at[i] : g->sizes == ROUTING_ZIPF ? 1.0 / (i + 1) : 1;
    return share_out(g->n, weights, (int)g->groups);
}

struct routing_summary routing_summarise(const struct count_list *routing) {
    struct routing_summary summary = {0};
    for (int i = 0; i < routing->length; i++) {
        summary.tokens += routing->at[i];
        summary.largest_group = GREATER(summary.largest_group, routing->at[i]);
        summary.used_groups += routing->at[i] > 0;
    }
    return summary;
}

/* Each group has one token while they last, and group `largest` gets the rest. */
static struct count_list single_tokens(int64_t tokens, int groups, int largest) {
    struct count_list routing = {groups};
    for (int i = groups - 1; i >= 0 && tokens; i--, tokens--)
        routing.at[i] = 1;
    routing.at[largest] += (int32_t)tokens;
    return routing;
}

/* An even group passes a token to the next, so only the last can stay even. */
static void make_odd(struct count_list *routing) {
    for (int i = 0; i + 1 < routing->length; i++) {
        int32_t passed = routing->at[i] && routing->at[i] % 2 == 0;
        routing->at[i] -= passed;
        routing->at[i + 1] += passed;
    }
}

static double designed_weight(int data, int group, int groups) {
    uint64_t bits = bits_at((uint64_t)data, group);
    bool is_middle = group == groups / 2, is_outer = group == 0 || group == groups - 1;
    if (data == DATA_ONE_GROUP)
        return is_middle;
    if (data == DATA_EMPTY_GROUPS && !is_middle && (is_outer || bits & 1))
        return 0;
    return 0.05 + unit_interval(bits);
}

static struct count_list designed_routing(const struct grouped *g, int data) {
    int groups = (int)g->groups;
    double weights[MOST_COUNTS] = {0};
    if (data == DATA_SINGLE_TOKENS)
        return single_tokens(g->n, groups, groups / 3);
    for (int i = 0; i < groups; i++)
        weights[i] = designed_weight(data, i, groups);
    int64_t spare = data == DATA_SPARE_TOKENS ? ceil_div(g->n - 1, 4) : 0;
    struct count_list routing = share_out(g->n - spare, weights, groups);
    if (data == DATA_ODD_GROUPS)
        make_odd(&routing);
    return routing;
}

void routing_write_ends(const struct problem *problem, int data, void *storage) {
    const struct grouped *g = grouped_of(problem);
    struct count_list routing =
        ROUTING_INPUTS >> data & 1 ? designed_routing(g, data) : routing_of(g);
    int32_t *ends = storage;
    for (int i = 0; i < routing.length; i++)
        ends[i] = (i ? ends[i - 1] : 0) + routing.at[i];
}

bool routing_check_ends(const struct problem *problem, const void *storage, struct error *error) {
    const struct grouped *g = grouped_of(problem);
    const int32_t *ends = storage;
    for (int i = 0; i < g->groups; i++) {
        int32_t start = i ? ends[i - 1] : 0;
        if (ends[i] < start)
            return error_set(error,
                             "ends[%d] is %" PRId32 ", but group %d starts at %" PRId32
                             "; the ends are running totals of the groups' sizes",
                             i, ends[i], i, start);
        if (ends[i] > g->n)
            return error_set(error, "ends[%d] is %" PRId32 ", which is beyond n=%" PRId64, i,
                             ends[i], g->n);
    }
    return true;
}
