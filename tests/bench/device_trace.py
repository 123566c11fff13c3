"""What the GPU does during each of some calls, from CUPTI by way of PyTorch's profiler."""

from __future__ import annotations

import json
import tempfile
from pathlib import Path
from typing import Any, Callable, NamedTuple

import torch
from torch.profiler import ProfilerActivity, profile

GEMM_OPERATORS = {"aten::mm", "aten::addmm", "aten::bmm", "aten::baddbmm"}
FENCE = "spin_kernel"  # of torch.cuda._sleep


class Launch(NamedTuple):
    """A kernel, memset or copy."""

    name: str
    start_us: float
    duration_us: float
    operator: int | None  # the "External id" of the one that launched it
    by_gemm: bool = False


def wait_for_gpu() -> None:
    if torch.cuda.is_available():
        torch.cuda.synchronize()


def fence() -> None:
    if torch.cuda.is_available():
        torch.cuda._sleep(1)


def events_of(
    work: Callable[[], object], operators: bool, shapes: bool = False
) -> list[dict[str, Any]]:
    activities = [ProfilerActivity.CUDA] if torch.cuda.is_available() else []
    if operators or not activities:
        activities.append(ProfilerActivity.CPU)
    with profile(activities=activities, record_shapes=shapes) as profiler:
        work()
        wait_for_gpu()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "trace.json"
        profiler.export_chrome_trace(str(path))
        return list(json.loads(path.read_text(errors="replace"))["traceEvents"])


def on_gpu(events: list[dict[str, Any]]) -> list[Launch]:
    """In the order of their starts."""
    found = [e for e in events if e.get("cat") in ("kernel", "gpu_memset", "gpu_memcpy")]
    found.sort(key=lambda e: e["ts"])
    return [Launch(e["name"], e["ts"], e["dur"], e["args"].get("External id")) for e in found]


def launches_of(work: Callable[[], object]) -> list[Launch]:
    """As on_gpu gives them, without their operators. For a long run, whose trace would take many
    times as long to write and read as to make."""
    activity = ProfilerActivity.CUDA if torch.cuda.is_available() else ProfilerActivity.CPU
    with profile(activities=[activity]) as profiler:
        work()
        wait_for_gpu()
    results = profiler.profiler.kineto_results
    events = [e for e in results.events() if e.device_type().name == activity.name]
    events.sort(key=lambda e: e.start_ns())
    first_ns = results.trace_start_ns()
    return [
        Launch(e.name(), (e.start_ns() - first_ns) / 1e3, e.duration_ns() / 1e3, None)
        for e in events
    ]


def trace_calls(
    call: Callable[[], object],
    count: int,
    prepare: Callable[[], object] = lambda: None,
    operators: bool = False,
) -> list[list[Launch]]:
    """The launches of each call, without those of `prepare`; none without a GPU. `by_gemm` needs
    `operators`. The profiler can lose its first records, so two more calls come first."""

    def work() -> None:
        for _ in range(count + 2):
            prepare()
            fence()
            call()
            fence()

    events = events_of(work, operators)
    gemm_ids = {e["args"].get("External id") for e in events if e.get("name") in GEMM_OPERATORS}
    gemm_ids |= {None, 0}  # a launch that no operator owns must not flatter the GEMMs
    spans: list[list[Launch]] = [[]]
    for launch in on_gpu(events):
        if FENCE in launch.name:
            spans.append([])
        else:
            spans[-1].append(launch._replace(by_gemm=launch.operator in gemm_ids))
    return spans[-2::-2][:count]


def busy_us(launches: list[Launch]) -> float:
    """How long at least one of them was running."""
    total, reached = 0.0, float("-inf")
    for launch in launches:
        end = launch.start_us + launch.duration_us
        total += max(0.0, end - max(reached, launch.start_us))
        reached = max(reached, end)
    return total
