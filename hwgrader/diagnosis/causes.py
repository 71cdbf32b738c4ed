"""What diagnosis returns, for scoring to price."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum

from hwgrader.assignment.checks import Check
from hwgrader.result import Fault
from hwgrader.runner.suite import GradedFunction, Test
from hwgrader.sandbox.protocol import Definition


class Severity(Enum):
    HARMLESS = "the mathematics is right, as with rounding"
    NEAR_MISS = "one recognised mistake stands between the function and the right one"
    UNKNOWN = "the cause describes what is wrong, and there may be more"


@dataclass(frozen=True)
class Cause:
    """Why some of a function's tests fail."""

    fault: Fault
    tests: frozenset[Test]
    severity: Severity
    edit: Definition | None = None  # with which those tests pass


@dataclass(frozen=True)
class Mismatch:
    """Two functions pass apart and fail together: `caller`'s tests pass with a right `callee`."""

    caller: GradedFunction
    callee: GradedFunction
    tests: frozenset[Test]
    callee_is_at_fault: bool
    fault: Fault


@dataclass(frozen=True)
class Diagnosis:
    """All that is known of one function, beyond its records."""

    findings: Mapping[Check, Fault] = field(default_factory=dict)  # that the cause does not explain
    unwritten: Fault | None = None  # there is no attempt to mark
    ignores_input: bool = False  # so it passes any test only by luck
    cause: Cause | None = None
    excused: frozenset[Test] = frozenset()  # they fail only for a mistake in another function
    mismatch: Mismatch | None = None
    remarks: tuple[Fault, ...] = ()  # for the student or the marker, at no cost
