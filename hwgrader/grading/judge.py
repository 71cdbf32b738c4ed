"""One mistake costs once: a function is tested with right versions of the broken ones it calls."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from hwgrader.grading.bench import AS_IT_IS, Bench
from hwgrader.grading.cause.diagnosis import Cause
from hwgrader.grading.outline import Outline
from hwgrader.grading.program import Program
from hwgrader.grading.result import Fault, FunctionMark
from hwgrader.grading.solution import Solution
from hwgrader.grading.standard import Standard
from hwgrader.grading.suite import Suite, Unit
from hwgrader.grading.trial import Trial
from hwgrader.grading.weighing import nothing, weigh
from hwgrader.sandbox.modules import Name
from hwgrader.sandbox.worker import AFTER_OWN, IN_NEW_CLASS, INSTEAD, Patch, Setup

Diagnose = Callable[[Bench, Sequence[Trial]], "Cause | None"]


def _attributes(outline: Outline, unit: Unit) -> set[str]:
    text = outline.text(unit.top) if outline.node(unit.top) else ""
    return set(re.findall(r"\bself\.(\w+)\b(?!\()", text))


class Judge:
    """Marks the functions of one submission, in the solution's order."""

    def __init__(
        self, suite: Suite, solution: Solution, program: Program, standard: Standard, why: Diagnose
    ) -> None:
        self._suite, self._solution, self._program = suite, solution, program
        self._standard, self._why = standard, why
        self._repairs: dict[Unit, Patch] = {}
        self._marks: dict[Unit, FunctionMark] = {}

    def mark(self, unit: Unit) -> FunctionMark:
        file, model = self._program.file(unit.file), self._standard.models[unit]
        bench = Bench(self._suite, self._solution, self._program, unit, model)
        if file.fault:
            mark = nothing(unit, file.fault, told=False)
        elif unit.functions and all(file.signatures.get(n) is None for _, n in unit.functions):
            mark = self._missing(bench)
        else:
            mark = self._tested(bench)
        if mark.faults[1:]:  # the edit does not mend it all
            self._repairs.pop(unit, None)
        self._marks[unit] = mark
        return mark

    def _is_sound(self, unit: Unit) -> bool:
        """Whether it has been marked, and nothing was found wrong with it or its file."""
        mark = self._marks.get(unit)
        return mark is not None and not (mark.faults or self._program.file(unit.file).fault)

    def _diagnose(self, bench: Bench, trials: Sequence[Trial]) -> Cause | None:
        cause = self._why(bench, trials)
        if cause and cause.repair:
            self._repairs[bench.unit] = cause.repair
        return cause

    def _tested(self, bench: Bench) -> FunctionMark:
        def trouble(trials: list[Trial]) -> tuple[int, int]:
            faults = [trial.fault for trial in trials if trial.fault]
            return len(faults), sum("raised" in fault.evidence for fault in faults)

        # Until something in sight fails, nobody needs a stand-in, or to know who calls whom.
        unit, files = bench.unit, self._program.visible(bench.unit.file)
        all_well = all(self._is_sound(other) for other in self._marks if other.file in files)
        runs = {AS_IT_IS: bench.run_all(AS_IT_IS)} if all_well else {}
        if runs and not any(trouble(runs[AS_IT_IS])):
            return weigh(bench, runs[AS_IT_IS], self._standard, self._diagnose)

        # A test counts if it passes in any of these ways. The last is the code as it is,
        # in which two mistakes may cancel.
        lendable = self._lendable(unit)
        lent, mended = setups = [self._stand_ins(unit, lendable), self._mended(lendable)]
        if all(other in self._repairs for other in lendable):  # mended code runs much sooner
            setups.reverse()
        setups = list(dict.fromkeys([*setups, AS_IT_IS]))
        for setup in setups:
            runs[setup] = runs.get(setup) or bench.run_all(setup)
            if not any(trouble(runs[setup])) or setup in bench.over_limit:
                break
        if lent in runs and not any(trouble(runs[lent])) and any(trouble(runs.get(mended, []))):
            self._withdraw_edits(lendable)
        helped = min((runs[s] for s in setups[:-1] or setups if s in runs), key=trouble)
        tried = zip(helped, *runs.values())
        trials = [next((t for t in ways if not t.fault), ways[0]) for ways in tried]

        mark = weigh(bench, trials, self._standard, self._diagnose)
        if any(trouble(helped)) and not any(trouble(trials)):
            mark.faults += self._cancelled(unit, self._why(bench, helped))
        elif not mark.credit and any(fault.kind == "wrong" for fault in mark.faults):
            mark.faults += self._entangled(unit)
        return mark

    def _withdraw_edits(self, units: list[Unit]) -> None:
        """Advise no edit that passes its own function's tests, only to fail a caller's."""
        for mark in (self._marks[unit] for unit in units if unit in self._repairs):
            mark.faults = [replace(fault, fix="") for fault in mark.faults]
            mark.outcomes = [
                replace(o, fault=o.fault and replace(o.fault, fix="")) for o in mark.outcomes
            ]

    def _entangled(self, unit: Unit) -> list[Fault]:
        """Ask for a person if a method needs attributes of its own that a broken one should set."""
        kin = [u for u in self._lendable(unit) if u.top == unit.top and u not in self._repairs]
        own = _attributes(self._program.outline, unit) - _attributes(self._solution.outline, unit)
        if not (kin and own) or unit in self._repairs:
            return []
        sentence = f"it cannot be tested apart from {kin[0].label}, so a person should look at it"
        return [Fault(sentence, kind="incident")]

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
        setup = self._stand_ins(unit, self._lendable(unit))
        trials = [Trial(bench, test, setup) for test in unit.tests]
        for trial in trials:
            trial.fault = fault
        mark = weigh(bench, trials, self._standard, self._diagnose)
        return mark if mark.credit else nothing(unit, replace(fault, kind="unfinished"))

    def _lendable(self, unit: Unit) -> list[Unit]:
        """What this function depends on, and is not known to be right.

        None is lent that could do the function's own work, by calling it in turn.
        """
        outline, reference, units = self._program.outline, self._solution.outline, self._suite.units
        called = set(outline.reach(unit.name))

        def is_needed(other: Unit) -> bool:
            if other.top == unit.top and units.index(other) < units.index(unit):
                return {*other.functions}.isdisjoint(unit.functions)  # `predict` needs `fit`
            return other.name in called and unit.name not in outline.reach(other.name)

        suspects = [other for other in units if not self._is_sound(other) and is_needed(other)]
        return [other for other in suspects if unit.name not in reference.reach(other.name)]

    def _stand_ins(self, unit: Unit, lendable: list[Unit]) -> Setup:
        """The solution's version of each. Another class is replaced whole."""
        places: dict[Name, str] = {}
        for other in lendable:
            if other.top != unit.top and other.has_methods:
                places |= dict.fromkeys(self._solution.functions(other.top), IN_NEW_CLASS)
            else:
                places |= dict.fromkeys(other.functions, INSTEAD)
        return tuple((name, self._solution.draws(name), places[name]) for name in places), ()

    def _mended(self, lendable: list[Unit]) -> Setup:
        """Keep as much of the student's as can be: a class may need attributes of its own."""
        stand_ins = [
            (name, self._solution.draws(name), AFTER_OWN if other.has_methods else INSTEAD)
            for other in lendable
            if other not in self._repairs
            for name in other.functions
        ]
        return tuple(stand_ins), tuple(self._repairs[u] for u in lendable if u in self._repairs)
