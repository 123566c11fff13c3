# Softmax, norms and top-k at the sizes of language and vision models.
softmax shape=16384x2048 dtype=bf16 name=softmax-attention
softmax shape=64x128256 dtype=f32 name=softmax-vocabulary
softmax shape=4096x50257 dtype=bf16 log=yes name=logsoftmax-gpt2
softmax shape=151296x197 dtype=f16 name=softmax-vit
softmax shape=1x151936 dtype=f32 name=softmax-one-row
norm func=rms dir=fwd shape=16384x4096 dtype=bf16 name=rms-prefill
norm func=rms dir=fwd shape=16x7168 dtype=bf16 name=rms-decode
norm func=rms dir=fwd shape=262144x128 dtype=bf16 name=rms-heads
norm func=rms dir=bwd shape=16384x4096 dtype=bf16 name=rms-backward
norm func=layer dir=fwd shape=8192x768 dtype=bf16 name=layer-gpt2
norm func=layer dir=bwd shape=8192x768 dtype=bf16 name=layer-backward
topk shape=64x128256 k=50 dtype=f32 name=topk-sampling
topk shape=1x151936 k=20 dtype=bf16 name=topk-one-row
topk shape=16384x256 k=8 dtype=f32 name=topk-router
