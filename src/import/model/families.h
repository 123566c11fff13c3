/* What a model's code decides and its configuration does not say. */
#ifndef KERNRANK_IMPORT_MODEL_FAMILIES_H
#define KERNRANK_IMPORT_MODEL_FAMILIES_H

enum {
    BIAS_Q = 1 << 0,
    BIAS_K = 1 << 1,
    BIAS_V = 1 << 2,
    BIAS_O = 1 << 3,
    BIAS_MLP = 1 << 4,
    BIAS_HEAD = 1 << 5,
    BIAS_QKV = BIAS_Q | BIAS_K | BIAS_V,
    BIAS_BLOCK = BIAS_QKV | BIAS_O | BIAS_MLP,

    NEVER_BIAS_O = 1 << 6, /* whatever attention_bias says */
    PLAIN_MLP = 1 << 7,    /* without a gate */
    FUSED_QKV = 1 << 8,    /* one weight matrix in the checkpoint, as is the next */
    FUSED_GATE_UP = 1 << 9,
    GATED_Q = 1 << 10,     /* q_proj also gives a gate for the attention's output */
    SHARED_GATE = 1 << 11, /* the shared expert has a gate of one output */
};

struct model_family {
    const char *types; /* values of model_type */
    unsigned traits;
    const char *defaults; /* KEY=NUMBER, for keys that a nested configuration may leave out */
};

/* NULL for a type that is not known. */
const struct model_family *model_family_of(const char *type);

#endif
