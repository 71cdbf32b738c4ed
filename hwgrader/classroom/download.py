"""Sort a download's entries into one submission for each student."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

from hwgrader.classroom.systems import SYSTEMS, Label, Labels, folders
from hwgrader.entries import Entry, InputError, list_folder, list_zip
from hwgrader.submission import Submission, choose_files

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


def _recognise(entries: list[Entry]) -> tuple[str, Labels]:
    """Find the system that explains the most top-level entries."""
    tops = _tops(entries)
    readings = [(system, read(tops)) for system, read in SYSTEMS.items()]
    system, labels = max(readings, key=lambda reading: len(reading[1]))
    plain = folders(tops)
    return (system, labels) if labels and len(labels) >= len(plain) else (NO_SYSTEM, plain)


def _holds_work(entries: list[Entry], nested: bool) -> bool:
    """Whether a Python file lies at the top level or, if `nested`, a Python file or zip below."""
    if nested:
        return any(e.path.lower().endswith((".py", ".zip")) and e.parts[1:] for e in entries)
    return any(e.path.lower().endswith(".py") and not e.parts[1:] for e in entries)


def _unwrap(entries: list[Entry]) -> tuple[list[Entry], list[str]]:
    """Step into an enclosing folder. Return its entries, and the files that lay beside it."""
    levels: list[tuple[list[Entry], list[str]]] = [(entries, [])]
    while True:
        entries, beside = levels[-1]
        system, labels = _recognise(entries)
        if system != NO_SYSTEM:
            return levels[-1]
        if levels[1:] and _holds_work(entries, nested=False) and not _holds_work(entries, True):
            break
        if len(labels) > 1:
            return levels[-1]
        inside = [replace(e, parts=e.parts[1:]) for e in entries if e.parts[0] in labels]
        inside = [entry for entry in inside if entry.parts]
        if not inside:
            break
        levels.append((inside, beside + [e.path for e in entries if e.parts[0] not in labels]))
    # A class of one. The outer folder is the student's, unless the work lies a level deeper.
    return levels[1] if len(levels) > 2 and not _holds_work(levels[1][0], False) else levels[0]


def _is_a_download(submission: Submission) -> bool:
    """Whether what looked like one student's folder holds a course system's files for several."""
    tops = {part: Entry((part,), bytes) for path in submission.candidates for part in path[1:]}
    return any(len({x.student for x in read(tops).values()}) > 1 for read in SYSTEMS.values())


def _sort_out(entries: list[Entry], path: Path) -> Download:
    entries, strays = _unwrap(entries)
    system, labels = _recognise(entries)
    strays += [top for top in _tops(entries) if top not in labels]
    sent: dict[str, list[tuple[Label, Entry]]] = defaultdict(list)
    for entry in entries:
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
