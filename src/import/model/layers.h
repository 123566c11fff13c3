/* The linear layers of a transformer, worked out from its Hugging Face configuration. */
#ifndef KERNRANK_IMPORT_MODEL_LAYERS_H
#define KERNRANK_IMPORT_MODEL_LAYERS_H

#include <jansson.h>

#include "import/reader.h"

/* One GPU's part of `count` weight matrices of one shape. */
struct linear_layer {
    const char *name;
    int64_t outputs, inputs, count;
    bool has_bias;
    bool is_never_quantized;            /* as a router and the head are */
    int64_t experts, experts_per_token; /* 0 for a dense layer */
};
struct linear_layers VEC_OF(struct linear_layer);

/* `config` is that of the language model, and gains the values that its family leaves unsaid.
 * Layers of other kinds are left out by name. */
bool model_layers(struct reading *reading, json_t *config, struct linear_layers *layers,
                  struct error *error);

#endif
