"""The rows that bear on one student: their own, their partner's and everyone's."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime

from hwgrader.classroom.adjustments import (
    ATTEMPT,
    BONUS,
    DUE,
    EVERYONE,
    EXCUSED,
    ITEMS,
    PARTNER,
    TOTAL,
    WAIVED,
    YES,
    Row,
)
from hwgrader.classroom.scheme import Scheme
from hwgrader.errors import InputError
from hwgrader.result import tidy


@dataclass
class Decisions:
    own: dict[str, Row] = field(default_factory=dict)  # by item
    parts: dict[str, Row] = field(default_factory=dict)  # by function or written part
    waivers: dict[str, Row] = field(default_factory=dict)  # by test
    bonuses: list[Row] = field(default_factory=list)
    others: dict[str, Row] = field(default_factory=dict)  # by any other item

    def _value(self, item: str) -> str:
        return self.others[item].value if item in self.others else ""

    @property
    def rows(self) -> list[Row]:
        rows = *self.parts.values(), *self.waivers.values(), *self.bonuses, *self.others.values()
        return list(dict.fromkeys(rows))

    @property
    def total(self) -> float | None:
        return tidy(float(self._value(TOTAL))) if TOTAL in self.others else None

    @property
    def due(self) -> datetime | None:
        return datetime.fromisoformat(self._value(DUE)) if DUE in self.others else None

    @property
    def attempt(self) -> int:
        return int(self._value(ATTEMPT) or 0)

    @property
    def partner(self) -> str:
        return self._value(PARTNER)

    @property
    def excused(self) -> bool:
        return self._value(EXCUSED) == YES


def _partners_rows(rows: Mapping[str, Mapping[str, Row]], link: Row, scheme: Scheme) -> list[Row]:
    """Those that are about the work. The reason for an extension stays with its student."""
    theirs = rows.get(link.value, {})
    if link.value == link.student:
        raise InputError(f"{link.place}: {link.student} cannot be their own partner")
    if PARTNER in theirs:
        raise InputError(
            f"{link.place}: {link.value} has a partner too, at {theirs[PARTNER].place}. "
            "Only the student who sent the work is named as a partner"
        )
    if chosen := rows[link.student].get(ATTEMPT):
        raise InputError(f"{chosen.place}: choose the attempt for {link.value}, who sent the work")
    return [
        replace(row, reason="") if item == DUE else row
        for item, row in theirs.items()
        if item in (ATTEMPT, DUE, *scheme.functions, *scheme.written) or item not in ITEMS
    ]


def decisions_for(student: str, rows: Mapping[str, Mapping[str, Row]], scheme: Scheme) -> Decisions:
    """A student's own row comes before their partner's, and that before everyone's.

    Bonuses add up, and the latest extension counts.
    """
    decisions = Decisions(dict(rows.get(student, {})))
    parts = scheme.functions | scheme.written
    link = decisions.own.get(PARTNER)
    shared = _partners_rows(rows, link, scheme) if link and PARTNER not in parts else []
    for row in (*rows.get(EVERYONE, {}).values(), *shared, *decisions.own.values()):
        if row.item in parts:
            decisions.parts[row.item] = row
        elif row.item == BONUS:
            decisions.bonuses.append(row)
        elif row.item == DUE:
            decisions.others[DUE] = max(row, decisions.others.get(DUE, row), key=lambda r: r.value)
        elif row.item in ITEMS:
            decisions.others[row.item] = row
        elif row.value == WAIVED:
            tests = (test.name for test in scheme.tests if row.item in (test.name, test.family))
            decisions.waivers.update(dict.fromkeys(tests, row))
    return decisions
