"""What there is to earn in an assignment."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property

from hwgrader.result import Result, tidy


@dataclass(frozen=True)
class GradedTest:
    name: str  # such as "test_ridge.py::TestFit::test_bias[0.5]"
    title: str
    function: str
    points: float

    @property
    def family(self) -> str:
        """The name that it shares with the other cases of a parametrised test."""
        return self.name.partition("[")[0]


def spellings(name: str) -> list[str]:
    """A test's name in full, without its file, and without its class too."""
    path, bracket, parameters = name.partition("[")
    parts = path.split("::")
    return ["::".join(parts[start:]) + bracket + parameters for start in range(len(parts))]


@dataclass(frozen=True)
class Scheme:
    title: str
    functions: dict[str, float]
    written: dict[str, float]
    tests: list[GradedTest] = field(default_factory=list)

    @classmethod
    def of(cls, title: str, solution: Result, written: dict[str, float]) -> Scheme:
        tests = [
            GradedTest(outcome.name, outcome.title, function.name, outcome.points)
            for function in solution.functions
            for outcome in function.outcomes
        ]
        return cls(title, {f.name: f.points for f in solution.functions}, written, tests)

    @property
    def maximum(self) -> float:
        return tidy(sum(self.functions.values()) + sum(self.written.values()))

    @cached_property
    def _tests_by_spelling(self) -> dict[str, set[str]]:
        meanings = defaultdict(set)
        for name in {name for test in self.tests for name in (test.name, test.family)}:
            for spelling in spellings(name):
                meanings[spelling].add(name)
        return dict(meanings)

    def short_name(self, name: str) -> str:
        """The shortest spelling of a test's name that means nothing else. Other items stay."""
        parts = self.functions | self.written
        own = (s for s in spellings(name) if self._tests_by_spelling.get(s) == {name})
        return min((s for s in own if s not in parts), key=len, default=name)
