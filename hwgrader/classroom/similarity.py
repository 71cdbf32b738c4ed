"""Find pairs of students who share much that the rest of the class does not have.

A file is cut into pieces: its statements, without their variables' names, and its lines of prose.
Only rare pieces are followed up, so the cost grows with the class and not with its pairs.
docs/similarity.md has the rule and its measured errors.
"""

from __future__ import annotations

import builtins
import itertools
import keyword
import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from hwgrader.classroom.listing import lines_of, owners
from hwgrader.output import counted

# A piece weighs about one for each token, times this for its kind.
FACTOR = {"prose": 2, "code": 1, "wrong code": 3}
LEAST_WEIGHT = 120
LEAST_PIECES = 3
LEAST_SHARE = 0.6  # of all that is rare in a file
LEAST_CLASS = 15  # in a smaller one, the usual right answer can look rare

_PROSE = re.compile(
    r"""\#[^\n]*|("{3}|'{3}).*?(?:\1|\Z)|"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?""", re.DOTALL
)
_TOKEN = re.compile(r"\d[\w.]*|\.\w+|\w+|[^\s\\]")
_WORD = re.compile(r"\b[^\W\d_]{2,}\b")  # a variable's name seldom looks like this
_FIXED = frozenset([*keyword.kwlist, *dir(builtins)])


class Piece(NamedTuple):
    key: int
    size: int
    kind: str
    lines: range


@dataclass
class Pair:
    students: list[str]
    evidence: str
    lines: list[dict[str, list[int]]]  # the shared ones, for each student and file


@lru_cache(maxsize=4096)
def _shape(statement: str) -> tuple[int, int]:
    """A key that is blind to spacing and to the choice of names, and the count of tokens."""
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
    words = " ".join(_WORD.findall(line)).casefold().encode()
    return hash(words), len(words) // 5


def _pieces(source: bytes, wrong: set[str]) -> Iterator[Piece]:
    lines = lines_of(source)
    text, code, end, number = "\n".join(lines), [], 0, 1
    for found in _PROSE.finditer(text):
        code.append(text[end : found.start()])
        number += code[-1].count("\n")
        said = found[0].split("\n")
        for n, line in enumerate(said, number):
            if (wording := _wording(line))[1] >= 3:
                yield Piece(*wording, "prose", range(n, n + 1))
        number, end = number + len(said) - 1, found.end()
        code.append(("" if found[0][0] == "#" else '"') + "\n" * (len(said) - 1))
    lines = "".join([*code, text[end:]]).split("\n")
    owner, first, depth = owners(lines) if wrong else [], 0, 0
    for n, line in enumerate(lines, 1):
        depth += line.count("(") + line.count("[") - line.count(")") - line.count("]")
        if (depth <= 0 and not line.endswith("\\")) or n - first > 20:
            statement = " ".join(lines[first:n]).strip()
            if not statement.startswith(("def ", "import ", "from ")):
                is_wrong = wrong and (owner[first] in wrong or owner[first].split(".")[0] in wrong)
                if (shape := _shape(statement))[1] >= 3:
                    yield Piece(
                        *shape, "wrong code" if is_wrong else "code", range(first + 1, n + 1)
                    )
            first, depth = n, 0


def _weigh(ours: Piece, theirs: Piece, class_size: int) -> tuple[str, int]:
    kind = ours.kind if ours.kind == theirs.kind else "code"
    return kind, ours.size * FACTOR[kind] * (kind != "code" or class_size >= LEAST_CLASS)


def find_pairs(
    students: Sequence[str],
    read: Callable[[str], tuple[Mapping[str, bytes], set[str]]],
    given: Iterable[bytes],
) -> list[Pair]:
    """`read` gives a student's files and wrong functions. What is in `given` counts for nothing."""
    known = set()
    for source in given:
        known |= {piece.key for piece in _pieces(source, set())}
        known |= {_wording(line)[0] for line in lines_of(source)}

    def pieces_of(student: str) -> dict[str, list[Piece]]:
        sources, wrong = read(student)
        return {
            file: [piece for piece in _pieces(source, wrong) if piece.key not in known]
            for file, source in sources.items()
        }

    keys, sizes, holders = [], [], Counter[int]()
    for student in students:
        own = {p.key: p.size * FACTOR[p.kind] for file in pieces_of(student).values() for p in file}
        holders.update(own.keys())
        keys.append(array("q", own))
        sizes.append(array("q", own.values()))
    rare = min(8, max(2, len(students) // 7))

    # An upper bound on each pair's weight leaves few pairs to compare in full.
    index: dict[int, list[int]] = defaultdict(list)
    bounds = Counter[tuple[int, int]]()
    for i, (own_keys, own_sizes) in enumerate(zip(keys, sizes)):
        for key, size in zip(own_keys, own_sizes):
            if 1 < holders[key] <= rare:
                for other in index[key]:
                    bounds[other, i] += size
                index[key].append(i)

    pairs = []
    for i, j in sorted(pair for pair, bound in bounds.items() if bound >= LEAST_WEIGHT):
        two = [students[i], students[j]]
        files = [
            {file: [p for p in pieces if holders[p.key] <= rare] for file, pieces in own.items()}
            for own in map(pieces_of, two)
        ]
        if found := _compare(two, files, len(students)):
            pairs.append(found)
    return [pair for _, pair in sorted(pairs, key=lambda found: -found[0])]


def _compare(
    students: list[str], files: list[dict[str, list[Piece]]], class_size: int
) -> tuple[int, Pair] | None:
    """Weigh the files in which most of what is rare is shared."""
    shared: dict[int, tuple[str, int]] = {}
    lines: list[dict[str, list[int]]] = [{}, {}]
    for file in (file for file in files[0] if file in files[1]):
        ours, theirs = ({piece.key: piece for piece in side[file]} for side in files)
        both = ours.keys() & theirs.keys()
        least = min(sum(piece.size for piece in side.values()) for side in (ours, theirs))
        if both and sum(ours[key].size for key in both) >= LEAST_SHARE * least:
            shared |= {key: _weigh(ours[key], theirs[key], class_size) for key in both}
            for marked, side in zip(lines, files):
                ranges = (piece.lines for piece in side[file] if piece.key in both)
                marked[file] = sorted({*itertools.chain(*ranges)})
    weight = sum(weight for _, weight in shared.values())
    if weight < LEAST_WEIGHT or len(shared) < LEAST_PIECES:
        return None
    kinds = Counter(kind for kind, _ in shared.values())
    found = [
        counted(kinds["prose"], "line") + " of comments or text",
        counted(kinds["wrong code"], "statement") + " in functions that both have wrong",
        counted(kinds["code"], "statement") + " in other code",
    ]
    listed = ", ".join(part for part in found if not part.startswith("0"))
    return weight, Pair(students, f"Rare in this class, and shared: {listed}", lines)
