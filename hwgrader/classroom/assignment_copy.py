"""The marks folder's own copy of its assignment, which is the one that grades."""

from __future__ import annotations

import contextlib
import os
import shutil
import socket
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from hwgrader.assignment.file import read_all
from hwgrader.assignment.folder import BUILT_IN, SETTINGS, Assignment, load
from hwgrader.classroom.folder import STATE, MarksFolder, digest, digest_of
from hwgrader.errors import InputError
from hwgrader.output import write_whole

MAX_BYTES = 500 * 2**20
DEFAULT = "hw2"
# The dot keeps pytest out, should the marks folder lie among tests.
_UNPACKED = f"{STATE}/.assignment"


@dataclass
class AssignmentCopy:
    title: str
    handed_in: list[str]  # the files that a student hands in
    source: str  # the folder that it was copied from
    computer: str = ""  # a digest of the name of the computer that has that folder
    folder: str = ""  # the assignment's own, among `files`
    files: dict[str, str] = field(default_factory=dict)  # the name under which each is kept
    versions: list[str] = field(default_factory=list)  # a digest of each so far, this one last


def _this_computer() -> str:
    return digest_of(socket.gethostname())


def _needed(assignment: Assignment) -> list[Path]:
    """The files that the settings name, and that grading cannot do without."""
    named = assignment.solution, assignment.reference, assignment.data
    return [path for files in named for path in files.values()]


def _read_files(assignment: Assignment, foreign: Sequence[Path]) -> dict[Path, bytes]:
    """Every file of the assignment. Those under `foreign` merely lie in its folder."""
    own = [p for p in assignment.contents.values() if not any(map(p.is_relative_to, foreign))]
    paths = {*own, *assignment.named_paths}
    sizes = {path: path.stat().st_size for path in sorted(paths) if path.is_file()}
    if missing := [path for path in _needed(assignment) if path not in sizes]:
        raise InputError(f"{missing[0]} is not a file, and {assignment.title} needs it")
    if sum(sizes.values()) > MAX_BYTES:
        raise InputError(
            f"{assignment.folder} holds more than {MAX_BYTES >> 20} MB, which is too much for the "
            f"marks folder to copy. Its largest file is {max(sizes, key=sizes.__getitem__)}"
        )
    return dict(zip(sizes, read_all({str(path): path for path in sizes}).values()))


def _version(assignment: Assignment, files: dict[Path, bytes]) -> str:
    """A digest that stays the same when the assignment's folder is moved or renamed."""
    relative = {Path(os.path.relpath(path, assignment.folder)): files[path] for path in files}
    return digest_of(sorted((path.as_posix(), digest(data)) for path, data in relative.items()))


def _is_the_same_assignment(copy: AssignmentCopy, assignment: Assignment) -> bool:
    """An assignment may be edited, and moved or retitled, but not swapped for another."""
    named_alike = copy.title == assignment.title or copy.source == str(assignment.folder)
    ours, theirs = (
        {PurePosixPath(p).stem for p in paths} for paths in (copy.handed_in, assignment.files)
    )
    return named_alike and bool(ours & theirs)


def _copy(
    folder: MarksFolder, assignment: Assignment, files: dict[Path, bytes], earlier: list[str]
) -> AssignmentCopy:
    # The settings may point outside their folder, so the paths keep their common root.
    root = Path(os.path.commonpath([assignment.folder.parent, *files]))
    version = _version(assignment, files)
    copy = AssignmentCopy(
        assignment.title,
        list(assignment.files),
        str(assignment.folder),
        _this_computer(),
        assignment.folder.relative_to(root).as_posix(),
        {p.relative_to(root).as_posix(): folder.keep(p.name, data) for p, data in files.items()},
        [*(old for old in earlier if old != version), version],
    )
    folder.settings["assignment"] = copy
    return copy


def _original(copy: AssignmentCopy) -> Assignment | None:
    """The assignment that was copied, if it is still there and whole."""
    with contextlib.suppress(InputError, OSError):
        assignment = load(Path(copy.source))
        is_whole = all(path.is_file() for path in _needed(assignment))
        if is_whole and _is_the_same_assignment(copy, assignment):
            return assignment
    return None


def _original_of_format_1(copy: AssignmentCopy, folder: MarksFolder) -> Assignment:
    """Format 1 kept only the assignment's path."""
    *above, name = PurePosixPath(copy.source.replace("\\", "/")).parts
    if assignment := _original(copy):
        return assignment
    if above[-2:] == list(BUILT_IN.parts[-2:]) and (BUILT_IN / name / SETTINGS).is_file():
        return load(name)
    raise InputError(
        f"{folder.path} was graded with {copy.title} from {copy.source}, which is not there now: "
        "give --assignment once, and the folder will keep a copy"
    )


def _foreign_paths(folder: MarksFolder, assignment: Assignment, inputs: list[Path]) -> list[Path]:
    """The marks folder, downloads and rosters that lie inside the assignment's folder."""
    if folder.path.resolve() == assignment.folder:
        raise InputError("--out must not be the assignment's own folder")
    inside = set(folder.settings.get("not_assignment", []))
    for path in (path.resolve() for path in (folder.path, *inputs)):
        if assignment.folder in path.parents:
            inside.add(path.relative_to(assignment.folder).as_posix())
    folder.settings["not_assignment"] = sorted(inside)
    return [assignment.folder / path for path in inside]


def update_copy(
    folder: MarksFolder, given: Assignment | None, inputs: list[Path]
) -> tuple[AssignmentCopy, list[str]]:
    """Copy the given assignment, or else any edits to the original.

    Return the copy, and what to tell the marker. `inputs` are this run's download and roster.
    """
    stored = folder.settings.get("assignment")
    copy = AssignmentCopy(**stored) if stored else None
    if copy and given and not _is_the_same_assignment(copy, given):
        raise InputError(
            f"{folder.path} holds the marks of another assignment, {copy.title} "
            f"({', '.join(copy.handed_in)}): leave out --assignment, or give another --out"
        )
    if not (copy and copy.versions):
        given = given or (_original_of_format_1(copy, folder) if copy else load(DEFAULT))
        files = _read_files(given, _foreign_paths(folder, given, inputs))
        return _copy(folder, given, files, []), []

    if not (assignment := given or _original(copy)):
        if os.path.exists(Path(copy.source, SETTINGS)):
            return copy, [f"{copy.source} no longer reads as {copy.title}, so its copy was used."]
        return copy, []
    files = _read_files(assignment, _foreign_paths(folder, assignment, inputs))
    version = _version(assignment, files)
    if version == copy.versions[-1]:
        if given:  # it may have moved
            copy = _copy(folder, assignment, files, copy.versions)
        return copy, []
    # On a colleague's computer, or after an undo, the same path may lack a correction.
    if not given and (copy.computer != _this_computer() or version in copy.versions):
        return copy, [
            f"{copy.source} differs from this folder's copy of {copy.title}, which was used. "
            "Give it as --assignment to use it instead."
        ]
    notice = f"{copy.title} has changed in {assignment.folder}, so everyone is graded again."
    return _copy(folder, assignment, files, copy.versions), [notice]


@contextlib.contextmanager
def unpacked(folder: MarksFolder, copy: AssignmentCopy) -> Iterator[Assignment]:
    """Lay the copy out as an assignment's folder, until the block ends."""
    root = (folder.path / _UNPACKED).resolve()
    shutil.rmtree(root, ignore_errors=True)  # a killed run leaves it behind
    try:
        for path, kept in copy.files.items():
            if not (root / path).resolve().is_relative_to(root):
                raise InputError(f"the stored assignment has a file outside its folder: {path}")
            write_whole(root / path, folder.read(kept))
        yield load(root / copy.folder)
    finally:
        shutil.rmtree(root, ignore_errors=True)
