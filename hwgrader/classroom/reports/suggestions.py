"""The rows that a marker is likely to want for a student who waits."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import timedelta

from hwgrader.classroom.adjustments import (
    ATTEMPT,
    DUE,
    EXCUSED,
    PARTNER,
    SEEN,
    TOTAL,
    YES,
)
from hwgrader.classroom.marks import Mark, Status
from hwgrader.classroom.roster import Roster
from hwgrader.classroom.scheme import Scheme
from hwgrader.classroom.sheets import number
from hwgrader.result import tidy

Suggestion = tuple[str, str, str]  # an item, a value and a reason
_BY_HAND = TOTAL, "POINTS", "Marked by hand"


def _extension(mark: Mark) -> Iterator[Suggestion]:
    """To the end of the day on which the last attempt was sent."""
    work = mark.student.work
    if last := max((a.time for a in work.attempts if a.time), default=None) if work else None:
        end = last.replace(hour=0, minute=0, second=0) + timedelta(hours=23, minutes=59)
        yield DUE, f"{end:%Y-%m-%dT%H:%M}", "Extension"


def _either_mark(mark: Mark, scheme: Scheme, roster: Roster) -> Iterator[Suggestion]:
    theirs = number(mark.other_mark)
    if theirs is not None and 0 <= theirs <= roster.maximum:
        total = tidy(theirs * scheme.maximum / roster.maximum)
        yield TOTAL, str(total), f"The mark in {roster.system} stands"
    yield TOTAL, str(min(mark.total or 0, scheme.maximum)), f"Replaces {mark.other_mark}"


def _for_status(mark: Mark, scheme: Scheme, roster: Roster | None) -> Iterator[Suggestion]:
    work, status = mark.student.work, mark.status
    if status is Status.ABSENT:
        yield TOTAL, "0", "Nothing was handed in"
        yield EXCUSED, YES, ""
        yield PARTNER, "THEIR_ID", "Joint work"
    elif status is Status.CUT_OFF:
        yield from _extension(mark)
        yield TOTAL, "0", "Sent after the cutoff"
    elif status is Status.EMPTY:
        yield TOTAL, "0", "Nothing could be graded"
        yield _BY_HAND
    elif status is Status.FAULT:
        yield _BY_HAND
    elif status is Status.DRAFT and work and not mark.student.partner:
        yield ATTEMPT, str(len(work.attempts)), "Your draft counts"
        yield TOTAL, "0", "The draft was not submitted"
    elif status is Status.MARKED_ELSEWHERE and roster:
        yield from _either_mark(mark, scheme, roster)
    elif status is Status.UNFINISHED:
        parts = mark.student.decisions.parts
        yield from ((part, "POINTS", "") for part in scheme.written if part not in parts)


def likely_rows(mark: Mark, scheme: Scheme, roster: Roster | None) -> list[tuple[str, ...]]:
    """Each is a student, an item, a value and a reason. A value in capitals is to be filled in."""
    student, outdated = mark.student, mark.student.outdated_rows(scheme)
    if to_renew := [row for row in outdated if row.item != SEEN]:
        return [(r.student, r.item, r.value, f"{r.reason} (renewed)".strip()) for r in to_renew]
    rows = list(_for_status(mark, scheme, roster))
    if mark.better_attempt and not student.partner:
        rows.insert(0, (ATTEMPT, str(mark.better_attempt), "Your best attempt counts"))
    if mark.days_late and mark.looks:
        rows += _extension(mark)
    if mark.status is not Status.FAULT and (mark.looks or mark.status is not Status.UNFINISHED):
        earlier = student.decisions.own.get(SEEN)
        rows.append((SEEN, YES, f"{earlier.reason} (renewed)" if earlier else "No change"))
    if len(rows) == 1 and mark.status is Status.MARKED:
        rows.append(_BY_HAND)
    return [(student.id, *row) for row in rows]
