"""Read an assignment's folder. docs/assignments.md describes every setting."""

from __future__ import annotations

import ast
import math
import os
import sys
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from hwgrader.assignment.checks import Check
from hwgrader.assignment.file import File
from hwgrader.errors import GraderFault, InputError
from hwgrader.source.names import Name
from hwgrader.source.outline import Outline
from hwgrader.source.parsing import Source

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib  # pytest brings it

SETTINGS = "assignment.toml"
BUILT_IN = Path(__file__).parents[1] / "suite"
_DEFINITIONS = (ast.FunctionDef, ast.ClassDef)


@dataclass(frozen=True)
class Limits:
    call_seconds: float = 2  # of CPU time
    import_seconds: float = 3
    memory_mb: float = 512


@dataclass(frozen=True)
class Assignment:
    folder: Path
    title: str
    files: dict[str, File]  # by path
    handout: dict[str, Path] = field(default_factory=dict)
    data: dict[str, Path] = field(default_factory=dict)  # handed out, and put beside graded code
    limits: Limits = Limits()
    checks: tuple[Check, ...] = ()  # that cost points in every function
    stand_alone: bool = False  # whether importing one's own module is a slip
    slip_cost: float | None = None  # None: a fiftieth of the tests' points
    near_miss_share: float = 0.5
    written: dict[str, float] = field(default_factory=dict)  # the points that a person gives

    @property
    def solution(self) -> dict[str, Path]:
        return {path: file.solution for path, file in self.files.items()}

    @property
    def reference(self) -> dict[str, Path]:
        return {path: file.reference for path, file in self.files.items()}

    @property
    def packages(self) -> tuple[str, ...]:
        """Those that any file may import."""
        return tuple(dict.fromkeys(name for file in self.files.values() for name in file.packages))

    @property
    def charges_slips(self) -> bool:
        """Whether the assignment states rules for what a file holds outside its functions."""
        return self.stand_alone or bool(self.slip_cost)

    @cached_property
    def sources(self) -> dict[str, bytes]:
        """The reference: a submission that is known to be right."""
        return read_all(self.reference)

    @cached_property
    def outline(self) -> Outline:
        """What the reference defines. A file that is not Python is refused."""
        sources = {path: Source(path, content) for path, content in self.sources.items()}
        for path, source in sources.items():
            for problem in source.broken.values():
                cause = f"line {problem.line}: {problem.message}"
                raise InputError(f"{self.reference[path]} is not valid Python: {cause}")
        return Outline(sources)

    def locate(self, label: str) -> Name:
        """Find a function, a class or a "Class.method". A module may go first: "knn.predict"."""
        found = set()
        for file in self.files.values():
            for name in (label, label.removeprefix(f"{file.module}.")):
                if isinstance(self.outline.nodes(file.path).get(name), _DEFINITIONS):
                    found.add(Name(file.path, name))
        if not found:
            raise GraderFault(f"the solution does not define {label!r}")
        if len(found) > 1:
            module = self.files[min(found).file].module
            raise GraderFault(f"two files define {label!r}: write '{module}.{label}'")
        return found.pop()

    @cached_property
    def defines(self) -> dict[str, tuple[str, ...]]:
        """The public functions and classes of each file, by which it is known under any name."""
        found = {}
        for file, source in self.outline.sources.items():
            nodes = [node for node in source.tree.body if isinstance(node, _DEFINITIONS)]
            found[file] = tuple(node.name for node in nodes if not node.name.startswith("_"))
        return found

    @cached_property
    def telling_names(self) -> dict[str, set[str]]:
        """Of those, the ones that no other file defines."""
        uses = Counter(name for names in self.defines.values() for name in set(names))
        return {file: {n for n in names if uses[n] == 1} for file, names in self.defines.items()}

    @cached_property
    def contents(self) -> dict[str, Path]:
        """The folder's own files, by relative path."""
        found: dict[str, Path] = {}
        for folder, folders, files in os.walk(self.folder):
            # An environment, a marks folder and the like may lie here, and are no part of it.
            folders[:] = sorted(f for f in folders if not _is_foreign(Path(folder, f)))
            paths = [Path(folder, name) for name in sorted(files) if name[0] != "."]
            found |= {path.relative_to(self.folder).as_posix(): path for path in paths}
        return found


def _is_foreign(folder: Path) -> bool:
    signs = ("pyvenv.cfg", "conda-meta", "gradebook.csv", "pixi.toml")
    return folder.name.startswith((".", "__pycache__")) or any((folder / s).exists() for s in signs)


def read_all(paths: dict[str, Path]) -> dict[str, bytes]:
    try:
        return {name: path.read_bytes() for name, path in paths.items()}
    except OSError as error:
        raise InputError(f"{error.filename} cannot be read: {error.strerror}") from None


def load(name_or_folder: str | Path = "hw2") -> Assignment:
    """Read a built-in assignment, or the one in a folder."""
    built_in = sorted(path.parent.name for path in BUILT_IN.glob(f"*/{SETTINGS}"))
    folder = BUILT_IN / name_or_folder if name_or_folder in built_in else Path(name_or_folder)
    path = folder / SETTINGS
    if not path.is_file():
        names = ", ".join(built_in)
        raise InputError(f"{folder} is not an assignment: give {names} or a folder with {SETTINGS}")
    try:
        return _assignment(folder.resolve(), tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None


_KINDS = {
    "title": str,
    **dict.fromkeys(["files", "reference", "handout", "data", "packages", "checks"], list),
    "stand_alone": bool,
    **dict.fromkeys(["slip_cost", "near_miss_share"], float),
    **dict.fromkeys(["limits", "written"], dict),
}
_WANTED = {str: "text in quotes", list: "a list of names", dict: "a table", bool: "true or false"}


def _check(settings: dict[str, Any], kinds: dict[str, Any]) -> None:
    for key, value in settings.items():
        kind = kinds.get(key)
        if kind is None:
            raise ValueError(f"{key} is not a setting: there are {', '.join(kinds)}")
        if kind is float:
            if type(value) not in (int, float) or not 0 <= value < math.inf:
                raise ValueError(f"{key} must be a number, at least 0, got {value!r}")
        elif type(value) is not kind or (kind is list and {*map(type, value)} - {str}):
            raise ValueError(f"{key} must be {_WANTED[kind]}, got {value!r}")


def _assignment(folder: Path, settings: dict[str, Any]) -> Assignment:
    packages = settings.get("packages", [])
    _check(settings, _KINDS | {"packages": dict if isinstance(packages, dict) else list})
    limits, written = settings.get("limits", {}), settings.get("written", {})
    _check(limits, dict.fromkeys(vars(Limits()), float))
    _check(written, dict.fromkeys(written, float))
    if not (settings.get("title") and settings.get("files")):
        raise ValueError("title and files must be given")
    if not all(limits.values()):
        raise ValueError("a limit must be above 0")
    if settings.get("near_miss_share", 0) > 1:
        raise ValueError("near_miss_share must be between 0 and 1")

    def paths(key: str) -> dict[str, Path]:
        if any(Path(name).anchor for name in settings.get(key, [])):
            raise ValueError(f"{key} must be relative to this folder, so that it can be moved")
        found = {Path(name).name: (folder / name).resolve() for name in settings.get(key, [])}
        if len(found) < len(settings.get(key, [])):
            raise ValueError(f"two of {key} have the same name")
        return found

    solution = paths("files")
    reference = paths("reference") or solution
    if not all(name.endswith(".py") for name in solution):
        raise ValueError("files must be Python files")
    if reference.keys() != solution.keys():
        raise ValueError("reference must have the same file names as files")
    if not isinstance(packages, dict):
        packages = dict.fromkeys(solution, packages)
    for name in packages.keys() - solution.keys():
        raise ValueError(
            f'packages names {name}, which is not among files: write "{min(solution)}"'
        )
    _check(packages, dict.fromkeys(solution, list))
    return Assignment(
        folder,
        settings["title"],
        {n: File(n, solution[n], reference[n], tuple(packages.get(n, ()))) for n in solution},
        paths("handout"),
        {Path(name).as_posix(): folder / name for name in _inside(settings.get("data", []))},
        Limits(**limits),
        _checks(settings.get("checks", [])),
        settings.get("stand_alone", False),
        settings.get("slip_cost"),
        settings.get("near_miss_share", Assignment.near_miss_share),
        written,
    )


def _checks(names: list[str]) -> tuple[Check, ...]:
    allowed = [check.value for check in Check if check is not Check.LOOPS]
    if not set(names) <= set(allowed):
        raise ValueError(f"checks must be among {', '.join(allowed)}; only a test can name loops")
    return tuple(map(Check, names))


def _inside(names: list[str]) -> list[str]:
    """Data keeps its relative path, since that is how code opens it."""
    for name in names:
        if Path(name).anchor or ".." in Path(name).parts:
            raise ValueError(f"data must lie inside the assignment's folder, got {name}")
    return names
