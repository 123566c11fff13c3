"""A short race of a winner against PyTorch's kernel, on the program's own tensors and stream."""

from __future__ import annotations

from typing import Callable

import torch

from .. import _driver
from . import _cuda
from ._choice import Race, Times

ROUNDS = 3
MOST_CALLS, ROUND_US = 8, 100  # a round has fewer calls of a long kernel
HOLD_US_PER_CALL = 20  # more than the host takes, or the GPU would wait for it


def race(
    ours: Callable[[], object], own: Callable[[], object], device: int, time_us: float
) -> Race:
    """`time_us` is what the winner is expected to take, and it has run once. Each side gets its
    best round."""
    count = max(1, min(MOST_CALLS, int(ROUND_US // time_us))) if time_us > 0 else 1
    with torch.no_grad(), _cuda.on_device(device), _driver.beside_captures():
        own()  # a first call loads its kernels
        hold_us = HOLD_US_PER_CALL * (count + 2)
        timings = [_cuda.start_timing(call, count, hold_us) for call in (ours, own) * ROUNDS]
        times = [finish() for finish in timings]
    return Race(*(Times(*map(min, zip(*times[side::2]))) for side in (0, 1)))
