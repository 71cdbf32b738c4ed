"""Bring the three ways of finding a cause together, into one thing to tell the student."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from hwgrader.assignment.variants import Mistake, Variant
from hwgrader.grading.bench import Bench
from hwgrader.grading.cause.search import Search
from hwgrader.grading.cause.values import relate
from hwgrader.grading.compare import alike, close
from hwgrader.grading.result import Fault
from hwgrader.grading.suite import Test, Unit
from hwgrader.grading.trial import Trial

_LIKELY = 4.2  # the dearest edit worth trying once a mistake has its name


@dataclass
class Cause:
    fault: Fault
    explains: set[Test]
    harmless: bool = False
    one_slip: bool = True  # or else it only describes the result


class Catalogue:
    """How each named mistake behaves in the tests. `bench` gives one with the reference on it."""

    def __init__(self, variants: Sequence[Variant], bench: Callable[[Unit], Bench]) -> None:
        self._variants, self._bench = variants, bench
        self._trials: dict[tuple[Variant, Test], Trial] = {}

    def name(
        self, unit: Unit, trials: Sequence[Trial], passed: Sequence[Test]
    ) -> tuple[Mistake, set[Test]] | None:
        """Find the mistake that gives a student's values, and those of the tests that it fails."""
        wrong = [t for t in trials if not all(c.passed for c in t.comparisons)]
        telling = wrong or [t for t in trials if t.fault and t.calls and t.calls[-1].returned]
        for variant in self._variants if telling else ():
            if variant.name == unit.name and all(
                _same(t, self._trial(variant, unit, t.test)) for t in telling
            ):
                if any(
                    _fails(self._trial(variant, unit, test)) for test in passed if not test.checks
                ):
                    continue
                failing = [t.test for t in trials if _fails(self._trial(variant, unit, t.test))]
                return variant.mistake, set(failing)
        return None

    def _trial(self, variant: Variant, unit: Unit, test: Test) -> Trial:
        if (variant, test) not in self._trials:
            text = f"if 1:\n{variant.after}" if variant.after[:1].isspace() else variant.after
            setup = (), ((variant.name, text),)
            self._trials[variant, test] = self._bench(unit).run(test, setup, lenient=True)
        return self._trials[variant, test]


def _fails(trial: Trial) -> bool:
    return bool(trial.fault) or not all(c.passed for c in trial.comparisons)


def _same(ours: Trial, theirs: Trial) -> bool:
    if all(c.passed for c in ours.comparisons):
        values = [[value for value, _ in trial.results] for trial in (ours, theirs)]
        return bool(theirs.fault) and alike(tuple(values[0]), tuple(values[1]), 1e-7)
    pairs = list(zip(ours.comparisons, theirs.comparisons))
    # A mistake that overflows looks like any other that does.
    telling = any(not a.passed and np.isfinite(a.got).all() for a, _ in pairs)
    return telling and all(close(a.got, b.got, a.tolerance) for a, b in pairs)


def diagnose(bench: Bench, trials: Sequence[Trial], catalogue: Catalogue) -> Cause | None:
    """Explain the failures among one function's trials, or say nothing rather than mislead."""
    failed = [trial for trial in trials if trial.fault]
    # A test that pays for a free check says what it wants, and may fail for a reason of its own.
    if any(trial.fault and trial.fault.kind != "wrong" for trial in failed):
        return None
    central = [trial for trial in failed if not trial.test.checks]
    if not (failed := central or [trial for trial in failed if trial.fault and trial.fault.line]):
        return None
    first, setup = failed[0].fault, failed[0].setup
    assert first
    lenient = [bench.run(t.test, setup, lenient=True) if t.comparisons else t for t in failed]

    cause, passed = None, [trial.test for trial in trials if not trial.fault]
    if named := catalogue.name(bench.unit, lenient, passed):
        cause = Cause(replace(first, sentence=named[0].says), named[1], named[0].harmless)
    elif relation := relate([c for trial in lenient for c in trial.comparisons]):
        explained = [t for t, full in zip(failed, lenient) if _fails(full) and not full.fault]
        if explained and explained[0].fault:
            fault = replace(explained[0].fault, sentence=relation.sentence)
            cause = Cause(fault, {t.test for t in explained}, relation.harmless, relation.whole)

    search = Search(bench, failed, passed)
    if edit := search.best_edit(_LIKELY if named else math.inf):
        others = [
            t.test for t in trials if t.fault and t not in failed and search.passes(edit, t.test)
        ]
        source = bench.program.outline.sources[edit.code.name[0]]
        fault = replace(source.at(edit.line, cause.fault if cause else first), fix=edit.fix)
        harmless = edit.harmless or bool(cause and cause.harmless)
        return Cause(fault, {*others, *(trial.test for trial in failed)}, harmless)
    if not first.line and any(t.comparisons for t in failed) and (line := search.only_suspect()):
        cause = cause or Cause(
            first,
            {t.test for t in failed if t.fault and t.fault.sentence == first.sentence},
            one_slip=False,
        )
        cause.fault = bench.program.outline.sources[bench.unit.file].at(line, cause.fault)
    return cause
