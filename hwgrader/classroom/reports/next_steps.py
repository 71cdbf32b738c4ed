"""What the marker should do next, in the order that their course system needs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from hwgrader.classroom.adjustments import FILE
from hwgrader.classroom.course import Course
from hwgrader.classroom.marks import Mark, Status
from hwgrader.classroom.roster import Roster
from hwgrader.intake.systems import System
from hwgrader.output import counted, listed

_EXPORTS = {
    System.BLACKBOARD: "the gradebook from Blackboard",
    System.CANVAS: "the gradebook from Canvas",
    System.MOODLE: "the assignment's grading worksheet from Moodle",
    System.BRIGHTSPACE: "the grades from Brightspace, as points and with names",
    System.NONE: "the gradebook from your course system",
}


def _upload_steps(roster: Roster, upload: str) -> Iterator[str]:
    if roster.system is System.BLACKBOARD:
        yield f"In Blackboard's gradebook, upload {upload}. It holds the feedback too."
    elif roster.system is System.CANVAS:
        yield f"In Canvas's gradebook, import {upload}."
        yield 'On the assignment\'s page, give feedback.zip to "Re-Upload Submissions".'
    elif roster.system is System.MOODLE:
        step = f'In Moodle, first give {upload} to "Upload grading worksheet".'
        if roster.sheet.column("Last modified (grade)") is None:
            step += (
                ' If any of these students has a grade or feedback already, tick "Allow updating '
                'records that have been modified more recently", since Moodle cannot read the '
                "dates of a worksheet that is not in English."
            )
        yield step
        yield (
            'Only then give feedback.zip to "Upload multiple feedback files in a zip". In the '
            "other order, Moodle skips the marks."
        )
    else:
        yield 'In Brightspace, give feedback.zip to the assignment\'s "Add Feedback Files".'
        yield f"Under Grades, import {upload}. This publishes the marks."


def next_steps(
    course: Course,
    marks: Sequence[Mark],
    maximum: float,
    upload: str,
    without_feedback: Sequence[str],
) -> Iterator[str]:
    """`upload` is the name of the marks file, and feedback.zip lacks those `without_feedback`."""
    waiting = sum(mark.waits for mark in marks)
    if waiting:
        yield (
            f"Look at the {counted(waiting, 'student')} that summary.html lists, add your "
            f"decisions to {FILE}, and run again."
        )
    if not (roster := course.roster):
        yield f"For a file to upload, export {_EXPORTS[course.system]}, and give it as --roster."
        return
    if excused := [m.student.id for m in marks if m.student.decisions.excused and m.student.person]:
        yield f"Excuse {listed(excused, 20)} in {roster.system} yourself: they are not uploaded."
    if not any(mark.status is Status.MARKED for mark in marks):
        return
    if not course.roster_is_fresh:
        risk = "overwrite them"
        if roster.system is System.MOODLE:
            risk = "be skipped for those students"
        yield (
            "If marks were entered or uploaded since your last export, the upload would "
            f"{risk}. If so, export {_EXPORTS[roster.system]} again, and give it as --roster."
        )
    above = [m.student.id for m in marks if m.status is Status.MARKED and (m.total or 0) > maximum]
    if above and roster.system is not System.MOODLE:
        yield f"Check that {roster.system} lets a mark pass the maximum, for {listed(above)}."
    yield from _upload_steps(roster, upload)
    if without_feedback:
        yield (
            f"Send {listed(without_feedback, 20)} their files from feedback/ yourself: they have "
            f"no submission in {roster.system} that can carry one."
        )
