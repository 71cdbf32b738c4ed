"""What each fault of a function costs, and what waiving tests gives back."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection

from hwgrader.result import FunctionMark, Result, tidy


def fault_costs(function: FunctionMark, waived: Collection[str] = ()) -> dict[str, float]:
    """By the fault's sentence. Credit for a near miss goes to the fault that is told first.

    A fault costs no more than those of its tests that are not `waived`.
    """
    failed: dict[str, float] = defaultdict(float, {f.sentence: 0 for f in function.faults})
    counted: dict[str, float] = defaultdict(float)
    for outcome in function.outcomes:
        if outcome.fault:
            failed[outcome.fault.sentence] += outcome.points
            if outcome.name not in waived:
                counted[outcome.fault.sentence] += outcome.points
    costs, credit = {}, function.credit
    for sentence, points in failed.items():
        forgiven = min(credit, points)
        credit -= forgiven
        costs[sentence] = tidy(min(points - forgiven, counted[sentence]))
    return costs


def function_scores(result: Result, waived: Collection[str]) -> dict[str, float]:
    if not waived:
        return {function.name: function.score for function in result.functions}
    return {f.name: tidy(f.points - sum(fault_costs(f, waived).values())) for f in result.functions}


def total_score(result: Result, waived: Collection[str]) -> float:
    earned = sum(function_scores(result, waived).values())
    return tidy(max(0, earned - sum(file.cost for file in result.files)))
