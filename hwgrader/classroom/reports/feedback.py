"""What a student reads: how their mark came about, then the grader's feedback."""

from __future__ import annotations

from textwrap import fill

from hwgrader.classroom.marks import Mark, Status
from hwgrader.classroom.roster import Roster
from hwgrader.classroom.scheme import Scheme
from hwgrader.feedback import about_file, feedback
from hwgrader.output import printable
from hwgrader.result import Result

HEADING = " feedback for "


def _sum(mark: Mark, scheme: Scheme) -> str:
    label = "Your mark so far" if mark.status is Status.UNFINISHED else "Your mark"
    if mark.total is None:
        lines = ["You have no mark for this assignment."]
    else:
        lines = [f"{label}: {mark.total:g} / {scheme.maximum:g}"]
    for step in mark.steps:
        lines.append(f"  {step.label:50}{step.figure:>6}".rstrip())
        if step.reason:
            lines.append(fill(step.reason, 80, initial_indent=" " * 6, subsequent_indent=" " * 6))
    return "\n".join(lines)


def _scaling(total: float, scheme: Scheme, roster: Roster) -> list[str]:
    """A sentence, if the course system shows another figure than the mark."""
    shown = f"{roster.scaled(total, scheme.maximum):g} / {roster.maximum:g}"
    if total > scheme.maximum and roster.scaled(total, scheme.maximum) == roster.maximum:
        return [f"{roster.system} takes no mark above its maximum, so it shows {shown}."]
    if roster.maximum != scheme.maximum:
        return [f"In {roster.system}, {total:g} / {scheme.maximum:g} is scaled to {shown}."]
    return []


def student_feedback(
    mark: Mark, scheme: Scheme, result: Result | None, roster: Roster | None
) -> str:
    """Empty for a student who sent nothing and has no mark."""
    student, work = mark.student, mark.student.work
    if not work and mark.total is None and not student.decisions.excused:
        return ""
    who = student.id if student.name in ("", student.id) else f"{student.id} {student.name}"
    paragraphs = [f"{scheme.title}{HEADING}{who}"]
    notes = [note for note in work.notes if note not in work.private] if work else []
    if student.decisions.excused:
        paragraphs.append(_sum(mark, scheme))
        result, notes = None, []
    elif mark.total is None:
        if result and not result.grader_fault:
            paragraphs.append("You have no mark yet: nothing that you sent could be graded.")
            paragraphs += [text for file in result.files for text in about_file(file)]
            result = None
    else:
        if mark.slip_cost is None or len(mark.steps) > 1:  # the tests' table is not the whole sum
            paragraphs.append(_sum(mark, scheme))
        if roster and mark.status is Status.MARKED:
            paragraphs += _scaling(mark.total, scheme, roster)
        if result and result.grader_fault:
            result = None
    if result:
        return printable("\n\n".join(paragraphs)) + "\n\n" + feedback(result, notes)
    return printable("\n\n".join(paragraphs + [f"Note: {note}." for note in notes])) + "\n"
