"""Run one test, or one of its calls again, on one submission."""

from __future__ import annotations

import contextlib
import copy
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from hwgrader.assignment.checks import Check
from hwgrader.errors import GraderFault
from hwgrader.result import Fault, Reason
from hwgrader.runner.checks import check_test
from hwgrader.runner.connection import Connection
from hwgrader.runner.exceptions import fault_of
from hwgrader.runner.fixtures import Fixtures
from hwgrader.runner.program import Program
from hwgrader.runner.records import Baseline, CallRecord, TestRecord
from hwgrader.runner.reference import Reference
from hwgrader.runner.suite import GradedFunction, Suite, Test
from hwgrader.sandbox import randomness
from hwgrader.sandbox.protocol import Overrides
from hwgrader.source.names import Name
from hwgrader.testing.arrays import alike
from hwgrader.testing.failure import Failure
from hwgrader.testing.show import contrast, show


class Runner:
    """`baseline` is None only for the run that makes it. Use it within `reference.entered()`."""

    def __init__(
        self, suite: Suite, reference: Reference, program: Program, baseline: Baseline | None
    ) -> None:
        self.suite, self.reference, self.program = suite, reference, program
        self._baseline = baseline
        self._over_limit: dict[tuple[Name, Overrides], Fault] = {}

    @property
    def baseline(self) -> Baseline:
        assert self._baseline
        return self._baseline

    def run_all(self, function: GradedFunction, overrides: Overrides) -> tuple[TestRecord, ...]:
        return tuple(self.run(test, overrides) for test in function.tests)

    def run(self, test: Test, overrides: Overrides) -> TestRecord:
        """A crash counts only if it repeats. A function that passes a limit is not run again."""
        if fault := self._over_limit.get((test.function, overrides)):
            return TestRecord(test, overrides, fault)
        record, _ = self.run_once(test, overrides)
        if record.fault and record.fault.reason is Reason.CRASH:
            record, _ = self.run_once(test, overrides)
        if record.fault and record.fault.reason.is_limit:
            self._over_limit[test.function, overrides] = record.fault
        return record

    def run_once(self, test: Test, overrides: Overrides) -> tuple[TestRecord, BaseException | None]:
        """Return the record, and the exception that ended the test."""
        in_place = self._baseline.changed[test.function] if self._baseline else frozenset()
        fault, ending = None, None
        with contextlib.closing(self._connect(test, overrides)) as connection:
            fixtures = Fixtures(test, connection, self.reference, in_place)
            route = fixtures.call_imported if test.case.imports_the_students_code else None
            try:
                with self.reference.proxies.routed(route):
                    self.suite.run(test.case, fixtures.by_name)
            except (GraderFault, KeyboardInterrupt):
                raise
            except BaseException as error:
                ending = error
        if ending:
            fault = self._fault(test, ending, connection)
        record = TestRecord(
            test,
            overrides,
            fault,
            ending.comparison if isinstance(ending, Failure) else None,
            tuple(connection.calls),
            tuple(connection.outputs),
            tuple(connection.changes),
            tuple(connection.callbacks.log),
        )
        if self._baseline:
            record = replace(record, findings=check_test(record, self._baseline))
        return record, ending

    def _connect(self, test: Test, overrides: Overrides) -> Connection:
        function = self.suite.function_of(test)

        def reflects(argument: tuple[str, int | str]) -> bool:
            """Where the check of inputs has a price, that is all that a changed input costs."""
            if not self._baseline or Check.INPUTS not in function.charged_checks:
                return True
            return argument in self._baseline.changed[function.name]

        others = None
        if Check.LOOPS in test.checks:  # the file's other functions have their own tests of that
            beside = (other for other in self.suite.functions if other.file == function.file)
            others = [f.name for f in beside if f is not function and not f.has_methods]
        return Connection(self.program, self.reference, function.file, overrides, reflects, others)

    def _fault(self, test: Test, error: BaseException, connection: Connection) -> Fault:
        calls = connection.calls
        if not calls:
            return fault_of(error, test.title, "", {})
        index = len(calls) - 1
        own = [i for i, call in enumerate(calls) if call.is_of(test.function)]
        if own and not calls[index].raised:  # the test may have gone on to call other functions
            index = own[-1]
        call, expected = calls[index], self._baseline.tests[test].calls if self._baseline else ()
        model = expected[index] if index < len(expected) else None
        wanted, results = model.raised if model else "", self._results(test, call, model)
        return with_input(fault_of(error, test.title, wanted, results), call, connection)

    def _results(self, test: Test, call: CallRecord, model: CallRecord | None) -> dict[str, str]:
        """The student's result, and the reference's too if it differs on the same input."""
        if call.raised or call.value is None:
            return {}
        if model and model.encoded == call.encoded and not model.raised:
            is_same = alike(call.value, model.value, 1e-9)
            if not is_same and not self.reference.is_random(test.function):
                return contrast(model.value, call.value)
        return {"got": show(call.value)}

    @contextlib.contextmanager
    def connect(
        self, file: str, overrides: Overrides, reflects: bool = False
    ) -> Iterator[Connection]:
        """A connection outside any test. A call changes its arguments here only if `reflects`."""
        connection = Connection(self.program, self.reference, file, overrides, lambda _: reflects)
        with contextlib.closing(connection):
            yield connection

    def solve(self, call: CallRecord) -> Any:
        """What the reference returns for a repeatable call. It raises what the reference raises."""
        assert call.target
        args, kwargs = copy.deepcopy(call.arguments)
        randomness.restore(call.randomness, self.reference.generators)
        return self.reference.get(call.target)(*args, **kwargs)


def with_input(fault: Fault, call: CallRecord, connection: Connection) -> Fault:
    """Add a call's arguments to the evidence."""
    shown = [(connection.parameter(call, key), show(value)) for key, value in call.given.items()]
    text = ", ".join(f"{name}={value}" if name else value for name, value in shown)
    if call.method:
        text = f"{call.method}({text})"
    return replace(fault, evidence={"input": text} | fault.evidence) if text else fault
