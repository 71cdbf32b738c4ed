"""One mistake costs once: a function is tested with right versions of the broken ones it calls."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from hwgrader.grading.bench import AS_IT_IS, Bench
from hwgrader.grading.cause.diagnosis import Cause
from hwgrader.grading.program import Program
from hwgrader.grading.result import Fault, FunctionMark
from hwgrader.grading.solution import Solution
from hwgrader.grading.standard import Standard
from hwgrader.grading.suite import Suite, Unit
from hwgrader.grading.trial import Trial
from hwgrader.grading.weighing import nothing, weigh
from hwgrader.sandbox.worker import Setup

Diagnose = Callable[[Bench, Sequence[Trial]], "Cause | None"]


class Judge:
    """Marks the functions of one submission, in the solution's order."""

    def __init__(
        self, suite: Suite, solution: Solution, program: Program, standard: Standard, why: Diagnose
    ) -> None:
        self._suite, self._solution, self._program = suite, solution, program
        self._standard, self._diagnose = standard, why
        self._sound: dict[Unit, bool] = {}

    def mark(self, unit: Unit) -> FunctionMark:
        file, changes = self._program.file(unit.file), self._standard.changes[unit]
        bench = Bench(self._suite, self._solution, self._program, unit, changes)
        if file.fault:
            mark = nothing(unit, file.fault, told=False)
        elif unit.functions and all(file.signatures.get(n) is None for _, n in unit.functions):
            mark = self._missing(bench)
        else:
            mark = self._tested(bench)
        self._sound[unit] = not (file.fault or mark.faults)
        return mark

    def _tested(self, bench: Bench) -> FunctionMark:
        def run(setup: Setup) -> list[Trial]:
            bench.rehearse(self._standard.scripts[unit], setup)
            return [bench.run(test, setup) for test in unit.tests]

        # Until something fails, nobody needs a stand-in, or to know who calls whom.
        unit = bench.unit
        setup = AS_IT_IS if all(self._sound.values()) else self._setup(unit)
        trials = run(setup)
        if any(trial.fault for trial in trials) and setup != self._setup(unit):
            trials = run(setup := self._setup(unit))

        cancelled = []
        if setup != AS_IT_IS and any(trial.fault for trial in trials) and not bench.over_limit:
            # It may still pass with the student's own functions, as when two mistakes cancel.
            own = [bench.run(trial.test, AS_IT_IS) if trial.fault else trial for trial in trials]
            if not any(trial.fault for trial in own):
                cancelled = self._cancelled(unit, self._diagnose(bench, trials))
            trials = [helped if alone.fault else alone for helped, alone in zip(trials, own)]
        mark = weigh(bench, trials, self._standard, self._diagnose)
        mark.faults += cancelled
        return mark

    def _cancelled(self, unit: Unit, cause: Cause | None) -> list[Fault]:
        if not (cause and cause.one_slip):
            return []
        others = " or ".join(other.label for other in self._lendable(unit))
        note = f"This cancels the mistake in {others}, so it costs nothing: mend both"
        return [replace(cause.fault, sentence=f"{cause.fault.sentence.rstrip('.')}. {note}")]

    def _missing(self, bench: Bench) -> FunctionMark:
        """Mark a function that is absent, for a syntax error, a failing line or a misspelling."""
        unit, outline = bench.unit, self._program.outline
        top = outline.node(unit.top)
        broken = outline.sources[unit.file].broken.get(top.lineno if top else 0)
        if fault := broken or self._program.file(unit.file).lost.get(unit.top[1]):
            return nothing(unit, fault)
        fault = Fault("it is not defined: check the spelling of its name")
        trials = [Trial(bench, test, self._setup(unit)) for test in unit.tests]
        for trial in trials:
            trial.fault = fault
        mark = weigh(bench, trials, self._standard, self._diagnose)
        return mark if mark.credit else nothing(unit, replace(fault, kind="unfinished"))

    def _lendable(self, unit: Unit) -> list[Unit]:
        """What this function depends on, and is not known to be right.

        None is lent that could do the function's own work, by calling it in turn.
        """
        outline, reference, units = self._program.outline, self._solution.outline, self._suite.units
        called = outline.reach(unit.name)

        def is_needed(other: Unit) -> bool:
            if other.top == unit.top and units.index(other) < units.index(unit):
                return {*other.functions}.isdisjoint(unit.functions)  # `predict` needs `fit`
            return other.name in called and unit.name not in outline.reach(other.name)

        suspects = [other for other in units if not self._sound.get(other) and is_needed(other)]
        return [other for other in suspects if unit.name not in reference.reach(other.name)]

    def _setup(self, unit: Unit) -> Setup:
        names = dict.fromkeys(name for other in self._lendable(unit) for name in other.functions)
        return tuple((name, self._solution.draws(name)) for name in names), ()
