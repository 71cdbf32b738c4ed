"""One of the files that a student hands in."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from hwgrader.source.imports import module_name


@dataclass(frozen=True)
class File:
    path: str  # under which it is handed in, with forward slashes
    solution: Path  # the instructor's version, from which the starter is made
    reference: Path  # the source of expected values: the solution, unless another is named
    packages: tuple[str, ...] = ()  # that it may import, beside NumPy and the standard library

    @property
    def module(self) -> str:
        return module_name(self.path)
