"""From records, diagnoses and settings to a Result. Every rule of credit is here; nothing runs.

docs/marking.md states the same rules for instructors.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from hwgrader.assignment.checks import Check
from hwgrader.assignment.folder import Assignment
from hwgrader.diagnosis.causes import Diagnosis, Mismatch, Severity
from hwgrader.result import Fault, FileMark, FunctionMark, Outcome, Result, tidy
from hwgrader.runner.records import FileRecord, FunctionRecord, SubmissionRecord
from hwgrader.runner.suite import GradedFunction, Test

MAX_SLIPS = 20  # that are reported for one file


def score(
    assignment: Assignment,
    functions: Sequence[GradedFunction],
    submission: SubmissionRecord,
    diagnoses: Mapping[GradedFunction, Diagnosis],
) -> Result:
    share = assignment.near_miss_share
    small_cost = assignment.slip_cost
    if small_cost is None:
        small_cost = sum(function.points for function in functions) / 50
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
    outcomes = [Outcome(test.title, test.points, fault) for test in function.tests]
    return FunctionMark(function.label, function.file, outcomes, [fault] if fault and told else [])


def _mark(
    record: FunctionRecord,
    diagnosis: Diagnosis,
    mismatches: Sequence[Mismatch],
    share: float,
    small_cost: float,
) -> FunctionMark:
    function, cause = record.function, diagnosis.cause
    near_miss_cost = share * function.points
    harmless_cost = min(near_miss_cost, small_cost)

    # A test that fails loses its points, unless another function is to blame.
    failed = {r.test: r.fault for r in record.tests if r.fault and r.test not in diagnosis.excused}
    explained = {test for test in failed if cause and test in cause.tests}
    unexplained = sorted((t for t in failed if t not in explained), key=lambda t: bool(t.checks))
    told = [failed[test] for test in unexplained]
    if cause:
        told.insert(0, cause.fault)

    # What a function passes while it ignores its input, it passes by luck.
    if diagnosis.ignores_input:
        lucky = [test for test in function.tests if test not in failed]
        failed |= dict.fromkeys(lucky, replace(told[0], evidence={}))
        explained.update(lucky if cause else ())
    loss = _points(failed)

    # One recognised mistake costs at most a share of the points, and a harmless one little.
    if cause:
        failed |= dict.fromkeys(explained, cause.fault)
        if cause.severity is not Severity.UNKNOWN:
            most = harmless_cost if cause.severity is Severity.HARMLESS else near_miss_cost
            loss -= max(0, _points(explained) - most)

    # A fault that shows only in a caller's tests costs the best test that is left, and no more
    # than those tests or a near miss in the callee would.
    for mismatch in mismatches[:1]:
        told.append(mismatch.fault)
        if passed := [test for test in function.tests if test not in failed]:
            payer = max(passed, key=lambda test: (test in mismatch.tests, test.points))
            failed[payer] = mismatch.fault
            loss += min(payer.points, _points(mismatch.tests), share * mismatch.callee.points)

    # A free check costs the test that names it. One that only the settings name costs little,
    # and one that nothing names is advice.
    advice = []
    for check, fault in diagnosis.findings.items():
        if check not in function.charged_checks:
            advice.append(fault)
            continue
        payer = min(
            function.tests,
            key=lambda t: (check not in t.checks, t in failed, not t.points, t.points),
        )
        if payer not in failed or check is not Check.SHAPE:  # or that test has said it already
            told.append(fault)
        if payer not in failed:
            failed[payer] = fault
            loss += payer.points if check in payer.checks else min(payer.points, harmless_cost)

    once: dict[str, Fault] = {}
    for fault in (*told, *diagnosis.remarks):
        once.setdefault(fault.sentence, fault)
    outcomes = [Outcome(test.title, test.points, failed.get(test)) for test in function.tests]
    credit = tidy(_points(failed) - loss)
    return FunctionMark(function.label, function.file, outcomes, [*once.values()], credit, advice)


def _file_mark(file: FileRecord, marks: Sequence[FunctionMark], slip_cost: float) -> FileMark:
    """A file's slips cost once, and never more than its own functions have earned."""
    earned = sum(mark.score for mark in marks if mark.file == file.path)
    cost = tidy(min(slip_cost, earned)) if file.slips else 0
    return FileMark(file.path, file.fault, list(file.slips[:MAX_SLIPS]), cost)


def _at_fault(mismatch: Mismatch) -> GradedFunction:
    return mismatch.callee if mismatch.callee_is_at_fault else mismatch.caller


def _points(tests: Iterable[Test]) -> float:
    return sum(test.points for test in tests)
