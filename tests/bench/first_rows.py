"""Measures on a GPU how soon after an edit the workstation shows rows of the new problem.

usage: first_rows.py [EDITS]

The program is $KERNRANK. Every edit interrupts the search of the one before.
"""

from __future__ import annotations

import re
import statistics
import sys
import time

from processes import KERNRANK, SOURCE

sys.path.insert(0, str(SOURCE / "tests/support"))
from terminal import Terminal

# Each line, what shows that the form has it, and the name in its first row.
EDITS = (
    ("gemm m=4096 n={} k=4096 ta=t types=bf16", "d 4096x{} ", "cublas(lt)?:"),
    ("reduce shape={}x4096 axes=1", "dst {} ", "general:"),
)
SEARCH_S = 0.7


def seconds_to_first_row(terminal: Terminal, edit: tuple[str, str, str], size: int) -> float:
    line, sign, row = (text.format(size) for text in edit)
    start = time.monotonic()
    terminal.command(f"edit {line}")
    terminal.wait_until(
        lambda s: sign in s and "Still showing" not in s and re.search(row + r".* us", s)
    )
    return time.monotonic() - start


def main() -> None:
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 8
    with Terminal([str(KERNRANK), "gemm", "m=64", "n=64", "k=64"], (160, 50)) as terminal:
        terminal.wait_match("cublas(lt)?:")
        for edit in EDITS:
            times = []
            for number in range(count):
                time.sleep(SEARCH_S)
                times.append(seconds_to_first_row(terminal, edit, 24 + 8 * number))
            name = edit[0].split()[0]
            print(f"{name}: median {statistics.median(times):.2f} s, most {max(times):.2f} s")


if __name__ == "__main__":
    main()
