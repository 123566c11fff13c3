/* The CPU's candidates for a norm. */
#include "device/host/loops.h"
#include "operations/norm/norm.h"

struct moments {
    double mean, squares; /* the squares are of the deviations from the mean */
};

typedef struct moments moments_of(const double *x, int64_t count);

static struct moments in_two_passes(const double *x, int64_t count) {
    struct moments row = {0};
    for (int64_t i = 0; i < count; i++)
        row.mean += x[i];
    row.mean /= (double)count;
    for (int64_t i = 0; i < count; i++)
        row.squares += (x[i] - row.mean) * (x[i] - row.mean);
    return row;
}

static struct moments in_one_pass(const double *x, int64_t count) {
    struct moments row = {0};
    for (int64_t i = 0; i < count; i++) {
        double deviation = x[i] - row.mean;
        row.mean += deviation / (double)(i + 1);
        row.squares += deviation * (x[i] - row.mean);
    }
    return row;
}

static struct moments about_zero(const double *x, int64_t count) {
    struct moments row = {0};
    for (int64_t i = 0; i < count; i++)
        row.squares += x[i] * x[i];
    return row;
}

static void read_row(const struct workload *workload, const struct norm_maths *n, int64_t start,
                     double *x) {
    for (int64_t i = 0; i < n->columns; i++) {
        x[i] = loops_read(workload, NORM_SRC, start + i);
        if (!n->residual || n->backward)
            continue;
        loops_write(workload, NORM_SUM, start + i,
                    x[i] + loops_read(workload, NORM_RESIDUAL, start + i));
        x[i] = loops_read(workload, NORM_SUM, start + i);
    }
}

static void forward(const struct workload *workload, const struct norm_maths *n, int64_t start,
                    const double *normal) {
    for (int64_t i = 0; i < n->columns; i++)
        loops_write(workload, NORM_DST, start + i,
                    normal[i] * loops_read(workload, NORM_WEIGHTS, i) +
                        (n->centers ? loops_read(workload, NORM_BIAS, i) : 0));
}

struct column_sums {
    double diff_weight, diff_bias;
};

static void backward(const struct workload *workload, const struct norm_maths *n, int64_t start,
                     const double *normal, double rstd, struct column_sums *sums) {
    double g_sum = 0, product_sum = 0;
    for (int64_t i = 0; i < n->columns; i++) {
        double dy = loops_read(workload, NORM_DIFF_DST, start + i),
               g = dy * loops_read(workload, NORM_WEIGHTS, i);
        g_sum += n->centers ? g : 0;
        product_sum += g * normal[i];
        sums[i].diff_weight += dy * normal[i];
        sums[i].diff_bias += dy;
    }
    for (int64_t i = 0; i < n->columns; i++) {
        double g =
            loops_read(workload, NORM_DIFF_DST, start + i) * loops_read(workload, NORM_WEIGHTS, i);
        loops_write(workload, NORM_DIFF_SRC, start + i,
                    (g - (g_sum + normal[i] * product_sum) / (double)n->columns) * rstd +
                        (n->residual ? loops_read(workload, NORM_RESIDUAL, start + i) : 0));
    }
}

static void by_rows(const struct workload *workload, moments_of *about_mean) {
    struct norm_maths n = norm_maths_of(norm_of(workload->problem));
    SCOPED_PTR double *x = xcalloc((size_t)n.columns, sizeof *x);
    SCOPED_PTR struct column_sums *sums = xcalloc((size_t)n.columns, sizeof *sums);
    for (int64_t row = 0; row < n.rows && !device_abandoned(workload->device); row++) {
        read_row(workload, &n, row * n.columns, x);
        struct moments moments = (n.centers ? about_mean : about_zero)(x, n.columns);
        double rstd = 1 / sqrt(moments.squares / (double)n.columns + n.eps);
        for (int64_t i = 0; i < n.columns; i++)
            x[i] = (x[i] - moments.mean) * rstd;
        if (n.backward)
            backward(workload, &n, row * n.columns, x, rstd, sums);
        else
            forward(workload, &n, row * n.columns, x);
    }
    for (int64_t i = 0; n.backward && i < n.columns; i++) {
        loops_write(workload, NORM_DIFF_WEIGHTS, i, sums[i].diff_weight);
        if (n.centers)
            loops_write(workload, NORM_DIFF_BIAS, i, sums[i].diff_bias);
    }
}

static void plainly(const struct workload *workload) {
    by_rows(workload, in_two_passes);
}

static void by_welford(const struct workload *workload) {
    by_rows(workload, in_one_pass);
}

static const char *if_rms(const struct problem *problem) {
    return norm_of(problem)->func == NORM_RMS ? "RMSNorm takes no mean" : NULL;
}

const struct loop norm_loops[] = {
    {"rows", "takes a pass over the row for each step", plainly},
    {"welford", "updates the mean and the variance with each term", by_welford, if_rms},
    {0},
};
