"""What a marks folder stores: its records, its files and a cache.

docs/marks-folder.md describes the format.
"""

from __future__ import annotations

import contextlib
import hashlib
import json
import sqlite3
from collections.abc import Collection, Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from hwgrader.errors import InputError
from hwgrader.output import DISK_FULL, write_whole

FORMAT = 2
STATE = "hwgrader-state"
FILES = f"{STATE}/files"
DATABASE = f"{STATE}/marks.sqlite"
BACKUP = f"{STATE}/backup.json"
# A browser shows or saves these. Any other name might be run, so it becomes .txt or .bin.
SHOWN = (".pdf", ".png", ".jpg", ".jpeg", ".gif", ".webp", ".txt")
DOCUMENTS = (*SHOWN, ".heic", ".docx", ".xlsx", ".pptx", ".odt")
_SAFE_SUFFIXES = (*DOCUMENTS, ".zip", ".tar", ".gz", ".tgz", ".7z", ".rar")


class LostFile(Exception):
    """A stored file is missing or changed.

    It is no InputError, since the choice of files would take that for a student's damaged file.
    """


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def digest_of(value: object) -> str:
    """A digest of anything that JSON can hold."""
    return digest(json.dumps(value, default=vars).encode())


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (TypeError, ValueError):
        raise sqlite3.DatabaseError("a record cannot be read") from None


class Table:
    """Keys and values, both JSON, which can hold any file name. A dataclass is stored as a dict."""

    def __init__(self, database: sqlite3.Connection, name: str) -> None:
        self._run, self.name = database.execute, name
        self._run(f"CREATE TABLE IF NOT EXISTS {name} (key TEXT PRIMARY KEY, value TEXT NOT NULL)")

    def get(self, key: str, default: Any = None) -> Any:
        rows = self._run(f"SELECT value FROM {self.name} WHERE key = ?", [json.dumps(key)])
        return next((_parsed(value) for (value,) in rows.fetchall()), default)

    def __setitem__(self, key: str, value: object) -> None:
        row = json.dumps(key), json.dumps(value, default=vars)
        self._run(f"INSERT OR REPLACE INTO {self.name} VALUES (?, ?)", row)

    def __delitem__(self, key: str) -> None:
        self._run(f"DELETE FROM {self.name} WHERE key = ?", [json.dumps(key)])

    def __contains__(self, key: str) -> bool:
        rows = self._run(f"SELECT 1 FROM {self.name} WHERE key = ?", [json.dumps(key)])
        return bool(rows.fetchall())

    def as_dict(self) -> dict[str, Any]:
        rows = self._run(f"SELECT key, value FROM {self.name} ORDER BY key").fetchall()
        return {_parsed(key): _parsed(value) for key, value in rows}

    def clear(self) -> None:
        self._run(f"DELETE FROM {self.name}")


class MarksFolder:
    """Nothing lasts until `save`. Use `open_folder`."""

    def __init__(self, path: Path, database: sqlite3.Connection) -> None:
        self.path, self.database = path, database
        # In this mode SQLite keeps the lock until it is closed or the process ends.
        database.execute("PRAGMA locking_mode = EXCLUSIVE")
        database.execute("PRAGMA secure_delete = ON")
        database.execute("BEGIN EXCLUSIVE")
        (self.version,) = database.execute("PRAGMA user_version").fetchone()
        self._check()
        self.settings = Table(database, "settings")
        self.senders = Table(database, "senders")
        self.decisions = Table(database, "decisions")
        self.reported = Table(database, "reported")
        self.uploaded = Table(database, "uploaded")
        self.cache = Table(database, "cache")
        self._records = self.settings, self.senders, self.decisions, self.reported, self.uploaded
        self.unsaved: list[Path] = []
        self.restored = self.version == 0 and (path / BACKUP).exists()
        if self.restored:
            self._restore()
        database.execute(f"PRAGMA user_version = {FORMAT}")

    @property
    def is_new(self) -> bool:
        return self.version == 0

    def _check(self) -> None:
        self._require_known(self.version)
        (verdict,) = self.database.execute("PRAGMA integrity_check(1)").fetchone()
        if verdict != "ok":
            raise sqlite3.DatabaseError("it fails SQLite's integrity check")
        if self.is_new and self.database.execute("SELECT 1 FROM sqlite_master").fetchall():
            raise sqlite3.DatabaseError("it has lost its version")

    def _require_known(self, version: int) -> None:
        if version > FORMAT:
            raise InputError(f"{self.path} was written by a later hwgrader: upgrade to use it")

    def _restore(self) -> None:
        try:
            backup = json.loads((self.path / BACKUP).read_bytes())
            self.version = backup["version"]
            self._require_known(self.version)
            for table in self._records:
                for key, value in backup[table.name].items():
                    table[key] = value
        except (ValueError, KeyError, TypeError):
            raise InputError(
                f"{self.path / BACKUP} is damaged too. Delete it, and give the downloads, the "
                "roster and the late policy again. Your decisions stay in adjustments.csv"
            ) from None

    def commit(self) -> None:
        """Enough where only the cache has changed."""
        if self.database.in_transaction:  # after a failed write, SQLite may have rolled it back
            self.database.execute("COMMIT")
            self.version, self.unsaved = FORMAT, []
            self.database.execute("BEGIN EXCLUSIVE")

    def save(self) -> None:
        """Commit, and copy the records to the backup."""
        self.commit()
        records = {table.name: table.as_dict() for table in self._records}
        content, backup = json.dumps({"version": FORMAT, **records}).encode(), self.path / BACKUP
        if not backup.exists() or backup.read_bytes() != content:
            write_whole(backup, content)

    def compact(self) -> None:
        """Save, and rebuild the database, so that no free page holds what was deleted."""
        self.save()
        self.database.execute("COMMIT")
        self.database.execute("VACUUM")
        self.database.execute("BEGIN EXCLUSIVE")

    def keep(self, name: str, content: bytes) -> str:
        """Store a file once, and return the name under which it is kept."""
        suffix = PurePosixPath(name).suffix.lower()
        if suffix not in _SAFE_SUFFIXES:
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
        raise LostFile(
            f"{path} is lost or changed: give the download, roster or assignment that held it again"
        )

    def delete_files_except(self, needed: Collection[str]) -> None:
        for path in (self.path / FILES).iterdir():
            if path.name not in needed:
                path.unlink()


def _explain(error: sqlite3.Error, path: Path) -> str:
    """Before Python 3.11 an error carries no code, so SQLite's own words tell its kind."""
    database = path / DATABASE
    if "locked" in str(error):
        return f"another run is using {path}: wait until it ends"
    if "disk is full" in str(error):
        return f"{database} cannot be written: {DISK_FULL}"
    if any(words in str(error) for words in ("I/O error", "readonly", "unable to open")):
        return f"{database} cannot be used ({error}): check that its disk has room and is writable"
    if (path / BACKUP).exists():
        remedy = f"Delete it and run again: all is restored from {path / BACKUP}"
    else:
        remedy = (
            "Delete it, and give the downloads, the roster and the late policy again. "
            "Your decisions stay in adjustments.csv"
        )
    return f"{database} is damaged ({error}). {remedy}"


@contextlib.contextmanager
def open_folder(path: Path) -> Iterator[MarksFolder]:
    """Lock the folder, making it if need be. A run that stops before `save` leaves no trace."""
    made = [p for p in (path / FILES, *(path / FILES).parents) if not p.exists()]
    (path / FILES).mkdir(parents=True, exist_ok=True)
    folder = None
    try:
        connection = sqlite3.connect(path / DATABASE, timeout=0.1, isolation_level=None)
        with contextlib.closing(connection):
            folder = MarksFolder(path, connection)
            try:
                yield folder
            finally:
                for unsaved in folder.unsaved:
                    unsaved.unlink(missing_ok=True)
    except sqlite3.Error as error:
        raise InputError(_explain(error, path)) from None
    except LostFile as error:
        raise InputError(str(error)) from None
    finally:
        if folder and folder.is_new and made:
            with contextlib.suppress(OSError):
                (path / DATABASE).unlink()
                for empty in made:
                    empty.rmdir()
