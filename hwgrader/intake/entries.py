"""List what a folder or zip holds. Nothing is ever extracted, and no link is followed."""

from __future__ import annotations

import os
import posixpath
import re
import stat
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import IO

from hwgrader.errors import InputError

MAX_ENTRIES = 200_000
MAX_FOLDER_DEPTH = 30
# Left by editors, tools and operating systems; never anybody's work.
_LITTER = frozenset(
    {".DS_Store", "Thumbs.db", "desktop.ini", "__MACOSX", "__pycache__", "site-packages"}
    | {".git", ".ipynb_checkpoints", ".pixi", ".venv", ".idea", ".vscode", ".pytest_cache"}
)
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)


@dataclass(frozen=True)
class Entry:
    """A file, or with `read` None a folder. A download adds the fields from `when` on."""

    parts: tuple[str, ...]
    read: Callable[[], bytes] | None = None
    size: int = 0
    refused: str = ""  # why it will not be read
    when: tuple[int, ...] = ()  # sorts one student's files, oldest first
    late: bool = False
    time: datetime | None = None
    origin: str = ""  # the top-level name in the download
    doubt: str = ""  # why it may be somebody else's

    @property
    def path(self) -> str:
        return "/".join(self.parts)


def _is_litter(name: str) -> bool:
    return name in _LITTER or name.startswith("._")


def _read_file(path: str) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}") from None


def file_entry(path: Path) -> Entry:
    return Entry((path.name,), partial(_read_file, str(path)), path.stat().st_size)


def list_folder(folder: Path) -> list[Entry]:
    def walk(path: str, above: tuple[str, ...]) -> Iterator[Entry]:
        for child in sorted(os.scandir(path), key=lambda child: child.name):
            parts = (*above, child.name)
            if _is_litter(child.name):
                continue
            if child.is_symlink() or not (child.is_dir() or child.is_file()):
                yield Entry(parts, refused="it is a link or a special file")
            elif child.is_file():
                yield Entry(parts, partial(_read_file, child.path), child.stat().st_size)
            elif len(parts) > MAX_FOLDER_DEPTH:
                yield Entry(parts, refused=f"it is more than {MAX_FOLDER_DEPTH} folders deep")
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


def list_zip(stream: IO[bytes], label: str) -> list[Entry]:
    """List an archive. Its entries can be read for as long as `stream` stays open."""
    try:
        archive = zipfile.ZipFile(stream)
    except _ZIP_ERRORS as error:
        raise InputError(f"{label} is corrupt or not a zip archive: {error}") from None
    if len(archive.infolist()) > MAX_ENTRIES:
        raise InputError(f"{label} holds more than {MAX_ENTRIES:,} entries")

    def read(info: zipfile.ZipInfo) -> bytes:
        try:
            with archive.open(info) as member:
                return member.read(info.file_size + 1)  # whatever it would really inflate to
        except _ZIP_ERRORS as error:
            raise InputError(f"{label} is corrupt at {info.filename}: {error}") from None

    entries = []
    for info in archive.infolist():
        name = info.filename.replace("\\", "/")
        if re.match(r"/|[A-Za-z]:/|\.\.(/|$)", posixpath.normpath(name)):
            raise InputError(f"{label} has an entry that points outside it: {info.filename}")
        parts = tuple(part for part in name.split("/") if part not in ("", "."))
        if not parts or any(map(_is_litter, parts)):
            continue
        refused = ""
        if ".." in parts or stat.S_ISLNK(info.external_attr >> 16):
            refused = "it points outside its folder"
        elif len(parts) > MAX_FOLDER_DEPTH + 1:
            refused = f"it is more than {MAX_FOLDER_DEPTH} folders deep"
        elif info.flag_bits & 1:
            refused = "it is encrypted"
        elif info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            refused = "its compression is not Deflate"  # zipfile cannot bound the other kinds
        reader = None if name.endswith("/") else partial(read, info)
        entries.append(Entry(parts, reader, info.file_size, refused))
    return entries
