"""Measures key to paint on top's screen, while a pretend program runs 10,000 different kernels.

usage: top_latency.py BUILD_FOLDER [KEYS]

The folder must hold a build with CUDA, and tests/tui/pretend_launches; no GPU is needed. As in
workstation_latency.py, every figure includes a whole repaint of 200x60 cells.
"""

from __future__ import annotations

import itertools
import statistics
import sys
import tempfile
from pathlib import Path

from workstation_latency import KEY_GAP_S, Session

KERNELS, PROBLEMS, RANGES = 10_000, 1_000, 50
# As long as PyTorch's symbols are, and demangled to about 400 characters.
SYMBOL = (
    "_ZN2at6native29vectorized_elementwise_kernelILi{}EZZZNS0_21direct_copy_kernel_cudaERNS_18"
    "TensorIteratorBaseEENKUlvE0_clEvENKUlvE5_clEvEUlfE_St5arrayIPcLm2EEEEviT0_T1_"
)
CASES = {
    "moving": ("", "jjjGkkg"),
    "sorting by each column": ("", ">>>I"),
    "grouping": ("", "2341"),
    "typing a filter": ("/", "copy float\x15"),
    "sorting under a filter": ("copy float\r", ">>>I"),
}


def launches() -> str:
    lines = []
    for number in range(KERNELS):
        problem = f"gemm m={number + 1} n=64 k=64" if number < PROBLEMS else ""
        time_us = 1 + number * 7919 % 20
        name = SYMBOL.format(number)
        lines.append(f"{name}\t1\t{time_us}\t20\t{problem}\tlayer {number % RANGES}\n")
    return "".join(lines)


def report(title: str, session: Session, keys: str, count: int) -> None:
    times_ms = []
    for key in itertools.islice(itertools.cycle(keys), count):
        times_ms.append(1e3 * session.press(key))
        session.pause(KEY_GAP_S)
    p99 = statistics.quantiles(times_ms, n=100, method="inclusive")[98]
    print(
        f"{title:28} median {statistics.median(times_ms):5.1f} ms, 99th percentile {p99:5.1f} ms, "
        f"worst {max(times_ms):5.1f} ms ({count} keys)",
        flush=True,
    )


def main() -> None:
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    build = Path(sys.argv[1]).resolve()
    count = int(sys.argv[2]) if len(sys.argv) == 3 else 400
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "launches").write_text(launches())
        (folder / "program").write_text(
            f"while '{build}/tests/tui/pretend_launches' < {folder}/launches; do sleep 0.5; done\n"
        )
        session = Session(build / "kernrank", f"top -- sh {folder}/program", folder)
        session.wait_for(rb"%d rows" % KERNELS)
        for title, (setup, keys) in CASES.items():
            session.press(setup)
            report(title, session, keys, count)
        session.close()


if __name__ == "__main__":
    main()
