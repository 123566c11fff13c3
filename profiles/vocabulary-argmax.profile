# Greedy sampling: the likeliest token of each sequence in a batch. With few sequences a row must be
# split over many blocks to use the GPU; GPT-2's odd vocabulary leaves its rows unaligned.
reduce func=argmax shape=1,16,256x50257 axes=1 dtype=f32 name=gpt2
reduce func=argmax shape=1,16,256x32000 axes=1 dtype=f16 name=mixtral
reduce func=argmax shape=1,16,256x128256 axes=1 dtype=bf16 name=llama-3
reduce func=argmax shape=1,16,256x152064 axes=1 dtype=bf16 name=qwen-2.5
