"""A result's scores once some tests are waived."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection

from hwgrader.result import FunctionMark, Result, tidy


def _score(function: FunctionMark, waived: Collection[str]) -> float:
    """A fault costs what it did, but no more than those of its tests that are not waived."""
    lost: dict[str, float] = defaultdict(float)
    counted: dict[str, float] = defaultdict(float)
    for outcome in function.outcomes:
        if outcome.fault:
            lost[outcome.fault.sentence] += outcome.points - outcome.score
            if outcome.name not in waived:
                counted[outcome.fault.sentence] += outcome.points
    return tidy(function.points - sum(min(lost[fault], counted[fault]) for fault in lost))


def function_scores(result: Result, waived: Collection[str]) -> dict[str, float]:
    return {function.name: _score(function, waived) for function in result.functions}


def total_score(result: Result, waived: Collection[str]) -> float:
    earned = sum(function_scores(result, waived).values())
    return tidy(max(0, earned - sum(file.cost for file in result.files)))
