"""Whether a winner replaces PyTorch's kernel, from the times of the two."""

from __future__ import annotations

from typing import NamedTuple

LEAST_GAIN = 1.03  # on the GPU; less is a tie
HOST_NOISE = 1.1  # of a few calls' time on the host
# Taking a call through autograd in Python, forward and backward, in plain calls' host time.
AUTOGRAD_CALLS = 6


class Times(NamedTuple):
    """Of one call."""

    host_us: float
    gpu_us: float


class Race(NamedTuple):
    ours: Times
    own: Times

    def wins_on_gpu(self) -> bool:
        return self.ours.gpu_us * LEAST_GAIN < self.own.gpu_us

    def wins_eagerly(self, with_autograd: bool) -> bool:
        """The slower of host and GPU sets the pace of eager calls, and that must not get slower."""
        host_us = self.ours.host_us + with_autograd * AUTOGRAD_CALLS * self.own.host_us
        return self.wins_on_gpu() and host_us <= max(self.own.host_us * HOST_NOISE, self.own.gpu_us)
