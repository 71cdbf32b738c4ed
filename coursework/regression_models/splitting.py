"""Set the test rows aside, and encode the features from what the training rows hold."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import KFold, StratifiedKFold, train_test_split

from .._checks import Array
from .datasets import Dataset
from .settings import Settings
from .tables import listing

MAX_TERMS = 1000
MAX_CELLS = 50_000_000
_ONE_FOLD_ROWS = 20_000  # from here on, a single fold validates on thousands of rows

Indexes = NDArray[np.int64]


class Rows(NamedTuple):
    X: Array
    y: Array
    lines: Indexes


@dataclass(frozen=True)
class Split:
    """`folds` holds pairs of indexes into the training rows: to fit on, and to validate on."""

    names: list[str]
    train: Rows
    test: Rows
    folds: list[tuple[Indexes, Indexes]]
    notes: list[str]

    @property
    def sides(self) -> dict[str, Rows]:
        return {"train": self.train, "test": self.test}


def split_rows(data: Dataset, settings: Settings) -> Split:
    """Split at random by the seed, keeping the share of each class if the target has classes."""
    y, stratified = data.target.values, bool(data.target.levels)
    train, test = train_test_split(
        np.arange(len(y)),
        test_size=max(2, math.ceil(settings.test_size * len(y))),
        random_state=settings.seed,
        stratify=y if stratified else None,
    )
    count = min(5, int(np.bincount(y[train].astype(int)).min())) if stratified else 5
    if stratified and (count < 2 or np.ptp(y[test]) == 0):
        raise ValueError("too few rows of the rarer class for this split: change --test-size")
    if np.ptp(y[train]) == 0:
        raise ValueError(f"the target {data.target.name!r} is the same in every training row")
    splitter = StratifiedKFold if stratified else KFold
    folds = list(splitter(count, shuffle=True, random_state=settings.seed).split(train, y[train]))

    names, X, notes = _encode(data, train, settings.degree)
    whole = np.column_stack([X, y])
    seen = {row.tobytes() for row in whole[train]}
    if twins := sum(row.tobytes() in seen for row in whole[test]):
        notes.append(f"{twins} test row(s) equal a training row, which can flatter test scores.")
    if stratified and (fewest := np.bincount(y[test].astype(int)).min()) < 10:
        notes.append(f"The rarer class has only {fewest} test row(s), so test scores are rough.")
    train_rows, test_rows = (Rows(X[i], y[i], data.lines[i]) for i in (train, np.sort(test)))
    return Split(
        names, train_rows, test_rows, folds[: 1 if len(train) > _ONE_FOLD_ROWS else 5], notes
    )


def _encode(data: Dataset, train: Indexes, degree: int) -> tuple[list[str], Array, list[str]]:
    """Give each category seen in training a 0/1 column, except the first, the baseline."""
    terms: list[tuple[str, Array, float | None]] = []
    notes = []
    for column in data.features:
        seen = np.unique(column.values[train])
        if len(seen) == 1:
            notes.append(f"Left out {column.name!r}: it is constant on the training rows.")
        elif column.levels:
            levels = [column.levels[int(code)] for code in seen]
            terms += [
                (f"{column.name} = {level}", column.values, code)
                for level, code in zip(levels[1:], seen[1:])
            ]
            notes.append(f"Encoded {column.name!r} as categories: {listing(levels, 6)}.")
            if new := np.count_nonzero(~np.isin(column.values, seen)):
                notes[-1] += f" In {new} test row(s) it has a new one, read as {levels[0]!r}."
        else:
            terms.append((column.name, column.values, None))
    if not terms:
        raise ValueError("every feature is constant on the training rows")

    width = math.comb(len(terms) + degree, degree) - 1
    if width > MAX_TERMS or width * len(data.lines) > MAX_CELLS:
        raise ValueError(
            f"{len(terms):,} features at degree {degree} give {width:,} terms on "
            f"{len(data.lines):,} rows; the limits are {MAX_TERMS:,} terms and {MAX_CELLS:,} "
            "cells. Lower --degree, or choose columns with --features"
        )
    bound = 10.0 ** (60 // degree)  # squares, and the products of squares, must stay finite
    for column in (*data.features, data.target):
        if (peak := np.abs(column.values).max()) > bound or 0 < peak < 1 / bound:
            raise ValueError(
                f"the values of {column.name!r} reach {peak:g}, outside {1 / bound:g} to "
                f"{bound:g}: change their unit"
            )
    X = np.column_stack([values if code is None else values == code for _, values, code in terms])
    return [name for name, _, _ in terms], X.astype(np.float64), notes
