"""The grader of one assignment: it proves itself once, then marks one submission after another."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping, Sequence

from hwgrader.assignment.folder import Assignment, read_all
from hwgrader.assignment.variants import variants
from hwgrader.errors import GraderFault
from hwgrader.grading.bench import Bench, Model
from hwgrader.grading.cause.catalogue import Catalogue
from hwgrader.grading.cause.diagnosis import Cause, diagnose
from hwgrader.grading.feedback import describe
from hwgrader.grading.judge import Judge
from hwgrader.grading.program import Host, Program
from hwgrader.grading.result import Fault, FileMark, Result, tidy
from hwgrader.grading.solution import Solution
from hwgrader.grading.standard import Standard, run_reference
from hwgrader.grading.suite import Suite, Unit
from hwgrader.grading.trial import Trial, sharing_seeds

MAX_SLIPS = 20  # that are reported for one file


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
        result = self._grade(read_all(self.assignment.solution), {})
        faults = [(f.name, fault) for f in result.files for fault in (f.fault, *f.slips) if fault]
        faults += [(f.name, fault) for f in result.functions for fault in f.faults]
        for name, fault in faults:
            raise GraderFault(f"the solution does not get full marks.\n{name}: {describe(fault)}")
        return result

    def grade(self, sources: Mapping[str, bytes], slips: Mapping[str, str] | None = None) -> Result:
        """Mark a submission's files. `slips` says which of them needed help to be found."""
        try:
            return self._grade(sources, slips or {})
        except GraderFault as fault:
            return Result(grader_fault=str(fault))
        except Exception as error:  # one strange file must not stop a class, nor be given a zero
            return Result(grader_fault=f"{type(error).__name__}: {error}")

    def _grade(self, sources: Mapping[str, bytes], slips: Mapping[str, str]) -> Result:
        files, units = self.assignment.files, self.suite.units
        with self.entered():
            if self._standard is None:
                self._standard = run_reference(self._reference, units, self.reference_bench)
            program = Program(
                self._host, {file: sources[file] for file in files if file in sources}
            )
            judge = Judge(self.suite, self.solution, program, self._standard, self._diagnose)
            result = Result([judge.mark(unit) for unit in units])
            for name in files:
                file = program.file(name)
                found = ([Fault(slips[name])] if name in slips else []) + file.slips
                # A file's slips never reach into the marks of another.
                earned = sum(f.score for f in result.functions if f.file == name)
                cost = tidy(min(self._standard.slip_cost, earned)) if found else 0
                result.files.append(FileMark(name, file.fault, found[:MAX_SLIPS], cost))
        return result

    def _diagnose(self, bench: Bench, trials: Sequence[Trial]) -> Cause | None:
        try:
            return diagnose(bench, trials, self._catalogue)
        except RecursionError:  # its code or its results are nested beyond all reason
            return None

    def reference_bench(self, unit: Unit) -> Bench:
        model = self._standard.models[unit] if self._standard else Model()
        return Bench(self.suite, self.solution, self._reference, unit, model)
