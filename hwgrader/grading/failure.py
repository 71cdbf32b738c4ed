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
        if max(index, default=0) >= _SHOWN or got.ndim > 2:  # the worst entry is out of sight
            evidence = {"expected": f"{right} at {where}", "got": f"{wrong} at {where}"}
    return evidence


def show(value: Any, digits: int = 7, depth: int = 0) -> str:
    """Return a short text for any value."""
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value[()]
    if isinstance(value, (list, tuple, np.ndarray, dict)):
        if depth > 1:
            return "..."
        if isinstance(value, dict):
            pairs = list(value.items())[:_SHOWN]
            items = [f"{show(k, depth=2)}: {show(v, digits, depth + 1)}" for k, v in pairs]
        else:
            items = [show(item, digits, depth + 1) for item in value[:_SHOWN]]
        items += [f"... {len(value)} in all"] * (len(value) > _SHOWN)
        start, end = "{}" if isinstance(value, dict) else "()" if type(value) is tuple else "[]"
        return f"{start}{', '.join(items)}{end}"
    if isinstance(value, (float, np.floating)):
        return f"{float(value) + 0.0:.{digits}g}"
    if isinstance(value, int) and value.bit_length() > 200:
        return "a huge integer"
    text = repr(value.item() if isinstance(value, np.generic) else value)
    return f"<{type(value).__name__}>" if " at 0x" in text else text[:60]
