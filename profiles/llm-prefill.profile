# Llama 3 8B reading a prompt, in bf16: n is the number of tokens. Prompts are rarely a multiple of
# a tile, so some lengths here leave the GPU's last wave part empty.
# A linear layer is m=out_features, k=in_features, ta=t. Counts are calls in one pass of 32 layers.
gemm m=6144 n=200,577,2048,8192 k=4096 ta=t types=bf16 name=qkv count=32
gemm m=4096 n=200,577,2048,8192 k=4096 ta=t types=bf16 name=attention-out count=32
gemm m=28672 n=200,577,2048,8192 k=4096 ta=t types=bf16 name=gate-up count=32
gemm m=4096 n=200,577,2048,8192 k=14336 ta=t types=bf16 name=down count=32
