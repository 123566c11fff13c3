# What quantising a layer would buy, and the experts of a mixture. n is the number of tokens.

# Two layers of Llama 3 8B, each in bf16 and in fp8 with scales for the tensor, rows and blocks.
gemm m=6144 n=16,4096 k=4096 ta=t types=bf16,e4m3 scaling=tensor,row,block name=qkv
gemm m=4096 n=16,4096 k=14336 ta=t types=bf16,e4m3 scaling=tensor,row,block name=down
# And what a less precise sum would buy on top of that.
gemm m=4096 n=4096 k=14336 ta=t types=e4m3 scaling=row accumulate=fast name=down-fast

# Qwen3 30B-A3B sends each token to 8 of 128 experts, so these are batches of 16 and 2048 tokens.
grouped m=1536 n=128,16384 k=2048 groups=128 sizes=zipf types=bf16,e4m3 name=experts-gate-up
grouped m=2048 n=128,16384 k=768 groups=128 sizes=zipf types=bf16,e4m3 name=experts-down
