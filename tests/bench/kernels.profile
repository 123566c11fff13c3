# The reductions and PReLUs of docs/performance.md. Names are those of its rows.

reduce name=sum-all-f32 func=sum dtype=f32 shape=268435456 axes=0
reduce name=sum-all-bf16 func=sum dtype=bf16 shape=268435456 axes=0
reduce name=sum-rows func=sum dtype=f32 shape=8192x8192 axes=1
reduce name=sum-cols func=sum dtype=f32 shape=8192x8192 axes=0
reduce name=norm2-rows func=norm2 dtype=bf16 shape=16384x4096 axes=1
reduce name=sum-short-rows func=sum dtype=f32 shape=4194304x16 axes=1
reduce name=sum-few-cols func=sum dtype=f32 shape=4194304x16 axes=0
reduce name=max-odd-rows func=max dtype=f16 shape=2097152x33 axes=1
reduce name=sum-long-rows func=sum dtype=f32 shape=64x4194304 axes=1
reduce name=sum-middle func=sum dtype=f32 shape=256x1024x256 axes=1
reduce name=avg-nchw func=mean dtype=f16 shape=256x64x56x56 axes=0+2+3
reduce name=avg-nhwc func=mean dtype=f16 shape=256x56x56x64 axes=0+1+2
reduce name=sum-4d-0 func=sum dtype=f32 shape=64x3x280x81 axes=0
reduce name=sum-4d-1 func=sum dtype=f32 shape=64x3x280x81 axes=1
reduce name=sum-4d-012 func=sum dtype=f32 shape=64x3x280x81 axes=0+1+2
reduce name=sum-4d-all func=sum dtype=f32 shape=64x3x280x81 axes=0+1+2+3
reduce name=amax-odd-cols func=amax dtype=f32 shape=4099x4099 axes=0
reduce name=sum-5d-13 func=sum dtype=f32 shape=32x64x32x64x16 axes=1+3
reduce name=norm1-rows-f64 func=norm1 dtype=f64 shape=8192x8192 axes=1

reduce name=argmax-vocab func=argmax dtype=bf16 shape=256x128256 axes=1
reduce name=argmax-vocab-1 func=argmax dtype=f32 shape=1x128256 axes=1
reduce name=argmax-small-f64 func=argmax dtype=f64 shape=72x53x97 axes=0+1+2
reduce name=argmax-classes func=argmax dtype=f32 shape=32x21x512x512 axes=1
reduce name=argmin-cols func=argmin dtype=f32 shape=8192x8192 axes=0
reduce name=argmax-all func=argmax dtype=f32 shape=268435456 axes=0

prelu name=prelu-fwd-nchw dir=fwd dtype=f32 shape=256x64x56x56 weights=1x64x1x1
prelu name=prelu-bwd-nchw dir=bwd dtype=f32 shape=256x64x56x56 weights=1x64x1x1
prelu name=prelu-fwd-nhwc dir=fwd dtype=f16 shape=256x64x56x56 weights=1x64x1x1 layout=nhwc
prelu name=prelu-bwd-nhwc dir=bwd dtype=f16 shape=256x64x56x56 weights=1x64x1x1 layout=nhwc
prelu name=prelu-fwd-7x7 dir=fwd dtype=bf16 shape=256x512x7x7 weights=1x512x1x1
prelu name=prelu-bwd-7x7 dir=bwd dtype=bf16 shape=256x512x7x7 weights=1x512x1x1
prelu name=prelu-fwd-scalar dir=fwd dtype=f32 shape=8192x4096 weights=1x1
prelu name=prelu-bwd-scalar dir=bwd dtype=f32 shape=8192x4096 weights=1x1
