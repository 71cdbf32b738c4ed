"""The marks that differ from those of the last run that finished."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from hwgrader.classroom.marks import Mark
from hwgrader.classroom.reports.site import figure
from hwgrader.classroom.seen import last_reported


class Move(NamedTuple):
    student: str
    old: float | None
    new: float | None
    note: str = ""

    def __str__(self) -> str:
        if self.old == self.new:
            return f"{self.student}: still {figure(self.new)} by hand, but {self.note}"
        return f"{self.student}: {figure(self.old)} -> {self.note or figure(self.new)}"


def moved_marks(reported: Mapping[str, Any], marks: Sequence[Mark]) -> Iterator[Move]:
    for mark in marks:
        student = mark.student
        last = last_reported(reported, student.ids) or {"total": None, "tested": None}
        if mark.total != last["total"]:
            yield Move(student.id, last["total"], mark.total)
        elif mark.tested != last["tested"] and student.decisions.rows:
            tests = f"the tests went from {figure(last['tested'])} to {figure(mark.tested)}"
            yield Move(student.id, mark.total, mark.total, tests)
    in_class = {id_ for mark in marks for id_ in mark.student.ids}
    for id_, last in reported.items():
        if id_ not in in_class and last["total"] is not None:
            yield Move(id_, last["total"], None, "no longer in the class")
