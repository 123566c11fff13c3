"""Times PyTorch eager, torch.compile, CUB and DeepGEMM on some cases, a line of JSON for each.

    peers.py FOLDER PROBLEM...

bench.py starts many of these. Each compiles its cases, prints that it is ready, and times them once
standard input has ended. FOLDER holds the CUB libraries and the lock on the GPU. As in kernrank, L2
is evicted before each call by reading four times its size, and only a right answer counts.
"""

from __future__ import annotations

import contextlib
import ctypes
import fcntl
import functools
import math
import os
import statistics
import sys
import time
from pathlib import Path
from typing import Any, Callable, Iterator, Sequence

import row_peers
import serving_peers
import torch
from cases import Case
from device_trace import busy_us, trace_calls, wait_for_gpu
from processes import print_object
from serving_peers import Call
from torch._inductor.runtime.benchmarking import benchmarker

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
TYPES = {"f16": torch.float16, "bf16": torch.bfloat16, "f32": torch.float32, "f64": torch.float64}
REDUCTIONS: dict[str, Callable[..., torch.Tensor]] = {
    "sum": torch.sum,
    "mean": torch.mean,
    "max": torch.amax,
    "amax": functools.partial(torch.linalg.vector_norm, ord=math.inf),
    "norm1": functools.partial(torch.linalg.vector_norm, ord=1),
    "norm2": functools.partial(torch.linalg.vector_norm, ord=2),
    "argmax": torch.argmax,
    "argmin": torch.argmin,
}
CALLS = 41
HOPELESS_MS = 10  # every case can be done in a fraction of 1 ms
TOLERANCE = 0.02


@contextlib.contextmanager
def sole_use_of_gpu(folder: Path) -> Iterator[None]:
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
        wait_for_gpu()


def wall_ms(call: Callable[[], object]) -> float:
    wait_for_gpu()
    start = time.perf_counter()
    call()
    wait_for_gpu()
    return (time.perf_counter() - start) * 1e3


def guard_autotuner(folder: Path) -> None:
    """Inductor's measurements get the GPU to themselves, and do not dwell on a hopeless kernel."""
    measure = benchmarker.benchmark_gpu

    def guarded(call: Callable[[], object], *words: Any, **options: Any) -> Any:
        with sole_use_of_gpu(folder):
            glance_ms = wall_ms(call)
            if glance_ms > HOPELESS_MS:
                glance_ms = wall_ms(call)
            return glance_ms if glance_ms > HOPELESS_MS else measure(call, *words, **options)

    benchmarker.benchmark_gpu = guarded


def draw(case: Case, key: str) -> torch.Tensor:
    """Extremes get long tails, as they do in kernrank."""
    values = torch.empty(case.numbers(key), dtype=TYPES[case["dtype"]], device=DEVICE)
    if case.fields.get("layout") == "nhwc":
        values = values.contiguous(memory_format=torch.channels_last)
    func = case.fields.get("func", "")
    return values.normal_() if "max" in func or "min" in func else values.uniform_(-1, 1)


def check_close(got: torch.Tensor, right: torch.Tensor) -> None:
    error = float((got - right).norm() / right.norm())
    if not error <= TOLERANCE:
        raise RuntimeError(f"wrong by {error:.1e}")


class ServingContest:
    def __init__(self, case: Case) -> None:
        self.case = case
        self.peers, self.expected = serving_peers.layer_of(case, DEVICE)

    def check(self, outputs: Sequence[torch.Tensor]) -> None:
        check_close(torch.cat(list(outputs)), self.expected())


class Contest:
    """The inputs of a case, and what PyTorch computes from them."""

    def __init__(self, case: Case) -> None:
        self.case = case
        self.peers = {"eager": self.eager, "compile": self.compiled}
        keys = ["shape", "weights", "shape"] if case.operation == "prelu" else ["shape"]
        self.inputs = [draw(case, key) for key in keys]
        self.formula: row_peers.Formula
        self.eager_formula: row_peers.Formula | None = None
        if case.operation in row_peers.OPERATIONS:
            self.inputs, self.formula, self.eager_formula = row_peers.work_of(case, self.inputs[0])
        elif case.operation == "reduce":
            axes, reduce = case.numbers("axes"), REDUCTIONS[case["func"]]
            whole = len(axes) == len(case.numbers("shape"))
            dim = self.dim = None if whole else axes[0] if len(axes) == 1 else axes
            self.formula = lambda x: [reduce(x, dim=dim)]
        elif case["dir"] == "fwd":
            self.formula = lambda x, w, _: [torch.prelu(x, w.flatten())]
        else:
            self.formula = lambda x, w, g: [
                torch.where(x > 0, g, g * w),
                (x.clamp(max=0) * g).sum_to_size(w.shape),
            ]

    def eager(self) -> Call:
        if self.case.operation != "prelu" or self.case["dir"] != "bwd":
            return functools.partial(self.eager_formula or self.formula, *self.inputs)
        x, w = (tensor.detach().requires_grad_() for tensor in self.inputs[:2])
        y = torch.prelu(x, w.flatten())
        return functools.partial(torch.autograd.grad, y, (x, w), self.inputs[2], retain_graph=True)

    def compiled(self) -> Call:
        # A CUDA graph would hold the same kernels, and copy the inputs first.
        function = torch.compile(
            self.formula, mode="max-autotune-no-cudagraphs", dynamic=False, fullgraph=True
        )
        return functools.partial(function, *self.inputs)

    def cub(self, folder: Path, rows: int, length: int) -> Call:
        x, size = self.inputs[0], ctypes.c_size_t()
        function = ctypes.CDLL(str(folder / self.case.cub_library)).cub_reduce
        if self.case["func"] == "argmax":
            pairs = x.new_zeros((rows, max(2, x.element_size() // 2)), dtype=torch.int32)
            out = pairs[:, 0]
        else:
            out = x.new_zeros(rows)
        operands = [ctypes.c_void_p(tensor.data_ptr()) for tensor in (x, out)]
        function(None, ctypes.byref(size), *operands, rows, length)
        scratch = x.new_empty(size.value + 1, dtype=torch.uint8)

        def call() -> Sequence[torch.Tensor]:
            place = ctypes.c_void_p(scratch.data_ptr())
            status = function(place, ctypes.byref(size), *operands, rows, length)
            if status:
                raise RuntimeError(f"CUDA error {status}")
            return [out]

        return call

    def values(self, outputs: Sequence[torch.Tensor]) -> list[torch.Tensor]:
        """An index is judged by the element that it picks, so that ties do not matter."""
        if self.case.fields.get("func", "").startswith("arg"):
            x, picks = self.inputs[0], outputs[0].long()
            picks = picks.flatten() if self.dim is None else picks.reshape_as(x.select(self.dim, 0))
            outputs = [x.take_along_dim(picks.unsqueeze(self.dim or 0), self.dim)]
        return [output.double().flatten() for output in outputs]

    def check(self, outputs: Sequence[torch.Tensor]) -> None:
        expected = self.formula(*(tensor.double() for tensor in self.inputs))
        for got, right in zip(self.values(outputs), self.values(expected)):
            check_close(got, right)


def contest_of(case: Case) -> Contest | ServingContest:
    return ServingContest(case) if case.operation in serving_peers.OPERATIONS else Contest(case)


@contextlib.contextmanager
def failure_reported(case: Case, peer: str) -> Iterator[None]:
    try:
        yield
    except Exception as failure:  # noqa: BLE001 (the other peers still run)
        reason = f"{type(failure).__name__}: {failure}".splitlines()[0][:200]
        print_object(case=case.title, peer=peer, failure=reason)


def time_peer(
    contest: Contest | ServingContest, peer: str, call: Call, evict: Callable[[], object]
) -> None:
    contest.check(call())
    calls = trace_calls(call, CALLS if wall_ms(call) < HOPELESS_MS else 3, evict)
    if not any(calls):
        raise RuntimeError("the profiler saw no kernel")
    times = sorted(map(busy_us, calls))
    print_object(
        case=contest.case.title,
        peer=peer,
        busy_us=statistics.median(times),
        spread_us=times[len(times) * 3 // 4] - times[len(times) // 4],
        launches=[launch.name[:100] for launch in calls[0]],
    )


def main() -> None:
    folder, cases = Path(sys.argv[1]), [Case(line) for line in sys.argv[2:]]
    guard_autotuner(folder)
    torch.manual_seed(1)
    torch._dynamo.config.recompile_limit = len(cases) + 1  # past it, cases would run uncompiled
    with sole_use_of_gpu(folder):
        contests = [contest_of(case) for case in cases]
        l2_bytes = torch.cuda.get_device_properties(0).L2_cache_size if DEVICE == "cuda" else 1
        evict = torch.zeros(l2_bytes, dtype=torch.float32, device=DEVICE).sum
    entries = []
    for contest in contests:
        for peer, make in contest.peers.items():
            with failure_reported(contest.case, peer):
                call = make()
                call()
                entries.append((contest, peer, call))
    trace_calls(evict, 1)  # the profiler is slow to start
    name = torch.cuda.get_device_name() if DEVICE == "cuda" else "CPU"
    print_object(ready=True, device=name, torch=torch.__version__)

    sys.stdin.read()
    for contest in contests:
        rows = contest.case.as_rows()
        if rows and isinstance(contest, Contest):
            with failure_reported(contest.case, "cub"):
                entries.append((contest, "cub", contest.cub(folder, *rows)))
    for contest, peer, call in entries:
        with failure_reported(contest.case, peer):
            time_peer(contest, peer, call, evict)
    os._exit(0)  # the next process is waiting, and PyTorch takes seconds to unload


if __name__ == "__main__":
    main()
