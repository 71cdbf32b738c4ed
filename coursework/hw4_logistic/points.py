"""The two classes of points in the plane: read from text files, or drawn from a seed."""

from __future__ import annotations

import csv
import re
from pathlib import Path

import numpy as np

from .._checks import Array, array

MAX_POINTS = 5000  # in both classes together: their kernel matrix takes 200 MB
MAX_CHARACTERS = 2_000_000
MAX_COORDINATE = 1e15

NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?")
COMMENT = re.compile(r"#(?!N/A|[A-Z/0]+[!?]).*")  # but not a spreadsheet's #VALUE! or #N/A
THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


def sample_classes(n: int = 100, seed: int = 0) -> tuple[Array, Array]:
    """Draw n points, half from each of two Gaussians whose covariances differ."""
    rng = np.random.default_rng(seed)
    class0 = rng.normal(size=(n // 2, 2)) @ [[1.9, -0.8], [0, 1.7]] + [0.5, 0.5]
    class1 = rng.normal(size=(n - n // 2, 2)) @ [[1.3, 0.3], [0, 1.8]] + [4.5, 4.5]
    return class0, class1


def stack_classes(class0: Array, class1: Array) -> tuple[Array, Array]:
    """Return (X, y), with class 0 first."""
    class0, class1 = array(class0, "class0", 2), array(class1, "class1", 2)
    return np.vstack([class0, class1]), np.repeat([0.0, 1.0], [len(class0), len(class1)])


def read_classes(path0: Path, path1: Path) -> tuple[Array, Array]:
    """Read two files with two numbers a line, or raise ValueError naming the line at fault.

    Empty lines, comments after # and headings above the first point are passed over.
    """
    (names0, class0), (names1, class1) = _read(path0), _read(path1)
    if names0 != names1 and names0 == names1[::-1]:
        raise ValueError(
            f"{path0} and {path1} name their columns in opposite orders; swap one pair"
        )
    if np.array_equal(class0, class1):
        raise ValueError(f"{path0} and {path1} hold the same points; give one file for each class")
    return class0, class1


def _read(path: Path) -> tuple[list[str], Array]:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        text = file.read(MAX_CHARACTERS + 1)
    try:
        return _parse(text)
    except (ValueError, csv.Error) as error:
        raise ValueError(f"{path}: {error}") from None


def _parse(text: str) -> tuple[list[str], Array]:
    """Return the words of the last heading, and the points."""
    if "\0" in text:
        raise ValueError("this is not plain text; save it as text or CSV, in UTF-8")
    if len(text) > MAX_CHARACTERS:
        raise ValueError(
            f"too large; the limits are {MAX_POINTS:,} points and {MAX_CHARACTERS:,} characters"
        )
    lines = {
        number: content
        for number, line in enumerate(text.replace("\N{MINUS SIGN}", "-").split("\n"), 1)
        if (content := COMMENT.sub("", line).strip()).strip(",;| ")
    }
    # The separator is whichever makes points of the most lines.
    sample = list(lines.values())[:100]
    separator = max(" ,;|", key=lambda s: sum(_is_point(_cells(line, s)) for line in sample))

    names: list[str] = []
    rows: dict[int, list[str]] = {}
    for number, line in lines.items():
        cells = _cells(line, separator)
        if _is_point(cells):
            rows[number] = cells
        elif not rows and _is_heading(cells):
            names = [cell.lower() for cell in cells]
        else:
            hint = "" if rows else " (if it is a title, start it with #)"
            raise ValueError(f"line {number} must hold two numbers, but reads {line[:60]!r}{hint}")
        if len(rows) > MAX_POINTS:
            raise ValueError(f"too many points; the limit is {MAX_POINTS:,}")
    if not rows:
        raise ValueError("no points found; each line must hold two numbers")
    return names, _coordinates(rows)


def _cells(line: str, separator: str) -> list[str]:
    """Split a line, minding quotes. Any run of white space counts as one space."""
    cells = next(csv.reader([" ".join(line.split())], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in cells if cell.strip()]


def _is_point(cells: list[str]) -> bool:
    return len(cells) == 2 and all(NUMBER.fullmatch(cell) for cell in cells)


def _is_heading(cells: list[str]) -> bool:
    """Tell a title or column names from a first point that is damaged, such as "NA 0.5"."""
    if not cells or cells[0].lower() == "class":
        return True
    if NUMBER.match(cells[0]) or cells[0].lower() in ("nan", "na", "n/a", "#n/a", "inf", "-inf"):
        return False
    return not NUMBER.fullmatch(cells[-1]) or (len(cells) > 2 and cells[-1].isdigit())


def _coordinates(rows: dict[int, list[str]]) -> Array:
    """Convert the cells, refusing those that could be read in two ways."""
    cells = [(number, cell) for number, row in rows.items() for cell in row]
    has_dots = any("." in cell for _, cell in cells)
    commas = [(number, cell) for number, cell in cells if "," in cell]
    if commas and (has_dots or all(THOUSANDS.fullmatch(cell) for _, cell in commas)):
        number, cell = commas[0]
        raise ValueError(
            f"line {number}: the comma in {cell[:60]!r} may mark decimals or thousands; "
            "write every number with a decimal point and no comma"
        )
    first = min(rows)
    if rows[first] == ["0", "1"] and (has_dots or commas):
        raise ValueError(
            f"line {first}: 0 and 1 may be a point or the column names that pandas writes; "
            "delete the line, or write the point as 0.0 and 1.0"
        )

    values = np.array([float(cell.replace(",", ".")) for _, cell in cells])
    number, cell = cells[abs(values).argmax()]
    if abs(values).max() > MAX_COORDINATE:
        raise ValueError(f"line {number}: {cell[:60]} is beyond the limit of {MAX_COORDINATE:g}")
    return values.reshape(-1, 2)
