"""Choose, among everything that one student sent, the copy of each HW2 file to grade."""

from __future__ import annotations

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from hwgrader.errors import InputError
from hwgrader.handout import FILES
from hwgrader.intake.entries import Entry, file_entry, list_folder, list_zip

MAX_SOURCE_BYTES = 2**20
MAX_UNPACKED_BYTES = 200 * 2**20  # all that is read for one student
MAX_ZIP_DEPTH = 3


@dataclass
class Submission:
    sources: dict[str, bytes] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    candidates: list[tuple[str, ...]] = field(default_factory=list)  # the paths chosen from
    doubtful: bool = False  # a person should check that the right files were graded
    renamed: bool = False
    late: bool = False

    def doubt(self, note: str) -> None:
        self.notes.append(note)
        self.doubtful = True


# What browsers, course systems and editors add to a name: " (1)", "-1", a UUID, " copy", ".txt".
_COPY = r"( ?\(\d+\)|-\d+|-[0-9a-f-]{36}|( -)? copy( \d+)?)*\.py(\.py|\.txt)?"


def _claim(file: str, name: str, source: bytes) -> int:
    """3 for the right name or a copy of it, 2 for the right functions, 1 for a similar name."""
    problem = file.split("_")[1]
    fits = re.findall(rb"def +fit_(linear|logistic)_regression_gd\b", source)
    if fits and problem.encode() not in fits:  # the other problem, whatever it is called
        return 0
    if re.fullmatch(file.removesuffix(".py") + _COPY, name, re.IGNORECASE):
        return 3
    if fits:
        return 2
    return int(bool(re.match(rf"(?!test_).*hw2[\W_]*{problem}", name, re.IGNORECASE)))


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
                replace(member, parts=outer.parts + member.parts, when=outer.when, late=outer.late)
                for member in list_zip(io.BytesIO(data), outer.path)
            ]
            yield from search(members, depth + 1)
        except InputError as error:  # one student's bad zip must not stop a class
            submission.doubt(str(error))

    return search(entries, 0)


def _natural(text: str) -> list[str]:
    return [piece.zfill(20) if piece.isdigit() else piece for piece in re.split(r"(\d+)", text)]


def choose_files(entries: Sequence[Entry]) -> Submission:
    """Take the latest copy of each file, among those with the best claim to be that file."""
    submission = Submission()
    found = list(_python_files(entries, submission))
    chosen = []
    for file in FILES:
        ranked = [
            ((claim, e.when, e.parts[-1] == file, -len(e.parts), _natural(e.path)), e, source)
            for e, source in found
            if (claim := _claim(file, e.parts[-1], source))
        ]
        if not ranked:
            continue
        submission.candidates += [entry.parts for _, entry, _ in ranked]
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
    if others and len(chosen) < len(FILES):
        submission.notes.append(
            f"also received: {', '.join(others[:4])}{' and more' * (len(others) > 4)}"
        )
    submission.late = any(entry.late for entry in chosen or entries)
    if len(submission.notes) > 8:
        submission.notes[5:-3] = [f"({len(submission.notes) - 8} more notes)"]
    return submission


def find_submission(paths: Sequence[Path]) -> Submission:
    """Choose from the folders and files that `hwgrader check` was given."""
    entries = []
    for path in paths:
        if all((path / file).is_file() and not (path / file).is_symlink() for file in FILES):
            entries += [file_entry(path / file) for file in FILES]
        elif path.is_dir():
            entries += list_folder(path)
        elif path.is_file():
            entries.append(file_entry(path))
        elif path.name not in FILES:  # an absent HW2 file is graded as missing
            raise InputError(f"{path} is not a file or a folder")
    return choose_files(entries)
