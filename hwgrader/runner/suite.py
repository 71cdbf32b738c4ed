"""An assignment's tests, each with its points and the function that it grades."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from hwgrader.assignment.checks import Check
from hwgrader.assignment.given import Given
from hwgrader.errors import GraderFault
from hwgrader.runner.cases import Case
from hwgrader.runner.collection import Collection
from hwgrader.runner.module_state import ModuleState
from hwgrader.runner.reference import Reference
from hwgrader.runner.refusals import why_it_cannot_grade
from hwgrader.runner.subject import Usage, subject, watch
from hwgrader.sandbox import randomness
from hwgrader.source.names import Name


@dataclass(frozen=True, eq=False)
class Test:
    __test__ = False

    case: Case
    function: Name  # that it grades
    label: str  # the same, as the feedback names it
    points: float
    also_calls: frozenset[Name] = frozenset()  # the student's other functions and methods
    calls_it_directly: bool = True  # or else only through one of those

    @property
    def title(self) -> str:
        return self.case.title

    @property
    def checks(self) -> tuple[Check, ...]:
        """The free checks that this test pays for."""
        return self.case.checks


@dataclass(frozen=True, eq=False)
class GradedFunction:
    """A function, a class or a method that has tests."""

    name: Name
    label: str
    callables: tuple[Name, ...]  # itself or, for a class, its methods
    tests: tuple[Test, ...]
    charged_checks: frozenset[Check]  # the free checks that the assignment names for it

    @property
    def file(self) -> str:
        return self.name.file

    @property
    def points(self) -> float:
        return sum(test.points for test in self.tests)

    @property
    def has_methods(self) -> bool:
        """Whether it is a class or a method."""
        return self.callables != (self.name.top,)

    @property
    def also_calls(self) -> frozenset[Name]:
        return frozenset().union(*(test.also_calls for test in self.tests))


class _Start(NamedTuple):
    """Where the random generators stand when a test begins."""

    shared: randomness.Randomness
    of_tests: list[dict[str, Any]]


class Suite:
    """A test that cannot grade is left out, and `problems` then says why."""

    def __init__(self, reference: Reference) -> None:
        self._reference, self._assignment = reference, reference.assignment
        self.given = Given(self._assignment)
        # Each test starts from here: seeded, and with any given generator as its file made it.
        generators = reference.generators
        randomness.seed_globals()
        self.initial_randomness = randomness.capture(generators)
        collection = Collection(reference)
        self._called_on_import = collection.called_on_import
        self._modules = ModuleState(reference.test_modules())
        self._start = _Start(self.initial_randomness, self._modules.generator_states())
        # An ordinary test starts where the one before left off, as under pytest.
        self._starts: dict[Case, _Start] = {}
        self._next_start = self._now()
        self.problems = collection.problems
        self.cases = [c for c in collection.cases if c.points is not None or self._points(c)]
        self.selected = self.cases  # to run only some, set this before `functions` is asked for
        known = {alias for c in collection.cases if c.points is None for alias in c.aliases}
        if not self.problems:  # or its file may be one that did not load
            for name in sorted(self._assignment.points.keys() - known):
                self.problems.append(
                    f"points names {name}, which is no test, or has its own @grades"
                )

    def _points(self, case: Case) -> float:
        if case.points is not None:
            return case.points
        prices = self._assignment.points
        return next((prices[alias] for alias in case.aliases if alias in prices), 1)

    def _now(self) -> _Start:
        return _Start(
            randomness.capture(self._reference.generators), self._modules.generator_states()
        )

    def run(self, case: Case, fixtures: Mapping[str, Any]) -> None:
        """Run a test from the same start every time, and raise whatever it raises."""
        start = self._starts.get(case, self._start)
        self._modules.restore(start.of_tests)
        randomness.restore(start.shared, self._reference.generators)
        if case.is_doctest:
            with np.printoptions():
                case.run(fixtures)
        else:
            case.run(fixtures)

    @functools.cached_property
    def functions(self) -> list[GradedFunction]:
        """Those of the selected tests, in the order of the solution."""
        with self._reference.entered():
            tests = [test for case in self.selected for test in self._test(case)]
            if (
                not self.problems
                and not sum(t.points for t in tests)
                and self.selected is self.cases
            ):
                folder = self._assignment.folder
                self.problems.append(f"{folder} has no test_*.py with points, outside its handout")
            return list(self._grouped(tests, {test.function: test.label for test in tests}))

    @functools.cached_property
    def unselected(self) -> list[GradedFunction]:
        """The functions that have tests, none of which is selected."""
        labels = {case.label for case in self.cases if case.label and case not in self.selected}
        names = {self._assignment.locate(label): label for label in labels}
        for function in self.functions:
            names.pop(function.name, None)
        with self._reference.entered():
            return list(self._grouped([], names))

    def function_of(self, test: Test) -> GradedFunction:
        return next(function for function in self.functions if function.name == test.function)

    def _grouped(self, tests: list[Test], labels: Mapping[Name, str]) -> Iterator[GradedFunction]:
        assignment = self._assignment
        for file in assignment.files:
            for name in (Name(file, defined) for defined in assignment.outline.nodes(file)):
                if name in labels:
                    own = tuple(test for test in tests if test.function == name)
                    checks = frozenset(assignment.checks).union(*(test.checks for test in own))
                    callables = tuple(self._reference.callables(name))
                    yield GradedFunction(name, labels[name], callables, own, checks)

    def _test(self, case: Case) -> Iterable[Test]:
        assignment, usage = self._assignment, Usage()
        try:
            function = assignment.locate(case.label) if case.label else None
        except GraderFault as error:
            self.problems.append(f"{case.place}: {error}")
            return ()
        if case.imports_the_students_code:
            usage = self._watch(case, function)
            on_import = self._called_on_import
            if problem := why_it_cannot_grade(case, usage, on_import, assignment, self.given):
                if problem not in self.problems:
                    self.problems.append(problem)
                return ()
        function = function or subject(case, usage, self.given)
        label = case.label or assignment.label(function)
        others = frozenset(usage.direct) - {function}
        is_direct = function in usage.direct or not usage.direct
        return [Test(case, function, label, self._points(case), others, is_direct)]

    def _watch(self, case: Case, function: Name | None) -> Usage:
        fixtures = {"solution": function and self._reference.get(function.top)}
        is_chained = case.points is None and not case.is_doctest
        if is_chained:
            self._starts[case] = self._next_start
        usage = watch(self._reference, lambda: self.run(case, fixtures))
        if is_chained:
            self._next_start = self._now()
        return usage
