"""Reading values as arrays of numbers, and telling whether two are close."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hwgrader.sandbox.remote import Remote

Array = NDArray[Any]


@dataclass(frozen=True)
class Comparison:
    """One array of a result, beside the right one."""

    got: Array
    want: Array
    tolerance: float
    part: str  # its name, such as "the result[0]"
    per_entry: bool = False
    rows: int = 0  # of the call's first array, if that is known; a factor may depend on it

    @property
    def passed(self) -> bool:
        return close(self.got, self.want, self.tolerance, self.per_entry)


def as_numbers(value: Any) -> Array | None:
    """A number, or a nested list or array of them, as an array. Otherwise None."""
    if type(value) is not np.ndarray:
        if value is None or isinstance(value, (dict, str)):
            return None
        try:
            value = np.asarray(value)
        except (ValueError, TypeError):  # ragged, or not data at all
            return None
    return value if value.dtype.kind in "biufc" else None


def is_numbers(value: Any) -> bool:
    """Whether this is an array of numbers already."""
    return type(value) is np.ndarray and value.dtype.kind in "biufc"


def as_floats(value: Any) -> Array | None:
    """Like `as_numbers`, but numbers held as Python objects, such as fractions, count too."""
    if (array := as_numbers(value)) is not None:
        return array
    try:
        array = np.asarray(value, object)
        return array.astype(float) if all(isinstance(x, Real) for x in array.flat) else None
    except (ValueError, TypeError, OverflowError):
        return None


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


def reshaped_like(got: Array, want: Array) -> Array:
    """`got` in the shape of `want`, if it is that as a column or flattened. Otherwise unchanged."""
    if got.shape == want.shape or got.size != want.size:
        return got
    if got.ndim < 2 or got.squeeze().shape == want.squeeze().shape:
        return got.reshape(want.shape)
    return got


def named_leaves(value: Any, name: str = "the result") -> Iterator[tuple[str, Any]]:
    """The arrays of a nested value, and whatever else it holds, each with a name."""
    array = None if isinstance(value, (tuple, Remote)) else as_numbers(value)
    if array is not None:
        yield name, array
    elif isinstance(value, (dict, list, tuple)):
        for key, part in value.items() if isinstance(value, dict) else enumerate(value):
            yield from named_leaves(part, f"{name}[{key!r}]")
    else:
        yield name, value


def leaves(value: Any) -> Iterator[Any]:
    return (leaf for _, leaf in named_leaves(value))


def alike(got: Any, want: Any, tolerance: float) -> bool:
    """Whether two nested values hold the same numbers. This is for diagnosis, not for verdicts."""

    def same(a: Any, b: Any) -> bool:
        if isinstance(a, Remote) or isinstance(b, Remote):
            return type(a).__name__ == type(b).__name__
        if as_numbers(a) is not None and as_numbers(b) is not None:
            return close(a, b, tolerance)
        return repr(a) == repr(b)

    first, second = list(leaves(got)), list(leaves(want))
    return len(first) == len(second) and all(map(same, first, second))
