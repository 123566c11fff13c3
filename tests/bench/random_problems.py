#!/usr/bin/env python3
"""Prints a profile of seeded random reductions and PReLUs of 16 to 64 MB, with odd sizes.

random_problems.py COUNT [SEED [rows|serving]]

With the word rows, the problems are of softmax, norm and topk instead. With serving, they are
layers in scaled fp8 and mixtures of experts, of any size that a server meets.
"""

from __future__ import annotations

import math
import random
import sys

BYTES = {"f16": 2, "bf16": 2, "f32": 4, "f64": 8, "i8": 1, "u8": 1, "i32": 4}
FUNCS = ["sum", "prod", "min", "max", "amax", "mean", "norm1", "norm2", "argmax", "argmin"]


def shape(draw: random.Random, rank: int, dtype: str) -> list[int]:
    elements = draw.uniform(16e6, 64e6) / BYTES[dtype]
    shares = [draw.expovariate(1) for _ in range(rank)]
    sizes = [max(2, round(elements ** (share / sum(shares)))) for share in shares]
    longest = sizes.index(max(sizes))
    sizes[longest] = math.ceil(elements * sizes[longest] / math.prod(sizes))
    return sizes


def text(sizes: list[int]) -> str:
    return "x".join(map(str, sizes))


def reduction(draw: random.Random) -> str:
    dtype = draw.choice(["f16", "bf16", "f32", "f64", "i8", "i32"])
    rank = draw.randint(1, 5)
    axes = "+".join(map(str, sorted(draw.sample(range(rank), draw.randint(1, max(1, rank - 1))))))
    sizes = text(shape(draw, rank, dtype))
    return f"reduce func={draw.choice(FUNCS)} shape={sizes} axes={axes} dtype={dtype}"


def prelu(draw: random.Random) -> str:
    direction = draw.choice(["fwd", "bwd"])
    dtype = draw.choice(["f16", "bf16", "f32"] + ["i8", "u8", "i32"] * (direction == "fwd"))
    sizes = shape(draw, draw.randint(2, 5), dtype)
    weights = [size if draw.random() < 0.4 else 1 for size in sizes]
    layout = draw.choice(["nchw", "nhwc"])
    return (
        f"prelu dir={direction} shape={text(sizes)} weights={text(weights)} "
        f"layout={layout} dtype={dtype}"
    )


def along_rows(draw: random.Random) -> str:
    """Half of the widths are multiples of 8, as those of most models are."""
    dtype, operation = draw.choice(["f16", "bf16", "f32"]), draw.choice(["softmax", "norm", "topk"])
    columns = round(2 ** draw.uniform(3, 18)) // (unit := draw.choice([1, 8])) * unit
    rows = math.ceil(draw.uniform(16e6, 64e6) / BYTES[dtype] / columns)
    direction, switch = draw.choice(["fwd", "bwd"]), draw.choice(["no", "yes"])
    fields = {
        "softmax": f"dir={direction} log={switch}",
        "norm": f"dir={direction} func={draw.choice(['rms', 'layer'])} residual={switch}",
        "topk": f"k={round(min(1024, columns / 4) ** draw.random())}",
    }
    return f"{operation} shape={rows}x{columns} dtype={dtype} {fields[operation]}"


def serving(draw: random.Random) -> str:
    """Each size is a multiple of what PyTorch needs for it. Experts weigh up to 1 GB together."""

    def size(least: int, most: int, unit: int) -> int:
        return round(least * math.pow(most / least, draw.random()) / unit) * unit

    if draw.random() < 0.6:
        m, n, k = size(1024, 16384, 128), size(4, 8192, 4), size(1024, 16384, 512)
        return f"gemm m={m} n={n} k={k} ta=t types=e4m3 scaling={draw.choice(['row', 'block'])}"
    groups, sizes = draw.choice([8, 16, 32, 64, 128, 256]), draw.choice(["even", "zipf"])
    widest = math.isqrt(2**29 // groups)
    m, n, k = size(512, widest, 128), size(16, 16384, 1), size(512, widest, 128)
    return f"grouped m={m} n={n} k={k} groups={groups} sizes={sizes} types=bf16"


def main() -> None:
    draw = random.Random(int(sys.argv[2]) if len(sys.argv) > 2 else 1)
    for _ in range(int(sys.argv[1])):
        if sys.argv[3:]:
            print({"rows": along_rows, "serving": serving}[sys.argv[3]](draw))
        else:
            print(prelu(draw) if draw.random() < 0.25 else reduction(draw))


if __name__ == "__main__":
    main()
