"""Cut a file into the pieces that are compared: statements, and lines of prose."""

from __future__ import annotations

import builtins
import keyword
import re
from collections.abc import Iterator
from enum import Enum
from functools import lru_cache
from typing import NamedTuple

from hwgrader.classroom.listing import lines_of, owners

_PROSE = re.compile(
    r"""\#[^\n]*|("{3}|'{3}).*?(?:\1|\Z)|"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?""", re.DOTALL
)
_TOKEN = re.compile(r"\d[\w.]*|\.\w+|\w+|[^\s\\()]")  # formatters add and drop parentheses
_WORD = re.compile(r"\b[^\W\d_]{2,}\b")  # a variable's name seldom looks like this
_FIXED = frozenset([*keyword.kwlist, *dir(builtins)])
_LONGEST_STATEMENT = 20  # lines, after which an unclosed bracket is given up


class Sort(Enum):
    STATEMENT = "statement"
    SPELLING = "spelling"  # the same statement as it was typed, names and spaces included
    COMMENT = "comment"  # or a string
    DOCSTRING = "docstring"


class Piece(NamedTuple):
    key: int
    size: int  # a statement's tokens, or a line's words beyond the first four
    sort: Sort
    file: str
    function: str  # empty outside any
    lines: range
    words: tuple[str, ...] = ()  # of prose


@lru_cache(maxsize=4096)
def _shape(statement: str) -> tuple[int, int]:
    """A key that is blind to layout and to the choice of names, and the count of tokens."""
    names: dict[str, int] = {}
    tokens = [
        names.setdefault(token, len(names))
        if token.isidentifier() and token not in _FIXED
        else token
        for token in _TOKEN.findall(statement)
    ]
    return hash(tuple(tokens)), len(tokens)


@lru_cache(maxsize=4096)
def words_of(line: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(line.casefold()))


@lru_cache(maxsize=4096)
def _prose_size(words: tuple[str, ...]) -> int:
    """Five bytes count as a word, which also suits languages that have no spaces."""
    return max(0, len(" ".join(words).encode()) // 5 - 4)


def _statements(file: str, code: str, owner: list[str]) -> Iterator[Piece]:
    lines, first, depth = code.split("\n"), 0, 0
    for n, line in enumerate(lines, 1):
        depth += line.count("(") + line.count("[") - line.count(")") - line.count("]")
        if (depth <= 0 and not line.endswith("\\")) or n - first > _LONGEST_STATEMENT:
            statement = " ".join(lines[first:n]).strip()
            given = statement.startswith(("def ", "import ", "from "))
            if not given and (shape := _shape(statement))[1] >= 3:
                where = file, owner[first], range(first + 1, n + 1)
                key, size = shape
                yield Piece(key, size, Sort.STATEMENT, *where)
                yield Piece(hash(statement), size, Sort.SPELLING, *where)
            first, depth = n, 0


def pieces_of(file: str, source: bytes) -> Iterator[Piece]:
    """The source need not be valid Python."""
    lines = lines_of(source)
    text, owner, code, end, number = "\n".join(lines), owners(lines), [], 0, 1
    for found in _PROSE.finditer(text):
        code.append(text[end : found.start()])
        number += code[-1].count("\n")
        said, sort = found[0].split("\n"), Sort.DOCSTRING if found[1] else Sort.COMMENT
        function = owner[number - 1]
        for n, words in enumerate(map(words_of, said), number):
            if len(words) > 1 or _prose_size(words):
                size = _prose_size(words)
                yield Piece(hash(words), size, sort, file, function, range(n, n + 1), words)
        number, end = number + len(said) - 1, found.end()
        placeholder = "" if found[0].startswith("#") else '"'
        code.append(placeholder + "\n" * (len(said) - 1))
    yield from _statements(file, "".join([*code, text[end:]]), owner)
