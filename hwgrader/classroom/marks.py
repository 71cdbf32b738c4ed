"""One student's mark: the tests' result, then lateness, then a person's decisions."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum
from typing import NamedTuple

from hwgrader.classroom.adjustments import DUE, TOTAL
from hwgrader.classroom.student import Scheme, Student
from hwgrader.output import counted
from hwgrader.result import Result, tidy
from hwgrader.times import format_time


class Status(Enum):
    """Only a student who is MARKED is uploaded."""

    MARKED = "marked"
    ABSENT = "no submission"
    CUT_OFF = "after the cutoff"
    EMPTY = "nothing to grade"
    UNFINISHED = "unfinished"
    FAULT = "grader fault"
    DRAFT = "draft"
    WORK_CHANGED = "work changed"
    UNMATCHED = "unmatched"
    EXCUSED = "excused"
    MARKED_ELSEWHERE = "marked elsewhere"


class Step(NamedTuple):
    """One line of the sum that a student is shown."""

    label: str
    figure: str = ""
    reason: str = ""


@dataclass
class Mark:
    student: Student
    status: Status = Status.MARKED
    total: float | None = None
    tested: float | None = None  # what the tests gave
    points: dict[str, float] = field(default_factory=dict)  # by function and written part
    slip_cost: float | None = None
    days_late: int = 0
    penalty: float | None = None
    steps: list[Step] = field(default_factory=list)
    attempts: list[float | None] = field(default_factory=list)  # the tests' score for each
    mistakes: list[tuple[str, str]] = field(default_factory=list)  # where, and what
    without_fix: set[tuple[str, str]] = field(default_factory=set)  # those with no small fix
    other_mark: str = ""  # in the export, where this folder did not upload it and ours differs
    notes: list[str] = field(default_factory=list)
    looks: list[str] = field(default_factory=list)  # the notes that call for a person
    feedback: str = ""

    @property
    def time(self) -> datetime | None:
        return self.student.work.time if self.student.work else None

    @property
    def late(self) -> bool:
        work, person = self.student.work, self.student.person
        if self.time and self.student.policy.due:
            return self.days_late > 0
        if person and person.late and work:  # unless the graded files were in before that
            return not (self.time and person.time and self.time < person.time)
        return bool(work and work.late)

    def look(self, note: str) -> None:
        self.notes.append(note)
        self.looks.append(note)

    def hold_back(self, status: Status, note: str) -> None:
        """List the student, and keep them out of the upload."""
        self.look(note)
        if self.status is Status.MARKED:
            self.status = status


def add_up(mark: Mark, scheme: Scheme, result: Result | None) -> None:
    """Set the points, the total and the steps that lead to it."""
    decisions, steps = mark.student.decisions, mark.steps
    code_by_hand = decisions.points.keys() & scheme.functions.keys()
    if result and all(file.fault for file in result.files) and not code_by_hand:
        mark.status, result = Status.EMPTY, None  # a person may yet find work in what was sent
    if result:
        mark.points = {function.name: function.score for function in result.functions}
        mark.slip_cost = tidy(sum(file.cost for file in result.files))
        steps.append(Step("Tests, as below", f"{result.score:g}"))
    for item, most in (scheme.functions | scheme.written).items():
        if item in decisions.points:
            points, before = decisions.points[item], mark.points.get(item, 0)
            label, figure = f"{item}: {points:g} / {most:g}", f"{tidy(points - before):+g}"
            steps.append(Step(label, figure, decisions.rows[item].reason))
            mark.points[item] = points
    if result or (code_by_hand and mark.status is not Status.FAULT):
        tests = sum(mark.points.get(name, 0) for name in scheme.functions) - (mark.slip_cost or 0)
        earned = max(0, tests) + sum(mark.points.get(part, 0) for part in scheme.written)
        mark.penalty = tidy(min(earned, mark.student.policy.penalty(mark.time, scheme.maximum)))
        mark.total, mark.status = tidy(earned - mark.penalty), Status.MARKED
    if decisions.due:
        label = f"Extension to {format_time(decisions.due)}"
        steps.append(Step(label, reason=decisions.rows[DUE].reason))
    if mark.days_late:
        label = f"Sent {format_time(mark.time)}, {counted(mark.days_late, 'day')} late"
        steps.append(Step(label, f"-{mark.penalty:g}" if mark.penalty else ""))
    unmarked = [part for part in scheme.written if part not in decisions.points]
    if decisions.total is not None:
        mark.total, mark.status = decisions.total, Status.MARKED
        steps.append(
            Step("Total set by the marker", f"{mark.total:g}", decisions.rows[TOTAL].reason)
        )
    elif unmarked and mark.total is not None:
        mark.status = Status.UNFINISHED
        mark.notes.append(f"not marked yet: {', '.join(unmarked)}")
        steps += [Step(f"{part}: not marked yet") for part in unmarked]
