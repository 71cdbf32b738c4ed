"""What a cell of text means: a missing value, a number or a category."""

from __future__ import annotations

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from .._checks import Array

MISSING = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "null", "?"})
_NO_NUMBER = frozenset({"none", "-", "."})  # missing among numbers, but categories among text
# A number in anyone's style, perhaps with a sign before it and a unit after it.
_NUMBER_LIKE = re.compile(r"[^\w]{0,4}\d[\d.,'\s]*([eE][+-]?\d+)?\D{0,8}")
_NUMBER = {
    mark: re.compile(
        rf"[+-]?(?=[{mark}]?\d)(\d*|[1-9]\d{{0,2}}([{group}' ]\d{{3}})+)([{mark}]\d*)?(e[+-]?\d+)?"
    )
    for mark, group in (".,", ",.")
}


@dataclass(frozen=True)
class Column:
    """Numbers, or for a text column indexes into `levels`. NaN marks a missing value."""

    name: str
    values: Array
    levels: list[str] = field(default_factory=list)
    meaning: str = ""


def is_missing(cell: str) -> bool:
    return cell.strip().casefold() in MISSING


def looks_numeric(cell: str) -> bool:
    return len(cell) < 100 and bool(_NUMBER_LIKE.fullmatch(cell.strip()))


def number(cell: str, mark: str = ".") -> float | None:
    """Read a cell whose decimal mark is "." or ",". Thousands may be grouped. None if it fails."""
    text = " ".join(cell.lower().replace("\N{MINUS SIGN}", "-").split())
    if not _NUMBER[mark].fullmatch(text):
        return None
    value = float(re.sub(rf"[^\d{mark}e+-]", "", text).replace(",", "."))
    return value if math.isfinite(value) else None


def decimal_mark(columns: Iterable[Sequence[str]]) -> str:
    """Work out a table's decimal mark from the cells that can be read in only one way."""
    columns = list(columns)
    if not any("," in "".join(column) for column in columns):
        return "."
    votes: Counter[str] = Counter()
    doubtful = None
    for column in columns:
        marked = (cell for cell in dict.fromkeys(column) if "," in cell or "." in cell)
        for _, cell in zip(range(1000), marked):
            marks = [mark for mark in ".," if number(cell, mark) is not None]
            if len(marks) == 1:
                votes[marks[0]] += 1
            elif marks and "," in cell:
                doubtful = cell
    if doubtful and not votes:
        raise ValueError(
            f"the comma in {doubtful!r} could mark decimals or thousands: "
            "pass --decimal comma or --decimal point"
        )
    return max(".,", key=lambda mark: votes[mark])


def read_column(
    name: str, cells: Sequence[str], lines: Sequence[int], mark: str, missing: Collection[str]
) -> tuple[Column, list[str]]:
    """Read a column as numbers or as categories, and return it with notes on what was assumed.

    A column that is mostly numbers is never taken for categories: a stray cell is an error.
    """
    if mark == "." and not missing:
        with suppress(ValueError):  # the usual case: nothing but plain numbers
            values = np.array(cells, np.float64)
            if not np.isinf(values).any():
                return Column(name, values), []

    counts = Counter(cells)
    absent = MISSING | _NO_NUMBER | {marker.casefold() for marker in missing}
    numbers = {cell: number(cell, mark) for cell in counts if cell.strip().casefold() not in absent}
    numeric = [cell for cell, value in numbers.items() if value is not None or looks_numeric(cell)]
    by_cell = 2 * sum(counts[cell] for cell in numeric) > sum(counts[cell] for cell in numbers)
    if not by_cell and 2 * len(numeric) <= len(numbers):
        return read_categories(name, cells, missing)

    for cell, value in numbers.items():
        if value is None:
            style = " with a decimal comma" if mark == "," else ""
            raise ValueError(
                f"column {name!r} holds numbers, but {cell[:60]!r} on line "
                f"{lines[cells.index(cell)]} is not a plain number{style}. Correct the cell, or "
                "pass it to --missing, or pass the column to --categorical or --drop"
            )
    group = "," if mark == "." else "."
    grouped = next((cell for cell in numbers if group in cell), None)
    notes = [f"Read {grouped!r} in {name!r} as {numbers[grouped]:g}."] if grouped else []
    return Column(name, np.array([numbers.get(cell, math.nan) for cell in cells])), notes


def read_categories(
    name: str, cells: Sequence[str], missing: Collection[str], verbatim: bool = False
) -> tuple[Column, list[str]]:
    """Read a column as categories. Unless `verbatim`, spellings like "Male" and "male." merge."""
    absent = MISSING | {marker.casefold() for marker in missing}
    commonest: dict[str, str] = {}
    labels: dict[str, str] = {}
    notes: list[str] = []
    for cell, _ in Counter(cells).most_common():
        if (text := cell.strip()).casefold() not in absent:
            labels[cell] = commonest.setdefault(text if verbatim else fold(text), text)
            if labels[cell] != text and len(notes) < 3:
                notes.append(f"Read {text!r} in {name!r} as {labels[cell]!r}.")
    levels = sorted(commonest.values(), key=lambda level: (fold(level), level))
    codes = {level: float(i) for i, level in enumerate(levels)}
    values = [codes[labels[cell]] if cell in labels else math.nan for cell in cells]
    return Column(name, np.array(values), levels), notes


def fold(label: str) -> str:
    """Reduce a category to what does not depend on how it was typed."""
    return " ".join(unicodedata.normalize("NFKC", label).casefold().split()).rstrip(".")
