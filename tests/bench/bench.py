#!/usr/bin/env python3
"""Runs kernrank and its peers on one GPU, and prints the tables of docs/performance.md.

The program is $KERNRANK. The parts are gemm, models, awkward and f32 (suites of GEMMs), untuned
(random GEMMs), kernels (kernrank on the reductions and PReLUs), peers (PyTorch and CUB on the
same), rows (kernrank and PyTorch on softmax, norms and top-k), serving (kernrank, PyTorch and
DeepGEMM on scaled fp8 and experts, fixed and random), applications, ranges, generate and top; the
last four are also scripts of their own, with more options. Their data stays in the folder, and the
tables show the latest measurement of each row; so use a new folder for another card.
"""

from __future__ import annotations

import argparse
import importlib.util
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Sequence

import applications
import generate
import random_problems
import ranges
import untuned
from cases import CUDA_TYPES, Case
from processes import (
    HERE,
    KERNRANK,
    Child,
    exit_status,
    fail,
    parse_objects,
    read_objects,
    say,
    start_nvcc,
)
from suite_tables import (
    PEERS,
    ROW_PEERS,
    SERVING_PEERS,
    Ranking,
    gemm_table,
    kernel_table,
    rankings,
    untuned_table,
)

import top

GEMM_SUITES = {
    "gemm": "GEMM",
    "models": "Layers of language models",
    "awkward": "Unaligned operands and tiny batches",
    "f32": "Large f32 GEMMs",
}
PEER_SUITES = ("kernels", "rows")
SCRIPTS = ("applications", "ranges", "generate", "top")
PARTS = (*GEMM_SUITES, "untuned", *PEER_SUITES, "peers", "serving", *SCRIPTS)
DRAWN_LAYERS = 10
QUICK_SHAPES = 3  # of each class of untuned.py
QUICK_KERNELS = (
    "sum-all-bf16",
    "sum-cols",
    "norm2-rows",
    "max-odd-rows",
    "avg-nchw",
    "sum-4d-012",
    "amax-odd-cols",
    "argmax-vocab",
    "argmax-vocab-1",
    "prelu-fwd-7x7",
    "prelu-bwd-nhwc",
)
QUICK_ROWS = ("softmax-vit", "rms-decode", "layer-backward", "topk-sampling")
QUICK_SERVING = ("row-decode", "block-prefill", "small-experts-decode")


def kernrank_prints(*words: object) -> str:
    return subprocess.check_output([KERNRANK, *map(str, words)], text=True, timeout=60)


def suite(name: str, only: Sequence[str]) -> list[Case]:
    cases = map(Case, kernrank_prints("list", HERE / f"{name}.profile").splitlines())
    return [case for case in cases if not only or case.title.split()[0] in only]


def untuned_suite(seed: int, only: Sequence[str], count: int = untuned.SHAPES) -> list[Case]:
    """`only` may also name whole classes."""
    cases = map(Case, untuned.problems(seed, count))
    return [c for c in cases if not only or c.title in only or untuned.class_of(c.title) in only]


def serving_suites(seed: int) -> dict[str, list[Case]]:
    """By their titles."""
    draw = random.Random(seed)
    lines = (f"{random_problems.serving(draw)} name=drawn-{seed}-{n}" for n in range(DRAWN_LAYERS))
    return {
        "Scaled fp8 and experts": suite("serving", ()),
        f"Random scaled fp8 and experts, seed {seed}": list(map(Case, lines)),
    }


def serving_cases(seed: int, only: Sequence[str]) -> list[Case]:
    cases = [case for cases in serving_suites(seed).values() for case in cases]
    return [case for case in cases if not only or case.title in only]


def new_stem(folder: Path, part: str) -> Path:
    """Such names sort by their age."""
    return folder / f"{part}-{time.time_ns() // 1000000}"


def rank(stem: Path, cases: Sequence[Case], budget_s: float) -> None:
    if not cases:
        return
    say(f"ranking {len(cases)} problems for {budget_s:g} s each")
    profile = stem.with_suffix(".profile")
    profile.write_text("".join(f"{case.line}\n" for case in cases))
    flags = ["--budget", budget_s, "--rank", 3, "-o", stem.with_suffix(".results")]
    Child(stem, KERNRANK, "run", profile, *flags).finish(30 + len(cases) * (2 * budget_s + 1))


def start_cub_builds(folder: Path, cases: Sequence[Case]) -> list[Child]:
    builds = []
    for library, case in {case.cub_library: case for case in cases if case.as_rows()}.items():
        flags = ["-std=c++17", "-arch=native", "-shared", "-Xcompiler=-fPIC"]
        flags += [f"-DFUNC_{case['func']}", f"-DELEMENT={CUDA_TYPES[case['dtype']]}"]
        builds.append(start_nvcc(folder / library, HERE / "cub_peer.cu", *flags))
    return [build for build in builds if build]


def is_compiling(worker: Child) -> bool:
    ready = any("ready" in record for record in read_objects(worker.out))
    return worker.process.poll() is None and not ready


def time_peers(stem: Path, cases: Sequence[Case], jobs: int, limit_s: float) -> None:
    if not cases:
        return
    if not importlib.util.find_spec("torch"):
        say("SKIPPED: the peers need PyTorch, which also times CUB")
        return
    jobs = min(jobs, len(cases))
    say(f"compiling the peers of {len(cases)} cases in {jobs} processes")
    os.environ.update(TORCHINDUCTOR_COMPILE_THREADS="1")
    with tempfile.TemporaryDirectory(prefix="kernrank-bench-") as scratch:
        deadline = time.monotonic() + limit_s
        command = [sys.executable, "-B", HERE / "peers.py", scratch]
        workers = [
            Child(Path(f"{stem}-{job}"), *command, *(case.line for case in cases[job::jobs]))
            for job in range(jobs)
        ]
        for build in start_cub_builds(Path(scratch), cases):
            build.finish(limit_s, quiet=True)
        while any(map(is_compiling, workers)) and time.monotonic() < deadline:
            time.sleep(0.1)
        for worker in filter(is_compiling, workers.copy()):
            worker.kill()
            workers.remove(worker)
            fail(f"{worker.name} was still compiling after {limit_s:g} s")
        say("timing the peers")
        for worker in workers:
            worker.finish(60, quiet=True)


def latest(folder: Path, part: str, cases: Sequence[Case]) -> list[Ranking]:
    found = {}
    for path in sorted(folder.glob(f"{part}-*.results")):
        show = [KERNRANK, "show", str(path), "--format", "json", "--rank", "0"]
        shown = subprocess.run(show, stdout=subprocess.PIPE, text=True, timeout=60, check=False)
        found.update({ranking.title: ranking for ranking in rankings(parse_objects(shown.stdout))})
    return [found[case.title] for case in cases if case.title in found]


def tables(folder: Path, seed: int) -> str:
    ranked = {part: latest(folder, part, suite(part, ())) for part in (*GEMM_SUITES, *PEER_SUITES)}
    ranked["untuned"] = latest(folder, "untuned", untuned_suite(seed, ()))
    layers = {title: latest(folder, "serving", c) for title, c in serving_suites(seed).items()}
    ranked.update(layers)
    peers = [found for path in sorted(folder.glob("peers-*.out")) for found in read_objects(path)]
    line = "- kernrank on {device}, with CUDA {driver} and cuBLAS {cublas}"
    setups = {line.format_map(ranking.rows[0]) for found in ranked.values() for ranking in found}
    setups |= {"- PyTorch {torch} on {device}".format_map(r) for r in peers if "ready" in r}
    parts = ["\n".join(sorted(setups))]
    for part, title in GEMM_SUITES.items():
        if ranked[part]:
            parts += [f"## {title}", gemm_table(ranked[part])]
    if ranked["untuned"]:
        parts += [f"## Random GEMMs, seed {seed}", untuned_table(ranked["untuned"])]
    topk = [case for case in ranked["rows"] if case.rows[0]["problem"].startswith("topk ")]
    for title, found, names in (
        ("Reductions, argmax and PReLU", ranked["kernels"], PEERS),
        ("Softmax and norms", [case for case in ranked["rows"] if case not in topk], ROW_PEERS),
        ("Top-k", topk, ROW_PEERS),
        *((title, of_layers, SERVING_PEERS) for title, of_layers in layers.items()),
    ):
        if found:
            parts += [f"## {title}", kernel_table(found, peers, names)]
    for title, part, own_tables in (
        ("Applications", "applications", applications.tables),
        ("Range tables", "ranges", ranges.tables),
        ("Text generation", "generate", generate.tables),
        ("Tracing", "top", top.tables),
    ):
        if (folder / part).is_dir():
            parts += [f"## {title}", own_tables(folder / part)]
    return "\n\n".join(filter(None, parts))


def measure(options: argparse.Namespace, folder: Path) -> None:
    parts, quick = options.parts or PARTS, options.quick
    kernels = suite("kernels", options.only or (QUICK_KERNELS if quick else ()))
    budget_s = options.budget or (0.8 if quick else 3)
    folder.mkdir(parents=True, exist_ok=True)
    for part in GEMM_SUITES:
        if part in parts:
            rank(new_stem(folder, part), suite(part, options.only), budget_s)
    if "untuned" in parts:
        cases = untuned_suite(options.seed, options.only, QUICK_SHAPES if quick else untuned.SHAPES)
        rank(new_stem(folder, "untuned"), cases, budget_s)
    if "kernels" in parts:
        rank(new_stem(folder, "kernels"), kernels, budget_s)
    if "peers" in parts:
        time_peers(new_stem(folder, "peers"), kernels, options.jobs, options.compile_limit)
    if "rows" in parts:
        rows = suite("rows", options.only or (QUICK_ROWS if quick else ()))
        rank(new_stem(folder, "rows"), rows, budget_s)
        time_peers(new_stem(folder, "peers"), rows, options.jobs, options.compile_limit)
    if "serving" in parts:
        layers = serving_cases(options.seed, options.only or (QUICK_SERVING if quick else ()))
        rank(new_stem(folder, "serving"), layers, budget_s)
        time_peers(new_stem(folder, "peers"), layers, options.jobs, options.compile_limit)
    workloads = options.only or (["gpt2"] if quick else applications.TITLES)
    workloads = [name for name in workloads if name in applications.TITLES]
    if "applications" in parts and workloads:
        budget_s = options.budget or (0.5 if quick else applications.BUDGET_S)
        applications.measure(folder / "applications", workloads, budget_s)
    if "ranges" in parts and not options.only:
        plan = ranges.Plan(sizes=12, table_budget_s=20) if quick else ranges.Plan()
        ranges.measure(folder / "ranges", plan)
    models = options.only or (["qwen1.5b"] if quick else generate.TITLES)
    models = [name for name in models if name in generate.TITLES]
    if "generate" in parts and models:
        budget = generate.Plan(total_budget_s=30 if quick else None)
        generate.measure(folder / "generate", models, budget)
    if "top" in parts and models:
        rounds, launches = (4, 10**6) if quick else (top.ROUNDS, top.LAUNCHES)
        top.measure(folder / "top", models, rounds, 0 if options.only else launches)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("parts", nargs="*", help="(all)")
    add("--quick", action="store_true", help="fewer kernels, models and sizes; short budgets")
    add("--only", nargs="+", default=(), metavar="ROW", help="as 4096x1x4096, sum-rows or gpt2")
    add("--folder", type=Path, help="(bench-data, or bench-data/quick)")
    add("--budget", type=float, help="seconds for each problem")
    add("--seed", type=int, default=untuned.SEED, help="of random problems (%(default)s)")
    add("--jobs", type=int, default=min(16, len(os.sched_getaffinity(0))), help="that compile")
    add("--compile-limit", type=float, default=150, help="seconds for the peers (%(default)s)")
    add("--print", action="store_true", help="measure nothing; needs no GPU")
    options = parser.parse_args()
    cases = [case for part in (*GEMM_SUITES, *PEER_SUITES) for case in suite(part, ())]
    cases += untuned_suite(options.seed, ()) + serving_cases(options.seed, ())
    rows = [case.title.split()[0] for case in cases]
    rows += untuned.CLASSES
    for name in set(options.parts) - set(PARTS):
        parser.error(f"there is no part {name}")
    for name in set(options.only) - {*rows, *applications.TITLES, *generate.TITLES}:
        parser.error(f"there is no row {name}")
    folder = options.folder or Path("bench-data/quick" if options.quick else "bench-data")
    if not options.print:
        if not any(
            device["kind"] == "cuda"
            for device in parse_objects(kernrank_prints("devices", "--format=json"))
        ):
            parser.error("there is no GPU to measure")
        measure(options, folder)
    text = tables(folder, options.seed)
    if not text:
        parser.error(f"{folder} holds no measurements")
    (folder / "tables.md").write_text(text + "\n")
    print(text, flush=True)
    return exit_status()


if __name__ == "__main__":
    sys.exit(main())
