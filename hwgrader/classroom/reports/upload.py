"""What goes back to the course system: the marks, in its own format, and the feedback."""

from __future__ import annotations

import html
import io
import re
import zipfile
from collections.abc import Iterator

from hwgrader.classroom.marks import EXCUSED, MARKED, UNMATCHED, Mark, Scheme
from hwgrader.classroom.roster import Roster
from hwgrader.classroom.sheets import number

_BLACKBOARD_COMMENTS = ["Grading Notes", "Notes Format", "Feedback to Learner", "Feedback Format"]


def _scaled(total: float, out_of: float, roster: Roster) -> float:
    """To hundredths, halves up, and never above the maximum, which Moodle would skip."""
    return min(round(total * roster.maximum / out_of + 1e-9, 2), roster.maximum)


def hold_back(mark: Mark, scheme: Scheme, roster: Roster, doubt: str | None) -> None:
    """Keep out of the upload a mark that has no row, or whose row must not be overwritten."""
    person, decisions = mark.student.person, mark.student.decisions
    if doubt and (person is None or decisions.total is None):
        mark.look(doubt)
    if person is None:
        mark.status = UNMATCHED if mark.status == MARKED else mark.status
        return
    cell = person.cells[roster.item.column].strip()
    regraded = decisions.total is not None or decisions.points.keys() & scheme.functions.keys()
    if cell.upper() in ("EX", "N/A"):
        mark.status = EXCUSED
        mark.notes.append(f"the roster says {cell}")
    elif mark.status == MARKED and mark.total is not None and not regraded:
        ours, theirs = _scaled(mark.total, scheme.maximum, roster), number(cell)
        if theirs is not None and theirs > ours + 0.005:  # perhaps raised there by hand
            mark.look(f"the upload lowers the roster's {theirs:g} to {ours:g}")


def _comments(roster: Roster, cells: list[str], feedback: str) -> list[str]:
    """Blackboard's four cells. A record is one line, and the marker's own notes are kept."""
    notes, form = (
        cells[i] if (i := roster.sheet.column(name)) is not None else ""
        for name in _BLACKBOARD_COMMENTS[:2]
    )
    text = html.escape(feedback.rstrip()).encode("ascii", "xmlcharrefreplace").decode()
    return [notes, form or "SMART_TEXT", "<pre>" + text.replace("\n", "<br>") + "</pre>", "HTML"]


def _marks_file(roster: Roster, marks: list[Mark], out_of: float) -> bytes:
    sheet, target, blackboard = roster.sheet, roster.item.column, roster.system == "Blackboard"
    columns = sorted([*roster.kept, target])
    rows = [[row[i] for i in columns] for row in (sheet.header, *roster.head)]
    rows[0] += _BLACKBOARD_COMMENTS * blackboard
    # The maximum shows the site's decimal sign, unless it is a whole number.
    sign = re.search(r"([.,])\d+$", roster.item.maximum)
    point = sign[1] if sign else "," if sheet.separator == ";" else "."
    for mark in marks:
        assert mark.student.person and mark.total is not None
        cells = mark.student.person.cells.copy()
        cells[target] = f"{_scaled(mark.total, out_of, roster):.10g}".replace(".", point)
        rows.append([cells[i] for i in columns])
        if blackboard:
            rows[-1] += _comments(roster, cells, mark.feedback)
    return sheet.like_this(rows, quote_all=blackboard)


def _feedback_path(system: str, mark: Mark) -> str | None:
    """The name by which the system finds the student's submission, if they have one there."""
    student, work = mark.student, mark.student.work
    if not (work and work.origin and work.origin["system"] == system):
        return None
    origin, name = work.origin["origin"], re.sub(r"[_/\\]", " ", work.name)
    if system == "Canvas":  # it takes the first two numbers for the user and an attachment
        letters = re.sub(r"[\W\d]", "", name) or "student"
        attachment = work.origin["when"]
        return f"{letters}_{student.id}_{attachment[0]}_feedback.txt" if attachment else None
    if system == "Moodle":
        return f"{name}_{student.id}_assignsubmission_file_/feedback.txt"
    return origin.removesuffix(f" - {work.origin['parts'][0]}") + "/feedback.txt"


def upload_files(
    roster: Roster, suffix: str, marks: list[Mark], out_of: float
) -> Iterator[tuple[str, bytes]]:
    ready = [mark for mark in marks if mark.status == MARKED]
    yield f"upload{suffix}", _marks_file(roster, ready, out_of)
    if roster.system != "Blackboard":
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for mark in ready:
                if path := _feedback_path(roster.system, mark):
                    entry = zipfile.ZipInfo(path.encode(errors="replace").decode())
                    entry.external_attr = 0o100644 << 16
                    archive.writestr(entry, mark.feedback, zipfile.ZIP_DEFLATED)
        yield "feedback.zip", buffer.getvalue()
