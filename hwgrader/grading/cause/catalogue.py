"""Name a mistake, by finding the one of the assignment's that gives the student's values."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from hwgrader.assignment.variants import Mistake, Variant
from hwgrader.grading.bench import Bench
from hwgrader.grading.compare import alike, close
from hwgrader.grading.edits.code import as_patch
from hwgrader.grading.suite import Test, Unit
from hwgrader.grading.trial import Trial


class Catalogue:
    """`bench` gives one with the reference on it. Each mistake is run once, when first needed."""

    def __init__(self, variants: Sequence[Variant], bench: Callable[[Unit], Bench]) -> None:
        self._variants, self._bench = variants, bench
        self._trials: dict[tuple[Variant, Test], Trial] = {}

    def name(
        self, unit: Unit, failed: Sequence[Trial], passed: Sequence[Test]
    ) -> tuple[Mistake, set[Test]] | None:
        """Return the mistake, and the tests that it fails. `failed` has lenient trials."""
        telling = [trial for trial in failed if trial.has_wrong_values]
        telling = telling or [trial for trial in failed if trial.calls and trial.calls[-1].returned]
        tests = [*(trial.test for trial in failed), *(test for test in passed if not test.checks)]
        for variant in self._variants if telling else ():
            if variant.name != unit.name:
                continue
            if all(_same(trial, self._run(variant, unit, trial.test)) for trial in telling):
                runs = [self._run(variant, unit, test) for test in tests]
                failing = {run.test for run in runs if run.fault or run.has_wrong_values}
                if failing.isdisjoint(passed):
                    return variant.mistake, failing
        return None

    def _run(self, variant: Variant, unit: Unit, test: Test) -> Trial:
        if (variant, test) not in self._trials:
            setup = (), (as_patch(variant.name, variant.after),)
            self._trials[variant, test] = self._bench(unit).run(test, setup, lenient=True)
        return self._trials[variant, test]


def _same(student: Trial, model: Trial) -> bool:
    if not student.has_wrong_values:  # the test judges in a way of its own, so all must agree
        first, second = (tuple(value for value, _ in t.results) for t in (student, model))
        return bool(model.fault) and alike(first, second, 1e-7)
    pairs = list(zip(student.comparisons, model.comparisons))
    # A mistake that overflows looks like any other that does.
    telling = any(not a.passed and np.isfinite(a.got).all() for a, _ in pairs)
    return telling and all(close(a.got, b.got, a.tolerance) for a, b in pairs)
