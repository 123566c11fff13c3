/* The CPU's candidates for PReLU. */
#include "device/host/loops.h"
#include "operations/prelu/prelu.h"

/* Writes the element's result, and returns its term of the slope's gradient. */
static inline double apply(const struct workload *workload, bool backward, int64_t at,
                           double slope) {
    double x = loops_read(workload, PRELU_SRC, at),
           value = backward ? loops_read(workload, PRELU_DIFF_DST, at) : x;
    loops_write(workload, backward ? PRELU_DIFF_SRC : PRELU_DST, at, x > 0 ? value : value * slope);
    return x > 0 ? 0 : x * value;
}

static void by_elements(const struct workload *workload) {
    struct prelu_maths p = prelu_maths_of(prelu_of(workload->problem));
    SCOPED_PTR double *sums = xcalloc((size_t)layout_span(&p.weights), sizeof *sums);
    for (int64_t i = 0, count = layout_elements(&p.data);
         i < count && !device_abandoned(workload->device); i++) {
        int64_t weight = layout_offset(&p.slope, i);
        sums[weight] += apply(workload, p.backward, layout_offset(&p.data, i),
                              loops_read(workload, PRELU_WEIGHTS, weight));
    }
    for (int64_t i = 0, count = layout_elements(&p.weights); p.backward && i < count; i++) {
        int64_t weight = layout_offset(&p.weights, i);
        loops_write(workload, PRELU_DIFF_WEIGHTS, weight, sums[weight]);
    }
}

static void by_weights(const struct workload *workload) {
    struct prelu_maths p = prelu_maths_of(prelu_of(workload->problem));
    for (int64_t i = 0, count = layout_elements(&p.weights);
         i < count && !device_abandoned(workload->device); i++) {
        int64_t weight = layout_offset(&p.weights, i), first = layout_offset(&p.first, i);
        double slope = loops_read(workload, PRELU_WEIGHTS, weight), sum = 0;
        for (int64_t j = 0; j < p.sharer_count && !device_abandoned(workload->device); j++)
            sum += apply(workload, p.backward, first + layout_offset(&p.sharers, j), slope);
        if (p.backward)
            loops_write(workload, PRELU_DIFF_WEIGHTS, weight, sum);
    }
}

const struct loop prelu_loops[] = {
    {"elements", "visits the elements in logical order and looks up each one's slope", by_elements},
    {"weights", "takes one slope at a time and visits the elements that share it", by_weights},
    {0},
};
