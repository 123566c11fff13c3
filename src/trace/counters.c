#include "trace/counters.h"

#include <math.h>

/* Shares are of the cycles in which a multiprocessor has work: under the profiler, the elapsed ones
 * include microseconds before and after the kernel. */
#define OF_ITS_PEAK(metric) COUNTED_SHARE, metric ".sum", metric ".sum.peak_sustained_active"
#define STALL(reason, cause)                                                               \
    {                                                                                      \
        "stall_" reason, cause, COUNTED_SHARE, "smsp__warps_issue_stalled_" reason ".sum", \
            "smsp__warps_active.sum"                                                       \
    }
#define METRIC_OF_DURATION "sm__cycles_active.max"
#define BANK_CONFLICTS "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum"

const struct counter hardware_counters[] = {
    [COUNTER_DRAM_READ] = {"dram_read_bytes", "DRAM read", COUNTED_BYTES, "dram__bytes_read.sum",
                           .renamed = "dram__bytes_op_read.sum"},
    [COUNTER_DRAM_WRITE] = {"dram_write_bytes", "DRAM write", COUNTED_BYTES,
                            "dram__bytes_write.sum", .renamed = "dram__bytes_op_write.sum"},
    [COUNTER_L2] = {"l2_bytes", "L2 traffic", COUNTED_BYTES, "lts__t_bytes.sum"},
    [COUNTER_NEEDED_READ] = {"needed_read_bytes", "needs to read", COUNTED_BYTES},
    [COUNTER_NEEDED_WRITE] = {"needed_write_bytes", "needs to write", COUNTED_BYTES},
    [COUNTER_L2_HITS] = {"l2_hit_rate", "L2 hits", COUNTED_SHARE, "lts__t_sectors_lookup_hit.sum",
                         "lts__t_sectors.sum"},
    [COUNTER_TENSOR_USE] = {"tensor_use", "tensor use",
                            OF_ITS_PEAK("sm__pipe_tensor_cycles_active")},
    [COUNTER_OCCUPANCY] = {"occupancy", "occupancy", OF_ITS_PEAK("sm__warps_active"),
                           .of_longest = true},
    [COUNTER_POSSIBLE_OCCUPANCY] = {"possible_occupancy", "possible occupancy", COUNTED_SHARE},
    [COUNTER_IDLE_SMS] = {"idle_sms", "idle SMs", COUNTED_NUMBER},
    [COUNTER_SM_BALANCE] = {"sm_balance", "SM balance", COUNTED_SHARE, "sm__cycles_active.avg",
                            METRIC_OF_DURATION},
    [COUNTER_BANK_CONFLICTS] = {"bank_conflicts", "bank conflicts", COUNTED_NUMBER, BANK_CONFLICTS},
    [COUNTER_CONFLICT_SHARE] = {"bank_conflict_share", "cycles in bank conflicts", COUNTED_SHARE,
                                BANK_CONFLICTS, "sm__cycles_active.sum"},
    [COUNTER_SPILLED] = {"spilled_bytes", "spills", COUNTED_BYTES,
                         "l1tex__t_bytes_pipe_lsu_mem_local_op_st.sum"},
    [COUNTER_LOCAL_BYTES] = {"local_bytes", "local memory of a thread", COUNTED_BYTES},
    [COUNTER_STALLS] = STALL("long_scoreboard", "global memory"),
    STALL("short_scoreboard", "shared memory"),
    STALL("barrier", "barriers"),
    STALL("membar", "memory fences"),
    STALL("math_pipe_throttle", "arithmetic units"),
    STALL("gmma", "wgmma"),
    STALL("lg_throttle", "the global queue"),
    STALL("mio_throttle", "the MIO queue"),
    STALL("wait", "fixed latencies"),
    STALL("no_instruction", "instructions"),
    STALL("imc_miss", "constants"),
    STALL("branch_resolving", "branches"),
    STALL("drain", "stores at exit"),
    STALL("sleeping", "sleep to end"),
    STALL("not_selected", "their turn"),
    {0},
};

const struct counter *counter_find(const char *key) {
    for (const struct counter *counter = hardware_counters; counter->key; counter++)
        if (strcmp(counter->key, key) == 0)
            return counter;
    return NULL;
}

bool counter_is_stall(const struct counter *counter) {
    return counter >= &hardware_counters[COUNTER_STALLS];
}

double counter_values_find(const struct counter_values *values, const char *name) {
    for (size_t i = 0; i < values->count; i++)
        if (strcmp(values->items[i].name, name) == 0)
            return values->items[i].value;
    return (double)NAN;
}

double counter_values_get(const struct counter_values *values, enum counter_id id) {
    return counter_values_find(values, hardware_counters[id].key);
}

void counter_values_add(struct counter_values *values, const char *name, double value) {
    if (isfinite(value))
        VEC_PUSH(values, (struct counter_value){xstrdup(name), value});
}

void counter_values_set(struct counter_values *values, enum counter_id id, double value) {
    counter_values_add(values, hardware_counters[id].key, value);
}

void counter_values_free(struct counter_values *values) {
    for (size_t i = 0; i < values->count; i++)
        free(values->items[i].name);
    VEC_FREE(values);
}

/* Of the metric, or of its product with `weight` if that is not NULL. */
static double total_of(const struct counter_values *kernels, size_t count, const char *metric,
                       const char *weight) {
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += counter_values_find(&kernels[i], metric) *
                 (weight ? counter_values_find(&kernels[i], weight) : 1);
    return total;
}

/* Anything after the roll-up makes a metric a rate or a ratio. */
static bool is_a_count(const char *metric) {
    const char *dot = strrchr(metric, '.');
    return dot && text_list_has("sum,avg,min,max", dot + 1);
}

static double value_of(const struct counter *counter, const struct counter_values *kernels,
                       size_t count) {
    double value = total_of(kernels, count, counter->metric, NULL);
    if (isnan(value) && counter->renamed)
        value = total_of(kernels, count, counter->renamed, NULL);
    if (!counter->per)
        return value;
    value /= total_of(kernels, count, counter->per, NULL);
    return value > 1 ? 1 : value; /* its two parts may come from different passes */
}

void counters_combine(const struct counter_values *kernels, size_t count,
                      const struct strings *further, struct counter_values *call) {
    const struct counter_values *longest = kernels;
    for (size_t i = 1; i < count; i++)
        if (counter_values_find(&kernels[i], METRIC_OF_DURATION) >
            counter_values_find(longest, METRIC_OF_DURATION))
            longest = &kernels[i];
    for (const struct counter *counter = hardware_counters; counter->key; counter++)
        if (counter->metric)
            counter_values_add(call, counter->key,
                               counter->of_longest ? value_of(counter, longest, 1)
                                                   : value_of(counter, kernels, count));
    for (size_t i = 0; i < further->count; i++) {
        const char *metric = further->items[i];
        counter_values_add(call, metric,
                           is_a_count(metric)
                               ? total_of(kernels, count, metric, NULL)
                               : total_of(kernels, count, metric, METRIC_OF_DURATION) /
                                     total_of(kernels, count, METRIC_OF_DURATION, NULL));
    }
}
