"""The markers' sheets as files: find them, bring back a lost one, and add rows to fill in."""

from __future__ import annotations

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from hwgrader.classroom.adjustments import (
    COLUMNS,
    EVERYONE,
    FILE,
    PARTNER,
    Adjustments,
    Row,
    fold,
    open_sheet,
    read_adjustments,
    student_names,
)
from hwgrader.classroom.course import Course
from hwgrader.classroom.folder import MarksFolder, digest_of
from hwgrader.classroom.scheme import Scheme
from hwgrader.classroom.seen import last_rows
from hwgrader.classroom.sheets import Sheet, as_text, csv_bytes, read_bytes
from hwgrader.output import counted, write_whole

_NAME = re.compile(r"adjustments[^/\\]*\.csv", re.IGNORECASE)


def sheet_paths(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if _NAME.fullmatch(path.name))


def open_sheets(folder: Path) -> dict[str, Sheet]:
    """Those that are not empty, by name."""
    opened = {path.name: open_sheet(read_bytes(path), path) for path in sheet_paths(folder)}
    return {name: sheet for name, sheet in opened.items() if sheet}


def forgotten_key(id_: str) -> str:
    return digest_of(fold(id_))


def as_line(sheet: Sheet | None, cells: Sequence[str]) -> str:
    """A student, an item, a value and a reason, with the sheet's separator and order."""
    row = [as_text(cell) for cell in cells]
    if sheet:
        placed = {sheet.column(name): cell for name, cell in zip(COLUMNS, row)}
        row = [placed.get(i, "") for i in range(len(sheet.header))]
    text = io.StringIO()
    csv.writer(text, delimiter=sheet.separator if sheet else ",").writerow(row)
    return text.getvalue().rstrip("\r\n")


def _new_sheet(rows: Iterable[Row]) -> bytes:
    return csv_bytes(COLUMNS, [(row.student, row.item, row.value, row.reason) for row in rows])


class MarkerSheets:
    """Reads the sheets. Nothing is written until `write`."""

    def __init__(self, folder: MarksFolder, course: Course, scheme: Scheme) -> None:
        self._folder, self._course, self._scheme = folder, course, scheme
        self._sheets = open_sheets(folder.path)
        self._present = {path.name.lower() for path in sheet_paths(folder.path)}
        self._to_write: dict[str, bytes] = {}
        self.adjustments = self._read()
        if lost := self._lost_rows():
            self._restore(lost)
            self.adjustments = self._read()
        course.notices += self.adjustments.notices
        skipped = self.adjustments.skipped
        course.notices += [
            f"{row.place} is about a forgotten student: delete it." for row in skipped
        ]
        folder.settings["forgotten"] = sorted({forgotten_key(row.student) for row in skipped})

    @property
    def main(self) -> Sheet | None:
        return self._sheets.get(FILE)

    def _read(self) -> Adjustments:
        folder, course = self._folder, self._course
        forgotten = set(folder.settings.get("forgotten", []))
        return read_adjustments(
            self._sheets,
            folder.path,
            course.ids(),
            self._scheme,
            course.policy.due,
            lambda typed: forgotten_key(typed) in forgotten,
        )

    def _lost_rows(self) -> dict[str, list[Row]]:
        """By sheet: the last run's rows whose file is gone, and that no other sheet has taken."""
        lost, students = defaultdict(list), student_names(self._course.ids())
        for row in last_rows(self._folder):
            if row.sheet.lower() not in self._present and _NAME.fullmatch(row.sheet):
                student = min(students.exact.get(row.student, [row.student]))
                if row.item not in self.adjustments.rows.get(student, {}):
                    lost[row.sheet].append(row)
        return lost

    def _restore(self, lost: dict[str, list[Row]]) -> None:
        for name, rows in lost.items():
            self._to_write[name] = _new_sheet(rows)
            if sheet := open_sheet(self._to_write[name], self._folder.path / name):
                self._sheets[name] = sheet
            self._course.notices.append(
                f"{name} was missing, so it was written again with its "
                f"{counted(len(rows), 'decision')}. To withdraw one, delete its row."
            )

    def _rows_to_fill(self) -> list[Row]:
        rows = self.adjustments.rows
        return [
            Row(student, part, "", "")
            for student in sorted(self._course.submitters)
            for part in self._scheme.written
            if (student, part) not in self.adjustments.blank
            and {part, PARTNER}.isdisjoint([*rows.get(student, {}), *rows.get(EVERYONE, {})])
        ]

    def write(self) -> None:
        """A marker's own rows stay as they are. Rows to fill in go under them."""
        for name, content in self._to_write.items():
            write_whole(self._folder.path / name, content)
        found = (path for path in sheet_paths(self._folder.path) if path.name.lower() == FILE)
        path, blank = next(found, self._folder.path / FILE), self._rows_to_fill()
        if not path.exists():
            write_whole(path, _new_sheet(blank))
        elif blank:
            try:
                write_whole(path, _with_rows(path, blank))
                notice = f"{FILE} has {counted(len(blank), 'new row')} for written parts."
            except OSError as error:
                notice = f"{error}. The next run adds the rows for written parts."
            self._course.notices.append(notice)


def _with_rows(path: Path, rows: Sequence[Row]) -> bytes:
    data = read_bytes(path)
    if not (sheet := open_sheet(data, path)):
        return _new_sheet(rows)
    text = data.decode(sheet.encoding, "surrogateescape")
    newline = "\n" if "\n" in text and "\r" not in text else "\r\n"
    if not text.endswith(("\n", "\r")):
        text += newline
    text += "".join(as_line(sheet, (row.student, row.item, "", "")) + newline for row in rows)
    return text.encode(sheet.encoding, "surrogateescape")
