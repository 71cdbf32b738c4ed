"""The marks that the export already has. One that this folder did not upload is a person's."""

from __future__ import annotations

import re
from collections import Counter

from hwgrader.classroom.adjustments import EXCUSED, TOTAL
from hwgrader.classroom.folder import MarksFolder
from hwgrader.classroom.marks import Mark, Status
from hwgrader.classroom.roster import Person, Roster
from hwgrader.classroom.scheme import Scheme
from hwgrader.classroom.sheets import number
from hwgrader.intake.systems import System

_EXCUSED = ("EX", "N/A", "EXCUSED", "EXEMPT")
_NO_MARK = re.compile(r"-*|(needs \w+|in progress)", re.IGNORECASE)


class ExistingMarks:
    """Decides who goes into the upload, and records each mark that does."""

    def __init__(self, folder: MarksFolder, roster: Roster, scheme: Scheme) -> None:
        self._folder, self._roster, self._scheme = folder, roster, scheme
        self._uploaded: dict[str, list[float]] = folder.uploaded.as_dict()
        self._cells = Counter(map(self._cell, roster.people))
        self._tolerance = 0.005
        if roster.system is System.MOODLE:  # it shows grades with as many decimals as the maximum
            decimals = roster.item.maximum.replace(",", ".").partition(".")[2]
            self._tolerance = max(0.005, 0.5 / 10 ** len(decimals))

    def _cell(self, person: Person) -> str:
        return person.cells[self._roster.item.column].strip()

    def _holds_a_mark(self, cell: str) -> bool:
        if _NO_MARK.fullmatch(cell):
            return False
        # Blackboard has other words for work that waits, and many students share them.
        is_status = self._roster.system is System.BLACKBOARD and self._cells[cell] > 1
        return bool(re.search(r"\d", cell)) or not is_status

    def _shows(self, cell: str, value: float) -> bool:
        shown = number(cell)
        return shown is not None and abs(shown - value) <= self._tolerance + 1e-9

    def _is_decided(self, mark: Mark) -> bool:
        """Whether the marker set the total or a function's points, having seen the other mark."""
        return any(
            mark.student.ties[row].seen.other_mark == mark.other_mark
            for item, row in mark.student.decisions.own.items()
            if item == TOTAL or item in self._scheme.functions
        )

    def review(self, mark: Mark, doubt: str | None) -> None:
        """Hold back a mark that has no row, or whose row must not be overwritten."""
        person = mark.student.person
        is_settled = not {TOTAL, EXCUSED}.isdisjoint(mark.student.decisions.own)
        if doubt and (person is None or not is_settled):
            mark.look(doubt)
        if person is None:
            if mark.status is Status.MARKED:
                mark.status = Status.UNMATCHED
            return
        cell = self._cell(person)
        if cell.upper() in _EXCUSED:
            mark.status = Status.EXCUSED
            mark.notes.append(f"the roster says {cell}")
        elif mark.total is not None:
            self._compare(mark, person, self._roster.scaled(mark.total, self._scheme.maximum))

    def _compare(self, mark: Mark, person: Person, ours: float) -> None:
        cell, uploaded = self._cell(person), self._uploaded.get(person.ids[0], [])
        arrived = [i for i, value in enumerate(uploaded) if self._shows(cell, value)]
        if arrived:  # from now on, any mark before that one can only have been typed in
            uploaded = uploaded[arrived[-1] :]
        is_other = not arrived and self._holds_a_mark(cell)
        agrees = self._shows(cell, ours)
        if is_other and not agrees:
            value = number(cell)
            mark.other_mark = cell if value is None else f"{value:g}"
            if self._is_decided(mark):
                mark.notes.append(f"the upload replaces the export's {mark.other_mark}")
            else:
                mark.hold_back(
                    Status.MARKED_ELSEWHERE,
                    f"the export has {mark.other_mark}, which this folder did not upload, where "
                    f"it would put {ours:g}: set or renew a total to say which counts",
                )
        if mark.status is Status.MARKED:
            if person.locked and not agrees:
                mark.look("Moodle has locked this grade, so it will skip the upload's")
            # A person's mark stays theirs while ours happens to agree with it.
            if uploaded[-1:] != [ours] and not (is_other and agrees):
                uploaded = [*uploaded, ours]
        if uploaded != self._uploaded.get(person.ids[0], []):
            self._folder.uploaded[person.ids[0]] = uploaded
