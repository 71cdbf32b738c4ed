"""All that bears on one student's mark, gathered from the course and the decisions."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from hwgrader.assignment.folder import Assignment
from hwgrader.classroom import adjustments
from hwgrader.classroom.adjustments import Decisions
from hwgrader.classroom.attempts import History
from hwgrader.classroom.course import Course
from hwgrader.classroom.decisions import Seen, last_rows, tie_decisions
from hwgrader.classroom.downloads import Sender
from hwgrader.classroom.folder import MarksFolder
from hwgrader.classroom.lateness import Policy
from hwgrader.classroom.roster import Person
from hwgrader.classroom.sheets import read_bytes
from hwgrader.classroom.work import Work, work_of
from hwgrader.intake.submission import comment_note
from hwgrader.output import counted
from hwgrader.result import tidy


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
    ids: list[str]  # the first is the one in the gradebook
    name: str
    person: Person | None
    policy: Policy  # with their extension and time zone
    decisions: Decisions
    seen: dict[str, Seen]  # what each of those was decided on, by item
    work: Work | None = None
    history: History = field(default_factory=History)
    senders: list[Sender] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)  # for the marker alone

    @property
    def id(self) -> str:
        return self.ids[0]


def adjustments_or_new_sheet(folder: MarksFolder, course: Course, scheme: Scheme) -> bytes:
    """Return adjustments.csv or, if there is none, what to write there."""
    path = folder.path / adjustments.FILE
    if path.exists():
        return read_bytes(path)
    if rows := last_rows(folder):
        count = counted(sum(map(len, rows.values())), "decision")
        course.notices.append(
            f"{adjustments.FILE} was missing, so it was written again with its {count}. "
            "To withdraw one, delete its row."
        )
    return adjustments.new_sheet(sorted(course.submitters), scheme.written, rows)


def _possible_comments(work: Work) -> dict[str, None]:
    return dict.fromkeys(text for attempt in work.attempts for text in attempt.possible_comments)


def _stock_phrases(works: Mapping[str, Work]) -> set[str]:
    """Blackboard's words for "no comments", in any language: those that half the class has."""
    texts = [own for own in map(_possible_comments, works.values()) if own]
    uses = Counter(text for own in texts for text in own)
    return {text for text, count in uses.items() if count > 1 and count >= len(texts) / 2}


def _comment_notes(work: Work, stock_phrases: set[str]) -> Iterator[str]:
    """Move the possible comments that are real ones to the comments, and quote each."""
    for attempt in work.attempts:
        real = [text for text in attempt.possible_comments if text not in stock_phrases]
        attempt.comments += real
        yield from map(comment_note, real)


def gather_students(
    folder: MarksFolder, course: Course, scheme: Scheme, assignment: Assignment, sheet: bytes
) -> list[Student]:
    ids, path = course.ids(), folder.path / adjustments.FILE
    decided, notices = adjustments.read_adjustments(
        sheet, path, ids, scheme.functions, scheme.written, course.policy.due
    )
    course.notices += notices
    policies = {s: course.policy.extended(decided.get(s, Decisions()).due) for s in ids}
    works = {
        student: work_of(folder, student, history, assignment, policies[student].last_moment)
        for student, history in course.histories.items()
    }
    seen, stock_phrases = tie_decisions(folder, decided, ids, works), _stock_phrases(works)

    students = []
    for id_ in ids:
        person, decisions = course.people.get(id_), decided.get(id_, Decisions())
        name = person.name if person else ""
        student = Student(ids[id_], name, person, policies[id_], decisions, seen.get(id_, {}))
        if submitter := course.submitters.get(id_):
            student.name, student.senders = name or submitter.name, submitter.senders
            student.work, student.history = works[id_], course.histories[id_]
            student.policy = student.policy.in_zone_of(student.work.zones)
            student.doubts = [*submitter.doubts, *student.history.doubts]
            student.doubts += _comment_notes(student.work, stock_phrases)
        students.append(student)
    return students
