#include "results/statistics.h"

#include <math.h>

#include "base/integer.h"

/* One candidate entered twice in a race differs from itself by a few tenths of a percent, however
 * many samples are taken. */
#define LEAST_RELATIVE_MARGIN 0.005
#define STANDARD_ERRORS 2.5

int samples_order(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return ORDER_OF(x, y);
}

static double quantile(const double *sorted, size_t count, double share) {
    double position = share * (double)(count - 1);
    size_t below = (size_t)position, above = below + 1 < count ? below + 1 : below;
    return sorted[below] + (position - (double)below) * (sorted[above] - sorted[below]);
}

struct estimate samples_estimate(const struct samples *samples) {
    size_t count = samples->count;
    if (!count)
        return (struct estimate){(double)NAN, (double)NAN, 0};
    SCOPED_PTR double *sorted = xmemdup(samples->items, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, samples_order);
    struct estimate estimate = {quantile(sorted, count, 0.5),
                                quantile(sorted, count, 0.75) - quantile(sorted, count, 0.25),
                                (int64_t)count};
    return estimate;
}

double estimate_error(struct estimate estimate) {
    if (estimate.count < 1 || !(estimate.spread > 0))
        return 0;
    /* For normal samples the deviation is spread / 1.349, and a median's error 1.253 of a mean's.
     */
    return 0.929 * estimate.spread / sqrt((double)estimate.count);
}

double estimates_margin(struct estimate a, struct estimate b) {
    return fmax(LEAST_RELATIVE_MARGIN * fmin(a.median, b.median),
                STANDARD_ERRORS * hypot(estimate_error(a), estimate_error(b)));
}
