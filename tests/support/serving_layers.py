"""Holds scaled fp8 and grouped products on a GPU to PyTorch's in f64, eagerly and in a CUDA graph
that is replayed with other routings.

    serving_layers.py pytorch | package RESULTS... | exported LIBRARY

The arguments say what computes them: PyTorch's own functions, the Python package, or a library
that tests/gpu/test_serving.py makes of an exported header.
"""

import ctypes
import itertools
import sys

import kernrank
import torch

M, K, GROUPS, BLOCK = 384, 512, 16, 128
FP8 = torch.float8_e4m3fn
HAS_GPU = torch.cuda.is_available()


def whole(*shape, dtype):
    """With these and scales that are powers of two, only the result is rounded."""
    return torch.randint(-2, 3, shape).to(dtype)


def powers_of_two(*shape):
    return 2.0 ** torch.randint(-3, 4, shape)


def draw_scales(scaling, tokens, *groups):
    """Those of x and of the weights."""
    if scaling == "tensor":
        return powers_of_two(1, 1), torch.full((1, 1), 1 / 16)
    if scaling == "row":
        return powers_of_two(tokens, 1), powers_of_two(M, 1)
    return powers_of_two(K // BLOCK, tokens).T, powers_of_two(*groups, M // BLOCK, K // BLOCK)


def widened(values, scales):
    if scales is None:
        return values.double()
    for axis in (-2, -1):
        scales = scales.repeat_interleave(values.shape[axis] // scales.shape[axis], axis)
    return values.double() * scales


def routings(tokens):
    """The ends for empty outer groups, for all in one group, and for single tokens."""
    inner = torch.randint(tokens + 1, (GROUPS - 3,)).sort().values.tolist()
    yield [0, *inner, tokens, tokens]
    yield [0] * 5 + [tokens] * (GROUPS - 5)
    yield [min(group + 1, tokens) for group in range(GROUPS - 1)] + [tokens]


class PyTorch:
    expert_types = (torch.bfloat16,)

    def linear(self, x, weight, bias, of_x, of_weight, scaling, accumulate):
        options = {"out_dtype": torch.bfloat16, "use_fast_accum": accumulate == "fast"}
        return torch._scaled_mm(x, weight.T, of_x, of_weight.T, bias, **options)

    def grouped(self, x, weight, ends, *_):
        return torch._grouped_mm(x, weight.transpose(-2, -1), offs=ends)


class Package:
    expert_types = (torch.bfloat16, torch.float16, FP8)

    def __init__(self, *paths):
        self.winners = kernrank.load(*paths)

    def linear(self, x, weight, bias, of_x, of_weight, scaling, accumulate):
        scales = {"x_scales": of_x, "weight_scales": of_weight}
        return self.winners.linear(x, weight, bias, **scales, accumulate=accumulate)

    def grouped(self, x, weight, ends, of_x, of_weight):
        return self.winners.grouped(x, weight, ends, x_scales=of_x, weight_scales=of_weight)


class Exported:
    expert_types = (torch.bfloat16, FP8)

    def __init__(self, path):
        self.library = ctypes.CDLL(path)
        assert not self.library.open_context()

    def call(self, function, flags, weight, x, *others):
        out = torch.empty(len(x), M, dtype=torch.bfloat16)
        addresses = [None if t is None else t.data_ptr() for t in (weight, x, out, *others)]
        addresses.append(torch.cuda.current_stream().cuda_stream)
        assert not function(*flags, M, len(x), K, *map(ctypes.c_void_p, addresses))
        return out

    def linear(self, x, weight, bias, of_x, of_weight, scaling, accumulate):
        flags = scaling == "block", accumulate == "fast"
        return self.call(self.library.linear, flags, weight, x, bias, of_weight, of_x)

    def grouped(self, x, weight, ends, of_x, of_weight):
        return self.call(self.library.grouped, [x.dtype == FP8], weight, x, ends, of_weight, of_x)


def outcomes(call, *arguments):
    """Two functions that give the call's result: one calls it, and one replays a graph of it.
    Neither may wait for the GPU."""
    for _ in range(3):  # under `apply`, the first calls race
        call(*arguments)
    if not HAS_GPU:
        return [lambda: call(*arguments)]
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        captured = call(*arguments)
    call(*arguments)  # a capture empties PyTorch's cache of memory

    def eager():
        torch.cuda._sleep(10**8)
        result = call(*arguments)
        assert not torch.cuda.current_stream().query(), "the call waited for the GPU"
        return result

    return [eager, lambda: graph.replay() or captured]


def check_linear(way, tokens, scaling, accumulate, has_bias):
    x, weight = whole(tokens, K, dtype=FP8), whole(M, K, dtype=FP8)
    bias = whole(M, dtype=torch.bfloat16) if has_bias else None
    of_x, of_weight = draw_scales(scaling, tokens)
    for outcome in outcomes(way.linear, x, weight, bias, of_x, of_weight, scaling, accumulate):
        of_x.copy_(powers_of_two(*of_x.shape))
        expected = widened(x, of_x) @ widened(weight, of_weight).T + (bias if has_bias else 0)
        torch.testing.assert_close(outcome(), expected.bfloat16())


def check_grouped(way, tokens, dtype):
    x, weight = whole(tokens, K, dtype=dtype), whole(GROUPS, M, K, dtype=dtype)
    of_x, of_weight = draw_scales("block", tokens, GROUPS) if dtype == FP8 else (None, None)
    ends = torch.full((GROUPS,), tokens, dtype=torch.int32)
    ways = outcomes(way.grouped, x, weight, ends, of_x, of_weight)
    for outcome, routing in itertools.product(ways, routings(tokens)):
        ends.copy_(torch.tensor(routing))
        parts = zip(widened(x, of_x).tensor_split(routing[:-1]), widened(weight, of_weight))
        expected = torch.cat([part @ expert.T for part, expert in parts])
        result_type = torch.bfloat16 if dtype == FP8 else dtype
        torch.testing.assert_close(outcome(), expected.to(result_type))


def main():
    torch.set_default_device("cuda" if HAS_GPU else "cpu")
    way = {"pytorch": PyTorch, "package": Package, "exported": Exported}[sys.argv[1]](*sys.argv[2:])
    for tokens in (16, 208):
        check_linear(way, tokens, "row", "full", False)
        check_linear(way, tokens, "row", "fast", True)
        check_linear(way, tokens, "block", "full", False)
        if isinstance(way, PyTorch):  # the others have such scales on the host
            check_linear(way, tokens, "tensor", "full", True)
    for tokens, dtype in itertools.product((8, 77, 300), way.expert_types):
        check_grouped(way, tokens, dtype)
    print("all right")


if __name__ == "__main__":
    main()
