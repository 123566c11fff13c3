/* Importing what programs record: the logs of cuBLASLt and cuBLAS, and TunableOp's files. */
#include "tests/unit/importing.h"

#define LT(level, function) "[2030-01-02 03:04:05][cublasLt][77][" level "][cublasLt" function "] "
#define TRACE(function, a, b, d, compute, rest)                                               \
    LT("Trace", function)                                                                     \
    "A=0X1000 Adesc=[" a "] B=0X2000 Bdesc=[" b "] C=0X3000 Cdesc=[" d "] D=0X3000 Ddesc=[" d \
    "] computeDesc=[computeType=COMPUTE_32F" compute "] algo=[algoId=1 novel=2] " rest "\n"
#define A "type=R_16F rows=2 cols=5 ld=2"
#define B "type=R_16F rows=5 cols=3 ld=5"
#define D "type=R_16F rows=2 cols=3 ld=2"
#define PLAIN(function) TRACE(function, A, B, D, "", "beta=0")
#define FP8(compute)                                                                             \
    TRACE("Matmul", "type=R_8F_E4M3 rows=2 cols=5 ld=2", "type=R_8F_E4M3 rows=5 cols=3 ld=5", D, \
          compute, "beta=0")
#define GEMM "gemm m=2 n=3 k=5 ta=n tb=n types="

#define ARGUMENT(key, value) "i!  " #key ": type=any; val=" value "\n"
#define CALL(function, arguments, mode)                         \
    "I! cuBLAS (v13.0) function cublasStatus_t cublas" function \
    "(cublasHandle_t) called:\n" arguments                      \
    "i! Time: 2030-01-02T03:04:05\ni!Process=7; GPU=0; MathMode=CUBLAS_" mode "\n"
#define SIZES ARGUMENT(transa, "CUBLAS_OP_N(0)") ARGUMENT(transb, "CUBLAS_OP_N(0)") EXTENTS LEADING
#define EXTENTS ARGUMENT(m, "2") ARGUMENT(n, "3") ARGUMENT(k, "5")
#define LEADING ARGUMENT(lda, "2") ARGUMENT(ldb, "5") ARGUMENT(ldc, "2")
#define HALVES                       \
    ARGUMENT(Atype, "CUDA_R_16F(2)") \
    ARGUMENT(Btype, "CUDA_R_16F(2)") \
    ARGUMENT(Ctype, "CUDA_R_16F(2)") ARGUMENT(computeType, "CUBLAS_COMPUTE_32F(68)")
#define GEMM_EX CALL("GemmEx", SIZES HALVES, "DEFAULT_MATH")

TEST(cublaslt_traces_become_problems) {
    static const struct import_case cases[] = {
        {"     12 " PLAIN("Matmul") "1700000 " PLAIN("Matmul"), GEMM "f16 count=13\n"},
        {"m,n,k\nloss 0.5\r" LT("Api",
                                "Matmul") "Adesc=0X10\n" PLAIN("Matmul") "50%" PLAIN("HSHMatmul"),
         GEMM "f16 count=2\n"},
        {TRACE("Matmul", "type=R_32F rows=5 cols=2 ld=8", "type=R_32F rows=3 cols=5 ld=3",
               "type=R_32F rows=2 cols=3 ld=4",
               "_FAST_TF32 transa=OP_T transb=OP_T epilogue=EPILOGUE_GELU_BIAS", "beta=0.5"),
         "gemm m=2 n=3 k=5 ta=t tb=t types=tf32 lda=8 ldc=4 beta=0.5 epilogue=bias+gelu\n"},
        {TRACE("Matmul", A, B " batchCount=4 stridedBatchOffset=16",
               D " batchCount=4 stridedBatchOffset=6", "_PEDANTIC", "beta=0"),
         GEMM "f16 batch=4 stride_a=0 stride_b=16 math=pedantic\n"},
        {TRACE("Matmul", "type=R_16F rows=2 cols=5 ld=5 order=ORDER_ROW", B,
               "type=R_16F rows=2 cols=3 ld=3 order=ORDER_ROW", "", "beta=0"),
         "gemm m=2 n=3 k=5 ta=n tb=t types=f16 order=row\n"},
        {"AUTOTUNE mm(9x9, 9x9)\n" PLAIN("Matmul"), GEMM "f16\n"},
        {&PLAIN("Matmul")[sizeof "[2030-01-02 03:04:05]" - 1], GEMM "f16\n"},
        {FP8(" aScaleMode=OUTER_VEC_32F bScaleMode=OUTER_VEC_32F fastAccumulationFlag=1"),
         GEMM "e4m3-f16 scaling=row accumulate=fast\n"},
        {FP8(" aScaleMode=BLK128x128_32F bScaleMode=VEC128_32F"), GEMM "e4m3-f16 scaling=block\n"},
        {FP8(" aScaleMode=VEC128_32F bScaleMode=VEC128_32F"), NULL, "each 1x128 of the weights"},
        {TRACE("Matmul", A, B, D, "", "beta=?"), GEMM "f16\n", "input:1: assumed for 1: beta=0"},
    };
    CHECK_IMPORTS(cases);
}

TEST(cublaslt_calls_beyond_the_grammar_are_counted) {
    static const struct import_case cases[] = {
        {PLAIN("Matmul") TRACE("Matmul", A, B, D, " epilogue=EPILOGUE_DGELU", "")
             TRACE("Matmul", A, B, D, " epilogue=EPILOGUE_DGELU", ""),
         GEMM "f16\n", "input:2: left out 2 (the first is here): EPILOGUE_DGELU"},
        {TRACE("Matmul", "type=R_4F_E2M1 rows=2 cols=5 ld=2", B, D, "", ""), NULL, "R_4F_E2M1"},
        {TRACE("Matmul", A " order=ORDER_COL32", B, D, "", ""), NULL, "ORDER_COL32"},
        {TRACE("Matmul", A, B, D, " aScaleMode=VEC32_UE8M0", ""), NULL, "VEC32_UE8M0"},
        {TRACE("Matmul", A, B, D, " novelty=1", ""), NULL, "a call with novelty"},
        {TRACE("Matmul", B, B, D, "", ""), NULL, "do not agree"},
        {LT("Trace", "Matmul") "A=0X1 Adesc=[type=R_1" PLAIN("Matmul"), GEMM "f16\n", "cut short"},
        {TRACE("Matmul", A, B " batchCount=9 stridedBatchOffset=70000000000000",
               D " batchCount=9 stridedBatchOffset=6", "", ""),
         NULL, "overflow"},
        {LT("Api", "Create") "\n", NULL, "CUBLASLT_LOG_LEVEL"},
    };
    CHECK_IMPORTS(cases);
}

TEST(a_log_may_start_after_much_other_output) {
    struct strbuf text = {0};
    for (int i = 0; i < 5000; i++)
        strbuf_printf(&text, "%1000d\n", i);
    strbuf_add(&text, TRACE("Matmul", A, B, D, "", "beta=?"));
    check_import("input", &(struct import_case){text.data, GEMM "f16\n", "input:5001: assumed"});
    strbuf_free(&text);
}

TEST(cublas_calls_become_problems) {
    static const struct import_case cases[] = {
        {CALL("Create_v2", "", "DEFAULT_MATH") GEMM_EX "step 2\n" GEMM_EX, GEMM "f16 count=2\n",
         "alpha=1 and beta=0"},
        {CALL("Sgemm_v2_64", SIZES, "TF32_TENSOR_OP_MATH | CUBLAS_MATH_DISALLOW_REDUCED"),
         GEMM "tf32 math=strict\n", ""},
        {CALL("Hgemm", SIZES ARGUMENT(B, "POINTER (IN HEX:0x0x7f02)"), "DEFAULT_MATH"),
         GEMM "f16-acc16 align=2\n", ""},
        {CALL("ZgemmStridedBatched",
              SIZES ARGUMENT(strideA, "0") ARGUMENT(strideB, "15") ARGUMENT(strideC, "8")
                  ARGUMENT(batchCount, "9"),
              "DEFAULT_MATH"),
         GEMM "c64 batch=9 stride_a=0 stride_c=8\n", ""},
        {CALL("DgemmBatched", SIZES ARGUMENT(batchCount, "9"), "DEFAULT_MATH"),
         GEMM "f64 batch=9\n", "given as pointers"},
        {GEMM_EX CALL("Sgemv_v2", "", "DEFAULT_MATH"), GEMM "f16\n",
         "input:16: left out 1: cublasSgemv_v2"},
        {CALL("Sgemm_v2", ARGUMENT(m, "2"), "DEFAULT_MATH"), NULL, "n is missing"},
        {CALL("Sgemm_v2", SIZES SIZES, "DEFAULT_MATH"), NULL, "mixed with another's"},
    };
    CHECK_IMPORTS(cases);
}

TEST(a_call_in_both_logs_counts_once) {
    static const struct import_case cases[] = {
        {GEMM_EX TRACE("HSHMatmul", A, B, D, "", "beta=1"), GEMM "f16 beta=1\n", "counted once"},
        {PLAIN("HSHMatmul") PLAIN("Matmul") GEMM_EX GEMM_EX, GEMM "f16 count=3\n", "counted once"},
    };
    CHECK_IMPORTS(cases);
}

#define SCALED "ScaledGemmTunableOp_Float8_e4m3fn_Float8_e4m3fn_BFloat16_NN,nn_2_3_5_ld_2_5_2"
#define SCALE_TYPES "_a_Float8_e4m3fn_b_Float8_e4m3fn_c_BFloat16_as_Float_bs_Float"

TEST(tunableop_rows_become_problems) {
    static const struct import_case cases[] = {
        {"Validator,PT_VERSION,2.8\nGemmTunableOp_Half_NN,nn_2_3_5,Default,inf\n"
         "\"gemmtunableop_half_nn\"; \"NN_2_3_5_ld_2_5_2\"",
         GEMM "f16 count=2\n", "no leading dimensions"},
        {"GemmAndBiasTunableOp_tf32_TN,tn_2_3_5_ld_8_5_2",
         "gemm m=2 n=3 k=5 ta=t tb=n types=tf32 lda=8 epilogue=bias\n", ""},
        {"GemmStridedBatchedTunableOp_c10::complex<float>_NN,nn_2_3_5_B_7_ld_2_5_2",
         GEMM "c32 batch=7\n", "no strides"},
        {"ScaledGemmTunableOp_Float8_e4m3fn_Float8_e4m3fn_Half_NN,nn_2_3_5_ld_2_5_2_rw_0_bias_Half",
         GEMM "e4m3-f16 epilogue=bias\n", ""},
        {"GemmTunableOp_Float8_e4m3fnuz_NN,nn_2_3_5", NULL, "left out 1: type Float8_e4m3fnuz"},
        {"GemmStridedBatchedTunableOp_float_NN,nn_1_1_1_B_4000000000", NULL,
         "batch: 4000000000 is too large"},
        {SCALED "_rw_1_bias_None,Default,1", GEMM "e4m3 scaling=row\n", ""},
        {SCALED SCALE_TYPES "_ast_5_bst_4_dscale_0_fast_1_bias_BFloat16",
         GEMM "e4m3 epilogue=bias scaling=block accumulate=fast\n", ""},
        {SCALED SCALE_TYPES "_ast_3_bst_3_dscale_0_fast_0_bias_None", NULL, "other blocks"},
        {SCALED SCALE_TYPES "_ast_1_bst_1", NULL, "cut short"},
        {SCALED "_rw_0_bias_No", NULL, "the suffix _bias_No"},
        {"GemmAndBiasTunableOp_Half_NN,nn_2_3_5_ld_2_5_2_act_GELU", GEMM "f16 epilogue=bias+gelu\n",
         ""},
        {"GemmAndBiasTunableOp_Half_NN,nn_2_3_5_ld_2_5_2_bias_None", GEMM "f16 beta=1\n", ""},
        {"GemmTunableOp_Half_NN,nn_2_1_5_ld_2_1_1", "gemm m=2 n=1 k=5 ta=n tb=n types=f16\n", ""},
        {"GemmTunableOp_Half_NN,nn_2_3_5\n", GEMM "f16\n", "left out 0"},
        {"GemmTunableOp_Half_NN,nn_2_3_5_ld_2_5_2\nGemmTunableOp_Half_NN,nn_2_3_51", GEMM "f16\n",
         "input:2: left out 1: a row that is cut short"},
        {"     12 GemmTunableOp_Half_NN,nn_2_3_5_ld_2_5_2", GEMM "f16 count=12\n", ""},
        {"GemmTunableOp_float_NN,nn_2_3", NULL, "left out 1: parameters"},
        {"     12 GemmTunableOp_float_NN,nn_2_3\n      7 GemmTunableOp_Half_NN,nn_2_3_5\n"
         "GemmTunableOp_Half_NN,nn_2_3_5_ld_2_5_2",
         GEMM "f16\n", "; left out 19"},
        {"GemmTunableOp_float_NN,nn_2_3_5_ld_1_5_2", NULL, "lda: must be at least 2"},
    };
    CHECK_IMPORTS(cases);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cublaslt_traces_become_problems),
        cmocka_unit_test(cublaslt_calls_beyond_the_grammar_are_counted),
        cmocka_unit_test(a_log_may_start_after_much_other_output),
        cmocka_unit_test(cublas_calls_become_problems),
        cmocka_unit_test(a_call_in_both_logs_counts_once),
        cmocka_unit_test(tunableop_rows_become_problems),
    };
    scratch_enter();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
