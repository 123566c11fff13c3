# Layers as a server runs them: in fp8 with scales, and the experts of mixtures. n counts tokens.
gemm m=4096 n=16 k=4096 ta=t types=e4m3 scaling=row name=row-decode
gemm m=6144 n=128 k=4096 ta=t types=e4m3 scaling=row name=row-batch
gemm m=4096 n=4096 k=14336 ta=t types=e4m3 scaling=row name=row-prefill
gemm m=2048 n=64 k=7168 ta=t types=e4m3 scaling=block name=block-decode
gemm m=7168 n=128 k=2048 ta=t types=e4m3 scaling=block name=block-batch
gemm m=4096 n=4096 k=7168 ta=t types=e4m3 scaling=block name=block-prefill
grouped m=1536 n=256 k=2048 groups=128 sizes=even name=small-experts-decode
grouped m=2048 n=4096 k=768 groups=128 sizes=zipf name=small-experts-batch
grouped m=1536 n=32768 k=2048 groups=128 sizes=zipf name=small-experts-prefill
grouped m=4096 n=64 k=14336 groups=8 sizes=even name=large-experts-decode
grouped m=4096 n=4096 k=7168 groups=8 sizes=zipf name=large-experts-prefill
