/* Counts of calls, in memory that all threads and processes of a command share. It takes no lock,
 * so it stays whole whichever of them is killed, and when. All zeros is an empty one. */
#ifndef KERNRANK_PRELOAD_LEDGER_H
#define KERNRANK_PRELOAD_LEDGER_H

#include <stdatomic.h>

#include "operations/gemm/gemm.h"
#include "preload/verdict.h"

enum {
    LEDGER_ENTRIES = 1 << 16,
    LEDGER_SCALARS = 8, /* pairs of alpha and beta that one shape is counted apart for */
};

/* A problem without its labels, and with its operation by name, as another process can read it. */
struct ledger_problem {
    char operation[OPERATION_NAME_SIZE]; /* empty for a GEMM */
    char definition[DEFINITION_SIZE];    /* empty for a built-in operation */
    union {
        struct gemm gemm; /* column-major */
        unsigned char parameters[PARAMETER_BYTES];
    };
};

struct ledger_entry {
    struct ledger_problem problem;
    int verdict;
    int winner;                 /* its number, or -1 */
    atomic_int_least64_t count; /* 0 if the entry is not in use */
    atomic_bool scalars_vary;   /* it counts calls with further values too */
    _Atomic float own_us;       /* the time of the framework's own kernel; 0 if it has not said */
};

struct ledger {
    atomic_int_least64_t totals[VERDICT_COUNT];
    atomic_int_least64_t unlisted; /* described calls that found the ledger full */
    atomic_uint taken;
    atomic_uint slots[2 * LEDGER_ENTRIES];       /* the number of an entry, plus 1 */
    struct ledger_entry entries[LEDGER_ENTRIES]; /* in the order of their first calls */
};

/* `problem` is not read for a verdict from FIRST_UNDESCRIBED on. Gives the call's entry, or NULL if
 * it has none. */
struct ledger_entry *ledger_count(struct ledger *ledger, const struct ledger_problem *problem,
                                  enum verdict verdict, int winner);
int64_t ledger_total(const struct ledger *ledger);
int64_t ledger_replaced(const struct ledger *ledger);
/* The first entry in use after `previous`, which is NULL at the start; NULL at the end. */
const struct ledger_entry *ledger_next(const struct ledger *ledger,
                                       const struct ledger_entry *previous);

#endif
