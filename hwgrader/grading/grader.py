"""The grader of one assignment: it proves itself once, then marks one submission after another."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping, Sequence

import pytest

from hwgrader.assignment.folder import Assignment, read_all
from hwgrader.assignment.variants import variants
from hwgrader.errors import GraderFault
from hwgrader.grading.bench import AS_IT_IS, Bench
from hwgrader.grading.cause.diagnosis import Catalogue, Cause, diagnose
from hwgrader.grading.feedback import describe
from hwgrader.grading.judge import Judge, Standard
from hwgrader.grading.program import Host, Program
from hwgrader.grading.result import Fault, FileMark, Result, tidy
from hwgrader.grading.solution import Solution
from hwgrader.grading.suite import Suite, Unit, test_line
from hwgrader.grading.trial import Trial, sharing_seeds


class Grader:
    def __init__(self, assignment: Assignment) -> None:
        if not __debug__:
            raise GraderFault("Python's -O option, or PYTHONOPTIMIZE, turns off the tests' asserts")
        self.assignment, self.solution = assignment, Solution(assignment)
        with contextlib.ExitStack() as resources:
            self._host = Host(assignment, self.solution.outline)  # it starts while the tests load
            resources.callback(self._host.sandbox.close)
            with self.entered():
                self.suite = Suite(self.solution)
                resources.callback(self.suite.close)
                self.variants = variants(assignment, self.solution.outline)
            self._resources = resources.pop_all()
        names = [name for unit in self.suite.units for name in (unit.name, *unit.functions)]
        self._host.graded = list(dict.fromkeys(names))
        self._reference = Program(self._host, assignment.sources)
        self._catalogue = Catalogue(self.variants, self.reference_bench)
        self._standard: Standard | None = None

    def __enter__(self) -> Grader:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._resources.close()

    @contextlib.contextmanager
    def entered(self) -> Iterator[None]:
        with self.solution.entered(), sharing_seeds():
            yield

    @property
    def confinement(self) -> str:
        return self._host.sandbox.confinement

    def prove(self) -> Result:
        """Grade the assignment's own solution. Raise GraderFault unless it gets full marks."""
        present = {n: path for n, path in self.assignment.solution.items() if path.is_file()}
        result = self._grade(self.assignment.sources | read_all(present), {})
        if not result.perfect:
            faults = [(f.name, x) for f in result.files for x in (f.fault, *f.slips) if x]
            name, fault = [*faults, *((f.name, x) for f in result.functions for x in f.faults)][0]
            raise GraderFault(f"the solution does not get full marks.\n{name}: {describe(fault)}")
        return result

    def grade(
        self,
        sources: Mapping[str, bytes],
        slips: Mapping[str, str] | None = None,
        causes: bool = True,
    ) -> Result:
        """Mark a submission's files. `slips` says which of them needed help to be found."""
        try:
            return self._grade(sources, slips or {}, causes)
        except GraderFault as fault:
            return Result(grader_fault=str(fault))

    def _grade(
        self, sources: Mapping[str, bytes], slips: Mapping[str, str], causes: bool = True
    ) -> Result:
        def cause(bench: Bench, trials: Sequence[Trial]) -> Cause | None:
            return diagnose(bench, trials, self._catalogue) if causes else None

        with self.entered():
            standard = self._standard = self._standard or self._run_reference()
            files = self.assignment.files
            program = Program(self._host, {f: sources[f] for f in files if f in sources})
            judge = Judge(self.suite, self.solution, program, standard, cause)
            result = Result([judge.mark(unit) for unit in self.suite.units])
            for name in files:
                file = program.file(name)
                found = (
                    [Fault(slips[name])] * (name in slips) + file.slips
                    if name in slips
                    else file.slips
                )
                earned = sum(f.score for f in result.functions if f.file == name)
                cost = tidy(min(standard.slip_cost, earned)) if found else 0
                result.files.append(FileMark(name, file.fault, found[:20], cost))
        return result

    def reference_bench(self, unit: Unit) -> Bench:
        changes = self._standard.changes[unit] if self._standard else None
        return Bench(self.suite, self.solution, self._reference, unit, changes)

    def _run_reference(self) -> Standard:
        """Nobody loses a point before the known-right files have passed every test, here."""
        cost = self.assignment.slip_cost
        total = sum(test.points for unit in self.suite.units for test in unit.tests)
        standard = Standard(total / 50 if cost is None else cost)
        for name in self.assignment.files:
            file = self._reference.file(name)
            if fault := file.fault or next(iter(file.slips), None):
                raise GraderFault(
                    f"the solution {name} does not run on this machine: {describe(fault)}"
                )
            standard.signatures[name] = file.signatures
            for unit in (unit for unit in self.suite.units if unit.file == name):
                bench = self.reference_bench(unit)
                trials = [bench.run(test, AS_IT_IS) for test in unit.tests]
                for trial in trials:
                    self._require_sound(trial)
                standard.changes[unit] = {change for trial in trials for change in trial.changes}
        return standard

    def _require_sound(self, trial: Trial) -> None:
        test = f"{trial.test.item.nodeid} ({trial.bench.unit.label})"
        if isinstance(trial.error, (pytest.skip.Exception, pytest.xfail.Exception)):
            raise GraderFault(f"{test} was skipped: {trial.error}")
        if trial.error and trial.fault:
            where = test_line(trial.error, self.assignment.folder)
            why = describe(trial.fault)
            if isinstance(trial.error, Exception) and not hasattr(trial.error, "fault"):
                why = f"{type(trial.error).__name__}: {getattr(trial.error, 'msg', '') or trial.error}"
            raise GraderFault(f"the solution fails {test}{f', at {where}' * bool(where)}: {why}")
        if len(trial.calls) < 1 + ("loops" in trial.test.checks):
            calls = "on a small input and then a large one" if trial.calls else "at all"
            raise GraderFault(f"{test} does not call `submitted` {calls}")
