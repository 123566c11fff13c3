"""PyTorch's softmax, norms and topk, where they work along the last axis of a dense tensor."""

from __future__ import annotations

import functools
from typing import Any, Sequence

import torch

from .. import _problems
from .._layout import Layout, dense, type_name
from ._computation import FLOATS, PYTORCHS_OWN, Computation, Gradient, Operation, Tensors

TYPES = FLOATS - {torch.float64}


def is_last(dim: int, src: Layout) -> bool:
    return dim in (-1, len(src.shape) - 1)


def is_widened(src: Layout, autocast: bool) -> bool:
    return autocast and src.type != "f32"


def read_softmax(input: Any, dim: Any, dtype: Any = None) -> tuple[Tensors, Any]:
    if type(dim) is not int or not (dtype is None or isinstance(dtype, torch.dtype)):
        raise TypeError
    return (input,), (dim, dtype)


def describe_softmax(
    log: bool, layouts: Sequence[Layout], options: Any, autocast: bool
) -> Computation | None:
    (src,), (dim, dtype) = layouts, options
    converts = is_widened(src, autocast) if dtype is None else type_name(dtype) != src.type
    if converts or not is_last(dim, src):
        return None
    backward = torch._log_softmax_backward_data if log else torch._softmax_backward_data
    gradient = Gradient(lambda grad, y: (backward(grad, y, -1, y.dtype),), saves_result=True)
    problem, result = _problems.by_rows("softmax", src), dense(src.type, src.shape)
    return Computation(problem, "log=yes" if log else "log=no", (result,), gradient)


def softmax(log: bool) -> Operation:
    words = f"softmax dir=fwd log={'yes' if log else 'no'}"
    return Operation(words, TYPES, read_softmax, functools.partial(describe_softmax, log))


def norm_options(shape: Any, eps: Any, *tensors: Any) -> tuple[Tensors, Any]:
    if (
        not isinstance(shape, (tuple, list))
        or any(type(size) is not int for size in shape)
        or type(eps) is not float
        or not all(isinstance(tensor, torch.Tensor) for tensor in tensors)
    ):
        raise TypeError
    return tensors, (tuple(shape), eps)


def read_rms_norm(
    input: Any, normalized_shape: Any, weight: Any, eps: Any = None
) -> tuple[Tensors, Any]:
    """For 16 bits, the eps that None stands for differs between PyTorch's versions."""
    if eps is None and input.dtype == torch.float32:
        eps = torch.finfo(torch.float32).eps
    return norm_options(normalized_shape, eps, input, weight)


def read_layer_norm(
    input: Any,
    normalized_shape: Any,
    weight: Any,
    bias: Any,
    eps: Any = 1e-5,
    cudnn_enable: Any = True,
) -> tuple[Tensors, Any]:
    if type(cudnn_enable) is not bool:
        raise TypeError
    return norm_options(normalized_shape, eps, bias, input, weight)


def describe_norm(
    func: str, layouts: Sequence[Layout], options: Any, autocast: bool
) -> Computation | None:
    (*bias, src, weights), (shape, eps) = layouts, options
    row = dense(src.type, shape)
    if (
        is_widened(src, autocast)
        or src != dense(src.type, src.shape)  # the result's strides can follow the source's
        or src.shape[len(src.shape) - len(shape) :] != shape
        or any(vector != row for vector in (weights, *bias))
    ):
        return None
    problem = _problems.by_rows("norm", src, len(shape))
    # PyTorch's backward pass wants the means that its own forward pass saves.
    return Computation(problem, f"func={func} eps={eps!r}", (src,), PYTORCHS_OWN)


def read_topk(
    input: Any, k: Any, dim: Any = -1, largest: Any = True, sorted: Any = True
) -> tuple[Tensors, Any]:
    """A sorted result also serves a call that does not ask for one."""
    if (type(k), type(dim), type(sorted)) != (int, int, bool) or largest is not True:
        raise TypeError
    return (input,), (k, dim)


def describe_topk(layouts: Sequence[Layout], options: Any, _: bool) -> Computation | None:
    (src,), (k, dim) = layouts, options
    if not is_last(dim, src):
        return None
    problem, shape = _problems.by_rows("topk", src), (*src.shape[:-1], k)
    results = (dense(src.type, shape), dense("i64", shape))
    return Computation(problem, f"k={k}", results, PYTORCHS_OWN, torch.return_types.topk)


RMS_NORM, LAYER_NORM = (
    Operation(f"norm dir=fwd func={func}", TYPES, read, functools.partial(describe_norm, func))
    for func, read in (("rms", read_rms_norm), ("layer", read_layer_norm))
)
TOPK = Operation("topk", TYPES, read_topk, describe_topk)
