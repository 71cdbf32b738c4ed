"""The free checks. Each compares the record of a student's run with that of the reference.

To add one, name it in assignment/checks.py and look for it here. Scoring needs no change.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from hwgrader.assignment.checks import Check
from hwgrader.result import Fault, Reason
from hwgrader.runner import messages
from hwgrader.runner.records import Baseline, FileRecord, Output, TestRecord
from hwgrader.runner.suite import GradedFunction
from hwgrader.sandbox.protocol import Parameter
from hwgrader.testing.arrays import Array, named_leaves, reshaped_like
from hwgrader.testing.show import contrast, show

_LINES_OF_A_LOOP = 100
_KINDS = {"b": "Booleans", "i": "integers", "u": "integers", "f": "floats", "c": "complex numbers"}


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
        if got is not None and not _is_same_signature(want, got, name.is_method):
            sentence = "its parameters or their defaults differ from the handout's"
            evidence = contrast(_written(name.name, want), _written(name.name, got))
            found[Check.SIGNATURE] = Fault(sentence, evidence, Reason.FORM)
    return found


def _changed_input(record: TestRecord, baseline: Baseline) -> Fault | None:
    for change in record.changes:
        if change.argument not in baseline.changed[record.test.function]:
            sentence = " ".join(f"it changes its input {change.name} in place".split())
            return Fault(sentence, {"before": change.before, "after": change.after}, Reason.FORM)
    return None


def _loop(record: TestRecord) -> Fault | None:
    if Check.LOOPS not in record.test.checks or not record.calls:
        return None
    few, many = record.calls[0].lines, record.calls[-1].lines
    if many - few < _LINES_OF_A_LOOP:
        return None
    steps = f"{show(few)} for a small input, and {show(many)} for a large one"
    return Fault(messages.LOOPS, {"steps": steps}, Reason.FORM)


def _arrays(output: Output) -> Iterator[tuple[str, Array]]:
    for part, leaf in named_leaves(output.value, output.name):
        if type(leaf) is np.ndarray and leaf.dtype.kind in _KINDS:
            yield part, leaf


def constant_kinds(records: Iterable[TestRecord]) -> dict[str, str]:
    """The parts of a function's outputs that are Booleans in every call, or integers."""
    kinds = defaultdict(set)
    for record in records:
        for output in record.outputs:
            for part, array in _arrays(output):
                kinds[part].add(_KINDS[array.dtype.kind])
    return {part: min(seen) for part, seen in kinds.items() if seen in ({"Booleans"}, {"integers"})}


def _other_shape(record: TestRecord, baseline: Baseline) -> Fault | None:
    """A result as a column or flattened, a mask of numbers, or indices that are floats."""
    kinds = baseline.kinds[record.test.function]
    for theirs, ours in zip(record.outputs, baseline.tests[record.test].outputs):
        if (theirs.name, theirs.call.encoded) != (ours.name, ours.call.encoded):
            break  # the two runs have gone different ways
        if _is_same_form(theirs.value, ours.value):
            continue
        right = dict(_arrays(ours))
        for part, got in _arrays(theirs):
            if part not in right or reshaped_like(got, right[part]).shape != right[part].shape:
                continue
            if got.shape != right[part].shape:
                shapes = contrast(str(right[part].shape), str(got.shape))
                return Fault(f"{part} has the wrong shape", shapes, Reason.FORM)
            want, kind = kinds.get(part), _KINDS[got.dtype.kind]
            if want and got.size and kind not in (want, "Booleans"):
                return Fault(f"{part} should hold {want}", contrast(want, kind), Reason.FORM)
    return None


def _is_same_form(got: Any, want: Any) -> bool:
    """A quick look, which settles most results."""
    if type(got) is tuple and type(want) is tuple:
        return all(map(_is_same_form, got, want))
    if type(got) is np.ndarray and type(want) is np.ndarray:
        return (got.shape, got.dtype) == (want.shape, want.dtype)
    return isinstance(got, float) and isinstance(want, float)


def _is_same_signature(want: list[Parameter], got: list[Parameter], is_method: bool) -> bool:
    """Further optional parameters are welcome, and `self` may have any name."""
    start = 1 if is_method else 0
    ours, theirs = want[start:], got[start : len(want)]
    same = theirs == ours or repr(theirs) == repr(ours)  # a default of NaN equals nothing
    return same and all(parameter.has_default for parameter in got[len(want) :])


def _written(name: str, parameters: list[Parameter]) -> str:
    parts = []
    for parameter in parameters[:12]:
        text = parameter.name[:40]
        if parameter.has_default:
            default = parameter.default
            text += f"={default[:40] if isinstance(default, str) else show(default)}"
        parts.append(text)
    return f"{name}({', '.join(parts)})"
