"""How values are shown in feedback."""

from __future__ import annotations

from typing import Any

import numpy as np

from hwgrader.sandbox.remote import Remote

_SHOWN = 6  # entries of an array
_OF_A_LONG_ONE = 3
_SMALL_TABLE = 12  # entries; of a larger one, only the shape is given
_CONTAINERS = (list, tuple, np.ndarray, dict)


def contrast(expected: Any, got: Any) -> dict[str, str]:
    """Show two values, with enough digits and detail to tell them apart."""
    arrays = all(type(v) is np.ndarray and v.dtype.kind in "biufc" for v in (expected, got))
    if arrays and expected.shape == got.shape and got.size:
        index = np.unravel_index(np.argmax(np.abs(1.0 * expected - got)), got.shape)
        is_long = got.size > _SHOWN or (got.ndim > 1 and max(got.shape) > 2) or got.ndim > 3
        if is_long:  # so only the worst entry is shown
            right, wrong = _distinct(expected[index], got[index])
            where = f"entry {[int(i) for i in index]}"
            return {"expected": f"{right} at {where}", "got": f"{wrong} at {where}"}
    return dict(zip(["expected", "got"], _distinct(expected, got)))


def _distinct(*values: Any) -> list[str]:
    for digits in (7, 12, 17):
        shown = [value if isinstance(value, str) else show(value, digits) for value in values]
        if shown[0] != shown[1]:
            break
    return shown


def show(value: Any, digits: int = 7, room: int = _SHOWN) -> str:
    """Return a short text for any value. `room` is how many numbers it may hold, roughly."""
    if isinstance(value, Remote):
        return f"<{type(value).__name__}>"
    if isinstance(value, np.ndarray):
        if value.ndim > 1 and value.size > _SMALL_TABLE:
            return f"an array of shape {value.shape}"
        value = np.asarray(value) if value.ndim else value[()]
    if isinstance(value, _CONTAINERS) and value is not np.ma.masked:
        return _container(value, digits, room) if room else "..."
    if isinstance(value, (float, np.floating)):
        return f"{float(value) + 0.0:.{digits}g}"
    if isinstance(value, int) and value.bit_length() > 200:
        return "a huge integer"
    if isinstance(value, (np.datetime64, np.timedelta64)):
        return str(value)
    text = repr(value.item() if isinstance(value, np.generic) else value)
    if "\n" in text and hasattr(value, "shape"):  # such as a DataFrame
        return f"<{type(value).__name__} of shape {value.shape}>"
    return f"<{type(value).__name__}>" if " at 0x" in text or "\n" in text else text[:60]


def _container(value: Any, digits: int, room: int) -> str:
    parts = list(value.values())[:_SHOWN] if isinstance(value, dict) else value[:_SHOWN]
    nested = any(isinstance(part, _CONTAINERS) for part in parts)
    count = min(room, _OF_A_LONG_ONE if nested or len(value) > _SHOWN else _SHOWN)
    items = [show(part, digits, room - 2 if nested else 0) for part in parts[:count]]
    if isinstance(value, dict):
        items = [f"{show(key, room=0)}: {item}" for key, item in zip(value, items)]
    if len(value) > count:
        items.append(f"... {len(value)} in all")
    text = ", ".join(items)
    if isinstance(value, dict):
        return f"{{{text}}}"
    return f"({text})" if isinstance(value, tuple) else f"[{text}]"
