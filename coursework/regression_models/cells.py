"""What a column of text holds: numbers or categories, and where a value is missing."""

import re
import unicodedata
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

MISSING = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "null", "?"})
NO_CATEGORY = "(missing)"
_NO_NUMBER = MISSING | {"none", "-", "."}
_FEW = 12  # so few different cells can be categories, even if most of them are numbers

_CURRENCY = "$€£¥₹₩₽₺"
_QUANTITY = re.compile(
    rf"(?P<sign>[-+(]?)(?P<currency>[{_CURRENCY}]?) ?"
    r"(?P<digits>[-+]?[.,]?\d[\d.,' ]*?(?:e[-+]?\d+)?)"
    rf" ?(?P<unit>(?:(?:[^\W\d_]|[%°{_CURRENCY}])[^\d()]{{0,7}})?)(?P<end>\)?)"
)
_NUMBER = {  # by decimal mark; thousands may be grouped
    mark: rf"[-+]?((\d+|[1-9]\d{{0,2}}([{group}' ]\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)"
    r"([eE][-+]?\d+)?"
    for mark, group in (".,", ",.")
}


class Column:
    """A column's cells, read under both decimal marks until the table has settled on one.

    `cells` is indexed by line. `markers` are the user's own spellings of a missing value.
    """

    def __init__(self, cells: pd.Series, markers: Collection[str] = ()) -> None:
        self.name, self.cells = str(cells.name), cells.str.strip()
        self._markers, self._lower = markers, self.cells.str.lower()
        absent = _NO_NUMBER | {marker.lower() for marker in markers}
        self._present = self.cells[~self._lower.isin(absent)]
        self._units, self._readings = _read(self._present)
        self._numeric = self._readings.notna().any(axis=1)
        self.unit = self._units[self._numeric].mode().get(0, "")
        plain_amount = (self._units == "") & (self.unit in _CURRENCY)
        self._fitting = self._numeric & ((self._units == self.unit) | plain_amount)

    def holds_numbers(self, mark: str | None = None) -> bool:
        """Tell numbers, perhaps with a stray cell, from text. None allows either decimal mark."""
        cells, odd = self._present, self._present[~self._fitting]
        if 2 * len(odd) >= len(cells) and 2 * odd.nunique() >= cells.nunique():
            return False
        strays = (self._unread(mark) if mark else ~self._fitting).sum()
        if strays <= max(1, len(cells) / 50):
            return True
        # Neither "0", "1", "2", "3+" nor tickets such as "113803" and "PC 17599" are amounts.
        return cells.nunique() > _FEW >= cells[~self._numeric].nunique()

    def evidence(self, mark: str) -> int:
        """Count the cells that are numbers under this decimal mark alone."""
        return int((self._readings[mark].notna() & self._readings.isna().any(axis=1)).sum())

    def ambiguous(self) -> pd.Series:
        """Return the cells that may well be thousands: "1,250", or "1.287" beside "741"."""
        point, comma = self._readings["."].abs(), self._readings[","].abs()
        if self.evidence(".") or self.evidence(","):
            return self._present[:0]
        beside_whole = ((point == comma) & point.between(10, 999)).any()
        return self._present[(point > comma) | (beside_whole & (point < comma))]

    def readings(self, mark: str) -> pd.Series:
        """Return each cell's value, or NaN if it has none."""
        return self._readings[mark].mask(~self._fitting).reindex(self.cells.index)

    def matches(self, markers: Collection[str], mark: str) -> pd.Series:
        """Say where any of these markers stands. A number matches in any spelling."""
        values = [x for x in map(number, markers) if not np.isnan(x)]
        return self._lower.isin([x.lower() for x in markers]) | self.readings(mark).isin(values)

    def numbers(self, mark: str) -> pd.Series:
        """Return floats, with NaN for a missing value. A stray cell is an error."""
        for line, cell in self._present[self._unread(mark)].items():
            style = " with a decimal comma" if mark == "," else ""
            if self.unit:
                style += f" in {self.unit}"
            raise ValueError(
                f"column {self.name!r} holds numbers, but {cell[:60]!r} on line {line} is not "
                f"a number{style}. Correct the cell, or pass it to --missing, or pass the "
                "column to --categorical or --drop"
            )
        return self.readings(mark).mask(self.matches(self._markers, mark))

    def categories(self, mark: str, verbatim: bool = False) -> pd.Series:
        """Return labels. Unless `verbatim`, "male." is spelled as the commoner "Male" is.

        An empty cell is a category too, and "NA" stays itself, since it may be a region.
        """
        cells = self.cells.mask((self.cells == "") | self.matches(self._markers, mark), NO_CATEGORY)
        commonest: dict[str, str] = {}
        spellings = () if verbatim else cells.value_counts().index
        changes = {cell: commonest.setdefault(fold(cell), cell) for cell in spellings}
        return cells.map(changes) if len(commonest) < len(changes) else cells

    def examples(self, mark: str) -> pd.Series:
        """Return the cells whose reading is worth showing: with a unit, or grouped thousands."""
        grouped = self._present.str.contains("," if mark == "." else ".", regex=False)
        return self._present[grouped | (self._units != "")]

    def _unread(self, mark: str) -> pd.Series:
        return ~self._fitting | self._readings[mark].isna()


def decimal_mark(columns: Sequence[Column], advice: str, comma_separated: bool = False) -> str:
    """Work out a table's decimal mark from the cells that can be read in only one way."""
    columns = [column for column in columns if column.holds_numbers()]
    points = sum(column.evidence(".") for column in columns)
    commas = sum(  # between commas, a few cells like "1,2" are lists of codes
        count
        for column in columns
        if (count := column.evidence(","))
        and not (comma_separated and column.cells.nunique() <= _FEW)
    )
    if commas > points:
        return ","
    for column in columns:
        cells = column.ambiguous()
        # Many cells like 1.287, and never a 1.28, outweigh what the other columns suggest.
        if len(cells) and (not points or ("." in cells.iloc[0] and cells.nunique() > _FEW)):
            raise ValueError(
                f"{cells.iloc[0]!r} on line {cells.index[0]} could hold decimals or thousands: "
                f"{advice}"
            )
    return "."


def is_missing(cell: str) -> bool:
    return cell.strip().lower() in MISSING


def looks_numeric(cell: str) -> bool:
    return _split(cell)[0] != ""


def number(text: str) -> float:
    """Read a number from the command line, or return NaN."""
    return float(pd.to_numeric(text.replace(",", "."), errors="coerce"))


def fold(label: str) -> str:
    """Reduce a category to what does not depend on how it was typed."""
    return " ".join(unicodedata.normalize("NFKC", label).casefold().split()).rstrip(".")


def _split(cell: str) -> tuple[str, str]:
    """Split "($1,200)" into "-1,200" and "$". Both are empty if the cell is not like a number."""
    if len(cell) >= 100:
        return "", ""
    text = " ".join(cell.lower().replace("\N{MINUS SIGN}", "-").split())
    if re.fullmatch(r"\d[\d.,]*[.,]\d+-", text):  # as ledgers write it; "2-" may be a grade
        text = "-" + text[:-1]
    found = _QUANTITY.fullmatch(text)
    if not found or (found["sign"] == "(") != bool(found["end"]):
        return "", ""
    return found["sign"].replace("(", "-") + found["digits"], found["currency"] + found["unit"]


def _read(cells: pd.Series) -> tuple[pd.Series, pd.DataFrame]:
    """Return each cell's unit, and its value under either decimal mark, or NaN."""
    places, distinct = pd.factorize(cells)
    digits = pd.Series(distinct, dtype=str)
    units, dressed = pd.Series("", digits.index), ~digits.str.fullmatch(r"-?[\d.,]+")
    if dressed.any():
        digits[dressed], units[dressed] = map(list, zip(*map(_split, digits[dressed].tolist())))
    readings = {}
    for mark, pattern in _NUMBER.items():
        valid = digits[digits.str.fullmatch(pattern)]
        plain = valid.str.replace(rf"[^-\d{mark}e]", "", regex=True).str.replace(",", ".")
        readings[mark] = plain.astype(float).replace([np.inf, -np.inf], np.nan)
    values = pd.DataFrame(readings, digits.index)
    return units.take(places).set_axis(cells.index), values.take(places).set_axis(cells.index)
