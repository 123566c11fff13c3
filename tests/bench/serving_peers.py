"""What PyTorch and DeepGEMM compute for a scaled fp8 layer or for 16-bit experts; peers.py times
it. Block scales need m and k to be multiples of 128."""

from __future__ import annotations

import importlib
import itertools
from typing import Any, Callable, NamedTuple, Sequence

import torch
from cases import Case
from torch import Tensor

OPERATIONS = ("gemm", "grouped")
BLOCK = 128
Call = Callable[[], Sequence[Tensor]]


class Layer(NamedTuple):
    """Each call gives the results of the tokens, in one part or several."""

    peers: dict[str, Callable[[], Call]]  # each prepares its call
    expected: Callable[[], Tensor]


def deep_gemm() -> Any:
    return importlib.import_module("deep_gemm")


def widened(values: Tensor, scales: Tensor) -> Tensor:
    for axis, (size, count) in enumerate(zip(values.shape, scales.shape)):
        scales = scales.repeat_interleave(size // count, axis)
    return values.double() * scales


def scaled(case: Case) -> Layer:
    m, n, k = (int(case[side]) for side in "mnk")
    x, weights = (torch.randn(rows, k).to(torch.float8_e4m3fn) for rows in (n, m))
    has_blocks = case["scaling"] == "block"
    of_x = torch.rand(k // BLOCK, n).T if has_blocks else torch.rand(n, 1)
    of_weights = torch.rand((m // BLOCK, k // BLOCK) if has_blocks else (m, 1))

    def eager() -> Call:
        is_fast = case.fields.get("accumulate") == "fast"
        operands = x, weights.T, of_x, of_weights.T
        return lambda: [torch._scaled_mm(*operands, None, None, torch.bfloat16, is_fast)]

    def deepgemm() -> Call:
        product, out = deep_gemm().fp8_gemm_nt, x.new_empty((n, m), dtype=torch.bfloat16)

        def call() -> Sequence[Tensor]:
            product((x, of_x), (weights, of_weights), out, compiled_dims="nk")
            return [out]

        return call

    peers = {"eager": eager, "deepgemm": deepgemm} if has_blocks else {"eager": eager}
    return Layer(peers, lambda: widened(x, of_x) @ widened(weights, of_weights).T)


def routing(case: Case) -> list[int]:
    """The tokens of each group, by the rule of kernrank-profile(5)."""
    if case["sizes"] not in ("even", "zipf"):
        return case.numbers("sizes")
    tokens = int(case["n"])
    shares = [1 / (1 + g * (case["sizes"] == "zipf")) for g in range(int(case["groups"]))]
    sizes = [int(tokens * share / sum(shares)) for share in shares]
    for group in range(tokens - sum(sizes)):
        sizes[group] += 1
    return sizes


def experts(case: Case) -> Layer:
    m, n, k = (int(case[side]) for side in "mnk")
    sizes, dtype = routing(case), {"bf16": torch.bfloat16, "f16": torch.float16}[case["types"]]
    x, weights = torch.randn(n, k, dtype=dtype), torch.randn(len(sizes), m, k, dtype=dtype)
    ends = torch.tensor(list(itertools.accumulate(sizes)), dtype=torch.int32)
    pairs = [(part, w) for part, w in zip(torch.split(x, sizes), weights) if len(part)]

    def deepgemm() -> Call:
        """It wants each group's tokens in a slot of their own. Moving them there is not timed."""
        product, room = deep_gemm().m_grouped_bf16_gemm_nt_masked, max(sizes) + -max(sizes) % BLOCK
        slots, out = (x.new_zeros(len(sizes), room, width) for width in (k, m))
        for slot, part in zip(slots, torch.split(x, sizes)):
            slot[: len(part)] = part
        counts, parts = ends.new_tensor(sizes), [slot[:size] for slot, size in zip(out, sizes)]

        def call() -> Sequence[Tensor]:
            product(slots, weights, out, counts, max(1, n // len(sizes)))
            return parts

        return call

    peers: dict[str, Callable[[], Call]] = {
        "eager": lambda: lambda: [torch._grouped_mm(x, weights.mT, ends)],
        "loop": lambda: lambda: [part @ w.T for part, w in pairs],
        "deepgemm": deepgemm,
    }
    return Layer(peers, lambda: torch.cat([part.double() @ w.double().T for part, w in pairs]))


def layer_of(case: Case, device: str) -> Layer:
    with torch.device(device):
        return scaled(case) if case.operation == "gemm" else experts(case)
