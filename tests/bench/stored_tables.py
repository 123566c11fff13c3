"""The range tables of a results file, read from their records as kernrank-results(5) gives them."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any, Dict, Mapping

from cases import Case
from processes import read_objects

Record = Dict[str, Any]


class StoredTable:
    def __init__(self, record: Record) -> None:
        self.record = record
        self.top = Case(record["problem"])

    def samples(self) -> list[list[int]]:
        return [sample["at"] for entry in self.record["entries"] for sample in entry["samples"]]

    def entry(self, fields: Mapping[str, str]) -> Record | None:
        """For a GEMM, which is compared only in the fields that are given."""
        if self.top.operation != "gemm":
            return None
        record = self.record
        point = [int(fields[key]) for key in record["keys"]]
        high = [int(self.top[key]) for key in record["keys"]]
        expected = dict(self.top.fields)
        for size in record["sizes"]:
            ours, tops = (math.prod(map(pow, at, size["powers"])) for at in (point, high))
            expected[size["size"]] = str(int(self.top[size["size"]]) // tops * ours)
        if any(expected.get(key, value) != value for key, value in fields.items()):
            return None
        if any((at - low) % step for at, low, step in zip(point, record["low"], record["steps"])):
            return None
        entries: list[Record] = record["entries"]
        for entry in entries:
            if all(low <= at <= high for low, at, high in zip(entry["low"], point, entry["high"])):
                return entry
        return None


def records(results: Path, kind: str) -> list[Record]:
    return [record for record in read_objects(results) if record.get("record") == kind]


def stored_tables(results: Path) -> list[StoredTable]:
    return [StoredTable(record) for record in records(results, "ranges")]
