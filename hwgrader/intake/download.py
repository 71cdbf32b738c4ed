"""Sort a download's entries into one submission for each student."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

from hwgrader.errors import InputError
from hwgrader.intake.entries import Entry, list_folder, list_zip
from hwgrader.intake.submission import Submission, choose_files
from hwgrader.intake.systems import SYSTEMS, Label, Labels, folders

MAX_STUDENTS = 20_000
MAX_CLASS_BYTES = 2**30  # of the source files chosen for grading
NO_SYSTEM = "a folder for each student"


@dataclass
class Member:
    student: str
    name: str
    submission: Submission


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


def _is_a_download(submission: Submission) -> bool:
    """Whether what looked like one student's folder holds a course system's files for several."""
    tops = {part: Entry((part,), bytes) for path in submission.candidates for part in path[1:]}
    return any(len({x.student for x in read(tops).values()}) > 1 for read in SYSTEMS.values())


def _sort_out(entries: list[Entry], path: Path) -> Download:
    level = _find_class(entries)
    system, labels = level.system, level.labels
    strays = level.beside + [top for top in _tops(level.entries) if top not in labels]
    sent: dict[str, list[tuple[Label, Entry]]] = defaultdict(list)
    for entry in level.entries:
        if label := labels.get(entry.parts[0]):
            parts = (label.file or entry.parts[0], *entry.parts[1:])
            entry = replace(entry, parts=parts, when=label.when, late=label.late)
            sent[label.student].append((label, entry))
    if not sent:
        raise InputError(
            f"{path} holds no students: expected a download from {', '.join(SYSTEMS)}, or "
            f"{NO_SYSTEM}. For a single submission, use `hwgrader check`"
        )
    if len(sent) > MAX_STUDENTS:
        raise InputError(f"{path} holds more than {MAX_STUDENTS:,} students")

    members, nested, size = [], [], 0
    for student, items in sorted(sent.items()):
        submission = choose_files([entry for _, entry in items])
        if system == NO_SYSTEM and _is_a_download(submission):
            nested.append(student)
            submission = Submission()
            submission.doubt("not graded: this is a whole download, to be graded by itself")
        if system == NO_SYSTEM and len(sent) == 1:
            submission.doubt("check the id: in a class of one, it is a guess among the folders")
        for doubt in sorted({label.doubt for label, _ in items if label.doubt})[:1]:
            submission.doubt(doubt)
        members.append(Member(student, max(label.name for label, _ in items), submission))
        size += sum(map(len, submission.sources.values()))
        if size > MAX_CLASS_BYTES:
            raise InputError(f"{path} holds more than {MAX_CLASS_BYTES >> 30} GB of submissions")
    if len(nested) == len(members):
        raise InputError(f"{path} holds whole downloads, such as {nested[0]}: grade each by itself")
    return Download(system, members, sorted(strays))


def read_download(path: Path) -> Download:
    """Read every student's files, so that a damaged download is refused before any grading."""
    if path.is_dir():
        return _sort_out(list_folder(path), path)
    if not path.is_file():
        raise InputError(f"{path} is not a zip or a folder")
    with path.open("rb") as stream:
        return _sort_out(list_zip(stream, str(path)), path)
