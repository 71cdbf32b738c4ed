"""Argument checks. Each returns the value in its plain form, or raises ValueError naming it."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]


def array(values: ArrayLike, name: str, ndim: int) -> Array:
    """Read an argument as finite float64, so that no integer wraps and no column broadcasts."""
    unmasked(values, name)
    try:
        if np.iscomplexobj(values):  # the cast would drop the imaginary part
            raise TypeError("got complex ones")
        result = np.asarray(values, np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{name} must hold real numbers: {error}") from None
    if result.ndim != ndim or result.size == 0:
        raise ValueError(f"{name} must be {ndim}-D and not empty, got shape {result.shape}")
    if not np.isfinite(result).all():
        raise ValueError(f"{name} must not contain NaN or inf")
    return result


def samples(X: ArrayLike, y: ArrayLike, name: str = "X") -> tuple[Array, Array]:
    """Read a matrix, called `name` in messages, and a vector y with one value for each row."""
    X, y = array(X, name, 2), array(y, "y", 1)
    if len(X) != len(y):
        raise ValueError(f"{name} has {len(X)} rows, but y has {len(y)} values")
    return X, y


def unit_interval(values: Array, name: str) -> Array:
    """Require labels or probabilities to lie in [0, 1]."""
    if values.min() < 0 or values.max() > 1:
        raise ValueError(f"{name} must lie in [0, 1], got {values.min()} to {values.max()}")
    return values


def non_negative(value: float, name: str) -> float:
    """Require a finite number that is at least 0."""
    unmasked(value, name)
    if not 0 <= value < math.inf:
        raise ValueError(f"{name} must be finite and at least 0, got {value}")
    return float(value)


def positive(value: float, name: str) -> float:
    """Require a finite number above 0."""
    unmasked(value, name)
    if not 0 < value < math.inf:
        raise ValueError(f"{name} must be finite and above 0, got {value}")
    return float(value)


def count(value: int, name: str) -> int:
    """Require a count of at least 1. A float such as 1e3 is cut to an integer."""
    unmasked(value, name)
    if not 1 <= value < math.inf:
        raise ValueError(f"{name} must be at least 1 and finite, got {value}")
    return int(value)


def unmasked(values: ArrayLike, name: str) -> None:
    """Refuse masked values, since a cast to plain numbers exposes what lies under the mask."""
    if any(map(np.ma.is_masked, values if isinstance(values, (list, tuple)) else [values])):
        raise ValueError(f"{name} has masked values: drop or fill them first")
