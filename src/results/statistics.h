/* Medians, spreads, and when two of them differ. */
#ifndef KERNRANK_RESULTS_STATISTICS_H
#define KERNRANK_RESULTS_STATISTICS_H

#include <stdint.h>

#include "base/vec.h"

struct samples VEC_OF(double);

struct estimate {
    double median;
    double spread; /* the interquartile range */
    int64_t count;
};

/* Of two doubles, for qsort and bsearch. */
int samples_order(const void *a, const void *b);
/* NAN for no samples. */
struct estimate samples_estimate(const struct samples *samples);
/* The standard error of the median. */
double estimate_error(struct estimate estimate);
/* The least difference between the two medians that counts as real. */
double estimates_margin(struct estimate a, struct estimate b);

#endif
