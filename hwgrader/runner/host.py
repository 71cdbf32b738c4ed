"""The one sandbox of a grader, in which one submission after another is loaded."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

from hwgrader.assignment.file import read_all
from hwgrader.assignment.folder import Assignment
from hwgrader.runner.suite import GradedFunction
from hwgrader.sandbox.client import Sandbox
from hwgrader.sandbox.packages import locate
from hwgrader.source.imports import imported_paths
from hwgrader.source.names import Name


class Host:
    def __init__(self, assignment: Assignment) -> None:
        self.assignment, self.data = assignment, read_all(assignment.data)
        hidden = [assignment.folder, *assignment.solution.values(), *assignment.reference.values()]
        self.sandbox = Sandbox(assignment.packages, int(assignment.limits.memory_mb), hidden)
        self.loaded: tuple[object, str] | None = None  # the worker's Program, and its file
        self.sessions = itertools.count(1)
        # For each file, the others that the solution's version imports.
        self.solution_imports = {
            path: set(imported_paths(assignment.outline.sources[path].tree, path, assignment.files))
            for path in assignment.files
        }
        self.refused = {path: self._refused(path) for path in assignment.files}
        self.graded: list[Name] = []
        self.called_by_tests: dict[str, set[str]] = {path: set() for path in assignment.files}

    def set_functions(self, functions: Sequence[GradedFunction]) -> None:
        """Learn what the files should define, and which others the tests of each call into."""
        names = (name for function in functions for name in (function.name, *function.callables))
        self.graded = list(dict.fromkeys(names))
        for function in functions:
            self.called_by_tests[function.file] |= {name.file for name in function.also_calls}

    def _refused(self, path: str) -> frozenset[str]:
        """The packages that are in the sandbox only for the sake of other files."""
        own, every = self.assignment.files[path].packages, self.assignment.packages
        return frozenset() if {*own} == {*every} else frozenset(locate(every).keys() - locate(own))
