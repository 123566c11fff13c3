#!/usr/bin/env python3
"""Records some applications, ranks their GEMMs, and times them without and with `kernrank apply`.

The program is $KERNRANK. Weights and data are random, and nothing is downloaded. Everything that is
measured stays in the folder, from which --print gives the tables again.
"""

from __future__ import annotations

import argparse
import importlib.util
import math
import os
import re
import shlex
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any, Sequence

from cases import Case
from figures import cell, ratio, table
from processes import HERE, KERNRANK, Child, exit_status, fail, read_objects, say, start_nvcc

TITLES = {
    "gpt2": "GPT-2 small, bf16, 8 x 1024, forward and backward",
    "decode1": "Llama 8B, 8 layers, decode, batch 1",
    "decode16": "the same, batch 16",
    "vit": "ViT-B/16, f32, batch 16",
    "graph": "four linear layers in a CUDA graph",
    "c": "a C program, by CUDA events",
}
PASSES = ("plain", "apply")
# A call this large takes about a millisecond, so its search needs longer to try as much.
HEAVY_FLOPS, HEAVY_FACTOR = 2e11, 4
BUDGET_S = 1.2
LIMIT_S = 120


def is_heavy(problem: str) -> bool:
    case = Case(problem)
    return 2 * math.prod(int(case[key]) for key in ("m", "n", "k", "batch")) >= HEAVY_FLOPS


def own_cublas(folder: Path) -> str | None:
    """Where PyTorch's copy is, if record found that it differs from kernrank's."""
    log = folder / "record-torch.err"
    advice = re.search("rank with --cublas (.*)", log.read_text() if log.exists() else "")
    if not advice:
        return None
    path = Path(shlex.split(advice[1])[0])
    return str(path if path.is_dir() else path.parent)


def rank(folder: Path, profiles: list[Path], budget_s: float) -> None:
    listing = Child(folder / "list", KERNRANK, "list", *profiles)
    problems = listing.out.read_text().splitlines() if listing.finish(LIMIT_S) else []
    journals, library = [], own_cublas(folder)
    for name, heavy in (("heavy", True), ("light", False)):
        chosen = [problem for problem in problems if is_heavy(problem) == heavy]
        each_s = budget_s * (HEAVY_FACTOR if heavy else 1)
        profile, results = folder / f"{name}.profile", folder / f"{name}.results"
        if chosen:
            say(f"ranking {len(chosen)} problems for {each_s:g} s each")
            profile.write_text("".join(f"{problem}\n" for problem in chosen))
            flags = ["--budget", each_s, "--advice", "no", "--rank", 3, "--force", "-o", results]
            flags += ["--cublas", library] if library else []
            run = Child(folder / f"rank-{name}", KERNRANK, "run", profile, *flags)
            run.finish(30 + len(chosen) * (2 * each_s + 1))
            journals += [results.read_bytes()] if results.exists() else []
    (folder / "applications.results").write_bytes(b"".join(journals))


def record(folder: Path, commands: dict[str, list[object]]) -> list[Path]:
    profiles = {kind: folder / f"{kind}.profile" for kind in commands}
    children = []
    for kind, command in commands.items():
        profiles[kind].unlink(missing_ok=True)
        words = ["record", "-o", profiles[kind], "--", *command]
        children.append(Child(folder / f"record-{kind}", KERNRANK, *words))
    for child in children:
        finish_aloud(child)
    return [profile for profile in profiles.values() if profile.exists()]


def finish_aloud(child: Child) -> None:
    if child.finish(LIMIT_S):
        for line in re.findall("(?m)^kernrank:.*", child.messages()):
            say(line)


def measure(
    folder: Path,
    workloads: Sequence[str],
    budget_s: float,
    results: Path | None = None,
    check: bool = True,
) -> None:
    """With `results`, nothing is recorded or ranked."""
    folder.mkdir(parents=True, exist_ok=True)
    models = [name for name in workloads if name != "c"]
    if models and not all(map(importlib.util.find_spec, ("torch", "transformers"))):
        say(f"SKIPPED: {', '.join(models)} need PyTorch and transformers")
        models = []
    with tempfile.TemporaryDirectory(prefix="kernrank-bench-") as scratch:
        program = Path(scratch) / "cublas_program"

        def steps(role: str) -> list[object]:
            return [sys.executable, "-B", HERE / "application_steps.py", role, scratch, *models]

        # This pass is started early, and waits with its libraries loaded.
        waiting = [Child(folder / "plain-torch", *steps("plain"))] if models else []
        libraries = ["-cudart=shared", "-lcublas", "-lcublasLt", "-lpthread", "-ldl", "-lm"]
        source = HERE / "cublas_program.c"
        compiler = start_nvcc(program, source, *libraries) if "c" in workloads else None
        has_program = compiler is not None and compiler.finish(LIMIT_S)

        kept = folder / "applications.results"
        if results is None:
            commands = {"torch": steps("record")} if models else {}
            commands.update({"c": [program, "check"]} if has_program else {})
            rank(folder, record(folder, commands), budget_s)
        elif results.resolve() != kept.resolve():
            shutil.copyfile(results, kept)

        apply = [KERNRANK, "apply", kept]
        watched = [*apply, "--report", *(["--check"] if check else []), "--"]
        for child in waiting:
            finish_aloud(child)
            # Not before: its compiling and loading would add to the other's wall times.
            finish_aloud(Child(folder / "apply-torch", *watched, *steps("apply")))
        if has_program:
            # The results are for one cuBLAS, so the C program gets PyTorch's too.
            paths = filter(None, [own_cublas(folder), os.environ.get("LD_LIBRARY_PATH")])
            in_c = ["env", f"LD_LIBRARY_PATH={':'.join(paths)}", program]
            finish_aloud(Child(folder / "plain-c", *in_c, "check", "time", "host"))
            finish_aloud(Child(folder / "apply-c", *watched, *in_c, "check", "time"))
            finish_aloud(Child(folder / "apply-host", *apply, "--", *in_c, "host"))
    judge(folder)


def pairs(folder: Path, key: str) -> dict[str, tuple[dict[str, Any], dict[str, Any]]]:
    """The records that have this key, by its value: without apply, and with it."""
    plain, applied = (
        {
            found[key]: found
            for path in sorted(folder.glob(f"{role}-*.out"))
            for found in read_objects(path)
            if key in found
        }
        for role in PASSES
    )
    return {name: (plain.get(name, {}), applied.get(name, {})) for name in {**plain, **applied}}


def errors(folder: Path) -> list[tuple[str, float | None, float | None]]:
    return [
        (f"{name}: {kind}", error, applied.get("errors", {}).get(kind))
        for name, (plain, applied) in pairs(folder, "workload").items()
        for kind, error in plain.get("errors", {}).items()
    ]


def judge(folder: Path) -> None:
    """Fails on a wrong answer, never on a time. The loss is a single number, whose error can be
    tiny by luck; the gradients depend on all that it does."""
    for what, plain, applied in errors(folder):
        if plain and applied is not None and "loss" not in what and not applied <= 2 * plain:
            fail(f"{what}: the error grew from {plain:.2e} to {applied:.2e}")


def time_table(folder: Path) -> str:
    rows, found = [], pairs(folder, "workload")
    for name, title in TITLES.items():
        if name not in found:
            continue
        plain, applied = found[name]
        rows.append([title])
        for key in ("gpu_us", "gemm_us", "wall_us"):
            before, after = plain.get(key), applied.get(key)
            form = ".2f" if (before or 0) >= 1e4 else ".3f"
            times = f"{cell(before, form, 1e3)} to {cell(after, form, 1e3)}"
            rows[-1] += [times if before or after else "-", cell(ratio(before, after), ".2f")]
    headings = ["Step", ">GPU, ms", ">Speed-up", ">GEMM, ms", ">Speed-up", ">Wall, ms", ">Speed-up"]
    return table(headings, rows)


def tables(folder: Path) -> str:
    parts = [time_table(folder)]
    rows = [[what, cell(a, ".2e"), cell(b, ".2e")] for what, a, b in errors(folder)]
    if rows:
        parts.append(table(["Error against a wider type", ">Without", ">With `apply`"], rows))
    rows = [
        [name, cell(plain.get("direct_us"), ".2f")]
        + [cell(found.get("added_us"), "+.3f") for found in (applied, plain)]
        for name, (plain, applied) in pairs(folder, "call").items()
    ]
    if rows:
        headings = ["Host time, us", ">The call", ">Added by `apply`", ">Noise: added by nothing"]
        parts.append(table(headings, rows))
    return "\n\n".join(parts)


def kernel_lists(folder: Path) -> str:
    lines = []
    for name, passes in pairs(folder, "workload").items():
        for role, found in zip(PASSES, passes):
            kernels = sorted(found.get("gemm_kernels_us", {}).items(), key=lambda k: -k[1])
            lines.append(f"{name}, {role}:")
            lines += [f"{us:10.1f} us  {kernel[:80]}" for kernel, us in kernels]
    return "\n".join(lines)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("workloads", nargs="*", help=f"some of: {' '.join(TITLES)} (all)")
    add("--folder", type=Path, default=Path("bench-data/applications"), help="(%(default)s)")
    add("--budget", type=float, default=BUDGET_S, help="seconds a problem; x4 for the largest")
    add("--results", type=Path, help="apply this file, instead of recording and ranking")
    add("--no-check", action="store_true", help="run apply without --check")
    add("--print", action="store_true", help="measure nothing")
    add("--kernels", action="store_true", help="also list each step's GEMM kernels")
    options = parser.parse_args()
    for name in set(options.workloads) - set(TITLES):
        parser.error(f"there is no workload {name}")
    if not options.print:
        workloads = options.workloads or list(TITLES)
        measure(options.folder, workloads, options.budget, options.results, not options.no_check)
    if options.kernels:
        print(kernel_lists(options.folder), end="\n\n")
    print(tables(options.folder), flush=True)
    return exit_status()


if __name__ == "__main__":
    sys.exit(main())
