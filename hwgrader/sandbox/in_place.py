"""What a call does to its arguments in one process, done again to the originals in the other."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hwgrader.sandbox.pandas_types import is_pandas
from hwgrader.sandbox.randomness import GENERATORS, generator_state, set_generator_state

_SCALARS = frozenset({type(None), bool, int, float, str})
_MAX_SPAN = 64 * 2**20  # bytes from the first entry of an array to its last, gaps included


def is_mutable(value: Any) -> bool:
    mutable = (np.ndarray, list, dict, set, *GENERATORS)
    return issubclass(type(value), mutable) or is_pandas(value, "DataFrame", "Series")


def mutable_parts(value: Any) -> Iterator[Any]:
    """All that is mutable in a nested value, in an order that is the same for a copy of it."""
    if is_mutable(value):
        yield value
    if issubclass(type(value), (list, tuple, dict)):
        for part in value.values() if isinstance(value, dict) else value:
            if type(part) not in _SCALARS:
                yield from mutable_parts(part)


def overwrite(target: Any, source: Any) -> Any:
    """Make `target` what `source` is, and return it. What cannot be edited in place is replaced."""
    if target is source:
        return target
    if isinstance(target, np.ndarray) and isinstance(source, np.ndarray):
        if (target.shape, target.dtype) != (source.shape, source.dtype):
            return source
        if target.flags.writeable:
            target[...] = source
    elif isinstance(target, GENERATORS) and type(source) is type(target):
        set_generator_state(target, generator_state(source))
    elif isinstance(target, dict) and isinstance(source, dict):
        items = {key: overwrite(target.get(key), value) for key, value in source.items()}
        target.clear()
        target.update(items)
    elif isinstance(target, (list, tuple)) and isinstance(source, (list, tuple)):
        parts = [*map(overwrite, target, source), *source[len(target) :]]
        if isinstance(target, tuple):
            return tuple(parts)
        target[:] = parts
    elif isinstance(target, set) and isinstance(source, set):
        target.clear()
        target.update(source)
    elif is_pandas(target, "DataFrame", "Series") and type(source) is type(target):
        target.__init__(source)
    else:
        return source
    return target


def address(array: NDArray[Any]) -> int:
    return array.__array_interface__["data"][0]


def with_layout(array: NDArray[Any], strides: tuple[int, ...], writeable: bool) -> NDArray[Any]:
    """A copy of `array` that lies in memory as the original did, with zeros in any gaps.

    Layout decides whether `ravel` or `reshape` returns a view.
    """
    spans = [stride * (size - 1) for stride, size in zip(strides, array.shape)]
    span = sum(map(abs, spans)) + array.itemsize
    if array.size and span <= _MAX_SPAN:
        start = -sum(step for step in spans if step < 0)
        spread = np.ndarray(array.shape, array.dtype, np.zeros(span, np.uint8), start, strides)
        spread[...] = array
        array = spread
    array.flags.writeable = writeable
    return array


def view_like(copy: NDArray[Any], of: NDArray[Any], offset: int, strides: tuple[int, ...]) -> Any:
    """The view of an array that starts `offset` bytes into it, if that holds what `copy` does.

    Otherwise `copy`: the argument has not been changed here as it was in the worker.
    """
    owner = of
    while isinstance(owner.base, np.ndarray):
        owner = owner.base
    if copy.dtype.hasobject or owner.dtype.hasobject:
        return copy
    try:
        start = address(of) - address(owner) + offset
        view = np.ndarray(copy.shape, copy.dtype, owner, start, strides)  # NumPy checks the bounds
    except (ValueError, TypeError, BufferError):
        return copy
    return view if view.tobytes() == copy.tobytes() else copy
