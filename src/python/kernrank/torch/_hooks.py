"""Puts a hook in the place of each function that winners can replace.

The hooks are Python attributes, and no other call of PyTorch meets them. A kernel registered with
the dispatcher would need none of their checks, but costs the host several microseconds a call,
which is more than a winner saves on a small reduction.
"""

from __future__ import annotations

import copy
import functools
import types
import warnings
from typing import Any, Callable, Hashable

import torch
from torch import Tensor
from torch.autograd import forward_ad
from torch.overrides import handle_torch_function, has_torch_function

from .. import _library
from .._layout import Layout, type_name
from . import _cuda
from ._operations import ABSENT, OPERATIONS, Operation, Tensors
from ._replacement import Replacement, is_deterministic

PLAIN_TYPES = (torch.Tensor, torch.nn.Parameter)
COPIED = (*functools.WRAPPER_ASSIGNMENTS, "__self__", "__objclass__", "__text_signature__")
KEPT_SHAPES, KEPT_FOR_A_SHAPE = 4096, 16

TensorGuards = torch._C._dynamo.guards.TensorGuards
dispatch_modes = torch._C._len_torch_dispatch_stack
is_transforming = torch._C._are_functorch_transforms_active
has_function_mode = torch._C._is_torch_function_mode_enabled
is_tracing = torch._C._is_tracing


def is_plain(tensor: Any) -> bool:
    """Whatever has no address is empty, or keeps its values in some other way."""
    return bool(
        type(tensor) in PLAIN_TYPES
        and tensor.layout == torch.strided
        and not (tensor.is_nested or tensor.is_neg() or tensor.has_names())
        and tensor.data_ptr()
    )


def guard_of(*tensors: torch.Tensor) -> Callable[..., bool]:
    guards = TensorGuards(*tensors, dynamic_dims_sizes=None, dynamic_dims_strides=None)
    check: Callable[..., bool] = guards.check
    return check


class Replacements:
    """Those of one operation. Each is kept under its first tensor's shape and its options, with a
    guard of torch.compile's. In one quick call, that checks the rest of the tensors' description
    and the state of PyTorch's dispatcher, which shows autocast, transforms and tracing."""

    def __init__(self, results: _library.ResultsHandle, operation: Operation) -> None:
        self.results, self.operation = results, operation
        self.known: dict[Hashable, list[tuple[Callable[..., bool], Replacement | None]]] = {}

    def find(self, tensors: Tensors, options: Hashable) -> Replacement | None:
        first = tensors[0]
        if first.dtype not in self.operation.types or not _cuda.is_on_gpu(first):
            return None
        key = (first.shape, options)
        for accepts, found in self.known.get(key, ()):
            if accepts(*tensors):
                return found
        # Whatever watches or transforms PyTorch's operators must see this one.
        if dispatch_modes() or is_transforming() or is_tracing() or not all(map(is_plain, tensors)):
            return None
        if len(self.known) >= KEPT_SHAPES:
            self.known.clear()
        found = self.make(tensors, options)
        self.known[key] = [(guard_of(*tensors), found), *self.known.get(key, [])[:KEPT_FOR_A_SHAPE]]
        return found

    def make(self, tensors: Tensors, options: Hashable) -> Replacement | None:
        layouts = [Layout(type_name(t.dtype), tuple(t.shape), t.stride()) for t in tensors]
        if len({t.device for t in tensors}) > 1 or any(0 in layout.shape for layout in layouts):
            return None
        try:
            computation = self.operation.describe(layouts, options, torch.is_autocast_enabled())
            if not computation:
                return None
            line = f"{computation.problem} {computation.fields}"
            plan = _library.PlanHandle(self.results, line, _cuda.device_of(tensors[0]))
        except ValueError:
            return None
        except _library.Error as error:
            warnings.warn(f"kernrank.torch leaves a call to PyTorch: {error}", stacklevel=4)
            return None
        requires_grad = any(tensor.requires_grad for tensor in tensors)
        return Replacement(plan, computation, requires_grad, self.results.want_passes)


class Hook:
    """It passes for the original in all but identity. So torch.compile puts it in its graph, and
    tables that were made of either, such as those of a `__torch_function__`, know both."""

    def __init__(self, original: Callable[..., Any], replacements: Replacements) -> None:
        for name in COPIED:
            if hasattr(original, name):
                setattr(self, name, getattr(original, name))
        self._original = original
        self._read, self._find = replacements.operation.read, replacements.find
        # By the first tensor's number of elements, which is quicker to get than its shape.
        self._settled: dict[int, list[tuple[Any, ...]]] = {}

    def __call__(self, first: Any = ABSENT, /, *rest: Any, **kwargs: Any) -> Any:
        """A call whose outcome is settled takes this one frame. In a real program the caches are
        cold, and each further step costs the host as much as a microsecond."""
        # A guard overlooks dual tensors, and the modes of PyTorch's own tracers.
        if type(first) is Tensor and not (
            has_function_mode() or dispatch_modes() or forward_ad._current_level >= 0
        ):
            for accepts, values, keywords, launch in self._settled.get(first.numel(), ()):
                if not (accepts(first) and rest == values and kwargs == keywords):
                    continue
                if not launch:
                    return self._original(first, *rest, **kwargs)
                run, plan, pack, layout, device, _ = launch
                if device != _cuda.current_device() or is_deterministic():
                    break
                result = _cuda.empty_on_current_device(*layout)
                addresses = pack(first.data_ptr(), result.data_ptr())
                if run(plan, addresses, _cuda.current_stream(device)):
                    return self._original(first, *rest, **kwargs)
                return result
        return self._decide(() if first is ABSENT else (first, *rest), kwargs)

    def _decide(self, args: Any, kwargs: Any) -> Any:
        given = args or tuple(kwargs.values())
        if has_torch_function(given):
            return handle_torch_function(self, given, *args, **kwargs)
        try:
            tensors, options = self._read(*args, **kwargs)
            replacement = self._find(tensors, options)
        except (TypeError, AttributeError, RuntimeError):  # other arguments, or odd tensors
            replacement = None
        if replacement is None or forward_ad._current_level >= 0 or dispatch_modes():
            return self._original(*args, **kwargs)
        if len(tensors) == 1 and args and replacement.is_settled():
            self._settle(replacement, args, kwargs)
        if replacement.is_idle:
            return self._original(*args, **kwargs)
        return replacement.call(tensors, self._original, args, kwargs)

    def _settle(self, found: Replacement, args: Any, kwargs: Any) -> None:
        """The plan is kept beside its pointer, which it would otherwise free."""
        first, plan = args[0], found.plan
        is_here = found.device == _cuda.current_device()
        if type(first) is not Tensor or is_deterministic() or not is_here:
            return
        if len(self._settled) >= KEPT_SHAPES:
            self._settled.clear()
        launch = (plan.run, plan.pointer, plan.pack, found.result, found.device, plan)
        call = (guard_of(first), *copy.deepcopy((args[1:], kwargs)), not found.is_idle and launch)
        earlier = self._settled.get(first.numel(), [])
        self._settled[first.numel()] = [call, *earlier[:KEPT_FOR_A_SHAPE]]

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(self._original)

    def __eq__(self, other: object) -> bool:
        return other is self or other is self._original

    def __hash__(self) -> int:
        return hash(self._original)

    def __repr__(self) -> str:
        return repr(self._original)

    def __reduce__(self) -> Any:
        return self._original.__reduce__()


class MethodHook(Hook):
    def __get__(self, tensor: object, owner: object = None) -> Any:
        return self if tensor is None else types.MethodType(self, tensor)


def hide_from_dynamo() -> None:
    """Code that torch.compile leaves to Python calls the hooks, which it would then compile."""
    frames = torch._C._dynamo.eval_frame
    skip = frames._FrameExecStrategy(frames._FrameAction.SKIP, frames._FrameAction.SKIP)
    for function in (Hook.__call__, MethodHook.__get__):
        frames.set_code_exec_strategy(function.__code__, skip)


def install() -> None:
    results = _library.attach()
    hide_from_dynamo()
    problems = [set(line.split()) for line in results.problems]
    for name, operation in OPERATIONS.items():
        if not (results.want_passes or any(map(set(operation.words.split()).issubset, problems))):
            continue  # the hook would only cost time
        replacements = Replacements(results, operation)
        hook = Hook(getattr(torch, name), replacements)
        torch.jit._builtins._register_builtin(hook, f"aten::{name}")
        torch.jit._builtins._register_builtin(getattr(torch, name), f"aten::{name}")
        for module in (torch, torch.nn.functional):
            if getattr(module, name, None) == hook:
                setattr(module, name, hook)
        if hasattr(torch.Tensor, name):
            setattr(torch.Tensor, name, MethodHook(getattr(torch.Tensor, name), replacements))
