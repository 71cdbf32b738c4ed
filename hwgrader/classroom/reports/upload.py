"""The marks that go back to the course system, in the format of its own export."""

from __future__ import annotations

import html
import re
from collections.abc import Iterable
from dataclasses import replace

from hwgrader.classroom.marks import Mark
from hwgrader.classroom.reports.feedback import HEADING
from hwgrader.classroom.roster import Roster
from hwgrader.classroom.sheets import Sheet
from hwgrader.intake.systems import System

_BLACKBOARD_COMMENTS = ["Grading Notes", "Notes Format", "Feedback to Learner", "Feedback Format"]


def _blackboard_comments(roster: Roster, cells: list[str], feedback: str) -> list[str]:
    """Blackboard's four cells. A record is one line, and what a marker typed there is kept."""
    notes, notes_format, earlier, earlier_format = (
        cells[i] if (i := roster.sheet.column(name)) is not None else ""
        for name in _BLACKBOARD_COMMENTS
    )
    typed = re.sub(f"(?s)<pre>[^<]*{HEADING}.*?</pre>", "", earlier).strip()
    if HEADING in typed:  # ours, with its markup rewritten by Blackboard
        typed = ""
    if earlier_format != "HTML":
        typed = html.escape(typed)
    text = f"{typed}<pre>{html.escape(feedback.rstrip())}</pre>"
    text = re.sub(r"\r?\n", "<br>", text).encode("ascii", "xmlcharrefreplace").decode()
    return [notes, notes_format or "SMART_TEXT", text, "HTML"]


def _importable(roster: Roster) -> Sheet:
    """A spreadsheet may have saved the export in a form that Canvas or Moodle does not read."""
    sheet = roster.sheet
    if roster.system not in (System.CANVAS, System.MOODLE):
        return sheet
    readable = ",;" if roster.system is System.CANVAS else ","
    separator = sheet.separator if sheet.separator in readable else ","
    encoding = sheet.encoding if sheet.encoding.startswith("utf-8") else "utf-8"
    return replace(sheet, separator=separator, encoding=encoding)


def _decimal_sign(roster: Roster) -> str:
    """The maximum shows the site's sign, unless it is a whole number."""
    if sign := re.search(r"([.,])\d+$", roster.item.maximum):
        return sign[1]
    # Moodle reads a point in every language.
    return "," if roster.sheet.separator == ";" and roster.system is not System.MOODLE else "."


def marks_file(roster: Roster, marks: Iterable[Mark], out_of: float) -> bytes:
    is_blackboard, target = roster.system is System.BLACKBOARD, roster.item.column
    columns, point = sorted([*roster.kept, target]), _decimal_sign(roster)
    rows = [[row[i] for i in columns] for row in (roster.sheet.header, *roster.head)]
    if is_blackboard:
        rows[0] += _BLACKBOARD_COMMENTS
    for mark in marks:
        assert mark.student.person and mark.total is not None
        cells = mark.student.person.cells.copy()
        cells[target] = f"{roster.scaled(mark.total, out_of):.10g}".replace(".", point)
        rows.append([cells[i] for i in columns])
        if is_blackboard:
            rows[-1] += _blackboard_comments(roster, cells, mark.feedback)
    return _importable(roster).write_alike(rows, quote_all=is_blackboard)
