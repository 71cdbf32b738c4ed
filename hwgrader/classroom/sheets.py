"""Spreadsheet files, as course systems export them and as people save them."""

from __future__ import annotations

import csv
import io
import itertools
import json
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Final

from hwgrader.errors import InputError
from hwgrader.output import printable

MAX_BYTES = 50 * 2**20
_TOP_ROWS = 20


@dataclass
class Sheet:
    header: list[str]
    rows: dict[int, list[str]]  # by line number; none is empty or shorter than the header
    above: dict[int, list[str]]  # a title, or rows that sorting has put above the header
    separator: str
    encoding: str

    def column(self, *names: str) -> int | None:
        """Find a heading, whatever its letter case and spacing."""
        wanted = {squash(name) for name in names}
        return next((i for i, cell in enumerate(self.header) if squash(cell) in wanted), None)

    def write_alike(self, rows: Iterable[Sequence[str]], quote_all: bool = False) -> bytes:
        """Write other rows with this file's separator and encoding."""
        text = io.StringIO()
        quoting: Final = csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL
        csv.writer(text, delimiter=self.separator, quoting=quoting).writerows(rows)
        return text.getvalue().encode(self.encoding, "surrogateescape")


def squash(text: str) -> str:
    """Keep only the letters and digits, in one case."""
    return re.sub(r"[\W_]+", "", text).casefold()


def read_bytes(path: Path) -> bytes:
    if not path.is_file():
        raise InputError(f"{path} is not a file")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than {MAX_BYTES >> 20} MB")
    return path.read_bytes()


def _rows(text: str, separator: str) -> tuple[dict[int, list[str]], str]:
    """The rows that are not empty, by line number, and what stopped the reading, if anything."""
    # Were it not strict, an unclosed quotation mark would swallow the rows after it.
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, strict=True)
    rows, line = {}, 1
    usual = csv.field_size_limit(MAX_BYTES)  # a Moodle cell can hold an essay
    try:
        for row in reader:
            if "".join(row).strip():
                rows[line] = row
            line = reader.line_num + 1
    except csv.Error as error:
        return rows, f"line {line}: check its quotation marks ({error})"
    finally:
        csv.field_size_limit(usual)
    return rows, ""


def read_sheet(
    data: bytes, label: str, fits: Callable[[Sheet], object], headings: Collection[str]
) -> Sheet | None:
    """Find the separator and header row under which the file `fits`.

    The header is near the top or, if it was sorted with the rows, has one of `headings`.
    """
    if data.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        raise InputError(f"{label} is a workbook or an archive: save it as CSV UTF-8")
    encoding = json.detect_encoding(data)  # Blackboard and Excel also write UTF-16
    try:
        text = data.decode(encoding, "surrogateescape")
    except UnicodeError:
        raise InputError(f"{label} is damaged or is not text") from None
    wanted = set(map(squash, headings))
    for separator in ",;\t|":
        rows, problem = _rows(text, separator)
        lines = [line for line, row in rows.items() if len(row) > 1]
        lower = (n for n in lines[_TOP_ROWS:] if not wanted.isdisjoint(map(squash, rows[n])))
        for top in itertools.chain(lines[:_TOP_ROWS], itertools.islice(lower, _TOP_ROWS)):
            header = rows[top]
            others = {n: row + [""] * (len(header) - len(row)) for n, row in rows.items()}
            above = {n: row for n, row in others.items() if n < top}
            below = {n: row for n, row in others.items() if n > top and row != header}
            if fits(sheet := Sheet(header, below, above, separator, encoding)):
                if problem:
                    raise InputError(f"{label}, {problem}")
                return sheet
    return None


def number(cell: str) -> float | None:
    """Read a number with either decimal sign. If it has both, the first groups thousands."""
    cell = unicodedata.normalize("NFKC", cell)
    text = re.sub(r"\s|\.(?=\d{3},)|,(?=\d{3}\.)", "", cell).replace(",", ".")
    return float(text) if re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d\d?)?", text) else None


def as_text(value: str) -> str:
    """Keep a spreadsheet from reading a student's text as a formula."""
    value = printable(value).replace("\n", " ")
    return f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) else value


def csv_bytes(header: Sequence[str], rows: Iterable[Sequence[str | float | None]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerow(map(as_text, header))
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(
        [as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    return text.getvalue().encode("utf-8-sig")  # Excel needs the mark to recognise UTF-8
