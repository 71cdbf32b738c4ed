"""A failed check, and how values are shown in it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

NOT_IMPLEMENTED = "it is not implemented yet"


class Mistake(AssertionError):
    """`sentence` names the likely mistake, alike for all who make it. `detail` is the evidence."""

    unusual = False  # a limit, a crash or a forbidden action, and not a slip in the mathematics

    def __init__(self, sentence: str, detail: str = "") -> None:
        super().__init__(sentence)
        self.sentence, self.detail = sentence, detail

    def __str__(self) -> str:
        return f"{self.sentence}\n{self.detail}".strip()


def show(value: Any, depth: int = 0) -> str:
    """Return a short text for any value that a worker can send."""
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value[()]
    if isinstance(value, (list, tuple, np.ndarray)):
        if depth > 1:
            return "[...]"
        items = [show(item, depth + 1) for item in value[:6]]
        return f"[{', '.join(items)}{f', ... {len(value)} in all' * (len(value) > 6)}]"
    if isinstance(value, (float, np.floating)):
        return f"{value + 0.0:.7g}"
    return repr(value.item() if isinstance(value, np.generic) else value)[:60]


def show_call(parameters: Sequence[str], args: Sequence[Any]) -> str:
    return "input     " + ", ".join(f"{name}={show(arg)}" for name, arg in zip(parameters, args))
