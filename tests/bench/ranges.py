#!/usr/bin/env python3
"""Holds range tables to exact tuning, at sizes that the tables did not measure.

The program is $KERNRANK. Some layers of a profile are ranked with --ranges over n=1..2048. Random
sizes are then searched one by one, and each exact winner is raced afresh against the table's choice
and the default. Everything stays in the folder, from which --print gives the table again.
"""

from __future__ import annotations

import argparse
import random
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from typing import Iterable, NamedTuple, Sequence

from cases import Case
from figures import cell, ratio, table
from processes import HERE, KERNRANK, Child, exit_status, fail, read_objects, say
from stored_tables import Record, StoredTable, stored_tables
from suite_tables import with_notes

PROFILE = HERE / "layers.profile"
LAYERS, MOST_TOKENS = 4, 2048
SIZES_IN_A_RUN = 5  # which all race one another's winners, to share the start of a process
LEAST_SHARE, WORST_RATIO = 0.85, 1.05


class Plan(NamedTuple):
    profile: Path = PROFILE
    names: Sequence[str] = ()
    sizes: int = 100
    table_budget_s: float = 120  # what four families get by default
    exact_budget_s: float = 1
    seed: int = 1


class Rematch(NamedTuple):
    """The times of one race. The table has none if its choice was not right."""

    problem: str
    default_us: float
    table_us: float | None
    exact_us: float


def sized(case: Case, tokens: object) -> str:
    """The layer at another n, with dense operands."""
    kept = [key for key in case.fields if not key.startswith(("ld", "stride_", "name", "count"))]
    return " ".join(["gemm", *(f"{key}={tokens if key == 'n' else case[key]}" for key in kept)])


def choose_layers(cases: Iterable[Case], names: Sequence[str]) -> list[Case]:
    """Those named, or else four that are spread evenly over the profile's distinct layers."""
    gemms = [case for case in cases if case.operation == "gemm"]
    named = [case for case in gemms if not names or case.fields.get("name") in names]
    for name in set(names) - {case.fields.get("name") for case in named}:
        fail(f"the profile has no GEMM named {name}")
    layers = list({sized(case, 1): case for case in named}.values())
    count = len(layers) if names else min(LAYERS, len(layers))
    return [layers[i * len(layers) // count] for i in range(count)]


def draw_problems(tables: Sequence[StoredTable], count: int, seed: int) -> list[str]:
    """The tables take turns, and no size is one of a table's own samples."""
    draw, problems = random.Random(seed), []
    for number, stored in enumerate(tables):
        unmeasured = sorted(set(range(1, MOST_TOKENS + 1)) - {at[0] for at in stored.samples()})
        share = len(range(number, count, len(tables)))
        problems += [sized(stored.top, n) for n in sorted(draw.sample(unmeasured, share))]
    return problems


def run(stem: Path, problems: Sequence[str], seconds: float, *flags: object) -> bool:
    """Whether it ended well. Its rows are in STEM.out."""
    profile = stem.with_suffix(".profile")
    profile.write_text("".join(f"{problem}\n" for problem in problems))
    words = ["run", profile, "--advice", "no", "--format", "json", *flags]
    return Child(stem, KERNRANK, *words).finish(60 + 2 * seconds, quiet=True)


def table_choice(tables: Sequence[StoredTable], problem: str) -> str | None:
    """None where the default is kept."""
    entries = (stored.entry(Case(problem).fields) for stored in tables)
    entry = next(filter(None, entries), {})
    return str(entry["row"]["candidate"]) if "row" in entry else None


def exact_winners(folder: Path) -> dict[str, Record]:
    return {row["problem"]: row for row in read_objects(folder / "exact.out") if row["rank"] == 1}


def race_again(folder: Path, tables: Sequence[StoredTable]) -> None:
    by_choice: dict[str | None, list[Record]] = defaultdict(list)
    for problem, winner in exact_winners(folder).items():
        by_choice[table_choice(tables, problem)].append(winner)
    runs = [
        (choice, winners[start : start + SIZES_IN_A_RUN])
        for choice, winners in by_choice.items()
        for start in range(0, len(winners), SIZES_IN_A_RUN)
    ]
    say(f"racing the tables' choices against the exact winners, in {len(runs)} runs")
    for number, (choice, winners) in enumerate(runs):
        named = {winner["candidate"] for winner in winners} | ({choice} if choice else set())
        flags = [word for name in sorted(named) for word in ("--candidate", name)]
        problems = [winner["problem"] for winner in winners]
        run(folder / f"rematch-{number}", problems, len(problems), "--budget", 0.2, *flags)


def measure(folder: Path, plan: Plan) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for old in folder.glob("rematch-*"):
        old.unlink()
    listed = subprocess.check_output([KERNRANK, "list", plan.profile], text=True, timeout=60)
    layers = choose_layers(map(Case, listed.splitlines()), plan.names)
    results = folder / "tables.results"
    say(f"ranking {len(layers)} layers over n=1..{MOST_TOKENS} for {plan.table_budget_s:g} s")
    spans = [sized(layer, f"1,{MOST_TOKENS}") for layer in layers]
    flags = ["--ranges", "--total-budget", plan.table_budget_s, "--force", "-o", results]
    if not run(folder / "tables", spans, plan.table_budget_s, *flags):
        return
    tables = stored_tables(results)
    if len(tables) != len(layers):
        fail(f"{len(layers)} layers gave {len(tables)} tables")
        return
    problems = draw_problems(tables, plan.sizes, plan.seed)
    say(f"searching {len(problems)} other sizes for {plan.exact_budget_s:g} s each")
    seconds = len(problems) * (plan.exact_budget_s + 1)
    run(folder / "exact", problems, seconds, "--budget", plan.exact_budget_s, "--rank", 1)
    race_again(folder, tables)
    for rematch in rematches(folder):
        if rematch.table_us is None:
            fail(f"the table's choice is not right for {rematch.problem}")


def judged(problem: str, rows: Sequence[Record], choice: str | None, exact: str) -> Rematch:
    """Exact tuning could have kept the default or the table's choice, so it gets the best of the
    three, and no share passes 100%."""
    ranked = [row for row in rows if row["rank"]]
    times = {row["candidate"]: row["time_us"] for row in ranked}
    default_us = min(row["time_us"] for row in ranked if row["baseline"])
    table_us = times.get(choice) if choice else default_us
    exact_us = min(default_us, table_us or default_us, times.get(exact, default_us))
    return Rematch(problem, default_us, table_us, exact_us)


def rematches(folder: Path) -> list[Rematch]:
    races: dict[str, list[Record]] = defaultdict(list)
    for path in sorted(folder.glob("rematch-*.out")):
        for row in read_objects(path):
            races[row["problem"]].append(row)
    if not races:
        return []
    tables, winners = stored_tables(folder / "tables.results"), exact_winners(folder)
    return [
        judged(problem, rows, table_choice(tables, problem), winners[problem]["candidate"])
        for problem, rows in races.items()
        if any(row["baseline"] and row["rank"] for row in rows)
    ]


def summary(title: str, races: Sequence[Rematch]) -> list[str]:
    right = [(race, race.table_us) for race in races if race.table_us is not None]
    default_us = sum(race.default_us for race in races)
    saved_us = sum(race.default_us - table_us for race, table_us in right)
    possible_us = sum(race.default_us - race.exact_us for race in races)
    worst = max((table_us / race.default_us for race, table_us in right), default=None)
    speedups = [cell(ratio(default_us, default_us - us), ".3f") for us in (saved_us, possible_us)]
    share = cell(saved_us / possible_us if possible_us else None, ".0%")
    return [title, f"{len(right)} of {len(races)}", *speedups, share, cell(worst, ".3f")]


def tables(folder: Path) -> str:
    races = rematches(folder)
    if not races:
        return ""
    by_layer: dict[str, list[Rematch]] = defaultdict(list)
    for race in races:
        by_layer[Case(sized(Case(race.problem), "n")).product].append(race)
    rows = [summary(title, by_layer[title]) for title in sorted(by_layer)]
    rows += [summary("all", races)]
    rows += [["target", "all", "", "", f"{LEAST_SHARE:.0%} or more", f"{WORST_RATIO} or less"]]
    headings = ["Layer", ">Right", ">Speed-up, table", ">Speed-up, exact"]
    headings += [">Share of the exact saving", ">Worst time over the default's"]
    slow = [race for race in races if (race.table_us or 0) > WORST_RATIO * race.default_us]
    notes = [
        f"- {Case(race.problem).product}: {race.table_us:.1f} us, "
        f"the default {race.default_us:.1f}."
        for race in slow
    ]
    return with_notes(table(headings, rows), notes).rstrip()


def main() -> int:
    parser, usual = argparse.ArgumentParser(description=__doc__), Plan()
    add = parser.add_argument
    add("profile", nargs="?", type=Path, default=usual.profile, help="(layers.profile)")
    add("--only", nargs="+", default=(), metavar="NAME", help="these problems' layers (four)")
    add("--sizes", type=int, default=usual.sizes, help="of all layers together (%(default)s)")
    add("--total-budget", type=float, default=usual.table_budget_s, help="for all tables (120 s)")
    add("--budget", type=float, default=usual.exact_budget_s, help="for each exact search (1 s)")
    add("--seed", type=int, default=usual.seed, help="of the sizes (%(default)s)")
    add("--folder", type=Path, default=Path("bench-data/ranges"), help="(%(default)s)")
    add("--print", action="store_true", help="measure nothing")
    given = parser.parse_args()
    if not given.print:
        budgets = (given.total_budget, given.budget)
        measure(given.folder, Plan(given.profile, given.only, given.sizes, *budgets, given.seed))
    print(tables(given.folder), flush=True)
    return exit_status()


if __name__ == "__main__":
    sys.exit(main())
