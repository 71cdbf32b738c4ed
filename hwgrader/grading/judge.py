"""Fair marks for one submission: one mistake costs once, and a small one costs little."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from hwgrader.grading import habits, wording
from hwgrader.grading.bench import AS_IT_IS, Bench
from hwgrader.grading.cause.diagnosis import Cause
from hwgrader.grading.compare import NO_RETURN
from hwgrader.grading.program import Program
from hwgrader.grading.result import Fault, FunctionMark, Outcome, tidy
from hwgrader.grading.solution import Solution
from hwgrader.grading.suite import Suite, Unit
from hwgrader.grading.trial import Trial
from hwgrader.sandbox.worker import Setup

STUB = Fault("it is a stub: it returns a constant, or one of its inputs", kind="unfinished")
CONSTANT = Fault("it gives the same result whatever its input, or hands an input back")


@dataclass
class Standard:
    """What the reference's own run has shown, and what slips cost."""

    slip_cost: float
    signatures: dict[str, dict[str, Any]] = field(default_factory=dict)  # by file
    changes: dict[Unit, set[tuple[str, Any]]] = field(default_factory=dict)


class Judge:
    def __init__(
        self,
        suite: Suite,
        solution: Solution,
        program: Program,
        standard: Standard,
        diagnose: Callable[[Bench, Sequence[Trial]], Cause | None],
    ) -> None:
        self._suite, self._solution, self._program = suite, solution, program
        self._standard, self._diagnose = standard, diagnose
        self._sound: dict[Unit, bool] = {}

    def mark(self, unit: Unit) -> FunctionMark:
        file = self._program.file(unit.file)
        bench = Bench(
            self._suite, self._solution, self._program, unit, self._standard.changes[unit]
        )
        if file.fault:
            self._sound[unit] = False
            return _nothing(unit, file.fault, [])
        if file.signatures.get(
            unit.functions[0][1] if unit.functions else unit.name[1], []
        ) is None and self._undefined(unit):
            self._sound[unit] = False
            return self._missing(bench)

        # Until something fails, nobody needs a stand-in, or to know who calls whom.
        setup = AS_IT_IS if all(self._sound.values()) else self._stand_ins(unit)
        trials = [bench.run(test, setup) for test in unit.tests]
        if any(t.fault for t in trials) and setup != (helped := self._stand_ins(unit)):
            setup, trials = helped, [bench.run(test, helped) for test in unit.tests]

        cancelled = []
        if setup != AS_IT_IS and any(t.fault for t in trials) and not bench.over_limit:
            # With the student's own functions it may still pass, as when two mistakes cancel.
            own = [bench.run(t.test, AS_IT_IS) if t.fault else t for t in trials]
            if not any(t.fault for t in own) and (cause := self._diagnose(bench, trials)):
                lent = ", ".join(
                    name
                    for (_, name), _ in setup[0]
                    if not self._sound.get(self._unit_of(name), True)
                )
                note = f"This cancels the mistake in {lent or 'another function'}, so it costs nothing: mend both"
                cancelled = [replace(cause.fault, sentence=f"{cause.fault.sentence}. {note}")]
            trials = [helped_trial if t.fault else t for helped_trial, t in zip(trials, own)]

        mark = self._weigh(bench, trials)
        mark.faults += cancelled
        self._sound[unit] = not mark.faults
        return mark

    def _unit_of(self, name: str) -> Any:
        return next(u for u in self._suite.units if name in (n for _, n in u.functions))

    def _undefined(self, unit: Unit) -> bool:
        signatures = self._program.file(unit.file).signatures
        return all(signatures.get(name) is None for _, name in unit.functions)

    def _missing(self, bench: Bench) -> FunctionMark:
        """Mark a function that is not there: for a syntax error, a failing line or a misspelling."""
        unit, outline = bench.unit, self._program.outline
        top = outline.node(unit.top)
        broken = outline.sources[unit.file].broken.get(top.lineno if top else 0)
        fault = broken or self._program.file(unit.file).lost.get(unit.top[1])
        if fault is None:
            fault = Fault("it is not defined: check the spelling of its name")
            trials = [Trial(bench, test, self._stand_ins(unit)) for test in unit.tests]
            for trial in trials:
                trial.fault = fault
            if (mark := self._weigh(bench, trials)).credit:
                return mark
        return _nothing(unit, fault, [fault])

    def _stand_ins(self, unit: Unit) -> Setup:
        """Right versions of what this function calls, where the student's is not known to be.

        None is lent that would do the function's own work, by calling it in turn.
        """
        outline, reference = self._program.outline, self._solution.outline
        units = self._suite.units
        kin = [u for u in units[: units.index(unit)] if u.top == unit.top]  # `predict` needs `fit`
        called = set(outline.reach(unit.name))
        lent = [
            other
            for other in units
            if not self._sound.get(other)
            and not {*other.functions} & {*unit.functions}
            and (
                other in kin
                or (other.name in called and unit.name not in outline.reach(other.name))
            )
            and unit.name not in reference.reach(other.name)
        ]
        names = dict.fromkeys(name for other in lent for name in other.functions)
        return tuple((name, self._solution.draws(name)) for name in names), ()

    def _weigh(self, bench: Bench, trials: list[Trial]) -> FunctionMark:
        unit = bench.unit
        faults = {t.test: t.fault for t in trials if t.fault}
        inert = bool(faults) and habits.is_inert(trials)
        if inert and (unfinished := self._unfinished(bench, list(faults.values()))):
            return _nothing(unit, unfinished, [unfinished])

        cause = self._diagnose(bench, trials) if faults else None
        explained = cause.explains & faults.keys() if cause else set()
        told = [cause.fault] if cause else []
        told += [
            fault
            for test, fault in sorted(faults.items(), key=lambda pair: bool(pair[0].checks))
            if test not in explained
        ]
        if inert:  # what it passed, it passed by luck
            explained = explained | {*unit.tests} - faults.keys() if cause else explained
            faults = {test: faults.get(test, told[0] if cause else CONSTANT) for test in unit.tests}

        share = self._solution.assignment.near_miss_share * _points(unit.tests)
        small = min(share, self._standard.slip_cost)
        one_slip = explained if cause and cause.one_slip else set()
        loss = _points(faults.keys() - one_slip) + min(
            _points(one_slip), small if cause and cause.harmless else share
        )
        for check, fault in self._habits(bench, trials).items():
            payer = next((t for t in unit.tests if check in t.checks), None)
            payer = payer or min(
                unit.tests, key=lambda test: (test in faults, not test.points, test.points)
            )
            if payer not in faults:
                faults[payer] = fault
                loss += payer.points if check in payer.checks else min(payer.points, small)
            elif check == "shape":
                continue  # its own test has said so
            told.append(fault)

        faults |= {test: cause.fault for test in explained if cause}
        outcomes = [Outcome(test.title, test.points, faults.get(test)) for test in unit.tests]
        once = {fault.sentence: fault for fault in reversed(told)}
        told = [fault for fault in told if once[fault.sentence] is fault]
        return FunctionMark(unit.label, unit.file, outcomes, told, tidy(_points(faults) - loss))

    def _unfinished(self, bench: Bench, faults: list[Fault]) -> Fault | None:
        """Say why a function that gives nothing of use was never written, if it was not."""
        for fault in faults:
            if fault.kind != "wrong":
                if fault.sentence != wording.NOT_IMPLEMENTED:
                    return fault
                if habits.is_attempt(bench):
                    return replace(
                        fault,
                        sentence="it still raises NotImplementedError: remove that line",
                        evidence={},
                    )
                return Fault(fault.sentence, kind="unfinished")
        raises = any("raised" in fault.evidence for fault in faults)
        if (
            raises
            or bench.program.outline.node(bench.unit.name) is None
            or habits.is_attempt(bench)
        ):
            return None
        none = any(fault.sentence == NO_RETURN for fault in faults)
        return Fault(wording.NOT_IMPLEMENTED, kind="unfinished") if none else STUB

    def _habits(self, bench: Bench, trials: list[Trial]) -> dict[str, Fault]:
        found = {check: fault for t in reversed(trials) for check, fault in t.habits.items()}
        if fault := habits.signature(bench, self._standard.signatures[bench.unit.file]):
            found["signature"] = fault
        for trial in trials:
            if "loops" in trial.test.checks and not trial.fault and (fault := habits.loops(trial)):
                found["loops"] = fault
        return found


def _points(tests: Any) -> float:
    return sum(test.points for test in tests)


def _nothing(unit: Unit, fault: Fault, told: list[Fault]) -> FunctionMark:
    outcomes = [Outcome(test.title, test.points, fault) for test in unit.tests]
    return FunctionMark(unit.label, unit.file, outcomes, told)
