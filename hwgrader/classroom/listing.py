"""A student's file as numbered lines. It need not be valid Python."""

from __future__ import annotations

import re

from hwgrader.source.parsing import Source

MAX_LINES = 5000  # that are shown or compared
_OPENING = re.compile(r"(\s*)(def|class)\s+(\w+)")


def lines_of(source: bytes) -> list[str]:
    """Line n, as Python counts it, is at index n - 1."""
    return "\n".join(Source("", source).lines[:MAX_LINES]).rstrip().expandtabs(4).split("\n")


def owners(lines: list[str]) -> list[str]:
    """Name the function or method, as in `Ridge.fit`, that each line belongs to."""
    found, owner, parent, depth = [], "", "", 0
    for line in lines:
        if opening := _OPENING.match(line):
            indent, kind, name = opening.groups()
            if not indent:
                owner, parent, depth = name, name if kind == "class" else "", 0
            elif parent and depth in (0, len(indent)):
                owner, depth = f"{parent}.{name}", len(indent)
        elif line[:1].isalpha():
            owner = parent = ""
        found.append(owner)
    return found
