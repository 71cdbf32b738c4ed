"""Open a class's download, and sort its entries into students."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from hwgrader.assignment.folder import Assignment
from hwgrader.errors import InputError
from hwgrader.intake.archives import Allowance, open_archive
from hwgrader.intake.entries import Entry, Refusal, list_folder
from hwgrader.intake.layout import Member, find_class
from hwgrader.intake.several_students import students_in
from hwgrader.intake.survey import is_wanted
from hwgrader.intake.systems import READERS, System

MAX_STUDENTS = 20_000
MAX_INFLATED_BYTES = 2**32  # of a download that is a compressed tar archive
_ONLY_STUDENT = "check the id: in a class of one, it is a guess among the folders"
_INDEX = "index.html (Brightspace's own list, which is not read: look there for students' comments)"


@dataclass
class Download:
    system: System
    members: list[Member]
    strays: list[str]  # the entries that belong to nobody


def _find_students(entries: list[Entry], path: Path, assignment: Assignment) -> Download:
    level = find_class(entries)
    members, strays = level.members, level.strays
    if not members:
        raise InputError(
            f"{path} holds no students: expected a download from {', '.join(READERS)}, or "
            f"{System.NONE}. For a single submission, use `hwgrader check`"
        )
    if len(members) > MAX_STUDENTS:
        raise InputError(f"{path} holds more than {MAX_STUDENTS:,} students")
    # Both branches read what grading will read, so that damage is found before any mark is given.
    if level.system is System.NONE:
        first = members[0].student
        members, left_out = students_in(members, assignment)
        strays += left_out
        if not members:
            raise InputError(f"{path} holds whole downloads, such as {first}: grade each by itself")
        if len(members) == 1:
            members[0].entries = [
                replace(entry, doubt=_ONLY_STUDENT) for entry in members[0].entries
            ]
    else:
        for entry in (entry for member in members for entry in member.entries):
            if entry.read and is_wanted(entry):
                entry.read()
    if level.system is System.BRIGHTSPACE:
        strays = [_INDEX if stray == "index.html" else stray for stray in strays]
    return Download(level.system, sorted(members, key=lambda m: m.student), sorted(strays))


@contextmanager
def open_download(path: Path, assignment: Assignment) -> Iterator[Download]:
    """Sort a download into students. Their entries can be read until the block ends."""
    if path.is_dir():
        yield _find_students(list_folder(path), path, assignment)
        return
    if not path.is_file():
        raise InputError(f"{path} is not a zip, a tar archive or a folder")
    allowance = Allowance(MAX_INFLATED_BYTES)
    with path.open("rb") as stream, open_archive(stream, str(path), allowance) as entries:
        for entry in entries:
            if entry.refused in (Refusal.ENCRYPTED, Refusal.NOT_DEFLATE):
                raise InputError(
                    f"{path} cannot be read: {entry.refused.value}. Unzip it, and give the folder"
                )
        yield _find_students(entries, path, assignment)
