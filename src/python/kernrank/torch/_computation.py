"""How a function of PyTorch is described as a problem."""

from __future__ import annotations

import dataclasses
import operator
from typing import Any, Callable, NamedTuple, Sequence, Tuple

import torch

from .. import _problems
from .._layout import Layout

Tensors = Tuple[torch.Tensor, ...]
FLOATS = frozenset({torch.float16, torch.bfloat16, torch.float32, torch.float64})


class Gradient(NamedTuple):
    # From the result's gradient and the saved tensors, those of the inputs. If it is None, PyTorch
    # keeps the calls that autograd records.
    compute: Callable[..., Tensors] | None
    saves_inputs: bool = False
    saves_result: bool = False


PYTORCHS_OWN = Gradient(None)


class Computation(NamedTuple):
    problem: _problems.Problem
    fields: str  # the rest of its line
    results: tuple[Layout, ...]  # in the order of the plan's operands
    gradient: Gradient | None  # None if the result has none
    gather: Callable[[Tensors], Any] = operator.itemgetter(0)  # makes what the call returns
    # PyTorch may hand it to cuBLAS. The preloaded library then records and replaces it.
    may_reach_cublas: bool = False


@dataclasses.dataclass(frozen=True)
class Operation:
    words: str  # that the lines of all its problems have
    types: frozenset[torch.dtype]  # of the first tensor
    # Takes the call's arguments, and gives its tensors in the order of the plan's operands, and its
    # options. Raises TypeError for any that it does not know, and PyTorch then judges those.
    read: Callable[..., tuple[Tensors, Any]]
    # Takes the tensors' layouts, the options, and whether autocast is on. Gives None, or raises
    # ValueError, unless a problem means exactly what PyTorch does.
    describe: Callable[[Sequence[Layout], Any, bool], Computation | None]


ABSENT = object()
