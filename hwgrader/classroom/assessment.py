"""Work out a student's mark, with its notes and the reasons for a person to look."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from datetime import datetime

from hwgrader.classroom.adjustments import ATTEMPT, EXCUSED, PARTNER, SEEN, TOTAL
from hwgrader.classroom.folder import digest_of
from hwgrader.classroom.marks import Mark, Status, add_up
from hwgrader.classroom.scheme import Scheme
from hwgrader.classroom.similarity import Mistake
from hwgrader.classroom.student import Student
from hwgrader.classroom.waivers import total_score
from hwgrader.classroom.work import Work
from hwgrader.intake.systems import System
from hwgrader.output import counted
from hwgrader.result import Fault, Kind, Result, tidy
from hwgrader.times import format_time

# Having seen these changes nothing: they need a row renewed, a part marked or another run.
_ALWAYS_WAITING = Status.WORK_CHANGED, Status.UNFINISHED, Status.FAULT
_WITH_A_MARK = Status.MARKED, Status.UNFINISHED


def _brief(fault: Fault) -> str:
    return fault.sentence.partition("\n")[0].removesuffix(".")


def _located(slip: Fault, file: str) -> str:
    if not slip.line:
        return _brief(slip)
    module = "" if slip.file in ("", file) else f"{slip.file}, "
    return f"{module}{slip.place}: {_brief(slip)}"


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
        mark.failed |= {(function.name, o.name) for o in function.outcomes if o.fault}
        for fault in function.faults:
            if fault.kind is Kind.INCIDENT:
                mark.look(f"{function.name}: {_brief(fault)}")
            if fault.kind is Kind.WRONG:
                mark.wrong.add(Mistake(function.name_in_file, fault.sentence, bool(fault.fix)))
            if fault.kind is not Kind.UNFINISHED:
                mark.mistakes.append((function.name, _brief(fault)))


def _note_attempts(mark: Mark, work: Work, scheme: Scheme, results: Mapping[str, Result]) -> None:
    """An earlier attempt can be worth more, by its score or by being on time."""

    def worth(score: float, time: datetime | None) -> float:
        return tidy(max(0, score - mark.student.policy.penalty(time, scheme.maximum)))

    earlier, waived = [], mark.student.decisions.waivers
    for number, attempt in enumerate(work.attempts, 1):
        result = results.get(attempt.job)
        mark.attempts.append(result.score if result and not result.grader_fault else None)
        if result and not result.grader_fault:
            earlier.append((worth(total_score(result, waived), attempt.time), number))
    if earlier and mark.tested is not None and not work.chosen:
        (best, number), now = max(earlier), worth(total_score(results[work.job], waived), work.time)
        if best > now:
            note = f"attempt {number} scores {best:g}, but the one graded scores {now:g}"
            if mark.student.policy.penalty(work.time, 1):
                note += ", after late penalties"
            mark.look(note)
            mark.better_attempt = number


def _note_lateness(mark: Mark, work: Work, scheme: Scheme, class_has_times: bool) -> None:
    policy, person = mark.student.policy, mark.student.sender.person
    mark.days_late = policy.days_late(work.time)
    last = max((a.time for a in work.attempts if a.time and a.job and a.files), default=None)
    if policy.days_late(last) > mark.days_late and not work.chosen:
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
    graded, person = student.work and student.work.graded, student.sender.person
    if not graded:
        return False
    if graded.time:  # the worksheet may be newer than the status kept with the time
        return graded.draft or bool(person and person.draft and person.time == graded.time)
    return bool(person and person.draft)


def _settle_or_hold_back(mark: Mark, scheme: Scheme) -> None:
    """A decision settles a doubt about the work, for as long as the work stays the same."""
    student, decisions = mark.student, mark.student.decisions
    if decisions.own:
        mark.notes.append(f"by hand: {', '.join(decisions.own)}")
    outdated = [row for row in student.outdated_rows(scheme) if row.item != SEEN]
    if TOTAL in decisions.own and decisions.own[TOTAL] not in outdated:
        mark.looks.clear()
        return
    if decisions.excused:
        mark.looks.clear()
        outdated = [row for row in outdated if row.item == EXCUSED]
    if outdated:
        items = ", ".join(row.item for row in outdated)
        sheets = " and ".join(sorted({row.sheet for row in outdated}))
        mark.hold_back(
            Status.WORK_CHANGED,
            f"the work has changed since you set {items}: in {sheets}, change the "
            "row's value or reason to renew it, or delete the row",
        )
    by_hand = {*decisions.own, *student.sender.decisions.own}
    accepted = not by_hand.isdisjoint([*scheme.functions, ATTEMPT])
    if _is_draft(student) and not (accepted or decisions.excused):
        mark.hold_back(Status.DRAFT, "Moodle has this as a draft, which was not submitted")


def settle_what_was_seen(mark: Mark, scheme: Scheme) -> None:
    """Say whether the student waits for a decision. Call it once every doubt has been noted.

    Choosing an attempt or a partner, like `seen`, answers the doubts that the marker had read.
    """
    student, outdated = mark.student, mark.student.outdated_rows(scheme)
    mark.concerns = mark.looks.copy()
    if mark.status not in (Status.MARKED, Status.EXCUSED):
        mark.concerns.append(mark.status.value)
    seen: set[str] = set()
    for row in student.decisions.own.values():
        gave_a_mark = row.item in (ATTEMPT, PARTNER) and mark.status in _WITH_A_MARK
        if (row.item == SEEN or gave_a_mark) and row not in outdated:
            seen.update(student.ties[row].seen.concerns)
    if mark.status not in (Status.WORK_CHANGED, Status.FAULT):
        mark.looks = [look for look in mark.looks if digest_of(look) not in seen]
    is_unseen = any(digest_of(concern) not in seen for concern in mark.concerns)
    mark.waits = is_unseen or mark.status in _ALWAYS_WAITING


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
    if work:
        mark.notes += work.notes
        if work.doubtful:
            mark.looks += work.notes
        _note_lateness(mark, work, scheme, class_has_times)
        results = {job: result_of(job) for job in work.jobs - {work.job}}
        if result:
            results[work.job] = result
        _note_attempts(mark, work, scheme, results)
    if student.partner and mark.status is not Status.FAULT:
        mark.looks.clear()  # the partner is listed for these
    for doubt in student.doubts:
        mark.look(doubt)
    add_up(mark, scheme, None if mark.status is Status.FAULT else result)
    _settle_or_hold_back(mark, scheme)
    _note_missing_download(mark)
    return mark, result
