"""The free checks. Each compares the record of a student's run with that of the reference.

To add one, name it in assignment/checks.py, say in form.py what breaks it, and look for that
here and in ready/calls.py. Scoring needs no change.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from hwgrader.assignment.checks import Check
from hwgrader.result import Fault
from hwgrader.runner import form
from hwgrader.runner.records import Baseline, FileRecord, TestRecord
from hwgrader.runner.suite import GradedFunction


def check_test(record: TestRecord, baseline: Baseline) -> dict[Check, Fault]:
    """What one run of a test shows."""
    found = {Check.INPUTS: _changed_input(record, baseline)}
    if not record.fault:
        found |= {Check.SHAPE: _other_shape(record, baseline), Check.LOOPS: _loop(record)}
    return {check: fault for check, fault in found.items() if fault}


def check_function(
    function: GradedFunction, tests: Iterable[TestRecord], file: FileRecord, baseline: Baseline
) -> dict[Check, Fault]:
    """The first finding of each check in a function's tests, and any in its signature."""
    found: dict[Check, Fault] = {}
    for record in tests:
        for check, fault in record.findings.items():
            found.setdefault(check, fault)
    for name in function.callables:
        want, got = baseline.signatures[name] or [], file.signatures.get(name)
        if got is not None and (changed := form.other_signature(name, want, got)):
            found[Check.SIGNATURE] = changed
    return found


def _changed_input(record: TestRecord, baseline: Baseline) -> Fault | None:
    for change in record.changes:
        if change.argument not in baseline.changed[record.test.function]:
            return form.changed_input(change.name, change.before, change.after)
    return None


def _loop(record: TestRecord) -> Fault | None:
    if Check.LOOPS not in record.test.checks or not record.calls:
        return None
    return form.loop(record.calls[0].lines, record.calls[-1].lines)


def constant_kinds(records: Iterable[TestRecord]) -> dict[str, str]:
    """The parts of a function's outputs that are Booleans in every call, or integers."""
    outputs = (output for record in records for output in record.outputs)
    return form.constant_kinds(a for each in outputs for a in form.arrays_in(each.value, each.name))


def _other_shape(record: TestRecord, baseline: Baseline) -> Fault | None:
    kinds = baseline.kinds[record.test.function]
    for theirs, ours in zip(record.outputs, baseline.tests[record.test].outputs):
        if (theirs.name, theirs.call.encoded) != (ours.name, ours.call.encoded):
            break  # the two runs have gone different ways
        if _is_same_form(theirs.value, ours.value):
            continue
        shapes = {part: array.shape for part, array in form.arrays_in(ours.value, ours.name)}
        if fault := form.other_shape(form.arrays_in(theirs.value, theirs.name), shapes, kinds):
            return fault
    return None


def _is_same_form(got: Any, want: Any) -> bool:
    """A quick look, which settles most results."""
    if type(got) is tuple and type(want) is tuple:
        return all(map(_is_same_form, got, want))
    if type(got) is np.ndarray and type(want) is np.ndarray:
        return (got.shape, got.dtype) == (want.shape, want.dtype)
    return isinstance(got, float) and isinstance(want, float)
