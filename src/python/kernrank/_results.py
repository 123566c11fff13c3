"""Loaded results, and a callable for each operation."""

from __future__ import annotations

import functools
import operator
import os
import warnings
from typing import Any, Callable, Iterable, Literal, Mapping, Sequence, Union

from . import _calls, _driver, _library
from ._layout import Layout
from ._plan import Plan, layout_of
from ._tensors import stream_for, view_of

Path = Union[str, "os.PathLike[str]"]
Axis = Union[int, Sequence[int], None]
KEPT_PLANS = 4096


def resolve(
    results: _library.ResultsHandle,
    describe: Callable[..., _calls.Call],
    given: tuple[tuple[str, Layout], ...],
    options: tuple[tuple[str, object], ...],
    device: int,
) -> tuple[Plan, Mapping[str, Layout]]:
    """The plan of a call, and the layouts that its tensors must have."""
    call = describe(dict(given), **dict(options))
    plans = [Plan(_library.PlanHandle(results, line, device)) for line in call.lines]
    plan = next((plan for plan in plans if plan.graph_winner), plans[0])
    layouts = {}
    for operand in plan.operands:
        own = layout_of(operand)
        own = own.transposed() if operand.name in call.transposed else own
        layouts[operand.name] = call.layouts.get(operand.name, own)._replace(type=own.type)
    for name in dict(given).keys() - layouts.keys():
        raise TypeError(f"{plan.problem} has no operand {name}")
    return plan, layouts


class Results:
    """What `load` returns. Each callable enqueues its work and returns the result, which it writes
    to `out` or else allocates. `stream` defaults to the current one of the tensors' library.
    `fields` are further fields of kernrank-profile(5), such as `alpha=2` or `nan="skip"`."""

    def __init__(self, handle: _library.ResultsHandle) -> None:
        self._handle = handle
        self._resolve = functools.lru_cache(KEPT_PLANS)(functools.partial(resolve, handle))

    def plan(self, problem: str, device: int | None = None) -> Plan:
        """For one line of kernrank-profile(5), on the thread's current GPU unless one is given."""
        number = _driver.current_device() if device is None else device
        return Plan(_library.PlanHandle(self._handle, problem, number))

    def _call(
        self,
        describe: Callable[..., _calls.Call],
        tensors: Mapping[str, tuple[str, object]],
        stream: object,
        options: dict[str, object],
    ) -> Any:
        """`tensors` has each operand's name for the user, and its tensor."""
        given = {name: tensor for name, (_, tensor) in tensors.items() if tensor is not None}
        labels = {name: label for name, (label, _) in tensors.items()}
        number = stream_for(stream, given.values())
        views = {name: view_of(labels[name], tensor, number) for name, tensor in given.items()}
        layouts = tuple((name, view.layout) for name, view in views.items())
        device = next(iter(views.values())).device
        plan, wanted = self._resolve(describe, layouts, tuple(options.items()), device)
        return plan._run(given, views, wanted, labels, number)

    def gemm(
        self,
        a: object,
        b: object,
        bias: object = None,
        *,
        a_scales: object = None,
        b_scales: object = None,
        out: object = None,
        stream: object = None,
        **fields: object,
    ) -> Any:
        """a @ b + bias, of matrices or batches of them. cuBLASLt computes what has no winner. The
        scales of fp8 are one for each row of a and each column of b, or else those of blocks."""
        tensors = {"a": ("a", a), "b": ("b", b), "bias": ("bias", bias), "d": ("out", out)}
        tensors.update(a_scales=("a_scales", a_scales), b_scales=("b_scales", b_scales))
        return self._call(_calls.gemm, tensors, stream, fields)

    def linear(
        self,
        x: object,
        weight: object,
        bias: object = None,
        *,
        x_scales: object = None,
        weight_scales: object = None,
        out: object = None,
        stream: object = None,
        **fields: object,
    ) -> Any:
        """x @ weight.T + bias, where x has any number of axes."""
        tensors = {
            "a": ("x", x),
            "b": ("weight", weight),
            "bias": ("bias", bias),
            "a_scales": ("x_scales", x_scales),
            "b_scales": ("weight_scales", weight_scales),
            "d": ("out", out),
        }
        return self._call(_calls.linear, tensors, stream, fields)

    def grouped(
        self,
        x: object,
        weight: object,
        ends: object,
        *,
        x_scales: object = None,
        weight_scales: object = None,
        out: object = None,
        stream: object = None,
        **fields: object,
    ) -> Any:
        """x[ends[g - 1]:ends[g]] @ weight[g].T for each group g. `ends` is read only on the GPU."""
        tensors = {"b": ("x", x), "a": ("weight", weight), "ends": ("ends", ends)}
        tensors.update(b_scales=("x_scales", x_scales), a_scales=("weight_scales", weight_scales))
        tensors.update(d=("out", out))
        return self._call(_calls.grouped, tensors, stream, fields)

    def reduce(
        self,
        x: object,
        axis: Axis = None,
        *,
        func: str,
        keepdims: bool = False,
        dim: Axis = None,
        keepdim: bool = False,
        out: object = None,
        stream: object = None,
        **fields: object,
    ) -> Any:
        """With `indices=True` the result, and `out`, is a pair of values and indices. `dim` and
        `keepdim` are PyTorch's names for `axis` and `keepdims`."""
        if axis is not None and dim is not None:
            raise TypeError("give axis or dim, not both")
        axis = dim if axis is None else axis
        pair = out if isinstance(out, tuple) else (None, out) if func[:3] == "arg" else (out, None)
        tensors = {"src": ("x", x), "dst": ("out", pair[0]), "indices": ("out", pair[-1])}
        axes = tuple(axis) if isinstance(axis, list) else axis
        options = {"func": func, "axis": axes, "keepdims": keepdims or keepdim, **fields}
        return self._call(_calls.reduce, tensors, stream, options)

    def sum(self, x: object, axis: Axis = None, **options: Any) -> Any:
        return self.reduce(x, axis, func="sum", **options)

    def mean(self, x: object, axis: Axis = None, **options: Any) -> Any:
        return self.reduce(x, axis, func="mean", **options)

    def max(self, x: object, axis: Axis = None, **options: Any) -> Any:
        """What PyTorch and NumPy also call amax. kernrank's func="amax" is of magnitudes."""
        return self.reduce(x, axis, func="max", **options)

    def min(self, x: object, axis: Axis = None, **options: Any) -> Any:
        return self.reduce(x, axis, func="min", **options)

    def argmax(self, x: object, axis: Axis = None, **options: Any) -> Any:
        return self.reduce(x, axis, func="argmax", **options)

    def argmin(self, x: object, axis: Axis = None, **options: Any) -> Any:
        return self.reduce(x, axis, func="argmin", **options)

    def prelu(self, x: object, weight: object, *, out: object = None, stream: object = None) -> Any:
        """`weight` is one slope, a vector of one for each channel, or has the axes of x."""
        tensors = {"src": ("x", x), "weights": ("weight", weight), "dst": ("out", out)}
        return self._call(_calls.prelu, tensors, stream, {"directions": ("fwd", "infer")})

    def prelu_backward(
        self,
        grad: object,
        x: object,
        weight: object,
        *,
        out: tuple[object, object] = (None, None),
        stream: object = None,
    ) -> Any:
        """The gradients of x and of weight, from that of the result."""
        tensors = {"src": ("x", x), "weights": ("weight", weight), "diff_dst": ("grad", grad)}
        tensors.update(diff_src=("out[0]", out[0]), diff_weights=("out[1]", out[1]))
        return self._call(_calls.prelu, tensors, stream, {"directions": ("bwd",)})

    def softmax(
        self, x: object, *, log: bool = False, out: object = None, stream: object = None
    ) -> Any:
        """Along the last axis, as are the norms and topk."""
        tensors = {"src": ("x", x), "dst": ("out", out)}
        return self._call(_calls.softmax, tensors, stream, {"log": log})

    def log_softmax(self, x: object, **options: Any) -> Any:
        return self.softmax(x, log=True, **options)

    def softmax_backward(
        self,
        grad: object,
        result: object,
        *,
        log: bool = False,
        out: object = None,
        stream: object = None,
    ) -> Any:
        """The gradient of x, from the result of the forward pass and its gradient."""
        tensors = {"dst": ("result", result), "diff_dst": ("grad", grad), "diff_src": ("out", out)}
        return self._call(_calls.softmax, tensors, stream, {"log": log, "dir": "bwd"})

    def norm(
        self,
        x: object,
        weight: object,
        bias: object = None,
        *,
        func: str,
        eps: float = 1e-5,
        residual: object = None,
        out: object = None,
        stream: object = None,
    ) -> Any:
        """With a residual it normalises x + residual. The result, and `out`, is then a pair of the
        normalised sum and the sum."""
        dst, total = out if isinstance(out, tuple) else (out, None)
        tensors = {"src": ("x", x), "weights": ("weight", weight), "bias": ("bias", bias)}
        tensors.update(residual=("residual", residual), dst=("out", dst), sum=("out[1]", total))
        return self._call(_calls.norm, tensors, stream, {"func": func, "eps": eps})

    def rms_norm(self, x: object, weight: object, **options: Any) -> Any:
        return self.norm(x, weight, func="rms", **options)

    def layer_norm(self, x: object, weight: object, bias: object, **options: Any) -> Any:
        return self.norm(x, weight, bias, func="layer", **options)

    def norm_backward(
        self,
        grad: object,
        x: object,
        weight: object,
        *,
        func: str,
        eps: float = 1e-5,
        residual: object = None,
        out: Sequence[object] = (),
        stream: object = None,
    ) -> Any:
        """The gradients of x, of weight and, for func="layer", of the bias. Where the forward pass
        had a residual, x is its sum, and `residual` is the gradient of that sum."""
        tensors = {"src": ("x", x), "weights": ("weight", weight), "diff_dst": ("grad", grad)}
        tensors["residual"] = ("residual", residual)
        for at, (name, tensor) in enumerate(zip(("diff_src", "diff_weights", "diff_bias"), out)):
            tensors[name] = (f"out[{at}]", tensor)
        options: dict[str, object] = {"func": func, "dir": "bwd", "eps": eps}
        *of_bias, of_x, of_weight = self._call(_calls.norm, tensors, stream, options)
        return (of_x, of_weight, *of_bias)

    def topk(
        self,
        x: object,
        k: int,
        *,
        out: tuple[object, object] = (None, None),
        stream: object = None,
    ) -> Any:
        """The values, largest first, and their indices."""
        tensors = {"src": ("x", x), "dst": ("out[0]", out[0]), "indices": ("out[1]", out[1])}
        return self._call(_calls.topk, tensors, stream, {"k": operator.index(k)})


def load(
    path: Path,
    *more: Path,
    kernels: Iterable[Path] = (),
    assume: Literal["nothing", "finite", "any-tie", "both"] = "nothing",
    gpu_bound: bool = False,
    graph_scratch: bool = True,
) -> Results:
    """Reads results files and compiles their winners; nothing is compiled afterwards. The options
    are --kernel, --assume, --gpu-bound and --no-graph-scratch of `kernrank apply`. A winner that is
    left out draws a warning."""
    flags = [word for kernel in kernels for word in ("--kernel", os.fspath(kernel))]
    flags += ["--assume", assume] + ["--gpu-bound"] * gpu_bound
    flags += ["--no-graph-scratch"] * (not graph_scratch)
    handle = _library.load([os.fspath(each) for each in (path, *more)], flags)
    for notice in handle.notices:
        warnings.warn(notice, stacklevel=2)
    return Results(handle)
