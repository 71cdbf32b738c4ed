"""What the starter already holds, and so is not a student's own work."""

from __future__ import annotations

import ast
import functools
import re

from hwgrader.assignment.folder import Assignment
from hwgrader.source.names import Name
from hwgrader.source.outline import Outline
from hwgrader.source.parsing import Source

_MARK = re.compile(r"(?im)^\s*#+\s*BEGIN SOLUTION")

_EDGE = re.compile(r"(?im)^\s*#+\s*((?:BEGIN|END) (?:SOLUTION|GIVEN))")


class Given:
    def __init__(self, assignment: Assignment) -> None:
        self._assignment = assignment
        self._starter = _outline(assignment.starter_sources)

    @functools.cached_property
    def _solution(self) -> Outline:
        return _outline(self._assignment.solution_sources)

    def is_untouched(self, outline: Outline, name: Name) -> bool:
        """Whether a function that is to be written is still as the course's own starter has it."""
        if not (self._is_as_in_starter(outline, name) and self.is_left_to_the_student(name)):
            return False
        node, source = outline.node(name), outline.sources[outline.resolve(name).file]
        return bool(node and node.lineno not in source.broken)  # all syntax errors look alike

    def _is_as_in_starter(self, outline: Outline, name: Name) -> bool:
        """Whether a definition is that of the course's own starter, comments apart."""
        ours, theirs = self._starter.node(name), outline.node(name)
        return bool(ours and theirs and ast.dump(ours) == ast.dump(theirs))

    def is_left_to_the_student(self, name: Name) -> bool:
        """Whether the starter leaves this definition, or a part of it, unwritten."""
        if name.file in self._starter.sources:
            is_known = self._starter.node(name) is not None
            return is_known and not self._is_as_in_starter(self._solution, name)
        lines, node = self._solution.sources[name.file].lines, self._solution.node(name)
        if node is None or not _MARK.search("\n".join(lines)):
            return not name.last.startswith("_")
        if isinstance(node, (ast.Assign, ast.AnnAssign)):
            region = ["", *_EDGE.findall("\n".join(lines[: node.lineno]))][-1].upper()
            # A notebook hands out all that is not marked, and a file only what is GIVEN.
            is_notebook = self._solution.sources[name.file].is_notebook
            return region == "BEGIN SOLUTION" if is_notebook else region != "BEGIN GIVEN"
        return bool(_MARK.search("\n".join(lines[node.lineno : node.end_lineno])))

    def has_line(self, path: str, line: str) -> bool:
        """Whether this line was handed out, in that file."""
        return line.strip() in self._lines.get(path, ())

    @functools.cached_property
    def _lines(self) -> dict[str, set[str]]:
        handed_out = self._assignment.given_modules | self._assignment.starter_sources
        return {
            path: {line.strip() for line in Source(path, content).lines}
            for path, content in handed_out.items()
        }


def _outline(contents: dict[str, bytes]) -> Outline:
    return Outline({path: Source(path, content) for path, content in contents.items()})
