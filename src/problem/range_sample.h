/* Times at points of a span, and between them. */
#ifndef KERNRANK_PROBLEM_RANGE_SAMPLE_H
#define KERNRANK_PROBLEM_RANGE_SAMPLE_H

#include "problem/span.h"

/* Where a candidate was verified, and timed beside the default. */
struct range_sample {
    struct span_point point;
    double time_us, default_us;
};

/* The times to expect at a point, between those of the samples around it; NAN without samples. */
struct range_sample range_samples_estimate(const struct range_sample *samples, size_t count,
                                           struct span_point point);

#endif
