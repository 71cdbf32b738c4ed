"""Set the test rows aside, and cut the training rows into folds."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.model_selection import KFold, StratifiedKFold, train_test_split

from .._checks import Array
from .datasets import Dataset
from .settings import Settings
from .tables import listing

MAX_TERMS = 1000
MAX_CELLS = 50_000_000
_ONE_FOLD_ROWS = 20_000  # from here on, a single fold validates on thousands of rows

Places = NDArray[np.int64]
Fold = tuple[Places, Places]  # two parts of the training rows: one to fit on, one to validate on


@dataclass(frozen=True)
class Split:
    """Places in `y` and in `features`, whose columns all vary among the training rows."""

    features: pd.DataFrame
    y: Array
    train: Places
    test: Places
    folds: list[Fold]
    notes: list[str]
    doubts: list[str]


def split_rows(data: Dataset, settings: Settings) -> Split:
    """Split at random by the seed, keeping the share of each class if the target has classes."""
    y, seed = data.target.to_numpy(), settings.seed
    size = max(2, math.ceil(settings.test_size * len(y)))
    places, strata = np.arange(len(y)), y if data.classes else None
    train, test = train_test_split(places, test_size=size, random_state=seed, stratify=strata)
    splitter, doubts = KFold(5, shuffle=True, random_state=seed), []
    if data.classes:
        in_train, in_test = (min(y[rows].sum(), (1 - y[rows]).sum()) for rows in (train, test))
        if in_train < 2 or in_test < 1:
            raise ValueError("too few rows of the rarer class for this split: change --test-size")
        if in_test < 10:
            doubts.append(f"The rarer class has only {in_test:g} test row(s), so scores are rough.")
        splitter = StratifiedKFold(int(min(5, in_train)), shuffle=True, random_state=seed)
    if np.ptp(y[train]) == 0:
        raise ValueError(f"the target {data.target.name!r} is the same in every training row")
    folds = [(train[inside], train[outside]) for inside, outside in splitter.split(train, y[train])]

    variety = data.features.iloc[train].nunique(dropna=False)
    features = data.features.loc[:, variety > 1]
    _check_size(features, variety, data.target, settings.degree)
    notes = _encoding_notes(features, train)
    if constant := listing(variety.index[variety == 1]):
        notes.append(f"Left out {constant}: constant on the training rows.")
    gaps = features.isna().mean().sort_values(ascending=False, kind="stable")
    if gaps.any():
        (doubts if gaps.max() >= 0.05 else notes).append(
            f"Missing numbers in {listing(gaps.index[gaps > 0], 3)} (up to {gaps.max():.1%} of a "
            "column) were filled with the median of the training rows, and flagged."
        )
    rows = pd.util.hash_pandas_object(pd.concat([features, data.target], axis=1), index=False)
    if twins := rows.iloc[test].isin(rows.iloc[train]).sum():
        (doubts if twins >= 0.05 * size else notes).append(
            f"{twins:,} of {size:,} test rows equal a training row, which can flatter test scores."
        )
    folds = folds[:1] if len(train) > _ONE_FOLD_ROWS else folds
    return Split(features, y, train, np.sort(test), folds, notes, doubts)


def _encoding_notes(features: pd.DataFrame, train: Places) -> list[str]:
    text = features.select_dtypes(exclude="number")
    if text.empty:
        return []
    notes = [f"Encoded {listing(text, 6)} as categories."]
    new = text.apply(lambda column: ~column.isin(column.iloc[train].unique()))
    if count := new.any(axis=1).sum():
        notes.append(
            f"{count:,} test row(s) have a category that no training row has, in "
            f"{listing(text.columns[new.any()], 3)}. It counts as the column's commonest category."
        )
    return notes


def _check_size(features: pd.DataFrame, variety: pd.Series, target: pd.Series, degree: int) -> None:
    if features.empty:
        raise ValueError("every feature is constant on the training rows")
    numbers = features.select_dtypes("number")
    categories = (variety[features.columns.difference(numbers.columns)] - 1).sum()
    columns = int(numbers.shape[1] + numbers.isna().any().sum() + categories)
    width = math.comb(columns + degree, degree) - 1
    if width > MAX_TERMS or width * len(target) > MAX_CELLS:
        raise ValueError(
            f"{columns:,} features at degree {degree} give {width:,} terms on {len(target):,} "
            f"rows; the limits are {MAX_TERMS:,} terms and {MAX_CELLS:,} cells. Lower --degree, "
            "or choose columns with --features"
        )
    bound = 10.0 ** (60 // degree)  # squares, and the products of squares, must stay finite
    for name, peak in pd.concat([numbers, target], axis=1).abs().max().items():
        if peak > bound or 0 < peak < 1 / bound:
            raise ValueError(
                f"the values of {name!r} reach {peak:g}, outside {1 / bound:g} to {bound:g}: "
                "change their unit"
            )
