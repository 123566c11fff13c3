"""PyTorch's matrix products that need not go through cuBLAS: those of a mixture of experts, and
those of fp8 with a scale for each row."""

from __future__ import annotations

from typing import Any, Sequence

import torch

from .. import _problems
from .._layout import Layout, dense, type_name
from ._computation import PYTORCHS_OWN, Computation, Operation, Tensors

HALVES = frozenset({torch.bfloat16, torch.float16})
# The routing is on the GPU, and reading it would make the program wait. Real ones are uneven.
RECORDED_ROUTING = "zipf"


def all_tensors(*given: Any) -> Tensors:
    if not all(isinstance(tensor, torch.Tensor) for tensor in given):
        raise TypeError
    return given


def read_grouped(
    input: Any, mat2: Any, offs: Any = None, bias: Any = None, out_dtype: Any = None
) -> tuple[Tensors, Any]:
    tensors = all_tensors(mat2, input, offs)
    if bias is not None or not (out_dtype is None or out_dtype is input.dtype):
        raise TypeError
    return tensors, None


def describe_grouped(layouts: Sequence[Layout], _: Any, autocast: bool) -> Computation | None:
    """The weights come transposed. Autocast leaves this function alone."""
    weights, x, ends = layouts
    problem = _problems.grouped(x, weights.transposed(), ends)
    (tokens, k), m = x.shape, weights.shape[-1]
    if m % 8 or k % 8:  # PyTorch pads such a result, and refuses such operands
        return None
    result = dense(x.type, (tokens, m))
    return Computation(problem, f"sizes={RECORDED_ROUTING}", (result,), PYTORCHS_OWN)


def read_scaled(
    input: Any,
    mat2: Any,
    scale_a: Any,
    scale_b: Any,
    bias: Any = None,
    scale_result: Any = None,
    out_dtype: Any = None,
    use_fast_accum: Any = False,
) -> tuple[Tensors, Any]:
    tensors = all_tensors(input, scale_a, mat2, scale_b, *[bias] * (bias is not None))
    if scale_result is not None or out_dtype not in HALVES or type(use_fast_accum) is not bool:
        raise TypeError
    return tensors, (out_dtype, use_fast_accum)


def describe_scaled(layouts: Sequence[Layout], options: Any, _: bool) -> Computation | None:
    """PyTorch gives all other scales to cuBLASLt, and on some GPUs these too."""
    (x, x_scales, weights, scales, *bias), (out_dtype, is_fast) = layouts, options
    (tokens, _k), (_k, channels) = x.shape, weights.shape
    result = dense(type_name(out_dtype), (tokens, channels))
    wanted = ("f32", (tokens, 1)), ("f32", (1, channels)), (result.type, (channels,))
    vectors = zip((x_scales, scales, *bias), wanted)
    if any(own[:2] != form or not own.is_contiguous() for own, form in vectors):
        return None
    before, _size, after = _problems.gemm_line(x, weights, result).partition(f"={tokens} ")
    fields = f"types={_problems.gemm_types(x.type, weights.type, result.type)} scaling=row"
    fields += " epilogue=bias" * len(bias) + " accumulate=fast" * is_fast
    problem = _problems.Problem(f"{before}=", tokens, f" {after}")
    return Computation(problem, fields, (result,), PYTORCHS_OWN, may_reach_cublas=True)


GROUPED = Operation("grouped", HALVES, read_grouped, describe_grouped)
FP8 = frozenset({torch.float8_e4m3fn, torch.float8_e5m2})
SCALED = Operation("gemm scaling=row", FP8, read_scaled, describe_scaled)
