# A quick tour of every operation, small enough for a CPU. On a GPU these are the sizes at which
# the choice of kernel matters most: skinny, ragged or too short to fill the device.

# One token, then four, through a projection: bound by reading the weights.
gemm m=768 n=1,4 k=768 ta=t types=bf16 name=decode
# Odd sizes rule out the libraries' aligned kernels; the neighbour below shows what that costs.
gemm m=129 n=64 k=255 types=f16 name=ragged
gemm m=128 n=64 k=256 types=f16 name=aligned
# A small result with a long sum, where split-K pays.
gemm m=16 n=16 k=8192 ta=t types=f32 name=long-sum
# A mixture of experts: each group of tokens has its own weights, and the groups are uneven.
grouped m=128 n=32 k=256 groups=8 sizes=zipf types=bf16 name=experts

# The same bytes summed along rows and along columns.
reduce func=sum shape=1024x1024 axes=1,0 dtype=f32 name=sum
# Greedy sampling: a few very long rows.
reduce func=argmax shape=8x50257 axes=1 dtype=f32 name=next-token
# Batch-norm statistics: the kept axis lies between the reduced ones.
reduce func=mean shape=16x64x28x28 axes=0+2+3 dtype=f16 name=channel-mean

# A slope for each channel; backward also sums the slopes' gradient.
prelu dir=fwd,bwd shape=4x64x28x28 weights=1x64x1x1 dtype=f32 name=activation

# Along the rows of a transformer: attention's weights, a norm, and a router's choice of experts.
softmax shape=12x64x197 dtype=f16 name=attention
norm func=rms shape=64x2048 dtype=bf16 name=norm
topk shape=512x128 k=8 dtype=f32 name=router
