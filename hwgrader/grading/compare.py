"""Comparing a student's result with the right one."""

from __future__ import annotations

import copy
import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hwgrader.grading.failure import Failure, contrast, fail, show
from hwgrader.grading.result import Fault
from hwgrader.grading.trial import Handle, Trial, solve
from hwgrader.sandbox.remote import Remote

Array = NDArray[Any]
NO_RETURN = "it returns None: a return statement is missing"
NOT_FINITE = "the result holds NaN or inf"
_SINGLE_PRECISION = 1e-5  # the least tolerance, where the test itself works in float32
_SOLUTION: Any = object()


@dataclass
class Comparison:
    """One array of a result, beside the right one."""

    got: Array
    want: Array
    tolerance: float
    passed: bool
    rows: int  # of the call's first array, which a factor may depend on
    part: str  # its name, such as "the result[0]"
    per_entry: bool = False


def as_numbers(value: Any) -> Array | None:
    if not isinstance(value, np.ndarray):
        if value is None or isinstance(value, (dict, str)):
            return None
        try:
            value = np.asarray(value)
        except (ValueError, TypeError):  # ragged, or not data at all
            return None
    return value if value.dtype.kind in "biufc" else None


def close(got: Array, want: Array, tolerance: float, per_entry: bool = False) -> bool:
    """Whether each error is within `tolerance` times the largest entry, or else its own."""
    if got.shape != want.shape:
        return False
    if want.dtype.kind not in "fc":
        want = want.astype(float)
    size = np.abs(want)
    largest = size.max(initial=0)
    if not math.isfinite(largest):
        finite = np.isfinite(want)
        same = np.array_equal(got[~finite], want[~finite], equal_nan=True)
        return same and close(got[finite], want[finite], tolerance, per_entry)
    if per_entry:
        return bool((np.abs(got - want) <= tolerance * size).all())
    return bool(np.abs(got - want).max(initial=0) <= tolerance * largest + 1e-14)


def leaves(value: Any) -> Iterator[Any]:
    """The arrays of a nested value, and whatever else it holds, in order."""
    if isinstance(value, tuple) or (array := as_numbers(value)) is None:
        if isinstance(value, (dict, list, tuple)):
            for part in value.values() if isinstance(value, dict) else value:
                yield from leaves(part)
        else:
            yield value
    else:
        yield array


def alike(got: Any, want: Any, tolerance: float) -> bool:
    """Whether two nested values hold the same numbers."""

    def same(a: Any, b: Any) -> bool:
        if as_numbers(a) is not None and as_numbers(b) is not None:
            return close(a, b, tolerance)
        return repr(a) == repr(b)

    first, second = list(leaves(got)), list(leaves(want))
    return len(first) == len(second) and all(map(same, first, second))


def numbers(got: Any, shape: int | tuple[int, ...] = ()) -> Array:
    """Read a result as a float array of this shape, or fail the test. A list or column will do."""
    shape = (shape,) if isinstance(shape, int) else shape
    array = _read(got, f"numbers of shape {shape}" if shape else "a number", "the result")
    if array.size != math.prod(shape):
        fail("the result has the wrong shape", f"{shape}", f"{array.shape}")
    return array.real.astype(float, copy=False).reshape(shape)


def _read(got: Any, want: Any, part: str) -> Array:
    array = as_numbers(got)
    if array is None:
        fail(
            NO_RETURN if got is None and part == "the result" else f"{part} is not numbers",
            want,
            got,
        )
    return array


def compare(
    got: Any,
    want: Any,
    sentence: str = "",
    *,
    tolerance: float = 1e-9,
    per_entry: bool = False,
    only: Any = ...,
    name: str = "the result",
) -> None:
    """Fail the test unless `got` is `want`: a number, an array, text, or tuples and dicts of them.

    An error may be `tolerance` times the array's largest entry or, `per_entry`, times its own.
    `only` is an index that picks the entries that count. The feedback calls the value `name`.
    """
    trial = Trial.current
    given = trial.calls[-1].given.values() if trial and trial.calls else ()
    arrays = [value for value in given if isinstance(value, np.ndarray) and value.ndim]
    for part, found, right in _pairs(got, want, name):
        if any(array.dtype == np.float32 for array in (right, *arrays)):
            tolerance = max(tolerance, _SINGLE_PRECISION)
        shapes = found.shape, right.shape
        if shapes[0] != shapes[1]:
            misshapen = Fault(f"{part} has the wrong shape", contrast(*map(str, shapes[::-1])))
            flat = found.ndim < 2 or found.squeeze().shape == right.squeeze().shape
            if trial and flat and found.size == right.size:  # the numbers may still be right
                trial.habits.setdefault("shape", trial.with_input(misshapen))
                found = found.reshape(right.shape)
        fits = found.shape == right.shape
        passed = fits and close(found[only], right[only], tolerance, per_entry)
        if trial:
            rows = len(arrays[0]) if arrays else 0
            trial.comparisons.append(
                Comparison(found, right, tolerance, passed, rows, part, per_entry)
            )
        if not passed and not (trial and trial.lenient):
            if not fits:
                raise Failure(misshapen)
            broken = np.isfinite(right).all() and not np.isfinite(found).all()
            fail(NOT_FINITE if broken else sentence or f"{part} is wrong", right, found)


def _pairs(got: Any, want: Any, part: str) -> Iterator[tuple[str, Array, Array]]:
    """Match up the arrays of two nested values, and compare all the rest."""
    if got is None and want is not None and part == "the result":
        fail(NO_RETURN, want, got)
    if hasattr(type(want), "toarray"):  # a sparse matrix
        got, want = (v.toarray() if hasattr(v, "toarray") else v for v in (got, want))
    elif isinstance(want, Iterator) and not isinstance(want, Remote):
        want = list(want)
        got = list(itertools.islice(got, len(want) + 1)) if isinstance(got, Iterable) else got
    if not isinstance(want, tuple) and (right := as_numbers(want)) is not None:
        yield part, _read(got, want, part), right
    elif isinstance(want, dict):
        if not isinstance(got, dict) or got.keys() != want.keys():
            keys = list(got) if isinstance(got, dict) else got
            fail(f"{part} should be a dict with these keys", list(want), keys)
        for key in want:
            yield from _pairs(got[key], want[key], f"{part}[{key!r}]")
    elif _has_parts(want):
        if not _has_parts(got) or len(got) != len(want):
            fail(f"{part} should have {len(want)} parts", want, got)
        for index, pair in enumerate(zip(got, want)):
            yield from _pairs(*pair, f"{part}[{index}]")
    elif isinstance(got, Remote) and hasattr(want, "__dict__") and not isinstance(want, Remote):
        for key in (key for key in vars(want) if not key.startswith("_")):
            yield from _pairs(getattr(got, key), getattr(want, key), f"{part}.{key}")
    elif isinstance(got, np.ndarray) or got != want:
        fail(f"{part} is wrong", *(show(v) if isinstance(v, str) else v for v in (want, got)))


def _has_parts(value: Any) -> bool:
    return isinstance(value, (tuple, list)) or (isinstance(value, np.ndarray) and value.ndim > 0)


def expect(
    submitted: Handle,
    /,
    *args: Any,
    want: Any = _SOLUTION,
    tolerance: float = 1e-9,
    per_entry: bool = False,
    only: Any = ...,
    **kwargs: Any,
) -> None:
    """Call the student's function, and `compare` its result with `want`, or the solution's."""
    trial = Trial.current
    if not trial or not isinstance(submitted, Handle):
        raise TypeError("expect() takes the fixture `submitted` first, inside a graded test")
    # The solution must find a generator, or whatever else may change, as the student did.
    spare = copy.deepcopy((args, kwargs)) if want is _SOLUTION else None
    got = submitted(*args, **kwargs)
    call = trial.calls[-1]
    call.expected = True
    if spare:
        want = solve(trial.bench, call.seed or 0, *spare)
    compare(got, want, tolerance=tolerance, per_entry=per_entry, only=only)
    for method, key in sorted(trial.bench.model.changes or trial.changes, key=str):
        if spare and not method and key in call.given:  # the solution works on this in place
            after = spare[0][key] if isinstance(key, int) else spare[1][key]
            name = f"{trial.parameter(call, key) or 'an argument'} after the call"
            compare(call.given[key], after, tolerance=tolerance, per_entry=per_entry, name=name)
