/* The hardware counters of a call, each declared once, and their values. Nothing here calls CUDA.
 */
#ifndef KERNRANK_TRACE_COUNTERS_H
#define KERNRANK_TRACE_COUNTERS_H

#include "base/text.h"

#define COUNTERS_NEED_PERMISSION \
    "run as root, or load the driver with NVreg_RestrictProfilingToAdminUsers=0"

enum counter_id {
    COUNTER_DRAM_READ,
    COUNTER_DRAM_WRITE,
    COUNTER_L2,
    COUNTER_NEEDED_READ,
    COUNTER_NEEDED_WRITE,
    COUNTER_L2_HITS,
    COUNTER_TENSOR_USE,
    COUNTER_OCCUPANCY,
    COUNTER_POSSIBLE_OCCUPANCY,
    COUNTER_IDLE_SMS,
    COUNTER_SM_BALANCE,
    COUNTER_BANK_CONFLICTS,
    COUNTER_CONFLICT_SHARE,
    COUNTER_SPILLED,
    COUNTER_LOCAL_BYTES,
    COUNTER_STALLS, /* the first of them; they fill the rest of the table */
};

enum counter_unit { COUNTED_BYTES, COUNTED_SHARE, COUNTED_NUMBER };

struct counter {
    const char *key;   /* in results, JSON and CSV; NULL ends the table */
    const char *label; /* that of a stall is what the warps wait for */
    enum counter_unit unit;
    /* CUPTI's metric, added up over a call's kernels. NULL where no permission is needed, since the
     * value follows from the problem or the launches. */
    const char *metric;
    const char *per;     /* of a share, the metric that it is divided by */
    const char *renamed; /* the metric's name on GPUs that lack the first */
    bool of_longest;     /* it is that of the longest kernel alone */
};

extern const struct counter hardware_counters[];

/* The counter with that key; NULL for a metric that the user named. */
const struct counter *counter_find(const char *key);
bool counter_is_stall(const struct counter *counter);

/* A counter's key or a user's metric, with its value. What is unknown is left out. */
struct counter_value {
    char *name;
    double value;
};
struct counter_values VEC_OF(struct counter_value);

/* NAN if it is unknown. */
double counter_values_find(const struct counter_values *values, const char *name);
double counter_values_get(const struct counter_values *values, enum counter_id id);
/* These pass over a value that is not finite. */
void counter_values_add(struct counter_values *values, const char *name, double value);
void counter_values_set(struct counter_values *values, enum counter_id id, double value);
void counter_values_free(struct counter_values *values);

/* Appends the counters of a call, and the users' `further` metrics, given the metrics of each of
 * its kernels, at least one. */
void counters_combine(const struct counter_values *kernels, size_t count,
                      const struct strings *further, struct counter_values *call);

#endif
