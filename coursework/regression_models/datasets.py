"""The data that a study runs on: the two built-in sets, or the user's own table."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.datasets import load_breast_cancer, load_diabetes

from . import cells
from .cells import Column
from .tables import Table, listing, read_table

MIN_ROWS = 20
MIN_CLASS_ROWS = 5
MAX_CATEGORIES = 100


@dataclass(frozen=True)
class Dataset:
    """Complete rows. For classification the target is 0 or 1, and its levels name the classes."""

    name: str
    description: str
    features: list[Column]
    target: Column
    lines: NDArray[np.int64]  # where each row came from, counted from 1
    dropped_rows: int = 0
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class TableOptions:
    """How to read a user's table. Columns are given by name or number."""

    target: str
    positive: Sequence[str] = ()
    features: Sequence[str] = ()
    drop: Sequence[str] = ()
    categorical: Sequence[str] = ()
    missing: Sequence[str] = ()
    decimal: str | None = None
    header: bool | None = None
    encoding: str = "utf-8-sig"


def diabetes() -> Dataset:
    """The default for regression, in raw units, from the copy inside scikit-learn."""
    data = load_diabetes(scaled=False)
    meanings = [
        "age in years",
        "sex, coded 1 or 2",
        "body mass index",
        "average blood pressure",
        "total serum cholesterol",
        "low-density lipoproteins",
        "high-density lipoproteins",
        "total cholesterol / HDL",
        "probably the log of serum triglycerides",
        "blood sugar",
    ]
    return Dataset(
        "Diabetes",
        "Ten measurements on each of 442 diabetes patients, and how far the disease had "
        "progressed a year later. From B. Efron, T. Hastie, I. Johnstone and R. Tibshirani, "
        '"Least Angle Regression", Annals of Statistics, 2004, as shipped in scikit-learn.',
        [
            Column(name, values, meaning=meaning)
            for name, values, meaning in zip(data.feature_names, data.data.T, meanings)
        ],
        Column("progression", data.target, meaning="disease progression after one year"),
        np.arange(1, len(data.target) + 1),
    )


def breast_cancer() -> Dataset:
    """The default for classification, in raw units, from the copy inside scikit-learn."""
    data = load_breast_cancer()
    return Dataset(
        "Breast Cancer Wisconsin (Diagnostic)",
        "569 images of cells drawn from breast masses with a fine needle, each diagnosed as "
        "benign or malignant. Ten properties of the cell nuclei were measured, such as radius, "
        "texture (the spread of grey levels) and concavity; each gives three features: its mean, "
        "its standard error and the mean of its three worst values. By W. H. Wolberg, "
        "W. N. Street and O. L. Mangasarian (1995), from the UCI Machine Learning Repository, "
        "as shipped in scikit-learn.",
        [Column(str(name), values) for name, values in zip(data.feature_names, data.data.T)],
        Column("diagnosis", 1.0 - data.target, ["benign", "malignant"]),  # its own 0 is malignant
        np.arange(1, len(data.target) + 1),
    )


def from_table(path: str | Path, options: TableOptions, *, classify: bool) -> Dataset:
    """Read a user's table. Whatever is skipped, merged or assumed is listed in the notes."""
    path = Path(path)
    table = read_table(path, options.encoding, options.header)
    notes = list(table.notes)
    target, *features = _read_columns(table, options, notes)
    features = [column for column in features if _is_usable(column, notes)]
    if not features:
        raise ValueError(f"the table has no usable feature beside the target. {' '.join(notes)}")

    gaps = np.isnan([column.values for column in (target, *features)])
    keep = gaps.sum(axis=0) == 0
    rows, dropped = int(keep.sum()), int((~keep).sum())
    if dropped:
        counts = zip((target, *features), gaps.sum(axis=1))
        where = ", ".join(f"{count} in {column.name!r}" for column, count in counts if count)
        notes.append(f"Dropped {dropped} of {len(keep)} rows for missing values: {where}.")
    if rows < MIN_ROWS:
        reason = f". {notes[-1]}" if dropped else ""
        raise ValueError(f"too few rows: {rows} are complete, and a study needs {MIN_ROWS}{reason}")

    target, *features = (replace(c, values=c.values[keep]) for c in (target, *features))
    if np.ptp(target.values) == 0:
        raise ValueError(f"the target {target.name!r} has the same value in every complete row")
    if classify:
        target = _two_classes(target, options.positive)
        notes.append(f"The positive class is {target.levels[1]!r}.")
    elif target.levels:
        raise ValueError(
            f"regression needs a numeric target, but {target.name!r} holds text "
            f"({listing(target.levels, 5)}). For classes, run the classification study"
        )
    description = f"The table {path.name}, with {target.name!r} as its target."
    lines = np.array(table.lines)[keep]
    return Dataset(path.name, description, features, target, lines, dropped, notes)


def _read_columns(table: Table, options: TableOptions, notes: list[str]) -> list[Column]:
    """Read the target, then the features that were asked for."""
    target = table.find(options.target)
    asked = [table.find(key) for key in options.features] or range(len(table.names))
    unwanted = {target, *map(table.find, options.drop)}
    for i in () if options.features else asked:
        if i not in unwanted and table.is_identifier(i):
            unwanted.add(i)  # in a sorted table it would give the target away
            notes.append(f"Left out {table.names[i]!r}: it only numbers the rows.")
    wanted = [target, *(i for i in dict.fromkeys(asked) if i not in unwanted)]
    categorical = set(map(table.find, options.categorical))
    mark = options.decimal or cells.decimal_mark(
        table.columns[i] for i in wanted if i not in categorical
    )
    if mark == ",":
        notes.append("Read commas as decimal marks.")
    columns = []
    for i in wanted:
        name, text = table.names[i], table.columns[i]
        if i in categorical:
            column, assumed = cells.read_categories(name, text, options.missing, verbatim=True)
        else:
            column, assumed = cells.read_column(name, text, table.lines, mark, options.missing)
        columns.append(column)
        notes += assumed
    return columns


def _is_usable(column: Column, notes: list[str]) -> bool:
    present = np.count_nonzero(~np.isnan(column.values))
    if 2 * present < len(column.values):
        notes.append(f"Left out {column.name!r}: more than half of its values are missing.")
    elif len(column.levels) > min(MAX_CATEGORIES, max(present / 2, MIN_ROWS / 2)):
        count = len(column.levels)
        notes.append(f"Left out {column.name!r}: {count} different texts are too many to encode.")
    else:
        return True
    return False


def _two_classes(target: Column, positive: Sequence[str]) -> Column:
    """Turn labels into 0 and 1. Of two classes, the one that sorts last is positive by default."""
    values, codes = np.unique(target.values, return_inverse=True)
    names = [target.levels[int(v)] if target.levels else f"{v:.15g}" for v in values]
    if not positive and len(names) > 2:
        raise ValueError(
            f"the target {target.name!r} has {len(names)} classes ({listing(names)}). "
            "Choose the positive one, or several, with --positive"
        )
    chosen = np.zeros(len(names), bool)
    for label in positive or names[-1:]:
        if target.levels:
            spell = str if label in names else cells.fold
            hits = np.array([spell(name) == spell(label) for name in names])
        else:
            hits = np.array([cells.number(name) == cells.number(label) for name in names])
        if not hits.any():
            raise ValueError(f"{target.name!r} has no class {label!r}, only {listing(names)}")
        chosen |= hits
    if chosen.all():
        raise ValueError("--positive names every class, which leaves no negative one")

    sides = [[name for name, hit in zip(names, chosen) if hit == side] for side in (False, True)]
    levels = [" or ".join(side) if len(side) <= 3 else f"{len(side)} classes" for side in sides]
    y = chosen[codes].astype(np.float64)
    for level, count in zip(levels, np.bincount(chosen[codes])):
        if count < MIN_CLASS_ROWS:
            raise ValueError(
                f"too few rows of class {level!r}: {count}, and each class needs {MIN_CLASS_ROWS}"
            )
    return Column(target.name, y, levels)
