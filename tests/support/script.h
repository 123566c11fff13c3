/* The file that the scripted device follows, named by KERNRANK_SCRIPT. Its lines:
 *
 *   candidate NAME TIME_US [FLAG...]   the row script:NAME
 *   many COUNT                         that many more right candidates, slower than 300 us
 *   name TEXT, driver TEXT, cublas TEXT, timer TEXT
 *   memory BYTES, deadline SECONDS, open-delay SECONDS, finish-delay SECONDS, floor TIME_US
 *   counters NAME KEY=VALUE...         its hardware counters, and the further metrics that exist
 *   no-permission, segv-counting       collecting counters is refused, or crashes
 *   shared                             another process interrupts the GPU
 *   segv-listing                       the provider crashes when it is asked for more candidates
 *   absent                             there is no GPU
 *
 * The flags of a candidate are the members below, as words or as WORD=VALUE. The batch size is a
 * GEMM's n, and otherwise the first side of the shape. */
#ifndef KERNRANK_TESTS_SUPPORT_SCRIPT_H
#define KERNRANK_TESTS_SUPPORT_SCRIPT_H

#include "problem/facts.h"

struct scripted_candidate {
    char name[256];
    char kernel[256]; /* kernel=: the name of its launch */
    char flags[256];  /* baseline, wrong, silent, overrun, unsupported, failed, reduced, finite,
                         emulated, nondeterministic, fault (of the device), segv (in a call),
                         segv-preparing, vandal (changes an input), once (right only at first),
                         short (misses the last term), nan-blind (misses NaN), gappy (a max that
                         misses 32 terms in 256), untimed (does nothing in a timed call), lazy (nor
                         if it finds an answer), remembers (its first answer), cached (is quick on
                         the last call's input), any-size (may serve a range), library (is one call
                         of a library), size-bits (its last bit depends on the size), compiled (is
                         jit:NAME, of a provider that compiles) */
    double time_us;
    double blocks,
        registers; /* blocks=, registers=: of its launch, whose blocks have 256 threads */
    double per_mflop_us, per_kb_us; /* per-mflop=, per-kb=: added to the time */
    double tile; /* tile=: the time counts the batch size as rounded up to this */
    double dip_from,
        dip_to;         /* dip-from=, dip-to=: between these batch sizes it takes twice as long */
    double wrong_at;    /* wrong-at=: it is wrong where the batch size is a multiple of this */
    double slows_after; /* slows-after=: so many calls, to half its speed */
    double noise;       /* noise=: relative deviation */
    double hang_s, delay_s; /* hang=: in each call; delay=: in preparing */
    char hold[64];          /* hold=: preparing it makes this file, and waits for its removal */
    double hoard_mib; /* hoard=: host memory that preparing it takes for good, as a driver may */
};

struct script {
    struct device_info info;
    double deadline_s, open_delay_s, finish_delay_s, floor_us;
    bool absent, shared, segv_listing, no_permission, segv_counting;
    struct scripted_candidates VEC_OF(struct scripted_candidate) candidates;
    size_t many;
};

struct script script_read(void);
/* The words KEY=VALUE of that candidate's counters line, or of every one if it is NULL. */
struct strings script_counters(const char *candidate);

#endif
