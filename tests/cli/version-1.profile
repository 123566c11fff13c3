# Every form of line that a profile of version 1 may have. This file never changes.
# The comment after a line has words of each problem that it stands for, between semicolons.

kernel kernels/mine.cu
kernel "a folder/other one.cu"
gemm m=1 n=2 k=3 # m=1 n=2 k=3 ta=n tb=n types=f32 order=col lda=1 ldb=3 ldc=1 batch=1 align=256 alpha=1 beta=0 math=default epilogue=none
	GEMM  K=4 N=2 M=1 TA=T Types=Half # m=1 n=2 k=4 ta=t types=f16
gemm m=2,4..5,8..16:8,32..64:x2 n=1 k=1 # m=2; m=4; m=5; m=8; m=16; m=32; m=64
gemm m=3 n=1,2 k=1 types=0,c64 # n=1 types=f16-acc16; n=1 types=c64; n=2 types=f16-acc16; n=2 types=c64
gemm m=6 n=1 k=1 name="a \"b\" #c" count=7 # m=6 count=7
gemm m=8 n=4 k=2 ta=c tb=t types=c32 order=row lda=9 ldb=3 ldc=5 batch=2 stride_a=0 stride_b=20 stride_c=50 align=16 alpha=-0.5 beta=1e1 math=pedantic # ta=c tb=t order=row lda=9 ldb=3 ldc=5 batch=2 stride_a=0 stride_b=20 stride_c=50 align=16 alpha=-0.5 beta=10 math=pedantic
gemm m=16 n=16 k=16 ta=t types=e4m3 scale_a=2 scale_b=0.25 math=strict epilogue=bias+prelu mask=m+n # types=e4m3 scale_a=2 scale_b=0.25 math=strict epilogue=bias+prelu mask=m+n
reduce shape=5x6 # func=sum axes=0+1 dtype=f32 acc=f32 out=f32 order=row strides=6x1 nan=propagate indices=no
reduce func=argmax shape=8,16x32 axes=all dtype=fp64 order=col nan=skip # shape=8x32 itype=i64 order=col nan=skip; shape=16x32 dtype=f64
reduce func=mean shape=2x3x4 axes=0+2,1 dtype=s8 # axes=0+2 dtype=i8 acc=f32 out=f32; axes=1
reduce func=norm2 shape=2..4:x2x3 axes=1 dtype=bfloat16 acc=f64 out=f16 alpha=2 beta=3 # shape=2x3 acc=f64 out=f16 alpha=2 beta=3; shape=4x3 dtype=bf16
reduce func=amax shape=4x6 strides=8x1 axes=1 indices=yes itype=i64 # func=amax strides=8x1 indices=yes itype=i64
prelu shape=2x8x4 # dir=fwd weights=1x8x1 layout=nchw dtype=f32 wtype=f32
prelu dir=infer,bwd shape=2x8x4x4 weights=1 layout=nchw8c dtype=f16 wtype=f32 # dir=infer weights=1x1x1x1 layout=nchw8c wtype=f32; dir=bwd
