"""The problems that tensors give, as lines of kernrank-profile(5)."""

from __future__ import annotations

import itertools
import math
import operator
from typing import NamedTuple, Sequence

from ._layout import Layout, dense

MOST_AXES, MOST_PRELU_AXES = 8, 5
# Where the types of A and B and of the result do not spell their name.
GEMM_TYPES = {("i8", "i8", "i32"): "i8", ("e4m3", "e4m3", "bf16"): "e4m3"}
GEMM_TYPES.update({("e5m2", "e4m3", "bf16"): "e5m2", ("e4m3", "e5m2", "bf16"): "e4m3xe5m2"})


class Problem(NamedTuple):
    """A line whose first size, the rows, stands apart, since that is what varies in a program."""

    before: str
    rows: int
    after: str

    def __str__(self) -> str:
        return f"{self.before}{self.rows}{self.after}"


def joined(numbers: Sequence[int], by: str = "x") -> str:
    return by.join(map(str, numbers))


def with_shape(operation: str, shape: Sequence[int], rest: str) -> Problem:
    sizes = "".join(f"x{size}" for size in shape[1:])
    return Problem(f"{operation} shape=", shape[0], f"{sizes} {rest}")


def reduced_axes(rank: int, axis: int | Sequence[int] | None) -> tuple[int, ...]:
    given = range(rank) if axis is None else axis if isinstance(axis, Sequence) else [axis]
    axes = sorted({operator.index(at) % rank for at in given if -rank <= at < rank})
    if not axes or len(axes) != len(given):
        raise ValueError(f"axis={axis} does not name distinct axes of a tensor that has {rank}")
    return tuple(axes)


def reduced_shape(shape: Sequence[int], axes: Sequence[int], keep: bool) -> tuple[int, ...]:
    return tuple(1 if at in axes else n for at, n in enumerate(shape) if keep or at not in axes)


def literal_reduction(src: Layout, axes: Sequence[int]) -> Problem:
    strides = "" if src.is_contiguous() else f" strides={joined(src.strides)}"
    return with_shape("reduce", src.shape, f"axes={joined(axes, '+')} dtype={src.type}{strides}")


def canonical_reduction(src: Layout, axes: Sequence[int], indexed: bool) -> Problem | None:
    """The axes in the order of memory, with neighbours merged that are both kept or both reduced.
    The first stays even at size 1, so that one row has the form of many. None if there are gaps, or
    if the result's order, or that which indices count in, is not the order of memory."""
    order = src.storage_order()
    if order is None:
        return None
    kept, reduced = ([at for at in order if (at in axes) == which] for which in (False, True))
    if kept != sorted(kept) or (indexed and reduced != sorted(reduced)):
        return None
    runs = itertools.groupby(order if 0 in order else [0, *order], lambda at: at in axes)
    merged = [(which, math.prod(src.shape[at] for at in run)) for which, run in runs]
    own = [at for at, (which, _) in enumerate(merged) if which]
    if not own or len(merged) > MOST_AXES:
        return None
    shape = [size for _, size in merged]
    return with_shape("reduce", shape, f"axes={joined(own, '+')} dtype={src.type}")


def slopes_of(src: Layout, weights: Layout) -> Layout:
    """With an axis for each of src's. As in PyTorch, a vector has a slope for each channel."""
    rank, shape, strides = len(src.shape), weights.shape, weights.strides
    if len(shape) < min(rank, 2):
        ones = (1,) * rank
        shape, strides = ((1, *own, *ones)[:rank] for own in (shape, strides))
    if not rank == len(shape) > 0 or any(own not in (1, n) for own, n in zip(shape, src.shape)):
        raise ValueError(f"slopes of shape {weights.shape} do not suit the shape {src.shape}")
    return Layout(weights.type, shape, strides)


def prelu_problem(src: Layout, shape: Sequence[int], slopes: Layout, layout: str) -> Problem:
    rest = f"weights={joined(slopes.shape)} layout={layout} dtype={src.type} wtype={slopes.type}"
    return with_shape("prelu", shape, rest)


def literal_prelu(src: Layout, slopes: Layout) -> Problem | None:
    """None unless both are stored by rows, or both with their channels last."""
    rank = len(src.shape)
    for name, order in (("nchw", range(rank)), ("nhwc", [0, *range(2, rank), 1][:rank])):
        if all(t.storage_order() == [a for a in order if t.shape[a] > 1] for t in (src, slopes)):
            return prelu_problem(src, src.shape, slopes, name) if rank <= MOST_PRELU_AXES else None
    return None


def canonical_prelu(src: Layout, slopes: Layout) -> Problem | None:
    """In the order of memory: what lies outside the channels, the channels, and what lies inside.
    None if there are gaps, or if the slopes differ along another axis."""
    count = math.prod(slopes.shape)
    by_channel = count == 1 or (slopes.shape[1:2] == (count,) and slopes.is_contiguous())
    if src.storage_order() is None or not by_channel:
        return None
    inner = src.strides[1] if count > 1 else 1
    shape = [math.prod(src.shape) // count // inner, *(size for size in (count, inner) if size > 1)]
    return prelu_problem(src, shape, dense(slopes.type, (1, count, 1)[: len(shape)]), "nchw")


def by_rows(operation: str, src: Layout, row_axes: int = 1) -> Problem:
    """Of an operation along the last axis, into which that many are merged, as are the others."""
    if not src.is_contiguous() or not 0 < row_axes <= len(src.shape):
        raise ValueError(f"x is {src}, but must be stored by rows, without gaps")
    shape = [math.prod(src.shape[:-row_axes]), math.prod(src.shape[-row_axes:])]
    return with_shape(operation, shape, f"dtype={src.type}")


def matrix_fields(name: str, matrix: Layout, letter: str) -> tuple[str, str]:
    """Whether a row-major GEMM sees it transposed, and its leading dimension and stride."""
    (*batch, rows, columns), (*between, down, across) = matrix.shape, matrix.strides
    if (across == 1 or columns == 1) and (down >= columns or rows == 1):
        op, lead = "n", down if rows > 1 else columns
    elif (down == 1 or rows == 1) and across >= rows:
        op, lead = "t", across
    else:
        raise ValueError(f"{name} is {matrix}, but must be stored by rows or by columns")
    stride = between[0] if batch and batch[0] > 1 else 0
    return op, f"ld{letter}={lead} stride_{letter}={stride}"


def product_shape(a: Layout, b: Layout) -> tuple[int, ...]:
    batches = {matrix.shape[0] for matrix in (a, b) if len(matrix.shape) == 3}
    if not {len(a.shape), len(b.shape)} <= {2, 3} or a.shape[-1] != b.shape[-2]:
        raise ValueError(f"matrices of shapes {a.shape} and {b.shape} cannot be multiplied")
    if len(batches - {1}) > 1:
        raise ValueError(f"the batches of the shapes {a.shape} and {b.shape} differ")
    return (*sorted(batches)[-1:], a.shape[-2], b.shape[-1])


def gemm_types(a: str, b: str, d: str | None) -> str:
    d = d or {"i8": "i32", "e4m3": "bf16", "e5m2": "bf16"}.get(a, a)
    if (a, b, d) not in GEMM_TYPES and a != b:
        raise TypeError(f"a matrix of {a} cannot be multiplied with one of {b}")
    return GEMM_TYPES.get((a, b, d), a if a == d else f"{a}-{d}")


def gemm_line(a: Layout, b: Layout, d: Layout) -> str:
    """Without its types."""
    *batch, m, n = product_shape(a, b)
    (ta, of_a), (tb, of_b) = matrix_fields("a", a, "a"), matrix_fields("b", b, "b")
    td, of_d = matrix_fields("out", d, "c")
    if td != "n":
        raise ValueError(f"out is {d}, but must be stored by rows")
    words = f"gemm order=row m={m} n={n} k={a.shape[-1]} ta={ta} tb={tb} {of_a} {of_b} {of_d}"
    if math.prod(batch) > 1:
        return f"{words} batch={batch[0]}"
    return " ".join(word for word in words.split() if not word.startswith("stride_"))


def grouped(x: Layout, weights: Layout, ends: Layout) -> Problem:
    if (len(x.shape), len(weights.shape)) != (2, 3) or x.shape[1] != weights.shape[2]:
        raise ValueError(f"a weight of shape {weights.shape} does not suit the shape {x.shape}")
    groups, m, k = weights.shape
    if not (x.is_contiguous() and weights.is_contiguous()) or x.type != weights.type:
        raise ValueError(f"x is {x} and weight is {weights}, but they must be dense, of one type")
    if ends[:2] != ("i32", (groups,)) or not ends.is_contiguous():
        raise ValueError(f"ends is {ends}, but must be {dense('i32', [groups])}")
    return Problem(f"grouped m={m} n=", x.shape[0], f" k={k} groups={groups} types={x.type}")
