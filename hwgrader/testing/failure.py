"""How a test fails."""

from __future__ import annotations

from typing import Any, NoReturn

import pytest

from hwgrader.result import Fault
from hwgrader.testing.arrays import Comparison
from hwgrader.testing.show import contrast


class Failure(pytest.fail.Exception):  # type: ignore[misc, name-defined]
    """Not an Exception, so `pytest.raises` cannot take it for one of the student's."""

    def __init__(self, fault: Fault, comparison: Comparison | None = None) -> None:
        super().__init__(fault.sentence, pytrace=False)
        self.fault, self.comparison = fault, comparison


def fail(sentence: str, *values: Any) -> NoReturn:
    """Fail the test: `fail(sentence)`, or `fail(sentence, expected, got)`.

    The feedback adds the latest call's input. Strings are shown as they are.
    """
    raise Failure(Fault(sentence, contrast(*values) if values else {}))
