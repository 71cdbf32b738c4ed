"""The gradebook: one row for each student. Scripts read it, so new columns go at the end."""

from __future__ import annotations

from hwgrader.classroom.marks import Mark, Status
from hwgrader.classroom.scheme import Scheme
from hwgrader.classroom.sheets import csv_bytes


def _notes(mark: Mark) -> str:
    work = mark.student.work
    if work and work.job:
        return "; ".join(mark.notes)
    return "; ".join([(Status.CUT_OFF if work else Status.ABSENT).value, *mark.notes])


def gradebook_csv(scheme: Scheme, marks: list[Mark]) -> bytes:
    header = ["student", "name", "total", *scheme.functions, "late", "notes"]
    header += ["status", "look", "slip_cost", "submitted", "days_late", "late_penalty"]
    rows = (
        [
            *(mark.student.id, mark.student.name, mark.total),
            *map(mark.points.get, scheme.functions),
            "yes" if mark.late else "",
            _notes(mark),
            mark.status.value,
            "yes" if mark.looks else "",
            mark.slip_cost,
            str(mark.time or ""),
            mark.days_late if mark.time and mark.student.policy.due else None,
            mark.penalty,
            *map(mark.points.get, scheme.written),
        ]
        for mark in marks
    )
    return csv_bytes([*header, *scheme.written], rows)
