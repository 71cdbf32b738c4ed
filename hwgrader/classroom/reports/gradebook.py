"""The gradebook: one row for each student. Scripts read it, so new columns go at the end."""

from __future__ import annotations

from hwgrader.classroom.marks import Mark, Scheme
from hwgrader.classroom.sheets import our_csv


def gradebook_csv(scheme: Scheme, marks: list[Mark]) -> bytes:
    header = ["student", "name", "total", *scheme.functions, "late", "notes"]
    header += ["status", "look", "slip_cost", "submitted", "days_late", "late_penalty"]
    rows = (
        [
            *(mark.student.id, mark.student.name, mark.total),
            *map(mark.points.get, scheme.functions),
            *("yes" * mark.late, "; ".join(mark.notes), mark.status, "yes" * bool(mark.looks)),
            mark.slip_cost,
            str(mark.time or ""),
            mark.days_late if mark.time and mark.student.policy.due else None,
            mark.penalty,
            *map(mark.points.get, scheme.written),
        ]
        for mark in marks
    )
    return our_csv([*header, *scheme.written], rows)
