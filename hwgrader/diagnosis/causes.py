"""What diagnosis returns, for scoring to price."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum

from hwgrader.assignment.checks import Check
from hwgrader.result import Fault
from hwgrader.runner.suite import GradedFunction, Test


class Severity(IntEnum):
    """How far a function is from the right one. It is judged by what the function gives."""

    HARMLESS = 1  # the mathematics is right, as with rounding or a misspelt name
    NEAR_MISS = 2  # one recognised mistake, or results that are nearly right
    UNKNOWN = 3  # several mistakes, or one that the values do not show


@dataclass(frozen=True)
class Cause:
    """Why some of a function's tests fail."""

    fault: Fault
    tests: frozenset[Test]
    severity: Severity
    also: tuple[Fault, ...] = ()  # further mistakes, which its severity covers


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

    findings: Mapping[Check, Fault] = field(default_factory=dict)  # that no cause explains
    unwritten: Fault | None = None  # there is no attempt to mark
    is_unrelated: bool = False  # to what was asked for, so it passes any test only by luck
    causes: tuple[Cause, ...] = ()
    excused: frozenset[Test] = frozenset()  # they fail only for a mistake in another function
    mismatch: Mismatch | None = None
    remarks: tuple[Fault, ...] = ()  # for the student or the marker, at no cost
