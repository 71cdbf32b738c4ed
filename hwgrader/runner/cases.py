"""A test as it was collected, before it is known which function it grades."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hwgrader.assignment.checks import Check


@dataclass(frozen=True, eq=False)
class Case:
    """A pytest item, or a section of a doctest. One that grades several functions is several."""

    path: Path
    name: str  # as pytest gives it, such as "test_fit[0.5]"
    aliases: tuple[str, ...]  # every name by which the settings may call it, the most exact first
    title: str
    run: Callable[[Mapping[str, Any]], None]  # given our fixtures; it raises what the test raises
    fixtures: frozenset[str] = frozenset()
    label: str = ""  # the function that @grades names
    points: float | None = None  # from @grades
    checks: tuple[Check, ...] = ()
    names_used: frozenset[str] = frozenset()  # by its own code, apart from those that its file sets
    is_doctest: bool = False

    @property
    def place(self) -> str:
        return f"{self.path.name}::{self.name}"

    @property
    def imports_the_students_code(self) -> bool:
        """A test that takes `submitted` imports the reference instead."""
        return "submitted" not in self.fixtures
