"""One student's mark: the tests' result, then lateness, then a person's decisions."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from textwrap import fill

from hwgrader.classroom.adjustments import DUE, TOTAL, Decisions
from hwgrader.classroom.lateness import Policy
from hwgrader.classroom.received import Work
from hwgrader.classroom.roster import Person
from hwgrader.feedback import feedback
from hwgrader.output import counted, printable
from hwgrader.result import Fault, Result, tidy
from hwgrader.times import spelt

# Only the first is uploaded.
MARKED = "marked"
ABSENT, CUT_OFF, UNFINISHED = "no submission", "after the cutoff", "unfinished"
EMPTY, FAULT, EXCUSED, UNMATCHED = "nothing to grade", "grader fault", "excused", "unmatched"


@dataclass(frozen=True)
class Scheme:
    """What there is to earn."""

    title: str
    functions: dict[str, float]
    written: dict[str, float]

    @property
    def maximum(self) -> float:
        return tidy(sum(self.functions.values()) + sum(self.written.values()))


@dataclass
class Student:
    id: str
    name: str
    work: Work | None
    person: Person | None
    decisions: Decisions
    policy: Policy  # with their extension


@dataclass
class Mark:
    student: Student
    status: str = MARKED
    total: float | None = None
    tested: float | None = None  # what the tests gave
    points: dict[str, float] = field(default_factory=dict)  # by function and written part
    slip_cost: float | None = None
    days_late: int = 0
    penalty: float | None = None
    attempts: list[float | None] = field(default_factory=list)  # the tests' score for each
    mistakes: list[tuple[str, str]] = field(default_factory=list)  # where, and what
    oddities: set[tuple[str, str]] = field(default_factory=set)  # mistakes that are no mere slip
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
        return bool(work and (work.late or (person and person.late)))

    def look(self, note: str) -> None:
        self.notes.append(note)
        self.looks.append(note)


def _brief(fault: Fault) -> str:
    return fault.sentence.partition("\n")[0].removesuffix(".")


def _note_result(mark: Mark, result: Result) -> None:
    for file in result.files:
        if file.fault:
            said = _brief(file.fault)
            mark.look(said if file.name in said else f"{file.name}: {said}")
        if file.slips:
            slips = ", and ".join(
                f"line {slip.line}: " * bool(slip.line) + _brief(slip) for slip in file.slips[:3]
            )
            mark.notes.append(f"{file.name} lost {counted(file.cost, 'point')}: {slips}")
        mark.mistakes += [(file.name, _brief(f)) for f in (file.fault, *file.slips) if f]
    for function in result.functions:
        for fault in function.faults:
            if fault.kind == "incident":
                mark.look(f"{function.name}: {_brief(fault)}")
            if fault.kind == "wrong" and not fault.fix:  # anyone can make a slip that has a fix
                mark.oddities.add((function.name_in_file, fault.sentence))
            if fault.kind != "unfinished":
                mark.mistakes.append((function.name, _brief(fault)))


def _note_attempts(mark: Mark, work: Work, scheme: Scheme, results: dict[str, Result]) -> None:
    """An earlier attempt can be worth more, by its score or by being on time."""

    def worth(score: float, time: datetime | None) -> float:
        return tidy(max(0, score - mark.student.policy.penalty(time, scheme.maximum)))

    earlier = []
    for number, attempt in enumerate(work.attempts, 1):
        result = results.get(attempt.job)
        mark.attempts.append(result.score if result and not result.grader_fault else None)
        if (score := mark.attempts[-1]) is not None:
            earlier.append((worth(score, attempt.time), number))
    if earlier and mark.tested is not None:
        (best, number), now = max(earlier), worth(mark.tested, work.time)
        if best > now:
            net = ", after late penalties" * bool(mark.student.policy.penalty(work.time, 1))
            mark.look(f"attempt {number} scores {best:g}, but the one graded scores {now:g}{net}")


def _note_lateness(mark: Mark, work: Work, scheme: Scheme, class_has_times: bool) -> None:
    policy, person = mark.student.policy, mark.student.person
    mark.days_late = policy.days_late(work.time)
    last = max((a.time for a in work.attempts if a.time and a.job and a.files), default=None)
    if policy.days_late(last) > mark.days_late:  # it may hold a written part
        note = f"an attempt of {spelt(last)} is late, but changed no graded file and cost nothing"
        (mark.look if scheme.written else mark.notes.append)(note)
    if mark.days_late:
        mark.notes.append(f"{counted(mark.days_late, 'day')} late, at {spelt(work.time)}")
        if person and person.late is False:
            mark.look("Moodle does not call this late: it may have an extension")
    elif not work.time and (policy.due or policy.cutoff):
        if work.late:
            mark.look("flagged late, but with no time, so no penalty was applied")
        elif class_has_times and mark.tested:
            mark.look("the submission has no time, so the late policy was not applied")


def _add_up(mark: Mark, scheme: Scheme, result: Result | None) -> list[tuple[str, str, str]]:
    """Set the total. Return the steps to it, each a label, a figure and a reason."""
    decisions, policy, steps = mark.student.decisions, mark.student.policy, []
    if result:
        mark.points = {function.name: function.score for function in result.functions}
        mark.slip_cost = tidy(sum(file.cost for file in result.files))
        steps.append(("Tests, as below", f"{result.score:g}", ""))
    for item, most in (scheme.functions | scheme.written).items():
        if item in decisions.points:
            points, before = decisions.points[item], mark.points.get(item, 0)
            figure = f"{tidy(points - before):+g}"
            steps.append((f"{item}: {points:g} / {most:g}", figure, decisions.reasons[item]))
            mark.points[item] = points
    code_by_hand = decisions.points.keys() & scheme.functions.keys()
    if result or (code_by_hand and mark.status != FAULT):
        tests = sum(mark.points.get(name, 0) for name in scheme.functions) - (mark.slip_cost or 0)
        earned = max(0, tests) + sum(mark.points.get(part, 0) for part in scheme.written)
        mark.penalty = tidy(min(earned, policy.penalty(mark.time, scheme.maximum)))
        mark.total, mark.status = tidy(earned - mark.penalty), MARKED
    if decisions.due:
        steps.append((f"Extension to {spelt(decisions.due)}", "", decisions.reasons[DUE]))
    if mark.days_late:
        label = f"Sent {spelt(mark.time)}, {counted(mark.days_late, 'day')} late"
        steps.append((label, f"-{mark.penalty:g}" if mark.penalty else "", ""))
    unmarked = [part for part in scheme.written if part not in decisions.points]
    if decisions.total is not None:
        mark.total, mark.status = decisions.total, MARKED
        steps.append(("Total set by the marker", f"{mark.total:g}", decisions.reasons[TOTAL]))
    elif result and all(file.fault for file in result.files) and not code_by_hand:
        mark.status = EMPTY  # the work may be in a form that only a person can read
    elif unmarked and mark.total is not None:
        mark.status = UNFINISHED
        mark.notes.append(f"not marked yet: {', '.join(unmarked)}")
        steps += [(f"{part}: not marked yet", "", "") for part in unmarked]
    return steps


def _feedback(
    mark: Mark, scheme: Scheme, result: Result | None, steps: list[tuple[str, str, str]]
) -> str:
    student = mark.student
    who = student.id if student.name in ("", student.id) else f"{student.id} {student.name}"
    paragraphs = [f"{scheme.title} feedback for {who}"]
    if mark.total is not None and (len(steps) > 1 or mark.tested is None):
        label = "Your mark so far" if mark.status == UNFINISHED else "Your mark"
        lines = [f"{label}: {mark.total:g} / {scheme.maximum:g}"]
        for label, figure, reason in steps:
            lines.append(f"  {label:50}{figure:>6}".rstrip())
            if reason:
                lines.append(fill(reason, 80, initial_indent=" " * 6, subsequent_indent=" " * 6))
        paragraphs.append("\n".join(lines))
    work = student.work
    notes = [note for note in work.notes if note not in work.private] if work else []
    if result and (not result.grader_fault or mark.total is None):
        return printable("\n\n".join(paragraphs)) + "\n\n" + feedback(result, notes)
    return printable("\n\n".join(paragraphs + [f"Note: {note}." for note in notes])) + "\n"


def assess(
    student: Student, scheme: Scheme, result_of: Callable[[str], Result], class_has_times: bool
) -> tuple[Mark, Result | None]:
    mark, work, result = Mark(student), student.work, None
    if not (work and work.job):
        mark.status = CUT_OFF if work else ABSENT
        mark.notes.append(mark.status)
    elif (result := result_of(work.job)).grader_fault:
        mark.status = FAULT
        mark.look(f"GRADER FAULT, not graded: {result.grader_fault.strip().splitlines()[0]}")
    else:
        _note_result(mark, result)
        mark.tested = result.score
        if not (result.score or mark.looks):
            mark.look("the tests give 0: it may not be the file that was meant")
    if work:
        for note in work.notes:
            (mark.look if work.doubtful else mark.notes.append)(note)
        _note_lateness(mark, work, scheme, class_has_times)
        results = {a.job: result_of(a.job) for a in work.attempts if a.job not in ("", work.job)}
        _note_attempts(mark, work, scheme, results | ({work.job: result} if result else {}))
    steps = _add_up(mark, scheme, None if mark.status == FAULT else result)
    if student.decisions.reasons:
        mark.notes.append(f"by hand: {', '.join(student.decisions.reasons)}")
    if student.decisions.total is not None:  # a person has had the last word
        mark.looks.clear()
    if work or mark.total is not None:
        mark.feedback = _feedback(mark, scheme, result, steps)
    return mark, result
