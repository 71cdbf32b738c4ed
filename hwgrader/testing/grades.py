"""The mark that says what a test is worth, and to which function."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import pytest

from hwgrader.assignment.checks import Check


def grades(
    function: str | Sequence[str], points: float, checks: str | Sequence[str] = ()
) -> Callable[[Any], Any]:
    """Make a test worth `points` to a function, a class or a "Class.method", or to each of a list.

    `checks` names the free checks that this test pays for. See docs/tests.md.
    """
    __tracebackhide__ = True
    checks = (checks,) if isinstance(checks, str) else tuple(checks)
    known = [check.value for check in Check]
    if not set(checks) <= set(known):
        raise ValueError(f"checks must be among {', '.join(known)}, got {checks}")
    if not isinstance(points, (int, float)) or not 0 <= points < math.inf:
        raise ValueError(f"points must be a number, at least 0, got {points!r}")
    functions = (function,) if isinstance(function, str) else tuple(function)
    return pytest.mark.grades(functions, points, tuple(map(Check, checks)))
