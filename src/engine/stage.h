/* A stage is a bench with what it takes to judge answers on it: guard bands around every
 * operand, the reference, and checksums of all that a candidate must leave alone. */
#ifndef KERNRANK_ENGINE_STAGE_H
#define KERNRANK_ENGINE_STAGE_H

#include "backend/device.h"

enum { POISON_NAN = 0xff, POISON_LARGE = 0x7b }; /* bytes, and what they make of a float */

struct stage {
    struct bench bench;
    struct reference reference;
    struct source on_host[MAX_TENSORS]; /* the inputs; `data` is owned, and set for loaded ones */

    struct region regions[MAX_REGIONS]; /* guard bands and inputs */
    char region_names[MAX_REGIONS][48]; /* what a change to each means */
    uint64_t digests[MAX_REGIONS];
    int region_count;

    void *blocks[3 * MAX_TENSORS + 1];
    int block_count;
};

/* Allocates for the bench's device, problem and settings, which the caller has set. It fails if
 * there is no room, naming the field to shrink. Close the stage either way. */
bool stage_open(struct stage *stage, bool with_reference, struct error *error);
/* Writes the inputs and guard bands, again if a candidate has spoilt them. */
void stage_fill(struct stage *stage);
bool stage_compute_reference(struct stage *stage, struct error *error);
/* Gives outputs that start from a prior value that value. */
void stage_restore_priors(const struct stage *stage);
/* Does the same, and fills the other outputs with `poison`. */
void stage_poison(const struct stage *stage, int poison, int64_t workspace_bytes);
/* NULL if guard bands and inputs are as they were; else what happened, as "wrote past the end of
 * d". */
const char *stage_find_damage(const struct stage *stage);
void stage_close(struct stage *stage);

#endif
