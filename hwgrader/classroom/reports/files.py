"""Write the reports into the marks folder, and keep any that a person has changed."""

from __future__ import annotations

import contextlib
import itertools
import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from hwgrader.classroom.folder import MarksFolder, digest
from hwgrader.output import write_whole

# What hwgrader wrote before it kept any state in a marks folder.
_OLDEST_REPORTS = ("gradebook.csv", "summary.html", "feedback")


def file_stems(students: list[str]) -> dict[str, str]:
    """Name a file for each id: safe on any system, and distinct even where case is ignored."""
    uses = Counter(student.lower() for student in students)

    def stem(student: str) -> str:
        safe = re.sub(r"[^A-Za-z0-9_. -]|^[. -]", "_", student)[:60]
        reserved = re.fullmatch(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\..*)?", safe)
        if safe and safe == student and uses[student.lower()] == 1 and not reserved:
            return safe
        return f"{safe.replace('.', '_')}~{digest(ascii(student).encode())[:10]}"

    return {student: stem(student) for student in students}


class ReportFiles:
    """Use `writing_reports`."""

    def __init__(self, path: Path, written: dict[str, str]) -> None:
        self.path = path
        self.written = written  # the digest of each report, as we wrote it
        self.moved: list[str] = []
        self._outdated = set(written)

    @cached_property
    def earlier_folder(self) -> Path:
        folders = (self.path / f"earlier-{number}" for number in itertools.count(1))
        return next(path for path in folders if not path.exists())

    def move_aside(self, name: str) -> None:
        if (self.path / name).exists():
            (self.earlier_folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).rename(self.earlier_folder / name)
            self.moved.append(name)

    def _on_disk(self, name: str) -> str | None:
        try:
            return digest((self.path / name).read_bytes())
        except FileNotFoundError:
            return None

    def write(self, name: str, content: str | bytes) -> None:
        content = content.encode() if isinstance(content, str) else content
        old, new = self._on_disk(name), digest(content)
        if old != new:
            if old not in (None, self.written.get(name)):
                self.move_aside(name)
            write_whole(self.path / name, content)
        self.written[name] = new
        self._outdated.discard(name)

    def remove_outdated(self) -> None:
        """Remove the reports that an earlier run wrote, and this one did not."""
        for name in sorted(self._outdated):
            if not (self.path / name).resolve().is_relative_to(self.path.resolve()):
                continue
            if self._on_disk(name) == self.written.pop(name):
                (self.path / name).unlink()
            else:
                self.move_aside(name)


@contextlib.contextmanager
def writing_reports(folder: MarksFolder) -> Iterator[ReportFiles]:
    """However the block ends, the folder records what was written."""
    files = ReportFiles(folder.path, folder.settings.get("written", {}))
    try:
        if "written" not in folder.settings:
            for name in _OLDEST_REPORTS:
                files.move_aside(name)
        yield files
        files.remove_outdated()
    finally:
        if folder.database.in_transaction:  # or a failed write has ended it, and is the error
            folder.settings["written"] = files.written
            folder.save()
