"""Run every test on one submission."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from hwgrader.result import Fault, Reason
from hwgrader.runner import isolation
from hwgrader.runner.checks import check_function
from hwgrader.runner.execution import Runner
from hwgrader.runner.form import NOT_DEFINED
from hwgrader.runner.loading import Loader
from hwgrader.runner.messages import explain_syntax
from hwgrader.runner.records import FunctionRecord, SubmissionRecord, TestRecord
from hwgrader.runner.suite import GradedFunction
from hwgrader.sandbox.protocol import Overrides


def run_submission(runner: Runner, slips: Mapping[str, str]) -> SubmissionRecord:
    """`slips` has what intake had to go past, as a sentence for each file."""
    run = _SubmissionRun(runner)
    for function in runner.suite.functions:
        run.record(function)
    files = {path: run.loader.record(path) for path in runner.program.assignment.files}
    for path in slips.keys() & files.keys():
        first = Fault(slips[path], reason=Reason.FORM)
        files[path] = replace(files[path], slips=(first, *files[path].slips))
    return SubmissionRecord(files, run.records)


def _is_faultless(function: GradedFunction, tests: tuple[TestRecord, ...]) -> bool:
    """Whether every test passed, and broke no rule that has a price."""
    return not any(r.fault or function.charged_checks & r.findings.keys() for r in tests)


class _SubmissionRun:
    def __init__(self, runner: Runner) -> None:
        self._runner, self.loader = runner, Loader(runner.program, runner.suite.given)
        self.records: dict[GradedFunction, FunctionRecord] = {}
        self._begun: set[GradedFunction] = set()

    def record(self, function: GradedFunction) -> None:
        if function not in self._begun:
            self._begun.add(function)
            self.records[function] = self._run(function)

    def _is_broken(self, function: GradedFunction) -> bool:
        """One whose tests are still under way, or are not selected, is not known to be right."""
        if function.tests:
            self.record(function)
        record = self.records.get(function)
        return record is None or not _is_faultless(function, record.tests)

    def _run(self, function: GradedFunction) -> FunctionRecord:
        file = self.loader.record(function.file)
        if fault := file.fault:
            return _not_run(function, fault)
        if function.callables and all(file.signatures.get(n) is None for n in function.callables):
            return self._undefined(function)

        # Until something fails, there is no need to know who calls whom.
        runs: dict[Overrides, tuple[TestRecord, ...]] = {}
        if all(_is_faultless(other, record.tests) for other, record in self.records.items()):
            runs[Overrides()] = self._runner.run_all(function, Overrides())
        broken: list[GradedFunction] = []
        if not (runs and _is_faultless(function, runs[Overrides()])):
            broken = self._broken_dependencies(function)

        # A test counts if it passes in any of these ways. The last is the code as it is, in which
        # two mistakes may cancel.
        reference, tried = self._runner.reference, []
        ways = (
            isolation.replacing(reference, function, broken),
            isolation.correcting(reference, broken),
        )
        for overrides in dict.fromkeys([*ways, Overrides()]):
            tests = runs.get(overrides) or self._runner.run_all(function, overrides)
            tried.append(tests)
            faults = [record.fault for record in tests if record.fault]
            if not faults or any(fault.reason.is_limit for fault in faults):
                break
        helped = [tests for tests in tried if tests[0].overrides.stand_ins]
        isolated = min(helped, key=isolation.trouble, default=())
        tests = isolation.best_of(isolated or tried[0], *tried, *runs.values())
        findings = check_function(function, tests, file, self._runner.baseline)
        return FunctionRecord(function, tests, tuple(broken), isolated, findings)

    def _broken_dependencies(self, function: GradedFunction) -> list[GradedFunction]:
        return list(filter(self._is_broken, isolation.dependencies(self._runner, function)))

    def _undefined(self, function: GradedFunction) -> FunctionRecord:
        """A function may be absent for a syntax error, for a line that failed, or be misspelt."""
        program = self._runner.program
        home = program.outline.resolve(function.name.top)
        if node := program.outline.node(home):
            source = program.sources[home.file]
            if problem := source.broken.get(node.lineno):
                return _not_run(function, explain_syntax(source, problem))
        if fault := program.lost.get(function.file, {}).get(function.name.top.name):
            return _not_run(function, fault)
        broken = self._broken_dependencies(function)
        overrides = isolation.replacing(self._runner.reference, function, broken)
        tests = tuple(TestRecord(test, overrides, NOT_DEFINED) for test in function.tests)
        return FunctionRecord(function, tests, tuple(broken), tests, unloaded=NOT_DEFINED)


def _not_run(function: GradedFunction, fault: Fault) -> FunctionRecord:
    tests = tuple(TestRecord(test, Overrides(), fault) for test in function.tests)
    return FunctionRecord(function, tests, unloaded=fault)
