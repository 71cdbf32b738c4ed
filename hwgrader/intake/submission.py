"""Choose, among everything that one student sent, the copy of each file to grade."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from hwgrader.assignment.folder import Assignment
from hwgrader.errors import InputError
from hwgrader.intake.archives import is_archive
from hwgrader.intake.choice import Choice, number_attempts
from hwgrader.intake.entries import Entry, file_entry, list_folder
from hwgrader.intake.modules import may_import_own
from hwgrader.intake.notes import doubts, remarks
from hwgrader.intake.receipts import Receipt, is_receipt, read_receipt
from hwgrader.intake.several_students import holds_a_download, student_folders
from hwgrader.intake.survey import MAX_UNPACKED_BYTES, Survey
from hwgrader.output import listed
from hwgrader.times import is_past

MAX_NOTES = 10
MAX_QUOTED = 200  # characters of a comment
_USE_CLASS = "grade a class with `hwgrader class`, or give one student's files"


@dataclass
class Attempt:
    time: datetime | None
    files: list[Entry]  # as sent, graded or not, receipts apart
    receipts: list[Receipt]
    sources: dict[str, bytes]  # what would have been graded, had this been the last attempt
    slips: dict[str, str]

    @property
    def comments(self) -> list[str]:
        """What the student typed in a receipt's text box and comments."""
        return [text for receipt in self.receipts for text in receipt.comments]


@dataclass
class Submission:
    sources: dict[str, bytes] = field(default_factory=dict)  # by path, own modules too
    slips: dict[str, str] = field(default_factory=dict)  # why a file costs a slip, as a clause
    notes: list[str] = field(default_factory=list)
    private: list[str] = field(default_factory=list)  # the notes that are for the marker alone
    doubtful: bool = False  # a person should check that the right files were graded
    renamed: bool = False
    late: bool = False  # Canvas's flag
    time: datetime | None = None  # of the latest graded file
    attempts: list[Attempt] = field(default_factory=list)  # oldest first


def comment_note(comment: str) -> str:
    line = re.sub(r"\s+", " ", comment)
    if len(line) > MAX_QUOTED:
        line = line[:MAX_QUOTED] + "..."
    return f'the student wrote: "{line}"'


def _submission(
    entries: Sequence[Entry], survey: Survey, assignment: Assignment, cutoff: datetime | None
) -> Submission:
    numbers = number_attempts(entries, survey)
    groups: dict[int, list[Entry]] = {}
    for entry in sorted(entries, key=lambda entry: entry.moment):
        groups.setdefault(numbers[entry.moment], []).append(entry)

    attempts, counted = [], set[int]()
    choice = Choice([], [], numbers, assignment)
    for number, group in groups.items():
        sent = [copy for copy in survey.copies if numbers[copy.entry.moment] == number]
        so_far = counted | {number}
        scripts = [script for script in survey.scripts if numbers[script.entry.moment] in so_far]
        then = Choice(choice.copies + sent, scripts, numbers, assignment)
        files = [e for e in group if (e.read or e.refused) and not is_receipt(e)]
        receipts = [read_receipt(e) for e in group if is_receipt(e)]
        attempts.append(Attempt(group[0].time, files, receipts, then.sources, then.slips))
        if not is_past(cutoff, group[0].time):
            counted.add(number)
            choice = then

    private = sorted({entry.doubt for entry in entries if entry.doubt})[:1]
    private += [comment_note(comment) for attempt in attempts for comment in attempt.comments]
    doubted = private.copy()
    if after := [e.path for a in attempts if is_past(cutoff, a.time) for e in a.files]:
        doubted.append(f"sent after the cutoff, and not graded: {listed(after)}")
    doubted += doubts(choice, survey, counted)
    notes = remarks(choice, survey, counted) + doubted
    if len(notes) > MAX_NOTES:
        notes[MAX_NOTES - 4 : -3] = [f"({len(notes) - MAX_NOTES + 1} more notes)"]
    graded = [copy.entry for copy in choice.graded.values()]
    return Submission(
        choice.sources,
        choice.slips,
        notes,
        private,
        doubtful=bool(doubted),
        renamed=not all(map(choice.is_as_asked, choice.graded.values())),
        late=any(entry.late for entry in graded or entries),
        time=max((entry.time for entry in graded if entry.time), default=None),
        attempts=attempts,
    )


def choose_files(
    entries: Sequence[Entry], assignment: Assignment, cutoff: datetime | None = None
) -> Submission:
    """Read one student's files. Attempts after `cutoff` are listed and noted, but not graded."""
    return _submission(entries, Survey(entries, assignment), assignment, cutoff)


def _solution_entries(assignment: Assignment) -> list[Entry]:
    paths = {path: file for path, file in assignment.solution.items() if file.is_file()}
    if len(paths) == len(assignment.files):  # with its own modules
        paths = {p: paths.get(p) or assignment.python_files[p] for p in assignment.solution_sources}
    return [replace(file_entry(file), parts=(*path.split("/"),)) for path, file in paths.items()]


def _list_own_folder(folder: Path, assignment: Assignment) -> list[Entry]:
    """List a folder that `check` was given.

    If it has every file under the right name, each with a function written, list only those and,
    while one is unfinished, the notebooks beside them. If one of them may import a module of the
    student's own, list everything.
    """
    paths = [folder / file for file in assignment.files]
    solution = list(assignment.solution.values())
    if all(path.is_relative_to(folder.resolve()) for path in (*solution, assignment.folder)):
        return _solution_entries(assignment)  # and not its reference, nor its starter
    is_flat = not any("/" in file for file in assignment.files)
    if is_flat and all(path.is_file() and not path.is_symlink() for path in paths):
        entries = [file_entry(path) for path in paths]
        copies = [c for c in Survey(entries, assignment).copies if c.is_in_place]
        alone = not any(may_import_own(c.file, c.source, assignment) for c in copies)
        if alone and len(copies) == len(paths) and all(copy.written for copy in copies):
            notebooks = [] if all(c.finished for c in copies) else sorted(folder.glob("*.ipynb"))
            return entries + [
                file_entry(p) for p in notebooks if p.is_file() and not p.is_symlink()
            ]
    return list_folder(folder)


def find_submission(paths: Sequence[Path], assignment: Assignment) -> Submission:
    """Choose from the folders and files that `hwgrader check` was given."""
    entries = []
    for path in paths:
        if path.is_dir():
            entries += _list_own_folder(path, assignment)
        elif path.is_file():
            entries.append(file_entry(path))
            if is_archive(path.name) and entries[-1].size > MAX_UNPACKED_BYTES:
                raise InputError(
                    f"{path} is larger than {MAX_UNPACKED_BYTES >> 20} MB: {_USE_CLASS}"
                )
        elif path.name not in (
            Path(file).name for file in assignment.files
        ):  # an absent file is graded as missing
            raise InputError(f"{path} is not a file or a folder")
    survey = Survey(entries, assignment)
    folders = student_folders(survey, assignment)
    if holds_a_download(survey) or len(folders) > 1:
        given = listed([str(path) for path in paths])
        example = f" ({listed([parts[-1] for parts in folders])})" if folders else ""
        raise InputError(f"{given} holds the work of several students{example}: {_USE_CLASS}")
    return _submission(entries, survey, assignment, None)
