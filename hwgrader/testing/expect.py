"""Call the student's function and the solution's alike, and compare all that they do."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np

from hwgrader.testing.compare import compare_arrays
from hwgrader.testing.failure import fail
from hwgrader.testing.pairing import RESULT, pairs
from hwgrader.testing.show import show

_FROM_SOLUTION: Any = object()


class Effects(NamedTuple):
    """What one call did."""

    value: Any
    printed: str
    in_place: dict[str, Any]  # by name, the arguments that the solution changes, after the call


class Submitted(ABC):
    """The fixture `submitted`: the student's function or class."""

    name: str

    @abstractmethod
    def __call__(self, /, *args: Any, **kwargs: Any) -> Any: ...

    @abstractmethod
    def observe(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Effects:
        """Call the student's function alone."""

    @abstractmethod
    def observe_both(
        self, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[Effects, Effects]:
        """Call the student's function, then the solution's on an equal input."""


def expect(
    submitted: Submitted,
    /,
    *args: Any,
    want: Any = _FROM_SOLUTION,
    tolerance: float | None = None,
    per_entry: bool = False,
    only: Any = ...,
    **kwargs: Any,
) -> None:
    """Call the student's function, and `compare` its result with `want`, or the solution's."""
    if not isinstance(submitted, Submitted):
        raise TypeError("expect() takes the fixture `submitted` first, inside a graded test")
    given = (*args, *kwargs.values())
    in_float32 = any(isinstance(arg, np.ndarray) and arg.dtype == np.float32 for arg in given)

    def compare(got: Any, right: Any, name: str, only: Any = ...) -> None:
        for pair in pairs(got, right, name):
            compare_arrays(*pair, "", tolerance, per_entry, only, in_float32)

    if want is not _FROM_SOLUTION:
        compare(submitted.observe(args, kwargs).value, want, RESULT, only)
        return
    theirs, ours = submitted.observe_both(args, kwargs)
    compare(theirs.value, ours.value, RESULT, only)
    for name, after in ours.in_place.items():
        compare(theirs.in_place[name], after, f"{name} after the call")
    if ours.value is None and ours.printed and not ours.in_place:
        _compare_text(theirs.printed, ours.printed)


def _compare_text(got: str, want: str) -> None:
    """Spaces at the end of a line, and empty lines at the end, do not count."""
    theirs, ours = ([line.rstrip() for line in text.rstrip().splitlines()] for text in (got, want))
    for number, (found, right) in enumerate(zip(theirs, ours), 1):
        if found != right:
            fail(f"line {number} of what it prints is wrong", show(right), show(found))
    if len(theirs) != len(ours):
        fail("it prints the wrong number of lines", len(ours), len(theirs))
