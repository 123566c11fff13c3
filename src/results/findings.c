#include "results/findings.h"

#include <inttypes.h>
#include <stdarg.h>

#include "base/integer.h"

enum { MOST_FINDINGS = 2, MOST_DIFFERENCES = 3 };
/* A finding's weight is roughly the share of the call's time that it accounts for. */
#define LEAST_WEIGHT 0.1
#define LEAST_STALL 0.05
#define EXCESS_TRAFFIC 1.2      /* times the bytes that are needed */
#define EXCESS_L2_TRAFFIC 4     /* a large L2 has two halves, and data may pass through both */
#define TRAFFIC_NOISE (1 << 20) /* bytes that code and the profiler itself may move */
#define STRAY_TENSOR_USE 0.02   /* the compiler also moves constants through that pipe */
#define ENOUGH_OCCUPANCY 0.5
#define NEAR_THE_LIMIT 0.7

struct finding {
    double weight;
    char *text;
};
struct findings VEC_OF(struct finding);

struct label counter_title(const struct counter *counter) {
    struct label title;
    TEXT_FORMAT(title.text, "%s%s", counter_is_stall(counter) ? "waiting for " : "",
                counter->label);
    return title;
}

struct label counter_label(const struct counter *counter, double value) {
    struct label label = {"-"};
    enum counter_unit unit = counter ? counter->unit : COUNTED_NUMBER;
    if (isnan(value))
        return label;
    if (unit == COUNTED_BYTES)
        return text_bytes(value);
    if (unit == COUNTED_SHARE)
        TEXT_FORMAT(label.text, "%.0f%%", 100 * value);
    else
        TEXT_FORMAT(label.text, fabs(value) >= 1e3 && fabs(value) < 1e10 ? "%.0f" : "%.4g", value);
    return label;
}

static double value_of(const struct row *row, const struct counter *counter) {
    return counter_values_find(&row->counters, counter->key);
}

const struct counter *findings_stall(const struct row *row, size_t place) {
    const struct counter *stalls = &hardware_counters[COUNTER_STALLS];
    for (const struct counter *stall = stalls; stall->key; stall++) {
        double share = value_of(row, stall);
        size_t ahead = 0;
        for (const struct counter *other = stalls; other->key; other++)
            ahead += other < stall ? value_of(row, other) >= share : value_of(row, other) > share;
        if (share >= LEAST_STALL && ahead == place)
            return stall;
    }
    return NULL;
}

/* Keeps them heaviest first. One whose weight is too small or unknown is dropped. */
PRINTF_LIKE(3, 4)
static void add_finding(struct findings *findings, double weight, const char *format, ...) {
    if (!(weight >= LEAST_WEIGHT))
        return;
    va_list arguments;
    va_start(arguments, format);
    struct finding added = {weight, xvasprintf(format, arguments)};
    va_end(arguments);
    size_t at = 0;
    while (at < findings->count && findings->items[at].weight >= weight)
        at++;
    VEC_INSERT(findings, at, added);
}

/* Frees them. */
static char *join_heaviest(struct findings *findings, size_t most, const char *joint) {
    struct strbuf text = {0};
    for (size_t i = 0; i < findings->count; i++) {
        if (i < most)
            strbuf_printf(&text, "%s%s", i ? joint : "", findings->items[i].text);
        free(findings->items[i].text);
    }
    VEC_FREE(findings);
    return strbuf_take(&text);
}

/* The share of the row's time that so many bytes take at the floor's rate. Without a floor, it is
 * their share of the traffic. */
static double weight_of_bytes(const struct ranking *ranking, const struct row *row, double bytes) {
    double needed = problem_bytes(&ranking->problem), floor_us = ranking->summary.floor_us;
    return floor_us > 0 ? bytes / needed * floor_us / row->time_us : bytes / (bytes + needed);
}

static void find_in_traffic(const struct ranking *ranking, const struct row *row,
                            struct findings *findings) {
    static const struct {
        enum counter_id moved, needed;
        const char *verb;
    } directions[] = {{COUNTER_DRAM_READ, COUNTER_NEEDED_READ, "reads"},
                      {COUNTER_DRAM_WRITE, COUNTER_NEEDED_WRITE, "writes"}};
    double all_needed = problem_bytes(&ranking->problem), all_moved = 0;
    bool has_excess = false;
    for (size_t i = 0; i < COUNT_OF(directions); i++) {
        double moved = counter_values_get(&row->counters, directions[i].moved);
        double needed = counter_values_get(&row->counters, directions[i].needed);
        double weight = fmax(weight_of_bytes(ranking, row, moved - needed), LEAST_WEIGHT);
        all_moved += moved;
        if (!(moved - needed > fmax((EXCESS_TRAFFIC - 1) * all_needed, TRAFFIC_NOISE)))
            continue;
        has_excess = true;
        if (moved < 100 * needed)
            add_finding(findings, weight, "It %s %.1f times the bytes it needs.",
                        directions[i].verb, moved / needed);
        else
            add_finding(findings, weight, "It %s %s where %s would do.", directions[i].verb,
                        text_bytes(moved).text, text_bytes(needed).text);
    }
    double floor_share = ranking->summary.floor_us / row->time_us;
    if (!has_excess && all_moved < EXCESS_TRAFFIC * all_needed && floor_share >= NEAR_THE_LIMIT)
        add_finding(findings, floor_share,
                    "It moves no more than it needs, at %.0f%% of the floor's speed.",
                    100 * fmin(floor_share, 1));
    /* A product's tiles are meant to be read from L2 many times. */
    double l2 = counter_values_get(&row->counters, COUNTER_L2);
    if (problem_flops(&ranking->problem) == 0 &&
        l2 > EXCESS_L2_TRAFFIC * all_needed + TRAFFIC_NOISE)
        add_finding(findings, 1 - floor_share,
                    "It moves %.1f times the problem's bytes through L2.", l2 / all_needed);
}

static void find_in_multiprocessors(const struct ranking *ranking, const struct row *row,
                                    struct findings *findings) {
    const struct counter_values *values = &row->counters;
    int64_t sm_count = ranking->conditions->device.sm_count;
    double idle = counter_values_get(values, COUNTER_IDLE_SMS),
           idle_share = idle / (double)sm_count;
    double balance = counter_values_get(values, COUNTER_SM_BALANCE);
    double tensor_use = counter_values_get(values, COUNTER_TENSOR_USE);
    double possible = counter_values_get(values, COUNTER_POSSIBLE_OCCUPANCY);
    add_finding(findings, idle_share, "%.0f of %" PRId64 " multiprocessors have no block.", idle,
                sm_count);
    if (!(idle_share >= LEAST_WEIGHT) && balance < 1 - 2 * LEAST_WEIGHT)
        add_finding(findings, 1 - balance,
                    "The average multiprocessor works %.0f%% as long as the busiest.",
                    100 * balance);
    if (tensor_use >= NEAR_THE_LIMIT)
        add_finding(findings, tensor_use, "The tensor cores are busy %.0f%% of the time.",
                    100 * tensor_use);
    /* Kernels for tensor cores hide latency with few warps, by design. */
    else if (*row->occupancy_limit && !(tensor_use > STRAY_TENSOR_USE))
        add_finding(findings, ENOUGH_OCCUPANCY - possible, "Occupancy is limited to %.0f%% by %s.",
                    100 * possible, row->occupancy_limit);
}

static void find_in_threads(const struct ranking *ranking, const struct row *row,
                            struct findings *findings) {
    const struct counter_values *values = &row->counters;
    double conflicts = counter_values_get(values, COUNTER_CONFLICT_SHARE);
    double spilled = counter_values_get(values, COUNTER_SPILLED);
    double local = counter_values_get(values, COUNTER_LOCAL_BYTES);
    add_finding(findings, conflicts, "Bank conflicts take %.0f%% of the cycles.", 100 * conflicts);
    add_finding(findings, spilled / (spilled + problem_bytes(&ranking->problem)),
                "It spills %s to local memory.", text_bytes(spilled).text);
    if (isnan(spilled) && local > 0)
        add_finding(findings, LEAST_WEIGHT, "Each thread keeps %s in local memory.",
                    text_bytes(local).text);
    /* A stall is a symptom, so any cause comes before it. */
    const struct counter *stall = findings_stall(row, 0);
    if (stall)
        add_finding(findings, LEAST_WEIGHT, "Warps wait for %s %.0f%% of the time.", stall->label,
                    100 * value_of(row, stall));
}

char *findings_text(const struct ranking *ranking, const struct row *row) {
    struct findings findings = {0};
    find_in_traffic(ranking, row, &findings);
    find_in_multiprocessors(ranking, row, &findings);
    find_in_threads(ranking, row, &findings);
    return join_heaviest(&findings, MOST_FINDINGS, " ");
}

/* From 0 to 1. A difference in bytes counts only as far as it is large for the problem. */
static double distance(const struct ranking *ranking, const struct counter *counter, double a,
                       double b) {
    if (counter == &hardware_counters[COUNTER_IDLE_SMS])
        return fabs(a - b) / (double)ranking->conditions->device.sm_count;
    if (!counter->metric && counter->unit == COUNTED_BYTES)
        return 0;
    if (counter->unit == COUNTED_BYTES)
        return fabs(a - b) / (fmax(fmax(a, b), problem_bytes(&ranking->problem)) + TRAFFIC_NOISE);
    if (counter->unit == COUNTED_NUMBER) /* its share stands for it */
        return 0;
    return fabs(a - b) / (counter_is_stall(counter) ? 2 : 1);
}

char *findings_differences(const struct ranking *ranking, const struct row *row,
                           const struct row *other) {
    struct findings findings = {0};
    for (const struct counter *counter = hardware_counters; counter->key; counter++) {
        double a = value_of(row, counter), b = value_of(other, counter);
        add_finding(&findings, distance(ranking, counter, a, b), "%s %s against %s",
                    counter_title(counter).text, counter_label(counter, a).text,
                    counter_label(counter, b).text);
    }
    return join_heaviest(&findings, MOST_DIFFERENCES, "; ");
}
