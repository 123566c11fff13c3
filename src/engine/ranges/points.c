#include "engine/ranges/points.h"

#include "base/integer.h"
#include "base/random.h"

enum { NARROWEST_TILE = 8, FIRST_TILED_SIZE = 32, WIDE_VALUES = 4 * NARROWEST_TILE };
#define WIDE_RATIO 1.25

double range_size(struct range range) {
    return (double)(range.high.at[0] - range.low.at[0] + 1) *
           (double)(range.high.at[1] - range.low.at[1] + 1);
}

bool range_is_in_one_tile(struct range range) {
    for (int key = 0; key < SPAN_KEYS; key++)
        if (range.low.at[key] < range.high.at[key] && range.low.at[key] <= FIRST_TILED_SIZE)
            return false;
    return points_equal(point_in_tiles(range.low), point_in_tiles(range.high));
}

struct span_point point_in_tiles(struct span_point point) {
    for (int key = 0; key < SPAN_KEYS; key++)
        point.at[key] = ceil_div(point.at[key], NARROWEST_TILE);
    return point;
}

struct range range_above(const struct span *span, struct range range, struct span_point point) {
    int key = point.at[0] == range.high.at[0];
    range.low.at[key] = point.at[key] + span->steps[key];
    return range;
}

static double ratio_of(struct range range, int key) {
    return (double)range.high.at[key] / (double)range.low.at[key];
}

/* The number from `low` to `high` with the most trailing zero bits. */
static int64_t roundest(int64_t low, int64_t high) {
    while ((high & (high - 1)) >= low)
        high &= high - 1;
    return high;
}

static int64_t divide_key(const struct span *span, struct range range, int key) {
    int64_t low = range.low.at[key], high = range.high.at[key];
    double below = fmax((double)low - 1, 0.5), ratio = (double)high / below;
    int64_t from = LESSER(GREATER((int64_t)ceil(below * pow(ratio, 0.3)), low), high - 1);
    int64_t to = LESSER(GREATER((int64_t)(below * pow(ratio, 0.7)), from), high - 1);
    int64_t edge = roundest(from, to), anywhere = roundest(low, high - 1);
    if (edge % NARROWEST_TILE && anywhere % NARROWEST_TILE == 0)
        edge = anywhere;
    return edge - (edge - low) % span->steps[key];
}

struct span_point points_divide(const struct span *span, struct range range) {
    int key = ratio_of(range, 1) > ratio_of(range, 0);
    struct span_point point = range.high;
    point.at[key] = divide_key(span, range, key);
    return point;
}

void points_add_new(struct points *points, struct span_point point) {
    for (size_t i = 0; i < points->count; i++)
        if (points_equal(points->items[i], point))
            return;
    VEC_PUSH(points, point);
}

static void add(struct points *points, struct range range, struct span_point point) {
    if (!points_equal(point, range.high))
        points_add_new(points, point);
}

static struct span_point random_inside(const struct span *span, struct range range,
                                       struct random *random) {
    struct span_point point = range.low;
    for (int key = 0; key < span->key_count; key++) {
        int64_t values = span_count_values(span, range, key);
        if (values > 2)
            point.at[key] +=
                span->steps[key] * (1 + (int64_t)random_below(random, (size_t)values - 2));
    }
    return point;
}

struct points points_to_verify(const struct span *span, struct range range, uint64_t seed) {
    struct points points = {0};
    struct random random = {hash_bytes(seed, &range, sizeof range)};
    add(&points, range, random_inside(span, range, &random));
    add(&points, range, range.low);
    for (int key = 0; key < span->key_count; key++) {
        struct span_point corner = range.high, edge = range.high;
        corner.at[key] = range.low.at[key];
        add(&points, range, corner);
        int64_t values = span_count_values(span, range, key);
        if (values > NARROWEST_TILE && ratio_of(range, key) > WIDE_RATIO)
            add(&points, range, random_inside(span, range, &random));
        if (values <= (ratio_of(range, key) > WIDE_RATIO ? NARROWEST_TILE : WIDE_VALUES))
            continue;
        edge.at[key] = divide_key(span, range, key);
        add(&points, range, edge);
        edge.at[key] += span->steps[key];
        add(&points, range, edge);
    }
    return points;
}
