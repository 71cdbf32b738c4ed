"""What the pages share: where each student's is, and how a decision is offered."""

from __future__ import annotations

import re
import shlex
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from hwgrader.classroom.adjustments import DUE, Row
from hwgrader.classroom.marker_sheets import as_line
from hwgrader.classroom.marks import Mark
from hwgrader.classroom.reports.markup import Html, join, link, tag
from hwgrader.classroom.reports.suggestions import likely_rows
from hwgrader.classroom.roster import Roster
from hwgrader.classroom.scheme import Scheme
from hwgrader.classroom.sheets import Sheet
from hwgrader.classroom.student import Student
from hwgrader.times import format_time


def figure(points: float | None) -> str:
    return "none" if points is None else f"{points:g}"


def _quoted(path: Path) -> str:
    if sys.platform != "win32":
        return shlex.quote(str(path))
    # PowerShell expands these within double quotes, and takes single ones as they are.
    if re.search("[$`%]", str(path)):
        return "'" + str(path).replace("'", "''") + "'"
    return f'"{path}"'


@dataclass
class Site:
    path: Path
    scheme: Scheme
    roster: Roster | None
    sheet: Sheet | None  # adjustments.csv, whose separator a row must have
    students: dict[str, Student]
    stems: dict[str, str]

    def page_of(self, student: str) -> str:
        return f"students/{self.stems[student]}.html"

    def who(self, student: str, root: str = "") -> Html:
        """A link to their page. `root` leads from the linking page to the marks folder."""
        return link(root + self.page_of(student), self.students[student].label)

    @property
    def command(self) -> Html:
        return tag("code", f"hwgrader class --out {_quoted(self.path.resolve())}")

    def decision(self, row: Row) -> str:
        value = format_time(datetime.fromisoformat(row.value)) if row.item == DUE else row.value
        return f"{self.scheme.short_name(row.item)}: {value}"

    def row(self, cells: Sequence[str]) -> Html:
        return tag("code", as_line(self.sheet, cells))

    def likely_rows(self, mark: Mark) -> Html:
        rows, own = [], mark.student.decisions.rows
        for cells in likely_rows(mark, self.scheme, self.roster):
            for old in (row for row in own if (row.student, row.item) == cells[:2]):
                rows.append(tag('p class="quiet"', f"In place of {old.place}:"))
            rows.append(self.row(cells))
        return join(rows)
