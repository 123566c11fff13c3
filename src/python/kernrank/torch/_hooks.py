"""Puts a hook in the place of each function that winners can replace.

The hooks are Python attributes, and no other call of PyTorch meets them. A kernel registered with
the dispatcher would need none of their checks, but costs the host several microseconds a call,
which is more than a winner saves on a small reduction. So does a Python frame, and libkernrank
therefore takes each call first. Only one whose outcome is not settled reaches Hook._decide.
"""

from __future__ import annotations

import contextlib
import functools
import operator
import types
import warnings
from typing import Any, Callable, Hashable

import torch
from torch.autograd import forward_ad
from torch.overrides import handle_torch_function, has_torch_function

from .. import _library
from .._layout import Layout, type_name
from . import _cuda
from ._computation import Operation, Tensors
from ._operations import OPERATIONS
from ._replacement import Replacement, address_of
from ._settled import Context, Entry, Outcome, Question, entry_of, hook_type, places_of

PLAIN_TYPES = (torch.Tensor, torch.nn.Parameter)
COPIED = (*functools.WRAPPER_ASSIGNMENTS, "__self__", "__objclass__", "__text_signature__")
KEPT_SHAPES, KEPT_FOR_A_SHAPE = 4096, 16
UNKNOWN_CALL = (TypeError, AttributeError, RuntimeError)  # other arguments, or odd tensors

TensorGuards = torch._C._dynamo.guards.TensorGuards
dispatch_modes = torch._C._len_torch_dispatch_stack
is_transforming = torch._C._are_functorch_transforms_active
is_tracing = torch._C._is_tracing
has_names = getattr(torch.Tensor, "has_names", lambda _: False)  # PyTorch 2.13 has no names

# A guard overlooks dual tensors, and the modes of PyTorch's own tracers.
UNWATCHED = (
    Question(dispatch_modes, (), 0),
    Question(getattr, (forward_ad, "_current_level"), -1),
)


def is_plain(tensor: Any) -> bool:
    """Whatever has no address is empty, or keeps its values in some other way."""
    return bool(
        type(tensor) in PLAIN_TYPES
        and tensor.layout == torch.strided
        and not (tensor.is_nested or tensor.is_neg() or has_names(tensor))
        and tensor.data_ptr()
    )


def can_guard(tensors: Tensors) -> bool:
    """Whatever watches or transforms PyTorch's operators must see each call."""
    is_watched = dispatch_modes() or is_transforming() or is_tracing()
    return not is_watched and all(map(is_plain, tensors))


def guard_of(*tensors: torch.Tensor) -> Callable[..., bool]:
    guards = TensorGuards(*tensors, dynamic_dims_sizes=None, dynamic_dims_strides=None)
    check: Callable[..., bool] = guards.check
    return check


class Replacements:
    """Those of one operation. Each is kept under its tensors' shapes and its options, with a
    guard of torch.compile's. In one quick call, that checks the rest of the tensors' description
    and the state of PyTorch's dispatcher, which shows autocast, transforms and tracing."""

    def __init__(self, results: _library.ResultsHandle, operation: Operation) -> None:
        self.results, self.operation = results, operation
        self.known: dict[Hashable, list[tuple[Callable[..., bool], Replacement | None]]] = {}

    def find(self, tensors: Tensors, options: Hashable) -> Replacement | None:
        first = tensors[0]
        if first.dtype not in self.operation.types or not _cuda.is_on_gpu(first):
            return None
        key = (*[tensor.shape for tensor in tensors], options)
        for accepts, found in self.known.get(key, ()):
            if accepts(*tensors):
                return found
        if not can_guard(tensors):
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
    tables that were made of either, such as those of a `__torch_function__`, know both.

    Its subclasses, which libkernrank makes, add the call and a method's binding."""

    def __init__(self, original: Callable[..., Any], replacements: Replacements) -> None:
        for name in COPIED:
            if hasattr(original, name):
                setattr(self, name, getattr(original, name))
        self._original = original
        self._read, self._find = replacements.operation.read, replacements.find
        # By the first tensor's number of elements, which is quicker to get than its shape.
        self._settled: dict[int, tuple[Entry, ...]] = {}
        self._context = Context(
            has_torch_function=has_torch_function,
            plain_types=PLAIN_TYPES,
            size_of=torch.Tensor.numel,
            entries_of=self._settled.get,
            address_of=address_of,
            original=original,
            type_of=operator.attrgetter("dtype"),
            types=replacements.operation.types,
            is_on_gpu=_cuda.is_on_gpu,
            decide=self._decide,
            bind=types.MethodType,
        )

    def _decide(self, args: Any, kwargs: Any = types.MappingProxyType({})) -> Any:
        given = args or tuple(kwargs.values())
        if has_torch_function(given):
            return handle_torch_function(self, given, *args, **kwargs)
        if forward_ad._current_level >= 0 or dispatch_modes():
            return self._original(*args, **kwargs)
        tensors, replacement = args[:1], None
        with contextlib.suppress(*UNKNOWN_CALL):
            tensors, options = self._read(*args, **kwargs)
            replacement = self._find(tensors, options)
        outcome = replacement.outcome(UNWATCHED) if replacement else Outcome()
        if outcome is not None:
            with contextlib.suppress(*UNKNOWN_CALL):
                self._settle(tensors, args, kwargs, outcome)
        if replacement is None or replacement.is_idle:
            return self._original(*args, **kwargs)
        return replacement.call(tensors, self._original, args, kwargs)

    def _settle(self, tensors: Tensors, args: Any, kwargs: Any, outcome: Outcome) -> None:
        """Entries are replaced and never changed, since other threads may be reading them."""
        places = places_of(tensors, args, kwargs)
        if not places or not can_guard(tensors):
            return
        if len(self._settled) >= KEPT_SHAPES:
            self._settled.clear()
        entry, size = entry_of(guard_of(*tensors), places, args, kwargs, outcome), args[0].numel()
        self._settled[size] = (entry, *self._settled.get(size, ())[:KEPT_FOR_A_SHAPE])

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


FunctionHook, MethodHook = hook_type(Hook, is_method=False), hook_type(Hook, is_method=True)


def hide_from_dynamo(function: Callable[..., Any]) -> None:
    """Code that torch.compile leaves to Python calls the hooks, which it would then compile."""
    frames = torch._C._dynamo.eval_frame
    skip = frames._FrameExecStrategy(frames._FrameAction.SKIP, frames._FrameAction.SKIP)
    frames.set_code_exec_strategy(function.__code__, skip)


def install() -> None:
    results = _library.attach()
    hide_from_dynamo(Hook._decide)
    problems = [set(line.split()) for line in results.problems]
    for name, operation in OPERATIONS.items():
        if not (results.want_passes or any(map(set(operation.words.split()).issubset, problems))):
            continue  # the hook would only cost time
        if not hasattr(torch, name):
            continue  # it came with a later PyTorch
        replacements = Replacements(results, operation)
        hook = FunctionHook(getattr(torch, name), replacements)
        torch.jit._builtins._register_builtin(hook, f"aten::{name}")
        torch.jit._builtins._register_builtin(getattr(torch, name), f"aten::{name}")
        for module in (torch, torch.nn.functional):
            if getattr(module, name, None) == hook:
                setattr(module, name, hook)
        if hasattr(torch.Tensor, name):
            setattr(torch.Tensor, name, MethodHook(getattr(torch.Tensor, name), replacements))
