"""adjustments.csv: the decisions of a person, which every run reads and none overwrites."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path

from hwgrader.classroom.sheets import Sheet, as_text, csv_bytes, number, read_sheet
from hwgrader.errors import InputError
from hwgrader.result import tidy
from hwgrader.times import format_time, parse_times

FILE = "adjustments.csv"
COLUMNS = ("student", "item", "value", "reason")
TOTAL, DUE = "total", "due"
USUAL_EXTENSION = timedelta(days=60)


@dataclass(frozen=True)
class Row:
    """One decision, with its value as it was understood."""

    item: str
    value: str
    reason: str


@dataclass
class Decisions:
    """What was decided about one student."""

    points: dict[str, float] = field(default_factory=dict)  # by function or written part
    total: float | None = None
    due: datetime | None = None
    rows: dict[str, Row] = field(default_factory=dict)  # by item


def new_sheet(
    students: Iterable[str], written: Iterable[str], rows: Mapping[str, Sequence[Row]]
) -> bytes:
    """The file to start from: any `rows` by student, and a row to fill in for each written part."""
    filled = [(s, row.item, row.value, row.reason) for s in rows for row in rows[s]]
    decided = {(student, item) for student, item, _, _ in filled}
    blank = [(s, part, "", "") for s in students for part in written if (s, part) not in decided]
    return csv_bytes(COLUMNS, filled + blank)


class _Names:
    """Look up what a person typed: exactly, or else as a spreadsheet may have changed it."""

    def __init__(self, kind: str, meanings: Iterable[tuple[str, str]], hint: str) -> None:
        self.kind, self.hint = kind, hint
        self.exact: dict[str, set[str]] = defaultdict(set)
        self.loose: dict[str, set[str]] = defaultdict(set)
        for name, meaning in meanings:
            self.exact[name].add(meaning)
            self.loose[self._fold(as_text(name))].add(meaning)

    @staticmethod
    def _fold(name: str) -> str:
        name = " ".join(name.lstrip("'#").split()).casefold()
        return name.lstrip("0") if name.isdigit() else name

    def __contains__(self, typed: str) -> bool:
        return typed in self.exact or self._fold(typed) in self.loose

    def __getitem__(self, typed: str) -> str:
        found = sorted(self.exact.get(typed) or self.loose.get(self._fold(typed), set()))
        if not found:
            raise ValueError(f'there is no {self.kind} "{typed}": {self.hint}')
        if len(found) > 1:
            raise ValueError(f'the {self.kind} "{typed}" could be {" or ".join(found)}')
        return found[0]


def _points(item: str, value: str, most: float) -> float:
    points = number(value)
    if points is None or not 0 <= points <= most:
        raise ValueError(f'{item} must be a number from 0 to {most:g}, got "{value}"')
    if value.startswith("+"):
        raise ValueError(
            f'"{value}" would set {item} to {points:g}, not add to it: give the result'
        )
    return tidy(points)


def _extension(value: str, due: datetime | None) -> datetime:
    """Excel rewrites a date in the local order. The class's due date can tell which that was."""
    if not (likely := parse_times(value)):
        raise ValueError(f'due must be a time such as 2027-02-05 23:59, got "{value}"')
    if due:
        if not (later := [time for time in likely if time >= due.replace(second=0)]):
            raise ValueError(f"{value} is before the class's due time, {format_time(due)}")
        likely = [time for time in later if time <= due + USUAL_EXTENSION] or later
    if len(likely) > 1:
        either = " or ".join(f"{time:%Y-%m-%dT%H:%M}" for time in likely)
        raise ValueError(f"{value} can be read in two ways: write {either}, which Excel keeps")
    return likely[0]


def _has_columns(sheet: Sheet) -> bool:
    return all(sheet.column(name) is not None for name in COLUMNS[:3])


def read_adjustments(
    data: bytes,
    path: Path,
    ids: Mapping[str, Sequence[str]],
    functions: Mapping[str, float],
    written: Mapping[str, float],
    due: datetime | None,
) -> tuple[dict[str, Decisions], list[str]]:
    """Return the decisions by student, and what the marker should know of how they were read.

    `ids` has each id that a student goes by, under the one in the gradebook.
    """
    if not data.removeprefix(b"\xef\xbb\xbf").strip():
        return {}, []
    if not (sheet := read_sheet(data, str(path), _has_columns, COLUMNS[:1])):
        raise InputError(f"{path} must have the header {','.join(COLUMNS)}")
    most = {**functions, **written}
    meanings = [(id_, student) for student in ids for id_ in ids[student]]
    students = _Names("student", meanings, "use the first column of the gradebook")
    names = [*most, TOTAL, DUE]
    items = _Names("item", zip(names, names), f"there are {', '.join(names)}")
    columns = [sheet.column(name) for name in COLUMNS]
    decided: dict[str, Decisions] = defaultdict(Decisions)
    lines: dict[tuple[str, str], int] = {}
    notices, errors = [], []

    def read(line: int, row: list[str]) -> None:
        typed, item, value, reason = ("" if i is None else row[i].strip() for i in columns)
        if line in sheet.above and typed not in students and item not in items:  # a title
            return
        if beyond := "".join(row[len(sheet.header) :]).strip():
            raise ValueError(f'"{beyond}" is in no column: quote a cell that holds a separator')
        if sheet.separator == "," and value.isdigit() and reason.isdigit():
            raise ValueError(f'write {value}.{reason} or "{value},{reason}", or a reason in words')
        student, item = students[typed], items[item]
        if names.count(item) > 1:
            raise ValueError(f"{item} has two meanings in this assignment")
        if item in written and not value:  # not marked yet
            return
        if (first := lines.setdefault((student, item), line)) != line:
            raise ValueError(f"line {first} already sets {item} for {student}")
        decisions = decided[student]
        if item in most:
            decisions.points[item] = _points(item, value, most[item])
            understood = str(decisions.points[item])
        elif item == TOTAL:
            decisions.total = _points(item, value, tidy(sum(most.values())))
            understood = str(decisions.total)
        else:
            decisions.due = _extension(value, due)
            understood = decisions.due.isoformat()
            if len(parse_times(value)) > 1:
                time = format_time(decisions.due)
                notices.append(f"{FILE}, line {line}: {value} was read as {time}.")
        decisions.rows[item] = Row(item, understood, re.sub("[\udc80-\udcff]", "?", reason))
        if decisions.rows[item].reason != reason:
            notices.append(f"{FILE}, line {line}: save as CSV UTF-8 to keep the reason's accents.")

    for line, row in (sheet.above | sheet.rows).items():
        try:
            read(line, row)
        except ValueError as error:
            errors.append(f"{path}, line {line}: {error}")
    if errors:
        raise InputError("\n".join(errors[:10]))
    return dict(decided), notices
