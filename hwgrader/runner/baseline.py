"""The reference's own run of the tests. Nobody is marked until it has passed, on this machine."""

from __future__ import annotations

import traceback
from pathlib import Path

import pytest

from hwgrader.assignment.checks import Check
from hwgrader.errors import GraderFault
from hwgrader.feedback import describe
from hwgrader.result import Reason
from hwgrader.runner.checks import constant_kinds
from hwgrader.runner.exceptions import StudentError
from hwgrader.runner.execution import Runner
from hwgrader.runner.loading import Loader
from hwgrader.runner.records import Baseline, TestRecord
from hwgrader.runner.suite import Test
from hwgrader.sandbox.protocol import Overrides, Parameter
from hwgrader.source.names import Name


def run_baseline(runner: Runner) -> Baseline:
    """`runner` has the reference as its program. Raise GraderFault if anything fails."""
    loader, changed, kinds = Loader(runner.program), {}, {}
    tests: dict[Test, TestRecord] = {}
    signatures: dict[Name, list[Parameter] | None] = {}
    for function in runner.suite.functions:
        file = loader.record(function.file)
        if fault := file.fault or next(iter(file.slips), None):
            raise GraderFault(f"the solution {file.path} does not run here: {describe(fault)}")
        records = [_run(runner, test) for test in function.tests]
        tests |= {record.test: record for record in records}
        signatures |= dict(file.signatures)
        changed[function.name] = frozenset(c.argument for r in records for c in r.changes)
        kinds[function.name] = constant_kinds(records)
    return Baseline(tests, signatures, changed, kinds)


def _run(runner: Runner, test: Test) -> TestRecord:
    record, error = runner.run_once(test, Overrides())
    if record.fault and record.fault.reason is Reason.CRASH:
        record, error = runner.run_once(test, Overrides())
    name = f"{test.item.nodeid} ({test.label})"
    if isinstance(error, (pytest.skip.Exception, pytest.xfail.Exception)):
        raise GraderFault(f"{name} was skipped: {error}")
    if error and record.fault:
        why = describe(record.fault)
        if isinstance(error, pytest.FixtureLookupError):
            why = f"there is no fixture {error.argname!r}"
        elif isinstance(error, Exception) and not isinstance(error, (StudentError, AssertionError)):
            why = f"{type(error).__name__}: {error}"
        place = _place(error, runner.program.assignment.folder)
        raise GraderFault(f"the solution fails {name}{place}: {why}")
    if not record.calls:
        raise GraderFault(f"{name} never calls `submitted`")
    if Check.LOOPS in test.checks and len(record.calls) < 2:
        raise GraderFault(f"{name} must call `submitted` on a small input, then on a large one")
    return record


def _place(error: BaseException, folder: Path) -> str:
    """The last line of the assignment's own on the way to an error."""
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if Path(frame.filename).is_relative_to(folder):
            return f", at {Path(frame.filename).name}, line {frame.lineno}"
    return ""
