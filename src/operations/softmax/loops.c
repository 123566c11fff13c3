/* The CPU's candidates for softmax. */
#include "device/host/loops.h"
#include "operations/softmax/softmax.h"

#include <float.h>

struct exponentials {
    double largest, sum; /* the sum is of exp(x - largest) */
};

typedef struct exponentials exponentials_of(const struct workload *workload, int64_t start,
                                            int64_t end);

static struct exponentials in_two_passes(const struct workload *workload, int64_t start,
                                         int64_t end) {
    struct exponentials row = {-DBL_MAX};
    for (int64_t at = start; at < end; at++)
        row.largest = fmax(row.largest, loops_read(workload, SOFTMAX_SRC, at));
    for (int64_t at = start; at < end && !device_abandoned(workload->device); at++)
        row.sum += exp(loops_read(workload, SOFTMAX_SRC, at) - row.largest);
    return row;
}

static struct exponentials in_one_pass(const struct workload *workload, int64_t start,
                                       int64_t end) {
    struct exponentials row = {-DBL_MAX};
    for (int64_t at = start; at < end && !device_abandoned(workload->device); at++) {
        double x = loops_read(workload, SOFTMAX_SRC, at);
        if (x > row.largest)
            row = (struct exponentials){x, row.sum * exp(row.largest - x)};
        row.sum += exp(x - row.largest);
    }
    return row;
}

static void forward(const struct workload *workload, int64_t start, int64_t end,
                    struct exponentials row) {
    bool is_log = softmax_of(workload->problem)->log;
    double log_sum = log(row.sum);
    for (int64_t at = start; at < end && !device_abandoned(workload->device); at++) {
        double logarithm = loops_read(workload, SOFTMAX_SRC, at) - row.largest - log_sum;
        loops_write(workload, SOFTMAX_DST, at, is_log ? logarithm : exp(logarithm));
    }
}

static void backward(const struct workload *workload, int64_t start, int64_t end) {
    bool is_log = softmax_of(workload->problem)->log;
    double sum = 0;
    for (int64_t at = start; at < end; at++)
        sum += loops_read(workload, SOFTMAX_DIFF_DST, at) *
               (is_log ? 1 : loops_read(workload, SOFTMAX_DST, at));
    for (int64_t at = start; at < end && !device_abandoned(workload->device); at++) {
        double y = loops_read(workload, SOFTMAX_DST, at),
               dy = loops_read(workload, SOFTMAX_DIFF_DST, at);
        loops_write(workload, SOFTMAX_DIFF_SRC, at, is_log ? dy - exp(y) * sum : y * (dy - sum));
    }
}

static void by_rows(const struct workload *workload, exponentials_of *summarise) {
    const struct softmax *s = softmax_of(workload->problem);
    int64_t columns = last_axis_columns(&s->shape), elements = last_axis_rows(&s->shape) * columns;
    for (int64_t at = 0; at < elements && !device_abandoned(workload->device); at += columns)
        if (s->backward)
            backward(workload, at, at + columns);
        else
            forward(workload, at, at + columns, summarise(workload, at, at + columns));
}

static void plainly(const struct workload *workload) {
    by_rows(workload, in_two_passes);
}

static void online(const struct workload *workload) {
    by_rows(workload, in_one_pass);
}

static const char *if_backward(const struct problem *problem) {
    return softmax_of(problem)->backward ? "the backward pass seeks no largest term" : NULL;
}

const struct loop softmax_loops[] = {
    {"rows", "takes a pass over the row for each step", plainly},
    {"online", "rescales the sum whenever it meets a larger term", online, if_backward},
    {0},
};
