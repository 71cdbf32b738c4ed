"""A short form of a result, for when many are to be compared roughly."""

from __future__ import annotations

from typing import Any

import numpy as np


def summary(value: Any) -> Any:
    """A value with each long array cut to a few of its entries, and their sum."""
    if isinstance(value, np.ndarray) and value.size > 64 and value.dtype.kind in "biuf":
        few = np.append(value.ravel()[:: value.size // 32], value.sum())
        few = few.astype(value.dtype if value.dtype.kind == "f" else int)
        return few.reshape(-1, *[1] * (value.ndim - 1))  # it keeps its number of dimensions
    if type(value) in (list, tuple):
        return type(value)(map(summary, value))
    if type(value) is dict:
        return {key: summary(part) for key, part in value.items()}
    return value
