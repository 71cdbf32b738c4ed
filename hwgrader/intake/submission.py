"""Choose, among everything that one student sent, the copy of each HW2 file to grade."""

from __future__ import annotations

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from hwgrader.assignment.folder import Assignment
from hwgrader.errors import InputError
from hwgrader.intake.entries import Entry, file_entry, list_folder, list_zip

MAX_SOURCE_BYTES = 2**20
MAX_UNPACKED_BYTES = 200 * 2**20  # all that is read for one student
MAX_ZIP_DEPTH = 3


@dataclass
class Attempt:
    time: datetime | None
    files: list[Entry]
    comments: list[str]
    sources: dict[str, bytes]
    slips: dict[str, str]


@dataclass
class Submission:
    sources: dict[str, bytes] = field(default_factory=dict)
    slips: dict[str, str] = field(default_factory=dict)
    time: datetime | None = None
    attempts: list[Attempt] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    doubtful: bool = False  # a person should check that the right files were graded
    renamed: bool = False
    late: bool = False

    def doubt(self, note: str) -> None:
        self.notes.append(note)
        self.doubtful = True


# What browsers, course systems and editors add to a name: " (1)", "-1", a UUID, " copy", ".txt".
_COPY = r"( ?\(\d+\)|-\d+|-[0-9a-f-]{36}|( -)? copy( \d+)?)*\.py(\.py|\.txt)?"


def _claim(file: str, name: str, source: bytes, assignment: Assignment) -> int:
    """3 for the right name or a copy of it, 2 for the right functions, 1 for a similar name."""
    defined = {n.decode() for n in re.findall(rb"(?m)^(?:def|class) +(\w+)", source)}
    fitting = [f for f, names in assignment.defines.items() if defined & set(names)]
    if fitting and file not in fitting:
        return 0
    if re.fullmatch(re.escape(file[:-3]) + _COPY, name, re.IGNORECASE):
        return 3
    return 2 if fitting else int(file[:-3].lower() in name.lower())


def _python_files(
    entries: Iterable[Entry], submission: Submission
) -> Iterator[tuple[Entry, bytes]]:
    """Read the Python files, looking inside zips, and note whatever had to be left out."""
    budget = MAX_UNPACKED_BYTES

    def search(entries: Iterable[Entry], depth: int) -> Iterator[tuple[Entry, bytes]]:
        nonlocal budget
        for entry in entries:
            name = entry.parts[-1].lower()
            is_zip, refused = name.endswith(".zip"), entry.refused
            wanted = entry.read and (is_zip or name.endswith((".py", ".py.txt")))
            if wanted and not is_zip and entry.size > MAX_SOURCE_BYTES:
                refused = f"it is larger than {MAX_SOURCE_BYTES >> 20} MB"
            elif wanted and entry.size > budget:
                refused = f"the submission unpacks to more than {MAX_UNPACKED_BYTES >> 20} MB"
            elif wanted and is_zip and depth == MAX_ZIP_DEPTH:
                refused = f"zips are nested more than {MAX_ZIP_DEPTH} deep"
            if refused:
                submission.doubt(f"{entry.path} was not read: {refused}")
            elif wanted and entry.read:
                budget -= entry.size
                data = entry.read()
                yield from unzip(entry, data, depth) if is_zip else [(entry, data)]
            budget -= 4096  # so that countless empty files run out too
            if budget <= 0:
                submission.doubt(f"nothing after {entry.path} was read: there are too many files")
                return

    def unzip(outer: Entry, data: bytes, depth: int) -> Iterator[tuple[Entry, bytes]]:
        try:
            members = [
                replace(
                    outer,
                    parts=outer.parts + member.parts,
                    read=member.read,
                    size=member.size,
                    refused=member.refused,
                )
                for member in list_zip(io.BytesIO(data), outer.path)
            ]
            yield from search(members, depth + 1)
        except InputError as error:  # one student's bad zip must not stop a class
            submission.doubt(str(error))

    return search(entries, 0)


def _natural(text: str) -> list[str]:
    return [piece.zfill(20) if piece.isdigit() else piece for piece in re.split(r"(\d+)", text)]


def _choose(entries: Sequence[Entry], assignment: Assignment) -> Submission:
    """Take the latest copy of each file, among those with the best claim to be that file."""
    submission = Submission()
    found = list(_python_files(entries, submission))
    chosen = []
    for file in assignment.files:
        ranked = [
            ((claim, e.when, e.parts[-1] == file, -len(e.parts), _natural(e.path)), e, source)
            for e, source in found
            if (claim := _claim(file, e.parts[-1], source, assignment))
        ]
        if not ranked:
            continue
        _, best, source = max(ranked, key=lambda candidate: candidate[0])
        chosen.append(best)
        submission.sources[file] = source
        if best.parts[-1] != file:
            submission.renamed = True
            submission.notes.append(f"{best.path} was graded as {file}")
        rivals = [e.path for _, e, other in ranked if e.when >= best.when and other != source]
        if rivals:
            submission.doubt(f"{best.path} was graded, and not the differing {rivals[0]}")
    others = [entry.parts[-1] for entry in entries if entry.read and entry not in chosen]
    if others and len(chosen) < len(assignment.files):
        submission.notes.append(
            f"also received: {', '.join(others[:4])}{' and more' * (len(others) > 4)}"
        )
    submission.late = any(entry.late for entry in chosen or entries)
    submission.time = max((entry.time for entry in chosen if entry.time), default=None)
    if len(submission.notes) > 8:
        submission.notes[5:-3] = [f"({len(submission.notes) - 8} more notes)"]
    return submission


def choose_files(
    entries: Sequence[Entry], assignment: Assignment, cutoff: datetime | None = None
) -> Submission:
    """Choose what to grade from the attempts up to `cutoff`."""
    in_time = [e for e in entries if not (cutoff and e.time and e.time > cutoff)]
    submission = _choose(in_time, assignment)
    for time in sorted({e.time for e in entries}, key=lambda time: time or datetime.min):
        then = _choose([e for e in entries if not (time and e.time and e.time > time)], assignment)
        files = [e for e in entries if e.time == time and e.read]
        submission.attempts.append(Attempt(time, files, [], then.sources, then.slips))
    for doubt in sorted({e.doubt for e in entries if e.doubt})[:1]:
        submission.doubt(doubt)
    return submission


def find_submission(paths: Sequence[Path], assignment: Assignment) -> Submission:
    """Choose from the folders and files that `hwgrader check` was given."""
    entries = []
    for path in paths:
        if all(
            (path / file).is_file() and not (path / file).is_symlink() for file in assignment.files
        ):
            entries += [file_entry(path / file) for file in assignment.files]
        elif path.is_dir():
            entries += list_folder(path)
        elif path.is_file():
            entries.append(file_entry(path))
        elif path.name not in assignment.files:  # an absent HW2 file is graded as missing
            raise InputError(f"{path} is not a file or a folder")
    return choose_files(entries, assignment)
