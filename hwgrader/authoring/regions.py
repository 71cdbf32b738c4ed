"""The marked regions of a solution: `# BEGIN SOLUTION` to `# END SOLUTION`, and likewise GIVEN."""

from __future__ import annotations

import difflib
import io
import re
import tokenize
from collections.abc import Iterator
from typing import Any, NamedTuple

from hwgrader.source.statements import first_line

_MARKS = ("BEGIN SOLUTION", "END SOLUTION", "BEGIN GIVEN", "END GIVEN")
_STEP = re.compile(r"# (?:(\d+)|[a-z])\. ")


class Region(NamedTuple):
    kind: str
    first: int  # the lines of its two marks
    last: int
    steps: list[str]  # its numbered comments

    def holds(self, node: Any) -> bool:
        return self.first < first_line(node) and node.end_lineno < self.last


def regions(text: str) -> Iterator[Region]:
    """Raise ValueError at a mark that is misspelt, misplaced or unbalanced."""
    kind, first, previous, margin = "", 0, 0, None
    steps: list[str] = []
    for token in tokenize.generate_tokens(io.StringIO(text).readline):
        if token.type != tokenize.COMMENT:
            continue
        line, alone = token.start[0], token.line.lstrip().startswith("#")
        if mark := _mark(token.string, line):
            edge, named = mark.split()
            if not alone:
                raise ValueError(f"line {line}: a mark needs a line of its own")
            if edge == "BEGIN" and kind:
                raise ValueError(
                    f"line {line}: {mark} is unbalanced, or inside the {kind} of line {first}"
                )
            if edge == "END" and named != kind:
                raise ValueError(f"line {line}: {mark} is unbalanced")
            if edge == "END":
                yield Region(kind, first, line, steps)
            kind, first, steps, margin = named if edge == "BEGIN" else "", line, [], None
        elif alone and (step := _STEP.match(token.string)):
            margin, previous = "" if step[1] else "   ", line
            steps.append(f"# {margin}{token.string[2:]}")
        elif (
            alone and margin is not None and token.string.startswith("#  ") and line == previous + 1
        ):
            previous = line  # an indented comment continues its step
            steps.append(f"# {margin}{token.string[2:]}")
    if kind:
        raise ValueError(f"line {first}: BEGIN {kind} has no END {kind}")


def _mark(comment: str, line: int) -> str | None:
    words = " ".join(re.findall("[A-Z]+", comment.upper())[:2])
    if words not in _MARKS and len(comment.split()) < 5:
        for meant in difflib.get_close_matches(words, _MARKS, 1, 0.8):
            raise ValueError(f"line {line}: `{comment}` is not a mark: write `# {meant}`")
    return words if words in _MARKS else None
