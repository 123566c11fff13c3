/* Importing what people write: tables, command lines and benchdnn's batch files. */
#include "base/file.h"
#include "import/compat.h"
#include "tests/unit/importing.h"

#define BIG "gemm m=4096 n=8 k=16 ta=t tb=n types=f16\n"
#define ROW_MAJOR "gemm m=2 n=3 k=5 ta=n tb=n types=f32 order=row"

TEST(tables_are_the_same_however_they_were_saved) {
    static const struct import_case cases[] = {
        {"m,n,k,a_t,dtype\n4096,8,16,1,fp16\n", BIG},
        {"sep=;\r\nShapes of m, n and k\r\n\r\n Type ; K ; N ; M ; Trans "
         "A\r\nHalf;16,0;8;4.096;TRUE\r\n;;;;",
         BIG},
        {"M\tN\tK\tOp(A)\ttypes\n4 096\t8.0\t1.6E+01\tCUBLAS_OP_T\ttorch.float16", BIG},
        {"\"m\",\"n\",\"k\",\"trans\",\"type\"\n\"4,096\",=\"8\",'16,TN,2\nm,n,k\n", BIG},
        {"| m | n | k | ta | type |\n|---|--:|---|---|---|\n| 4096 | 8 | 16 | t | f16 |\n", BIG},
        {"# m n k ta type\n4096  8 16 1 f16\n# 1 2 3 1 f16\n", BIG},
        {"m,n,k,ta,note\n4096,8,16,1,\"a,\n\"\"b\"\"\"\n",
         BIG,
         "not used: \"note\"",
         {.types = "f16"}},
        {"set,m,n,k,ta,type\n,4096,8,16,1,f16\nTotal,4096,8,16\n", BIG, "input:3: left out 1"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct import_case c = cases[i];
        c.options.convention = CONVENTION_BLAS;
        check_import("input", &c);
    }
}

#define LINEAR(m, n, k, rest) "gemm m=" #m " n=" #n " k=" #k " ta=n tb=t types=" rest "\n"
#define SMALL "gemm m=2 n=3 k=5 "

TEST(a_convention_says_what_the_sizes_mean) {
    static const struct import_case cases[] = {
        {"M,N,K,bias,type\n2,3,5,1,f16\n", SMALL "ta=n tb=n types=f16 epilogue=bias\n",
         "--convention linear or row"},
        {"M,N,K,bias,type\n2,3,5,1,f16\n",
         LINEAR(2, 3, 5, "f16 order=row epilogue=bias"),
         NULL,
         {.convention = CONVENTION_LINEAR}},
        {"M,N,K,type\n2,3,5,f32\n", ROW_MAJOR "\n", NULL, {.convention = CONVENTION_ROW}},
        {"M,N,K,type,order\n2,3,5,f32,Row-major\n", ROW_MAJOR "\n"},
        {"M,N,K,type,layout\n2,3,5,f32,RCR\n",
         LINEAR(2, 3, 5, "f32 order=row"),
         "--convention was not used",
         {.convention = CONVENTION_BLAS}},
    };
    CHECK_IMPORTS(cases);
}

TEST(columns_that_change_the_problem_are_read) {
    static const struct import_case cases[] = {
        {"B,M,N,K,dtype,out dtype\n7,2,3,5,torch.bfloat16,torch.float32\n",
         SMALL "ta=n tb=n types=bf16-f32 batch=7\n", ""},
        {"batch_size,seq_len,m,n,k,strided\n7,1,2,3,5,True\n", SMALL "ta=n tb=n types=f32\n",
         "not used: \"batch_size\""},
        {"m,n,k,layout,act,dtype\n2,3,5,TN,GELU,torch.float8_e4m3fn\n",
         SMALL "ta=t tb=n types=e4m3 epilogue=gelu\n", ""},
        {"m,n,k,out_dtype\n2,3,5,half\n", SMALL "ta=n tb=n types=f16\n", "of the result's type"},
        {"m,n,k,out_dtype,scaling,fast_accum\n2,3,5,half,rowwise,True\n",
         SMALL "ta=n tb=n types=e4m3-f16 scaling=row accumulate=fast\n",
         "",
         {.types = "e4m3"}},
        {"m,n,k,scale_a,type\n2,3,5,0.5,e4m3\n", SMALL "ta=n tb=n types=e4m3 scale_a=0.5\n", ""},
        {"m,n,k,bpreshuffle\n2,3,5,False\n4,4,4,True\n", SMALL "ta=n tb=n types=f32\n",
         "input:3: left out 1: bpreshuffle=True"},
        {"m,n,k,a_major,b_major,c_major,type\n2,3,5,k,k,n,f16\n", LINEAR(2, 3, 5, "f16 order=row")},
        {"m,n,k,layout,type\n2,3,5,TNT,FP16 (FP32 acc)\n", LINEAR(2, 3, 5, "f16 order=row")},
        {"m,n,k,rowMajorA,rowMajorB,type\n2,3,5,T,N,FP32 (TF32)\n", SMALL "ta=t tb=n types=tf32\n",
         ""},
        {"m,n,k,dtype\n2,3,5,FP8 (E5M2)\n", NULL, "left out 1: types"},
        {"type,tokens,m,n,k,dtype\ndecode,7,2,3,5,f16\n", SMALL "ta=n tb=n types=f16\n",
         "not used: \"type\", \"tokens\""},
        {"E,M,N,K\n8,2,3,5\n", NULL, "left out 1: E=8"},
        {"m,n,k,num_groups\n2,3,5,8\n", NULL, "left out 1: num_groups=8"},
        {"m,n,k,dtype,weight_dtype\n2,3,5,bf16,int8\n", NULL, "bf16 times i8"},
        {"m,n,k,activation\n2,3,5,silu\n", NULL, "left out 1: activation=silu"},
    };
    CHECK_IMPORTS(cases);
}

TEST(reports_are_tables_too) {
    static const char *const reports[] = {
        "speed:\n     M    N    K  Ours (TFLOPS)\n7  2.0  3.0  5.0       1.500000\n",
        "M N K cuBLAS Triton\n0 2.0 3.0 5.0 1.5 2.5\n",
        "M N K cuBLAS Triton\n2 3 5 1.5 2.5 ms\n",
        "kernel used  note  M  N  K\n-----------  ----  -  -  -\nsplit k            2  3  5\n",
        "| M \xc3\x97 K \xc3\x97 N | us |\n|--|--|\n| 2 \xc3\x97 5 \xc3\x97 3 | 1 |\n",
        "| shape | us |\n| `2x3x5` | **1** |\n",
        "| Shape (M,K,N) | us |\n|-|-|\n| 2,5,3 | 1 |\n",
        "| Shape | Tile (MxNxK) |\n| Llama-3 8B fc1 2x3x5 (bf16) | 8x8x8 |\n",
        "shape,us\nfc1 (2,3,5),1\n",
        "shape;us\nM=2, K=5, N=3;1\n",
        "shape,us\nk5_m2_n3,1\n",
        "shape,us\n[2,5] x [5,3],1\n",
        "MNKL shape,us\n2\u00b73\u00b75\u00b71,1\n",
        "m x n x k\n2x3x5\n",
        "Shape (NxKxM),us\n3x5x2,1\n",
        "  (M, N, K)    triton-gbps\n-----------  -------------\n  (2, 3, 5)            1.5\n",
        "+--+\n\u2503 M \u2503 N \u2503 K\n+==+\n\u2502 2 \u2502 3 \u2502 5\n",
    };
    for (size_t i = 0; i < COUNT_OF(reports); i++)
        check_import("input",
                     &(struct import_case){
                         reports[i], ROW_MAJOR "\n", "left out 0", {.convention = CONVENTION_ROW}});
    check_import("input", &(struct import_case){"MxNxK\n4kx3x5\n", NULL, "\"4k\" is not a whole"});
}

TEST(only_sizes_are_taken_from_a_document) {
    static const struct import_case cases[] = {
        {"| M=N=K |\n| 1,024 |\n\n| (M, N, K) |\n| (1,024, 1,024, 1,024) |\n| 1024^3 |\n",
         "gemm m=1024 n=1024 k=1024 ta=n tb=n types=f32 count=3\n", "left out 0"},
        {"| shape |\n| 2x3x5 |\n| 8x8 |\n", SMALL "ta=n tb=n types=f32\n", "is not the 3 sizes"},
        {"shape;us\nL2 2x3x5, batch 4;1\nbatch=4 M=2 N=3 K=5;1\n",
         SMALL "ta=n tb=n types=f32 batch=4 count=2\n", ""},
        {"| Shape (B, S, H) | us |\n| (2, 3, 5) | 1 |\n", NULL, "not recognised"},
        {"| M | N | K |\n| 2 | 3 | 5 |\n\n| SMs | MHz | GB |\n|-|-|-|\n| 132 | 1980 | 80 |\n",
         SMALL "ta=n tb=n types=f32\n", "input:6: left out 1: a row of another table"},
        {"   M  N  K  us\n0  2  3  5   1\nsoftmax:\n   N  ours  theirs\n0  8     7       6\n",
         SMALL "ta=n tb=n types=f32\n", "another table"},
        {"m,n,k\n2,3,5\n\nMore,layers,\n2,3,5\n\nAnd again, last\n2,3,5\n",
         SMALL "ta=n tb=n types=f32 count=3\n", ""},
        {"M \u2506 N \u2506 K\ni64 \u2506 i64 \u2506 i64\n2 \u2506 3 \u2506 5\n",
         SMALL "ta=n tb=n types=f32\n", ""},
    };
    CHECK_IMPORTS(cases);
}

TEST(a_listing_keeps_its_counts_or_says_so) {
    static const struct import_case cases[] = {
        {"{\"problem\":\"" ROW_MAJOR "\",\"count\":\"7\"}\n", ROW_MAJOR " count=7\n"},
        {"{\"problem\":\"" ROW_MAJOR "\",\"count\":2.5}\n", ROW_MAJOR "\n",
         "assumed for 1: count=1"},
        {"{\"problem\":\"" ROW_MAJOR "\",\"count\":null}\n", ROW_MAJOR "\n"},
        {"{\"problem\":\"" ROW_MAJOR "\",\"a\\\"\":[NaN,-Infinity],\"name\":\"a NaN check\"}\n",
         ROW_MAJOR " name=\"a NaN check\"\n"},
        {"problem,count\n" ROW_MAJOR ",many\n", ROW_MAJOR "\n", "assumed for 1: count=1"},
    };
    CHECK_IMPORTS(cases);
}

#define HIPBLASLT_HEADER                                                                           \
    "[0]:transA,transB,batch_count,m,n,k,ldc,ldd,a_type,b_type,c_type,d_type,compute_type,scaleA," \
    "scaleB,activation_type,bias_vector,hipblaslt-Gflops\n"
#define FP8_ROW "    T,N,1,2,3,5,2,4,f8_r,f8_r,bf16_r,bf16_r,c_f32_r,2,2,relu,1,9\n"
#define CUTLASS_HEADER "Problem,OperationKind,Operation,m,n,k,A,B,C,D,batch_count,op_class,accum\n"

TEST(results_of_benchmarks_keep_their_types) {
    static const struct import_case cases[] = {
        {HIPBLASLT_HEADER FP8_ROW
         "    --Solution index: 7\nwith 1 GB, a 2, b 3, c 4, d 5, e 6\n" HIPBLASLT_HEADER FP8_ROW,
         SMALL "ta=t tb=n types=e4m3 ldc=4 epilogue=bias+relu scaling=row\n", "left out 0"},
        {HIPBLASLT_HEADER "T,N,1,2,3,5,2\n", NULL, "cut short"},
        {"transA,transB,M,N,K,lda,rocblas-Gflops\nN,T, 2, 3, 5, 8, "
         "1\nuplo,transA,N,K,alpha,lda,rocblas-Gflops\nU,N,9,9,1,9,1\n",
         SMALL "ta=n tb=t types=f64 lda=8\n",
         "not a GEMM",
         {.types = "f64"}},
        {CUTLASS_HEADER "1,gemm,a,2,3,5,bf16:row,bf16:column,void:row,f32:row,4,tensorop,f32\n"
                        "1,gemm,b,2,3,5,f16:row,f16:row,f16:column,f16:column,1,tensorop,f16\n"
                        "1,spgemm,c,2,3,5,f16:row,f16:row,f16:row,f16:row,1,tensorop,f32\n",
         LINEAR(2, 3, 5, "bf16-f32 order=row batch=4") SMALL "ta=t tb=t types=f16-acc16\n",
         "OperationKind=spgemm"},
        {"Device, Op(A), Op(B), M, N, K, ComputeType, A, B, C, Algo, Swizzle\n"
         "GPU, CUBLAS_OP_T, CUBLAS_OP_N, 2, 3, 5, CUDA_R_32I, CUDA_R_8I, CUDA_R_8I, CUDA_R_32I, x, "
         "1\n",
         SMALL "ta=t tb=n types=i8\n", ""},
    };
    CHECK_IMPORTS(cases);
}

TEST(command_lines_of_benchmarks_become_problems) {
    static const struct import_case cases[] = {
        {"me@box:~$ A=1 numactl -N 0 ./hipblaslt-bench -m 2 -n 3 -k 5 --bias_vector --lda 1 "
         "--batch_count 4 --stride_a 0 --stride_c 0",
         SMALL "ta=n tb=n types=f16 batch=4 epilogue=bias\n"},
        {"hipblaslt-bench -m 2 -n 3 -k 5 -r f32_r --compute_type xf32_r --novelty 1",
         SMALL "ta=n tb=n types=tf32\n", "flags not used: novelty"},
        {"hipblaslt-bench --a_type f8_r --b_type f8_r --d_type bf16_r --scaleA 3 --scaleB 3", NULL,
         "scaleA=3"},
        {"hipblaslt-bench --a_type f8_fnuz_r", NULL, "a_type=f8_fnuz_r"},
        {"hipblaslt-bench -r f8_r", NULL, "into e4m3"},
        {"hipblaslt-bench --beta 1 --ldc 128 --ldd 256", NULL, "unlike D"},
        {"     12 ./rocblas-bench -f gemm -r h -m 2 -n 3 -k 5 --alpha -2 --batch_count 9",
         SMALL "ta=n tb=n types=f16-acc16 alpha=-2 count=12\n"},
        {"> rocblas-bench -f gemm_strided_batched_ex -m2 -n3 -k5 --transposeB T --a_type h "
         "--b_type h --c_type s --d_type s --batch 2 --stride_a 0 --stride_c 6",
         SMALL "ta=n tb=t types=f16-f32 batch=2 stride_a=0\n"},
        {"rocblas-bench -f trsm -m 2", NULL, "f=trsm"},
        {"rocblas-bench -f gemm -m x2", NULL, "input:1: m: \"x2\" is not a whole"},
        {"cutlass_profiler --m=2:4:2 --n=3 --k=5 --A=f16:row,f16:column --B=f16:column",
         SMALL "ta=t tb=n types=f16\ngemm m=4 n=3 k=5 ta=t tb=n types=f16\n" SMALL
               "ta=n tb=n types=f16\ngemm m=4 n=3 k=5 ta=n tb=n types=f16\n"},
        {"cutlass_profiler --m=2 --n=3 --k=5 "
         "--kernels=cutlass_tensorop_s*gemm_f16_*_nt_align8,dgemm,cutlass3x_sm90_tensorop_gemm_"
         "bf16_bf16_f32_void_bf16_*_tnt*",
         SMALL "ta=n tb=t types=f16-f32\n" SMALL
               "ta=n tb=n types=f64\n" LINEAR(2, 3, 5, "bf16 order=row"),
         "every layout"},
        {"$ cutlass_profiler --m=2 --n=3 --k=5\n OperationKind: gemm\n Arguments: "
         "--gemm_kind=universal --m=2 --n=3 --k=5 \\\n --A=f32:row --B=f32:row --C=f32:row "
         "--op_class=simt\n",
         ROW_MAJOR "\n", "passed over"},
        {"cutlass_profiler --kernels=s1688syrk --n=8", NULL, "kernels=s1688syrk"},
        {"cutlass_profiler --kernels=cutlass_tensorop_s16832spgemm_f16*", NULL, "spgemm"},
        {"cutlass_profiler --kernels=i16864gemm_s4_*_tn", NULL, "A=s4"},
        {"cutlass_profiler --kernels=tensorop_s1688bf16gemm_*_nn --m=2 --n=3 --k=5 "
         "--gemm_kind=batched --batch_count=2 --epilogue::beta=1",
         SMALL "ta=n tb=n types=f32-via-bf16 batch=2 beta=1\n"},
        {"rocblas-bench -m 2 -n 3 -k 5 --math_mode 1 --iters $N", SMALL "ta=n tb=n types=tf32\n"},
        {"rocblas-bench -m 2 -v $MORE", NULL, "shell variables"},
        {"`benchdnn --matmul --engine=$E --dt=f16 2x5:5x3 && benchdnn --matmul 2x5:5x3`",
         SMALL "ta=n tb=n types=f16 order=row\n" ROW_MAJOR "\n"},
        {"benchdnn --matmul --dt=$T 2x5:5x3", NULL, "shell variables"},
        {"0:PASSED (4 ms) __REPRO: --matmul --dt=f16 2x5:5x3\n1:FAILED __REPRO: --matmul "
         "2x5:5x3\ntests:2\n",
         SMALL "ta=n tb=n types=f16 order=row\n" ROW_MAJOR "\n", "passed over"},
        {"cutlass_profiler --operation=conv2d --n=8", NULL, "operation=conv2d"},
        {"export A=1\nroot@box:/# B=2 numactl -m 0 ./benchdnn --matmul '2x5:5x3' 2>&1 | tee "
         "log\n0:PASSED __REPRO: --matmul 2x5:5x3\n",
         ROW_MAJOR "\n", "passed over"},
    };
    CHECK_IMPORTS(cases);
}

TEST(tables_give_labels_defaults_and_layers) {
    static const struct import_case cases[] = {
        {"layer,model,m,n,k,calls\nup,=a b,1,2,3,10\n,,1,2,3,5\n",
         "gemm m=1 n=2 k=3 ta=n tb=n types=f32 name=\"=a b/up\" count=15\n",
         "for 15 (the first is here): types=f32"},
        {"in_features,out_features,bias,form\n16,64,yes,separate\n16,192,1,fused\n",
         "gemm m=64 n=1 k=16 ta=t tb=n types=bf16 epilogue=bias\ngemm m=64 n=8 k=16 ta=t tb=n "
         "types=bf16 epilogue=bias\n",
         "left out 1: a fused layer",
         {.types = "bf16", .tokens = "1,8"}},
        {"m,n,k,ta,type\n4096,8,16,t,f16\n1,1,1,n,fp4\n", BIG,
         "left out 1: types: unknown value \"fp4\""},
        {"m,n,k,ta,type,alpha\n4096,8,16,t,f16,\n", BIG, "where a cell is empty"},
    };
    CHECK_IMPORTS(cases);
}

TEST(mistakes_in_tables_name_their_place) {
    static const struct import_case cases[] = {
        {"m,n,k\n1,2,3\n1,0,3\n", NULL, "input:3: n: must be at least 1"},
        {"m,n,k\n1,,3\n", NULL, "input:2: n: is missing"},
        {"in_features,out_features\ninf,8\n", NULL, "\"inf\" is not a whole number"},
        {"m,n,k\n4,096,8,16\n", NULL, "more cells than"},
        {"m,n,k\n\"1,8\",2,3\n", NULL, "not a whole number"},
        {"m;n;k\n4.000;2;3\n", NULL, "may be 4 or 4000"},
        {"m,n,k\n1.28E+05,2,3\n", NULL, "lost digits"},
        {"m,n,k,M\n", NULL, "both give m"},
        {"m,n,k\n1,2,\"3\n4,5,6\n", NULL, "quote on line 2 is never closed"},
        {"1,2,3\n", NULL, "no header", {"csv"}},
        {"m,n,k\n1,2,3\n", NULL, "--types: types: unknown value", {.types = "f61"}},
    };
    CHECK_IMPORTS(cases);
}

TEST(other_files_are_named_for_what_they_are) {
    static const struct import_case cases[] = {
        {"\n \n", NULL, "input: the file is empty"},
        {"Dear reader\n", NULL, "--from"},
        {"./cublasMatmulBench -m=1 -n=2\n", NULL, "cublasMatmulBench command lines"},
        {"# mine\ngemm m=1 n=2 k=0\n", NULL, "input:2: k: must be at least 1"},
        {"mine shape=4\n", NULL, "mine, which is not a built-in", {"kernrank"}},
        {"{\"kernrank\":\"results\",\"version\":1}\n", NULL, "results file"},
        {"m,n,k\n", NULL, "did you mean cublas?", {"cubals"}},
    };
    CHECK_IMPORTS(cases);
}

TEST(command_lines_become_problems) {
    static const struct import_case cases[] = {
        {"$ ./cuGemmProf -m 4096 -n8 \\\n  -k 16 --ta --type=2 -l 9 --algo 3,5 -g > out 2>&1", BIG,
         ""},
        {"cd cuGemmProf && bin/cuGemmProf --type 5 --type 6 # both",
         "gemm m=32 n=32 k=32 ta=n tb=n types=f32\ngemm m=32 n=32 k=32 ta=n tb=n types=f64\n",
         "other programs"},
        {"./test --dimLengths 4,5,6 --reduceDims 0,2 --reduceOp 4 --indices --verify",
         "reduce func=amax shape=4x5x6 axes=0+2 dtype=f32 nan=skip indices=yes\n"},
        {"--dimLengths 4,5 --indices --nanPropa", "reduce func=sum shape=4x5 axes=0+1 dtype=f32\n"},
        {"MIOpen: Command [Log] ./bin/MIOpenDriver reducefp16 -D 4,5 -R 1 -O 5 -C 0 -A 2 -B 0.5 -i "
         "1",
         "reduce func=mean shape=4x5 axes=1 dtype=f16 acc=f16 alpha=2 beta=0.5\n"},
        {"reducefp64 -D 4,5 -R 0 -O 2 -I 1 -N 1 -A 2",
         "reduce func=min shape=4x5 axes=0 dtype=f64 indices=yes\n",
         NULL,
         {"miopen"}},
        {"# not continued \\\ncuGemmProf -m 4096 -n 8 -k 16 --ta --type 2", BIG},
        {"MIOpenDriver conv -n 1", NULL, "left out 1: MIOpenDriver conv"},
        {"cuGemmProf -m $size", NULL, "shell variables"},
        {"cuGemmProf -m 1\ncuGemmProf --typ 5", NULL, "input:2: \"--typ\" is not a flag"},
        {"cuGemmProf -m", NULL, "-m: needs a value"},
        {"MIOpenDriver reduce -D 4,5 -R 2", NULL, "axis 2 is out of range"},
    };
    CHECK_IMPORTS(cases);
}

static bool apply(struct spec *compat, const char *word, struct error *error) {
    const char *value;
    const struct compat_flag *flag = compat_find(word, &value);
    return compat_apply(compat, flag, value, error);
}

TEST(flags_combine_with_words_but_not_with_the_other_tool) {
    struct spec compat = {0};
    struct strings words = {0};
    struct spec spec;
    struct error error;
    assert_true(apply(&compat, "-m8", &error) && apply(&compat, "--tb", &error));
    assert_false(apply(&compat, "--reduceOp=1", &error));
    assert_contains(error.text, "earlier flag");
    strings_add(&words, "types=bf16");
    assert_true(compat_spec(&compat, &words, &spec, &error));
    assert_taken_text(spec_text(&spec), "gemm m=8 n=32 k=32 tb=t types=bf16");
    spec_free(&spec);
    strings_add(&words, "m=9");
    assert_false(compat_spec(&compat, &words, &spec, &error));
    assert_string_equal(error.field, "m");
    spec_free(&spec);
    strings_free(&words);
    spec_free(&compat);
}

TEST(benchdnn_matmul_keeps_layouts_and_post_ops) {
    static const struct import_case cases[] = {
        {"--dt=f32 2x5:5x3n\"net:fc*12\"", ROW_MAJOR " name=net:fc count=12\n"},
        {"--matmul --stag=ba --wtag=ab --dtag=ba 2x5:5x3",
         "gemm m=2 n=3 k=5 ta=n tb=t types=f32\n"},
        {"--wtag=abdc 4x6x2x5:1x1x5x3",
         "gemm m=2 n=3 k=5 ta=n tb=t types=f32 order=row batch=24 stride_b=0\n"},
        {"--matmul --stag=bac 4x2x5:4x5x3", ROW_MAJOR " lda=20 batch=4 stride_a=5\n"},
        {"--strides=8x1::4x1 2x5:5x3", ROW_MAJOR " lda=8 ldc=4\n"},
        {"--bia-dt=f32 --attr-post-ops=sum:2+prelu:per_oc 2x5:5x3",
         ROW_MAJOR " beta=2 epilogue=bias+prelu mask=n\n"},
        {"--matmul --attr-post-ops=prelu:per_oc 4x2x5:4x5x3",
         ROW_MAJOR " batch=4 epilogue=prelu mask=n\n"},
        {"--dt=f32 --attr-post-ops=,relu:0.1,gelu_erf 2x5:5x3", ROW_MAJOR "\n", "left out 2"},
        {"--dt=f32 --attr-scales=src:common:2 2x5:5x3", NULL, "the option --attr-scales"},
        {"--dt=f32 4x6x2x5:4x1x5x3", NULL, "more than one stride"},
        {"--bia-dt=f32 --bia_mask=1 2x5:5x3", NULL, "a bias that"},
        {"--dt=u8:s8:s32 2x5:5x3", NULL, "--dt=u8:s8:s32"},
    };
    CHECK_IMPORTS(cases);
}

TEST(benchdnn_reduction_and_prelu_keep_layouts) {
    static const struct import_case cases[] = {
        {"--alg=mean --stag=axb 2x3x4x5:1x3x1x1",
         "reduce func=mean shape=2x4x5x3 axes=0+1+2 dtype=f32\n"},
        {"--alg=max --stag=axb --dtag=abx 2x3x4:1x3x4",
         "reduce func=max shape=2x3x4 axes=0 dtype=f32 strides=12x1x3\n"},
        {"--alg=sum --stag=aBc8b --dtag=aBc8b 2x16x5:2x16x1",
         "reduce func=sum shape=2x2x5x8 axes=2 dtype=f32\n"},
        {"--alg=norm_lp_sum --p=2,3 --sdt=bf16 4x5:4x1",
         "reduce func=norm2 shape=4x5 axes=1 dtype=bf16 out=f32\n", "--p=3"},
        {"--alg=sum --stag=aBc8b 2x9x5:2x9x1", NULL, "padding"},
        {"--dir=BWD_DW --sdt=bf16:f32 --stag=axb:any, \\\n   nChw8c 2x3x4:1x3x1_n\"p\" # note",
         "prelu dir=bwd shape=2x3x4 weights=1x3x1 layout=nhwc dtype=bf16 wtype=f32 name=p\n"
         "prelu dir=bwd shape=2x3x4 weights=1x3x1 layout=nchw8c dtype=bf16 wtype=f32 name=p\n"},
        {"--stag=abx:axb 2x3x4:2x3x4", NULL, "not in the source's layout"},
    };
    CHECK_IMPORTS(cases);
}

TEST(benchdnn_files_nest_and_tell_their_driver) {
    static const struct import_case cases[] = {
        {"--dt=f16 --match=keep.* --batch=matmul/outer\n--reset --matmul 2x5:5x3",
         "gemm m=1 n=1 k=1 ta=n tb=n types=f16 order=row name=keep\n" ROW_MAJOR "\n"},
        {"--matmul # not continued \\\n2x5:5x3", ROW_MAJOR "\n"},
        {"2x5:5x3", NULL, "--from benchdnn-matmul"},
        {"2x5:5x3", ROW_MAJOR "\n", NULL, {"benchdnn-matmul"}},
        {"--conv --dir=FWD_B mb1ic3oc8", NULL, "benchdnn's conv driver"},
        {"--reset\n--batch=absent", NULL, "input:2: --batch: there is no file \"absent\""},
        {"--batch=matmul/loop", NULL, "matmul/loop:1: --batch: ../input includes itself"},
        {"--dt=f32 2x5:5y3", NULL, "neither an option nor a problem"},
        {"--dt=f32 --match=a{9999}{9999} 2x5:5x3", NULL, "--match: the limits"},
        {"--a=,,,,,,,,, --b=,,,,,,,,, --c=,,,,,,,,, --d=,,,,,,,,, --e=,,,,,,,,, --f=,,,,,,,,, "
         "--dt=, 1x1:1x1",
         NULL, "limit"},
    };
    struct error error;
    assert_true(file_make_folders("matmul", &error));
    scratch_text("matmul/outer", "--batch=inner");
    scratch_text("matmul/inner", "1x1:1x1n\"keep\"\n2x2:2x2n\"drop\"\n");
    scratch_text("matmul/loop", "--batch=../input");
    CHECK_IMPORTS(cases);
    check_import("matmul/shapes", &(struct import_case){"2x5:5x3", ROW_MAJOR "\n"});
}

TEST(benchdnn_includes_have_limits) {
    for (int level = 0; level <= 40; level++) {
        char *text = xasprintf("--batch=%d --batch=%d", level + 1, level + 1);
        scratch_text(text_real(level).text, level < 40 ? text : "");
        free(text);
    }
    check_import("input", &(struct import_case){"--batch=0", NULL, "limit of 32 files"});
    check_import("input", &(struct import_case){"--batch=12", NULL, "limit of 10000 includes"});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tables_are_the_same_however_they_were_saved),
        cmocka_unit_test(a_convention_says_what_the_sizes_mean),
        cmocka_unit_test(columns_that_change_the_problem_are_read),
        cmocka_unit_test(reports_are_tables_too),
        cmocka_unit_test(only_sizes_are_taken_from_a_document),
        cmocka_unit_test(a_listing_keeps_its_counts_or_says_so),
        cmocka_unit_test(results_of_benchmarks_keep_their_types),
        cmocka_unit_test(command_lines_of_benchmarks_become_problems),
        cmocka_unit_test(tables_give_labels_defaults_and_layers),
        cmocka_unit_test(mistakes_in_tables_name_their_place),
        cmocka_unit_test(other_files_are_named_for_what_they_are),
        cmocka_unit_test(command_lines_become_problems),
        cmocka_unit_test(flags_combine_with_words_but_not_with_the_other_tool),
        cmocka_unit_test(benchdnn_matmul_keeps_layouts_and_post_ops),
        cmocka_unit_test(benchdnn_reduction_and_prelu_keep_layouts),
        cmocka_unit_test(benchdnn_files_nest_and_tell_their_driver),
        cmocka_unit_test(benchdnn_includes_have_limits),
    };
    scratch_enter();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
