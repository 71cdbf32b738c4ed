"""Take one student out of the reports that were moved to earlier-1/, earlier-2/ and so on."""

from __future__ import annotations

import html
import io
import re
import zipfile
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from hwgrader.classroom.adjustments import fold
from hwgrader.classroom.reports.feedback_zip import zipped
from hwgrader.classroom.sheets import Sheet, read_sheet
from hwgrader.errors import InputError
from hwgrader.output import write_whole

_ID_COLUMNS = "student", "other", "Username", "ID", "Identifier", "OrgDefinedId"
_LONG_NUMBER = 5  # digits. A shorter one could as well be a mark or a line.
_ERASED = "(erased)"


@dataclass
class Traces:
    """How a student appears in files."""

    ids: list[str]
    names: list[str]
    stem: str  # of their feedback and their page

    @property
    def pattern(self) -> re.Pattern[str]:
        words = [w for w in (*self.ids, *self.names) if not w.isdigit() or len(w) >= _LONG_NUMBER]
        spellings = sorted({*words, *map(html.escape, words)}, key=len, reverse=True)
        either = "|".join(map(re.escape, spellings)) or "(?!)"
        return re.compile(rf"(?<![^\W_])(?:{either})(?![^\W_])", re.IGNORECASE)

    @property
    def link(self) -> str:
        return f'students/{quote(self.stem)}.html"'


def _from_sheet(data: bytes, traces: Traces) -> bytes:
    def id_columns(sheet: Sheet) -> list[int]:
        return [i for i in map(sheet.column, _ID_COLUMNS) if i is not None]

    try:
        sheet = read_sheet(data, "", id_columns, _ID_COLUMNS)
    except InputError:
        return data
    if not sheet:
        return data
    ids, columns = set(map(fold, traces.ids)), id_columns(sheet)
    rows = [*sheet.above.values(), sheet.header, *sheet.rows.values()]
    rest = [
        row
        for row in rows
        if ids.isdisjoint(fold(row[i].removeprefix("Participant ")) for i in columns)
    ]
    return data if rest == rows else sheet.write_alike(rest)


def _from_page(data: bytes, traces: Traces) -> bytes:
    first_cells = tuple(f"<tr><td>{html.escape(id_)}</td>" for id_ in traces.ids)

    def unless_theirs(match: re.Match[str]) -> str:
        return "" if traces.link in match[0] or match[0].startswith(first_cells) else match[0]

    pattern, text = traces.pattern, data.decode(errors="surrogateescape")
    for element in ("article", "tr", "a"):
        text = re.sub(f"(?s)<{element}[ >].*?</{element}>", unless_theirs, text)
    # What is left is replaced between tags only, since an id may be spelt like one.
    text = re.sub(">[^<]+", lambda match: pattern.sub(_ERASED, match[0]), text)
    return text.encode(errors="surrogateescape")


def _from_zip(data: bytes, traces: Traces) -> bytes:
    either = "|".join(map(re.escape, traces.ids))
    theirs = re.compile(f"[^_]*_({either})_|({either})-")  # see feedback_zip
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            names = archive.namelist()
            rest = {name: archive.read(name) for name in names if not theirs.match(name)}
    except zipfile.BadZipFile:
        return data
    return data if len(rest) == len(names) else zipped(rest)


def erase_from_earlier_reports(folder: Path, traces: Traces) -> None:
    erasers = {".csv": _from_sheet, ".xls": _from_sheet, ".html": _from_page, ".zip": _from_zip}
    for path in sorted(folder.glob("earlier-*/**/*")):
        if path.is_symlink() or not path.is_file():
            continue
        data, kind = path.read_bytes(), path.parent.name
        is_own = kind in ("feedback", "students") and path.stem == traces.stem
        if is_own or (kind == "similar" and traces.link.encode() in data):
            path.unlink()
        elif path.suffix in erasers and (rest := erasers[path.suffix](data, traces)) != data:
            write_whole(path, rest)
