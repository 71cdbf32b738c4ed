"""Work out a student's mark, with its notes and the reasons for a person to look."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from datetime import datetime

from hwgrader.classroom.adjustments import FILE, TOTAL
from hwgrader.classroom.decisions import outdated_items
from hwgrader.classroom.marks import Mark, Status, add_up
from hwgrader.classroom.student import Scheme, Student
from hwgrader.classroom.work import Work
from hwgrader.intake.systems import System
from hwgrader.output import counted
from hwgrader.result import Fault, Kind, Result, tidy
from hwgrader.times import format_time


def _brief(fault: Fault) -> str:
    return fault.sentence.partition("\n")[0].removesuffix(".")


def _located(slip: Fault, file: str) -> str:
    if not slip.line:
        return _brief(slip)
    module = "" if slip.file in ("", file) else f"{slip.file}, "
    return f"{module}line {slip.line}: {_brief(slip)}"


def _note_result(mark: Mark, result: Result) -> None:
    for file in result.files:
        if file.fault:
            said = _brief(file.fault)
            mark.look(said if file.name in said else f"{file.name}: {said}")
        if file.slips:
            slips = ", and ".join(_located(slip, file.name) for slip in file.slips[:3])
            cost = f" lost {counted(file.cost, 'point')}" if file.cost else ""
            mark.notes.append(f"{file.name}{cost}: {slips}")
        mark.mistakes += [(file.name, _brief(f)) for f in (file.fault, *file.slips) if f]
    for function in result.functions:
        for fault in function.faults:
            if fault.kind is Kind.INCIDENT:
                mark.look(f"{function.name}: {_brief(fault)}")
            if fault.kind is Kind.WRONG and not fault.fix:
                mark.without_fix.add((function.name_in_file, fault.sentence))
            if fault.kind is not Kind.UNFINISHED:
                mark.mistakes.append((function.name, _brief(fault)))


def _note_attempts(mark: Mark, work: Work, scheme: Scheme, results: Mapping[str, Result]) -> None:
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
            note = f"attempt {number} scores {best:g}, but the one graded scores {now:g}"
            if mark.student.policy.penalty(work.time, 1):
                note += ", after late penalties"
            mark.look(note)


def _note_lateness(mark: Mark, work: Work, scheme: Scheme, class_has_times: bool) -> None:
    policy, person = mark.student.policy, mark.student.person
    mark.days_late = policy.days_late(work.time)
    last = max((a.time for a in work.attempts if a.time and a.job and a.files), default=None)
    if policy.days_late(last) > mark.days_late:
        note = f"an attempt of {format_time(last)} is late, but changed no graded file"
        if scheme.written:  # it may hold a written part
            mark.look(f"{note} and cost nothing")
        else:
            mark.notes.append(f"{note} and cost nothing")
    if mark.days_late and work.time:
        mark.notes.append(f"{counted(mark.days_late, 'day')} late, at {format_time(work.time)}")
        if person and person.late is False and (person.time or work.time) >= work.time:
            mark.look("Moodle does not call this late: it may have an extension")
        if policy.needs_missing_zone(work.time):
            mark.look("a clock change could alter the days late: `pip install tzdata` to count it")
    elif not work.time and (policy.due or policy.cutoff):
        if work.late:
            mark.look("flagged late, but with no time, so no penalty was applied")
        elif class_has_times and mark.tested:
            mark.look("the submission has no time, so the late policy was not applied")


def _is_draft(student: Student) -> bool:
    graded, person = student.work and student.work.graded, student.person
    if not graded:
        return False
    if graded.time:  # the worksheet may be newer than the status kept with the time
        return graded.draft or bool(person and person.draft and person.time == graded.time)
    return bool(person and person.draft)


def _settle_or_hold_back(mark: Mark, scheme: Scheme) -> None:
    """A decision settles a doubt about the work, for as long as the work stays the same."""
    student, decisions = mark.student, mark.student.decisions
    if decisions.rows:
        mark.notes.append(f"by hand: {', '.join(decisions.rows)}")
    outdated = outdated_items(student.seen, student.work, scheme.written)
    if decisions.total is not None and TOTAL not in outdated:
        mark.looks.clear()
        return
    if outdated:
        mark.hold_back(
            Status.WORK_CHANGED,
            f"the work has changed since you set {', '.join(outdated)}: in {FILE}, change the "
            "row's value or reason to renew it, or delete the row",
        )
    if _is_draft(student) and decisions.points.keys().isdisjoint(scheme.functions):
        mark.hold_back(Status.DRAFT, "Moodle has this as a draft, which was not submitted")


def _note_missing_download(mark: Mark) -> None:
    person, history = mark.student.person, mark.student.history
    if not (person and person.time) or person.late is None:  # Moodle says nothing was submitted
        return
    downloaded = any(sender.system is System.MOODLE for sender in mark.student.senders)
    if not downloaded or (history.last_time and history.last_time < person.time):
        mark.look(
            f"Moodle has a submission of {format_time(person.time)} that no download holds: "
            "give a fresh download and worksheet together"
        )


def assess(
    student: Student, scheme: Scheme, result_of: Callable[[str], Result], class_has_times: bool
) -> tuple[Mark, Result | None]:
    mark, work, result = Mark(student), student.work, None
    if not (work and work.job):
        mark.status = Status.CUT_OFF if work else Status.ABSENT
    elif (result := result_of(work.job)).grader_fault:
        mark.status = Status.FAULT
        mark.look(f"GRADER FAULT, not graded: {result.grader_fault.strip().splitlines()[0]}")
    else:
        _note_result(mark, result)
        mark.tested = result.score
        if not (result.score or mark.looks):
            mark.look("the tests give 0: it may not be the file that was meant")
    for doubt in student.doubts:
        mark.look(doubt)
    if work:
        mark.notes += work.notes
        if work.doubtful:
            mark.looks += work.notes
        _note_lateness(mark, work, scheme, class_has_times)
        results = {job: result_of(job) for job in work.jobs - {work.job}}
        if result:
            results[work.job] = result
        _note_attempts(mark, work, scheme, results)
    add_up(mark, scheme, None if mark.status is Status.FAULT else result)
    _settle_or_hold_back(mark, scheme)
    _note_missing_download(mark)
    return mark, result
