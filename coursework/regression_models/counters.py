"""Find the columns that only number the rows. In a sorted table they give the target away."""

import re

import pandas as pd

from .cells import MISSING
from .tables import Table

# What pandas and readr call an index that had no name, and what people call an id.
_INDEX = re.compile(r"(?i:unnamed: 0)(\.\d+)*|index|level_0|\.\.\.[12]")
_ID = re.compile(r"(?i:index|obs|row|rowid|row.?names|no\.?|#|(.*[\W_])?id)|.*[a-z]I[dD]|[A-Z]ID")


def row_numbers(table: Table, features: list[str]) -> list[str]:
    """Name the features that are an index, an id or a counter."""
    unnamed = table.cells.columns[: next((j for j, x in enumerate(table.header) if x), 0)]
    labels, counters = list[str](), list[str]()
    for name in features:
        if (numbers := _whole_numbers(table.cells[name].str.strip())) is None:
            continue
        is_index = (name in unnamed or _INDEX.fullmatch(name)) and _may_be_index(numbers)
        # R reads an index back as X, and saves a new one before it.
        was_index = re.fullmatch(r"X(\.\d+)?", name) and any(x in unnamed for x in labels)
        if is_index or (_ID.fullmatch(name) and numbers.is_unique):
            labels.append(name)
        elif numbers.is_unique and (was_index or _counts(numbers)):
            counters.append(name)
    # A counter that is the only feature to vary, such as a year, is meant.
    others = (table.cells[name] for name in features if name not in labels + counters)
    is_alone = len(counters) == 1 and all(column.nunique() == 1 for column in others)
    return labels if is_alone else labels + counters


def _whole_numbers(column: pd.Series) -> pd.Series | None:
    """Return a column's numbers, if all are whole and few are missing."""
    gaps = column.str.lower().isin(MISSING)
    if gaps.any():  # then pandas writes 1 as 1.0
        column = column[~gaps].str.removesuffix(".0")
    whole = gaps.mean() < 0.1 and column.str.fullmatch(r"[0-9]{1,18}").all()
    return column.astype("int64") if whole else None


def _may_be_index(numbers: pd.Series) -> bool:
    """Recognise an index, even with gaps from filtered rows or repeats from stacked tables."""
    return bool(2 * numbers.nunique() >= len(numbers) or (numbers.diff() == 1).mean() > 0.5)


def _counts(numbers: pd.Series) -> bool:
    in_order = (numbers.diff().abs() == 1).mean() > 0.5  # some rows may have been deleted
    return bool(in_order or numbers.max() - numbers.min() < len(numbers))  # or all shuffled
