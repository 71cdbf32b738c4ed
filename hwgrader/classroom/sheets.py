"""Spreadsheet files, as course systems export them and as people save them."""

from __future__ import annotations

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Final

from hwgrader.errors import InputError
from hwgrader.output import printable

MAX_BYTES = 50 * 2**20


@dataclass
class Sheet:
    header: list[str]
    rows: dict[int, list[str]]  # by line number; none is empty or shorter than the header
    separator: str
    encoding: str

    def column(self, *names: str) -> int | None:
        """Find a heading, whatever its letter case and spacing."""
        wanted = {squash(name) for name in names}
        return next((i for i, cell in enumerate(self.header) if squash(cell) in wanted), None)

    def like_this(self, rows: Iterable[Sequence[str]], quote_all: bool = False) -> bytes:
        """Write other rows with this file's separator and encoding."""
        text = io.StringIO()
        quoting: Final = csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL
        csv.writer(text, delimiter=self.separator, quoting=quoting).writerows(rows)
        return text.getvalue().encode(self.encoding, "surrogateescape")


def squash(text: str) -> str:
    return re.sub(r"[\W_]+", "", text).casefold()


def read_bytes(path: Path) -> bytes:
    if not path.is_file():
        raise InputError(f"{path} is not a file")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than {MAX_BYTES >> 20} MB")
    return path.read_bytes()


def read_sheet(data: bytes, label: str, fits: Callable[[Sheet], object]) -> Sheet | None:
    """Find the separator and header row under which the file `fits`. A title is passed over."""
    if data.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        raise InputError(f"{label} is a workbook or an archive: save it as CSV UTF-8")
    encoding = json.detect_encoding(data)  # Blackboard and Excel also write UTF-16
    try:
        text = data.decode(encoding, "surrogateescape")
    except UnicodeError:
        raise InputError(f"{label} is damaged or is not text") from None
    for separator in ",;\t|":
        # Were it not strict, an unclosed quotation mark would swallow the rows after it.
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, strict=True)
        rows, line, problem = [], 1, ""
        usual = csv.field_size_limit(MAX_BYTES)  # a Moodle cell can hold an essay
        try:
            for row in reader:
                rows += [(line, row)] * bool("".join(row).strip())
                line = reader.line_num + 1
        except csv.Error as error:
            problem = f"{label}, line {line}: check its quotation marks ({error})"
        finally:
            csv.field_size_limit(usual)
        for top, (_, header) in enumerate(rows[:20]):
            if len(header) > 1:
                below = {n: row + [""] * (len(header) - len(row)) for n, row in rows[top + 1 :]}
                if fits(sheet := Sheet(header, below, separator, encoding)):
                    if problem:
                        raise InputError(problem)
                    return sheet
    return None


def number(cell: str) -> float | None:
    """Read a number with either decimal sign. If it has both, the first groups thousands."""
    text = re.sub(r"\s|\.(?=\d{3},)|,(?=\d{3}\.)", "", cell).replace(",", ".")
    return float(text) if re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d\d?)?", text) else None


def as_text(value: str) -> str:
    """Keep a spreadsheet from reading a student's text as a formula."""
    value = printable(value).replace("\n", " ")
    return f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) else value


def our_csv(header: Sequence[str], rows: Iterable[Sequence[str | float | None]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerow(map(as_text, header))
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(
        [as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    return text.getvalue().encode("utf-8-sig")  # Excel needs the mark to recognise UTF-8
