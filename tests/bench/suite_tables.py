"""The tables of the suites, from the rows that kernrank prints as JSON and those of peers.py."""

from __future__ import annotations

import statistics
from typing import Any, Callable, Dict, Iterable, NamedTuple, Sequence

import untuned
from cases import Case
from figures import cell, ratio, table

Record = Dict[str, Any]

# The peers of each kind of table, with their headings. Eager comes first.
PEERS = {"eager": "Eager", "compile": "Compile", "cub": "CUB"}
ROW_PEERS = {"eager": "Eager", "compile": "Compile"}
SERVING_PEERS = {"eager": "Eager", "loop": "Loop", "deepgemm": "DeepGEMM"}
ALWAYS_RUN = ("eager", "compile")
TIE = 0.02  # between two processes, the same kernel can differ by about this much


class Ranking(NamedTuple):
    title: str
    rows: list[Record]

    @property
    def winner(self) -> Record:
        return next((row for row in self.rows if row["rank"] == 1), {})

    @property
    def product(self) -> str:
        return Case(self.rows[0]["problem"]).product

    @property
    def defaults(self) -> list[Record]:
        return [row for row in self.rows if row["baseline"] and row["rank"]]

    @property
    def default_us(self) -> float | None:
        return min((row["time_us"] for row in self.defaults), default=None)

    @property
    def speedup(self) -> float | None:
        return ratio(self.default_us, self.winner.get("time_us"))


def rankings(rows: Iterable[Record]) -> list[Ranking]:
    found: dict[str, list[Record]] = {}
    for row in rows:
        title = Case(f"{row['problem']} name={row['name']}").title
        found.setdefault(title, []).append(row)
    return [Ranking(*item) for item in found.items()]


AVERAGES: dict[str, Callable[[list[float]], float]] = {
    "geometric mean": statistics.geometric_mean,
    "median": statistics.median,
}


def mean(values: Iterable[float | None]) -> str:
    return averages(values)[0]


def averages(values: Iterable[float | None]) -> list[str]:
    """A cell for each of AVERAGES, over the values that are known."""
    known = [value for value in values if value]
    return [f"{average(known):.2f}" if known else "-" for average in AVERAGES.values()]


def verdict(winner: Record, gain: float | None) -> str:
    if gain is None:
        return "no peer" if winner else "failed"
    return "win" if gain > 1 + TIE else "tie" if gain >= 1 - TIE else "loss"


def tally(verdicts: Sequence[str]) -> str:
    words = ["win", "tie", "loss", *sorted(set(verdicts) - {"win", "tie", "loss"})]
    return ", ".join(f"{word} {verdicts.count(word)}" for word in words)


def worst(what: str, scores: dict[str, float | None]) -> str:
    known = sorted((score, title) for title, score in scores.items() if score)
    listed = ", ".join(f"{title} ({score:.2f})" for score, title in known[:3])
    return f"- The three worst {what}: {listed}." if known else ""


def warnings(found: Sequence[Ranking]) -> list[str]:
    tests: dict[str, Callable[[Record], object]] = {
        "Timed by events": lambda row: row["timer"] == "events",
        "Another process used the GPU": lambda row: row["other_processes"],
        "Throttled": lambda row: row["throttle"],
    }
    hit = {text: [r.title for r in found if test(r.rows[0])] for text, test in tests.items()}
    return [f"- {text}: {', '.join(titles)}." for text, titles in hit.items() if titles]


def with_notes(text: str, notes: Iterable[str]) -> str:
    return "\n".join([text, "", *filter(None, notes)])


def gemm_table(found: Sequence[Ranking]) -> str:
    """A default wins kernrank's race if it ties with the fastest, so there are no losses."""
    rows, speedups, ceilings, verdicts = [], {}, {}, []
    for ranking in found:
        title, winner = ranking.title, ranking.winner
        speedups[title] = ranking.speedup
        ceilings[title] = winner.get("ceiling")
        tied = winner.get("baseline") or any(row["tied"] for row in ranking.defaults)
        verdicts.append("tie" if tied else verdict(winner, speedups[title]))
        by = "the default" if winner.get("baseline") else winner.get("candidate", "-").split(":")[0]
        times = [cell(us, ".1f") for us in (ranking.default_us, winner.get("time_us"))]
        shares = [cell(share, ".2f") for share in (ceilings[title], speedups[title])]
        rows.append([title, *times, *shares, verdicts[-1], by])
    for name, *shares in zip(AVERAGES, averages(ceilings.values()), averages(speedups.values())):
        rows.append([name, "", "", *shares, "", ""])
    headings = ["m x n x k", ">Default", ">Winner", ">Ceiling", ">Speed-up", "Verdict", "By"]
    if any(ranking.title != ranking.product for ranking in found):
        headings.insert(0, "Case")
        for row, product in zip(rows, [r.product for r in found] + [""] * len(AVERAGES)):
            row.insert(1, product)
    notes = [f"- Verdicts: {tally(verdicts)}.", worst("against the default", speedups)]
    notes += [worst("against the ceiling", ceilings), *warnings(found)]
    return with_notes(table(headings, rows), notes)


def untuned_table(found: Sequence[Ranking]) -> str:
    """A line for each class of untuned.py."""
    rows = []
    for name, shapes in untuned.CLASSES.items():
        members = [ranking for ranking in found if untuned.class_of(ranking.title) == name]
        if not members:
            continue
        known = sorted((r.speedup, r.product) for r in members if r.speedup)
        least = [f"{known[0][0]:.2f}", known[0][1]] if known else ["-", "-"]
        speedups = averages(ranking.speedup for ranking in members)
        ceilings = averages(ranking.winner.get("ceiling") for ranking in members)
        rows.append([shapes.title, f"{len(known)} of {len(members)}", *speedups, *least, *ceilings])
    headings = ["Class", ">Shapes", ">Speed-up, geometric mean", ">Median", ">Worst", "At"]
    headings += [">Ceiling, geometric mean", ">Median"]
    failed = ", ".join(f"{r.title} ({r.product})" for r in found if not r.speedup)
    notes = [f"- Without a winner or a default: {failed}." if failed else "", *warnings(found)]
    return with_notes(table(headings, rows), notes).rstrip()


def missing_peers(
    titles: Sequence[str], names: Iterable[str], peers: dict[tuple[str, str], Record]
) -> list[str]:
    """A case that a peer cannot express has no record for it, and is no news."""
    reasons: dict[tuple[str, str], list[str]] = {}
    for title in titles:
        for peer in names:
            record = peers.get((title, peer), {"failure": "not run"} if peer in ALWAYS_RUN else {})
            if "failure" in record:
                reasons.setdefault((peer, record["failure"]), []).append(title)
    return [
        f"- SKIPPED {peer} ({why}): {', '.join(cases)}." for (peer, why), cases in reasons.items()
    ]


def kernel_table(
    found: Sequence[Ranking], peer_records: Iterable[Record], names: dict[str, str] = PEERS
) -> str:
    """Of several records for a case and a peer, the last counts."""
    peers = {
        (record["case"], record["peer"]): record for record in peer_records if "peer" in record
    }
    rows, gains, floors, over_eager, verdicts = [], {}, {}, [], []
    for ranking in found:
        title, winner = ranking.title, ranking.winner
        # The sum of the durations counts twice what overlaps, and the whole time counts the gaps.
        ours = min(winner["busy_us"], winner["time_us"]) if winner else None
        theirs = [peers.get((title, peer), {}).get("busy_us") for peer in names]
        gains[title] = ratio(min(filter(None, theirs), default=None), ours)
        floors[title] = ratio(winner.get("floor_us"), winner.get("time_us"))
        over_eager.append(ratio(theirs[0], ours))
        verdicts.append(verdict(winner, gains[title]))
        megabytes = cell(winner["gbps"] * winner["time_us"] if winner else None, ".0f", 1e3)
        shares = [cell(share, ".2f") for share in (floors[title], over_eager[-1], gains[title])]
        times = [cell(us, ".1f") for us in (*theirs, ours)]
        rows.append([title, megabytes, *times, *shares, verdicts[-1]])
    columns = map(averages, (floors.values(), over_eager, gains.values()))
    for name, *shares in zip(AVERAGES, *columns):
        rows.append([name, *[""] * (2 + len(names)), *shares, ""])
    headings = ["Case", ">MB", *(f">{name}" for name in names.values()), ">Winner", ">Floor"]
    headings += [">Over eager", ">Over the best", "Verdict"]
    notes = [f"- Verdicts: {tally(verdicts)}.", worst("against the best peer", gains)]
    notes += [worst("against the floor", floors), *missing_peers(list(gains), names, peers)]
    return with_notes(table(headings, rows), notes + warnings(found))
