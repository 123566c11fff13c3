#include "cli/running/expected_times.h"

#include "preload/called.h"

#define FLOPS_PER_BYTE 200 /* that take equally long on a recent GPU's tensor cores */
#define LAUNCH_US 2.0      /* that a call takes however little it does */

static double work_of(const struct problem *problem) {
    return problem_bytes(problem) + problem_flops(problem) / FLOPS_PER_BYTE;
}

struct known_defaults expected_times_known_defaults(const struct bundle *bundle,
                                                    const struct exchange *exchange) {
    struct known_defaults found = {0};
    for (int64_t i = 0; i < exchange->winner_count; i++) {
        const struct winner *winner = &exchange->winners[i];
        const struct bundle_origin *origin = &bundle->origins.items[winner->origin];
        const struct range_sample *samples = exchange_at(exchange, winner->samples_at);
        for (const struct range_sample *at = samples; at < samples + winner->sample_count; at++) {
            struct problem problem =
                origin->ranking ? origin->ranking->problem : origin->table->span.top;
            struct error ignored;
            if (at->default_us > 0 &&
                (origin->ranking ||
                 span_problem(&origin->table->span, at->point, &problem, &ignored)))
                VEC_PUSH(&found, (struct known_default){problem.operation, work_of(&problem),
                                                        at->default_us});
        }
    }
    return found;
}

static double estimate_us(const struct known_defaults *known_defaults,
                          const struct problem *problem) {
    double work = work_of(problem), nearest = (double)INFINITY, time_us = 0;
    for (size_t i = 0; i < known_defaults->count; i++) {
        const struct known_default *known = &known_defaults->items[i];
        double ratio = work / known->work, distance = GREATER(ratio, 1 / ratio);
        if (known->operation != problem->operation || distance >= nearest)
            continue;
        nearest = distance;
        double fixed_us = LESSER(LAUNCH_US, known->default_us);
        time_us = fixed_us + (known->default_us - fixed_us) * ratio;
    }
    return time_us;
}

static struct span_point key_in_table(const struct exchange *exchange, const struct winner *winner,
                                      const struct problem *problem) {
    struct span_point key = {{1, 1}};
    if (!winner || !winner->table_at)
        return key;
    const struct winner_table *table = exchange_at(exchange, winner->table_at);
    struct runtime_problem called = called_problem(problem);
    for (int i = 0; i < table->span.key_count; i++)
        key.at[i] = called.sizes[table->span.places[i]];
    return key;
}

/* What a GEMM saves is known only if the default was timed, which a pinned table need not do. What
 * another operation saves is known only if the framework has given its own kernel's time. */
struct expected_times expected_times_of(const struct exchange *exchange,
                                        const struct known_defaults *known_defaults,
                                        const struct ledger_entry *entry,
                                        const struct problem *problem) {
    const struct winner *winner = winner_of(exchange, entry);
    struct expected_times times = {.key = key_in_table(exchange, winner, problem)};
    struct range_sample each = {.default_us = (double)NAN};
    times.is_covered = winner && entry->verdict != VERDICT_PAST_SPAN &&
                       entry->verdict != VERDICT_OTHER_LIBRARY &&
                       entry->verdict != VERDICT_OTHER_GPU;
    if (winner && times.is_covered)
        each = winner_times(exchange, winner, times.key.at);
    double own_us = (double)entry->own_us, calls = (double)entry->count;
    double default_us = own_us > 0            ? own_us
                        : each.default_us > 0 ? each.default_us
                                              : estimate_us(known_defaults, problem);
    bool is_replaced = entry->verdict < FIRST_PASSED && each.time_us > 0;
    times.time_us = calls * (is_replaced ? each.time_us : default_us);
    if (is_replaced && (own_us > 0 || (each.default_us > 0 && called_is_gemm(problem))))
        times.saved_us = calls * (default_us - each.time_us);
    return times;
}
