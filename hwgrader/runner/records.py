"""What the runner returns: an account of what happened, which nothing changes afterwards."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from hwgrader.assignment.checks import Check
from hwgrader.result import Fault
from hwgrader.runner.suite import GradedFunction, Test
from hwgrader.sandbox.protocol import Overrides, Parameter, StandInCall
from hwgrader.sandbox.randomness import Randomness
from hwgrader.source.names import Name
from hwgrader.testing.arrays import Comparison


class CallRecord(NamedTuple):
    """One call that a test made of the student's code."""

    target: Name | None  # a function or a class; None for a method of one of its objects
    method: str  # the name of that method
    given: Mapping[int | str, Any]  # the arguments, by position or keyword
    encoded: bytes  # the same, as they were at the time
    randomness: Randomness
    repeatable: bool = False  # whether it means the same without the rest of its test
    exact: bool = False  # whether `expect` made it, so that only one result will do
    value: Any = None
    raised: str = ""  # the class of its exception
    lines: int = 0  # of Python, in a test that counts them

    def is_of(self, function: Name) -> bool:
        """Whether this is a call of that function or method, or of any method of that class."""
        if self.target:
            return self.target == function
        return self.method == function.last or not function.is_method

    @property
    def arguments(self) -> tuple[tuple[Any, ...], dict[str, Any]]:
        args = tuple(value for key, value in self.given.items() if isinstance(key, int))
        return args, {key: value for key, value in self.given.items() if isinstance(key, str)}


class Output(NamedTuple):
    """A value that came back: a result, an attribute, or an argument that was changed."""

    name: str
    value: Any
    call: CallRecord  # the latest


class Change(NamedTuple):
    """An argument that was changed in place."""

    argument: tuple[str, int | str]  # the method or "", and the position or keyword
    name: str  # of the parameter, if that is known
    before: str
    after: str


@dataclass(frozen=True, eq=False)
class TestRecord:
    """One run of one test."""

    __test__ = False

    test: Test
    overrides: Overrides
    fault: Fault | None = None  # None if it passed
    comparison: Comparison | None = None  # the one that failed, if that is how the test ended
    calls: tuple[CallRecord, ...] = ()
    outputs: tuple[Output, ...] = ()
    changes: tuple[Change, ...] = ()
    stand_in_calls: tuple[StandInCall, ...] = ()  # the first few
    findings: Mapping[Check, Fault] = field(default_factory=dict)  # of the free checks


@dataclass(frozen=True)
class FunctionRecord:
    function: GradedFunction
    tests: tuple[TestRecord, ...]  # for each test, the run that counts
    replaced: tuple[GradedFunction, ...] = ()  # the broken functions that it depends on
    isolated: tuple[TestRecord, ...] = ()  # the tests with stand-ins for those, if any
    findings: Mapping[Check, Fault] = field(default_factory=dict)
    unloaded: Fault | None = None  # why there was no function to call

    @property
    def failed(self) -> list[TestRecord]:
        return [record for record in self.tests if record.fault]


@dataclass(frozen=True)
class FileRecord:
    path: str
    fault: Fault | None = None  # why none of it could be run
    slips: tuple[Fault, ...] = ()
    signatures: Mapping[Name, list[Parameter] | None] = field(default_factory=dict)


@dataclass(frozen=True)
class SubmissionRecord:
    files: Mapping[str, FileRecord]
    functions: Mapping[GradedFunction, FunctionRecord]  # each after those that it depends on


@dataclass(frozen=True)
class Baseline:
    """What the reference did in the same tests, in the same sandbox."""

    tests: Mapping[Test, TestRecord]
    signatures: Mapping[Name, list[Parameter] | None]
    changed: Mapping[Name, frozenset[tuple[str, int | str]]]  # each function's `Change.argument`s
    # For each function, the parts of its outputs that are always Booleans, or always integers.
    kinds: Mapping[Name, Mapping[str, str]]
