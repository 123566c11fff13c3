"""What a hook tells libkernrank about calls whose outcome is settled, so that the library repeats
them without Python. api/python_hook.c reads these tuples by position, and trusts their types. None
of the functions in them may be written in Python, apart from `decide`."""

from __future__ import annotations

import ctypes
import operator
from typing import Any, Callable, NamedTuple, Sequence

import torch

from .. import _library

SEQUENCES = (tuple, list, torch.Size)
SCALARS = (int, float, bool, type(None), torch.dtype)


class Question(NamedTuple):
    """About the state of PyTorch. It holds while the function gives that answer."""

    function: Callable[..., object]
    arguments: tuple[object, ...]
    answer: object


class Launch(NamedTuple):
    run: int  # the address of kernrank_plan_run
    allocate: Callable[..., torch.Tensor]
    layouts: tuple[tuple[object, ...], ...]  # for each result, the arguments of `allocate`
    gather: Callable[[Any], object]  # from the tuple of results, what the call returns
    stream_of: Callable[[int], int]
    device: int


class Outcome(NamedTuple):
    """With a launch, the plan computes the call. Otherwise PyTorch does, and a plan counts it."""

    conditions: tuple[Question, ...] = ()
    plan: _library.PlanHandle | None = None
    reason: int = _library.NO_WINNER
    launch: Launch | tuple[()] = ()


class Entry(NamedTuple):
    argument_count: int  # of the positional ones
    # These two take tuples from the positional arguments followed by the keywords' values.
    tensors_of: Callable[[Any], Any]  # in the order of the plan's operands
    values_of: Callable[[Any], Any]  # the others
    values: tuple[object, ...]
    keywords: tuple[str, ...]
    guard: Callable[..., bool]  # of the tensors
    conditions: tuple[Question, ...]
    plan: int  # its address, or 0
    reason: int
    launch: Launch | tuple[()]
    owner: _library.PlanHandle | None  # which would otherwise free the plan


class Context(NamedTuple):
    has_torch_function: Callable[[Sequence[object]], bool]
    plain_types: tuple[type, ...]
    size_of: Callable[[torch.Tensor], int]
    entries_of: Callable[[int], tuple[Entry, ...] | None]  # by the size of the first tensor
    address_of: Callable[[torch.Tensor], int]
    original: Callable[..., Any]
    type_of: Callable[[torch.Tensor], torch.dtype]
    types: frozenset[torch.dtype]
    is_on_gpu: Callable[[torch.Tensor], bool]
    decide: Callable[..., Any]  # takes a tuple of arguments, and a dict if there are keywords
    bind: Callable[..., Any]


def as_now(function: Callable[[], object]) -> Question:
    return Question(function, (), function())


def is_constant(value: Any) -> bool:
    """Whether the library can compare it with an argument."""
    if type(value) in SEQUENCES:
        return all(type(item) is int for item in value)
    return type(value) in SCALARS


def kept(value: object) -> object:
    """The program may change a list."""
    return value.copy() if isinstance(value, list) else value


def places_of(tensors: Sequence[object], args: Any, kwargs: Any) -> list[int]:
    """Of the tensors among the arguments. It is empty unless each is there once, the first argument
    is positional, and the library can compare every other argument."""
    given = (*args, *kwargs.values())
    places = [at for tensor in tensors for at, argument in enumerate(given) if argument is tensor]
    others = [argument for at, argument in enumerate(given) if at not in places]
    is_plain = args and len(places) == len(set(places)) == len(tensors)
    return places if is_plain and all(map(is_constant, others)) else []


def items_at(places: Sequence[int]) -> Callable[[Any], Any]:
    """Unlike a plain itemgetter, it gives a tuple for one place or none too."""
    if len(places) > 1:
        return operator.itemgetter(*places)
    return operator.itemgetter(slice(places[0], places[0] + 1) if places else slice(0))


def entry_of(
    guard: Callable[..., bool], places: Sequence[int], args: Any, kwargs: Any, outcome: Outcome
) -> Entry:
    given = (*args, *kwargs.values())
    values_of = items_at([at for at in range(len(given)) if at not in places])
    arguments = (len(args), items_at(places), values_of, tuple(map(kept, values_of(given))))
    conditions, plan, reason, launch = outcome
    address = (plan and plan.pointer.value) or 0
    return Entry(*arguments, tuple(kwargs), guard, conditions, address, reason, launch, plan)


def hook_type(base: type, is_method: bool) -> Any:
    """A subclass that the library calls and binds. Its instances need a Context as `_context`."""
    signature = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.py_object, ctypes.c_int)
    return signature(("kernrank_python_hook_type_1", _library.library()))((base,), is_method)
