"""Find the assignment's named mistake that gives the same values as the student's function."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from hwgrader.assignment.mistakes import Mistake, Variant
from hwgrader.diagnosis.replay import Replay, replay_part
from hwgrader.runner.execution import Runner
from hwgrader.runner.records import TestRecord
from hwgrader.runner.suite import Test
from hwgrader.sandbox.protocol import Definition, Overrides
from hwgrader.testing.arrays import Comparison, alike, close


class NamedMistakes:
    """`runner` has the reference as its program. Each mistake is run once, when first needed."""

    def __init__(self, variants: Sequence[Variant], runner: Runner) -> None:
        self._variants, self._runner = variants, runner
        self._records: dict[tuple[Variant, Test], TestRecord] = {}
        self._values: dict[tuple[Variant, Test, str], Sequence[Comparison]] = {}

    def find(
        self, failed: Sequence[Replay], passed: Sequence[Test]
    ) -> tuple[Mistake, frozenset[Test]] | None:
        """Return the mistake, and the tests that it fails."""
        evidence = [each for each in failed if each.comparisons]
        evidence = evidence or [each for each in failed if _last_call_returned(each.record)]
        tests = [*(each.record.test for each in failed), *(t for t in passed if not t.checks)]
        for variant in self._variants:
            if not evidence or variant.name != tests[0].function:
                continue
            if all(self._gives_the_same(variant, each) for each in evidence):
                failing = frozenset(test for test in tests if self._record(variant, test).fault)
                if failing.isdisjoint(passed):
                    return variant.mistake, failing
        return None

    def _record(self, variant: Variant, test: Test) -> TestRecord:
        if (variant, test) not in self._records:
            overrides = Overrides(definitions=(Definition(*variant.rewrite),))
            self._records[variant, test] = self._runner.run(test, overrides)
        return self._records[variant, test]

    def _gives_the_same(self, variant: Variant, student: Replay) -> bool:
        test = student.record.test
        model = self._record(variant, test)
        if not student.comparisons:  # the test judges in a way of its own, so all must agree
            theirs, ours = (tuple(o.value for o in r.outputs) for r in (student.record, model))
            return bool(model.fault) and alike(theirs, ours, 1e-7)
        values: Sequence[Comparison] = [model.comparison] if model.comparison else []
        if student.part is not None:
            key = variant, test, student.part
            if key not in self._values:
                like = student.comparisons[0]
                self._values[key] = replay_part(self._runner, model, student.part, like).comparisons
            values = self._values[key]
        pairs = list(zip(student.comparisons, values))
        # A mistake that overflows looks like any other that does.
        is_distinctive = any(not a.passed and np.isfinite(a.got).all() for a, _ in pairs)
        return is_distinctive and all(close(a.got, b.got, a.tolerance) for a, b in pairs)


def _last_call_returned(record: TestRecord) -> bool:
    return bool(record.calls) and not record.calls[-1].raised
