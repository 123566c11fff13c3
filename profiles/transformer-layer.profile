# One layer of Llama 3 8B in bf16, reading a prompt of 2048 tokens, with attention as two batched
# products and a softmax. The last lines turn one token's result into the next token.
# A linear layer is m=out_features, k=in_features, ta=t, and n counts the tokens.

# Each norm also adds the result of the block before it to the residual stream.
norm func=rms shape=2048x4096 dtype=bf16 residual=yes name=norm count=2
gemm m=6144 n=2048 k=4096 ta=t types=bf16 name=qkv
gemm m=2048 n=2048 k=128 ta=t batch=32 types=bf16 name=scores
softmax shape=32x2048x2048 dtype=bf16 name=attention
gemm m=128 n=2048 k=2048 batch=32 types=bf16 name=values
gemm m=4096 n=2048 k=4096 ta=t types=bf16 name=attention-out
gemm m=28672 n=2048 k=4096 ta=t types=bf16 name=gate-up
gemm m=4096 n=2048 k=14336 ta=t types=bf16 name=down

norm func=rms shape=1x4096 dtype=bf16 residual=yes name=last-norm
gemm m=128256 n=1 k=4096 ta=t types=bf16-f32 name=vocabulary
topk shape=1x128256 k=50 dtype=f32 name=candidates
softmax shape=1x50 dtype=f32 name=probabilities
