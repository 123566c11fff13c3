#!/usr/bin/env python3
"""Measures `kernrank import` on large generated logs: its speed, its memory and their growth.

Times are CPU seconds, so that a busy machine does not change them. Exits 1 if a log imports at
under 100 MB/s, takes 100 MB of memory, or costs far more than ten times a tenth of it.
"""

from __future__ import annotations

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Callable, NamedTuple

MB = 1_000_000


class Measurement(NamedTuple):
    megabytes: float
    cpu_s: float
    peak_mb: float


def cublaslt_call(n: int) -> str:
    def matrix(name: str, rows: int, columns: int) -> str:
        layout = f"type=R_16BF rows={rows} cols={columns} ld={rows}"
        return f"{name}=0X7F00{n:06X}00 {name}desc=[{layout}]"

    return (
        "[2030-01-02 03:04:05][cublasLt][4242][Trace][cublasLtTSTMatmul] "
        f"{matrix('A', 4096, 6144)} {matrix('B', 4096, n)} "
        f"{matrix('C', 6144, n)} {matrix('D', 6144, n)} "
        "computeDesc=[computeType=COMPUTE_32F scaleType=R_32F transa=OP_T smCountTarget=132] "
        "algo=[algoId=66 tile=MATMUL_TILE_128x64 stages=MATMUL_STAGES_64xAUTO customOption=3] "
        "workSpace=0X0 workSpaceSizeInBytes=0 beta=0 outOfPlace=0 stream=0X0\n"
        f"served {n} tokens\n"
    )


def cublas_call(n: int) -> str:
    pointer = "POINTER (IN HEX:0x0x7f0012345600)"
    arguments = {"handle": pointer, "transa": "CUBLAS_OP_T(1)", "transb": "CUBLAS_OP_N(0)"}
    arguments.update(m="6144", n=str(n), k="4096", alpha=pointer, A=pointer, lda="4096")
    arguments.update(B=pointer, ldb="4096", beta=pointer, C=pointer, ldc="6144")
    return (
        "I! cuBLAS (v13.0) function cublasStatus_t cublasSgemm_v2(cublasHandle_t, ...) called:\n"
        + "".join(f"i!  {key}: type=int; val={value}\n" for key, value in arguments.items())
        + "i! Time: 2030-01-02T03:04:05\n"
        + "i!Process=4242; Thread=1; GPU=0; MathMode=CUBLAS_DEFAULT_MATH\n"
    )


def write_log(path: Path, call: Callable[[int], str], shapes: int, size: int) -> int:
    """Returns the number of calls. Holds little memory, since a child's peak starts from ours."""
    calls = written = 0
    with path.open("w") as log:
        while written < size:
            written += log.write(call(1 + calls % shapes))
            calls += 1
    return calls


def measure(program: str, path: Path, calls: int) -> Measurement:
    with tempfile.TemporaryFile("w+") as notices:
        child = subprocess.Popen(
            [program, "import", str(path)], stdout=subprocess.DEVNULL, stderr=notices
        )
        _, child.returncode, usage = os.wait4(child.pid, 0)
        notices.seek(0)
        said = notices.read()
    if child.returncode or not re.search(rf"imported {calls} calls? .* left out 0", said):
        sys.exit(f"the import did not find all {calls} calls:\n{said}")
    return Measurement(
        path.stat().st_size / MB, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / MB
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", nargs="?", default="build/kernrank")
    parser.add_argument("--megabytes", type=int, default=1000, help="size of the larger log")
    parser.add_argument("--shapes", type=int, default=10_000, help="different problems in it")
    options = parser.parse_args()
    if not shutil.which(options.program):
        parser.error(f"there is no program {options.program}")

    met = True
    print(f"{'log':10}{'MB':>8}{'CPU s':>8}{'MB/s':>8}{'peak MB':>9}")
    for name, call in (("cuBLASLt", cublaslt_call), ("cuBLAS", cublas_call)):
        results = []
        # A log of one call shows what the program takes to start.
        for size in (1, options.megabytes * MB // 10, options.megabytes * MB):
            with tempfile.TemporaryDirectory(prefix="kernrank-bench-") as folder:
                path = Path(folder) / "calls.log"
                result = measure(options.program, path, write_log(path, call, options.shapes, size))
            results.append(result)
            print(
                f"{name:10}{result.megabytes:8.0f}{result.cpu_s:8.2f}"
                f"{result.megabytes / max(result.cpu_s, 1e-6):8.0f}{result.peak_mb:9.1f}"
            )
        _, small, large = results
        met &= large.megabytes / large.cpu_s >= 100 and large.peak_mb < 100
        met &= large.cpu_s < 15 * small.cpu_s
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
