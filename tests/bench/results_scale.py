#!/usr/bin/env python3
"""Shows that large jobs stay cheap: opening many results, and memory over a long run.

Prints the figures, and exits 1 if one misses its target.
"""

from __future__ import annotations

import argparse
import base64
import itertools
import json
import os
import random
import subprocess
import sys
import tempfile
import time
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from processes import SOURCE

sys.path.insert(0, str(SOURCE / "tests/support"))
from process_tree import device_process, resident_mib

MB = 1e6
OPEN_PROBLEMS, OPEN_LIMIT_S, OPEN_LIMIT_BYTES = 10_000, 5.0, 500 * MB
LINEAR_LIMIT = 13.0  # times the time, for ten times the input
FLAT_LIMIT_BYTES = 8 * MB  # growth after the first fifth of the run, which warms up
RUN_SWEEP = "gemm m=8..400:8 n=8..80:8 k=32"  # 500 problems
RECORDED = SOURCE / "profiles/recorded"
PLAIN_ROWS = 14  # of a ranking: the first ten, the baselines and each provider's best

Record = dict[str, Any]


@dataclass
class Cost:
    wall_s: float
    cpu_s: float
    peak_bytes: float


def measure(command: list[str]) -> Cost:
    start = time.monotonic()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = status
    if status:
        sys.exit(f"failed: {' '.join(command)}")
    return Cost(time.monotonic() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024)


def rankings_of(template: Path) -> tuple[str, list[list[str]]]:
    """The header of a results file, and its lines cut after each summary."""
    header, *lines = template.read_text("utf-8").splitlines(keepends=True)
    ends = [at + 1 for at, line in enumerate(lines) if json.loads(line).get("record") == "summary"]
    return header, [lines[start:end] for start, end in zip([0, *ends], ends)]


def line_of(record: Record) -> str:
    return json.dumps(record, separators=(",", ":")) + "\n"


def modelled_row(model: Record, number: int, least_us: float, rng: random.Random) -> Record:
    """A row of the search, with a name and measurements of its own."""
    row = {k: v for k, v in model.items() if k not in ("baseline", "finalist", "samples", "folded")}
    time_us = round(least_us * rng.uniform(1, 4), 3)
    row.update(candidate=f"{row['candidate']},copy={number}", time_us=time_us, busy_us=time_us)
    row["launches"] = [{**launch, "duration_us": time_us} for launch in row["launches"]]
    for key, digits in ("spread_us", 3), ("host_us", 3), ("first_call_ms", 6), ("compile_ms", 6):
        if key in row:
            row[key] = round(row[key] * rng.uniform(0.5, 2), digits)
    return row


def packed_lines(finalists: list[Record], others: list[Record]) -> list[str]:
    """The rows as kernrank-results(5) has them in a finished ranking."""
    plain = max(PLAIN_ROWS - len(finalists), 0)
    packed = finalists + others[plain:]
    keys = dict.fromkeys(key for row in packed for key in row if key != "record")
    table = line_of({key: [row.get(key) for row in packed] for key in keys}).encode()
    losers = {"record": "losers", "count": len(others[plain:]), "status": "ok"}
    data = base64.b64encode(zlib.compress(table)).decode()
    rows = [{k: v for k, v in row.items() if k != "samples"} for row in finalists + others[:plain]]
    return [*map(line_of, rows), line_of({**losers, "table_bytes": len(table), "data": data})]


def modelled_rankings() -> tuple[str, list[list[str]]]:
    """The shipped GEMM rankings hold only their finalists. This gives each a row for every
    configuration that its search tried, modelled on those finalists."""
    _, rankings = rankings_of(RECORDED / "h200-gemm.results")
    parsed = [list(map(json.loads, lines)) for lines in rankings]
    models = [record for records in parsed for record in records if record["record"] == "row"]
    rng = random.Random(1)
    for lines, records in zip(rankings, parsed):
        finalists = [record for record in records if record["record"] == "row"]
        tried = sum(provider["tried"] for provider in records[-1]["coverage"])
        least_us = max(row["time_us"] for row in finalists)
        others = [
            modelled_row(rng.choice(models), number, least_us, rng)
            for number in range(len(finalists), tried)
        ]
        others.sort(key=lambda row: row["time_us"])
        lines[-1 - len(finalists) : -1] = packed_lines(finalists, others)
    return line_of({"kernrank": "results", "version": 2}), rankings


def around_problem(lines: list[str]) -> tuple[str, str]:
    at = [json.loads(line).get("record") for line in lines].index("problem")
    return "".join(lines[:at]), "".join(lines[at + 1 :])


def write_results(
    program: str, header: str, rankings: list[list[str]], count: int, path: Path
) -> None:
    """Writes the rankings in turn again and again, each time under another problem."""
    texts = itertools.cycle(map(around_problem, rankings))
    problems = subprocess.check_output([program, "list", f"gemm m=1..{count} n=64 k=64"], text=True)
    with path.open("w", encoding="utf-8") as file:
        file.write(header)
        for problem, (before, after) in zip(problems.splitlines(), texts):
            file.write(
                before + json.dumps({"record": "problem", "problem": problem}) + "\n" + after
            )


def verdict(met: bool, text: str) -> bool:
    print(f"{'ok    ' if met else 'MISSED'} {text}", flush=True)
    return met


def bench_opening(program: str, header: str, rankings: list[list[str]], folder: Path) -> bool:
    costs = []
    for count in (OPEN_PROBLEMS // 10, OPEN_PROBLEMS):
        path = folder / "many.results"
        write_results(program, header, rankings, count, path)
        show = [program, "show", str(path), "--format", "csv", "-r", "1"]
        cost = min((measure(show) for _ in range(3)), key=lambda cost: cost.cpu_s)
        print(
            f"       {count} problems, {path.stat().st_size / MB:.0f} MB of results: "
            f"{cost.wall_s:.2f} s ({cost.cpu_s:.2f} s of CPU), {cost.peak_bytes / MB:.0f} MB"
        )
        costs.append(cost)
    small, large = costs
    ratio = large.cpu_s / small.cpu_s
    return all(
        [
            verdict(large.cpu_s < OPEN_LIMIT_S, f"opens in under {OPEN_LIMIT_S:.0f} s of CPU"),
            verdict(
                large.peak_bytes < OPEN_LIMIT_BYTES, f"in under {OPEN_LIMIT_BYTES / MB:.0f} MB"
            ),
            verdict(ratio < LINEAR_LIMIT, f"ten times the input takes {ratio:.1f} times the CPU"),
        ]
    )


def host_bytes(pid: int) -> float:
    """What is resident in kernrank and its device process; 0 unless both are running."""
    sizes = resident_mib(pid), resident_mib(device_process(pid))
    return sum(sizes) * 2**20 if all(sizes) else 0


def device_bytes(uuid: str) -> float:
    """Of the whole GPU: in a container nvidia-smi does not know our process ids."""
    query = ["--query-gpu=memory.used", "--format=csv,noheader,nounits", f"--id={uuid}"]
    return float(subprocess.check_output(["nvidia-smi", *query], text=True)) * 2**20


def uuid_of(program: str, device: str) -> str:
    listed = subprocess.check_output([program, "devices", "--format", "json"], text=True)
    found = [entry for entry in map(json.loads, listed.splitlines()) if entry["device"] == device]
    return str(found[0]["uuid"]) if found else sys.exit(f"there is no GPU {device}")


def is_flat(what: str, samples: list[float]) -> bool:
    """Compares medians, since a sample may fall inside a problem or between two."""
    fifth = len(samples) // 5
    early, late = (sorted(part)[fifth // 2] for part in (samples[fifth:][:fifth], samples[-fifth:]))
    return verdict(
        late - early < FLAT_LIMIT_BYTES,
        f"{what} memory: {early / MB:.1f} MB in the second fifth, {late / MB:.1f} MB in the last",
    )


def bench_long_run(program: str, device: str, budget: str) -> bool:
    uuid = None if device == "cpu" else uuid_of(program, device)
    flags = ["--device", device, "--budget", budget, "--format", "json", "-r", "1"]
    host, gpu = [], []
    with subprocess.Popen([program, "run", RUN_SWEEP, *flags], stdout=subprocess.PIPE) as process:
        for number, _ in enumerate(process.stdout or []):
            host.append(host_bytes(process.pid))
            if uuid and number % 5 == 0:
                gpu.append(device_bytes(uuid))
    print(f"       a run of {len(host)} problems")
    if process.returncode:
        return verdict(False, f"the run ended with status {process.returncode}")
    flat = is_flat("host", [sample for sample in host if sample])
    return (not uuid or is_flat("device", gpu)) and flat


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--program", default=os.environ.get("KERNRANK", "build/kernrank"))
    parser.add_argument("--device", default="cpu", help="cpu, or a GPU's number")
    parser.add_argument("--budget", default="0.05", help="seconds for each problem of the run")
    parser.add_argument("--template", type=Path, help="results whose rankings are repeated")
    parser.add_argument("--only", choices=["open", "run"], help="do one of the two parts")
    arguments = parser.parse_args()

    met = True
    if arguments.only != "run":
        with tempfile.TemporaryDirectory(prefix="kernrank-bench-") as name:
            template = arguments.template
            header, rankings = rankings_of(template) if template else modelled_rankings()
            met = bench_opening(arguments.program, header, rankings, Path(name))
    if arguments.only != "open":
        met &= bench_long_run(arguments.program, arguments.device, arguments.budget)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
