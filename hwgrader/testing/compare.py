"""Comparing a student's result with the right one."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from hwgrader.result import Fault
from hwgrader.testing.arrays import Array, Comparison, close, reshaped_like
from hwgrader.testing.failure import Failure, fail
from hwgrader.testing.pairing import RESULT, pairs, read_numbers
from hwgrader.testing.show import contrast

DEFAULT_TOLERANCE = 1e-9
_FLOAT32_TOLERANCE = 1e-5  # the least, where the test works in float32


def numbers(got: Any, shape: int | tuple[int, ...] = ()) -> Array:
    """Read a result as a float array of this shape, or fail the test. A list or column will do."""
    shape = (shape,) if isinstance(shape, int) else shape
    array = read_numbers(got, f"numbers of shape {shape}" if shape else "a number", RESULT)
    if array.size != math.prod(shape):
        fail("the result has the wrong shape", f"{shape}", f"{array.shape}")
    return array.real.astype(float, copy=False).reshape(shape)


def compare(
    got: Any,
    want: Any,
    sentence: str = "",
    *,
    tolerance: float | None = None,
    per_entry: bool = False,
    only: Any = ...,
    name: str = RESULT,
) -> None:
    """Fail the test unless `got` is `want`: a number, an array, text, or tuples and dicts of them.

    An error may be `tolerance` times the array's largest entry or, `per_entry`, times its own.
    Unless a tolerance is given it is 1e-9, and whole numbers are exact.
    `only` is an index that picks the entries that count. The feedback calls the value `name`.
    """
    for part, found, right in pairs(got, want, name):
        in_float32 = tolerance is None and found.dtype == np.float32
        compare_arrays(part, found, right, sentence, tolerance, per_entry, only, in_float32)


def compare_arrays(
    part: str,
    got: Array,
    want: Array,
    sentence: str,
    tolerance: float | None,
    per_entry: bool,
    only: Any,
    in_float32: bool,
) -> None:
    """The right numbers pass as a column, or flattened: that is left to the free check of shape."""
    exact = tolerance is None and want.dtype.kind in "biu"
    if tolerance is None:
        tolerance = DEFAULT_TOLERANCE
    if in_float32 or want.dtype == np.float32:
        tolerance = max(tolerance, _FLOAT32_TOLERANCE)
    got = reshaped_like(got, want)
    comparison = Comparison(got, want, tolerance, part, per_entry)
    if got.shape != want.shape:
        shapes = contrast(str(want.shape), str(got.shape))
        raise Failure(Fault(f"{part} has the wrong shape", shapes), comparison)
    is_close = close(got[only], want[only], tolerance, per_entry)
    if is_close and (not exact or _is_same_whole_number(got[only], want[only])):
        return
    if np.isfinite(want).all() and not np.isfinite(got).all():
        sentence = "the result holds NaN or inf"
    raise Failure(Fault(sentence or f"{part} is wrong", contrast(want, got)), comparison)


def _is_same_whole_number(got: Array, want: Array) -> bool:
    """A float may differ by its rounding. Python's own numbers compare exactly at any size."""
    if got.dtype.kind in "fc":
        got = np.round(got.real)
    return bool(np.ravel(got).tolist() == np.ravel(want).tolist())
