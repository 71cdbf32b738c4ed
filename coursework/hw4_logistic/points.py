"""The two classes of points in the plane: read from text files, or drawn from a seed."""

import re
from pathlib import Path

import numpy as np

from .._checks import Array, unmasked

MAX_POINTS = 5000  # in both classes together: their kernel matrix takes 200 MB
MAX_CHARACTERS = 2_000_000
MAX_COORDINATE = 1e15

COMMENT = re.compile(r"#(?!N/A|[A-Z/0]+[!?]).*")  # but not a spreadsheet's #VALUE! or #N/A


def sample_classes(n: int = 100, seed: int = 0) -> tuple[Array, Array]:
    """Draw n points, half from each of two Gaussians whose covariances differ."""
    rng = np.random.default_rng(seed)
    class0 = rng.normal(size=(n // 2, 2)) @ [[1.9, -0.8], [0, 1.7]] + [0.5, 0.5]
    class1 = rng.normal(size=(n - n // 2, 2)) @ [[1.3, 0.3], [0, 1.8]] + [4.5, 4.5]
    return class0, class1


def stack_classes(class0: Array, class1: Array) -> tuple[Array, Array]:
    """Return (X, y), with class 0 first."""
    unmasked(class0, "class0")
    unmasked(class1, "class1")
    return np.vstack([class0, class1]), np.repeat([0.0, 1.0], [len(class0), len(class1)])


def read_classes(path0: Path, path1: Path) -> tuple[Array, Array]:
    """Read two files with two numbers a line, or raise ValueError naming the line at fault.

    Empty lines, comments after # and headings above the first point are passed over.
    """
    (names0, class0), (names1, class1) = _read(path0), _read(path1)
    if names0 != names1 and names0 == names1[::-1]:
        raise ValueError(f"{path0} and {path1} name their columns in opposite orders; swap a pair")
    if np.array_equal(class0, class1):
        raise ValueError(f"{path0} and {path1} hold the same points; give one file for each class")
    return class0, class1


def _read(path: Path) -> tuple[list[str], Array]:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        text = file.read(MAX_CHARACTERS + 1)
    try:
        return _parse(text)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def _parse(text: str) -> tuple[list[str], Array]:
    """Return the columns' names, if they have any, and the points."""
    from ..regression_models import cells, tables  # these need the coursework extra

    if "\0" in text:
        raise ValueError("this is not plain text; save it as text or CSV, in UTF-8")
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"too large; the limit is {MAX_CHARACTERS:,} characters")
    table = tables.parse(COMMENT.sub("", text))
    lines, columns = table.cells.index, [cells.Column(x) for _, x in table.cells.items()]
    if len(columns) != 2:
        raise ValueError(f"line {lines[0]} must hold two numbers, but has {len(columns)} fields")
    if len(lines) > MAX_POINTS:
        raise ValueError(f"too many points; the limit is {MAX_POINTS:,}")

    mark = cells.decimal_mark(columns, advice="write decimals with a point, and no thousands mark")
    points = np.column_stack([column.readings(mark) for column in columns])
    if bad := list(lines[~(abs(points).max(axis=1) <= MAX_COORDINATE)]):  # which NaN fails too
        raise ValueError(
            f"line {bad[0]} must hold two numbers, each within {MAX_COORDINATE:g} of 0, "
            f"but reads {tables.listing(table.cells.loc[bad[0]])}"
        )
    if not table.header and list(table.cells.iloc[0]) == ["0", "1"] and (points % 1).any():
        raise ValueError(
            f"line {lines[0]}: 0 and 1 may be a point or the column names that pandas writes; "
            "delete the line, or write the point as 0.0 and 1.0"
        )
    return [name.lower() for name in table.cells] if table.header else [], points
