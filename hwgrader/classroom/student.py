"""All that bears on one student's mark, gathered from the course and the decisions."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from hwgrader.assignment.folder import Assignment
from hwgrader.classroom.adjustments import ATTEMPT, BONUS, DUE, EVERYONE, TOTAL, Adjustments, Row
from hwgrader.classroom.attempts import History
from hwgrader.classroom.course import Course
from hwgrader.classroom.decisions import Decisions, decisions_for
from hwgrader.classroom.downloads import Sender
from hwgrader.classroom.folder import MarksFolder
from hwgrader.classroom.lateness import Policy
from hwgrader.classroom.roster import Person
from hwgrader.classroom.scheme import Scheme
from hwgrader.classroom.seen import Seen, Tie, tie_decisions
from hwgrader.classroom.work import Work, work_of
from hwgrader.errors import InputError
from hwgrader.intake.submission import comment_note
from hwgrader.output import counted
from hwgrader.times import is_past


@dataclass
class Student:
    ids: list[str]  # the first is the one in the gradebook
    name: str
    person: Person | None
    policy: Policy  # with their extension and time zone
    decisions: Decisions
    ties: dict[Row, Tie] = field(default_factory=dict)  # for each of those rows
    own_work: Work | None = None
    partner: Student | None = None  # whose work counts instead
    history: History = field(default_factory=History)
    senders: list[Sender] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)  # for the marker alone

    @property
    def id(self) -> str:
        return self.ids[0]

    @property
    def label(self) -> str:
        return self.id if self.name in ("", self.id) else f"{self.name} ({self.id})"

    @property
    def sender(self) -> Student:
        """Who sent the work that counts."""
        return self.partner or self

    @property
    def work(self) -> Work | None:
        return self.sender.own_work

    @property
    def seen_now(self) -> Seen:
        return Seen.of(self.own_work, self.work)

    def outdated_rows(self, scheme: Scheme) -> list[Row]:
        """Those that were decided on other work.

        An extension, or a row for everyone, is about no particular work.
        """
        return [
            row
            for row, tie in self.ties.items()
            if row.student != EVERYONE
            and row.item != DUE
            and tie.seen.has_other_work(
                (self if row.student == self.id else self.sender).seen_now,
                graded_too=row.item not in scheme.written,
            )
        ]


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


def _own_work(folder: MarksFolder, student: Student, assignment: Assignment) -> Work:
    """Only a student's own row can choose an attempt that came after the cutoff."""
    cutoff, decisions = student.policy.last_moment, student.decisions
    work = work_of(folder, student.id, student.history, assignment, cutoff, decisions.attempt)
    is_for_everyone = work.chosen and ATTEMPT not in decisions.own
    if is_for_everyone and is_past(cutoff, work.attempts[work.chosen - 1].time):
        return work_of(folder, student.id, student.history, assignment, cutoff, 0)
    return work


def _check_attempt(student: Student) -> None:
    row, sent = student.decisions.others.get(ATTEMPT), student.own_work
    if row and row.student == student.id and not (sent and sent.chosen):
        attempts = counted(len(sent.attempts) if sent else 0, "attempt")
        raise InputError(f"{row.place}: {student.id} has {attempts}, and no attempt {row.value}")


def _join_partner(student: Student, partner: Student) -> None:
    student.partner = partner
    if not partner.own_work:
        student.doubts.append(f"their partner, {partner.label}, has sent nothing")
        return
    student.policy = student.policy.in_zone_of(partner.own_work.zones)
    own, theirs = student.decisions.own, partner.decisions.own
    for item in (TOTAL, BONUS):
        if item in theirs and item not in own and item not in student.decisions.parts:
            student.doubts.append(f"their partner's {item} of {theirs[item].value} is not shared")


def gather_students(
    folder: MarksFolder,
    course: Course,
    scheme: Scheme,
    assignment: Assignment,
    adjustments: Adjustments,
) -> list[Student]:
    ids, students = course.ids(), {}
    for id_ in ids:
        person, decisions = course.people.get(id_), decisions_for(id_, adjustments.rows, scheme)
        policy, name = course.policy.extended(decisions.due), person.name if person else ""
        student = students[id_] = Student(ids[id_], name, person, policy, decisions)
        if submitter := course.submitters.get(id_):
            student.name, student.senders = name or submitter.name, submitter.senders
            student.history = course.histories[id_]
            student.own_work = work = _own_work(folder, student, assignment)
            if not decisions.partner:
                student.policy = policy.in_zone_of(work.zones)
            student.doubts = [*submitter.doubts, *student.history.doubts]
        _check_attempt(student)

    stock_phrases = _stock_phrases({id_: s.own_work for id_, s in students.items() if s.own_work})
    for student in students.values():
        if student.own_work:
            student.doubts += _comment_notes(student.own_work, stock_phrases)
        if student.decisions.partner:
            _join_partner(student, students[student.decisions.partner])

    decided = {id_: student.decisions for id_, student in students.items()}
    now = {id_: student.seen_now for id_, student in students.items() if student.decisions.own}
    ties = tie_decisions(folder, adjustments.rows.get(EVERYONE, {}), decided, ids, now)
    for student in students.values():
        student.ties = {row: ties[row.student, row.item] for row in student.decisions.rows}
    return list(students.values())
