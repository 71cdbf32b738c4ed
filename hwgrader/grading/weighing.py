"""From a function's trials to its mark: a stub earns nothing, and a small slip costs little."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from hwgrader.grading import habits, stubs
from hwgrader.grading.bench import Bench
from hwgrader.grading.cause.diagnosis import Cause
from hwgrader.grading.result import Fault, FunctionMark, Outcome, tidy
from hwgrader.grading.standard import Standard
from hwgrader.grading.suite import Test, Unit
from hwgrader.grading.trial import Trial


def nothing(unit: Unit, fault: Fault, told: bool = True) -> FunctionMark:
    outcomes = [Outcome(test.title, test.points, fault) for test in unit.tests]
    return FunctionMark(unit.label, unit.file, outcomes, [fault] if told else [])


def weigh(
    bench: Bench,
    trials: Sequence[Trial],
    standard: Standard,
    diagnose: Callable[[Bench, Sequence[Trial]], Cause | None],
) -> FunctionMark:
    unit = bench.unit
    faults = {trial.test: trial.fault for trial in trials if trial.fault}
    inert = bool(faults) and stubs.is_inert(trials)
    if inert and (unwritten := stubs.why_unwritten(bench, list(faults.values()))):
        return nothing(unit, unwritten)

    cause = diagnose(bench, trials) if faults else None
    explained = cause.explains & faults.keys() if cause else set()
    others = sorted(faults.keys() - explained, key=lambda t: (bool(t.checks), unit.tests.index(t)))
    told = ([cause.fault] if cause else []) + [faults[test] for test in others]
    if inert:  # whatever it passed, it passed by luck
        lucky = {*unit.tests} - faults.keys()
        faults |= dict.fromkeys(lucky, replace(told[0], evidence={}))
        explained |= lucky if cause else set()
    if cause:
        faults |= dict.fromkeys(explained, cause.fault)

    most = bench.solution.assignment.near_miss_share * _points(unit.tests)
    little = min(most, standard.slip_cost)
    loss = _points(faults)
    if cause and cause.one_slip:
        loss -= max(0, _points(explained) - (little if cause.harmless else most))

    if cause and cause.repair:  # a habit that the same edit would end is the same mistake
        trials = [
            bench.run(t.test, (t.setup[0], (*t.setup[1], cause.repair))) if t.habits else t
            for t in trials
        ]
    for check, fault in habits.find(bench, trials, standard.signatures[unit.file]).items():
        # The test that names this check pays for it. Failing that, the cheapest does.
        payer = min(
            unit.tests, key=lambda t: (check not in t.checks, t in faults, not t.points, t.points)
        )
        if payer not in faults or check != "shape":
            told.append(fault)
        if payer not in faults:
            faults[payer] = fault
            loss += payer.points if check in payer.checks else min(payer.points, little)

    once: dict[str, Fault] = {}
    for fault in told:
        once.setdefault(fault.sentence, fault)
    outcomes = [Outcome(test.title, test.points, faults.get(test)) for test in unit.tests]
    credit = tidy(_points(faults) - loss)
    return FunctionMark(unit.label, unit.file, outcomes, list(once.values()), credit)


def _points(tests: Iterable[Test]) -> float:
    return sum(test.points for test in tests)
