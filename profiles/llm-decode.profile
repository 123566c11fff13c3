# Llama 3 8B generating tokens, in bf16: n is the number of sequences in the batch. Each call reads
# a whole weight matrix for very little arithmetic, so the best kernel is the one that streams it.
# A linear layer is m=out_features, k=in_features, ta=t. Counts are calls in one step of 32 layers.
gemm m=6144 n=1,8,32,128 k=4096 ta=t types=bf16 name=qkv count=32
gemm m=4096 n=1,8,32,128 k=4096 ta=t types=bf16 name=attention-out count=32
gemm m=28672 n=1,8,32,128 k=4096 ta=t types=bf16 name=gate-up count=32
gemm m=4096 n=1,8,32,128 k=14336 ta=t types=bf16 name=down count=32
gemm m=128256 n=1,8,32,128 k=4096 ta=t types=bf16 name=vocabulary
