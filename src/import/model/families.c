#include "import/model/families.h"

#include "base/text.h"

static const struct model_family families[] = {
    {"llama", 0,
     "hidden_size=4096 intermediate_size=11008 num_hidden_layers=32 num_attention_heads=32 "
     "vocab_size=32000"},
    {"mistral", 0,
     "hidden_size=4096 intermediate_size=14336 num_hidden_layers=32 num_attention_heads=32 "
     "num_key_value_heads=8 vocab_size=32000"},
    {"gemma", 0, "head_dim=256 vocab_size=256000"},
    {"gemma2", 0, "head_dim=256 num_attention_heads=8 num_key_value_heads=4 vocab_size=256000"},
    {"gemma3 gemma3_text", 0,
     "head_dim=256 num_attention_heads=8 num_key_value_heads=4 vocab_size=262208"},
    {"llama4 llama4_text", 0, "n_shared_experts=1"},
    {"bitnet cohere cohere2 cohere2_moe deepseek deepseek_v2 deepseek_v3 deepseek_v32 ernie4_5 "
     "ernie4_5_moe exaone exaone4 exaone_moe glm4_moe_lite glm_moe_dsa granite granitemoe "
     "granitemoeshared helium internlm3 jamba kimi_k2 minicpm3 minimax_m2 ministral ministral3 "
     "mixtral olmo olmo2 olmo3 olmoe phimoe qwen3 qwen3_moe qwen3_vl_text qwen3_vl_moe_text "
     "smollm3 stablelm"},
    {"gpt_oss", BIAS_ROUTER},
    {"qwen2 qwen2_vl qwen2_vl_text qwen2_5_vl qwen2_5_vl_text", BIAS_QKV},
    {"qwen2_moe", BIAS_QKV | SHARED_GATE},
    {"qwen3_next", GATED_Q | SHARED_GATE | DELTA_NET | FUSED_DELTA_NET},
    {"qwen3_5_text qwen3_5_moe_text", GATED_Q | SHARED_GATE | DELTA_NET},
    {"glm4_moe seed_oss", NEVER_BIAS_O},
    {"glm glm4", NEVER_BIAS_O | FUSED_GATE_UP},
    {"chatglm modernbert phi3 phi4_multimodal", FUSED_QKV | FUSED_GATE_UP},
    {"baichuan dbrx internlm2", FUSED_QKV},
    {"apertus arcee nemotron t5 mt5", PLAIN_MLP},
    {"nemotron_h", PLAIN_MLP | SINGLE_PARTS},
    {"falcon mpt", PLAIN_MLP | FUSED_QKV},
    {"bloom gpt2 gpt_bigcode gpt_neox openai-gpt persimmon", PLAIN_MLP | FUSED_QKV | BIAS_BLOCK},
    {"bart biogpt blenderbot blenderbot-small deberta-v2 dinov2 m2m_100 marian mbart mvp opt "
     "pegasus plbart starcoder2 vit wav2vec2 xglm",
     PLAIN_MLP | BIAS_BLOCK},
    {"bert big_bird camembert data2vec-text distilbert ernie megatron-bert mpnet phi roberta "
     "roberta-prelayernorm roformer xlm-roberta",
     PLAIN_MLP | BIAS_BLOCK | BIAS_HEAD},
    {"whisper", PLAIN_MLP | (BIAS_BLOCK & ~BIAS_K)},
    {"gpt_neo", PLAIN_MLP | BIAS_O | BIAS_MLP},
    {"gptj", PLAIN_MLP | BIAS_MLP | BIAS_HEAD},
    {"codegen", PLAIN_MLP | FUSED_QKV | BIAS_MLP | BIAS_HEAD},
};

const struct model_family *model_family_of(const char *type) {
    for (size_t i = 0; i < COUNT_OF(families); i++)
        if (text_list_has(families[i].types, type))
            return &families[i];
    return NULL;
}
