"""Find a mistake which, made in the solution, gives the student's results.

It is one that the assignment names, or a single edit of the solution. How the student's code is
written plays no part, so two spellings of one mistake are told apart by nothing.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from hwgrader.assignment.mistakes import Mistake, Variant
from hwgrader.diagnosis.attempt import Attempt, bytes_of
from hwgrader.diagnosis.cases import Case
from hwgrader.diagnosis.edits import mistakes
from hwgrader.diagnosis.edits.code import Code
from hwgrader.diagnosis.edits.ranking import own_parts, ranked_edits
from hwgrader.diagnosis.inputs import Input
from hwgrader.diagnosis.solution import Solution
from hwgrader.runner.execution import Runner
from hwgrader.runner.records import TestRecord
from hwgrader.runner.suite import GradedFunction, Test
from hwgrader.sandbox.protocol import Definition, Overrides
from hwgrader.testing.arrays import alike, is_numbers, leaves

_MAX_EDIT_COST = 3.6
_EFFORT = 60_000  # lines of Python, for all the edits of one function on one input
_MAX_EDITS = 400


class Match(NamedTuple):
    mistake: Mistake | None  # None for an edit that has no name
    tests: frozenset[Test]  # those that it fails


class KnownMistakes:
    """`runner` has the reference as its program. What is remembered is of the solution alone."""

    def __init__(self, variants: Sequence[Variant], runner: Runner) -> None:
        self._variants, self._runner = variants, runner
        self.solution = Solution(runner)
        remember = functools.lru_cache(4096)
        self._record, self._result = remember(self._run_test), remember(self._run_input)
        self._edits, self._by_result = remember(self._list_edits), remember(self._run_edits)

    def named(
        self, attempt: Attempt, cases: Sequence[Case], records: Sequence[TestRecord]
    ) -> Match | None:
        """`cases` are those that differ. With none, all that the failing tests saw must agree."""
        for variant in self._variants:
            if variant.name != attempt.function.name:
                continue
            definition = Definition(*variant.rewrite)
            if cases:
                is_same = self._gives(attempt, definition, cases)
            else:
                is_same = self._behaves_alike(definition, records)
            if is_same and (tests := self._failing(definition, records)):
                return Match(variant.mistake, tests)
        return None

    def unnamed(
        self, attempt: Attempt, cases: Sequence[Case], records: Sequence[TestRecord]
    ) -> Match | None:
        first = cases[0]
        for value, definitions in self._by_result(attempt.function, first.input):
            if _is_same(first.value, value, attempt.tolerance):
                for definition in definitions:
                    is_same = self._gives(attempt, definition, cases[1:])
                    if is_same and (tests := self._failing(definition, records)):
                        return Match(None, tests)
        return None

    def _gives(self, attempt: Attempt, definition: Definition, cases: Sequence[Case]) -> bool:
        results = ((c.value, self._result(attempt.function, definition, c.input)) for c in cases)
        return all(_is_same(theirs, ours, attempt.tolerance) for theirs, ours in results)

    def _behaves_alike(self, definition: Definition, records: Sequence[TestRecord]) -> bool:
        failed = [r for r in records if r.fault and not r.test.checks and r.calls]
        failed = [record for record in failed if not record.calls[-1].raised]
        for record in failed:
            model = self._record(definition, record.test)
            theirs, ours = (tuple(o.value for o in each.outputs) for each in (record, model))
            if not (model.fault and model.fault.sentence and alike(theirs, ours, 1e-7)):
                return False
        return bool(failed)

    def _failing(self, definition: Definition, records: Sequence[TestRecord]) -> frozenset[Test]:
        """The tests that the mistake fails. None, if the student passes any of them."""
        tried = [record for record in records if record.fault or not record.test.checks]
        failing = [record for record in tried if self._record(definition, record.test).fault]
        return frozenset(r.test for r in failing if all(each.fault for each in failing))

    def _attempt(self, function: GradedFunction) -> Attempt:
        runner = self._runner
        return Attempt(runner, self.solution, function, Overrides(), runner.reference.outline)

    def _run_test(self, definition: Definition, test: Test) -> TestRecord:
        return self._runner.run(test, Overrides(definitions=(definition,)))

    def _run_input(self, function: GradedFunction, definition: Definition, given: Input) -> Any:
        return self._attempt(function).trying(definition).run(given)[0]

    def _list_edits(self, function: GradedFunction) -> list[Definition]:
        outline, graded = self._runner.reference.outline, self._attempt(function).graded
        edits = ranked_edits(outline, function.name, graded, outline)
        for part in own_parts(outline, function.name, graded):
            edits += mistakes.edits(Code(outline, part))
        edits = sorted((e for e in edits if e.cost <= _MAX_EDIT_COST), key=lambda e: e.cost)
        return list(dict.fromkeys(edit.definition for edit in edits))

    def _run_edits(
        self, function: GradedFunction, given: Input
    ) -> list[tuple[Any, list[Definition]]]:
        """Each result that an edit of the solution gives, with the edits that give it."""
        effort = self.solution.lines(given) + bytes_of(self.solution.result(given)) / 400
        definitions = self._edits(function)[: min(_MAX_EDITS, int(_EFFORT / (effort + 1)))]
        found: dict[int, tuple[Any, list[Definition]]] = {}
        for index, value in self._attempt(function).results_under(definitions, given):
            found.setdefault(id(value), (value, []))[1].append(definitions[index])
        self._runner.program.restart()  # an edit may have spoilt a global
        return list(found.values())


def _is_same(theirs: Any, ours: Any, tolerance: float) -> bool:
    """A result of nothing but NaN or inf looks like any other, so it is the same as none."""
    if ours is None or not alike(theirs, ours, tolerance):
        return False
    return all(
        np.isfinite(leaf).any() or not leaf.size for leaf in leaves(theirs) if is_numbers(leaf)
    )
