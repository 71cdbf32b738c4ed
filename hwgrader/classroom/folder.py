"""The marks folder: what it remembers, and how reports are written into it.

docs/marks-folder.md describes the format.
"""

from __future__ import annotations

import contextlib
import hashlib
import itertools
import json
import sqlite3
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any

from hwgrader.errors import InputError
from hwgrader.output import write_whole

FORMAT = 1
STATE = "hwgrader-state"
FILES = f"{STATE}/files"
_BEFORE_FORMAT_1 = ("gradebook.csv", "summary.html", "feedback")
# A browser shows or saves these. Any other name might be run, so it becomes .txt or .bin.
SHOWN = (".pdf", ".png", ".jpg", ".jpeg", ".gif", ".webp", ".txt")
DOCUMENTS = (*SHOWN, ".heic", ".docx", ".xlsx", ".pptx", ".odt")
_INERT = (*DOCUMENTS, ".zip", ".tar", ".gz", ".tgz", ".7z", ".rar")


class _LostFile(Exception):
    """Not yet an InputError, which the choice of files would take for a student's damaged file."""


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


class Table:
    """Keys and values, both JSON, which can hold any file name."""

    def __init__(self, database: sqlite3.Connection, name: str) -> None:
        self._run, self._name = database.execute, name
        self._run(f"CREATE TABLE IF NOT EXISTS {name} (key TEXT PRIMARY KEY, value TEXT NOT NULL)")

    def get(self, key: str, default: Any = None) -> Any:
        row = self._run(f"SELECT value FROM {self._name} WHERE key = ?", [json.dumps(key)])
        return next((json.loads(value) for (value,) in row.fetchall()), default)

    def __setitem__(self, key: str, value: object) -> None:
        row = json.dumps(key), json.dumps(value, default=vars)
        self._run(f"INSERT OR REPLACE INTO {self._name} VALUES (?, ?)", row)

    def __contains__(self, key: str) -> bool:
        row = self._run(f"SELECT 1 FROM {self._name} WHERE key = ?", [json.dumps(key)])
        return bool(row.fetchall())

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(json.loads(k) for (k,) in self._run(f"SELECT key FROM {self._name}")))

    def clear(self) -> None:
        self._run(f"DELETE FROM {self._name}")


class MarksFolder:
    """Nothing lasts until `save`. Use `open_folder`."""

    def __init__(self, path: Path, database: sqlite3.Connection) -> None:
        self.path, self._database = path, database
        # In this mode SQLite keeps the lock until it is closed or the process ends.
        database.execute("PRAGMA locking_mode = EXCLUSIVE")
        database.execute("BEGIN EXCLUSIVE")
        (version,) = database.execute("PRAGMA user_version").fetchone()
        if version > FORMAT:
            raise InputError(f"{path} was written by a later hwgrader: upgrade to use it")
        self.is_new = version == 0
        database.execute(f"PRAGMA user_version = {FORMAT}")
        self.settings = Table(database, "settings")
        self.students = Table(database, "students")
        self.cache = Table(database, "cache")
        self.unsaved: list[Path] = []
        self.set_aside: list[str] = []
        self._written: dict[str, str] = self.settings.get("written", {})
        self._stale = set(self._written)

    def save(self) -> None:
        if self.is_new:
            for name in _BEFORE_FORMAT_1:
                self._set_aside(name)
        self._database.execute("COMMIT")
        self.is_new, self.unsaved = False, []
        self._database.execute("BEGIN EXCLUSIVE")

    def keep(self, name: str, content: bytes) -> str:
        """Store a file once, and return the name under which it is kept."""
        suffix = PurePosixPath(name).suffix.lower()
        if suffix not in _INERT:
            suffix = ".bin" if b"\0" in content[:4096] else ".txt"
        path = self.path / FILES / (digest(content) + suffix)
        if not path.exists():
            self.unsaved.append(path)
        elif path.read_bytes() == content:
            return path.name
        write_whole(path, content)
        return path.name

    def read(self, kept: str) -> bytes:
        path = self.path / FILES / kept
        if path.is_file() and kept.startswith(digest(content := path.read_bytes())):
            return content
        raise _LostFile(
            f"{path} is lost or changed: give the download or roster that held it again"
        )

    @cached_property
    def shelf(self) -> Path:
        shelves = (self.path / f"earlier-{number}" for number in itertools.count(1))
        return next(path for path in shelves if not path.exists())

    def _set_aside(self, name: str) -> None:
        if (self.path / name).exists():
            (self.shelf / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).rename(self.shelf / name)
            self.set_aside.append(name)

    def _on_disk(self, name: str) -> str | None:
        try:
            return digest((self.path / name).read_bytes())
        except FileNotFoundError:
            return None

    def write(self, name: str, content: str | bytes) -> None:
        """Write a report. If a person has changed the last one, keep theirs too."""
        content = content.encode() if isinstance(content, str) else content
        old, new = self._on_disk(name), digest(content)
        if old != new:
            if old not in (None, self._written.get(name)):
                self._set_aside(name)
            write_whole(self.path / name, content)
        self._written[name] = new
        self._stale.discard(name)

    @contextlib.contextmanager
    def reporting(self) -> Iterator[None]:
        """Enclose a run's calls of `write`. Reports that it did not write are out of date."""
        try:
            yield
            for name in sorted(self._stale):
                if not (self.path / name).resolve().is_relative_to(self.path.resolve()):
                    continue
                if self._on_disk(name) == self._written.pop(name):
                    (self.path / name).unlink()
                else:
                    self._set_aside(name)
        finally:
            self.settings["written"] = self._written
            self.save()


@contextlib.contextmanager
def open_folder(path: Path) -> Iterator[MarksFolder]:
    """Lock the folder, making it if need be. A run that stops before `save` leaves no trace."""
    made = [p for p in (path / FILES, *(path / FILES).parents) if not p.exists()]
    (path / FILES).mkdir(parents=True, exist_ok=True)
    file, folder = path / STATE / "marks.sqlite", None
    try:
        with contextlib.closing(sqlite3.connect(file, timeout=0.1, isolation_level=None)) as db:
            folder = MarksFolder(path, db)
            try:
                yield folder
            finally:
                for unsaved in folder.unsaved:
                    unsaved.unlink(missing_ok=True)
    except sqlite3.Error as error:
        if "locked" in str(error):
            raise InputError(f"another run is using {path}: wait until it ends") from None
        raise InputError(f"{file} cannot be used: {error}") from None
    except _LostFile as error:
        raise InputError(str(error)) from None
    finally:
        if folder and folder.is_new and made:
            with contextlib.suppress(OSError):
                file.unlink()
                for empty in made:
                    empty.rmdir()
