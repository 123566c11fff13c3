"""Numbers as the cells of Markdown tables."""

from __future__ import annotations

from typing import Iterable, Sequence


def ratio(theirs: float | None, ours: float | None) -> float | None:
    return theirs / ours if theirs and ours else None


def cell(value: float | None, form: str, unit: float = 1) -> str:
    return "-" if value is None else format(value / unit, form)


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A heading that starts with > is that of a column of numbers."""
    names = [heading.lstrip(">") for heading in headings]
    rule = "".join("|--:" if heading.startswith(">") else "|---" for heading in headings) + "|"
    lines = ["| " + " | ".join(row) + " |" for row in [names, *rows]]
    return "\n".join([lines[0], rule, *lines[1:]])
