"""The data that a study runs on: the two built-in sets, or the user's own table."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from sklearn.datasets import load_breast_cancer, load_diabetes

from . import cells, tables
from .counters import row_numbers
from .tables import listing

MIN_ROWS = 20
MIN_CLASS_ROWS = 5
MAX_CATEGORIES = 100


@dataclass(frozen=True)
class Dataset:
    """Rows that have a target, indexed by where each came from, counted from 1.

    A feature holds text, or floats with NaN for a missing value. If `classes` names the negative
    and the positive class, the target is 0 or 1. `doubts` are the notes that a reader must see.
    """

    name: str
    description: str
    features: pd.DataFrame
    target: pd.Series
    classes: Sequence[str] = ()
    dropped_rows: int = 0
    notes: Sequence[str] = ()
    doubts: Sequence[str] = ()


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
    data = load_diabetes(scaled=False, as_frame=True).frame.rename(index=lambda i: i + 1)
    return Dataset(
        "Diabetes",
        "Ten measurements on each of 442 diabetes patients, and how far the disease had "
        "progressed a year later. They are age in years, sex (coded 1 or 2), body mass index, "
        "average blood pressure and six serum values: s1 total cholesterol, s2 LDL, s3 HDL, "
        "s4 total cholesterol / HDL, s5 probably the log of triglycerides, and s6 blood sugar. "
        "From B. Efron, T. Hastie, I. Johnstone and R. Tibshirani, "
        '"Least Angle Regression", Annals of Statistics, 2004, as shipped in scikit-learn.',
        data.drop(columns="target"),
        data["target"].rename("progression"),
    )


def breast_cancer() -> Dataset:
    """The default for classification, in raw units, from the copy inside scikit-learn."""
    data = load_breast_cancer(as_frame=True).frame.rename(index=lambda i: i + 1)
    return Dataset(
        "Breast Cancer Wisconsin (Diagnostic)",
        "569 images of cells drawn from breast masses with a fine needle, each diagnosed as "
        "benign or malignant. Ten properties of the cell nuclei were measured, such as radius, "
        "texture (the spread of grey levels) and concavity; each gives three features: its mean, "
        "its standard error and the mean of its three worst values. By W. H. Wolberg, "
        "W. N. Street and O. L. Mangasarian (1995), from the UCI Machine Learning Repository, "
        "as shipped in scikit-learn.",
        data.drop(columns="target").rename(columns=str),
        1.0 - data["target"].rename("diagnosis"),  # its own 0 is malignant
        ["benign", "malignant"],
    )


def from_table(path: str | Path, options: TableOptions, *, classify: bool) -> Dataset:
    """Read a user's table. Whatever is skipped, merged or assumed is in the notes or doubts."""
    path = Path(path)
    table = tables.parse(tables.read_text(path, options.encoding), options.header, options.target)
    if options.header is None and table.may_begin_with_names():
        raise ValueError(
            f"line {table.cells.index[0]} ({listing(table.cells.iloc[0], 5)}) could be column "
            "names or data: pass --header or --no-header"
        )
    notes, doubts = list(table.notes), list[str]()
    features = _read_columns(table, options, notes, doubts)
    target = features.pop(name := table.find(options.target))

    most = min(MAX_CATEGORIES, max(len(target), MIN_ROWS) / 2)
    if texts := [name for name, x in features.items() if x.dtype != float and x.nunique() > most]:
        features = features.drop(columns=texts)
        doubts.append(f"Left out {listing(texts)}: too many different texts to be categories.")
    if features.empty:
        reasons = " ".join([*notes, *doubts])
        raise ValueError(f"the table has no usable feature beside the target. {reasons}")

    if target.dtype != float:
        absent = [x for x in target.unique() if cells.is_missing(x) and x not in options.positive]
        target = target.mask(target.isin([*absent, cells.NO_CATEGORY]))
    if dropped := int(target.isna().sum()):
        doubts.insert(0, f"Left out {dropped:,} of {len(target):,} rows, which have no {name!r}.")
    target = target.dropna()
    if len(target) < MIN_ROWS:
        raise ValueError(f"too few rows: {len(target)} have a target, and a study needs {MIN_ROWS}")
    if target.nunique() == 1:
        raise ValueError(f"the target {name!r} has the same value in every row that has one")
    classes: list[str] = []
    if classify:
        target, classes = _two_classes(target, options.positive)
        notes.append(f"The positive class is {classes[1]!r}.")
    elif target.dtype != float:
        raise ValueError(
            f"regression needs a numeric target, but {name!r} holds text "
            f"({listing(target.unique(), 5)}). For classes, run the classification study"
        )
    description = f"The table {path.name}, with {name!r} as its target."
    rows = features.loc[target.index]
    return Dataset(path.name, description, rows, target, classes, dropped, notes, doubts)


def _read_columns(
    table: tables.Table, options: TableOptions, notes: list[str], doubts: list[str]
) -> pd.DataFrame:
    """Read the target and the features that were asked for, each as floats or as labels."""
    target, categorical = table.find(options.target), set(map(table.find, options.categorical))
    unwanted = {target, *map(table.find, options.drop)}
    asked = dict.fromkeys(map(table.find, options.features)) or table.cells
    names = [name for name in asked if name not in unwanted]
    if not options.features and (counters := row_numbers(table, names)):
        names = [name for name in names if name not in counters]
        doubts.append(
            f"Left out {listing(counters)}: such a column only numbers the rows. "
            "--features can keep it."
        )

    columns = [cells.Column(table.cells[name], options.missing) for name in (target, *names)]
    measured = [column for column in columns if column.name not in categorical]
    advice = "name the decimal mark, with --decimal comma or --decimal point"
    mark = options.decimal or cells.decimal_mark(measured, advice, table.separator == ",")
    if mark == ",":
        notes.append("Read commas as decimal marks.")
    unused = [x for x in options.missing if not any(c.matches([x], mark).any() for c in columns)]
    if unused:
        doubts.append(f"No cell matches --missing {listing(unused)}.")

    values = {}
    for column in columns:
        if column in measured and column.holds_numbers(mark):
            read, examples = column.numbers(mark), column.examples(mark)
        else:
            read = column.categories(mark, verbatim=column not in measured)
            examples = column.cells[(read != column.cells) & (read != cells.NO_CATEGORY)]
        values[column.name] = read
        for line, cell in examples.head(1).items():
            notes.append(f"Read {cell!r} in {column.name!r} as {read.astype(object)[line]!r}.")
    return pd.DataFrame(values)


def _two_classes(target: pd.Series, positive: Sequence[str]) -> tuple[pd.Series, list[str]]:
    """Turn labels into 0 and 1. Of two classes, the one that sorts last is positive by default."""
    numeric = target.dtype == float
    values = sorted(target.unique(), key=float if numeric else cells.fold)
    names = {value: f"{value:.15g}" if numeric else value for value in values}
    known = listing(names.values())
    if not positive and len(names) > 2:
        raise ValueError(
            f"the target {target.name!r} has {len(names)} classes ({known}). "
            "Choose the positive one, or several, with --positive"
        )
    chosen = set() if positive else {values[-1]}
    for label in positive:
        spell = cells.number if numeric else str if label in names else cells.fold
        if not (hits := {value for value in values if spell(names[value]) == spell(label)}):
            raise ValueError(f"{target.name!r} has no class {label!r}, only {known}")
        chosen |= hits
    if len(chosen) == len(values):
        raise ValueError("--positive names every class, which leaves no negative one")

    y, classes = target.isin(chosen), []
    for side in (False, True):
        members = [names[value] for value in values if (value in chosen) == side]
        classes.append(" or ".join(members) if len(members) <= 3 else f"{len(members)} classes")
        if (count := (y == side).sum()) < MIN_CLASS_ROWS:
            raise ValueError(
                f"too few rows of class {classes[-1]!r}: {count}, and it needs {MIN_CLASS_ROWS}"
            )
    return y.astype(float), classes
