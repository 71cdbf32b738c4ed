"""How a test fails, and how values are shown in its feedback."""

from __future__ import annotations

from typing import Any, NoReturn

import numpy as np
import pytest

from hwgrader.grading.result import Fault

_SHOWN = 6  # entries of an array


class Failure(pytest.fail.Exception):  # type: ignore[misc, name-defined]
    """Not an Exception, so `pytest.raises` cannot take it for one of the student's."""

    def __init__(self, fault: Fault) -> None:
        super().__init__(fault.sentence, pytrace=False)
        self.fault = fault


class OverLimit(Failure):
    """The student's code used up its time, memory or output."""


class Crash(Failure):
    """The worker died, perhaps through no fault of the student's."""


def fail(sentence: str, *values: Any) -> NoReturn:
    """Fail the test: `fail(sentence)`, or `fail(sentence, expected, got)`.

    The feedback adds the latest call's input. Strings are shown as they are.
    """
    raise Failure(Fault(sentence, contrast(*values) if values else {}))


def contrast(expected: Any, got: Any) -> dict[str, str]:
    """Show two values, with enough digits and detail to tell them apart."""

    def texts(values: tuple[Any, Any]) -> list[str]:
        for digits in (7, 12, 17):
            shown = [v if isinstance(v, str) else show(v, digits) for v in values]
            if shown[0] != shown[1]:
                break
        return shown

    evidence = dict(zip(["expected", "got"], texts((expected, got))))
    arrays = all(isinstance(v, np.ndarray) and v.dtype.kind in "biufc" for v in (expected, got))
    if arrays and expected.shape == got.shape and got.size:
        index = np.unravel_index(np.argmax(np.abs(1.0 * expected - got)), got.shape)
        right, wrong = texts((expected[index], got[index]))
        where = f"entry {[int(i) for i in index]}"
        if (
            max(index, default=0) >= (_SHOWN if got.ndim < 2 else 2) or got.ndim > 3
        ):  # the worst entry is out of sight
            evidence = {"expected": f"{right} at {where}", "got": f"{wrong} at {where}"}
    return evidence


def show(value: Any, digits: int = 7, room: int = _SHOWN) -> str:
    """Return a short text for any value. `room` is how many numbers it may hold, roughly."""
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value[()]
    if isinstance(value, (list, tuple, np.ndarray, dict)):
        if not room:
            return "..."
        parts = list(value.values())[:_SHOWN] if isinstance(value, dict) else value[:_SHOWN]
        nested = any(isinstance(part, (list, tuple, np.ndarray, dict)) for part in parts)
        count = min(room, 3 if nested else _SHOWN)
        items = [show(part, digits, room - 2 if nested else 0) for part in parts[:count]]
        if isinstance(value, dict):
            items = [f"{show(key, room=0)}: {item}" for key, item in zip(value, items)]
        items += [f"... {len(value)} in all"] * (len(value) > count)
        start, end = "{}" if isinstance(value, dict) else "()" if type(value) is tuple else "[]"
        return f"{start}{', '.join(items)}{end}"
    if isinstance(value, (float, np.floating)):
        return f"{float(value) + 0.0:.{digits}g}"
    if isinstance(value, int) and value.bit_length() > 200:
        return "a huge integer"
    text = repr(value.item() if isinstance(value, np.generic) else value)
    return f"<{type(value).__name__}>" if " at 0x" in text or "\n" in text else text[:60]
