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
    by_gemm: bool


def wait_for_gpu() -> None:
    if torch.cuda.is_available():
        torch.cuda.synchronize()


def fence() -> None:
    if torch.cuda.is_available():
        torch.cuda._sleep(1)


def events_of(work: Callable[[], None], operators: bool) -> list[dict[str, Any]]:
    activities = [ProfilerActivity.CUDA] if torch.cuda.is_available() else []
    if operators or not activities:
        activities.append(ProfilerActivity.CPU)
    with profile(activities=activities) as profiler:
        work()
        wait_for_gpu()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "trace.json"
        profiler.export_chrome_trace(str(path))
        return list(json.loads(path.read_text(errors="replace"))["traceEvents"])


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
    on_gpu = [e for e in events if e.get("cat") in ("kernel", "gpu_memset", "gpu_memcpy")]
    spans: list[list[Launch]] = [[]]
    for event in sorted(on_gpu, key=lambda e: e["ts"]):
        if FENCE in event["name"]:
            spans.append([])
        else:
            by_gemm = event["args"].get("External id") in gemm_ids
            spans[-1].append(Launch(event["name"], event["ts"], event["dur"], by_gemm))
    return spans[-2::-2][:count]


def busy_us(launches: list[Launch]) -> float:
    """How long at least one of them was running."""
    total, reached = 0.0, float("-inf")
    for launch in launches:
        end = launch.start_us + launch.duration_us
        total += max(0.0, end - max(reached, launch.start_us))
        reached = max(reached, end)
    return total
