"""A failed check, and how values are shown in it."""

from __future__ import annotations

from typing import Any

import numpy as np

NOT_IMPLEMENTED = "it is not implemented yet"


class Mistake(AssertionError):
    """`sentence` names the likely mistake, alike for all who make it."""

    unusual = False  # a limit, a crash or a forbidden action, and not a slip in the mathematics

    def __init__(
        self, sentence: str, evidence: str = "", inputs: dict[str, Any] | None = None
    ) -> None:
        super().__init__(sentence)
        self.sentence, self.evidence, self.inputs = sentence, evidence, inputs or {}

    @property
    def detail(self) -> str:
        """The inputs and the evidence. Most errors are expected ones, and are never shown."""
        call = ", ".join(f"{name}={show(value)}" for name, value in self.inputs.items())
        return f"input     {call}\n{self.evidence}".strip() if call else self.evidence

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
