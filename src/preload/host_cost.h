/* What a GEMM's winner may cost on the host, outside a graph.
 *
 * A program that waits for its GPU gains the GPU time that a winner saves. One that waits for its
 * host gains nothing, and loses whatever the winner takes longer to enqueue. A single call does not
 * show which kind a program is, and a choice that went by the GPU's state would change the bits
 * from run to run. So a winner that costs the host more must save several times as much. */
#ifndef KERNRANK_PRELOAD_HOST_COST_H
#define KERNRANK_PRELOAD_HOST_COST_H

#include "problem/range_sample.h"

/* Of describing and matching a call and finding its scratch memory, which no ranking includes. A
 * call of cublasLtMatmul takes more, since its descriptors are read one attribute at a time. */
#define OWN_HOST_US 0.5
#define OWN_LT_HOST_US 1.5
/* Equal work is ranked up to this far apart. One more launch takes about 4 us. */
#define HOST_NOISE_US 2.0
/* The microseconds of GPU time that one of extra host time must save. */
#define HOST_WEIGHT 4

/* What the winner takes longer to enqueue than the default; 0 if that is within the noise, or is
 * not known. */
static inline double host_cost_extra_us(double host_us, double default_host_us) {
    double extra_us = host_us + OWN_HOST_US - default_host_us;
    return extra_us > HOST_NOISE_US ? extra_us : 0;
}

/* What the winner must save the GPU to be worth reading cuBLASLt's descriptors for: nothing if it
 * is so much cheaper to enqueue than the default that it makes up for that. */
static inline double host_cost_least_lt_saving_us(double host_us, double default_host_us) {
    return default_host_us - host_us < OWN_LT_HOST_US + HOST_NOISE_US ? OWN_LT_HOST_US : 0;
}

/* The time by which winners are compared with each other and with the default. */
static inline double host_cost_weighted_us(struct range_sample times, double extra_us) {
    return times.time_us + HOST_WEIGHT * extra_us;
}

/* The second condition keeps a program that makes only such calls from getting slower. */
static inline bool host_cost_pays(struct range_sample times, double host_us, double extra_us) {
    return host_cost_weighted_us(times, extra_us) < times.default_us &&
           host_us + OWN_HOST_US < times.default_us;
}

#endif
