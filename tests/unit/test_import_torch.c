/* Importing what people have of a PyTorch model: its trace, Inductor's log and its config.json. */
#include <zlib.h>

#include "formats/lines.h"
#include "tests/unit/importing.h"

/* JSON is written here with single quotes. */
static void check_json(const struct import_case *cases, size_t count) {
    for (size_t i = 0; i < count; i++) {
        struct import_case c = cases[i];
        SCOPED_PTR char *text = xstrdup(c.input);
        for (char *at = text; (at = strchr(at, '\''));)
            *at = '"';
        c.input = text;
        check_import("input", &c);
    }
}

#define TRACE(events) \
    "{'schemaVersion': 1, 'deviceProperties': [{'id': 0}],\n'traceEvents': [" events "{}]}"
#define AT(start, length) "'tid': 1, 'ts': " #start ", 'dur': " #length
#define EVENT(name, place, dims, types, more)                       \
    "{'ph': 'X', 'cat': 'cpu_op', 'name': 'aten::" name "', " place \
    ",\n'args': {'Input Dims': [" dims "], 'Input type': [" types "]" more "}},\n"
#define CALL(name, dims, types, more) TRACE(EVENT(name, AT(0, 9), dims, types, more))
#define STRIDES(lists) ", 'Input Strides': [" lists "]"
#define VALUES(texts) ", 'Concrete Inputs': [" texts "]"
#define H "'c10::Half'"
#define F8 "'c10::Float8_e4m3fn'"
#define S "'Scalar'"
#define MM(place, type) EVENT("mm", place, "[2,5], [5,3]", type "," type, STRIDES("[5,1], [3,1]"))
#define MEAN(name, place) \
    EVENT(name, place, "[4,9],[],[],[]", H ",'ScalarList'," S ",''", VALUES("'','[-1]','True',''"))
#define PRODUCT "gemm m=2 n=3 k=5 ta=n tb="

TEST(products_keep_their_layouts) {
    static const struct import_case cases[] = {
        {CALL("mm", "[2,5], [5,3], [2,3]", H "," H "," H, STRIDES("[1,8], [1,5], [4,1]")),
         "gemm m=2 n=3 k=5 ta=t tb=t types=f16 order=row lda=8 ldc=4\n"},
        {CALL("mm", "[2,5], [5,3], []", H "," H "," S,
              STRIDES("[10,2], [3,1]") VALUES("'','','6'")),
         PRODUCT "n types=f16-f32 order=row\n"},
        {CALL("baddbmm", "[4,2,3], [4,2,5], [4,5,3], [], []", H "," H "," H "," S "," S,
              STRIDES("[], [10,5,1], [0,3,1]") VALUES("'','','','0.','0.5'")),
         PRODUCT "n types=f16 order=row batch=4 stride_b=0 alpha=0.5\n"},
        {CALL("addmm", "[2,3], [2,5], [5,3]", H "," H "," H, STRIDES("[3,1], [5,1], [3,1]")),
         PRODUCT "n types=f16 order=row beta=1\n", "alpha=1 and beta=1"},
        {TRACE(EVENT("linear", AT(0, 9), "", "", "")
                   EVENT("addmm", AT(1, 5), "[3], [2,5], [5,3]", H "," H "," H, "")),
         PRODUCT "t types=f16 order=row epilogue=bias\n", "alpha=1"},
        {CALL("_scaled_mm", "[2,5], [5,3], [2,1], [1,3], [3], [], [], []",
              F8 "," F8 ",'float','float'",
              STRIDES("[5,1], [1,5]") VALUES("'','','','','','','5','True'")),
         PRODUCT "t types=e4m3-f16 order=row epilogue=bias scaling=row accumulate=fast\n"},
        {CALL("_scaled_mm", "[8,256], [256,384], [8,2], [2,3]", F8 "," F8 ",'float','float'",
              STRIDES("[256,1], [1,256]")),
         "gemm m=8 n=384 k=256 ta=n tb=t types=e4m3 order=row scaling=block\n", "a result in bf16"},
        {CALL("_scaled_mm", "[2,5], [5,3], [512], [512]", F8 "," F8 ",'c10::Float8_e8m0fnu'", ""),
         NULL, "other blocks"},
        {CALL("_grouped_mm", "[32,16], [4,16,24], [4]", H "," H ",'int'",
              STRIDES("[16,1], [384,1,16]")),
         "grouped m=24 n=32 k=16 groups=4 sizes=even types=f16\n", "offsets"},
        {CALL("_grouped_mm", "[16,32], [32,24], [4]", H "," H ",'int'", ""), NULL,
         "a weight's gradient"},
    };
    check_json(cases, COUNT_OF(cases));
}

TEST(other_operators_become_their_operations) {
    static const struct import_case cases[] = {
        {CALL("sum", "[4,9],[],[],[]", H ",'ScalarList'," S "," S,
              STRIDES("[1,4]") VALUES("'','[0]','False','6'")),
         "reduce func=sum shape=4x9 axes=0 dtype=f16 out=f32 strides=1x4\n"},
        {CALL("max", "[4,9],[],[]", H "," S "," S, VALUES("'','1','False'")),
         "reduce func=max shape=4x9 axes=1 dtype=f16 indices=yes itype=i64\n"},
        {CALL("max", "[4], [4]", H "," H, ""), NULL, "holds no problem"},
        {CALL("argmax", "[4,9],[],[]", H "," S "," S, ""), NULL, "scalar arguments"},
        {CALL("linalg_vector_norm", "[4,9],[],[],[],[]", H "," S ",''," S,
              VALUES("'','2','','False'")),
         "reduce func=norm2 shape=4x9 axes=0+1 dtype=f16\n"},
        {CALL("_log_softmax_backward_data", "[4,9],[4,9],[],[]", H "," H "," S "," S,
              VALUES("'','','-1','5'")),
         "softmax shape=4x9 dtype=f16 log=yes dir=bwd\n"},
        {CALL("_softmax", "[4,9],[],[]", H "," S "," S, VALUES("'','0','False'")), NULL,
         "aten::_softmax: an axis that is not the last"},
        {CALL("native_layer_norm", "[2,4,9],[],[4,9],[4,9],[]",
              H ",'ScalarList','float','float'," S, VALUES("'','[4, 9]','','','0.001'")),
         "norm func=layer dir=fwd shape=2x36 dtype=f16 wtype=f32 eps=0.001\n"},
        {CALL("topk", "[4,9],[],[],[]", H "," S "," S "," S, VALUES("'','3','-1','True'")),
         "topk shape=4x9 k=3 dtype=f16\n"},
        {CALL("_prelu_kernel", "[2,3,4],[1,3,1]", H "," H, STRIDES("[12,1,3]")),
         "prelu dir=fwd shape=2x3x4 weights=1x3x1 layout=nhwc dtype=f16\n"},
        {CALL("convolution", "[1,1,1]", H, ""), NULL, "aten::convolution, which is not"},
        {TRACE("{'name': 'aten::mm'},"), NULL, "record_shapes=True"},
    };
    check_json(cases, COUNT_OF(cases));
}

TEST(nested_calls_count_once) {
    static const char mean[] = "reduce func=mean shape=4x9 axes=1 dtype=f16\n";
    static const struct import_case cases[] = {
        {TRACE(MEAN("mean", AT(0, 9)) MEAN("sum", AT(1, 2))), mean},
        {TRACE(MEAN("sum", AT(1, 2)) MEAN("sum", AT(4, 2)) MEAN("mean", AT(0, 9))), mean},
        {TRACE(MM(AT(0, 9), "'float'") MM(AT(4, 2), H)), PRODUCT "n types=f16 order=row\n"},
        {TRACE(MM(AT(0, 9), H) MM("'tid': 2, 'ts': 4, 'dur': 2", H) MM(AT(9, 1), H)),
         PRODUCT "n types=f16 order=row count=3\n"},
        {"[{'name': '}]\\'{'},\n" MM(AT(0, 9), H) "{'ph': 'X', 'na",
         PRODUCT "n types=f16 order=row\n", "cut short"},
    };
    check_json(cases, COUNT_OF(cases));
}

TEST(a_trace_may_be_one_long_gzipped_line) {
    gzFile file = gzopen("long.json.gz", "w1");
    gzputs(file, "{\"traceEvents\": [");
    enum { CALLS = 1100 };
    for (int i = 0; i < CALLS; i++)
        gzprintf(file,
                 "{\"name\": \"aten::max\", \"ts\": %d, \"dur\": 1, \"args\": {\"Input Dims\": "
                 "[[8]], \"Input type\": [\"float\"]}}, {\"name\": \"%*s\"},",
                 i, MAX_LINE_BYTES / 1000, "");
    gzputs(file, "{}]}");
    assert_int_equal(gzclose(file), Z_OK);
    assert_true(import_is_direct("long.json.gz"));
    SCOPED(import) import = {0};
    struct error error;
    assert_succeeds(import_files(&(struct strings){(char *[]){(char[]){"long.json.gz"}}, 1},
                                 &(struct import_options){0}, &import, &error),
                    &error);
    assert_int_equal(import.problems.count, 1);
    assert_int_equal(import.problems.items[0].count, CALLS);
}

TEST(inductor_logs_become_problems) {
    static const struct import_case cases[] = {
        {"[rank0]: AUTOTUNE addmm(2x3, 2x5, 5x3)\n[rank0]: strides: [0, 1], [5, 1], [1, "
         "8]\n[rank0]: dtypes: torch.float32, torch.float32, torch.float32\n"
         "  triton_mm_1 0.1 ms 100.0% ALLOW_TF32=True\nSingleProcess AUTOTUNE benchmarking takes 1 "
         "seconds\n",
         PRODUCT "t types=tf32 order=row ldb=8 epilogue=bias\n", ""},
        {"AUTOTUNE bmm(4x2x5, 4x5x3)\nstrides: [Max(1, s0)*5, 5, 1], [5*s1, 1, 5]\ndtypes: "
         "torch.float16, torch.float16\n",
         PRODUCT "t types=f16 order=row batch=4\n", ""},
        {"AUTOTUNE mm(2x5, 5x3)\n  mm 0.1 ms\nAUTOTUNE convolution(1x1x1x1, 1x1x1x1)\n",
         PRODUCT "n types=f32 order=row\n", "left out 1: convolution"},
        {"AUTOTUNE mm(2x5, 5x3)\n",
         PRODUCT "t types=bf16 order=row\n",
         "",
         {.types = "bf16", .convention = CONVENTION_LINEAR}},
        {"AUTOTUNE scaled_mm(2x5, 5x3, 1, , 3)\n  triton_mm_1 0.1 ms USE_FAST_ACCUM=True\n",
         PRODUCT "t types=e4m3 order=row epilogue=bias accumulate=fast\n", ""},
        {"\"AUTOTUNE mm(2x5, 5x3)\\nstrides: [5, 1], [1, 5]\\ndtypes: torch.float16, "
         "torch.float16\\nAUTOTUNE mm(2x5, 5x3)\\n\"",
         PRODUCT "t types=f16 order=row\n" PRODUCT "n types=f32 order=row\n", ""},
        {"AUTOTUNE mm(2x5, 5x3)\n  mm 0.1 ms 100.0%\nstrides: [1, 2], [1, 5]\ndtypes: float64(3)\n",
         PRODUCT "n types=f32 order=row\n", ""},
        {"AUTOTUNE mm(2x5, 5x3", NULL, "cut short"},
    };
    CHECK_IMPORTS(cases);
}

#define LAYER(m, k, rest) "gemm m=" #m " n=8 k=" #k " ta=t tb=n types=" rest "\n"
#define EXPERTS(m, k, rest) "grouped m=" #m " n=16 k=" #k " groups=4 sizes=even types=" rest "\n"
#define SIZES                                                                                    \
    "'hidden_size': 64, 'num_hidden_layers': 3, 'num_attention_heads': 4, 'intermediate_size': " \
    "96, 'torch_dtype': 'bfloat16'"

TEST(a_config_gives_its_linear_layers) {
    static const struct import_case cases[] = {
        {"{'vision_config': {}, 'text_config': {'model_type': 'qwen2', 'head_dim': 10, "
         "'num_key_value_heads': 1, 'vocab_size': 101, 'limit': Infinity, " SIZES "}}",
         LAYER(20, 64, "bf16 epilogue=bias name=q_proj count=3")
             LAYER(10, 64, "bf16 epilogue=bias name=k_proj+v_proj count=6")
                 LAYER(64, 20, "bf16 name=o_proj count=3")
                     LAYER(48, 64, "bf16 name=gate_proj+up_proj count=6") LAYER(
                         64, 48, "bf16 name=down_proj count=3") LAYER(51, 64, "bf16 name=lm_head"),
         "left out 1: the encoder for images",
         {.tokens = "8", .tensor_parallel = 2}},
        {"{'model_type': 'gpt2', 'n_embd': 8, 'n_head': 2, 'n_layer': 1, 'n_inner': null, "
         "'architectures': ['GPT2Model'], 'vocab_size': 9}",
         LAYER(24, 8, "f16 epilogue=bias name=qkv_proj") LAYER(
             8, 8, "f16 epilogue=bias name=o_proj") LAYER(32, 8, "f16 epilogue=bias name=up_proj")
             LAYER(8, 32, "f16 epilogue=bias name=down_proj"),
         NULL,
         {.types = "f16", .tokens = "8"}},
        {"{'model_type': 'deepseek_v3', 'q_lora_rank': 7, 'kv_lora_rank': 5, 'qk_nope_head_dim': "
         "2, 'qk_rope_head_dim': 1, 'v_head_dim': 3, "
         "'first_k_dense_replace': 1, 'n_routed_experts': 4, 'num_experts_per_tok': 2, "
         "'n_shared_experts': 2, 'moe_intermediate_size': 16, "
         "'quantization_config': {'quant_method': 'fp8', 'weight_block_size': [128, 128]}, " SIZES
         "}",
         LAYER(7, 64, "e4m3 scaling=block name=q_a_proj count=3")
             LAYER(12, 7, "e4m3 scaling=block name=q_b_proj count=3") LAYER(
                 6, 64, "e4m3 scaling=block name=kv_a_proj count=3")
                 LAYER(20, 5, "e4m3 scaling=block name=kv_b_proj count=3") LAYER(
                     64, 12, "e4m3 scaling=block name=o_proj count=3")
                     LAYER(96, 64, "e4m3 scaling=block name=gate_proj+up_proj count=2") LAYER(
                         64, 96, "e4m3 scaling=block name=down_proj")
                         LAYER(4, 64, "bf16 name=router count=2") EXPERTS(
                             16, 64, "e4m3 name=experts.gate+experts.up count=4")
                             EXPERTS(64, 16, "e4m3 name=experts.down count=2") LAYER(
                                 32, 64, "e4m3 scaling=block name=shared.gate+shared.up count=4")
                                 LAYER(64, 32, "e4m3 scaling=block name=shared.down count=2"),
         "evenly",
         {.tokens = "8"}},
        {"{'model_type': 'mixtral', 'num_local_experts': 4, 'num_experts_per_tok': 2, "
         "'quantization_config': {'quant_method': 'awq'}, " SIZES "}",
         LAYER(64, 64, "bf16 name=q_proj+k_proj+v_proj+o_proj count=12")
             LAYER(4, 64, "bf16 name=router count=3")
                 EXPERTS(96, 64, "bf16 name=experts.gate+experts.up count=6")
                     EXPERTS(64, 96, "bf16 name=experts.down count=3"),
         "quantization_config (awq) was left out",
         {.tokens = "8"}},
        {"{'model_type': 'novel', " SIZES "}",
         NULL,
         "--tp 3 does not divide the 4 attention heads",
         {.tensor_parallel = 3}},
        {"{'model_type': 'xglm', 'd_model': 8, 'attention_heads': 2, 'num_layers': 1, 'ffn_dim': "
         "8, 'quantization_config': {'config_groups': {'a': {'input_activations': {'num_bits': 8}, "
         "'weights': {'num_bits': 8, 'strategy': 'tensor'}}, 'b': {'weights': {'num_bits': 4}}}}}",
         LAYER(8, 8,
               "bf16 epilogue=bias name=q_proj+k_proj+v_proj+o_proj+up_proj+down_proj count=6"),
         "was left out",
         {.tokens = "8"}},
        {"{'model_type': 'resnet'}", NULL, "hidden_size is missing"},
        {"{'model_type': 'llama',\n'hidden_size': }", NULL, "input: line 2 is not valid JSON"},
    };
    check_json(cases, COUNT_OF(cases));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(products_keep_their_layouts),
        cmocka_unit_test(other_operators_become_their_operations),
        cmocka_unit_test(nested_calls_count_once),
        cmocka_unit_test(a_trace_may_be_one_long_gzipped_line),
        cmocka_unit_test(inductor_logs_become_problems),
        cmocka_unit_test(a_config_gives_its_linear_layers),
    };
    scratch_enter();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
