"""Walk a student's value beside the right one. What is not understood never passes."""

from __future__ import annotations

import collections
import dataclasses
import datetime
import decimal
import enum
import fractions
import inspect
import itertools
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from hwgrader.sandbox.pandas_types import is_na, is_pandas
from hwgrader.sandbox.remote import Remote
from hwgrader.testing.arrays import Array, as_floats, as_numbers
from hwgrader.testing.failure import fail
from hwgrader.testing.show import show

RESULT = "the result"
NO_RETURN = "it returns None: a return statement is missing"
Pairs = Iterator[tuple[str, Array, Array]]  # the name of a part, the student's, the right one
# Values that `==` compares in full.
_EXACT = (
    *(type(None), int, str, bytes, bytearray, set, frozenset, range, slice, np.generic),
    *(fractions.Fraction, decimal.Decimal, datetime.date, datetime.time, datetime.timedelta),
)


def read_numbers(got: Any, want: Any, part: str) -> Array:
    """The student's value as numbers, or else the test fails."""
    if isinstance(got, np.ma.MaskedArray) and np.ma.is_masked(got):
        fail(f"{part} has masked entries", want, got)
    array = as_floats(got)
    if array is None:
        fail(NO_RETURN if got is None and part == RESULT else f"{part} is not numbers", want, got)
    return array


def pairs(got: Any, want: Any, part: str) -> Pairs:
    """Yield the arrays of numbers, for the caller to compare. Fail on any other difference.

    Raise TypeError if `want` is of a type whose values cannot be compared.
    """
    if got is None and want is not None and part == RESULT:
        fail(NO_RETURN, want, got)
    if isinstance(want, Remote):  # the test compares two of the student's objects
        if got is not want:
            raise _cannot_compare(want, part)
    elif is_pandas(want, "DataFrame", "Series"):
        yield from _labelled(got, want, part)
    elif hasattr(type(want), "toarray"):  # a sparse matrix
        yield from pairs(got.toarray() if hasattr(got, "toarray") else got, want.toarray(), part)
    elif isinstance(want, np.ma.MaskedArray):
        yield from pairs(np.ma.getmaskarray(got), np.ma.getmaskarray(want), f"the mask of {part}")
        yield from pairs(np.ma.filled(got, 0), np.ma.filled(want, 0), part)
    elif isinstance(want, Iterator):
        items = list(want)
        got = list(itertools.islice(got, len(items) + 1)) if isinstance(got, Iterable) else got
        yield from pairs(got, items, part)
    elif not isinstance(want, tuple) and (right := as_numbers(want)) is not None:
        yield part, read_numbers(got, want, part), right
    elif isinstance(want, (np.ndarray, np.void)) and want.dtype.names:
        yield from _fields(got, want, part)
    elif isinstance(want, dict):
        yield from _items(got, want, part)
    elif _is_sequence(want):
        if not _is_sequence(got) or len(got) != len(want):
            fail(f"{part} should have {len(want)} parts", want, got)
        for index, (ours, theirs) in enumerate(zip(want, got)):
            yield from pairs(theirs, ours, f"{part}[{index}]")
    elif isinstance(want, np.ndarray):
        yield from pairs(got[()] if isinstance(got, np.ndarray) else got, want[()], part)
    elif isinstance(want, _EXACT) or is_pandas(want, "Interval", "Period") or _is_missing(want):
        _require_equal(got, want, part)
    else:
        yield from _attributes(got, want, part)


def _cannot_compare(want: Any, part: str) -> TypeError:
    return TypeError(
        f"{part} is a {type(want).__name__}, which cannot be compared: compare the values that it "
        "holds or returns"
    )


def _is_missing(value: Any) -> bool:
    """Whether this is NaN, NaT or pandas' NA, none of which equals itself."""
    if isinstance(value, (float, np.floating, np.datetime64, np.timedelta64)):
        return bool(np.isnan(value))
    return is_na(value)


def _is_sequence(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return value.ndim > 0
    is_column = is_pandas(value, "Index", "Series", "Categorical")
    return is_column or isinstance(value, (tuple, list, collections.deque))


def _require_equal(got: Any, want: Any, part: str) -> None:
    if _is_missing(want) or _is_missing(got):
        equal = _is_missing(want) and _is_missing(got)
    else:  # an object of the student's could claim to equal anything
        is_value = isinstance(got, (*_EXACT, float)) or type(got) is type(want)
        equal = is_value and not isinstance(got, Remote) and bool(got == want)
    if not equal:
        fail(f"{part} is wrong", show(want), show(got))


def _items(got: Any, want: dict[Any, Any], part: str) -> Pairs:
    if not isinstance(got, dict) or got.keys() != want.keys():
        keys = list(got) if isinstance(got, dict) else got
        fail(f"{part} should be a dict with these keys", list(want), keys)
    for key in want:
        yield from pairs(got[key], want[key], f"{part}[{key!r}]")


def _fields(got: Any, want: Any, part: str) -> Pairs:
    names = got.dtype.names if isinstance(got, (np.ndarray, np.void)) else None
    if names != want.dtype.names:
        fail(f"{part} should be a structured array with these fields", want.dtype.names, names)
    for name in want.dtype.names:
        yield from pairs(got[name], want[name], f"{part}[{name!r}]")


def _labelled(got: Any, want: Any, part: str) -> Pairs:
    """A DataFrame or a Series: its labels, in order, and then its values."""
    kind = "DataFrame" if want.ndim == 2 else "Series"
    if not is_pandas(got, kind):
        fail(f"{part} should be a {kind}", f"a {kind}", got)
    if kind == "DataFrame":
        yield from _labels(got.columns, want.columns, f"the columns of {part}")
    yield from _labels(got.index, want.index, f"the index of {part}")
    if kind == "Series":
        yield from pairs(_entries(got), _entries(want), part)
    else:
        for index, name in enumerate(want.columns):
            ours, theirs = _entries(want.iloc[:, index]), _entries(got.iloc[:, index])
            yield from pairs(theirs, ours, f"{part}[{name!r}]")


def _labels(got: Any, want: Any, part: str) -> Pairs:
    if len(got) != len(want):
        fail(f"{part} should have {len(want)} labels", list(want[:7]), list(got[:7]))
    yield from pairs(_entries(got), _entries(want), part)


def _entries(column: Any) -> Any:
    """A column as an array of numbers, or else as a list, with NaN for any missing entry."""
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biufc":
        return column.to_numpy()
    return [np.nan if x is None or _is_missing(x) else x for x in column.tolist()]


def _attributes(got: Any, want: Any, part: str) -> Pairs:
    """An object is compared by its public attributes, so it must have some."""
    if isinstance(want, enum.Enum):
        names = ["name"]
    elif dataclasses.is_dataclass(want):
        names = [field.name for field in dataclasses.fields(want)]
    else:
        names = [*getattr(want, "__dict__", ()), *getattr(want, "__slots__", ())]
    names = [name for name in names if not name.startswith("_")]
    if not names or inspect.isroutine(want) or inspect.isclass(want):
        raise _cannot_compare(want, part)
    for name in names:
        if not hasattr(got, name):
            fail(f"{part} has no {name}", f"a {type(want).__name__}", got)
        yield from pairs(getattr(got, name), getattr(want, name), f"{part}.{name}")
