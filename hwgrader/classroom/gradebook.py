"""The gradebook: one row for each student."""

from __future__ import annotations

import csv
import io
from dataclasses import dataclass

from hwgrader.handout import FUNCTIONS
from hwgrader.intake.download import Member
from hwgrader.output import printable
from hwgrader.result import Result


@dataclass
class Row:
    """What the gradebook and the summary keep of a result. A grader's fault has no marks."""

    member: Member
    total: float | None
    scores: dict[str, float]
    points: dict[str, float]
    mistakes: list[tuple[str, str]]  # (function, sentence)
    notes: list[str]
    needs_a_look: bool


def make_row(member: Member, result: Result) -> Row:
    notes = member.submission.notes
    if result.grader_fault:
        fault = f"GRADER FAULT, not graded: {result.grader_fault.strip().splitlines()[0]}"
        return Row(member, None, {}, {}, [], [fault, *notes], needs_a_look=True)
    faults = [fault.splitlines()[0] for fault in result.file_faults.values()]
    importable = [name for name, f in FUNCTIONS.items() if f.file not in result.file_faults]
    mistakes = [(name, sentence) for name in importable for sentence in result.mistakes(name)]
    mistakes += [("the whole file", fault) for fault in faults]
    faults += sorted({f"{o.function}: {o.mistake}" for o in result.outcomes if o.unusual})
    return Row(
        member,
        result.score(),
        {name: result.score(name) for name in FUNCTIONS},
        {name: result.points(name) for name in FUNCTIONS},
        mistakes,
        faults + notes,
        needs_a_look=bool(faults) or member.submission.doubtful,
    )


def _text(value: str) -> str:
    """Keep a spreadsheet from reading a student's text as a formula."""
    value = printable(value).replace("\n", " ")
    return f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) else value


def gradebook_csv(rows: list[Row]) -> bytes:
    buffer = io.StringIO()
    writer = csv.writer(buffer, quoting=csv.QUOTE_NONNUMERIC)
    buffer.write(",".join(["student", "name", "total", *FUNCTIONS, "late", "notes"]) + "\r\n")
    for row in rows:
        member = row.member
        marks = [row.total, *map(row.scores.get, FUNCTIONS)]
        late, notes = "yes" * member.submission.late, _text("; ".join(row.notes))
        writer.writerow([_text(member.student), _text(member.name), *marks, late, notes])
    return buffer.getvalue().encode("utf-8-sig")  # Excel needs the mark to recognise UTF-8
