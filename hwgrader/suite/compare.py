"""Compare a result with the right value, and say what probably went wrong."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from hwgrader import formulas
from hwgrader.formulas import Array
from hwgrader.student import Submitted
from hwgrader.suite import likely

# Feedback merges equal sentences, so every check that meets these faults must use the same words.
NO_RETURN = "it returns None: a return statement is missing"
NOT_FINITE = "the result holds NaN or inf"


def numbers(submitted: Submitted, got: Any, want: Any) -> Array:
    """Read `got` in the shape of `want`. A list or a column passes here: form has its own test."""
    shape = np.shape(want)
    if got is None:
        raise submitted.wrong(NO_RETURN, want, got)
    try:
        array = np.asarray(got)
    except ValueError:  # ragged
        array = np.asarray(None)
    if array.dtype.kind not in "biuf":
        raise submitted.wrong("it does not return numbers", want, got)
    if array.size != np.size(want):
        raise submitted.wrong("the result has the wrong shape", f"{shape}", f"{array.shape}")
    return array.astype(float).reshape(shape)


def parts(submitted: Submitted, got: Any, *names: str) -> list[Any]:
    """Unpack a result that should be a tuple."""
    if not isinstance(got, (list, np.ndarray)) or len(got) != len(names):
        sentence = f"it should return {len(names)} arrays"
        raise submitted.wrong(sentence, f"({', '.join(names)})", got)
    return list(got)


def close(got: Any, want: Any, tolerance: float) -> bool:
    """Whether the largest error is within `tolerance` times the largest expected value."""
    return np.shape(got) == np.shape(want) and bool(
        np.abs(got - want).max() <= tolerance * np.abs(want).max() + 1e-14
    )


def match(
    submitted: Submitted,
    got: Any,
    want: Any,
    tolerance: float,
    mistakes: Callable[[], Mapping[str, Any]],
    otherwise: str,
    only: Any = ...,
) -> None:
    """Fail unless `got[only]` is `want[only]`, naming the first of `mistakes` that gives `got`."""
    got, want = numbers(submitted, got, want), np.asarray(want)
    if close(got[only], want[only], tolerance):
        return
    if not np.isfinite(got).all():
        raise submitted.wrong(NOT_FINITE, want, got)
    for sentence, wrong in mistakes().items():
        results = wrong if isinstance(wrong, list) else [wrong]
        if any(np.isfinite(result).all() and close(got, result, tolerance) for result in results):
            raise submitted.wrong(sentence, want, got)
    raise submitted.wrong(otherwise, want, got)


def expect(
    submitted: Submitted, *args: Any, want: Any = None, tolerance: float = 1e-9, only: Any = ...
) -> None:
    """Call the function, and compare its result with `want`: by default, the handout's formula."""
    if want is None:
        want = formulas.BY_NAME[submitted.name](*args)

    def mistakes() -> Mapping[str, Any]:
        return likely.BY_NAME[submitted.name](*args) if submitted.name in likely.BY_NAME else {}

    otherwise = "the result does not follow the handout's formula"
    match(submitted, submitted(*args), want, tolerance, mistakes, otherwise, only)
