"""One student's mark: the tests' result, then lateness, then a person's decisions."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum
from typing import NamedTuple

from hwgrader.classroom.adjustments import ATTEMPT, DUE, EVERYONE, EXCUSED, PARTNER, TOTAL, Row
from hwgrader.classroom.scheme import Scheme
from hwgrader.classroom.similarity import Mistake
from hwgrader.classroom.student import Student
from hwgrader.classroom.waivers import function_scores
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
    wrong: set[Mistake] = field(default_factory=set)  # those in code that ran
    other_mark: str = ""  # in the export, where this folder did not upload it and ours differs
    notes: list[str] = field(default_factory=list)
    looks: list[str] = field(default_factory=list)  # the notes that call for a person
    concerns: list[str] = field(default_factory=list)  # every reason to list them, seen or not
    waits: bool = False  # for a marker's decision
    failed: set[tuple[str, str]] = field(default_factory=set)  # each a function and its test
    better_attempt: int = 0  # the number of one that is worth more than the one graded
    feedback: str = ""

    @property
    def time(self) -> datetime | None:
        return self.student.work.time if self.student.work else None

    @property
    def late(self) -> bool:
        work, person = self.student.work, self.student.sender.person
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


def _add_tests(mark: Mark, scheme: Scheme, result: Result) -> None:
    """The tests' points, and then what each waiver gives back."""
    decisions, work = mark.student.decisions, mark.student.work
    if partner := mark.student.partner:
        label = f"Graded on the work of {partner.name or partner.id}"
        mark.steps.append(Step(label, reason=decisions.others[PARTNER].reason))
    if work and work.chosen:
        label = f"Attempt {work.chosen} of {len(work.attempts)} counts"
        mark.steps.append(Step(label, reason=decisions.others[ATTEMPT].reason))
    mark.points = function_scores(result, ())
    mark.slip_cost = tidy(sum(file.cost for file in result.files))
    mark.steps.append(Step("Tests, as below", f"{result.score:g}"))
    waived: set[str] = set()
    for row in dict.fromkeys(decisions.waivers.values()):
        waived.update(test for test in decisions.waivers if decisions.waivers[test] == row)
        before, mark.points = mark.points, function_scores(result, waived)
        gain = tidy(sum(mark.points.values()) - sum(before.values()))
        mark.steps.append(Step(f"{scheme.short_name(row.item)}: waived", f"{gain:+g}", row.reason))


def _add_lateness(mark: Mark) -> None:
    decisions = mark.student.decisions
    if decisions.due:
        label = f"Extension to {format_time(decisions.due)}"
        mark.steps.append(Step(label, reason=decisions.others[DUE].reason))
    if mark.days_late:
        label = f"Sent {format_time(mark.time)}, {counted(mark.days_late, 'day')} late"
        mark.steps.append(Step(label, f"-{mark.penalty:g}" if mark.penalty else ""))


def _add_bonuses(mark: Mark, total: float) -> None:
    """A deduction stops at 0, and a bonus may pass the maximum."""
    for row in sorted(mark.student.decisions.bonuses, key=lambda row: -float(row.value)):
        points = tidy(max(float(row.value), -total))
        label = "Deduction" if float(row.value) < 0 else "Bonus"
        mark.steps.append(Step(label, f"{points:+g}", row.reason))
        mark.total = total = tidy(total + points)


def add_up(mark: Mark, scheme: Scheme, result: Result | None) -> None:
    """Set the points, the total and the steps that lead to it."""
    decisions, steps = mark.student.decisions, mark.steps
    if decisions.excused:
        mark.status = Status.EXCUSED
        steps.append(Step("You are excused", reason=decisions.others[EXCUSED].reason))
        return
    code_by_hand = any(item in decisions.own for item in scheme.functions)
    if mark.student.partner:
        code_by_hand |= any(item in mark.student.partner.decisions.own for item in scheme.functions)
    if result and all(file.fault for file in result.files) and not code_by_hand:
        mark.status, result = Status.EMPTY, None  # a person may yet find work in what was sent
    has_mark = bool(result or (code_by_hand and mark.status is not Status.FAULT))

    def applies(row: Row) -> bool:
        """A row for everyone gives no mark to a student who has none."""
        return has_mark or row.student != EVERYONE

    if result:
        _add_tests(mark, scheme, result)
    for item, most in (scheme.functions | scheme.written).items():
        if (row := decisions.parts.get(item)) and applies(row):
            points, before = tidy(float(row.value)), mark.points.get(item, 0)
            label, figure = f"{item}: {points:g} / {most:g}", f"{tidy(points - before):+g}"
            steps.append(Step(label, figure, row.reason))
            mark.points[item] = points
    if has_mark:
        tests = sum(mark.points.get(name, 0) for name in scheme.functions) - (mark.slip_cost or 0)
        earned = max(0, tests) + sum(mark.points.get(part, 0) for part in scheme.written)
        mark.penalty = tidy(min(earned, mark.student.policy.penalty(mark.time, scheme.maximum)))
        mark.total, mark.status = tidy(earned - mark.penalty), Status.MARKED
    _add_lateness(mark)
    if (row := decisions.others.get(TOTAL)) and applies(row):
        mark.total, mark.status = decisions.total, Status.MARKED
        steps.append(Step("Total set by the marker", f"{mark.total:g}", row.reason))
        if decisions.bonuses:
            mark.notes.append("the total is final, so no bonus is added to it")
    elif mark.total is not None:
        _add_bonuses(mark, mark.total)
        if unmarked := [part for part in scheme.written if part not in decisions.parts]:
            mark.status = Status.UNFINISHED
            mark.notes.append(f"not marked yet: {', '.join(unmarked)}")
            steps += [Step(f"{part}: not marked yet") for part in unmarked]
