#include "import/model/layers.h"

#include <inttypes.h>

#include "base/integer.h"
#include "import/model/families.h"
#include "import/model/keys.h"

#define WIDTH_KEYS \
    "intermediate_size ffn_hidden_size ffn_dim encoder_ffn_dim n_inner d_ff hidden_dim"

/* No product of three such sizes overflows. */
enum { LARGEST_SIZE = (1 << 21) - 1, MOST_BLOCKS = 1000, REQUIRED = -1 };

struct transformer {
    struct reading *reading;
    const json_t *config;
    unsigned traits;
    int64_t hidden, tensor_parallel;
    struct linear_layers *layers;
    struct error *error; /* the first; sizes are 1 from then on */
    bool failed;
};

/* Some families give a list, with a size for each block. */
static int64_t size_of(struct transformer *model, const char *keys, int64_t fallback) {
    const json_t *given = config_value(model->config, keys);
    const json_t *value = json_is_array(given) ? json_array_get(given, 0) : given;
    double size = json_number_value(value);
    bool ok = json_is_number(value) && size >= (fallback ? 1 : 0) && size <= LARGEST_SIZE &&
              size == floor(size);
    for (size_t i = 1; i < json_array_size(given); i++)
        ok &= json_equal(value, json_array_get(given, i));
    if (ok || (!given && fallback != REQUIRED))
        return ok ? (int64_t)size : fallback;
    if (!model->failed)
        error_set(model->error,
                  given ? "%.*s is not one whole number from 1 to 2^21"
                        : "%.*s is missing, so this is not a transformer that kernrank can read",
                  (int)strcspn(keys, " "), keys);
    model->failed = true;
    return 1;
}

/* One GPU's share. */
static int64_t part_of(struct transformer *model, int64_t size, const char *what) {
    if (size % model->tensor_parallel && !model->failed)
        model->failed =
            !error_set(model->error, "--tp %" PRId64 " does not divide the %" PRId64 " %s",
                       model->tensor_parallel, size, what);
    return ceil_div(size, model->tensor_parallel);
}

/* The layer has a bias if the model has the trait `bias`. */
static void add_layer(struct transformer *model, const char *name, int64_t outputs, int64_t inputs,
                      int64_t count, unsigned bias) {
    if (count && outputs && inputs)
        VEC_PUSH(model->layers,
                 (struct linear_layer){name, outputs, inputs, count, model->traits & bias});
}

static void add_unquantized(struct transformer *model, const char *name, int64_t outputs,
                            int64_t count, unsigned bias) {
    if (count)
        VEC_PUSH(model->layers, (struct linear_layer){name, outputs, model->hidden, count,
                                                      model->traits & bias, true});
}

/* DeepSeek's. Every GPU has all of the two projections down to the latent vectors. */
static void add_latent_attention(struct transformer *model, int64_t heads, int64_t count) {
    int64_t q_rank = size_of(model, "q_lora_rank", 0), kv_rank = size_of(model, "kv_lora_rank", 0);
    int64_t plain = size_of(model, "qk_nope_head_dim", 0),
            rotary = size_of(model, "qk_rope_head_dim", 0);
    int64_t value = size_of(model, "v_head_dim", plain);
    add_layer(model, "q_a_proj", q_rank, model->hidden, count, BIAS_Q);
    add_layer(model, q_rank ? "q_b_proj" : "q_proj", heads * (plain + rotary),
              q_rank ? q_rank : model->hidden, count, 0);
    add_layer(model, "kv_a_proj", kv_rank + rotary, model->hidden, count, BIAS_K);
    add_layer(model, "kv_b_proj", heads * (plain + value), kv_rank, count, 0);
    add_layer(model, "o_proj", model->hidden, heads * value, count, BIAS_O);
}

static int64_t key_value_heads(struct transformer *model, int64_t heads) {
    const json_t *config = model->config;
    if (json_is_true(config_value(config, "multi_query")) &&
        !json_is_true(config_value(config, "new_decoder_architecture")))
        return 1;
    int64_t count = size_of(
        model,
        "num_key_value_heads num_kv_heads n_kv_heads n_head_kv kv_n_heads multi_query_group_num",
        heads);
    /* Where there are more GPUs than heads, each has a copy of one. */
    return model->tensor_parallel % count ? part_of(model, count, "key and value heads") : 1;
}

static void add_attention(struct transformer *model, int64_t count) {
    int64_t all = size_of(
        model,
        "num_attention_heads n_head n_heads num_heads attention_heads encoder_attention_heads",
        REQUIRED);
    int64_t heads = part_of(model, all, "attention heads");
    if (size_of(model, "kv_lora_rank", 0)) {
        add_latent_attention(model, heads, count);
        return;
    }
    int64_t width = size_of(model, "head_dim d_kv kv_channels attention_head_dim",
                            GREATER(model->hidden / all, 1));
    int64_t value = size_of(model, "v_head_dim", width), groups = key_value_heads(model, all);
    int64_t q = heads * width * (model->traits & GATED_Q ? 2 : 1);
    if (model->traits & FUSED_QKV) {
        add_layer(model, "qkv_proj", q + groups * (width + value), model->hidden, count, BIAS_Q);
    } else {
        add_layer(model, "q_proj", q, model->hidden, count, BIAS_Q);
        add_layer(model, "k_proj", groups * width, model->hidden, count, BIAS_K);
        add_layer(model, "v_proj", groups * value, model->hidden, count, BIAS_V);
    }
    add_layer(model, "o_proj", model->hidden, heads * value, count, BIAS_O);
}

/* Qwen's linear attention. */
static void add_delta_net(struct transformer *model, int64_t count) {
    int64_t key_heads =
        part_of(model, size_of(model, "linear_num_key_heads", REQUIRED), "key heads");
    int64_t heads =
        part_of(model, size_of(model, "linear_num_value_heads", REQUIRED), "value heads");
    int64_t keys = key_heads * size_of(model, "linear_key_head_dim", REQUIRED);
    int64_t values = heads * size_of(model, "linear_value_head_dim", REQUIRED);
    if (model->traits & FUSED_DELTA_NET) {
        add_layer(model, "in_proj_qkvz", 2 * keys + 2 * values, model->hidden, count, 0);
        add_unquantized(model, "in_proj_ba", 2 * heads, count, 0);
    } else {
        add_layer(model, "in_proj_qkv", 2 * keys + values, model->hidden, count, 0);
        add_layer(model, "in_proj_z", values, model->hidden, count, 0);
        add_unquantized(model, "in_proj_b+in_proj_a", heads, 2 * count, 0);
    }
    add_layer(model, "out_proj", model->hidden, values, count, 0);
}

enum mlp_kind { MLP_DENSE, MLP_SHARED, MLP_ROUTED };

static void add_mlp(struct transformer *model, enum mlp_kind kind, int64_t whole, int64_t count) {
    static const char *const names[][4] = {
        [MLP_DENSE] = {"gate_proj", "up_proj", "gate_up_proj", "down_proj"},
        [MLP_SHARED] = {"shared.gate", "shared.up", "shared.gate_up", "shared.down"},
        [MLP_ROUTED] = {"experts.gate", "experts.up", "experts.gate_up", "experts.down"}};
    int64_t width = count ? part_of(model, whole, "channels of an MLP") : 0;
    bool is_fused = model->traits & FUSED_GATE_UP;
    if (!(model->traits & PLAIN_MLP) && !is_fused)
        add_layer(model, names[kind][0], width, model->hidden, count, BIAS_MLP);
    add_layer(model, names[kind][1 + is_fused], width * (1 + is_fused), model->hidden, count,
              BIAS_MLP);
    add_layer(model, names[kind][3], model->hidden, width, count, BIAS_MLP);
}

static void add_experts(struct transformer *model, int64_t experts, int64_t count) {
    int64_t width =
        size_of(model, "moe_intermediate_size expert_intermediate_size " WIDTH_KEYS, REQUIRED);
    int64_t chosen = size_of(model,
                             "num_experts_per_tok num_experts_per_token experts_per_token "
                             "moe_top_k moe_topk moe_k top_k_experts",
                             REQUIRED);
    int64_t shared = size_of(model,
                             "shared_expert_intermediate_size shared_intermediate_size "
                             "moe_shared_expert_intermediate_size",
                             0);
    if (!shared)
        shared =
            width *
            size_of(model,
                    "n_shared_experts num_shared_experts moe_num_shared_experts num_shared_expert",
                    0);
    add_unquantized(model, "router", experts, count, BIAS_ROUTER);
    size_t first = model->layers->count;
    add_mlp(model, MLP_ROUTED, width, count);
    for (size_t i = first; i < model->layers->count; i++) {
        model->layers->items[i].experts = experts;
        model->layers->items[i].experts_per_token = chosen;
    }
    add_mlp(model, MLP_SHARED, shared, count);
    add_unquantized(model, "shared_expert_gate", 1,
                    shared && model->traits & SHARED_GATE ? count : 0, 0);
}

static bool lists(const json_t *list, int64_t block) {
    for (size_t i = 0; i < json_array_size(list); i++)
        if (json_number_value(json_array_get(list, i)) == (double)block)
            return true;
    return false;
}

static bool has_experts(struct transformer *model, int64_t block) {
    const json_t *config = model->config, *listed = config_value(config, "moe_layers");
    const json_t *own =
        json_array_get(config_value(config, "mlp_layer_types moe_layer_freq"), (size_t)block);
    if (own)
        return json_is_string(own) ? strcmp(json_string_value(own), "dense") != 0
                                   : json_number_value(own) != 0;
    if (json_is_array(listed))
        return lists(listed, block);
    return block >=
               size_of(model, "first_k_dense_replace num_dense_layers moe_layer_start_index", 0) &&
           !lists(config_value(config, "mlp_only_layers"), block) &&
           (block + 1) % size_of(model,
                                 "decoder_sparse_step interleave_moe_layer_step moe_layer_interval",
                                 1) ==
               0 &&
           block % size_of(model, "moe_layer_freq expert_layer_period", 1) ==
               size_of(model, "expert_layer_offset", 0);
}

/* In a hybrid, other blocks have linear attention or a state-space model in its place. */
static bool has_attention(struct transformer *model, int64_t block) {
    const json_t *listed = config_value(model->config, "attn_layer_indices");
    const char *type = json_string_value(json_array_get(
        config_value(model->config, "layer_types layers_block_type"), (size_t)block));
    if (type)
        return !strstr(type, "linear") && !text_list_has("mamba conv recurrent", type);
    if (listed)
        return lists(listed, block);
    return (block + 1) % size_of(model, "full_attention_interval", 1) == 0 &&
           block % size_of(model, "attn_layer_period", 1) == size_of(model, "attn_layer_offset", 0);
}

struct block_counts {
    int64_t attentions, other_mixers, mlps, mixtures;
};

/* Nemotron-H gives each block one part, by a letter or by a name. */
static struct block_counts count_single_parts(const json_t *config) {
    struct block_counts counts = {0};
    const json_t *names = config_value(config, "layers_block_type");
    const char *letters = config_text(config, "hybrid_override_pattern");
    for (size_t i = 0; i < (names ? json_array_size(names) : strlen(letters)); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        const char letter[] = {letters[names ? 0 : i], '\0'};
        name = name ? name : letter;
        ++*(text_list_has("* attention full_attention", name) ? &counts.attentions
            : text_list_has("- mlp", name)                    ? &counts.mlps
            : text_list_has("E moe", name)                    ? &counts.mixtures
                                                              : &counts.other_mixers);
    }
    return counts;
}

static struct block_counts count_blocks(struct transformer *model, bool has_mixtures) {
    struct block_counts counts = {0};
    int64_t blocks =
        size_of(model, "num_hidden_layers encoder_layers n_layer n_layers num_layers", REQUIRED);
    if (blocks > MOST_BLOCKS)
        model->failed = !error_set(model->error, "more than the limit of %d blocks", MOST_BLOCKS);
    for (int64_t block = 0; block < blocks && !model->failed; block++) {
        ++*(has_attention(model, block) ? &counts.attentions : &counts.other_mixers);
        ++*(has_mixtures && has_experts(model, block) ? &counts.mixtures : &counts.mlps);
    }
    if (json_is_true(config_value(model->config, "is_encoder_decoder"))) {
        int64_t decoders = size_of(model, "decoder_layers num_decoder_layers", blocks);
        counts.attentions += 2 * decoders; /* to itself and to the encoder */
        counts.mlps += decoders;
    }
    return counts;
}

static void add_blocks(struct transformer *model) {
    int64_t experts =
        size_of(model, "num_local_experts n_routed_experts num_experts moe_num_experts", 0);
    struct block_counts counts = model->traits & SINGLE_PARTS ? count_single_parts(model->config)
                                                              : count_blocks(model, experts > 1);
    add_attention(model, counts.attentions);
    if (model->traits & DELTA_NET && counts.other_mixers)
        add_delta_net(model, counts.other_mixers);
    else if (counts.other_mixers)
        reading_leave_out(model->reading, counts.other_mixers,
                          "the projections of blocks with linear attention or a state-space model");
    if (counts.mlps) {
        int64_t usual = model->traits & PLAIN_MLP
                            ? model->hidden * size_of(model, "expansion_ratio mlp_ratio", 4)
                            : REQUIRED;
        /* In Llama 4, the usual key is that of the experts. */
        int64_t width = size_of(model, "intermediate_size_mlp", 0);
        add_mlp(model, MLP_DENSE, width ? width : size_of(model, WIDTH_KEYS, usual), counts.mlps);
    }
    if (counts.mixtures)
        add_experts(model, experts, counts.mixtures);
}

/* A bare model and a classifier have no projection to the vocabulary. */
static void add_head(struct transformer *model) {
    const char *name =
        json_string_value(json_array_get(config_value(model->config, "architectures"), 0));
    int64_t words = size_of(model, "vocab_size padded_vocab_size", 0);
    name = name ? name : "LM";
    if (strstr(name, "MaskedLM") || strstr(name, "BertForPreTraining"))
        add_unquantized(model, "head_transform", model->hidden, 1, BIAS_HEAD);
    if (words && (strstr(name, "LM") || strstr(name, "Generation") || strstr(name, "Chat") ||
                  strstr(name, "PreTraining")))
        add_unquantized(model, "lm_head", ceil_div(words, model->tensor_parallel), 1, BIAS_HEAD);
}

static unsigned read_traits(struct reading *reading, const json_t *config,
                            const struct model_family *family) {
    static const struct choice bias_keys[] = {
        {"use_bias enable_bias add_bias_linear bias", BIAS_BLOCK},
        {"attention_bias", BIAS_QKV | BIAS_O},
        {"qkv_bias add_qkv_bias use_qkv_bias", BIAS_QKV},
        {"mlp_bias", BIAS_MLP},
        {"lm_head_bias", BIAS_HEAD}};
    const char *activation = config_text(
        config, "feed_forward_proj hidden_act hidden_activation activation_function activation");
    bool is_gated = strstr(activation, "gated") || strstr(activation, "glu");
    unsigned traits = family ? family->traits : 0;
    if (!family) {
        bool has_gate = is_gated || !*activation || text_list_has("silu swish", activation) ||
                        config_value(config, "hidden_activation");
        SCOPED_PTR char *note =
            xasprintf("the model_type \"%.40s\" is not known, and was read as a usual transformer "
                      "%s a gated MLP",
                      config_text(config, "model_type"), has_gate ? "with" : "without");
        reading_note(reading, note);
        traits = has_gate ? 0 : PLAIN_MLP;
    }
    for (size_t i = 0; i < COUNT_OF(bias_keys); i++) {
        const json_t *value = config_value(config, bias_keys[i].name);
        unsigned bits = (unsigned)bias_keys[i].value;
        if (json_is_boolean(value))
            traits = json_is_true(value) ? traits | bits : traits & ~bits;
    }
    return traits & ~(is_gated ? PLAIN_MLP : 0U) & ~(traits & NEVER_BIAS_O ? BIAS_O : 0U);
}

static void add_defaults(json_t *config, const char *defaults) {
    SCOPED(strings) pairs = {0};
    text_split(defaults, ' ', &pairs);
    for (size_t i = 0; i < pairs.count; i++) {
        char *number = strchr(pairs.items[i], '=');
        *number++ = '\0';
        if (!json_object_get(config, pairs.items[i]))
            json_object_set_new(config, pairs.items[i], json_real(strtod(number, NULL)));
    }
}

bool model_layers(struct reading *reading, json_t *config, struct linear_layers *layers,
                  struct error *error) {
    const struct model_family *family = model_family_of(config_text(config, "model_type"));
    if (family && family->defaults)
        add_defaults(config, family->defaults);
    struct transformer model = {reading,
                                config,
                                read_traits(reading, config, family),
                                .tensor_parallel = GREATER(reading->options->tensor_parallel, 1),
                                .layers = layers,
                                .error = error};
    model.hidden = size_of(&model, "hidden_size n_embd n_embed d_model dim", REQUIRED);
    add_blocks(&model);
    add_head(&model);
    return !model.failed;
}
