"""The rules by which one copy of a file wins. docs/downloads.md states them for instructors."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from hwgrader.assignment.folder import Assignment
from hwgrader.intake.copies import Claim, Copy
from hwgrader.intake.entries import Entry
from hwgrader.intake.modules import ModuleFinder, Script
from hwgrader.intake.survey import Survey
from hwgrader.intake.systems import is_canvas_attachment

Numbers = Mapping[object, int]  # of the attempt, for each `Entry.moment`


def number_attempts(entries: Sequence[Entry], survey: Survey) -> Numbers:
    """Each moment is an attempt, but Canvas numbers files: there one ends when a name recurs."""
    attachments = {entry.moment for entry in entries if is_canvas_attachment(entry)}
    named = defaultdict(set)
    for copy in survey.copies:
        if copy.claim == Claim.NAME and not copy.in_notebook:
            named[copy.entry.moment].add(copy.file)
    numbers: dict[object, int] = {}
    number, seen, delivery = 0, set[str](), None
    for moment in sorted({entry.moment for entry in entries}):
        if moment not in attachments or moment[1] != delivery or named[moment] & seen:
            number, seen = number + 1, set()
        numbers[moment], delivery = number, moment[1]
        seen |= named[moment]
    return numbers


def _tie_break(copy: Copy) -> tuple[int, bool, bool, int, list[str]]:
    entry = copy.entry
    path = [
        piece.zfill(20) if piece.isdigit() else piece for piece in re.split(r"(\d+)", entry.path)
    ]
    return copy.written, copy.is_in_place, entry.name == copy.name, -len(entry.parts), path


class Choice:
    """The copy to grade, for each file that has one, and the student's modules that it imports."""

    def __init__(
        self, copies: list[Copy], scripts: list[Script], numbers: Numbers, assignment: Assignment
    ) -> None:
        self.copies, self.numbers, self.assignment = copies, numbers, assignment
        self.graded = {
            file: own[0] if len(own) == 1 else self._best(own)
            for file in assignment.files
            if (own := [copy for copy in copies if copy.file == file])
        }
        finder = ModuleFinder(scripts, assignment)
        self.modules: dict[str, Script] = {}
        self.hidden_by_a_library = finder.hidden_by_a_library
        for file, copy in self.graded.items():
            self.modules |= finder.modules_of(file, Script(copy.entry, copy.source))

    @property
    def sources(self) -> dict[str, bytes]:
        graded = {file: copy.source for file, copy in self.graded.items()}
        return graded | {path: script.source for path, script in sorted(self.modules.items())}

    @property
    def slips(self) -> dict[str, str]:
        return {
            file: "it was taken from a notebook's code cells"
            for file, copy in self.graded.items()
            if copy.in_notebook and not self.assignment.files[file].takes_notebook
        }

    def is_as_asked(self, copy: Copy) -> bool:
        """Whether a copy was handed in under a name that the assignment asks for."""
        file = self.assignment.files[copy.file]
        names = (
            copy.name,
            file.handed_out_as.rpartition("/")[2],
            f"{file.module.rpartition('.')[2]}.py",
        )
        return copy.entry.name in names

    def attempt(self, entry: Entry) -> int:
        return self.numbers[entry.moment]

    def _best(self, copies: list[Copy]) -> Copy:
        script = self._best_script([copy for copy in copies if not copy.in_notebook])
        notebook = max(
            (copy for copy in copies if copy.in_notebook),
            key=lambda c: (
                c.written > 0,
                self.attempt(c.entry),
                c.written,
                c.claim,
                c.entry.moment,
                _tie_break(c),
            ),
            default=None,
        )
        if not (script and notebook):
            return script or notebook or copies[0]
        later = self.attempt(notebook.entry) - self.attempt(script.entry)
        further = notebook.written - script.written
        revised = later > 0 and further == 0 and notebook.written and not notebook.same_work(script)
        return notebook if (later >= 0 and further > 0) or revised else script

    def _best_script(self, scripts: list[Copy]) -> Copy | None:
        def rank(copy: Copy) -> tuple[object, ...]:
            return copy.claim, copy.entry.moment, _tie_break(copy)

        best = max(scripts, key=rank, default=None)
        if best and not best.written:  # the starter, sent along with the work
            since = self.attempt(best.entry)
            begun = [c for c in scripts if c.written and self.attempt(c.entry) >= since]
            return max(begun, key=rank, default=best)
        return best
