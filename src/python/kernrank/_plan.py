"""One problem with its winner, as a function of tensors. Nothing here knows an operation."""

from __future__ import annotations

import itertools
from typing import Any, Mapping, Sequence

from ._layout import COMPLEX, Layout, dense
from ._library import Operand, PlanHandle, Winner, check
from ._tensors import View, allocate, stream_for, view_of


def has_complex_type(operand: Operand) -> bool:
    """The parts of a complex i8 stay an axis."""
    return operand.is_complex and operand.type in COMPLEX


def layout_of(operand: Operand) -> Layout:
    """As a tensor of Python has it. A blocked layout is flat."""
    if operand.is_blocked:
        return dense(operand.type, [operand.bytes // operand.element_bytes])
    if has_complex_type(operand):
        strides = tuple(stride // 2 for stride in operand.strides[:-1])
        return Layout(COMPLEX[operand.type], operand.shape[:-1], strides)
    return Layout(operand.type, operand.shape, operand.strides)


def check_layout(name: str, found: Layout, wanted: Layout) -> None:
    """Axes of size 1 do not count."""
    if found.type != wanted.type:
        raise TypeError(f"{name} is {found.type}, but must be {wanted.type}")
    if found.axes() != wanted.axes():
        raise ValueError(f"{name} is {found}, but must be {wanted}")


class Plan:
    """What `Results.plan` returns. Call it with the tensors of `operands`, in that order or by
    name. It allocates the outputs that are left out, and returns all outputs: one as it is, and
    several as a tuple."""

    def __init__(self, handle: PlanHandle) -> None:
        self._handle = handle
        self._layouts = {operand.name: layout_of(operand) for operand in handle.operands}
        self.problem: str = handle.problem
        self.device: int = handle.device
        self.operands: tuple[Operand, ...] = handle.operands
        self.winner: Winner | None = handle.winner
        self.graph_winner: Winner | None = handle.graph_winner

    def __repr__(self) -> str:
        return f"<kernrank.Plan of {self.problem!r} on GPU {self.device}>"

    def __call__(self, *tensors: object, stream: object = None, **named: object) -> Any:
        given = {**dict(zip(self._layouts, tensors)), **named}
        if len(given) != len(tensors) + len(named) or not given.keys() <= self._layouts.keys():
            raise TypeError(f"the operands are {', '.join(self._layouts)}; give each at most once")
        given = {name: tensor for name, tensor in given.items() if tensor is not None}
        number = stream_for(stream, given.values())
        views = {name: view_of(name, tensor, number) for name, tensor in given.items()}
        return self._run(given, views, self._layouts, {}, number)

    def _run(
        self,
        given: Mapping[str, object],
        views: Mapping[str, View],
        layouts: Mapping[str, Layout],
        labels: Mapping[str, str],
        stream: int,
    ) -> Any:
        """`layouts` are the operands' own, or others that lie the same way in memory. `labels`
        are the names that the user knows operands by, where those differ."""
        outputs, addresses = [], []
        for operand in self.operands:
            name, tensor = operand.name, given.get(operand.name)
            label = labels.get(name, name)
            if name in views:
                view = views[name]
            elif operand.role == "output":
                size = operand.element_bytes * (1 + has_complex_type(operand))
                tensor = allocate(label, layouts[name], size, given.values(), stream)
                view = view_of(label, tensor, stream)
            else:
                raise TypeError(f"{label} is missing, which {self.problem} reads")
            self._check(label, operand, view, layouts[name])
            addresses.append(view.address)
            if operand.role != "input":
                outputs.append(tensor)
        self._check_apart(addresses, labels)
        status = self._handle.run(self._handle.pointer, self._handle.pack(*addresses), stream)
        if status:
            self._check_aligned(addresses, labels)
            check(status, self.problem)
        return outputs[0] if len(outputs) == 1 else tuple(outputs)

    def _check(self, name: str, operand: Operand, view: View, wanted: Layout) -> None:
        found = view.layout
        if operand.is_blocked and found.is_contiguous():
            found = dense(found.type, [found.span()])
        if found != wanted:
            check_layout(name, found, wanted)
        if view.device != self.device:
            raise ValueError(f"{name} is on GPU {view.device}, but must be on GPU {self.device}")
        if view.read_only and operand.role != "input":
            raise ValueError(f"{name} is read-only")

    def _check_aligned(self, addresses: Sequence[int], labels: Mapping[str, str]) -> None:
        """Only after a failure, since the library serves a GEMM that is aligned worse."""
        for operand, address in zip(self.operands, addresses):
            if self.winner and address % operand.alignment:
                name = labels.get(operand.name, operand.name)
                raise ValueError(f"the address of {name} must be a multiple of {operand.alignment}")

    def _check_apart(self, addresses: Sequence[int], labels: Mapping[str, str]) -> None:
        placed = zip(self.operands, addresses)
        for (other, at), (output, start) in itertools.combinations(placed, 2):
            if output.role != "input" and start < at + other.bytes and at < start + output.bytes:
                names = [labels.get(operand.name, operand.name) for operand in (output, other)]
                raise ValueError(" overlaps ".join(names))
