# PReLU as networks use it, forward and backward. Backward writes the input's gradient and sums
# that of the slopes, so the layout decides how hard the sum is.

# The four stages of a ResNet on 224x224 images, with a slope for each channel.
prelu dir=fwd,bwd shape=128x64x56x56 layout=nchw,nhwc dtype=f16 name=stage-1
prelu dir=fwd,bwd shape=128x128x28x28 layout=nchw,nhwc dtype=f16 name=stage-2
prelu dir=fwd,bwd shape=128x256x14x14 layout=nchw,nhwc dtype=f16 name=stage-3
prelu dir=fwd,bwd shape=128x512x7x7 layout=nchw,nhwc dtype=f16 name=stage-4
# One slope for a whole layer, which is PyTorch's default.
prelu dir=fwd,bwd shape=4096x4096 weights=1 dtype=f32 name=one-slope
# Quantised inference, with channels in blocks.
prelu dir=infer shape=32x64x112x112 layout=nchw16c dtype=i8 name=quantised
