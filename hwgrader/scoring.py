"""From records, diagnoses and settings to a Result. Every rule of credit is here; nothing runs.

docs/marking.md states the same rules for instructors.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from hwgrader.assignment.checks import Check
from hwgrader.assignment.folder import Assignment
from hwgrader.diagnosis.causes import Cause, Diagnosis, Mismatch, Severity
from hwgrader.result import Fault, FileMark, FunctionMark, Outcome, Result, tidy
from hwgrader.runner.records import FileRecord, FunctionRecord, SubmissionRecord
from hwgrader.runner.suite import GradedFunction, Test

MAX_SLIPS = 20  # that are reported for one file
_SMALL_SHARE = 0.02  # of the tests' points, where the settings give no `slip_cost`


def score(
    assignment: Assignment,
    functions: Sequence[GradedFunction],
    submission: SubmissionRecord,
    diagnoses: Mapping[GradedFunction, Diagnosis],
) -> Result:
    share = assignment.near_miss_share
    small_cost = assignment.slip_cost
    if small_cost is None:
        small_cost = _SMALL_SHARE * sum(function.points for function in functions)
    mismatches = [d.mismatch for d in diagnoses.values() if d.mismatch]

    marks = []
    for function in functions:
        record, diagnosis = submission.functions[function], diagnoses[function]
        if submission.files[function.file].fault:  # which is told once, for the file
            marks.append(_zero(function, record.unloaded, told=False))
        elif diagnosis.unwritten:
            marks.append(_zero(function, diagnosis.unwritten))
        else:
            own = [mismatch for mismatch in mismatches if _at_fault(mismatch) is function]
            marks.append(_mark(record, diagnosis, own, share, small_cost))

    slip_cost = small_cost if assignment.charges_slips else 0
    return Result(marks, [_file_mark(file, marks, slip_cost) for file in submission.files.values()])


def _zero(function: GradedFunction, fault: Fault | None, told: bool = True) -> FunctionMark:
    outcomes = [Outcome(t.title, t.points, fault, name=t.case.place) for t in function.tests]
    faults = [replace(fault, cost=tidy(function.points))] if fault and told else []
    return FunctionMark(function.label, function.file, outcomes, faults)


def _mark(
    record: FunctionRecord,
    diagnosis: Diagnosis,
    mismatches: Sequence[Mismatch],
    share: float,
    small_cost: float,
) -> FunctionMark:
    function = record.function
    near_miss_cost = share * function.points
    limits = {
        Severity.HARMLESS: min(near_miss_cost, small_cost),
        Severity.NEAR_MISS: near_miss_cost,
        Severity.UNKNOWN: function.points,
    }
    failed = {r.test: r.fault for r in record.tests if r.fault and r.test not in diagnosis.excused}
    account = _Account(function)
    _charge_causes(account, diagnosis.causes, failed, limits)
    _charge_other_failures(account, failed)
    if diagnosis.is_unrelated:
        _charge_luck(account, function)
    if mismatches:
        _charge_mismatch(account, function, mismatches[0], share)
    advice = _charge_findings(account, function, diagnosis.findings, limits[Severity.HARMLESS])
    account.tell(*diagnosis.remarks)
    return FunctionMark(function.label, function.file, account.outcomes(), account.priced(), advice)


def _charge_causes(
    account: _Account,
    causes: Sequence[Cause],
    failed: Mapping[Test, Fault],
    limits: Mapping[Severity, float],
) -> None:
    """A cause costs the tests that it fails, up to the limit for its severity.

    Where two causes fail one test, the one that fails fewer tests pays first.
    """
    causes = [cause for cause in causes if not cause.tests.isdisjoint(failed)]
    for cause in causes:
        account.tell(cause.fault, *cause.also)
    for cause in sorted(causes, key=lambda cause: len(cause.tests)):
        account.charge(cause.fault, _failed_by(cause, failed), limits[cause.severity])


def _charge_other_failures(account: _Account, failed: Mapping[Test, Fault]) -> None:
    """A test that fails for no known cause loses its points."""
    for test in sorted(failed, key=lambda test: bool(test.checks)):
        if test not in account.faults:
            account.charge(failed[test], [test])


def _charge_luck(account: _Account, function: GradedFunction) -> None:
    """What a function passes while it computes something else altogether, it passes by luck."""
    if account.told:
        account.charge(account.told[0], function.tests)


def _charge_mismatch(
    account: _Account, function: GradedFunction, mismatch: Mismatch, share: float
) -> None:
    """A fault that shows only in a caller's tests costs the best test that is left.

    It costs no more than those tests, or a near miss in the callee, would.
    """
    passed = [test for test in function.tests if test not in account.faults]
    passed.sort(key=lambda test: (test in mismatch.tests, test.points), reverse=True)
    most = min(_points(mismatch.tests), share * mismatch.callee.points)
    account.charge(mismatch.fault, passed[:1], most)


def _charge_findings(
    account: _Account, function: GradedFunction, findings: Mapping[Check, Fault], small_cost: float
) -> list[Fault]:
    """A free check costs the test that names it, or little if only the settings name it.

    What a check finds that nothing names is returned, as advice.
    """
    advice = []
    for check, fault in findings.items():
        if check not in function.charged_checks:
            advice.append(fault)
            continue
        payer = min(
            function.tests,
            key=lambda t: (check not in t.checks, t in account.faults, not t.points, t.points),
        )
        if payer not in account.faults:
            most = payer.points if check in payer.checks else small_cost
            account.charge(fault, [payer], most, by_test=check in payer.checks)
        elif check is not Check.SHAPE:  # or that test has said it already
            account.tell(fault)
    return advice


def _failed_by(cause: Cause, failed: Mapping[Test, Fault]) -> list[Test]:
    """The most valuable first, and last those that pay for a free check."""
    tests = (test for test in failed if test in cause.tests)
    return sorted(tests, key=lambda test: (bool(test.checks), -test.points))


class _Account:
    """What each fault of one function costs, and which tests lose those points."""

    def __init__(self, function: GradedFunction) -> None:
        self._left = {test: test.points for test in function.tests}
        self._told: dict[str, Fault] = {}  # by sentence: the same is said once, with all its cost
        self._titles: dict[str, str] = {}
        self.faults: dict[Test, Fault] = {}

    @property
    def told(self) -> list[Fault]:
        return list(self._told.values())

    def tell(self, *faults: Fault) -> None:
        for fault in faults:
            self._told.setdefault(fault.sentence, fault)

    def charge(
        self, fault: Fault, tests: Iterable[Test], most: float = math.inf, by_test: bool = True
    ) -> None:
        """Take up to `most` from what these tests have left. `by_test` if they found the fault."""
        self.tell(fault)
        for test in tests:
            taken = min(most, self._left[test])
            most, self._left[test] = most - taken, self._left[test] - taken
            told = self._told[fault.sentence]
            self._told[fault.sentence] = replace(told, cost=tidy(told.cost + taken))
            self.faults.setdefault(test, fault)
            if by_test:
                self._titles.setdefault(fault.sentence, test.title)

    def outcomes(self) -> list[Outcome]:
        return [
            Outcome(test.title, test.points, self.faults[test], tidy(left), test.case.place)
            if test in self.faults
            else Outcome(test.title, test.points, name=test.case.place)
            for test, left in self._left.items()
        ]

    def priced(self) -> list[Fault]:
        """Each fault, with its cost and the title of a test that it fails."""
        return [replace(f, test=self._titles.get(f.sentence, "")) for f in self._told.values()]


def _file_mark(file: FileRecord, marks: Sequence[FunctionMark], slip_cost: float) -> FileMark:
    """A file's slips cost once, and never more than its own functions have earned."""
    earned = sum(mark.score for mark in marks if mark.file == file.path)
    cost = tidy(min(slip_cost, earned)) if file.slips else 0
    return FileMark(file.path, file.fault, list(file.slips[:MAX_SLIPS]), cost)


def _at_fault(mismatch: Mismatch) -> GradedFunction:
    return mismatch.callee if mismatch.callee_is_at_fault else mismatch.caller


def _points(tests: Iterable[Test]) -> float:
    return sum(test.points for test in tests)
