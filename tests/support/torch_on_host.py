"""Lets kernrank.torch take tensors on the CPU, for tests without a GPU. Import it first.

Plans are the library's, and each has a winner: the plain meaning of its problem, in PyTorch's own
operators, on the memory that the plan's operands describe.
"""

import contextlib
import ctypes
import operator
import sys
import types

import torch
from kernrank import _library
from kernrank._layout import LONG_NAMES

aten = torch.ops.aten
Run = ctypes.CFUNCTYPE(ctypes.c_int, *[ctypes.c_void_p] * 3)
cuda = sys.modules["kernrank.torch._cuda"] = types.ModuleType("_cuda")
# Those that a settled call uses are written in C, as the real ones are.
cuda.is_on_gpu = operator.attrgetter("is_cpu")
cuda.device_of = lambda _: 0
cuda.current_stream = cuda.current_device = int
cuda.capturing = []  # a test puts something in it to pretend a capture
cuda.is_capturing_on_current_device = cuda.capturing.__len__
cuda.on_device = contextlib.nullcontext
cuda.is_capturing = lambda device: bool(cuda.capturing)
cuda.empty_on_current_device = torch._C._dynamo.guards._empty_strided_cpu


def tensor_at(address, operand):
    memory = (ctypes.c_char * operand.bytes).from_address(address)
    flat = torch.frombuffer(memory, dtype=getattr(torch, LONG_NAMES[operand.type]))
    return flat.as_strided(operand.shape, operand.strides)


def reduce(fields, src):
    func, axes = fields["func"], [int(axis) for axis in fields["axes"].split("+")]
    terms = src.movedim(axes, list(range(-len(axes), 0))).flatten(-len(axes)).double()
    return [getattr(aten, "amax" if func == "max" else func)(terms, -1)]


def norm(fields, src, weights, bias=0):
    x = src.double()
    x = x - aten.mean(x, -1, True) * (fields["func"] == "layer")
    variance = aten.mean(x * x, -1, True) + float(fields.get("eps", 1e-5))
    return [x * variance.rsqrt() * weights + bias]


def topk(fields, src):
    return [part[:, : int(fields["k"])] for part in src.sort(stable=True, descending=True)]


def grouped(_, a, b, ends):
    group_of = (torch.arange(len(b))[:, None] >= ends[:-1]).count_nonzero(1)
    return [torch.einsum("nmk,nk->nm", a.double()[group_of], b.double())]


def scaled(_, a, a_scales, b, b_scales, bias=0):
    return [a.double() @ b.double() * a_scales[:, None] * b_scales + bias]


MEANINGS = {
    "grouped": grouped,
    "gemm": scaled,
    "reduce": reduce,
    "prelu": lambda _, src, weights: [torch.where(src > 0, src, src * weights)],
    "softmax": lambda fields, src: [
        (aten.log_softmax if fields["log"] == "yes" else aten.softmax)(src.double(), -1)
    ],
    "norm": norm,
    "topk": topk,
}


class HostPlan(_library.PlanHandle):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.winner = self.graph_winner = _library.Winner("host:plain", 1, 1, 1, False)
        self.operands = tuple(operand._replace(alignment=64) for operand in self.operands)
        self.run, self.rehearse = Run(self.compute), Run(self.compute)

    def compute(self, plan, packed, stream):
        addresses = (ctypes.c_void_p * len(self.operands)).from_address(packed)
        if any(address % 64 for address in addresses):
            return _library.MISS
        tensors = dict(zip(self.operands, map(tensor_at, addresses, self.operands)))
        inputs = {o.name: tensors.pop(o) for o in self.operands if o.role == "input"}
        operation, *words = self.problem.split()
        results = MEANINGS[operation](dict(word.split("=") for word in words), **inputs)
        for output, result in zip(tensors.values(), results, strict=True):
            output.copy_(result.reshape(output.shape))
        return 0


_library.PlanHandle = HostPlan
