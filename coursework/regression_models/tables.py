"""Read a delimited text file into named columns of text: the separator, titles and header."""

from __future__ import annotations

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path

import clevercsv

from .cells import is_missing, looks_numeric

MAX_CHARACTERS = 200_000_000
_SAMPLE = 200  # rows that the layout is worked out from
# What pandas, R and people call a column that labels the rows; "column 1" had no name.
_IDENTIFIER = re.compile(
    r"column 1|(?i:unnamed: 0|index|obs|row|rowid|row.?names|no\.?|#|(.*[\W_])?id)|.*[a-z]I[dD]"
)
_SUMMARIES = ("total", "totals", "grandtotal", "sum", "mean", "average")

Row = Sequence[str]


@dataclass(frozen=True)
class Table:
    """Columns of text. `lines` holds each row's line in the file; `notes`, what was skipped."""

    names: list[str]
    columns: list[Row]
    lines: list[int]
    has_header: bool
    notes: list[str]

    def is_identifier(self, i: int) -> bool:
        """Say whether a column is named like an id, and gives each row its own whole number."""
        cells = self.columns[i]
        named = self.has_header and _IDENTIFIER.fullmatch(self.names[i])
        return bool(named) and len(set(cells)) == len(cells) and all(map(_whole, cells))

    def find(self, key: str) -> int:
        """Return the index of the column with this name, or this number (1 first, -1 last)."""
        width = len(self.names)
        for spell in (str, _plain):
            hits = [i for i, name in enumerate(self.names) if spell(name) == spell(key)]
            if len(hits) == 1:
                return hits[0]
        if re.fullmatch(r"-?\d{1,9}", key) and 1 <= abs(int(key)) <= width:
            return int(key) - 1 if int(key) > 0 else width + int(key)
        known = (
            f"The columns are {listing(self.names)}"
            if self.has_header
            else "No header was found (if there is one, pass --header)"
        )
        raise ValueError(f"there is no column {key!r}. {known}; by number they are 1 to {width}")


def read_table(path: Path, encoding: str = "utf-8-sig", header: bool | None = None) -> Table:
    """Read a table. `header` says whether it has a row of names; None works that out."""
    rows, lines = _read_rows(path, encoding)
    width = Counter(map(len, rows)).most_common(1)[0][0]
    if width < 2:
        raise ValueError(
            f"{path.name} has only one column. A table needs a target and a feature, "
            "separated by commas, semicolons, tabs, bars or spaces"
        )
    start, has_header = _find_start(rows[:_SAMPLE], width, header)
    notes = [f"Skipped {start} title line(s) above line {lines[start]}."] if start else []
    if not has_header:
        first, *others = map(_counts_up, rows[start : start + _SAMPLE])
        if header is None and first and not any(others):
            raise ValueError(
                f"line {lines[start]} ({listing(rows[start], 5)}) could be column names or data: "
                "pass --header or --no-header"
            )
        notes.append("No header was found, so the columns are numbered from 1.")
    labels = [cell.strip() for cell in rows[start]] if has_header else []
    body, body_lines = rows[start + has_header :], lines[start + has_header :]
    if not body:
        raise ValueError(f"{path.name} has a header but no rows of data")
    label = body[-1][0]
    if len(body) > 1 and _plain(label) in _SUMMARIES and sum(row[0] == label for row in body) == 1:
        notes.append(f"Skipped the summary row {label!r} on line {body_lines.pop()}.")
        body.pop()

    for row, line in zip(body, body_lines):
        if len(row) != width and (len(row) < width or _filled(row[width:])):
            raise ValueError(
                f"line {line}, which begins {row[0][:30]!r}, has {len(row)} field(s), "
                f"but most rows have {width}"
            )
    columns: list[Row] = list(islice(zip(*body), width))
    while columns and not _filled(labels[len(columns) - 1 :]) and not any(columns[-1]):
        columns.pop()  # a separator at the end of every row
    if has_header and (len(labels) < len(columns) or _filled(labels[len(columns) :])):
        raise ValueError(
            f"the header on line {lines[start]} has {len(labels)} names, "
            f"but the rows have {len(columns)} fields"
        )
    return Table(_names(labels, len(columns)), columns, body_lines, has_header, notes)


def listing(items: Sequence[str], most: int = 15) -> str:
    """Quote a user's names or values for a message."""
    more = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(repr(item[:60]) for item in items[:most]) + more


def _read_rows(path: Path, encoding: str) -> tuple[list[Row], list[int]]:
    """Return the rows that are not empty, and the line on which each begins."""
    advice = "Save the table as UTF-8 CSV, or name its encoding, as in --encoding cp1252 or utf-16"
    try:
        with path.open(encoding=encoding) as file:
            text = file.read(MAX_CHARACTERS + 1)
    except UnicodeError:
        raise ValueError(f"{path.name} is not text in {encoding}. {advice}") from None
    except LookupError:
        raise ValueError(f"there is no text encoding called {encoding!r}") from None
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"{path.name} is over the limit of {MAX_CHARACTERS:,} characters")
    if "\0" in text:
        raise ValueError(f"{path.name} contains NUL characters. {advice}")

    sample = "\n".join(islice(filter(None, map(str.strip, text[:100_000].split("\n"))), 60))
    try:
        dialect = clevercsv.Detector().detect(sample, delimiters=list(",;\t| "))
    except clevercsv.Error:
        dialect = None
    separator = (dialect and dialect.delimiter) or ","
    source = map(str.strip, io.StringIO(text)) if separator == " " else io.StringIO(text)
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True, strict=True)
    rows: list[Row] = []
    lines, line = [], 1
    try:
        for row in reader:
            if "".join(row).strip():
                rows.append(tuple(row))
                lines.append(line)
            line = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"line {line} has a misplaced or unclosed quote: {error}") from None
    if not rows:
        raise ValueError(f"{path.name} is empty")
    return rows, lines


def _find_start(rows: list[Row], width: int, header: bool | None) -> tuple[int, bool]:
    """Return the index of the first row below any titles, and whether that row is a header."""
    full = [i for i, row in enumerate(rows) if 2 * _filled(row) > width] or [0]
    columns = list(zip(*(row for row in rows[full[0] + 1 :] if len(row) == width)))
    numeric = [
        j
        for j, column in enumerate(columns)
        if 2 * sum(map(looks_numeric, column)) > sum(not is_missing(cell) for cell in column)
    ]

    def reads_as_names(row: Row) -> bool:
        if len(row) > 3 and all(cell == str(j) for j, cell in enumerate(row[:-1])):
            return True  # as pandas names columns
        if not numeric:
            return not any(cell in column for cell, column in zip(row, columns))
        above_numbers = [row[j] for j in numeric if j < len(row) and not is_missing(row[j])]
        return 2 * sum(map(looks_numeric, above_numbers)) <= len(above_numbers) > 0

    candidates = []
    for i in full if header is not False else []:
        if reads_as_names(rows[i]):
            candidates.append(i)
        elif candidates or len(rows[i]) == width:
            break
    if candidates or header:
        return max(candidates or full[:1], key=lambda i: _filled(rows[i][:width])), True
    with_numbers = (i for i, row in enumerate(rows) if any(map(looks_numeric, row)))
    return min(full[0], next(with_numbers, full[0])), False


def _names(labels: Row, width: int) -> list[str]:
    """Give every column a name of its own, on one line."""
    unquoted = (re.sub(r"^'(.*)'$", r"\1", label) for label in labels[:width])
    names = [" ".join(label.split()) for label in unquoted] or [""] * width
    counts = Counter(names)
    return [
        name if name and counts[name] == 1 else f"{name} column {i}".strip()
        for i, name in enumerate(names, 1)
    ]


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _whole(cell: str) -> bool:
    return len(cell) < 100 and cell.strip().isdecimal()


def _counts_up(row: Row) -> bool:
    """Say whether a row's whole numbers rise in even steps, as years and wavelengths do."""
    numbers = [int(cell) for cell in row if _whole(cell)]
    steps = {b - a for a, b in pairwise(numbers)}
    even = steps == {1} or (len(numbers) > 2 and len(steps) == 1 and min(steps) > 0)
    return even and len(numbers) == sum(map(looks_numeric, row))


def _plain(name: str) -> str:
    return re.sub(r"[\s_]+", "", unicodedata.normalize("NFKC", name).casefold())
