# The layers whose range tables ranges.py measures. It replaces n, the number of tokens.
gemm m=1024 n=1 k=4096 ta=t types=bf16 name=llama8b-kv
gemm m=2048 n=1 k=8192 ta=t types=bf16 name=llama1b-down
gemm m=3584 n=1 k=3584 ta=t types=bf16 name=qwen7b-out
gemm m=256 n=1 k=7168 ta=t types=bf16 name=deepseek-router
