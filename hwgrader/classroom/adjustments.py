"""Read the markers' sheets, adjustments*.csv. docs/instructors.md describes each item."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path

from hwgrader.classroom.scheme import Scheme, spellings
from hwgrader.classroom.sheets import Sheet, as_text, number, read_sheet
from hwgrader.errors import InputError
from hwgrader.output import listed
from hwgrader.result import tidy
from hwgrader.times import format_time, parse_times

FILE = "adjustments.csv"
COLUMNS = ("student", "item", "value", "reason")
EVERYONE = "*"
TOTAL, DUE, BONUS, ATTEMPT = "total", "due", "bonus", "attempt"
PARTNER, EXCUSED, SEEN = "partner", "excused", "seen"
ITEMS = (TOTAL, DUE, BONUS, ATTEMPT, PARTNER, EXCUSED, SEEN)
YES, NO, WAIVED = "yes", "no", "waived"
USUAL_EXTENSION = timedelta(days=60)


@dataclass(frozen=True)
class Row:
    """One decision, with its student, item and value as they were understood."""

    student: str
    item: str
    value: str
    reason: str
    sheet: str = FILE
    line: int = 0

    @property
    def place(self) -> str:
        return f"{self.sheet}, line {self.line}"


@dataclass
class Adjustments:
    """All that the sheets hold."""

    rows: dict[str, dict[str, Row]] = field(default_factory=dict)  # by student, then item
    blank: set[tuple[str, str]] = field(default_factory=set)  # a student and an unmarked part
    skipped: list[Row] = field(default_factory=list)  # of forgotten students, as typed
    notices: list[str] = field(default_factory=list)


def fold(name: str) -> str:
    """What is left of a name whatever a spreadsheet does to it."""
    name = " ".join(name.lstrip("'#").split()).casefold()
    return name.lstrip("0") if name.isdigit() else name


class Names:
    """Look up what a person typed: exactly, or else as a spreadsheet may have changed it."""

    def __init__(self, kind: str, meanings: Iterable[tuple[str, str]], hint: str) -> None:
        self.kind, self.hint = kind, hint
        self.exact: dict[str, set[str]] = defaultdict(set)
        self.loose: dict[str, set[str]] = defaultdict(set)
        for name, meaning in meanings:
            self.exact[name].add(meaning)
            self.loose[fold(as_text(name))].add(meaning)

    def __contains__(self, typed: str) -> bool:
        return typed in self.exact or fold(typed) in self.loose

    def __getitem__(self, typed: str) -> str:
        found = sorted(self.exact.get(typed) or self.loose.get(fold(typed), set()))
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


def _bonus(value: str, most: float) -> float:
    points = number(value.lstrip("'").replace("\u2212", "-"))
    if points is None or abs(points) > most:
        raise ValueError(f'bonus must be a number from -{most:g} to {most:g}, got "{value}"')
    return tidy(points)


def _attempt(value: str) -> int:
    found = number(value)
    if found is None or found < 1 or found != int(found):
        raise ValueError(f'attempt must be a number on the student\'s page, got "{value}"')
    return int(found)


def _word(item: str, value: str, *words: str) -> str:
    if value.lower() not in words:
        raise ValueError(f'{item} takes the value {" or ".join(words)}, got "{value}"')
    return value.lower()


def student_names(ids: Mapping[str, Sequence[str]]) -> Names:
    """`ids` has each id that a student goes by, under the one in the gradebook."""
    meanings = [(id_, student) for student in ids for id_ in ids[student]]
    return Names("student", meanings, "use the first column of the gradebook")


def open_sheet(data: bytes, path: Path) -> Sheet | None:
    """None if the file is empty."""

    def has_columns(sheet: Sheet) -> bool:
        return all(sheet.column(name) is not None for name in COLUMNS[:3])

    if not data.removeprefix(b"\xef\xbb\xbf").strip():
        return None
    if not (sheet := read_sheet(data, str(path), has_columns, COLUMNS[:1])):
        raise InputError(f"{path} must have the header {','.join(COLUMNS)}")
    return sheet


def typed_rows(sheet: Sheet, name: str) -> Iterator[tuple[Row, list[str]]]:
    """Each row as it was typed, with all of its cells."""
    columns = [sheet.column(name) for name in COLUMNS]
    for line, cells in (sheet.above | sheet.rows).items():
        student, item, value, reason = ("" if i is None else cells[i].strip() for i in columns)
        yield Row(student, item, value, reason, name, line), cells


class _Reader:
    def __init__(
        self, ids: Mapping[str, Sequence[str]], scheme: Scheme, due: datetime | None
    ) -> None:
        self.found, self.scheme, self.due = Adjustments(), scheme, due
        self.students = student_names(ids)
        self.names = [*scheme.functions, *scheme.written, *ITEMS]
        hint = f"there are {', '.join(self.names)}, and a test's name with the value {WAIVED}"
        self.items = Names("item", zip(self.names, self.names), hint)
        tests = {name for test in scheme.tests for name in (test.name, test.family)}
        meanings = [(spelling, name) for name in tests for spelling in spellings(name)]
        hint = f"summary.html names them all, such as {listed(sorted(tests), 2)}"
        self.tests = Names("test", meanings, hint)

    def _item(self, typed: Row) -> str:
        is_test = typed.item in self.tests and typed.item not in self.items
        if is_test or typed.value.lower() == WAIVED:
            return self.tests[typed.item]
        item = self.items[typed.item]
        # A written part may well be called "bonus", and then that is what the word means.
        if self.names.count(item) > 1 and (item in (TOTAL, DUE) or item not in ITEMS):
            raise ValueError(f"{item} has two meanings in this assignment")
        return item

    def _value(self, student: str, item: str, typed: Row) -> str:
        value, most = typed.value, self.scheme.functions | self.scheme.written
        if item in most:
            return str(_points(item, value, most[item]))
        if item == TOTAL:
            return str(_points(item, value, self.scheme.maximum))
        if item == BONUS:
            return str(_bonus(value, self.scheme.maximum))
        if item == ATTEMPT:
            return str(_attempt(value))
        if item == EXCUSED:
            return _word(item, value, YES, NO)
        if item == DUE:
            due = _extension(value, self.due)
            if len(parse_times(value)) > 1:
                self.found.notices.append(f"{typed.place}: {value} was read as {format_time(due)}.")
            return due.isoformat()
        if item in (PARTNER, SEEN) and student == EVERYONE:
            raise ValueError(f"{item} is for one student, and not for everyone")
        if item == PARTNER:
            return self.students[value]
        if item == SEEN:
            return _word(item, value, YES)
        return _word(typed.item, value, WAIVED)

    def read(self, sheet: Sheet, typed: Row, cells: list[str]) -> None:
        is_known = typed.student in self.students or typed.student == EVERYONE
        if not is_known and typed.line in sheet.above and typed.item not in self.items:  # a title
            return
        if not is_known and typed.item in self.scheme.written and not typed.value:  # they have left
            return
        if beyond := "".join(cells[len(sheet.header) :]).strip():
            raise ValueError(f'"{beyond}" is in no column: quote a cell that holds a separator')
        value, reason = typed.value, typed.reason
        if sheet.separator == "," and value.lstrip("+-").isdigit() and reason.isdigit():
            raise ValueError(f'write {value}.{reason} or "{value},{reason}", or a reason in words')
        student = EVERYONE if typed.student == EVERYONE else self.students[typed.student]
        item = self._item(typed)
        if item in self.scheme.written and not value:
            self.found.blank.add((student, item))
            return
        kept = re.sub("[\udc80-\udcff]", "?", reason)
        if kept != reason:
            notice = f"{typed.place}: save as CSV UTF-8 to keep the reason's accents."
            self.found.notices.append(notice)
        row = Row(student, item, self._value(student, item, typed), kept, typed.sheet, typed.line)
        first = self.found.rows.setdefault(student, {}).setdefault(item, row)
        # A marker may have started from a copy of another's sheet.
        is_copy = first.sheet != row.sheet and (first.value, first.reason) == (row.value, kept)
        if first is not row and not is_copy:
            raise ValueError(f"{first.place} already sets {item} for {student}: keep one of them")


def read_adjustments(
    sheets: Mapping[str, Sheet],
    folder: Path,
    ids: Mapping[str, Sequence[str]],
    scheme: Scheme,
    due: datetime | None,
    is_forgotten: Callable[[str], bool],
) -> Adjustments:
    """`sheets` are by the name of their file in `folder`."""
    reader, errors = _Reader(ids, scheme, due), []
    for name, sheet in sheets.items():
        for typed, cells in typed_rows(sheet, name):
            if typed.student not in reader.students and is_forgotten(typed.student):
                reader.found.skipped.append(typed)
                continue
            try:
                reader.read(sheet, typed, cells)
            except ValueError as error:
                errors.append(f"{folder / name}, line {typed.line}: {error}")
    if errors:
        raise InputError("\n".join(errors[:10]))
    return reader.found
