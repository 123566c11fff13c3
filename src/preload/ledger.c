#include "preload/ledger.h"

#include "base/integer.h"
#include "operations/gemm/library_types.h"

static bool is_gemm(const struct ledger_problem *problem) {
    return !*problem->operation;
}

/* Whether they agree in all but a GEMM's scalars. A beta of 0 agrees with no other. */
static bool are_alike(const struct ledger_problem *a, const struct ledger_problem *b) {
    if (!is_gemm(a) || !is_gemm(b))
        return strcmp(a->operation, b->operation) == 0 &&
               strcmp(a->definition, b->definition) == 0 &&
               memcmp(a->parameters, b->parameters, sizeof a->parameters) == 0;
    struct runtime_problem x = library_problem_of(&a->gemm), y = library_problem_of(&b->gemm);
    return memcmp(x.sizes, y.sizes, sizeof x.sizes) == 0 && a->gemm.align == b->gemm.align &&
           a->gemm.math == b->gemm.math;
}

static size_t hash_words(const void *words, size_t bytes) {
    uint64_t hash = 0, word;
    for (size_t at = 0; at + sizeof word <= bytes; at += sizeof word) {
        memcpy(&word, (const char *)words + at, sizeof word);
        hash = (hash ^ hash >> 29 ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    }
    return (size_t)(hash >> 32);
}

/* Problems that are alike lie in one run of slots. */
static size_t first_slot(const struct ledger_problem *problem) {
    if (!is_gemm(problem))
        return hash_words(problem->parameters, sizeof problem->parameters);
    struct runtime_problem called = library_problem_of(&problem->gemm);
    return hash_words(called.sizes, sizeof called.sizes);
}

/* Fills a new entry before anyone can find it, and returns what a slot holds for it; 0 if full. */
static unsigned take_entry(struct ledger *ledger, const struct ledger_problem *problem, int verdict,
                           int winner) {
    unsigned number = ledger->taken < LEDGER_ENTRIES ? ledger->taken++ : LEDGER_ENTRIES;
    if (number >= LEDGER_ENTRIES)
        return 0;
    ledger->entries[number].problem = *problem;
    ledger->entries[number].verdict = verdict;
    ledger->entries[number].winner = winner;
    return number + 1;
}

static struct ledger_entry *find_entry(struct ledger *ledger, const struct ledger_problem *problem,
                                       int verdict, int winner) {
    unsigned fresh = 0, alike = 0;
    for (size_t at = first_slot(problem);; at++) {
        atomic_uint *slot = &ledger->slots[at % COUNT_OF(ledger->slots)];
        unsigned held = *slot;
        if (!held) {
            fresh = fresh ? fresh : take_entry(ledger, problem, verdict, winner);
            if (!fresh)
                return NULL;
            if (atomic_compare_exchange_strong(slot, &held, fresh))
                held = fresh;
        }
        struct ledger_entry *entry = &ledger->entries[held - 1];
        if (entry->verdict != verdict || entry->winner != winner ||
            !are_alike(&entry->problem, problem))
            continue;
        if (!is_gemm(problem) || (entry->problem.gemm.alpha == problem->gemm.alpha &&
                                  entry->problem.gemm.beta == problem->gemm.beta))
            return entry;
        if (++alike == LEDGER_SCALARS) {
            entry->scalars_vary = true;
            return entry;
        }
    }
}

struct ledger_entry *ledger_count(struct ledger *ledger, const struct ledger_problem *problem,
                                  enum verdict verdict, int winner) {
    struct ledger_entry *entry = NULL;
    if (verdict < FIRST_UNDESCRIBED) {
        entry = find_entry(ledger, problem, (int)verdict, winner);
        ++*(entry ? &entry->count : &ledger->unlisted);
    }
    ledger->totals[verdict]++;
    return entry;
}

int64_t ledger_total(const struct ledger *ledger) {
    int64_t total = 0;
    for (int verdict = 0; verdict < VERDICT_COUNT; verdict++)
        total += ledger->totals[verdict];
    return total;
}

int64_t ledger_replaced(const struct ledger *ledger) {
    return ledger->totals[VERDICT_REPLACED] + ledger->totals[VERDICT_REPLACED_FROM_RANGE];
}

const struct ledger_entry *ledger_next(const struct ledger *ledger,
                                       const struct ledger_entry *previous) {
    unsigned taken = ledger->taken;
    const struct ledger_entry *end = ledger->entries + LESSER(taken, LEDGER_ENTRIES);
    for (const struct ledger_entry *entry = previous ? previous + 1 : ledger->entries; entry < end;
         entry++)
        if (entry->count)
            return entry;
    return NULL;
}
