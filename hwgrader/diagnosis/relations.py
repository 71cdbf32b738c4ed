"""Recognise a mistake from the values alone: a factor, an offset, a swap, rounding and the like."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from hwgrader.diagnosis.causes import Severity
from hwgrader.output import counted
from hwgrader.testing.arrays import Array, Comparison, close


class Scale(NamedTuple):
    """A factor of `number` times N to some power, for N samples."""

    number: float
    power: int = 0

    def at(self, rows: int) -> float:
        return self.number * max(rows, 1) ** self.power

    @property
    def mistakes(self) -> int:
        return (self.number < 0) + (_number(abs(self.number)) != "1") + (self.power != 0)

    def applied(self, text: str, rows: str = "N") -> str:
        """Write a product, such as "rate / (2 * N)". `text` must need no brackets."""
        size = abs(self.number)
        above = [_number(size)] if size > 1 or not _number(1 / size).isdigit() else []
        below = [] if above else [_number(1 / size)]
        (above if self.power > 0 else below).extend([rows] * abs(self.power))
        above, below = ([part for part in parts if part != "1"] for parts in (above, below))
        product = " * ".join([*above, text])
        if below:
            product += f" / ({' * '.join(below)})" if below[1:] else f" / {below[0]}"
        return f"-{product}" if self.number < 0 else product

    @property
    def inverse(self) -> Scale:
        return Scale(1 / self.number, -self.power)

    @property
    def advice(self) -> str:
        """What is wrong with a value that is too large or too small by this factor."""
        said, size = [], abs(self.number)
        if self.number < 0:
            said.append("the sign is wrong")
        if self.power > 0:
            said.append("a division by N is missing, as in a sum where a mean belongs")
        elif self.power < 0:
            said.append("a factor of N is missing, or it divides by N once too often")
        if _number(size) != "1":
            missing, extra = _fraction(1 / size), _fraction(size)
            said.append(f"a factor of {missing} is missing, or one of {extra} is extra")
        return "; and ".join(said)


class Relation(NamedTuple):
    sentence: str
    severity: Severity = Severity.NEAR_MISS
    scale: Scale | None = None


def _scaled(subject: str, scale: Scale) -> Relation:
    if scale.mistakes == 1 and scale.number < 0:
        return Relation(f"{subject} has the opposite sign", scale=scale)
    factor = _number(scale.number, {0: "", 1: "N", -1: "1/N"}[scale.power])
    sentence = f"{subject} is {factor} times the right one"
    sentence += ", for N samples" if scale.power else ""
    if scale.mistakes > 1:
        count = "two" if scale.mistakes == 2 else "three"
        sentence += f". That is {count} mistakes: {scale.advice}"
        return Relation(sentence, Severity.UNKNOWN, scale)
    is_round = _number(abs(scale.number)).isdigit() or _number(1 / abs(scale.number)).isdigit()
    return Relation(f"{sentence}: {scale.advice}" if is_round else sentence, scale=scale)


@np.errstate(all="ignore")
def relate(comparisons: Sequence[Comparison]) -> Relation | None:
    """Find one relation that turns every right value into the student's wrong one."""
    wrong = [c for c in comparisons if not c.passed]
    arrays = [array for c in wrong for array in (c.got, c.want)]
    if not wrong or not all(
        a.size and a.dtype.kind != "c" and np.isfinite(a).all() for a in arrays
    ):
        return None
    parts = {c.part for c in wrong}
    subject = parts.pop() if len(parts) == 1 else "the result"
    if all(c.got.ndim == 2 and close(c.got.T, c.want, c.tolerance) for c in wrong):
        return Relation(f"{subject} is transposed")
    if any(c.got.shape != c.want.shape for c in wrong):
        return None
    got = np.concatenate([c.got.ravel() for c in wrong]).astype(float)
    want = np.concatenate([c.want.ravel() for c in wrong]).astype(float)
    if not got.any():
        return None

    def holds(guess: Callable[[Array, int], Array], tolerance: float | None = None) -> bool:
        guesses = [(c, np.asarray(guess(1.0 * c.want, c.rows))) for c in wrong]
        return all(
            close(c.got, g, c.tolerance if tolerance is None else tolerance, c.per_entry)
            for c, g in guesses
        )

    # One wrong number fits almost any factor or offset, so those need two.
    has_two_values = len(set(np.abs(want[want != 0][:50]).round(9))) > 1
    for relation, guess, tolerance in _guesses(subject, got, want, wrong, has_two_values):
        if holds(guess, tolerance):
            return relation
    return _rearranged(subject, wrong) or _one_entry(subject, wrong)


def _guesses(
    subject: str, got: Array, want: Array, wrong: list[Comparison], has_two_values: bool
) -> Iterator[tuple[Relation, Callable[[Array, int], Array], float | None]]:
    for digits in range(1, 10):
        if np.array_equal(got, got.round(digits)) and not np.array_equal(got, got.round()):
            sentence = f"{subject} is rounded to {counted(digits, 'decimal')}: keep every digit"
            yield Relation(sentence, Severity.HARMLESS), lambda w, n, d=digits: w.round(d), 1e-12  # type: ignore[misc]
            break
    if np.array_equal(got, got.astype(np.float32)):
        sentence = f"{subject} has the precision of float32: compute in float64, NumPy's default"
        yield Relation(sentence, Severity.HARMLESS), lambda w, n: w, 1e-5
    if not has_two_values:
        return
    sentence = f"{subject} is cut to whole numbers: is it kept in an array of integers?"
    yield Relation(sentence), lambda w, n: np.trunc(w), None
    yield Relation(f"{subject} is rounded to whole numbers"), lambda w, n: w.round(), None
    yield (
        Relation(f"{subject} is rounded down: is // written for /?"),
        lambda w, n: np.floor(w),
        None,
    )

    top = np.argmax(np.abs(want))
    factor, offset = got[top] / want[top], got[top] - want[top]
    rows = next(c.rows for c in wrong if np.abs(c.want).max() == abs(want[top]))
    for power in (0, 1, -1) if 1e-9 < abs(factor) < 1e9 else ():
        scale = Scale(float(factor) / Scale(1, power).at(rows), power)
        if scale.mistakes and (not power or len({c.rows for c in wrong}) > 1):
            yield _scaled(subject, scale), lambda w, n, s=scale: w * s.at(n), None  # type: ignore[misc]
    sentence = f"{subject} is divided by N - 1 where it should be by N, for N samples"
    yield Relation(sentence), lambda w, n: w * n / max(n - 1, 1), None
    sentence = f"{subject} is divided by N where it should be by N - 1, for N samples"
    yield Relation(sentence), lambda w, n: w * (n - 1) / max(n, 1), None
    way = "large" if offset > 0 else "small"
    yield Relation(f"{subject} is too {way} by {abs(offset):.4g}"), lambda w, n: w + offset, None
    yield Relation(f"{subject} is 1 minus the right one"), lambda w, n: 1 - w, None
    yield Relation(f"{subject} is the square of the right one"), lambda w, n: w**2, None
    yield Relation(f"{subject} is the square root of the right one"), lambda w, n: np.sqrt(w), None
    sentence = f"{subject} is the square root of twice the right one"
    yield Relation(sentence), lambda w, n: np.sqrt(2 * w), None
    yield Relation(f"{subject} is 1 over the right one"), lambda w, n: 1 / w, None


def _number(value: float, times: str = "") -> str:
    """Write a factor as a person would, past the error of the student's own epsilon."""
    simple = Fraction(value).limit_denominator(16) if np.isfinite(value) else 0
    text = f"{float(simple) if abs(simple - value) < 1e-4 * abs(value) else value:.4g}"
    return {"1": times, "-1": f"-{times}"}.get(text, f"{text} * {times}") if times else text


def _fraction(value: float) -> str:
    return f"1/{_number(1 / value)}" if _number(1 / value).isdigit() else _number(value)


def _rearranged(subject: str, wrong: list[Comparison]) -> Relation | None:
    if not all(
        c.got.size > 1 and close(np.sort(c.got, None), np.sort(c.want, None), c.tolerance)
        for c in wrong
    ):
        return None
    moved = {tuple(_wrong_entries(c)) for c in wrong}
    if len(moved) == 1 and len(pair := moved.pop()) == 2 and wrong[0].got.ndim == 1:
        return Relation(f"entries [{pair[0]}] and [{pair[1]}] of {subject} are swapped")
    return Relation(f"{subject} has the right entries, in the wrong order")


def _one_entry(subject: str, wrong: list[Comparison]) -> Relation | None:
    shape, entries = wrong[0].got.shape, _wrong_entries(wrong[0])
    differ = any(c.got.shape != shape or _wrong_entries(c) != entries for c in wrong)
    if differ or len(shape) != 1 or not entries or shape[0] > 20 or len(entries) >= shape[0]:
        return None
    ratios = np.concatenate([c.got[entries] / c.want[entries] for c in wrong])
    how = "wrong"
    if len(ratios) > 1 and np.isfinite(ratios).all() and np.allclose(ratios, ratios[0], 1e-4, 0):
        how = f"{_number(ratios[0])} times the right value" if ratios[0] else "0"
    listed = ", ".join(f"[{entry}]" for entry in entries)
    which = (
        f"entries {listed} of {subject} are" if entries[1:] else f"entry {listed} of {subject} is"
    )
    is_one_mistake = shape[0] > 2 and (len(entries) == 1 or how not in ("wrong", "0"))
    severity = Severity.NEAR_MISS if is_one_mistake else Severity.UNKNOWN
    return Relation(f"{which} {how}, and the rest is right", severity)


def _wrong_entries(c: Comparison) -> list[int]:
    limit = c.tolerance * np.abs(1.0 * c.want).max() + 1e-14
    return np.flatnonzero(np.abs(1.0 * c.got - c.want) > limit).tolist()
