"""PyTorch's view of the GPU, by its cheapest entry points: those that its own compiler uses."""

from __future__ import annotations

import operator
import time
from typing import Callable

import torch

is_on_gpu = operator.attrgetter("is_cuda")
device_of = torch.Tensor.get_device
on_device = torch.cuda.device
current_device = torch._C._cuda_getDevice
current_stream = torch._C._cuda_getCurrentRawStream
is_capturing_on_current_device = torch._C._cuda_isCurrentStreamCapturing
empty_on_current_device = torch._C._dynamo.guards._empty_strided_cuda

CYCLES_PER_US = 3000  # more than any GPU's


def is_capturing(device: int) -> bool:
    if device == current_device():
        return bool(is_capturing_on_current_device())
    with on_device(device):
        return is_capturing(device)


def start_timing(
    call: Callable[[], object], count: int, hold_us: float
) -> Callable[[], tuple[float, float]]:
    """Enqueues the calls behind a kernel that holds the stream for that long, so that the GPU finds
    them all waiting and the host never waits. Returns a function that waits for them, and gives the
    time of one on the host and on the GPU."""
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    torch.cuda._sleep(int(hold_us * CYCLES_PER_US))
    start.record()
    began = time.perf_counter()
    for _ in range(count):
        call()
    host_us = (time.perf_counter() - began) * 1e6
    end.record()

    def finish() -> tuple[float, float]:
        end.synchronize()
        return host_us / count, start.elapsed_time(end) * 1e3 / count

    return finish
