"""Testing a function apart from the broken ones that it uses, so that one mistake costs once."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from hwgrader.result import Reason
from hwgrader.runner.execution import Runner
from hwgrader.runner.records import TestRecord
from hwgrader.runner.reference import Reference
from hwgrader.runner.suite import GradedFunction
from hwgrader.sandbox.protocol import Overrides, Placement, StandIn
from hwgrader.source.names import Name


def dependencies(runner: Runner, function: GradedFunction) -> list[GradedFunction]:
    """The graded functions that this one needs, and that a stand-in may replace.

    One that calls this function in turn may not be replaced, in the student's code or in the
    reference. Its stand-in would then compute the very result that is being tested.
    """
    outline, functions = runner.program.outline, runner.suite.functions
    called = {name for test in function.tests for name in test.also_calls}
    used = {name for each in (function.name, *called) for name in outline.reach(each)}
    # Where each test calls the function itself, no stand-in can take that call from it.
    is_called_directly = all(test.calls_it_directly for test in function.tests)
    found = []
    for other in (*functions, *runner.suite.unselected):
        if other is function:
            continue
        if is_called_directly and called & {other.name, *other.callables}:
            found.append(other)
            continue
        is_earlier = other not in functions or functions.index(other) < functions.index(function)
        if other.name.top == function.name.top and is_earlier:
            needed = {*other.callables}.isdisjoint(function.callables)  # `predict` needs `fit`
        else:
            is_called = outline.resolve(other.name) in used
            needed = is_called and not outline.reaches(other.name, function.name)
        if needed and not runner.reference.outline.reaches(other.name, function.name):
            found.append(other)
    return found


def replacing(
    reference: Reference, function: GradedFunction, others: Iterable[GradedFunction]
) -> Overrides:
    """Stand-ins in place of `others`. A class other than the function's own is replaced whole."""
    placements: dict[Name, Placement] = {}
    for other in others:
        if other.has_methods and other.name.top != function.name.top:
            placements |= dict.fromkeys(reference.callables(other.name.top), Placement.IN_NEW_CLASS)
        else:
            placements |= dict.fromkeys(other.callables, Placement.INSTEAD)
    return _overrides(reference, placements)


def correcting(reference: Reference, others: Iterable[GradedFunction]) -> Overrides:
    """Like `replacing`, but the student's methods still run, to set attributes of their own."""
    placements: dict[Name, Placement] = {}
    for other in others:
        placement = Placement.AFTER_OWN if other.has_methods else Placement.INSTEAD
        placements |= dict.fromkeys(other.callables, placement)
    return _overrides(reference, placements)


def _overrides(reference: Reference, placements: dict[Name, Placement]) -> Overrides:
    return Overrides(tuple(StandIn(n, reference.is_random(n), p) for n, p in placements.items()))


def trouble(records: Sequence[TestRecord]) -> tuple[int, int]:
    """How many tests failed, and how many of those by an exception. Less is better."""
    faults = [record.fault for record in records if record.fault]
    return len(faults), sum(fault.reason is not Reason.WRONG_RESULT for fault in faults)


def best_of(*runs: Sequence[TestRecord]) -> tuple[TestRecord, ...]:
    """For each test, its first record that passed. If none did, that of the first run."""
    return tuple(next((r for r in ways if not r.fault), ways[0]) for ways in zip(*runs))
