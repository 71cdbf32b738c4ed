"""Read an assignment's folder. docs/assignments.md describes every setting."""

from __future__ import annotations

import ast
import sys
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from hwgrader.assignment.checks import Check
from hwgrader.assignment.file import File, read_all, read_code
from hwgrader.assignment.settings import Limits, files_in, files_of, named_files, problems
from hwgrader.errors import GraderFault, InputError
from hwgrader.source.imports import imported_paths, package_paths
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
class Assignment:
    folder: Path
    title: str
    files: dict[str, File]  # by path
    handout: dict[str, Path] = field(default_factory=dict)  # with the rest of the course's starter
    data: dict[str, Path] = field(default_factory=dict)  # handed out, and put beside graded code
    tests: tuple[str, ...] = ()  # patterns of files, or of FILE::TEST. By default, pytest's own.
    points: dict[str, float] = field(default_factory=dict)  # of tests that have no @grades
    limits: Limits = field(default_factory=Limits)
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
    def starter(self) -> dict[str, Path]:
        """The course's own starter of each file, if it has one."""
        return {path: file.starter for path, file in self.files.items() if file.starter}

    @property
    def packages(self) -> tuple[str, ...]:
        """Those that any file may import."""
        return tuple(dict.fromkeys(name for file in self.files.values() for name in file.packages))

    @property
    def charges_slips(self) -> bool:
        """Whether the assignment states rules for what a file holds outside its functions."""
        return self.stand_alone or bool(self.slip_cost)

    @cached_property
    def contents(self) -> dict[str, Path]:
        """The folder's own files, by relative path."""
        return files_in(self.folder)

    @property
    def root(self) -> str:
        """The folder from which the files are imported, such as "src/", or ""."""
        return next(iter(self.files.values())).root

    @cached_property
    def python_files(self) -> dict[str, Path]:
        """The folder's own, by their paths from `root`."""
        return self._importable(self.contents)

    def _importable(self, files: dict[str, Path]) -> dict[str, Path]:
        python = {name: path for name, path in files.items() if name.endswith(".py")}
        return {
            name.removeprefix(self.root): path for name, path in python.items() if path.is_file()
        }

    @cached_property
    def named_paths(self) -> list[Path]:
        """Every file that the settings name, inside the folder or not."""
        tests = [path for pattern in self.tests for path in self.test_files(pattern)]
        named = self.solution, self.reference, self.starter, self.handout, self.data
        return sorted({*tests, *(path for files in named for path in files.values())})

    def test_files(self, pattern: str) -> list[Path]:
        return sorted(path.resolve() for path in self.folder.glob(pattern.partition("::")[0]))

    @cached_property
    def given_modules(self) -> dict[str, bytes]:
        """The Python files that are handed out, which a student's code may import."""
        return read_all(self._importable(self.handout | self.data))

    @cached_property
    def sources(self) -> dict[str, bytes]:
        """The reference: a submission that is known to be right."""
        return self._with_own_modules(read_code(self.reference))

    @cached_property
    def solution_sources(self) -> dict[str, bytes]:
        return self._with_own_modules(read_code(self.solution))

    def _with_own_modules(self, sources: dict[str, bytes]) -> dict[str, bytes]:
        """Add the folder's other modules that these import, apart from any that are handed out."""
        others = self.python_files.keys() - self.given_modules.keys()
        waiting = list(sources)
        for path in waiting:
            imported = imported_paths(Source(path, sources[path]).tree, path, others)
            for other in (*imported, *package_paths(path)):
                if other in others and other not in sources:
                    sources |= read_all({other: self.python_files[other]})
                    waiting.append(other)
        return sources

    @cached_property
    def outline(self) -> Outline:
        """What the reference defines. A file that is not Python is refused."""
        contents = self.given_modules | self.sources
        sources = {path: Source(path, content) for path, content in contents.items()}
        for path, file in self.files.items():
            for problem in () if sources[path].is_notebook else sources[path].broken.values():
                cause = f"line {problem.line}: {problem.message}"
                raise InputError(f"{file.reference} is not valid Python: {cause}")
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

    def label(self, name: Name) -> str:
        """Undo `locate`."""
        nodes = (self.outline.nodes(path).get(name.name) for path in self.files)
        if sum(isinstance(node, _DEFINITIONS) for node in nodes) > 1:
            return f"{self.files[name.file].module}.{name.name}"
        return name.name

    @cached_property
    def defines(self) -> dict[str, tuple[str, ...]]:
        """The public functions and classes of each file, by which it is known under any name."""
        found = {}
        for path in self.files:
            body = self.outline.sources[path].tree.body
            names = (node.name for node in body if isinstance(node, _DEFINITIONS))
            found[path] = tuple(dict.fromkeys(name for name in names if not name.startswith("_")))
        return found

    @cached_property
    def distinct_names(self) -> dict[str, set[str]]:
        """Of those, the ones that no other file defines."""
        uses = Counter(name for names in self.defines.values() for name in names)
        return {file: {n for n in names if uses[n] == 1} for file, names in self.defines.items()}

    @cached_property
    def starter_sources(self) -> dict[str, bytes]:
        return read_code(self.starter)


def load(name_or_folder: str | Path = "hw2") -> Assignment:
    """Read a built-in assignment, or the one in a folder."""
    built_in = sorted(path.parent.name for path in BUILT_IN.glob(f"*/{SETTINGS}"))
    folder = BUILT_IN / name_or_folder if name_or_folder in built_in else Path(name_or_folder)
    path = folder / SETTINGS
    if not path.is_file():
        names = ", ".join(built_in)
        raise InputError(f"{folder} is not an assignment: give {names} or a folder with {SETTINGS}")
    try:
        settings = read_settings(folder)
        if found := problems(settings):
            raise InputError(*(f"{path}: {problem}" for problem in found))
        return _assignment(folder.resolve(), settings)
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None


def read_settings(folder: Path) -> dict[str, Any]:
    return tomllib.loads((folder / SETTINGS).read_text(encoding="utf-8-sig"))


def _assignment(folder: Path, settings: dict[str, Any]) -> Assignment:
    files, handout = files_of(folder, settings), {}
    if "starter" in settings:
        graded = {file.starter for file in files.values()}
        in_starter = files_in((folder / settings["starter"]).resolve())
        handout = {name: path for name, path in in_starter.items() if path not in graded}
    return Assignment(
        folder,
        settings["title"],
        files,
        handout | named_files(folder, settings.get("handout", [])),
        named_files(folder, settings.get("data", [])),
        tuple(settings.get("tests", ())),
        settings.get("points", {}),
        Limits(**settings.get("limits", {})),
        tuple(map(Check, settings.get("checks", ()))),
        settings.get("stand_alone", False),
        settings.get("slip_cost"),
        settings.get("near_miss_share", Assignment.near_miss_share),
        settings.get("written", {}),
    )
