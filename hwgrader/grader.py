"""The grader of one assignment. Each submission is run, then diagnosed, then scored."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Mapping

from hwgrader.assignment.folder import Assignment
from hwgrader.assignment.mistakes import read_variants
from hwgrader.diagnosis.diagnose import diagnose
from hwgrader.diagnosis.known_mistakes import KnownMistakes
from hwgrader.errors import GraderFault
from hwgrader.feedback import describe
from hwgrader.result import Result
from hwgrader.runner.baseline import run_baseline
from hwgrader.runner.execution import Runner
from hwgrader.runner.host import Host
from hwgrader.runner.program import Program
from hwgrader.runner.reference import Reference
from hwgrader.runner.submission import run_submission
from hwgrader.runner.suite import Suite
from hwgrader.scoring import score


class Grader:
    """It must be closed, as a `with` block does."""

    def __init__(self, assignment: Assignment) -> None:
        if not __debug__:
            raise GraderFault("Python's -O option, or PYTHONOPTIMIZE, turns off the tests' asserts")
        self.assignment, self.reference = assignment, Reference(assignment)
        with contextlib.ExitStack() as resources:
            self._host = Host(assignment)  # the sandbox starts while the tests load
            resources.callback(self._host.sandbox.close)
            with self.reference.entered():
                self.suite = Suite(self.reference)
                self.variants, self.mistake_problems = read_variants(assignment)
            self._resources = resources.pop_all()

    def __enter__(self) -> Grader:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._resources.close()

    @property
    def confinement(self) -> str:
        return self._host.sandbox.confinement

    def grade(self, sources: Mapping[str, bytes], slips: Mapping[str, str] | None = None) -> Result:
        """Mark a submission's files. `slips` has what intake had to go past, for each file."""
        try:
            return self._grade(sources, slips or {})
        except GraderFault as fault:
            return Result(grader_fault=str(fault))
        except Exception as error:  # one strange file must not stop a class, nor be given a zero
            return Result(grader_fault=f"{type(error).__name__}: {error}")

    def _grade(self, sources: Mapping[str, bytes], slips: Mapping[str, str]) -> Result:
        with self.reference.entered():
            baseline = self.reference_runner.baseline
            runner = Runner(self.suite, self.reference, Program(self._host, sources), baseline)
            records = run_submission(runner, slips)
            diagnoses = diagnose(runner, records, self._known_mistakes)
        return score(self.assignment, self.suite.functions, records, diagnoses)

    def prove(self) -> Result:
        """Grade the assignment's own solution. Raise GraderFault unless it is faultless."""
        result = self._grade(self.assignment.solution_sources, {})
        faults = [(f.name, fault) for f in result.files for fault in (f.fault, *f.slips) if fault]
        faults += [(f.name, fault) for f in result.functions for fault in f.faults]
        if faults:
            opening = "the solution does not get full marks for"
            raise GraderFault(*(f"{opening} {name}: {describe(fault)}" for name, fault in faults))
        return result

    @functools.cached_property
    def reference_runner(self) -> Runner:
        """Runs tests on the reference, within `reference.entered()`. The baseline is run first."""
        self._host.set_functions([*self.suite.functions, *self.suite.unselected])
        program = Program(self._host, self.assignment.sources)
        baseline = run_baseline(Runner(self.suite, self.reference, program, None))
        return Runner(self.suite, self.reference, program, baseline)

    @functools.cached_property
    def _known_mistakes(self) -> KnownMistakes:
        if self.mistake_problems:
            raise GraderFault(*self.mistake_problems)
        return KnownMistakes(self.variants, self.reference_runner)
