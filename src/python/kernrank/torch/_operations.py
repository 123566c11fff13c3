"""The functions of PyTorch that winners can replace. To add one, write the function that reads its
arguments and the one that describes it, and list them in OPERATIONS."""

from __future__ import annotations

import functools
import math
from typing import Any, Sequence

import torch

from .. import _problems
from .._layout import Layout, dense, type_name
from . import _last_axis, _products
from ._computation import ABSENT, FLOATS, Computation, Gradient, Operation, Tensors

ORDERED = FLOATS | {torch.int8, torch.int32}


def read_reduction(
    input: Any, dim: Any = ABSENT, keepdim: Any = ABSENT, *, dtype: Any = ABSENT
) -> tuple[Tensors, Any]:
    """The types are among the options, since True and 1.0 would pass for 1 in a key."""
    if type(dim) is not int and isinstance(dim, (tuple, list)):
        dim = tuple(dim)
        if any(type(at) is not int for at in dim):
            raise TypeError
    return (input,), (dim, type(dim), keepdim, type(keepdim), dtype)


def reduced_axes(func: str, rank: int, dim: Any, keepdim: Any) -> tuple[int, ...]:
    """Raises ValueError for what PyTorch's signature of the function does not take."""
    adds, indexes = func in ("sum", "mean"), func.startswith("arg")
    kinds = (int, type(None)) if indexes else (int, tuple, type(None)) if adds else (int, tuple)
    if dim is not ABSENT and type(dim) not in kinds:
        raise ValueError
    if keepdim is not ABSENT and (type(keepdim) is not bool or (adds and dim is ABSENT)):
        raise ValueError
    return _problems.reduced_axes(rank, None if dim in (ABSENT, ()) else dim)


def result_type(func: str, own: str, dtype: Any, autocast: bool) -> str | None:
    """None where PyTorch would first round the input."""
    if func not in ("sum", "mean"):
        return None if dtype is not ABSENT else own if func == "max" else "i64"
    widened = "f32" if own in ("f16", "bf16") else own
    if dtype is ABSENT or dtype is None:
        wanted = widened if autocast and func == "sum" else own
    else:
        wanted = type_name(dtype) if isinstance(dtype, torch.dtype) else ""
    return wanted if wanted in (own, widened) else None


def reduction_gradient(func: str, shape: Sequence[int], axes: Sequence[int]) -> Gradient | None:
    kept, terms = _problems.reduced_shape(shape, axes, True), math.prod(shape[at] for at in axes)

    def among_ties(grad: torch.Tensor, x: torch.Tensor, result: torch.Tensor) -> Tensors:
        ties = result.reshape(kept) == x
        return (grad.reshape(kept) / ties.sum(axes, keepdim=True) * ties,)

    return {
        "sum": Gradient(lambda grad: (grad.reshape(kept).expand(shape),)),
        "mean": Gradient(lambda grad: (grad.reshape(kept).expand(shape) / terms,)),
        "max": Gradient(among_ties, saves_inputs=True, saves_result=True),
    }.get(func)


def describe_reduction(
    func: str, layouts: Sequence[Layout], options: Any, autocast: bool
) -> Computation | None:
    (src,), (dim, _, keepdim, _, dtype) = layouts, options
    axes = reduced_axes(func, len(src.shape), dim, keepdim)
    out, indexes = result_type(func, src.type, dtype, autocast), func.startswith("arg")
    problem = _problems.canonical_reduction(src, axes, indexes)
    if not out or not problem or all(src.shape[at] == 1 for at in axes):
        return None
    fields = f"func={func}" if indexes else f"func={func} out={out}"
    result = dense(out, _problems.reduced_shape(src.shape, axes, keepdim is True))
    return Computation(problem, fields, (result,), reduction_gradient(func, src.shape, axes))


def read_prelu(input: Any, weight: Any) -> tuple[Tensors, Any]:
    return (input, weight), None


def describe_prelu(layouts: Sequence[Layout], _: Any, autocast: bool) -> Computation | None:
    src, weights = layouts
    if autocast or len(weights.shape) > 1 or weights.type != src.type:
        return None
    slopes = _problems.slopes_of(src, weights)
    problem = _problems.canonical_prelu(src, slopes)
    # Otherwise PyTorch has rules of its own for the strides of the result's axes of size 1.
    plain = src == dense(src.type, src.shape) or 1 not in src.shape[1:]
    if not problem or not plain or (len(src.shape) == 1 and slopes.shape != (1,)):
        return None

    def gradients(grad: torch.Tensor, x: torch.Tensor, weight: torch.Tensor) -> Tensors:
        backward = torch.ops.aten._prelu_kernel_backward
        of_x, of_slopes = backward(grad, x, weight.reshape(slopes.shape))
        return of_x, of_slopes.sum_to_size(slopes.shape).reshape(weights.shape)

    return Computation(problem, "dir=fwd", (src,), Gradient(gradients, saves_inputs=True))


def reduction(func: str, types: frozenset[torch.dtype]) -> Operation:
    describe = functools.partial(describe_reduction, func)
    return Operation(f"reduce func={func}", types, read_reduction, describe)


# By PyTorch's name, in torch, torch.Tensor and torch.nn.functional.
OPERATIONS = {
    "sum": reduction("sum", FLOATS),  # PyTorch adds integers in 64 bits
    "mean": reduction("mean", FLOATS),
    "amax": reduction("max", ORDERED),  # kernrank's amax is of magnitudes
    "argmax": reduction("argmax", ORDERED),
    "argmin": reduction("argmin", ORDERED),
    "prelu": Operation("prelu dir=fwd", FLOATS - {torch.float64}, read_prelu, describe_prelu),
    "softmax": _last_axis.softmax(log=False),
    "log_softmax": _last_axis.softmax(log=True),
    "rms_norm": _last_axis.RMS_NORM,
    "layer_norm": _last_axis.LAYER_NORM,
    "topk": _last_axis.TOPK,
    "_grouped_mm": _products.GROUPED,
    "_scaled_mm": _products.SCALED,
}
