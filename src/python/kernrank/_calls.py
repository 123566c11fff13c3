"""What each callable of `Results` asks for, given its tensors' layouts and its options. The answer
is cached for those, so nothing here is on the path of a repeated call."""

from __future__ import annotations

import math
from typing import Container, Mapping, NamedTuple, Sequence

from . import _problems
from ._layout import Layout, dense

Layouts = Mapping[str, Layout]
# A caller's own value for one of these would make the plan reach other memory than the tensors'.
LAYOUT_FIELDS = {"shape", "strides", "axes", "dtype", "order", "m", "n", "k", "batch", "ta", "tb"}
LAYOUT_FIELDS |= {"lda", "ldb", "ldc", "stride_a", "stride_b", "stride_c", "groups"}


class Call(NamedTuple):
    lines: Sequence[str]  # of one and the same computation; the first with a winner is taken
    layouts: Layouts  # of the operands, as the caller has them; an empty type is the plan's
    transposed: Container[str] = ()  # operands that the caller has the other way round


def with_fields(lines: Sequence[object], fields: Mapping[str, object]) -> list[str]:
    """Leaves out the lines that are None. A field may be given as a bool, for yes or no."""
    words = ""
    for key, value in fields.items():
        if key in LAYOUT_FIELDS:
            raise TypeError(f"{key} follows from the tensors; only a plan takes it as a field")
        text = ("no", "yes")[value] if isinstance(value, bool) else str(value)
        if len(f"{key}={text}".split()) != 1:
            raise ValueError(f"{key}={value!r} is not a field of a problem")
        words += f" {key}={text}"
    return [f"{line}{words}" for line in lines if line is not None]


def product(
    given: Layouts, a: Layout, b: Layout, d: Layout, fields: dict[str, object]
) -> list[str]:
    own_type = given["d"].type if "d" in given else None
    usual = {"types": _problems.gemm_types(a.type, b.type, own_type)}
    usual.update({"epilogue": "bias"} if "bias" in given else {})
    if "b_scales" in given:
        has_rows = math.prod(given["b_scales"].shape) == math.prod((*d.shape[:-2], d.shape[-1]))
        has_rows &= math.prod(given.get("a_scales", d).shape) == math.prod(d.shape[:-1])
        usual["scaling"] = "row" if has_rows else "block"
    return with_fields([_problems.gemm_line(a, b, d)], {**usual, **fields})


def result_of(given: Layouts, shape: Sequence[int]) -> Layout:
    found = given.get("d", dense("", shape))
    if found.shape != tuple(shape):
        raise ValueError(f"out has the shape {found.shape}, but must have {tuple(shape)}")
    return found


def gemm(given: Layouts, **fields: object) -> Call:
    a, b = given["a"], given["b"]
    d = result_of(given, _problems.product_shape(a, b))
    return Call(product(given, a, b, d, fields), {"a": a, "b": b, "d": d})


def as_rows(name: str, tensor: Layout) -> Layout:
    """With all axes but the last merged."""
    *outer, columns = tensor.shape
    axes = Layout("", tuple(outer), tensor.strides[:-1]).axes()
    if any(far != size * near for (_, far), (size, near) in zip(axes, axes[1:])):
        raise ValueError(f"{name} is {tensor}, but its rows must be evenly spaced")
    strides = (axes[-1][1] if axes else columns, tensor.strides[-1])
    return Layout(tensor.type, (math.prod(outer), columns), strides)


def linear(given: Layouts, **fields: object) -> Call:
    x, weight = given["a"], given["b"]
    if len(weight.shape) != 2 or x.shape[-1:] != weight.shape[1:]:
        raise ValueError(f"a weight of shape {weight.shape} does not suit the shape {x.shape}")
    d = result_of(given, (*x.shape[:-1], weight.shape[0]))
    lines = product(given, as_rows("x", x), weight.transposed(), as_rows("out", d), fields)
    return Call(lines, {"a": x, "b": weight, "d": d}, transposed={"b_scales"})


def grouped(given: Layouts, **fields: object) -> Call:
    return Call(with_fields([_problems.grouped(given["b"], given["a"], given["ends"])], fields), {})


def reduce(
    given: Layouts, func: str, axis: int | Sequence[int] | None, keepdims: bool, **fields: object
) -> Call:
    src = given["src"]
    axes = _problems.reduced_axes(len(src.shape), axis)
    indexed = func.startswith("arg") or fields.get("indices") in (True, "yes")
    steps = [src.strides[at] for at in axes if src.shape[at] > 1]
    if indexed and steps != sorted(steps, reverse=True):
        raise ValueError(f"x is {src}, but indices over several axes need them stored in order")
    types = {"out": "dst", "itype": "indices"}
    usual = {field: given[name].type for field, name in types.items() if name in given}
    lines = [
        _problems.literal_reduction(src, axes),
        _problems.canonical_reduction(src, axes, indexed),
    ]
    result = dense("", _problems.reduced_shape(src.shape, axes, keepdims))
    layouts = {"src": src, "dst": result, "indices": result}
    return Call(with_fields(lines, {"func": func, **usual, **fields}), layouts)


def prelu(given: Layouts, directions: Sequence[str]) -> Call:
    src, weights = given["src"], given["weights"]
    slopes = _problems.slopes_of(src, weights)
    forms = [_problems.literal_prelu(src, slopes), _problems.canonical_prelu(src, slopes)]
    lines = [line for way in directions for line in with_fields(forms, {"dir": way})]
    if not lines:
        raise ValueError(f"x is {src} and weight is {weights}, but neither may have gaps")
    layouts = dict.fromkeys(("src", "dst", "diff_dst", "diff_src"), src)
    return Call(lines, {**layouts, "weights": weights, "diff_weights": weights})


def along_rows(operation: str, src: Layout, fields: Mapping[str, object]) -> list[str]:
    merged = _problems.by_rows(operation, src)
    literal = _problems.with_shape(operation, src.shape, f"dtype={src.type}")
    return with_fields([literal if len(src.shape) <= _problems.MOST_AXES else None, merged], fields)


def softmax(given: Layouts, **fields: object) -> Call:
    src = given["src" if "src" in given else "dst"]
    layouts = dict.fromkeys(("src", "dst", "diff_dst", "diff_src"), src)
    return Call(along_rows("softmax", src, fields), layouts)


def norm(given: Layouts, **fields: object) -> Call:
    src = given["src"]
    if "weights" not in given:
        raise TypeError("weight is missing")
    own = {"wtype": given["weights"].type, "residual": "residual" in given}
    layouts = dict.fromkeys(("src", "residual", "diff_dst", "dst", "sum", "diff_src"), src)
    return Call(along_rows("norm", src, {**own, **fields}), layouts)


def topk(given: Layouts, k: int) -> Call:
    src = given["src"]
    index_type = given["indices"].type if "indices" in given else "i64"
    lines = [f"{line} k={k}" for line in along_rows("topk", src, {"itype": index_type})]
    result = dense("", (*src.shape[:-1], k))
    return Call(lines, {"src": src, "dst": result, "indices": result})
