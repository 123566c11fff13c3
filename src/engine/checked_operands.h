/* The operands of one problem on the device, with their expected results, guard bands around each,
 * and checksums of all that a candidate must leave alone. */
#ifndef KERNRANK_ENGINE_CHECKED_OPERANDS_H
#define KERNRANK_ENGINE_CHECKED_OPERANDS_H

#include "device/device.h"

/* Bytes, and what they make of a float. */
enum { POISON_NAN = 0xff, POISON_LARGE = 0x7b, POISON_NEGATIVE = 0xfb };

struct reference_kernel;

struct checked_operands {
    struct workload workload;
    struct reference reference;
    /* If there is one, it computes the reference in place of the device, and keeps its failure.
     * After one, no answer can be judged. */
    struct reference_kernel *reference_kernel;
    bool (*compute_reference)(struct reference_kernel *kernel, struct error *error);
    bool reference_has_failed;
    struct source on_host[MAX_TENSORS]; /* the main input; `data` is owned, and set unless its fill
                                           gives it */

    bool is_designed;    /* whether the workload holds a designed input, rather than the main one */
    enum data_kind data; /* of that input */
    int draw;            /* which of the inputs of that kind */
    int poison;          /* in the guard bands and the inputs' gaps */
    bool main_is_sampled;
    int64_t sample_step; /* a designed input's reference takes one element in so many */

    struct region regions[MAX_REGIONS]; /* guard bands and inputs */
    char region_names[MAX_REGIONS][56]; /* what a change to each means */
    bool region_is_guard[MAX_REGIONS];
    uint64_t digests[MAX_REGIONS];
    int region_count;

    void *blocks[3 * MAX_TENSORS + 1];
    int block_count;
};

/* Allocates for the workload's device, problem and settings, which the caller has set. It fails if
 * there is no room, naming the field to shrink. Close them either way. */
bool operands_open(struct checked_operands *operands, bool with_reference, struct error *error);
/* Writes the inputs and guard bands, again if a candidate has spoilt them. */
void operands_fill(struct checked_operands *operands);
/* Of the main input. With `may_sample` it may be a sample, as a designed input's is, until it is
 * completed. */
bool operands_compute_reference(struct checked_operands *operands, bool may_sample,
                                struct error *error);
void operands_complete_reference(struct checked_operands *operands);
/* Roughly the seconds that a whole reference takes, and that completing it does. */
double operands_whole_reference_s(const struct checked_operands *operands);
double operands_completing_s(const struct checked_operands *operands);
/* These two write an input and compute its reference. The next finish reports a failure. */
void operands_use_designed(struct checked_operands *operands, enum data_kind data, int draw);
void operands_use_main(struct checked_operands *operands);
/* Roughly the seconds that either takes. */
double operands_input_s(const struct checked_operands *operands);
/* Changes the inputs and leaves the reference alone. */
void operands_fill_designed(struct checked_operands *operands, enum data_kind data);
/* From now on, the references of designed inputs are whole, the present one included. */
void operands_stop_sampling(struct checked_operands *operands);
/* Gives outputs that start from a prior value that value. */
void operands_restore_priors(const struct checked_operands *operands);
/* Does the same, and fills the other outputs with `poison`. */
void operands_poison_outputs(const struct checked_operands *operands, int poison);
/* Also fills that much of the workspace, and a guard band after it. */
void operands_poison(const struct checked_operands *operands, int poison, int64_t workspace_bytes);
/* NULL if guard bands and inputs are as they were; else what happened, as "wrote past the end of
 * d". */
const char *operands_find_damage(const struct checked_operands *operands);
/* Whether that guard band still holds the poison. */
bool operands_workspace_sufficed(const struct checked_operands *operands, int poison,
                                 int64_t workspace_bytes);
void operands_close(struct checked_operands *operands);

#endif
