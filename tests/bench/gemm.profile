# The GEMMs of docs/performance.md.

# Projections of a language model, from one token to a long prompt.
gemm m=4096 n=1 k=4096 ta=t types=bf16
gemm m=4096 n=16 k=4096 ta=t types=bf16
gemm m=6144 n=32 k=4096 ta=t types=bf16
gemm m=28672 n=64 k=4096 ta=t types=bf16
gemm m=4096 n=128 k=14336 ta=t types=bf16
gemm m=6144 n=200 k=4096 ta=t types=bf16
gemm m=4096 n=577 k=14336 ta=t types=bf16
gemm m=3584 n=1000 k=18944 ta=t types=bf16
gemm m=4096 n=4096 k=4096 ta=t types=bf16

# GPT-2's logits: the vocabulary is odd.
gemm m=50257 n=1024 k=768 ta=t types=bf16

# Training and speech, most of them from DeepBench.
gemm m=768 n=768 k=8192 tb=t types=f16
gemm m=3072 n=384 k=1024 ta=t types=f16
gemm m=1024 n=3000 k=2816 types=f16
gemm m=35 n=8457 k=2560 types=f16
gemm m=1760 n=128 k=1760 types=f32
gemm m=2560 n=64 k=2560 ta=t types=f32
gemm m=512 n=8 k=500000 types=f32
gemm m=5124 n=700 k=2048 types=f32
gemm m=7680 n=32 k=2560 types=tf32
gemm m=2048 n=1500 k=2048 ta=t types=tf32
