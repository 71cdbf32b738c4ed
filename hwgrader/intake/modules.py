"""Find the student's own modules: the other Python files that a graded file imports."""

from __future__ import annotations

import functools
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from hwgrader.assignment.folder import Assignment
from hwgrader.intake.entries import Entry
from hwgrader.source.imports import (
    Import,
    imports_in,
    is_reserved,
    module_name,
    module_paths,
    package_paths,
)
from hwgrader.source.parsing import Source

# What a browser or a course system adds to the name of a file that is sent again.
_SENT_AGAIN = re.compile(r"( ?\(\d+\)|-\d+|-[0-9a-f-]{36})+(?=\.py$)")


class Script(NamedTuple):
    """A Python file that was handed in."""

    entry: Entry
    source: bytes


@functools.lru_cache(maxsize=256)  # each attempt asks again
def _imports(path: str, source: bytes) -> list[Import]:
    return list(imports_in(Source(path, source).tree, path))


def _may_be_own(module: str, assignment: Assignment) -> bool:
    is_graded = module in map(module_name, assignment.files)
    return not is_graded and not is_reserved(module, assignment.packages)


def may_import_own(file: str, source: bytes, assignment: Assignment) -> bool:
    """Whether a file imports something that is neither a library nor the assignment's."""
    return any(_may_be_own(found.module, assignment) for found in _imports(file, source))


class ModuleFinder:
    """Looks an import up among `scripts`, wherever the student keeps them.

    Students run their code from a folder of their choice, and add others to `sys.path`. So a
    module is any file whose path ends as the import says: the latest, and then the nearest.
    """

    def __init__(self, scripts: Iterable[Script], assignment: Assignment) -> None:
        self._assignment = assignment
        self.hidden_by_a_library: list[Entry] = []  # imported through a folder such as `code`
        self._by_name: dict[str, list[Script]] = defaultdict(list)
        for script in scripts:
            name = _SENT_AGAIN.sub("", script.entry.name)
            if name.endswith(".py") and name not in assignment.files:
                self._by_name[name].append(script)

    def modules_of(self, file: str, graded: Script) -> dict[str, Script]:
        """All that `graded` imports, however indirectly, by the path that its import names."""
        found: dict[str, Script] = {}
        waiting = [(file, graded)] if self._by_name else []
        for path in package_paths(file):
            if path not in self._assignment.files and (match := self._look_up([path], [graded])):
                found[path] = match[1]
                waiting.append(match)
        for importer, script in waiting:
            for statement in _imports(importer, script.source):
                for module in statement.modules:
                    paths = module_paths(module)
                    if found.keys() & paths:
                        continue
                    if not _may_be_own(module, self._assignment):
                        is_inner = "." in module and is_reserved(module, self._assignment.packages)
                        if is_inner and (match := self._look_up(paths, [graded])):
                            self.hidden_by_a_library.append(match[1].entry)
                        continue
                    origins = [script, graded] if statement.relative else [graded, script]
                    if match := self._look_up(paths, origins):
                        found[match[0]] = match[1]
                        waiting.append(match)
        return found

    def _look_up(self, paths: Iterable[str], origins: list[Script]) -> tuple[str, Script] | None:
        matches = []
        for path in paths:
            *folders, name = path.split("/")
            for script in self._by_name.get(name, []):
                root = script.entry.parts[: -len(folders) - 1]
                if list(script.entry.parts[len(root) : -1]) == folders:
                    nearness = [-_distance(root, origin.entry.parts[:-1]) for origin in origins]
                    as_named = script.entry.name == name
                    matches.append(((script.entry.moment, nearness, as_named), path, script))
        if not matches:
            return None
        _, path, script = max(matches, key=lambda match: match[0])
        return path, script


def _distance(first: tuple[str, ...], second: tuple[str, ...]) -> int:
    """The steps, up and down, from one folder to the other."""
    shared = max(depth for depth in range(len(first) + 1) if first[:depth] == second[:depth])
    return len(first) + len(second) - 2 * shared
