#include "engine/ranges/importance.h"

#define REACH 1.5 /* a member stands for the sizes within this factor */
#define UNSEEN_SHARE 0.1

struct importance importance_of(const struct span_task *task) {
    const struct span_members *members = &task->members;
    struct importance importance = {task};
    double total_us = 0;
    if (task->span.top.count <= (int64_t)members->count || !members->count)
        return importance;
    importance.weights = xcalloc(members->count, sizeof *importance.weights);
    for (size_t i = 0; i < members->count; i++) {
        importance.weights[i] = members->items[i].weight_us;
        total_us += importance.weights[i];
    }
    for (size_t i = 0; i < members->count; i++)
        importance.weights[i] /= total_us;
    return importance;
}

/* The stretch of a key that a range stands for. Each size reaches down to the one before. */
struct stretch_of_key {
    double from, to;
};

static struct stretch_of_key stretch_of(const struct span *span, struct range range, int key) {
    double low = (double)range.low.at[key];
    return (struct stretch_of_key){fmax(low - (double)span->steps[key], low / 2),
                                   (double)range.high.at[key]};
}

/* On a logarithmic scale, the share of `whole` that lies in `part`. */
static double overlap(struct stretch_of_key whole, struct stretch_of_key part) {
    double from = fmax(whole.from, part.from), to = fmin(whole.to, part.to);
    return to > from ? log(to / from) / log(whole.to / whole.from) : 0;
}

static double near_members(const struct importance *importance, struct range range) {
    const struct span *span = &importance->task->span;
    double sum = 0;
    for (size_t i = 0; i < importance->task->members.count; i++) {
        struct span_point point = importance->task->members.items[i].point;
        double share = importance->weights[i];
        for (int key = 0; key < span->key_count && share > 0; key++) {
            struct stretch_of_key all = stretch_of(span, span->range, key);
            struct stretch_of_key near = {fmax((double)point.at[key] / REACH, all.from),
                                          fmin((double)point.at[key] * REACH, all.to)};
            share *= overlap(near, stretch_of(span, range, key));
        }
        sum += share;
    }
    return sum;
}

double importance_in(const struct importance *importance, struct range range) {
    const struct span *span = &importance->task->span;
    double linear = 1, logarithmic = 1;
    for (int key = 0; key < span->key_count; key++) {
        struct stretch_of_key all = stretch_of(span, span->range, key);
        struct stretch_of_key part = stretch_of(span, range, key);
        linear *= (part.to - part.from) / (all.to - all.from);
        logarithmic *= overlap(all, part);
    }
    if (!importance->weights)
        return (2 * linear + logarithmic) / 3;
    return UNSEEN_SHARE * logarithmic + (1 - UNSEEN_SHARE) * near_members(importance, range);
}

void importance_free(struct importance *importance) {
    free(importance->weights);
}
