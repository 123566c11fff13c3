"""What PyTorch computes for a case of softmax, norm or topk; peers.py times it."""

from __future__ import annotations

import functools
from typing import Callable, NamedTuple, Sequence

import torch
from cases import Case
from torch import Tensor

OPERATIONS = ("softmax", "norm", "topk")
Formula = Callable[..., Sequence[Tensor]]
aten = torch.ops.aten


class Work(NamedTuple):
    inputs: list[Tensor]
    formula: Formula  # gives the expected results too, from inputs in f64
    eager: Formula | None = None  # where PyTorch has a kernel that the formula does not call


def softmax(case: Case, x: Tensor) -> Work:
    function, backward = torch.softmax, aten._softmax_backward_data
    if case["log"] == "yes":
        function, backward = torch.log_softmax, aten._log_softmax_backward_data
    if case["dir"] == "fwd":
        return Work([x], lambda x: [function(x, -1)])
    inputs = [torch.randn_like(x), function(x, -1)]
    return Work(inputs, lambda grad, y: [backward(grad, y, -1, y.dtype)])


def rms_gradients(grad: Tensor, x: Tensor, weight: Tensor, rstd: Tensor) -> list[Tensor]:
    normal, weighted = x * rstd, grad.to(rstd.dtype) * weight
    of_x = rstd * (weighted - normal * torch.mean(weighted * normal, -1, keepdim=True))
    return [of_x.to(x.dtype), (grad * normal).sum_to_size(weight.shape).to(weight.dtype)]


def norm(case: Case, x: Tensor) -> Work:
    """PyTorch's backward pass is given the rows' statistics, which kernrank's works out again."""
    row, eps = x.shape[-1:], float(case.fields.get("eps", 1e-5))
    grad, weight, bias = (x.new_empty(shape).normal_() for shape in (x.shape, row, row))
    if case["dir"] == "fwd":
        if case["func"] == "rms":
            return Work([x, weight], lambda x, w: [torch.rms_norm(x, row, w, eps)])
        return Work([x, weight, bias], lambda x, w, b: [torch.layer_norm(x, row, w, b, eps)])
    mean = x.float().mean(-1, keepdim=True) * (case["func"] == "layer")
    rstd = torch.rsqrt((x - mean).square().mean(-1, keepdim=True) + eps)
    if case["func"] == "layer":
        backward = functools.partial(aten.native_layer_norm_backward, output_mask=[True] * 3)
        inputs = [grad, x, mean, rstd, weight, bias]
        return Work(inputs, lambda grad, x, *rest: backward(grad, x, row, *rest))
    return Work(
        [grad, x, weight, rstd],
        rms_gradients,
        lambda grad, x, w, rstd: aten._fused_rms_norm_backward(grad, x, row, rstd, w, [True] * 2),
    )


def topk(case: Case, x: Tensor) -> Work:
    """Only the values are checked, since PyTorch breaks ties as it likes."""
    k = int(case["k"])
    return Work([x], lambda x: [torch.topk(x, k).values])


def work_of(case: Case, x: Tensor) -> Work:
    """`x` has the case's shape and type."""
    return {"softmax": softmax, "norm": norm, "topk": topk}[case.operation](case, x.normal_())
