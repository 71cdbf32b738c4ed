"""Read delimited text into a frame of text cells: the separator, titles and header."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path
from statistics import multimode

import clevercsv
import pandas as pd

from .cells import is_missing, looks_numeric

MAX_CHARACTERS = 200_000_000
_SAMPLE = 200  # rows that the layout is worked out from
_SUMMARIES = ("total", "totals", "grandtotal", "sum", "mean", "average")
_QUOTED_CELL = re.compile(r'(?<![^,;\t|\n])"[^"]*(""[^"]*)*"(?![^,;\t|\n])')
_SPACED_NUMBERS = re.compile(r"\d\.?  +[-+.]?\d|\.\d+ [-+.]?\d")
_ONLY_NUMBERS = re.compile(r"-?\d+([.,]\d+)?( +-?\d+([.,]\d+)?)+")
_MEASURED = r"-\d+|-?\d*[.,]\d+"  # a negative number or a fraction is no row's name

Row = Sequence[str]


@dataclass(frozen=True)
class Table:
    """`cells` is indexed by line, `header` is as written, and `notes` say what was skipped."""

    cells: pd.DataFrame
    separator: str
    header: list[str]
    notes: list[str]

    def find(self, key: str) -> str:
        """Return the name of the column with this name, or this number (1 first, -1 last)."""
        names = list(self.cells)
        for spell in (str, _plain):
            hits = [name for name in names if spell(name) == spell(key)]
            if len(hits) == 1:
                return hits[0]
        if re.fullmatch(r"-?\d{1,9}", key) and 1 <= abs(int(key)) <= len(names):
            return names[int(key) - (int(key) > 0)]
        no_header = "No header was found (if there is one, pass --header)"
        known = f"The columns are {listing(names)}" if self.header else no_header
        raise ValueError(f"there is no column {key!r}. {known}; by number, 1 to {len(names)}")

    def may_begin_with_names(self) -> bool:
        """Say whether the first row, alone, rises in even steps, as years and wavelengths do."""
        first, *others = map(_counts_up, self.cells[:_SAMPLE].to_numpy())
        return not self.header and first and not any(others)


def read_text(path: Path, encoding: str) -> str:
    """Read a file of text, but no more than one character past the limit."""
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
    return text


def parse(text: str, header: bool | None = None, expected: str = "") -> Table:
    """`header` says whether there is a row of names, and `expected` may be one of those names."""
    separator = _separator(text)
    rows, lines = _rows(text, separator)
    width = max(multimode(map(len, rows)))
    if width < 2:
        raise ValueError(
            "the table has only one column. Separate the columns by commas, semicolons, tabs, "
            "bars or spaces"
        )
    names_at, start = _find_start(rows[:_SAMPLE], lines, width, header, expected)
    top = start if names_at is None else names_at
    notes = [f"Skipped {top} title line(s) above line {lines[top]}."] if top else []
    notes += [
        f"Skipped line {lines[i]} ({listing(rows[i], 5)}), which has text above the numbers."
        for i in range(top + 1, start)
    ]
    labels = [] if names_at is None else [cell.strip() for cell in rows[names_at]]
    if not labels:
        notes.append("No header was found, so the columns are numbered from 1.")
    del rows[:start], lines[:start]
    if not rows:
        raise ValueError("the table has a header but no rows of data")
    label = rows[-1][0]
    if len(rows) > 1 and _plain(label) in _SUMMARIES and sum(r[0] == label for r in rows) == 1:
        notes.append(f"Skipped the summary row {label!r} on line {lines.pop()}.")
        rows.pop()
    for row, line in zip(rows, lines):
        if len(row) != width and (len(row) < width or _filled(row[width:])):
            raise ValueError(
                f"line {line}, which begins {row[0][:30]!r}, has {len(row)} field(s), "
                f"but most rows have {width}"
            )

    cells = pd.DataFrame([row[:width] for row in rows], lines, dtype=str)
    while not _filled(labels[width - 1 :]) and (cells[width - 1] == "").all():
        cells, width = cells.iloc[:, :-1], width - 1  # a separator at the end of every row
    one_name_short = len(labels) == width - 1 > 0
    if one_name_short and cells[0].is_unique and not cells[0].str.fullmatch(_MEASURED).any():
        notes.append("Skipped the first field of each row, which R writes as the row's name.")
        cells, width = cells.iloc[:, 1:], width - 1
    if labels and (len(labels) < width or _filled(labels[width:])):
        raise ValueError(f"the header has {len(labels)} names, but the rows have {width} fields")
    return Table(cells.set_axis(_names(labels, width), axis=1), separator, labels, notes)


def listing(items: Iterable[str], most: int = 15) -> str:
    """Quote a user's names or values for a message."""
    items = list(items)
    more = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(repr(item[:60]) for item in items[:most]) + more


def _separator(text: str) -> str:
    head = _QUOTED_CELL.sub('"text"', text[:1_000_000])  # so that each line is a whole row
    head = re.sub(r"(\w{50})\w+", r"\1", head[:100_000])  # detection is quadratic in a long cell
    sample = list(islice(filter(None, map(str.strip, head.split("\n"))), 60))
    try:
        dialect = clevercsv.Detector().detect("\n".join(sample), delimiters=list(",;\t| "))
    except clevercsv.Error:
        dialect = None
    separator = (dialect and dialect.delimiter) or ","
    if separator == ",":  # they may be decimal commas
        spaced = 2 * sum(bool(_ONLY_NUMBERS.fullmatch(line)) for line in sample) > len(sample)
    else:  # columns may be aligned by tabs here and by spaces there
        lines = [line for line in sample if _SPACED_NUMBERS.search(line)]
        mixed = 2 * len(lines) > len(sample) or any(_ONLY_NUMBERS.fullmatch(x) for x in lines)
        spaced = separator == "\t" and mixed
    return " " if spaced else separator


def _rows(text: str, separator: str) -> tuple[list[Row], list[int]]:
    """Return the rows that are not empty, and the line on which each begins."""
    source: Iterable[str] = io.StringIO(text)
    if separator == " ":  # then a tab is one more blank
        source = (line.replace("\t", " ").strip() for line in source)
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
        raise ValueError("the table is empty")
    return rows, lines


def _find_start(
    rows: list[Row], lines: list[int], width: int, header: bool | None, expected: str
) -> tuple[int | None, int]:
    """Return the index of the row of names, if there is one, and of the first row of data."""
    # A spreadsheet saves the empty columns around a table too. They say nothing about a row.
    body = zip(*(row for row in rows if len(row) == width and _filled(row) > 1))  # but no title
    empty = {j for j, column in enumerate(body) if not _filled(column)}
    rows = [[cell for j, cell in enumerate(row) if j not in empty] for row in rows]
    width -= len(empty)
    full = [i for i, row in enumerate(rows) if 2 * _filled(row) > width] or [0]
    columns = zip(*(row for row in rows[full[0] + 1 :] if len(row) == width))
    numeric = [
        j
        for j, column in enumerate(columns)
        if 2 * sum(map(looks_numeric, column)) > sum(not is_missing(cell) for cell in column)
    ]

    def above_numbers(i: int) -> list[str]:
        return [cell for j, cell in enumerate(rows[i]) if j in numeric and cell.strip()]

    def has_category(i: int) -> bool:
        """Say whether a text in this row comes again further down its column."""
        texts = {(j, cell) for j, cell in enumerate(rows[i]) if j not in numeric and cell.strip()}
        return any(texts.intersection(enumerate(row)) for row in rows[i + 1 :])

    def reads_as_names(i: int) -> bool:
        if len(rows[i]) > 3 and all(cell == str(j) for j, cell in enumerate(rows[i][:-1])):
            return True  # as pandas names columns
        if numeric in ([], [0]) and not above_numbers(i):  # text, perhaps beside an index
            return not (has_category(i) or all(map(looks_numeric, rows[i])))
        cells = [cell for cell in above_numbers(i) if not is_missing(cell)]
        return 2 * sum(map(looks_numeric, cells)) + has_category(i) <= len(cells) > 0

    def are_names_and_units(first: int, second: int) -> bool:
        """Say whether two rows are names and their units, rather than a title and names."""
        upper, lower = rows[first], rows[second]
        complete = _filled(upper[1:width]) == width - 1 and not _filled(upper[width:])
        # A row with a number in it is a title or data, however odd its other cells.
        wordy = bool(above_numbers(second)) and not any(map(looks_numeric, [*upper, *lower]))
        is_units = wordy and not has_category(second) and not likelihood(second)[0]
        return complete and is_units and lines[second] == lines[first] + 1

    def likelihood(i: int) -> tuple[bool, bool, int]:
        has_expected = bool(expected) and _plain(expected) in map(_plain, rows[i])
        return has_expected, not any(map(looks_numeric, rows[i])), _filled(rows[i][:width])

    candidates: list[int] = []
    for i in full if header is not False else []:
        if reads_as_names(i):
            candidates.append(i)
        elif numeric and not (above_numbers(i) or has_category(i)):
            continue  # a title, or data with gaps
        elif candidates or len(rows[i]) == width:
            break
    if len(rows) - 1 in candidates:  # no row is plainly data, so none is plainly a title
        del candidates[1:]
    if len(candidates) > 1 and are_names_and_units(*candidates[-2:]):
        return candidates[-2], candidates[-1] + 1
    if candidates or header:
        best = max(reversed(candidates or full[:1]), key=likelihood)
        return best, best + 1
    with_numbers = (i for i, row in enumerate(rows) if any(map(looks_numeric, row)))
    return None, min(full[0], next(with_numbers, full[0]))


def _names(labels: Row, width: int) -> list[str]:
    """Give every column a name of its own, on one line."""
    unquoted = (re.sub(r"^'(.*)'$", r"\1", label) for label in labels[:width])
    names = pd.Series([" ".join(label.split()) for label in unquoted] or [""] * width)
    while (unclear := names.duplicated(keep=False) | (names == "")).any():
        names[unclear] = [f"{name} column {i + 1}".strip() for i, name in names[unclear].items()]
    return names.tolist()


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _counts_up(row: Row) -> bool:
    numbers = [int(cell) for cell in row if len(cell) < 100 and cell.strip().isdecimal()]
    steps = {b - a for a, b in pairwise(numbers)}
    even = steps == {1} or (len(numbers) > 2 and len(steps) == 1 and min(steps) > 0)
    return even and len(numbers) == sum(map(looks_numeric, row))


def _plain(name: str) -> str:
    return re.sub(r"[\s_]+", "", unicodedata.normalize("NFKC", name).casefold())
