"""Find pairs of students who share much that the rest of the class does not have.

Work is cut into pieces: statements, without their variables' names, and lines of prose. Only rare
pieces are followed up, so the cost grows with the class and not with its pairs.
docs/similarity.md has the rules and their measured errors.
"""

from __future__ import annotations

import builtins
import keyword
import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import NamedTuple

from hwgrader.classroom.listing import lines_of, owners

LEAST_WORDS = 15  # of prose, beyond the first four in each line
LEAST_WRONG_TOKENS = 30
# By the least size of the class. In a small one, the usual right answer can look rare.
LEAST_TOKENS = {6: 180, 15: 100}

_PROSE = re.compile(
    r"""\#[^\n]*|("{3}|'{3}).*?(?:\1|\Z)|"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?""", re.DOTALL
)
_TOKEN = re.compile(r"\d[\w.]*|\.\w+|\w+|[^\s\\()]")  # formatters add and drop parentheses
_WORD = re.compile(r"\b[^\W\d_]{2,}\b")  # a variable's name seldom looks like this
_FIXED = frozenset([*keyword.kwlist, *dir(builtins)])


class Piece(NamedTuple):
    key: int
    size: int
    file: str
    function: str | None  # None for prose
    lines: range


@dataclass
class Pair:
    students: list[str]
    evidence: str
    lines: list[dict[str, list[int]]]  # the shared ones, for each student and file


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
def _wording(line: str) -> tuple[int, int]:
    """A key, and the count of words beyond the first four. Five bytes count as a word."""
    words = " ".join(_WORD.findall(line)).casefold().encode()
    return hash(words), len(words) // 5 - 4


def _pieces(file: str, source: bytes, graded: Collection[str]) -> Iterator[Piece]:
    lines = lines_of(source)
    text, owner, code, end, number = "\n".join(lines), owners(lines), [], 0, 1
    for found in _PROSE.finditer(text):
        code.append(text[end : found.start()])
        number += code[-1].count("\n")
        said = found[0].split("\n")
        # A graded function's docstring comes from some edition of the handout.
        if not (found[1] and owner[number - 1].partition(".")[0] in graded):
            for n, line in enumerate(said, number):
                if (wording := _wording(line))[1] > 0:
                    yield Piece(*wording, file, None, range(n, n + 1))
        number, end = number + len(said) - 1, found.end()
        placeholder = "" if found[0].startswith("#") else '"'
        code.append(placeholder + "\n" * (len(said) - 1))
    lines, first, depth = "".join([*code, text[end:]]).split("\n"), 0, 0
    for n, line in enumerate(lines, 1):
        depth += line.count("(") + line.count("[") - line.count(")") - line.count("]")
        if (depth <= 0 and not line.endswith("\\")) or n - first > 20:
            statement = " ".join(lines[first:n]).strip()
            given = statement.startswith(("def ", "import ", "from "))
            if not given and (shape := _shape(statement))[1] >= 3:
                yield Piece(*shape, file, owner[first], range(first + 1, n + 1))
            first, depth = n, 0


def _size(pieces: Iterable[Piece]) -> int:
    return sum({piece.key: piece.size for piece in pieces}.values())


class _Overlap:
    """What two students share, among those of their rare pieces that are `chosen`."""

    def __init__(self, sides: list[list[Piece]], chosen: Callable[[Piece], bool]) -> None:
        sides = [list(filter(chosen, side)) for side in sides]
        keys = set.intersection(*({piece.key for piece in side} for side in sides))
        self.pieces = [[piece for piece in side if piece.key in keys] for side in sides]
        self.count, self.size = len(keys), _size(self.pieces[0])
        self.shares = [self.size / max(1, _size(side)) for side in sides]


def _in_function(name: str, piece: Piece) -> bool:
    return f"{piece.function}.".startswith(f"{name}.")


def _in_files(files: list[str], piece: Piece) -> bool:
    return piece.file in files and piece.function is not None


def _evidence(
    sides: list[list[Piece]], wrong: set[str], class_size: int
) -> Iterator[tuple[str, _Overlap]]:
    prose = _Overlap(sides, lambda piece: piece.function is None)
    if prose.size >= LEAST_WORDS and prose.count > 1 and max(prose.shares) >= 0.5:
        yield f"{prose.count} rare lines of comments or text", prose
    for name in sorted(wrong):
        code = _Overlap(sides, partial(_in_function, name))
        if code.size >= LEAST_WRONG_TOKENS and code.count > 1 and min(code.shares) == 1:
            yield f"the same rare wrong code in {name}", code
    alike = [
        file
        for file in sorted({piece.file for piece in sides[0]})
        if min(_Overlap(sides, partial(_in_files, [file])).shares) >= 0.85
    ]
    code = _Overlap(sides, partial(_in_files, alike))
    if code.count > 4 and any(class_size >= n and code.size >= t for n, t in LEAST_TOKENS.items()):
        yield f"{code.count} rare statements, and differ in few, in {' and '.join(alike)}", code


def _pair(students: list[str], evidence: dict[str, _Overlap]) -> Pair:
    lines: list[dict[str, list[int]]] = [defaultdict(list), defaultdict(list)]
    for overlap in evidence.values():
        for marked, pieces in zip(lines, overlap.pieces):
            for piece in pieces:
                marked[piece.file] += piece.lines
    return Pair(students, f"They share {'; '.join(evidence)}", lines)


def find_pairs(
    students: Sequence[str],
    read: Callable[[str], tuple[Mapping[str, bytes], set[tuple[str, str]]]],
    given: Iterable[bytes],
    graded: Collection[str],
) -> list[Pair]:
    """`read` gives a student's files, and each fault that has no small fix, with its function.

    What is in the `given` files counts for nothing.
    """
    known = set()
    for source in given:
        known |= {piece.key for piece in _pieces("", source, ())}
        known |= {_wording(line)[0] for line in lines_of(source)}

    def pieces_of(sources: Mapping[str, bytes]) -> list[Piece]:
        found = (piece for file in sources for piece in _pieces(file, sources[file], graded))
        return [piece for piece in found if piece.key not in known]

    # The whole class is in memory at once, so keep only numbers: each key and its size.
    kept, holders = [], Counter[int]()
    for student in students:
        pieces = pieces_of(read(student)[0])
        own = {p.key: 2 * p.size if p.function is None else p.size for p in pieces}  # prose twice
        holders.update(own.keys())
        kept.append((array("q", own), array("q", own.values())))
    rare = min(8, max(2, len(students) // 7))

    index: dict[int, list[int]] = defaultdict(list)
    in_common = Counter[tuple[int, int]]()
    for j, (keys, sizes) in enumerate(kept):
        for key, size in zip(keys, sizes):
            if 1 < holders[key] <= rare:
                for i in index[key]:
                    in_common[i, j] += size
                index[key].append(j)

    @lru_cache(maxsize=256)
    def rare_side(student: str) -> tuple[list[Piece], set[tuple[str, str]]]:
        sources, wrong = read(student)
        return [piece for piece in pieces_of(sources) if holders[piece.key] <= rare], wrong

    found = []
    for (i, j), size in in_common.items():
        if size >= min(2 * LEAST_WORDS, LEAST_WRONG_TOKENS):  # no rule is met with less
            (ours, wrong), (theirs, also_wrong) = rare_side(students[i]), rare_side(students[j])
            both = {function for function, _ in wrong & also_wrong}
            if evidence := dict(_evidence([ours, theirs], both, len(students))):
                found.append((-size, i, j, _pair([students[i], students[j]], evidence)))
    return [pair for *_, pair in sorted(found)]
