"""Gather the values that a failing test would have seen had it gone on, beside the right ones."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hwgrader.runner.exceptions import StudentError
from hwgrader.runner.execution import Runner
from hwgrader.runner.records import CallRecord, Output, TestRecord
from hwgrader.testing.arrays import (
    Array,
    Comparison,
    as_numbers,
    close,
    named_leaves,
    reshaped_like,
)
from hwgrader.testing.failure import Failure
from hwgrader.testing.pairing import RESULT


@dataclass(frozen=True)
class Replay:
    """`comparisons` has the array that failed the test, as each of the test's calls gives it."""

    record: TestRecord
    comparisons: tuple[Comparison, ...] = ()
    part: str | None = None  # that array's name in the reference's outputs, if it is one of them
    is_complete: bool = True  # or else a call raised, or another part has the wrong size


def replay(runner: Runner, record: TestRecord) -> Replay:
    """A test that failed in any way but by `compare` has no comparisons."""
    failed = record.comparison
    if failed is None:
        return Replay(record)
    rows = _rows(record.calls[-1]) if record.calls else 0
    part = _part_of(failed, record, runner.baseline.tests[record.test])
    if part is None:  # the test worked the right value out by itself
        return Replay(record, (replace(failed, rows=rows),))
    return replay_part(runner, record, part, failed)


def replay_part(runner: Runner, record: TestRecord, part: str, like: Comparison) -> Replay:
    """Compare one part of each output with the reference's, under the tolerance of `like`."""
    expected = runner.baseline.tests[record.test]
    if all(call.repeatable for call in expected.calls):
        right = [Output(RESULT, call.value, call) for call in expected.calls if not call.raised]
        outputs = list(_repeat(runner, record, right))
    else:
        right, outputs = list(expected.outputs), list(record.outputs)
    comparisons = []
    is_complete = len(outputs) == len(right) or not all(c.repeatable for c in expected.calls)
    for theirs, ours in zip(outputs, right):
        is_complete &= _sizes(theirs, part) == _sizes(ours, part)
        got, want = _find(theirs, part), _find(ours, part)
        if got is not None and want is not None:
            got = reshaped_like(got, want)
            comparisons.append(replace(like, got=got, want=want, rows=_rows(ours.call)))
    return Replay(record, tuple(comparisons), part, is_complete)


def _repeat(runner: Runner, record: TestRecord, right: list[Output]) -> Iterator[Output]:
    """The student's result of each of the reference's calls, until one raises."""
    known = {
        (call.encoded, call.randomness.numpy): call for call in record.calls if not call.raised
    }
    with runner.connect(record.test.function.file, record.overrides) as connection:
        for _, _, call in right:
            if made := known.get((call.encoded, call.randomness.numpy)):
                yield Output(RESULT, made.value, call)
                continue
            try:
                yield Output(RESULT, connection.repeat(call), call)
            except (Failure, StudentError):
                return


def _part_of(failed: Comparison, record: TestRecord, expected: TestRecord) -> str | None:
    """The name of the output that was compared, if the reference gave what the test wanted."""
    for theirs, ours in reversed(list(zip(record.outputs, expected.outputs))):
        for part, _ in named_leaves(ours.value, ours.name):
            got, want = _find(theirs, part), _find(ours, part)
            if got is None or want is None or got.size != failed.got.size:
                continue
            is_compared = np.array_equal(got.ravel(), failed.got.ravel(), equal_nan=True)
            if is_compared and close(
                reshaped_like(want, failed.want), failed.want, failed.tolerance
            ):
                return part
    return None


def _find(output: Output, part: str) -> Array | None:
    leaves: dict[str, Any] = dict(named_leaves(output.value, output.name))
    leaf = leaves.get(part)
    return as_numbers(leaf) if type(leaf) is np.ndarray else None


def _sizes(output: Output, apart_from: str) -> dict[str, int]:
    leaves = named_leaves(output.value, output.name)
    return {
        part: leaf.size for part, leaf in leaves if type(leaf) is np.ndarray and part != apart_from
    }


def _rows(call: CallRecord) -> int:
    arrays = (v for v in call.given.values() if isinstance(v, np.ndarray) and v.ndim)
    return len(next(arrays, ()))
