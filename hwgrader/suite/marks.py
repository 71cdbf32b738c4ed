"""Put points on a test."""

from __future__ import annotations

import pytest

from hwgrader.handout import FUNCTIONS


def grades(function: str, points: float) -> pytest.MarkDecorator:
    """Mark a test as worth `points` to the named function, which it receives as `submitted`."""
    if function not in FUNCTIONS:
        raise ValueError(f"{function!r} is not one of the HW2 functions")
    return pytest.mark.grades(function, points)


def grades_each(*functions: str, points: float) -> pytest.MarkDecorator:
    """Run a test once for each function, whose name it receives as `function`."""
    cases = [pytest.param(function, marks=grades(function, points)) for function in functions]
    return pytest.mark.parametrize("function", cases)
