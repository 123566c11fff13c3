#include "preload/ledger.h"

#include "base/integer.h"

/* Whether two column-major GEMMs agree in all but alignment, math mode and the scalars' values.
 * A beta of 0 agrees with no other. */
static bool gemms_alike(const struct gemm *a, const struct gemm *b) {
    return a->m == b->m && a->n == b->n && a->k == b->k && a->batch == b->batch &&
           a->lda == b->lda && a->ldb == b->ldb && a->ldc == b->ldc && a->stride_a == b->stride_a &&
           a->stride_b == b->stride_b && a->stride_c == b->stride_c && a->ta == b->ta &&
           a->tb == b->tb && a->types == b->types && a->epilogue == b->epilogue &&
           (a->beta == 0) == (b->beta == 0);
}

/* It leaves out the scalars, so that entries which differ in them alone lie in one run of slots. */
static size_t first_slot(const struct gemm *g) {
    const int64_t numbers[] = {g->m,   g->n,        g->k,        g->batch,    g->lda,  g->ldb,
                               g->ldc, g->stride_a, g->stride_b, g->stride_c, g->types};
    uint64_t hash = 0;
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        hash = (hash ^ hash >> 29 ^ (uint64_t)numbers[i]) * UINT64_C(0x9e3779b97f4a7c15);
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
            !gemms_alike(&entry->gemm, gemm) || entry->gemm.align != gemm->align ||
            entry->gemm.math != gemm->math)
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
