"""A case is the student's result on one input, beside the right one, part by part."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from hwgrader.diagnosis.inputs import Effects, Input
from hwgrader.diagnosis.solution import Solution
from hwgrader.result import Fault
from hwgrader.testing.arrays import (
    Array,
    alike,
    as_numbers,
    close,
    is_numbers,
    named_leaves,
    reshaped_like,
)
from hwgrader.testing.show import contrast

ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth")


@dataclass(frozen=True, eq=False)
class Part:
    """One array of a result, or one value of another kind."""

    got: Any  # None if it is missing
    want: Any  # given the student's earlier parts
    held: dict[str, Any]  # those earlier parts, by the solution's variables
    is_equal: bool
    is_drawn: bool  # it depends on random draws or is an object, so only a test can judge it
    is_guarded: bool  # it depends on an epsilon, and the student's may be another

    @property
    def is_wrong(self) -> bool:
        if self.is_equal or not (self.is_drawn or self.is_guarded):
            return not self.is_equal
        if not self.is_numbers:
            return self.got is None
        return self.got.ndim != self.want.ndim or not np.isfinite(self.got).all()

    @property
    def is_numbers(self) -> bool:
        return is_numbers(self.got) and is_numbers(self.want)

    @property
    def is_blank(self) -> bool:
        """Whether it is None, or nothing but NaN and inf, which show nothing of how near it is."""
        return self.got is None or (self.is_numbers and not np.isfinite(self.got).any())

    @property
    def has_shape(self) -> bool:
        return self.is_numbers and self.got.shape == self.want.shape

    @property
    def error(self) -> float:
        """The largest error, as a share of the largest right entry."""
        if not self.has_shape or not np.isfinite(self.got).all():
            return 0 if self.is_equal else np.inf
        largest = np.abs(1.0 * self.want).max(initial=0)
        return float(np.abs(1.0 * self.got - self.want).max(initial=0) / (largest + 1e-12))


@dataclass(frozen=True, eq=False)
class Case:
    input: Input
    value: Any  # as it was returned
    error: Fault | None  # what it raised, and then there are no parts
    parts: dict[str, Part]

    @property
    def wrong(self) -> list[str]:
        return [name for name, part in self.parts.items() if part.is_wrong]

    @property
    def is_equal(self) -> bool:
        return not self.error and all(part.is_equal for part in self.parts.values())

    def evidence(self, name: str) -> dict[str, str]:
        return contrast(self.parts[name].want, self.parts[name].got)


def parts_of(
    solution: Solution, given: Input, value: Any, tolerance: float, other_draws: bool = False
) -> dict[str, Part]:
    """With `other_draws`, no part needs to be the solution's."""
    right = solution.result(given)
    theirs, ours = dict(leaves_like(value, right)), dict(leaves_like(right, right))
    found, held = {}, dict[str, Any]()
    for name in list(ours):
        got: Any = theirs.get(name)
        want = ours[name]
        if is_numbers(got) and is_numbers(want):
            got = reshaped_like(got, want)
            is_equal = close(got, want, tolerance)
        else:
            is_equal = name in theirs and alike(got, want, tolerance)
        drawn, guarded = ((), ()) if is_equal else solution.open_parts(given)
        is_object = not (is_numbers(want) or want is None or isinstance(want, (str, bytes)))
        is_drawn = other_draws or is_object or _raw_name(right, name) in drawn
        is_guarded = _raw_name(right, name) in guarded or _is_nearly_zero(got, want)
        part = found[name] = Part(got, want, held, is_equal, is_drawn, is_guarded)
        if not is_equal and part.has_shape and name in solution.holdable(given):
            held = held | {solution.holdable(given)[name]: part.got}
            ours |= dict(leaves_like(solution.run(given, held) or right, right))
    return found


def _is_nearly_zero(got: Any, want: Any) -> bool:
    """Where the solution gives exactly 0, the student's epsilon may show."""
    are_numbers = is_numbers(got) and is_numbers(want) and got.shape == want.shape
    return are_numbers and not want.any() and bool((np.abs(1.0 * got) < 1e-4).all())


def leaves_like(value: Any, right: Any) -> Iterator[tuple[str, Any]]:
    """The named parts of a value. A list or an array will do for a tuple."""
    if isinstance(right, Effects) and isinstance(value, dict):
        for name, effect in value.items():
            yield from named_leaves(effect, name)
        return
    is_sequence = isinstance(value, list) or (isinstance(value, np.ndarray) and value.ndim)
    if isinstance(right, tuple) and is_sequence and len(value) == len(right):
        value = tuple(value)
    yield from named_leaves(value)


def _raw_name(right: Any, name: str) -> str:
    """A part's name as `named_leaves` gives it for the whole result."""
    if not isinstance(right, Effects):
        return name
    effect, bracket, rest = name.partition("[")
    return f"the result[{effect!r}]{bracket}{rest}"


def spoken(name: str) -> str:
    """A part's name for a sentence: "the result[1]" is "the second result"."""
    match = re.fullmatch(r"the result\[([0-7])\]", name)
    return f"the {ORDINALS[int(match[1])]} result" if match else name


def numbers_of(value: Any) -> Array | None:
    return None if isinstance(value, tuple) else as_numbers(value)
