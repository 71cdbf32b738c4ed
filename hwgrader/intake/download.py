"""Sort a download's entries into one submission for each student."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from hwgrader.assignment.folder import Assignment
from hwgrader.errors import InputError
from hwgrader.intake.entries import Entry, list_folder, list_zip
from hwgrader.intake.systems import SYSTEMS, Labels, folders

MAX_STUDENTS = 20_000
NO_SYSTEM = "a folder for each student"


@dataclass
class Member:
    student: str
    name: str
    entries: list[Entry]


@dataclass
class Download:
    system: str
    members: list[Member]
    strays: list[str]  # the entries that belong to nobody


def _tops(entries: list[Entry]) -> dict[str, Entry]:
    """The top level, including folders that a zip only implies."""
    return {e.parts[0]: e if len(e.parts) == 1 else Entry(e.parts[:1]) for e in entries}


@dataclass
class _Level:
    """One folder of a download, read as if it were the class."""

    entries: list[Entry]
    system: str
    labels: Labels
    beside: list[str]  # what lay beside the folders that enclose it

    @property
    def has_loose_work(self) -> bool:
        return any(e.path.lower().endswith(".py") and not e.parts[1:] for e in self.entries)

    @property
    def has_work_in_folders(self) -> bool:
        return any(e.path.lower().endswith((".py", ".zip")) and e.parts[1:] for e in self.entries)


def _recognise(entries: list[Entry], beside: list[str]) -> _Level:
    """Find the system that explains the most top-level entries."""
    tops = _tops(entries)
    readings = [(system, read(tops)) for system, read in SYSTEMS.items()]
    system, labels = max(readings, key=lambda reading: len(reading[1]))
    plain = folders(tops)
    if labels and len(labels) >= len(plain):
        return _Level(entries, system, labels, beside)
    return _Level(entries, NO_SYSTEM, plain, beside)


def _find_class(entries: list[Entry]) -> _Level:
    """Step into enclosing folders until the students are at the top."""
    levels = [_recognise(entries, [])]
    while True:
        level = levels[-1]
        if level.system != NO_SYSTEM:
            return level
        if levels[1:] and level.has_loose_work and not level.has_work_in_folders:
            break
        if len(level.labels) > 1:
            return level
        inside = [
            replace(e, parts=e.parts[1:])
            for e in level.entries
            if e.parts[0] in level.labels and e.parts[1:]
        ]
        if not inside:
            break
        beside = [e.path for e in level.entries if e.parts[0] not in level.labels]
        levels.append(_recognise(inside, level.beside + beside))
    # A class of one. The outer folder is the student's, unless the work lies a level deeper.
    return levels[1] if len(levels) > 2 and not levels[1].has_loose_work else levels[0]


def _sort_out(entries: list[Entry], path: Path) -> Download:
    level = _find_class(entries)
    system, labels = level.system, level.labels
    strays = level.beside + [top for top in _tops(level.entries) if top not in labels]
    members: dict[str, Member] = {}
    for entry in level.entries:
        if label := labels.get(top := entry.parts[0]):
            member = members.setdefault(label.student, Member(label.student, "", []))
            member.name = max(member.name, label.name)
            parts = (label.file or top, *entry.parts[1:])
            entry = replace(entry, parts=parts, when=label.when, late=label.late, time=label.time)
            member.entries.append(replace(entry, origin=top, doubt=label.doubt))
    if not members:
        raise InputError(
            f"{path} holds no students: expected a download from {', '.join(SYSTEMS)}, or "
            f"{NO_SYSTEM}. For a single submission, use `hwgrader check`"
        )
    if len(members) > MAX_STUDENTS:
        raise InputError(f"{path} holds more than {MAX_STUDENTS:,} students")
    return Download(system, [members[student] for student in sorted(members)], sorted(strays))


@contextmanager
def open_download(path: Path, assignment: Assignment) -> Iterator[Download]:
    """Sort a download into students. Their entries can be read until the block ends."""
    if path.is_dir():
        yield _sort_out(list_folder(path), path)
    elif path.is_file():
        with path.open("rb") as stream:
            yield _sort_out(list_zip(stream, str(path)), path)
    else:
        raise InputError(f"{path} is not a zip or a folder")
