"""The one sandbox of a grader, in which one submission after another is loaded."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

from hwgrader.assignment.folder import Assignment, read_all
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
        self.graded: Sequence[Name] = ()  # known once the tests have been collected
        # For each file, the others that the solution's version imports.
        self.solution_imports = {
            path: set(imported_paths(source.tree, path, assignment.files))
            for path, source in assignment.outline.sources.items()
        }
        self.refused = {path: self._refused(path) for path in assignment.files}

    def _refused(self, path: str) -> frozenset[str]:
        """The packages that are in the sandbox only for the sake of other files."""
        own, every = self.assignment.files[path].packages, self.assignment.packages
        return frozenset() if {*own} == {*every} else frozenset(locate(every).keys() - locate(own))
