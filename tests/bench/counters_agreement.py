#!/usr/bin/env python3
"""Checks the hardware counters against Nsight Compute, and what collecting them costs.

    counters_agreement.py KERNRANK

For winners and baselines of one kernel, the bytes that move to and from DRAM must be within 5% of
those of `ncu --clock-control none`. Calls of several kernels are only printed, since ncu empties L2
between them. A row after the first must take less than a second. Finalists that are timed after
counters were collected must be within 1% of a run without counters in the median, and none may be
slower by more than 3% and 0.25 us. Exits 1 if any of that fails.
"""

from __future__ import annotations

import csv
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

PROBLEMS = [
    "gemm m=4096 n=4096 k=4096 ta=t types=bf16",
    "gemm m=4096 n=16 k=4096 ta=t types=bf16",
    "reduce shape=16384x4096 axes=1 dtype=f32",
    "reduce shape=4096x1024 axes=0 dtype=f32",
    "prelu shape=64x256x56x56 dtype=f32",
]
READ, WRITTEN, L2 = "dram__bytes_read.sum", "dram__bytes_write.sum", "lts__t_bytes.sum"
POSSIBLE = "sm__maximum_warps_per_active_cycle_pct"

Row = dict[str, Any]


def rank(program: str, folder: Path, *flags: str) -> tuple[list[list[Row]], list[float]]:
    """Each problem's finalists, and the seconds that it took beyond its ranking."""
    profile = folder / "problems.profile"
    profile.write_text("".join(f"{line}\n" for line in PROBLEMS))
    usual = ["--device=0", "--budget=1", "--advice=no", "--format=json"]
    finalists: dict[str, list[Row]] = {}
    beyond_s: list[float] = []
    last_s = time.monotonic()
    with subprocess.Popen([program, "run", profile, *usual, *flags], stdout=subprocess.PIPE) as run:
        for row in map(json.loads, run.stdout or []):
            if row["problem"] not in finalists:
                beyond_s.append(time.monotonic() - last_s - row["wall_s"])
                last_s = time.monotonic()
            finalists.setdefault(row["problem"], []).extend([row] if row["finalist"] else [])
    if run.returncode:
        sys.exit(f"kernrank exited with status {run.returncode}")
    return list(finalists.values()), beyond_s


def with_ncu(program: str, folder: Path, row: Row) -> list[dict[str, str]]:
    """Nsight Compute's line for each kernel of the row's first call."""
    kernels = [launch["name"] for launch in row["launches"] if launch["grid"][0]]
    provider = row["candidate"].split(":")[0]
    log = folder / "ncu.csv"
    ncu = ["ncu", "--clock-control=none", "--csv", "--page=raw", "--print-units=base"]
    ncu += [f"--log-file={log}", f"--metrics={READ},{WRITTEN},{L2},{POSSIBLE}"]
    ncu += ["--kernel-name-base=mangled", f"--kernel-name=regex:^({'|'.join(kernels)})$"]
    ncu += [f"--launch-count={len(kernels)}"]
    flags = ["--device=0", "--mode=time", "--timer=events", "--budget=0.01", "--advice=no"]
    flags += [f"--providers={provider}", f"--candidate={row['candidate']}"]
    command = [*ncu, program, "run", row["problem"], *flags]
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    lines = [line for line in log.read_text().splitlines() if line.startswith('"')]
    return [line for line in csv.DictReader(lines) if line["ID"]]


def total(lines: list[dict[str, str]], metric: str) -> float:
    return sum(float(line[metric].replace(",", "")) for line in lines)


def compare_bytes(program: str, folder: Path, row: Row) -> float:
    ours, theirs = row["counters"], with_ncu(program, folder, row)
    moved = ours["dram_read_bytes"] + ours["dram_write_bytes"]
    difference: float = moved / (total(theirs, READ) + total(theirs, WRITTEN)) - 1
    print(f"{row['problem'][:40]}, {row['candidate'][:40]}: {difference:+.1%}")
    for key, metric in (("dram_read_bytes", READ), ("dram_write_bytes", WRITTEN), ("l2_bytes", L2)):
        print(f"    {key} {ours[key] / 1e6:.2f} MB, ncu {total(theirs, metric) / 1e6:.2f} MB")
    possible = ", ".join(f"{line[POSSIBLE]}%" for line in theirs)
    print(f"    possible occupancy {ours['possible_occupancy']:.2%}, ncu {possible}")
    return abs(difference) if len(theirs) == 1 else 0


def compare_times(title: str, before: list[list[Row]], after: list[list[Row]]) -> bool:
    """The first problem is left out, since no counters have been collected when it is timed."""
    times = {(r["problem"], r["candidate"]): r["time_us"] for rows in before[1:] for r in rows}
    pairs = [
        (times[key], row["time_us"])
        for rows in after[1:]
        for row in rows
        if (key := (row["problem"], row["candidate"])) in times
    ]
    changes = [new / old - 1 for old, new in pairs]
    print(
        f"{title}: {len(pairs)} finalists in common change by {statistics.median(changes):+.2%} "
        f"in the median, from {min(changes):+.2%} to {max(changes):+.2%}"
    )
    slower = any(new - old > max(0.03 * old, 0.25) for old, new in pairs)
    return abs(statistics.median(changes)) <= 0.01 and not slower


def measure(program: str, folder: Path) -> bool:
    plain, _ = rank(program, folder)
    counted, beyond_s = rank(program, folder, "--counters")
    again, _ = rank(program, folder)
    compare_times("without counters, run again", plain, again)
    unchanged = compare_times("after counters", again, counted)
    row_s = [seconds / len(rows) for seconds, rows in zip(beyond_s[1:], counted[1:], strict=True)]
    print(f"a row takes {min(row_s):.2f} to {max(row_s):.2f} s")
    # Under ncu, cuBLASLt's default would run first, and may launch kernels of the same name.
    chosen = [
        row
        for rows in counted
        for row in rows
        if (row["baseline"] or row["rank"] == 1) and not row["candidate"].startswith("cublaslt")
    ]
    worst = max(compare_bytes(program, folder, row) for row in chosen)
    print(f"the bytes of a single kernel differ by at most {worst:.1%}")
    return unchanged and max(row_s) < 1 and worst <= 0.05


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        return int(not measure(sys.argv[1], Path(folder)))


if __name__ == "__main__":
    sys.exit(main())
