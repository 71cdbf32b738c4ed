"""The files that a folder holds, to be read when they are needed. No link is followed."""

from __future__ import annotations

import os
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from enum import Enum
from functools import partial
from pathlib import Path

from hwgrader.errors import InputError

MAX_ENTRIES = 200_000
MAX_FOLDER_DEPTH = 30
MAX_FILE_BYTES = 200 * 2**20
# Left by editors, tools and operating systems; never anybody's work.
_JUNK = frozenset(
    {".DS_Store", "Thumbs.db", "desktop.ini", "__MACOSX", "__pycache__", "site-packages"}
    | {".git", ".ipynb_checkpoints", ".pixi", ".venv", ".idea", ".vscode", ".pytest_cache"}
)


class Refusal(Enum):
    """Why a file is not read."""

    SPECIAL = "it is a link or a special file"
    TOO_DEEP = f"it is more than {MAX_FOLDER_DEPTH} folders deep"
    TOO_LARGE = f"it is larger than {MAX_FILE_BYTES >> 20} MB"
    POINTS_OUTSIDE = "it points outside its folder"
    ENCRYPTED = "it is encrypted"
    NOT_DEFLATE = "its compression is not Deflate"  # zipfile cannot bound what others inflate to


@dataclass(frozen=True)
class Entry:
    """A file, or with `read` None a folder. A download adds the fields from `when` on."""

    parts: tuple[str, ...]
    read: Callable[[], bytes] | None = None
    size: int = 0
    refused: Refusal | None = None
    when: tuple[int, ...] = ()  # sorts one student's files, oldest first
    late: bool = False
    time: datetime | None = None
    origin: str = ""  # the top-level name in the download
    doubt: str = ""  # why it may be somebody else's
    delivery: int = 0  # tells apart the attempts of a system that numbers only files

    @property
    def moment(self) -> tuple[tuple[int, ...], int]:
        return self.when, self.delivery

    @property
    def path(self) -> str:
        return "/".join(self.parts)

    @property
    def name(self) -> str:
        return self.parts[-1]


def is_junk(name: str) -> bool:
    return name in _JUNK or name.startswith("._")


def composed(name: str) -> str:
    """Join letters and their accents, which macOS stores apart, so that names match a roster."""
    return unicodedata.normalize("NFC", name)


def _read_file(path: str) -> bytes:
    try:
        with open(path, "rb") as stream:
            return stream.read()
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}") from None


def file_entry(path: Path) -> Entry:
    return Entry((composed(path.name),), partial(_read_file, str(path)), path.stat().st_size)


def list_folder(folder: Path) -> list[Entry]:
    def walk(path: str, above: tuple[str, ...]) -> Iterator[Entry]:
        for child in sorted(os.scandir(path), key=lambda child: child.name):
            parts = (*above, composed(child.name))
            if is_junk(child.name):
                continue
            if child.is_symlink() or not (child.is_dir() or child.is_file()):
                yield Entry(parts, refused=Refusal.SPECIAL)
            elif child.is_file():
                yield Entry(parts, partial(_read_file, child.path), child.stat().st_size)
            elif len(parts) > MAX_FOLDER_DEPTH:
                yield Entry(parts, refused=Refusal.TOO_DEEP)
            else:
                yield Entry(parts)
                yield from walk(child.path, parts)

    entries = []
    try:
        for entry in walk(str(folder), ()):
            entries.append(entry)
            if len(entries) > MAX_ENTRIES:
                raise InputError(f"{folder} holds more than {MAX_ENTRIES:,} entries")
    except OSError as error:
        raise InputError(f"{error.filename} cannot be read: {error.strerror}") from None
    return entries
