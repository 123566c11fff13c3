/* What a model's code decides and its configuration does not say. */
#ifndef KERNRANK_IMPORT_MODEL_FAMILIES_H
#define KERNRANK_IMPORT_MODEL_FAMILIES_H

enum {
    BIAS_Q = 1 << 0,
    BIAS_K = 1 << 1,
    BIAS_V = 1 << 2,
    BIAS_O = 1 << 3,
    BIAS_MLP = 1 << 4,
    BIAS_ROUTER = 1 << 5,
    BIAS_HEAD = 1 << 6,
    BIAS_QKV = BIAS_Q | BIAS_K | BIAS_V,
    BIAS_BLOCK = BIAS_QKV | BIAS_O | BIAS_MLP,

    NEVER_BIAS_O = 1 << 7,  /* whatever attention_bias says */
    PLAIN_MLP = 1 << 8,     /* without a gate */
    GATED_Q = 1 << 9,       /* q_proj also gives a gate for the attention's output */
    SHARED_GATE = 1 << 10,  /* the shared expert has a gate of one output */
    DELTA_NET = 1 << 11,    /* takes the place of attention in some blocks */
    SINGLE_PARTS = 1 << 12, /* a block has attention or an MLP, not both */

    /* The checkpoint has one weight matrix for several projections. */
    FUSED_QKV = 1 << 13,
    FUSED_GATE_UP = 1 << 14,
    FUSED_DELTA_NET = 1 << 15,
};

struct model_family {
    const char *types; /* values of model_type */
    unsigned traits;
    const char *defaults; /* KEY=NUMBER, for keys that a nested configuration may leave out */
};

/* NULL for a type that is not known. */
const struct model_family *model_family_of(const char *type);

#endif
