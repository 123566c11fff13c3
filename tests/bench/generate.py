#!/usr/bin/env python3
"""Tunes Hugging Face generate() on one seeded set of requests, and measures it on another.

The program is $KERNRANK. Weights are random, and nothing is downloaded. Three processes take turns
on the GPU: a plain one, one under `apply`, and one that also has kernrank.torch. Everything that is
measured stays in the folder, from which --print gives the table again.
"""

from __future__ import annotations

import argparse
import importlib.util
import json
import math
import os
import statistics
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple, Sequence

from cases import Case
from figures import cell, ratio, table
from processes import HERE, KERNRANK, SOURCE, Child, ChildFailed, exit_status, fail, say
from stored_tables import Record, records, stored_tables

TITLES = {"llama8b": "Llama 8B", "qwen1.5b": "Qwen2.5 1.5B", "qwen3moe": "Qwen3 30B-A3B"}
PASSES = ("plain", "apply", "torch")
SETS = ("tuned", "new")
WALLS = {"eager_wall": "eager", "graph_wall": "decode in a CUDA graph"}
WITH_TORCH = ("-m", "kernrank.torch")
LIMIT_S = 180


class Plan(NamedTuple):
    layers: int = 8
    requests: int = 12
    tokens: int = 16
    total_budget_s: float | None = None
    tune: bool = True

    def steps(self, *flags: str) -> list[object]:
        sizes = (self.layers, self.requests, self.tokens)
        return [sys.executable, "-B", *flags, HERE / "generate_steps.py", *sizes]


def tune(folder: Path, name: str, plan: Plan) -> bool:
    say(f"tuning {name}")
    budget = ["--total-budget", plan.total_budget_s] if plan.total_budget_s else []
    words = ["tune", "--force", "-o", folder / f"{name}.results", *budget]
    child = Child(folder / f"tune-{name}", KERNRANK, *words, "--", *plan.steps(*WITH_TORCH), name)
    return child.finish(LIMIT_S + 2 * (plan.total_budget_s or 120))


def time_walls(workers: dict[str, Child], name: str, plan: Plan, found: Record) -> None:
    """The passes take turns at each request, so that the host's changing speed meets them all."""
    for order in WALLS:
        found[order] = {role: [] for role in PASSES}
        for number in range(plan.requests):
            for role in PASSES[number % 3 :] + PASSES[: number % 3]:
                found[order][role].append(workers[role].ask(order, name, number))
    found["hooked"] = [workers["torch"].ask("hooked_walls", name, n) for n in range(plan.requests)]


def trace(workers: dict[str, Child], name: str, found: Record) -> None:
    """One pass reads its trace while the next has the GPU."""
    for which in SETS:
        for worker in workers.values():
            worker.ask("trace", name, which)
        found[which] = {role: worker.answer() for role, worker in workers.items()}
    found["decode"] = {role: {"gpu_us": w.ask("decode_us", name)} for role, w in workers.items()}
    found["gemms_us"] = workers["plain"].ask("gemms_us", name)


def compare(folder: Path, workers: dict[str, Child], names: Sequence[str], plan: Plan) -> None:
    found: dict[str, Record] = {name: {} for name in names}
    with tempfile.TemporaryDirectory(prefix="kernrank-bench-") as scratch:
        for name in names:
            reference = os.path.join(scratch, f"{name}.pt")
            for role, worker in workers.items():
                found[name]["layers"] = worker.ask("load", name)
                if role == "plain":
                    worker.ask("save_reference", name, reference)
            found[name]["first"] = {r: w.ask("warm_up", name) for r, w in workers.items()}
            found[name]["error"] = {r: w.ask("error", name, reference) for r, w in workers.items()}
    say("timing by the clock")
    for name in names:
        time_walls(workers, name, plan, found[name])
        (folder / f"{name}.json").write_text(json.dumps(found[name]))
    # Last, because a process that has been traced launches more slowly from then on.
    say("timing on the GPU")
    for name in names:
        trace(workers, name, found[name])
        (folder / f"{name}.json").write_text(json.dumps(found[name]))
        errors = found[name]["error"]
        if not max(errors["apply"], errors["torch"]) <= 2 * errors["plain"]:
            fail(f"{name}: the logits' error grew: {errors}")


def measure(folder: Path, names: Sequence[str], plan: Plan) -> None:
    if not all(map(importlib.util.find_spec, ("torch", "transformers"))):
        say(f"SKIPPED: {', '.join(names)} need PyTorch and transformers")
        return
    folder.mkdir(parents=True, exist_ok=True)
    paths = [str(SOURCE / "src/python"), os.environ.get("PYTHONPATH")]
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
    names = [name for name in names if not plan.tune or tune(folder, name, plan)]
    if not names:
        return
    apply = [KERNRANK, "apply", *(folder / f"{name}.results" for name in names), "--report", "--"]
    commands = (plan.steps(), apply + plan.steps(), apply + plan.steps(*WITH_TORCH))
    workers = {role: Child(folder / role, *words) for role, words in zip(PASSES, commands)}
    try:
        compare(folder, workers, names, plan)
    except ChildFailed as error:
        fail(str(error))
    for worker in workers.values():
        worker.finish(LIMIT_S, quiet=True)


def covered_share(results: Path, gemms_us: dict[str, float]) -> float | None:
    """Of the time that the plain pass spent in GEMMs, at sizes that a table or a ranking has."""
    tables = stored_tables(results)
    ranked = [Case(record["problem"]).fields.items() for record in records(results, "problem")]
    covered_us = 0.0
    for sizes, time_us in gemms_us.items():
        fields = Case(f"gemm {sizes}").fields
        if any(t.entry(fields) for t in tables) or any(fields.items() <= r for r in ranked):
            covered_us += time_us
    return covered_us / sum(gemms_us.values()) if gemms_us else None


def gpu_us(found: Record, which: str, role: str) -> float | None:
    """None if the run ended before its traces."""
    return float(found[which][role]["gpu_us"]) if which in found else None


def speedup(found: Record, which: str, role: str) -> float | None:
    return ratio(gpu_us(found, which, "plain"), gpu_us(found, which, role))


def kept_share(found: Record, role: str) -> float | None:
    """Each saving is a share of its own set's plain time."""
    new, tuned = (1 - 1 / (speedup(found, which, role) or 1) for which in ("new", "tuned"))
    return new / tuned if tuned > 0 else None


def wall_speedup(plain: Sequence[float], applied: Sequence[float]) -> str:
    """The mean over the requests, and twice its standard error."""
    ratios = [before / after for before, after in zip(plain, applied)]
    noise = 2 * statistics.stdev(ratios) / math.sqrt(len(ratios)) if ratios[1:] else math.nan
    return f"{statistics.geometric_mean(ratios):.3f} +- {noise:.3f}"


def column(found: Record, results: Path) -> dict[tuple[str, str], str]:
    """Each cell, by its row's title and target."""
    parts = {"apply": "GEMMs alone", "torch": "with the PyTorch part"}
    plain_us = gpu_us(found, "new", "plain")
    covered = covered_share(results, found.get("gemms_us", {}))
    cells = {("GPU time of the new requests, ms", ""): cell(plain_us, ".0f", 1e3)}
    cells["GEMM time at covered sizes", "90% or more"] = cell(covered, ".1%")
    for role, part in parts.items():
        for which in SETS:
            target = "1.07 or more" if (role, which) == ("torch", "new") else ""
            gain = cell(speedup(found, which, role), ".3f")
            cells[f"GPU speed-up, {which} requests, {part}", target] = gain
        target = "1.08 or more with experts" if role == "torch" else ""
        gain = cell(speedup(found, "decode", role), ".3f")
        cells[f"GPU speed-up, decode of new requests in CUDA graphs, {part}", target] = gain
        kept = cell(kept_share(found, role), ".0%")
        cells[f"saving on new requests against tuned ones, {part}", "85% or more"] = kept
    for order, how in WALLS.items():
        walls = found[order]
        cells[f"wall time, {how}, ms", ""] = cell(sum(walls["plain"]), ".0f", 1e3)
        for role, part in parts.items():
            gain = wall_speedup(walls["plain"], walls[role])
            cells[f"wall speed-up, {how}, {part}", "1 or more, within noise"] = gain
    title = "wall speed-up, eager decode step, the PyTorch part against none in one process"
    cells[title, "1 or more, within noise"] = wall_speedup(*zip(*found["hooked"]))
    for role, part in {"plain": "without kernrank", **parts}.items():
        target = "" if role == "plain" else "as without"
        cells[f"error of the logits against f32, {part}", target] = f"{found['error'][role]:.2e}"
    return cells


def tables(folder: Path) -> str:
    headings, columns = ["generate()", "Target"], []
    for name, title in TITLES.items():
        if (folder / f"{name}.json").exists():
            found: Any = json.loads((folder / f"{name}.json").read_text())
            headings.append(f">{title}, {found['layers']} layers")
            columns.append(column(found, folder / f"{name}.results"))
    if not columns:
        return ""
    return table(headings, ([*row, *(cells[row] for cells in columns)] for row in columns[0]))


def main() -> int:
    parser, usual = argparse.ArgumentParser(description=__doc__), Plan()
    add = parser.add_argument
    add("models", nargs="*", help=f"some of: {' '.join(TITLES)} (all)")
    add("--layers", type=int, default=usual.layers, help="halved for experts (%(default)s)")
    add("--requests", type=int, default=usual.requests, help="in each set (%(default)s)")
    add("--tokens", type=int, default=usual.tokens, help="that a request generates (%(default)s)")
    add("--total-budget", type=float, help="seconds to tune each model (the default of tune)")
    add("--no-tune", action="store_true", help="apply the folder's MODEL.results")
    add("--folder", type=Path, default=Path("bench-data/generate"), help="(%(default)s)")
    add("--print", action="store_true", help="measure nothing")
    given = parser.parse_args()
    for name in set(given.models) - set(TITLES):
        parser.error(f"there is no model {name}")
    if not given.print:
        sizes = (given.layers, given.requests, given.tokens)
        plan = Plan(*sizes, given.total_budget, not given.no_tune)
        measure(given.folder, given.models or list(TITLES), plan)
    print(tables(given.folder), flush=True)
    return exit_status()


if __name__ == "__main__":
    sys.exit(main())
