"""Look for an edit of the student's code, and confirm it against the solution.

Passing the tests is not enough: an edit must give the solution's results on fresh inputs too.
Edited code runs only in the sandbox. The budget is counted in tries and lines of Python, not in
seconds, so every machine finds the same edit.
"""

from __future__ import annotations

import itertools
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np

from hwgrader.diagnosis.attempt import Attempt, bytes_of
from hwgrader.diagnosis.cases import Case, leaves_like
from hwgrader.diagnosis.edits.code import Edit
from hwgrader.result import Kind
from hwgrader.runner.records import TestRecord
from hwgrader.testing.arrays import alike, close, is_numbers, leaves, reshaped_like

MAX_TRIES = 250  # of a single call
_MAX_CONFIRMATIONS = 12
_EFFORT = 60_000  # for all tries together: in lines of Python, one of which is worth 400 bytes
_BATCH = 40


class Search:
    """`passed` has the tests that must go on passing, of this function and of any other."""

    def __init__(self, attempt: Attempt, passed: Sequence[TestRecord]) -> None:
        self._attempt, self._passed = attempt, passed

    def find(
        self,
        edits: Sequence[Edit],
        cases: Sequence[Case],
        goal: Collection[str] | None,
        failed: Sequence[TestRecord],
        tries: int = MAX_TRIES,
    ) -> Edit | None:
        """The first edit that makes the parts in `goal` right, or with None every part.

        It is tried on the first of `cases`, and confirmed on the rest. If it leaves no part wrong,
        the tests in `failed` must pass as well.
        """
        edits = [edit for edit in edits if not self._attempt.runner.program.is_given(edit.file)]
        screened = self._screened(edits, cases[0], goal, tries)
        for _, edit in zip(range(_MAX_CONFIRMATIONS), screened):
            edited, after = self._attempt.trying(edit.definition), []
            for case in itertools.chain(cases, self._large(cases[0])):
                after.append(edited.case(case.input))
                if not _is_mended(case, after[-1], goal):
                    break
            else:
                is_whole = not any(case.wrong for case in after)
                if self.passes(edit, [*(failed if is_whole else ()), *self._reached_by(edit)]):
                    return edit
        return None

    def _large(self, model: Case) -> Iterator[Case]:
        """Unless the function fails on it for a reason of its own."""
        for case in map(self._attempt.case, self._attempt.solution.large(model.input)):
            if model.error or not case.error:
                yield case

    def passes(self, edit: Edit, records: Sequence[TestRecord]) -> bool:
        attempt = self._attempt
        definitions = (*attempt.overrides.definitions, edit.definition)
        for record in records:
            overrides = record.overrides
            for definition in definitions:
                overrides = overrides.with_definition(definition)
            if fault := attempt.runner.run(record.test, overrides).fault:
                if fault.kind is Kind.INCIDENT:
                    attempt.stops.append(fault)
                return False
        return True

    def _reached_by(self, edit: Edit) -> list[TestRecord]:
        """The function's own tests and, for an edit of a helper, those of its other users."""
        outline, own = self._attempt.outline, self._attempt.function.name
        is_helper = edit.code.name != outline.resolve(own)
        return [
            record
            for record in self._passed
            if record.test.function == own
            or (is_helper and outline.reaches(record.test.function, edit.code.name))
        ]

    def _screened(
        self, edits: Sequence[Edit], case: Case, goal: Collection[str] | None, tries: int
    ) -> Iterator[Edit]:
        """Make one call under each edit, which is much quicker than a test."""
        attempt, given = self._attempt, case.input
        size = given.size * 8 + max(bytes_of(attempt.solution.result(given)), bytes_of(case.value))
        effort = attempt.solution.lines(given) + size / 400
        edits = edits[: _budget(effort, tries if given.is_plain else tries // 2)]
        for batch in _batches(edits, _budget(10 * effort, _BATCH)):
            definitions = [edit.without_checks for edit in batch]
            # The results are kept, so that no id is used twice.
            results = list(attempt.results_under(definitions, given, case.value))
            verdicts: dict[int, Case | None] = {}
            for _, value in results:
                if id(value) not in verdicts:
                    verdicts[id(value)] = self._mended(case, value, goal)
            mended = [(verdicts[id(value)], index) for index, value in results]
            ranks = [(len(after.wrong), index) for after, index in mended if after]
            yield from (batch[index] for _, index in sorted(ranks))

    def _misses_at_once(self, case: Case, value: Any, goal: Collection[str] | None) -> bool:
        """Whether the first part is needed and is plainly wrong, which saves judging the rest."""
        attempt = self._attempt
        right = attempt.solution.result(case.input)
        name, want = next(leaves_like(right, right), ("", np.zeros(0)))
        if attempt.layout or (goal is not None and name not in goal) or not is_numbers(want):
            return False
        if not want.any() or attempt.solution.open_parts(case.input)[1]:  # an epsilon may show
            return False
        got: Any = dict(leaves_like(value, right)).get(name)
        return not (is_numbers(got) and close(reshaped_like(got, want), want, attempt.tolerance))

    def _mended(self, case: Case, value: Any, goal: Collection[str] | None) -> Case | None:
        if self._misses_at_once(case, value, goal):
            return None
        if not case.error and _is_unchanged(value, case.value):
            return None
        after = self._attempt.judged(case.input, value)
        return after if _is_mended(case, after, goal) else None


def _is_mended(before: Case, after: Case, goal: Collection[str] | None) -> bool:
    """Each part of the goal is now the solution's, and so is each part that was."""
    if after.error:
        return False
    for name, part in after.parts.items():
        is_other = goal is not None and name in before.parts and name not in goal
        has_moved = is_other and not alike(part.got, before.parts[name].got, 1e-12)
        if has_moved and not part.is_equal and any(after.parts[n].held for n in goal or ()):
            return False  # a loss is right for any weights that stand still, which mends nothing
        was_equal = name in before.parts and before.parts[name].is_equal
        is_right = part.is_equal or (part.is_guarded and not part.is_wrong)
        if not is_right and (was_equal or goal is None or name in goal):
            return False
    return True


def _is_unchanged(value: Any, old: Any) -> bool:
    def form(each: Any) -> Any:
        return type(each), [(np.shape(x), getattr(x, "dtype", None)) for x in leaves(each)]

    return alike(value, old, 0) and form(value) == form(old)


def _batches(edits: Sequence[Edit], most: int) -> Iterator[Sequence[Edit]]:
    """Small ones first, since the answer is usually near the top."""
    start = 0
    while start < len(edits):
        size = min(most, 8 + start // 2)
        yield edits[start : start + size]
        start += size


def _budget(effort: float, most: int) -> int:
    return max(5, min(most, int(_EFFORT / (effort + 1))))
