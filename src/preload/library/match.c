/* Which winner, if any, may stand in for a call. */
#include "runtime/match.h"

#include <stdio.h>

#include "preload/host_cost.h"
#include "preload/library/call.h"

struct winner_range {
    struct winner *first, *end;
};

static struct winner_range winners_with(struct exchange *exchange, uint64_t footprint) {
    struct winner *first = exchange->winners, *last = first + exchange->ranked_count, *end = last;
    while (first < end) {
        struct winner *middle = first + (end - first) / 2;
        if (middle->footprint < footprint)
            first = middle + 1;
        else
            end = middle;
    }
    while (end < last && end->footprint == footprint)
        end++;
    return (struct winner_range){first, end};
}

static struct winner_table *tables_of(const struct exchange *exchange) {
    return exchange_at(exchange, exchange->tables_at);
}

static bool is_within(const struct winner_table *table, const int64_t *sizes) {
    for (int i = 0; i < LEADING_SIZES; i++)
        if (sizes[i] < table->least[i] || sizes[i] > table->most[i])
            return false;
    return true;
}

static struct winner *entry_at(struct exchange *exchange, const struct winner_table *table,
                               const int64_t *key) {
    int number =
        runtime_find_range(exchange_at(exchange, table->ranges_at), (int)table->count, key);
    return number < 0 ? NULL : &exchange->winners[table->first + number];
}

static bool pays_outside_graphs(const struct winner *winner, const int64_t *key,
                                const struct call *call) {
    double least_saving_us = call->is_lt ? winner->least_lt_saving_us : 0;
    if (winner->extra_host_us > 0)
        return host_cost_pays(winner_times(call->exchange, winner, key), winner->host_us,
                              winner->extra_host_us);
    if (least_saving_us == 0)
        return true;
    struct range_sample times = winner_times(call->exchange, winner, key);
    return times.default_us - times.time_us >= least_saving_us;
}

static enum prospect prospect_of(const struct winner *winner, const int64_t *key,
                                 const struct call *call) {
    if (!winner || !winner->recipe.step_count)
        return PROSPECT_NONE;
    return pays_outside_graphs(winner, key, call) ? PROSPECT_ANYWHERE : PROSPECT_IN_GRAPH;
}

static enum prospect prospect_in(const struct winner_table *table, const int64_t *sizes,
                                 const struct call *call) {
    int64_t key[RUNTIME_SPAN_KEYS] = {1, 1};
    if (!is_within(table, sizes))
        return PROSPECT_NONE;
    for (int i = 0; i < table->span.key_count; i++) {
        if (table->span.places[i] >= LEADING_SIZES)
            return PROSPECT_ANYWHERE;
        key[i] = sizes[table->span.places[i]];
    }
    return prospect_of(entry_at(call->exchange, table, key), key, call);
}

enum prospect match_prospect(const struct call *call, const int64_t sizes[LEADING_SIZES]) {
    const int64_t swapped[] = {sizes[1], sizes[0], sizes[2]}, no_key[] = {1, 1};
    const struct winner_table *tables = tables_of(call->exchange);
    struct winner_range range = winners_with(call->exchange, footprint_of(sizes));
    enum prospect best = PROSPECT_NONE;
    for (; best != PROSPECT_ANYWHERE && range.first < range.end; range.first++) {
        enum prospect found = prospect_of(range.first, no_key, call);
        best = GREATER(best, found);
    }
    for (int64_t i = 0; best != PROSPECT_ANYWHERE && i < 2 * call->exchange->table_count; i++) {
        enum prospect found = prospect_in(&tables[i / 2], i % 2 ? swapped : sizes, call);
        best = GREATER(best, found);
    }
    return best;
}

/* A winner for pointers that are less than vector-aligned would be slow on better ones. */
static bool suits_alignment(const struct gemm *ranked, const struct gemm *call) {
    return ranked->align == call->align ||
           (ranked->align >= VECTOR_BYTES && ranked->align < call->align);
}

/* A winner whose sizes are the call's. */
struct matching_winner {
    struct winner *winner;
    int64_t key[RUNTIME_SPAN_KEYS];
    unsigned mismatch;
    enum verdict verdict;
    int merit;
};

/* Another library matters even to a kernel of ours, since the default that it beat is another. */
static enum verdict objection(const struct matching_winner *one, const struct call *call) {
    const struct winner *winner = one->winner;
    if (one->mismatch & RUNTIME_OTHER_LIBRARY)
        return VERDICT_OTHER_LIBRARY;
    if (one->mismatch & RUNTIME_OTHER_GPU)
        return VERDICT_OTHER_GPU;
    if (one->mismatch & RUNTIME_FEWER_SMS)
        return VERDICT_SMALLER_SHARE;
    if (!winner->recipe.step_count)
        return winner->table_at ? VERDICT_NO_GAIN_IN_RANGE : VERDICT_NO_GAIN;
    if (winner->reduced && call->gemm.math != MATH_DEFAULT)
        return VERDICT_PRECISION;
    /* cuBLASLt's integer kernels may take no scalars but 0 and 1. */
    if ((!winner->is_direct || winner->gemm.types == TYPES_I8) &&
        one->mismatch & RUNTIME_OTHER_SCALARS)
        return VERDICT_OTHER_SCALARS;
    if (call->blas && !winner->is_direct && call->data[GEMM_C] != call->data[GEMM_D])
        return VERDICT_OUT_OF_PLACE;
    if (one->mismatch & RUNTIME_MISALIGNED) /* a GEMM's matrices passed suits_alignment */
        return call->blas ? VERDICT_BIAS_ALIGNMENT : VERDICT_UNSUITED;
    if (!call->site.is_captured && !call->is_rehearsal &&
        !pays_outside_graphs(winner, one->key, call))
        return VERDICT_HOST_BOUND;
    return winner->check == CHECK_FAILED ? VERDICT_FAILED_CHECK : VERDICT_SEEN;
}

/* A ranking comes before a table, even one that found nothing better than the default. But a pinned
 * table is to give the same bits at all its sizes. */
static int precedence_of(const struct winner *winner) {
    return winner->is_pinned ? 2 : !winner->table_at;
}

/* The ranking or table that is nearest to the call decides. */
static int merit(const struct matching_winner *one, const struct gemm *call) {
    enum verdict verdict = one->verdict;
    return 128 * (verdict != VERDICT_OTHER_LIBRARY) +
           64 * (verdict != VERDICT_OTHER_LIBRARY && verdict != VERDICT_OTHER_GPU) +
           32 * (one->winner->gemm.math == call->math) +
           16 * (one->winner->gemm.align == call->align) +
           8 * !(one->mismatch & RUNTIME_OTHER_SCALARS) + 2 * precedence_of(one->winner) +
           (verdict == VERDICT_SEEN || verdict == VERDICT_NO_GAIN ||
            verdict == VERDICT_NO_GAIN_IN_RANGE);
}

static double weighted_us(const struct matching_winner *one, const struct call *call) {
    return host_cost_weighted_us(winner_times(call->exchange, one->winner, one->key),
                                 one->winner->extra_host_us);
}

/* A ranking's winners come fastest first, which is the order for a graph. */
static bool is_better(const struct matching_winner *one, const struct matching_winner *best,
                      const struct call *call) {
    if (!best->winner || one->merit != best->merit)
        return !best->winner || one->merit > best->merit;
    return one->verdict == VERDICT_SEEN && !call->site.is_captured &&
           one->winner->origin == best->winner->origin &&
           weighted_us(one, call) < weighted_us(best, call);
}

/* Fails, with the reason as the verdict of `best`, if the call cannot be located. */
static bool consider(struct matching_winner *one, struct matching_winner *best, struct call *call) {
    const struct winner *winner = one->winner;
    if (!suits_alignment(&winner->gemm, &call->gemm))
        return true;
    if (!call->machine.gpu && (best->verdict = call_locate(call)) != VERDICT_SEEN)
        return false;
    struct runtime_machine ranked = {winner->gpu, (int)winner->sm_count, winner->cublaslt};
    one->mismatch |= runtime_match_machine(&ranked, &call->machine);
    one->verdict = objection(one, call);
    one->merit = merit(one, &call->gemm);
    if (is_better(one, best, call))
        *best = *one;
    return true;
}

enum verdict match_winner(struct call *call, const struct runtime_problem *problem) {
    struct exchange *exchange = call->exchange;
    const struct winner_table *tables = tables_of(exchange);
    struct winner_range range = winners_with(exchange, footprint_of(problem->sizes));
    struct matching_winner best = {.verdict = VERDICT_NOT_RANKED};
    for (struct winner *winner = range.first; winner < range.end; winner++) {
        struct matching_winner one = {
            winner, {1, 1}, runtime_match(&winner->recipe, problem, call->data)};
        if (!(one.mismatch & RUNTIME_OTHER_SIZES) && !consider(&one, &best, call))
            return best.verdict;
    }
    for (const struct winner_table *table = tables; table < tables + exchange->table_count;
         table++) {
        struct matching_winner one = {0};
        if (!is_within(table, problem->sizes) ||
            !runtime_span_holds(&table->span, problem->sizes, one.key) ||
            !(one.winner = entry_at(exchange, table, one.key)))
            continue;
        one.mismatch = runtime_match(&one.winner->recipe, problem, call->data);
        if (!consider(&one, &best, call))
            return best.verdict;
    }
    call->winner = best.winner;
    memcpy(call->key, best.key, sizeof call->key);
    return best.verdict;
}

/* The keys may be anything here, so the products saturate. */
static bool follows_from_keys(const struct runtime_span *span, const int64_t *sizes) {
    for (int i = 0; i < RUNTIME_MAX_SIZES; i++) {
        int64_t size = span->sizes[i].factor;
        for (int key = 0; key < span->key_count; key++)
            for (int power = 0; power < span->sizes[i].powers[key]; power++)
                size = saturating_mul(size, sizes[span->places[key]]);
        if (size != sizes[i])
            return false;
    }
    return true;
}

enum verdict match_past_span(struct call *call, const struct runtime_problem *problem) {
    const struct winner_table *tables = tables_of(call->exchange);
    for (int64_t i = 0; i < call->exchange->table_count; i++) {
        struct winner *first = &call->exchange->winners[tables[i].first];
        if (follows_from_keys(&tables[i].span, problem->sizes) &&
            suits_alignment(&first->gemm, &call->gemm)) {
            call->winner = first;
            return VERDICT_PAST_SPAN;
        }
    }
    return VERDICT_NOT_RANKED;
}

void match_explain(const struct call *call, char text[EXPLANATION_BYTES]) {
    if (call->verdict == VERDICT_OTHER_LIBRARY)
        snprintf(text, EXPLANATION_BYTES,
                 "the application uses cuBLAS %s and the results are for %s, so its calls are "
                 "not replaced; rank again with --cublas %s",
                 call->blas->version, call->winner->cublas, call->blas->path);
    else
        snprintf(text, EXPLANATION_BYTES,
                 "the application runs on %s and the results are for %s, so its calls there are "
                 "not replaced; rank again on this GPU",
                 call->machine.gpu, call->winner->gpu);
}
