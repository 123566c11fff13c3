#!/usr/bin/env python3
"""Times cuBLAS's default for some GEMMs with kernrank and with PyTorch's profiler.

    timer_agreement.py KERNRANK

Both evict L2 by reading four times its size before each call. A line is comparable only where both
ran the same kernels. Exits 1 if such a line differs by more than 3%.
"""

from __future__ import annotations

import json
import statistics
import subprocess
import sys
from typing import Any

import torch
from torch.profiler import ProfilerActivity, profile

SHAPES = [(4096, 16, 4096), (6144, 200, 4096), (28672, 64, 4096)]
CALLS = 60


def with_kernrank(program: str, m: int, n: int, k: int) -> tuple[float, list[str]]:
    problem = f"gemm m={m} n={n} k={k} ta=t types=bf16"
    flags = "--device 0 --candidate cublas:default --format json"
    printed = subprocess.check_output([program, "run", problem, *flags.split()], text=True)
    row = next(
        r for r in map(json.loads, printed.splitlines()) if r["candidate"] == "cublas:default"
    )
    return row["time_us"], [launch["name"] for launch in row["launches"]]


def with_pytorch(m: int, n: int, k: int) -> tuple[float, list[str]]:
    weights, x = (torch.rand(rows, k, device="cuda").mul(2).sub(1).bfloat16() for rows in (m, n))
    evictor = torch.zeros(torch.cuda.get_device_properties(0).L2_cache_size, device="cuda")
    out = x @ weights.t()
    with profile(activities=[ProfilerActivity.CUDA]) as profiler:
        for _ in range(CALLS):
            evictor.sum()
            torch.mm(x, weights.t(), out=out)
        torch.cuda.synchronize()
    events = [e for e in profiler.events() if e.device_type == torch.autograd.DeviceType.CUDA]
    calls: list[list[Any]] = [[]]
    for event in sorted(events, key=lambda e: e.time_range.start):
        if "at::native" in event.name or event.name.startswith("Memset"):
            calls.append([])
        else:
            calls[-1].append(event)
    calls = [call for call in calls if call]
    spans = [max(e.time_range.end for e in call) - call[0].time_range.start for call in calls]
    return statistics.median(spans), [event.name for event in calls[-1]]


def main() -> int:
    worst = 0.0
    for shape in SHAPES:
        ours, our_kernels = with_kernrank(sys.argv[1], *shape)
        theirs, their_kernels = with_pytorch(*shape)
        same = len(our_kernels) == len(their_kernels) and our_kernels[0] == their_kernels[0]
        difference = ours / theirs - 1
        worst = max(worst, abs(difference) if same else 0)
        verdict = f"{difference:+.1%}" if same else f"other kernels: {their_kernels}"
        print(f"{shape}: kernrank {ours:.2f} us, PyTorch {theirs:.2f} us, {verdict}")
    return int(worst > 0.03)


if __name__ == "__main__":
    sys.exit(main())
