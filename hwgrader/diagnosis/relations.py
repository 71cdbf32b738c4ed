"""Recognise a mistake from the values alone: a factor, an offset, a swap, rounding and the like."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from hwgrader.diagnosis.causes import Severity
from hwgrader.output import counted
from hwgrader.testing.arrays import Array, Comparison, close


class Relation(NamedTuple):
    sentence: str
    severity: Severity = Severity.NEAR_MISS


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
    if not any(c.tolerance > 1e-7 for c in wrong):
        sentence = f"{subject} is right to only a few digits"
        yield Relation(sentence, Severity.HARMLESS), lambda w, n: w, 1e-6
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
    if len({c.rows for c in wrong}) > 1:
        rows = next(c.rows for c in wrong if np.abs(c.want).max() == abs(want[top]))
        for text, scale in _BY_SAMPLES.items():
            k = factor / scale(max(rows, 2))
            sentence = f"{subject} is {_number(k, text)} times the right one, for N samples"
            yield Relation(sentence), lambda w, n, k=k, f=scale: w * k * f(max(n, 2)), None  # type: ignore[misc]
    if factor:
        sentence = f"{subject} is {_number(factor)} times the right one"
        if _number(factor) == "-1":
            sentence = f"{subject} has the opposite sign"
        yield Relation(sentence), lambda w, n: w * factor, None
    way = "large" if offset > 0 else "small"
    yield Relation(f"{subject} is too {way} by {abs(offset):.4g}"), lambda w, n: w + offset, None
    yield Relation(f"{subject} is 1 minus the right one"), lambda w, n: 1 - w, None
    yield Relation(f"{subject} is the square of the right one"), lambda w, n: w**2, None
    yield Relation(f"{subject} is the square root of the right one"), lambda w, n: np.sqrt(w), None
    yield Relation(f"{subject} is 1 over the right one"), lambda w, n: 1 / w, None


_BY_SAMPLES: dict[str, Callable[[int], float]] = {
    "N": lambda n: n,
    "1/N": lambda n: 1 / n,
    "N/(N - 1)": lambda n: n / (n - 1),
    "(N - 1)/N": lambda n: (n - 1) / n,
}


def _number(value: float, times: str = "") -> str:
    """Write a factor as a person would, past the error of the student's own epsilon."""
    simple = Fraction(value).limit_denominator(16) if np.isfinite(value) else 0
    text = f"{float(simple) if abs(simple - value) < 1e-4 * abs(value) else value:.4g}"
    return {"1": times, "-1": f"-{times}"}.get(text, f"{text} * {times}") if times else text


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
