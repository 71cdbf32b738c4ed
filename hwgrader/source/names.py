"""The name of a definition, together with its file."""

from __future__ import annotations

from typing import NamedTuple


class Name(NamedTuple):
    file: str  # a path such as "models/ridge.py"
    name: str  # a function, a class, a constant, or a method such as "Ridge.fit"

    @property
    def is_method(self) -> bool:
        return "." in self.name

    @property
    def top(self) -> Name:
        """The class of a method. Anything else is its own top."""
        return Name(self.file, self.name.partition(".")[0])

    @property
    def last(self) -> str:
        """The name without its class."""
        return self.name.rpartition(".")[2]

    def member(self, name: str) -> Name:
        return Name(self.file, f"{self.name}.{name}")
