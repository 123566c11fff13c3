#include "preload/ledger.h"

#include "base/integer.h"
#include "operations/gemm/library_types.h"

/* Whether two column-major GEMMs agree in all but the scalars' values. A beta of 0 agrees with no
 * other. */
static bool gemms_alike(const struct gemm *a, const struct gemm *b) {
    struct runtime_problem x = library_problem_of(a), y = library_problem_of(b);
    return memcmp(x.sizes, y.sizes, sizeof x.sizes) == 0 && a->align == b->align &&
           a->math == b->math;
}

/* It leaves out the scalars, so that entries which differ in them alone lie in one run of slots. */
static size_t first_slot(const struct gemm *g) {
    struct runtime_problem problem = library_problem_of(g);
    uint64_t hash = 0;
    for (size_t i = 0; i < COUNT_OF(problem.sizes); i++)
        hash = (hash ^ hash >> 29 ^ (uint64_t)problem.sizes[i]) * UINT64_C(0x9e3779b97f4a7c15);
    return (size_t)(hash >> 32);
}

/* Fills a new entry before anyone can find it, and returns what a slot holds for it; 0 if full. */
static unsigned take_entry(struct ledger *ledger, const struct gemm *gemm, int verdict,
                           int winner) {
    unsigned number = ledger->taken < LEDGER_ENTRIES ? ledger->taken++ : LEDGER_ENTRIES;
    if (number >= LEDGER_ENTRIES)
        return 0;
    ledger->entries[number].gemm = *gemm;
    ledger->entries[number].verdict = verdict;
    ledger->entries[number].winner = winner;
    return number + 1;
}

static struct ledger_entry *find_entry(struct ledger *ledger, const struct gemm *gemm, int verdict,
                                       int winner) {
    unsigned fresh = 0, alike = 0;
    for (size_t at = first_slot(gemm);; at++) {
        atomic_uint *slot = &ledger->slots[at % COUNT_OF(ledger->slots)];
        unsigned held = *slot;
        if (!held) {
            fresh = fresh ? fresh : take_entry(ledger, gemm, verdict, winner);
            if (!fresh)
                return NULL;
            if (atomic_compare_exchange_strong(slot, &held, fresh))
                held = fresh;
        }
        struct ledger_entry *entry = &ledger->entries[held - 1];
        if (entry->verdict != verdict || entry->winner != winner ||
            !gemms_alike(&entry->gemm, gemm))
            continue;
        if (entry->gemm.alpha == gemm->alpha && entry->gemm.beta == gemm->beta)
            return entry;
        if (++alike == LEDGER_SCALARS) {
            entry->scalars_vary = true;
            return entry;
        }
    }
}

void ledger_count(struct ledger *ledger, const struct gemm *gemm, enum verdict verdict,
                  int winner) {
    if (verdict < FIRST_UNDESCRIBED) {
        struct ledger_entry *entry = find_entry(ledger, gemm, (int)verdict, winner);
        ++*(entry ? &entry->count : &ledger->unlisted);
    }
    ledger->totals[verdict]++;
}

int64_t ledger_total(const struct ledger *ledger) {
    int64_t total = 0;
    for (int verdict = 0; verdict < VERDICT_COUNT; verdict++)
        total += ledger->totals[verdict];
    return total;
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
