"""The reference's own run of the tests. Nobody is marked until it has passed, on this machine."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from hwgrader.assignment.checks import Check
from hwgrader.errors import GraderFault
from hwgrader.feedback import describe
from hwgrader.result import Reason
from hwgrader.runner.checks import constant_kinds
from hwgrader.runner.execution import Runner
from hwgrader.runner.loading import Loader
from hwgrader.runner.records import Baseline, TestRecord
from hwgrader.runner.refusals import LEAVE_OUT, failure_of_solution
from hwgrader.runner.suite import Test
from hwgrader.sandbox.protocol import Overrides, Parameter
from hwgrader.sandbox.tracing import LineCounter
from hwgrader.source.names import Name

_CANNOT_CROSS = (
    "It passes under plain pytest, so it needs something that does not reach the sandbox, such as "
    f"a file outside `data`: docs/tests.md has the list. Change that, or {LEAVE_OUT}."
)


def run_baseline(runner: Runner) -> Baseline:
    """`runner` has the reference as its program. Raise GraderFault with all that fails."""
    functions, loader = runner.suite.functions, Loader(runner.program, runner.suite.given)
    problems = list(runner.suite.problems)
    tests: dict[Test, TestRecord] = {}
    signatures: dict[Name, list[Parameter] | None] = {}
    files = [loader.record(path) for path in runner.program.assignment.files]
    for file in files:
        signatures |= dict(file.signatures)
        for fault in filter(None, (file.fault, *file.slips)):
            problems.append(
                f"the solution {file.path} does not run here: {describe(fault, file.path)}\n"
                "Name any package under `packages`, and any file that it opens under `data`."
            )
    runs = [file.path for file in files if not (file.fault or file.slips)]
    for test in (
        test for function in functions if function.file in runs for test in function.tests
    ):
        tests[test], found = _run(runner, test)
        problems += found
    if problems:
        raise GraderFault(*problems)
    changed, kinds = {}, {}
    for function in functions:
        records = [tests[test] for test in function.tests]
        changed[function.name] = frozenset(c.argument for r in records for c in r.changes)
        kinds[function.name] = constant_kinds(records)
    return Baseline(tests, signatures, changed, kinds)


def _run(runner: Runner, test: Test) -> tuple[TestRecord, list[str]]:
    # Where a test imports the student's code, no line of the reference's should run beside it.
    is_watched = test.case.imports_the_students_code and "solution" not in test.case.fixtures
    with (
        LineCounter(runner.program.assignment.files)
        if is_watched
        else contextlib.nullcontext() as own
    ):
        record, error = runner.run_once(test, Overrides())
        if record.fault and record.fault.reason is Reason.CRASH:
            record, error = runner.run_once(test, Overrides())
    return record, list(_problems(runner, record, error, ran_reference=bool(own and own.count)))


def _problems(
    runner: Runner, record: TestRecord, error: BaseException | None, ran_reference: bool
) -> Iterator[str]:
    case, folder = record.test.case, runner.program.assignment.folder
    if error:
        failure = failure_of_solution(case, error, folder, record.fault)
        yield f"{failure}\n{_CANNOT_CROSS}" if case.imports_the_students_code else failure
    elif ran_reference:
        yield (
            f"{case.place} runs the solution's code where it means the student's, as a "
            f"subclass does: use the class itself, or {LEAVE_OUT}"
        )
    elif not record.calls:
        yield f"{case.place} never calls `submitted`, so it tests nobody"
    elif Check.LOOPS in case.checks and len(record.calls) < 2:
        yield f"{case.place} must call the function on a small input, then on a large one"
