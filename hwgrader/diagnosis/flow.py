"""The values of one run of the student's function, each with those from which it was computed."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from hwgrader.diagnosis.attempt import Attempt
from hwgrader.diagnosis.edits.ranking import own_parts
from hwgrader.diagnosis.inputs import Input
from hwgrader.diagnosis.instrument import Site, instrumented
from hwgrader.sandbox.protocol import Definition, Note, Overrides
from hwgrader.source.names import Name
from hwgrader.source.statements import names_bound, words
from hwgrader.testing.arrays import Array, as_numbers, close

Line = tuple[str, int]  # a file, and the first line of a statement


@dataclass(frozen=True, eq=False)
class Step:
    """One expression's value, at one moment."""

    order: int
    site: Site
    value: Array | None  # None if it is not numbers, or is large
    sources: list[Step] = field(repr=False)
    is_new: bool  # or else it only passes on a value, as a variable or a helper's call does

    @property
    def line(self) -> Line:
        return self.site.owner.file, self.site.statement.lineno

    @property
    def is_whole(self) -> bool:
        """Whether it is what a statement assigns or returns."""
        node, statement = self.site.node, self.site.statement
        value = getattr(statement, "value", None)
        return node is statement or node is value or node in getattr(value, "elts", ())

    def holds(self, value: Any) -> bool:
        if self.value is None or (array := as_numbers(value)) is None:
            return False
        return self.value.size == array.size and close(self.value.ravel(), array.ravel(), 1e-12)


@dataclass(frozen=True)
class Flow:
    steps: Sequence[Step]
    sites: Sequence[Site]

    def last_holding(self, value: Any) -> Step | None:
        return next((step for step in reversed(self.steps) if step.holds(value)), None)

    def failure(self, file: str, line: int) -> tuple[Any, list[Step]]:
        """The expression that raised on this line, and its operands. None if that is not known."""
        if not self.steps:
            return None, []
        last = self.steps[-1]
        if last.line[0] != file or not last.line[1] <= line <= (
            last.site.statement.end_lineno or 0
        ):
            return None, []
        number = next(n for n, site in enumerate(self.sites) if site is last.site)
        failed = next((site for site in self.sites if site.operands[-1:] == [number]), None)
        if failed is None:
            return None, []
        latest = {id(step.site): step for step in self.steps}
        operands = (latest.get(id(self.sites[n])) for n in failed.operands)
        return failed.node, [step for step in operands if step]


def trace(attempt: Attempt, given: Input) -> Flow:
    """Run the function and its own helpers, instrumented. An exception ends the flow early."""
    sites: list[Site] = []
    definitions = list(attempt.overrides.definitions)
    stand_ins = attempt.overrides.stand_ins
    for name in own_parts(attempt.outline, attempt.function.name, attempt.graded):
        if (node := attempt.node(name)) and all(each.name != name for each in stand_ins):
            definitions.append(Definition(name, ast.unparse(instrumented(name, node, sites))))
    if not sites:
        return Flow([], [])
    noting = replace(attempt, overrides=Overrides(stand_ins, tuple(definitions)))
    return Flow(list(_steps(noting.run(given, notes=True)[2], sites)), sites)


def _steps(notes: Sequence[Note], sites: Sequence[Site]) -> Iterator[Step]:
    at_site: dict[int, Step] = {}
    by_identity: dict[int, Step] = {}  # the latest step that gave each object
    unpacked: dict[tuple[Name, str], Step] = {}  # by variable, what it was taken out of
    for order, note in enumerate(notes):
        if not 0 <= note.site < len(sites):
            return
        site, earlier = sites[note.site], by_identity.get(note.identity)
        is_made_here = isinstance(site.node, (ast.stmt, ast.Constant, ast.BinOp, ast.Compare))
        value = as_numbers(note.value)
        if earlier and note.value is None:
            value = earlier.value
        if earlier and not is_made_here:
            sources = [earlier]
        else:
            sources = [at_site[number] for number in site.operands if number in at_site]
        sources += [by_identity[item] for item in note.items if item in by_identity]
        is_new = is_made_here or not (earlier or isinstance(site.node, ast.Name))
        if not earlier and (whole := unpacked.get((site.owner, getattr(site.node, "id", "")))):
            sources = [whole]
        step = at_site[note.site] = Step(order, site, value, sources, is_new)
        if is_new or not earlier:
            by_identity[note.identity] = step
        unpacked |= {(site.owner, name): step for name in _unpacked_into(site)}
        yield step


def _unpacked_into(site: Site) -> list[str]:
    """The `a` and `b` of `a, b = value` or `for a, b in value`, if the site is that value."""
    statement = site.statement
    if isinstance(statement, ast.For) and site.node is statement.iter:
        return sorted(words(statement.target))
    is_value = isinstance(statement, ast.Assign) and site.node is statement.value
    return names_bound(statement) if is_value else []


def behind(ends: Iterable[Step], stop: Callable[[Step], bool] | None = None) -> list[Step]:
    """These steps and all that they were computed from, in order, as far back as `stop`."""
    found = list(ends)
    seen = set(found)
    for step in found:
        for source in step.sources:
            if source not in seen:
                seen.add(source)
                if not (stop and stop(source)):
                    found.append(source)
    return sorted(found, key=lambda step: step.order)


class ValueSet:
    """For asking whether an array is among these, but for its sign, shape or transposition."""

    def __init__(self, arrays: Iterable[Array]) -> None:
        self.arrays = [array for array in arrays if array.size and np.isfinite(array).all()]
        both = [each for array in self.arrays for each in (array, array.T)]
        self._sizes = np.array([array.size for array in both])
        self._sums = np.array([_weighted_sum(array) for array in both])

    def __contains__(self, array: Array) -> bool:
        total = _weighted_sum(array)
        return bool(((self._sizes == array.size) & (abs(self._sums - total) <= 1e-6 * total)).any())


def _weighted_sum(array: Array) -> float:
    """The weights have no pattern, so two arrays with one sum are the same."""
    return abs(float(array.real.ravel() @ (2 + np.cos(np.arange(array.size) ** 2.0))))
