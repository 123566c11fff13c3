"""What happens to the calls of one function that have the same layouts and options."""

from __future__ import annotations

import ctypes
import functools
from typing import Any, Callable, Hashable

import torch

from .. import _library
from .._layout import LONG_NAMES
from . import _cuda
from ._choice import Race
from ._computation import Computation, Tensors
from ._race import race
from ._settled import Launch, Outcome, Question, as_now

# A race holds for its winner until the rows have doubled.
races: dict[Hashable, Race] = {}
# By device: whether PyTorch gives cuBLAS the calls that it may, once a first call has shown it.
reaches_cublas: dict[int, bool] = {}

address_of = torch.Tensor.data_ptr
is_deterministic = torch._C._get_deterministic_algorithms


class Differentiable(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(ctx: Any, gradient: Any, run: Callable[[], Any], *tensors: torch.Tensor) -> Any:
        result = run()
        ctx.compute = gradient.compute
        ctx.save_for_backward(*tensors * gradient.saves_inputs, *(result,) * gradient.saves_result)
        return result

    @staticmethod
    def backward(ctx: Any, grad: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        return (None, None, *ctx.compute(grad, *ctx.saved_tensors))


class Replacement:
    def __init__(
        self,
        plan: _library.PlanHandle,
        computation: Computation,
        requires_grad: bool,
        counts_passes: bool,
    ) -> None:
        self.plan, self.device, self.winner = plan, plan.device, plan.graph_winner
        self.gradient = computation.gradient if requires_grad else None
        self.avoids_autograd = self.gradient is not None and not self.gradient.compute
        self.gather, problem = computation.gather, computation.problem
        self.results = tuple(
            (result.shape, result.strides, getattr(torch, LONG_NAMES[result.type]))
            for result in computation.results
        )
        similar = problem._replace(rows=problem.rows.bit_length())
        self.race_key = (similar, computation.fields, self.device, self.winner and self.winner[0])
        self.race: Race | None = None
        # Once it is known what every call comes to: the winner, or a reason to pass it on.
        self.wins_eagerly = False
        self.loses: int | None = None if self.winner else _library.NO_WINNER
        self.counts_passes = counts_passes
        self.is_idle = False  # it has lost, and nobody counts its calls
        self.may_reach_cublas = computation.may_reach_cublas
        if self.may_reach_cublas and self.device in reaches_cublas:
            self.heed_cublas()

    def heed_cublas(self) -> None:
        """The preloaded library takes the calls that reach cuBLAS, so none is counted twice."""
        self.may_reach_cublas = False
        if reaches_cublas[self.device]:
            self.loses, self.counts_passes, self.is_idle = _library.NO_WINNER, False, True

    def outcome(self, conditions: tuple[Question, ...]) -> Outcome | None:
        """What `call` comes to from now on, under these conditions and those that it adds. None if
        that is not yet known, or takes Python."""
        if self.may_reach_cublas:
            return None
        if self.avoids_autograd and not self.is_idle:
            conditions += (as_now(torch.is_grad_enabled),)
            if conditions[-1].answer:
                return Outcome(conditions)
        if self.loses is not None:
            if self.counts_passes:
                return Outcome(conditions, self.plan, self.loses)
            return Outcome() if self.is_idle else None
        conditions += (as_now(is_deterministic),)
        if conditions[-1].answer:
            return Outcome(conditions, self.plan, _library.NOT_COMPARED)
        if not self.race or self.device != _cuda.current_device():
            return None
        conditions += (as_now(_cuda.current_device),)
        if self.gradient and not self.avoids_autograd:
            conditions += (as_now(torch.is_grad_enabled),)
        with_autograd = self.gradient is not None and torch.is_grad_enabled()
        if not self.race.wins_eagerly(with_autograd):
            eager = as_now(_cuda.is_capturing_on_current_device)
            passed = Outcome((*conditions, eager), self.plan, _library.HOST_BOUND)
            return None if eager.answer else passed
        if with_autograd:
            return None
        run = ctypes.cast(self.plan.run, ctypes.c_void_p).value
        assert run
        allocate, stream_of = _cuda.empty_on_current_device, _cuda.current_stream
        launch = Launch(run, allocate, self.results, self.gather, stream_of, self.device)
        return Outcome(conditions, self.plan, launch=launch)

    def first_call(self, own: Callable[[], Any]) -> Any:
        before = _library.cublas_calls()
        result = own()
        reaches_cublas[self.device] = _library.cublas_calls() != before
        self.heed_cublas()
        if not self.is_idle:
            self.plan.count_passed(_library.NOT_COMPARED)
        return result

    def call(self, tensors: Tensors, original: Callable[..., Any], args: Any, kwargs: Any) -> Any:
        with_autograd = self.gradient is not None and torch.is_grad_enabled()
        if with_autograd and self.avoids_autograd:
            return original(*args, **kwargs)
        if self.may_reach_cublas:
            return self.first_call(functools.partial(original, *args, **kwargs))
        if with_autograd or not self.wins_eagerly or is_deterministic():
            reason = self.loses
            if reason is None:
                own = functools.partial(original, *args, **kwargs)
                reason = self.objection(tensors, own, with_autograd)
            if reason is not None:
                self.plan.count_passed(reason)
                self.is_idle = self.loses is not None and not self.counts_passes
                self.plan.begin()
                try:
                    return original(*args, **kwargs)
                finally:
                    self.plan.end()
            if with_autograd:
                plain = functools.partial(self.call, tensors, original, args, kwargs)
                return Differentiable.apply(self.gradient, plain, *tensors)
        result = self.launch(tensors, self.plan.run)
        return original(*args, **kwargs) if result is None else result

    def launch(self, tensors: Tensors, run: Callable[..., int]) -> Any:
        """None if the library did not take the call."""
        plan, device = self.plan, self.device
        if device != _cuda.current_device():
            with _cuda.on_device(device):
                return self.launch(tensors, run)
        results = tuple([_cuda.empty_on_current_device(*layout) for layout in self.results])
        addresses = plan.pack(*map(address_of, tensors), *map(address_of, results))
        failed = run(plan.pointer, addresses, _cuda.current_stream(device))
        return None if failed else self.gather(results)

    def compare(self, tensors: Tensors, own: Callable[[], object]) -> None:
        """Finds a race, or holds one unless the stream is being captured."""
        assert self.winner
        if self.race_key not in races and not _cuda.is_capturing(self.device):
            ours = functools.partial(self.launch, tensors, self.plan.rehearse)
            if ours() is None:  # a call that launches nothing would win any race
                self.loses = _library.UNSUITED
                return
            races[self.race_key] = race(ours, own, self.device, self.winner.time_us)
        self.race = races.get(self.race_key)
        if self.race:
            self.wins_eagerly = self.race.wins_eagerly(with_autograd=False)
            self.loses = None if self.race.wins_on_gpu() else _library.OWN_AS_FAST
            saved_us = self.race.own.gpu_us - self.race.ours.gpu_us
            self.plan.set_own_time(self.winner.time_us + saved_us)

    def objection(
        self, tensors: Tensors, own: Callable[[], object], with_autograd: bool
    ) -> int | None:
        """Why PyTorch is to compute this call, as a reason of kernrank_plan_pass."""
        # A race can end otherwise in the next run, and the last bits of a sum with it.
        if is_deterministic():
            return _library.NOT_COMPARED
        if not self.race:
            if any(t.data_ptr() % o.alignment for t, o in zip(tensors, self.plan.operands)):
                return _library.UNSUITED
            self.compare(tensors, own)
        if self.loses is not None:
            return self.loses
        if not self.race:
            return _library.NOT_COMPARED
        if self.race.wins_eagerly(with_autograd) or _cuda.is_capturing(self.device):
            return None
        return _library.HOST_BOUND
