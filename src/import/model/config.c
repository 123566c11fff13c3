/* A Hugging Face config.json: the model's linear layers, as PyTorch hands them to cuBLAS. */
#include "base/integer.h"
#include "import/model/keys.h"
#include "import/model/layers.h"
#include "import/python_json.h"
#include "operations/grouped/grouped.h"
#include "problem/sweep.h"

enum { MAX_CONFIG_BYTES = 16 << 20 };

/* Names of gemm's types, and what was assumed on the way. */
struct model_types {
    const char *unquantized, *quantized; /* the same pointer if no layer is quantized */
    int scaling;
    struct draft labels;
};

static bool recognises(const char *line) {
    static const char *const keys[] = {"\"model_type\"", "\"architectures\"", "\"hidden_size\"",
                                       "\"n_embd\"",     "\"d_model\"",       "\"n_heads\""};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (strstr(line, keys[i]))
            return true;
    return false;
}

/* The configuration of the language model, which inherits what the outer ones say of the whole. */
static json_t *language_config(struct reading *reading, json_t *outer) {
    static const char *const inherited[] = {"architectures", "model_type",          "torch_dtype",
                                            "dtype",         "quantization_config", "vocab_size"};
    static const char *const parts[] = {"attn_config", "ffn_config", "moe"};
    json_t *inner = config_value(outer, "text_config llm_config language_config thinker_config");
    if (config_value(outer, "vision_config audio_config"))
        reading_leave_out(reading, 1, "the encoder for images or sound, beside the language model");
    if (config_value(outer, "index_n_heads"))
        reading_leave_out(reading, 1, "the indexer of sparse attention");
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        json_object_update_missing(outer, json_object_get(outer, parts[i]));
    if (!json_is_object(inner))
        return outer;
    for (size_t i = 0; i < COUNT_OF(inherited); i++)
        if (!config_value(inner, inherited[i]))
            json_object_set(inner, inherited[i], json_object_get(outer, inherited[i]));
    return language_config(reading, inner);
}

/* Reads the schemes in which both weights and tokens have eight bits. */
static bool read_quantization(const json_t *scheme, struct model_types *types) {
    const char *method = config_text(scheme, "quant_algo quant_method");
    const json_t *block = config_value(scheme, "weight_block_size");
    json_t *groups = config_value(scheme, "config_groups");
    const json_t *group = json_object_iter_value(json_object_iter(groups));
    bool is_fp8 = text_list_has("fp8 fbgemm_fp8", method);
    types->scaling = strstr(method, "fbgemm") ? SCALING_ROW : SCALING_TENSOR;
    for (void *at = json_object_iter(groups); at; at = json_object_iter_next(groups, at))
        if (!json_equal(json_object_get(json_object_iter_value(at), "weights"),
                        json_object_get(group, "weights")))
            return false;
    if (group && !is_fp8) {
        const json_t *weights = config_value(group, "weights");
        const char *strategy = config_text(weights, "strategy");
        if (json_number_value(config_value(weights, "num_bits")) != 8 ||
            json_number_value(config_value(config_value(group, "input_activations"), "num_bits")) !=
                8 ||
            !text_list_has("tensor channel block", strategy))
            return false;
        is_fp8 = strcmp(config_text(weights, "type"), "float") == 0;
        block = config_value(weights, "block_structure");
        types->scaling = strcmp(strategy, "channel") == 0 ? SCALING_ROW : SCALING_TENSOR;
    }
    for (size_t i = 0; i < json_array_size(block); i++) {
        if (json_number_value(json_array_get(block, i)) != SCALE_BLOCK)
            return false;
        types->scaling = SCALING_BLOCK;
    }
    if (is_fp8)
        types->quantized = strcmp(types->unquantized, "f16") == 0 ? "e4m3-f16" : "e4m3";
    else if (group)
        types->quantized = "i8";
    return is_fp8 || group;
}

static bool read_types(struct reading *reading, const json_t *config, struct model_types *types,
                       struct error *error) {
    const char *name = config_text(config, "dtype torch_dtype");
    const json_t *scheme = config_value(config, "quantization_config compression_config");
    struct element_type type;
    struct gemm gemm;
    if (*name && strcmp(name, "auto") != 0) {
        if (!element_type_parse(name, &type, error) ||
            !gemm_choose_types(&gemm, gemm_usual_types(type, type), error))
            return error_prefix(error, "torch_dtype is not one that kernrank has");
        types->unquantized = types->quantized = gemm_types_choices[gemm.types].name;
    } else if (scheme) {
        types->unquantized = types->quantized = "bf16";
        draft_assume(&types->labels,
                     "bf16 beside the quantized layers, since the file has no dtype");
    }
    if (scheme && read_quantization(scheme, types)) {
        draft_assume(&types->labels, "every layer is quantized but the router and the head");
    } else if (scheme) {
        SCOPED_PTR char *note = xasprintf("quantization_config (%.40s) was left out, since "
                                          "kernrank has no such types, or mixture of them; "
                                          "the layers are imported as if it were not there",
                                          config_text(scheme, "quant_algo quant_method"));
        reading_note(reading, note);
    }
    return true;
}

/* Where grouped cannot say it, each expert that gets tokens is one product of a batch. */
static void set_experts(const struct linear_layer *layer, struct draft *draft) {
    struct gemm *g = gemm_to_edit(&draft->problem);
    struct draft grouped = *draft;
    struct error ignored;
    g->n = saturating_mul(g->n, layer->experts_per_token);
    grouped.problem = tally_blank(&grouped_operation);
    if (layer->experts <= MOST_COUNTS &&
        draft_set(&grouped, "types", gemm_types_choices[g->types].name, &ignored) &&
        (g->types != TYPES_E4M3 || g->scaling == SCALING_BLOCK)) {
        struct grouped *fields = (void *)grouped.problem.parameters;
        fields->m = g->m;
        fields->n = g->n;
        fields->k = g->k;
        fields->groups = layer->experts;
        *draft = grouped;
    } else {
        g->batch = LESSER(layer->experts, g->n);
        g->n = ceil_div(g->n, g->batch);
        draft_assume(draft,
                     "the experts as one batched gemm, since grouped lacks their types or number");
    }
    draft_assume(draft, "the tokens go evenly to the experts");
}

static bool is_same_problem(const struct linear_layer *a, const struct linear_layer *b,
                            const struct model_types *types) {
    return a->outputs == b->outputs && a->inputs == b->inputs && a->has_bias == b->has_bias &&
           a->experts == b->experts &&
           (a->is_never_quantized == b->is_never_quantized ||
            types->unquantized == types->quantized);
}

static bool take_layer(struct reading *reading, const struct linear_layers *layers,
                       const struct linear_layer *layer, const struct model_types *types,
                       const char *tokens, struct error *error) {
    struct draft draft = types->labels;
    struct gemm *g = gemm_to_edit(&draft.problem);
    SCOPED(strbuf) name = {0};
    draft.problem = reading->blank_gemm;
    g->m = layer->outputs;
    g->k = layer->inputs;
    g->ta = TRANSPOSE_T;
    g->epilogue = layer->has_bias ? EPILOGUE_BIAS : ACTIVATION_NONE;
    g->scaling = types->scaling;
    if (!draft_set(&draft, "n", tokens, error) ||
        !draft_set(&draft, "types",
                   layer->is_never_quantized ? types->unquantized : types->quantized, error))
        return false;
    if (layer->experts)
        set_experts(layer, &draft);
    for (size_t i = 0; i < layers->count; i++)
        if (is_same_problem(layer, &layers->items[i], types))
            strbuf_printf(&name, "%s%s", name.length ? "+" : "", layers->items[i].name);
    draft_name(&draft, strbuf_text(&name));
    draft.problem.count = layer->count;
    return reading_take(reading, &draft, error) || error_prefix(error, "%s", layer->name);
}

static bool take_layers(struct reading *reading, const struct linear_layers *layers,
                        struct model_types *types, struct error *error) {
    SCOPED(strings) tokens = {0};
    bool ok = sweep_expand(field_find(gemm_operation.fields, "n", error),
                           reading_tokens(reading, &types->labels),
                           MAX_SWEEP / GREATER(layers->count, 1), &tokens, error);
    for (size_t i = 0; ok && i < tokens.count; i++)
        for (size_t j = 0; ok && j < layers->count; j++)
            ok = take_layer(reading, layers, &layers->items[j], types, tokens.items[i], error);
    return ok;
}

static bool finish(struct reading *reading, void *state, struct error *error) {
    SCOPED_PTR char *text = strbuf_take(state);
    json_auto_t *root = python_json_parse(text, error);
    SCOPED_VEC(linear_layers) layers = {0};
    struct model_types types = {0};
    reading->line = 0;
    reading->used_tensor_parallel = true;
    json_t *config = root ? language_config(reading, root) : NULL;
    if (!config || !model_layers(reading, config, &layers, error) ||
        (!reading->options->types && !read_types(reading, config, &types, error)))
        return false;
    if (types.unquantized)
        return take_layers(reading, &layers, &types, error);
    SCOPED(strings) names = {0};
    bool ok = true;
    text_split(reading_types(reading, &types.labels), ',', &names);
    for (size_t i = 0; ok && i < names.count; i++) {
        types.unquantized = types.quantized = names.items[i];
        ok = take_layers(reading, &layers, &types, error);
    }
    return ok;
}

static bool read_line(struct reading *reading, void *state, char *line, struct error *error) {
    (void)reading;
    struct strbuf *text = state;
    strbuf_printf(text, "%s\n", line);
    return text->length <= MAX_CONFIG_BYTES ||
           error_set(error, "longer than the limit of %d MiB", MAX_CONFIG_BYTES >> 20);
}

static void release(void *state) {
    strbuf_free(state);
}

const struct reader model_config_reader = {recognises, sizeof(struct strbuf), read_line, finish,
                                           release,    .is_json = true};
