# One training step of GPT-2 small (12 layers, width 768, 12 heads) on 4 sequences of 256 tokens, in
# bf16, with unfused attention and weights stored as in_features x out_features. Counts are calls
# in the step. The vocabulary of 50257 is odd, which rules out the libraries' aligned kernels.

# Forward
gemm m=2304 n=1024 k=768 types=bf16 epilogue=bias name=qkv count=12
gemm m=768 n=1024 k=768 types=bf16 epilogue=bias name=attention-out count=12
gemm m=3072 n=1024 k=768 types=bf16 epilogue=bias name=mlp-up count=12
gemm m=768 n=1024 k=3072 types=bf16 epilogue=bias name=mlp-down count=12
gemm m=50257 n=1024 k=768 ta=t types=bf16 name=vocabulary

# Gradients of the inputs
gemm m=768 n=1024 k=2304 ta=t types=bf16 name=qkv-dx count=12
gemm m=768 n=1024 k=768 ta=t types=bf16 name=attention-out-dx count=12
gemm m=768 n=1024 k=3072 ta=t types=bf16 name=mlp-up-dx count=12
gemm m=3072 n=1024 k=768 ta=t types=bf16 name=mlp-down-dx count=12
gemm m=768 n=1024 k=50257 types=bf16 name=vocabulary-dx

# Gradients of the weights
gemm m=2304 n=768 k=1024 tb=t types=bf16 name=qkv-dw count=12
gemm m=768 n=768 k=1024 tb=t types=bf16 name=attention-out-dw count=12
gemm m=3072 n=768 k=1024 tb=t types=bf16 name=mlp-up-dw count=12
gemm m=768 n=3072 k=1024 tb=t types=bf16 name=mlp-down-dw count=12
gemm m=768 n=50257 k=1024 tb=t types=bf16 name=vocabulary-dw

# Attention, a product for each sequence and head. The first two also serve the backward pass.
gemm m=256 n=256 k=64 ta=t types=bf16 batch=48 name=scores count=24
gemm m=64 n=256 k=256 types=bf16 batch=48 name=context count=24
gemm m=64 n=256 k=256 tb=t types=bf16 batch=48 name=values-gradient count=12
gemm m=256 n=64 k=256 tb=t types=bf16 batch=48 name=keys-gradient count=12
