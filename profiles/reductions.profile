# The classic shapes of a reduction. All are bound by memory, yet each wants another kernel.

# Everything into one number: a loss, a gradient norm, a scale for fp8.
reduce func=sum,norm2,amax shape=67108864 dtype=f32 name=whole
# A square matrix along its rows, then down its columns as for a bias gradient.
reduce func=sum shape=8192x8192 axes=1,0 dtype=f32 name=square
# RMS norm of 8192 tokens.
reduce func=norm2 shape=8192x4096 axes=1 dtype=bf16 name=token-norm
# Rows too short for a warp, of an aligned and an odd length.
reduce func=max shape=2097152x8,27 axes=1 dtype=f16 name=short-rows
# Too few outputs to fill the GPU.
reduce func=sum shape=16x2097152 axes=1 dtype=f32 name=few-rows
reduce func=sum shape=2097152x16 axes=0 dtype=f32 name=few-columns
# Batch-norm means of ResNet-50's first stage, channels first and last.
reduce func=mean shape=128x256x56x56 axes=0+2+3 dtype=f16 name=batch-norm-nchw
reduce func=mean shape=128x56x56x256 axes=0+1+2 dtype=f16 name=batch-norm-nhwc
# Its global average pool.
reduce func=mean shape=128x2048x7x7 axes=2+3 dtype=f16 name=average-pool
# Odd sizes, with the place of each extreme.
reduce func=min shape=64x3x280x81 axes=0,0+2,1+3 dtype=f32 indices=yes name=odd-4d
