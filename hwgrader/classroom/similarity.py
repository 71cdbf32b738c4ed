"""Find pairs of students who share much that the rest of the class does not have.

Only rare pieces are followed up, so the cost grows with the class and not with its pairs.
docs/similarity.md has the rules and their measured errors.
"""

from __future__ import annotations

from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from hwgrader.classroom.listing import lines_of
from hwgrader.classroom.pieces import Piece, Sort, pieces_of, words_of
from hwgrader.output import counted

LEAST_WORDS = 15  # of prose, beyond the first four in each line
LEAST_WORDS_WITH_A_MISTAKE = 3
LEAST_WRONG_TOKENS = 30
# By the least size of the class. In a small one, the usual right answer can look rare.
LEAST_TOKENS = {6: 180, 15: 100}
LEAST_SPELLINGS = 7
LEAST_SHARE_OF_FILE = 0.85
LEAST_SHARE_OF_ALL = 0.6
COURSE_HELPER = 3  # students who define a function of one name, which is then the course's
WORD_WEIGHT, MISTAKE_WEIGHT = 3, 30  # in tokens, for the ranking


class Mistake(NamedTuple):
    function: str
    sentence: str
    has_fix: bool  # a small one, as for a slip that many make alone


class Place(NamedTuple):
    file: str
    first: int
    last: int


Match = tuple[Place, Place]  # where each student has one shared piece
Reader = Callable[[str], tuple[Mapping[str, bytes], Collection[Mistake]]]


@dataclass
class Pair:
    students: list[str]
    evidence: str
    matches: list[Match]  # in the first student's order

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Pair:
        matches = [(Place(*ours), Place(*theirs)) for ours, theirs in data["matches"]]
        return cls(data["students"], data["evidence"], matches)


def _size(pieces: Iterable[Piece]) -> int:
    return sum({piece.key: piece.size for piece in pieces}.values())


def _weight(piece: Piece) -> int:
    return WORD_WEIGHT * max(1, piece.size) if piece.words else piece.size


class _Overlap:
    """What two students share among some of their rare pieces."""

    def __init__(self, sides: Iterable[list[Piece]]) -> None:
        ours, theirs = sides
        self.keys = {piece.key for piece in ours} & {piece.key for piece in theirs}
        self.pieces = [piece for piece in ours if piece.key in self.keys]
        self.count, self.size = len(self.keys), _size(self.pieces)
        self.shares = [self.size / max(1, _size(side)) for side in (ours, theirs)]


class _Census:
    """How many students have each piece, word, function and mistake."""

    def __init__(
        self, students: Sequence[str], read: Reader, given: Iterable[bytes], graded: Collection[str]
    ) -> None:
        self._read, self._graded, self.size = read, graded, len(students)
        self.rare = min(8, max(2, len(students) // 7))
        self._given_keys: set[int] = set()
        self._given_words: set[str] = set()
        for source in given:
            lines = [words_of(line) for line in lines_of(source)]
            self._given_keys.update(map(hash, lines), (p.key for p in pieces_of("", source)))
            self._given_words.update(*lines)
        self.holders, self.writers = Counter[int](), Counter[str]()
        self.definers, self.makers = Counter[str](), Counter[Mistake]()
        # The whole class is in memory at once, so keep only numbers: each key and its weight.
        self._kept = []
        self.mistakes: list[set[Mistake]] = []  # of each student
        for student in students:
            sources, mistakes = read(student)
            pieces = self._not_given(sources)
            weights = {piece.key: _weight(piece) for piece in pieces}
            self.holders.update(weights.keys())
            self.writers.update({word for piece in pieces for word in piece.words})
            self.definers.update({piece.function for piece in pieces})
            self.mistakes.append(set(mistakes))
            self.makers.update(self.mistakes[-1])
            self._kept.append((array("q", weights), array("q", weights.values())))

    def _not_given(self, sources: Mapping[str, bytes]) -> list[Piece]:
        found = (piece for file, source in sources.items() for piece in pieces_of(file, source))
        return [piece for piece in found if piece.key not in self._given_keys]

    def is_in_common_helper(self, piece: Piece) -> bool:
        if not piece.function or piece.function.partition(".")[0] in self._graded:
            return False
        return self.definers[piece.function] >= COURSE_HELPER

    def _is_the_courses(self, piece: Piece) -> bool:
        """Another edition of the handout, or a helper from a lab, that we were not given."""
        if self.is_in_common_helper(piece):
            return piece.sort is not Sort.STATEMENT or self.holders[piece.key] > 2
        return piece.sort is Sort.DOCSTRING and piece.function.partition(".")[0] in self._graded

    def rare_work(self, student: str) -> tuple[list[Piece], set[Mistake]]:
        sources, mistakes = self._read(student)
        rare = (p for p in self._not_given(sources) if self.holders[p.key] <= self.rare)
        return [piece for piece in rare if not self._is_the_courses(piece)], set(mistakes)

    def is_distinctive(self, comment: Piece) -> bool:
        """Only two have it, and it is long or has a word of its own, such as a misspelt one."""
        has_own_word = any(
            self.writers[word] == 2 and word not in self._given_words for word in comment.words
        )
        is_long = comment.size >= LEAST_WORDS_WITH_A_MISTAKE
        return self.holders[comment.key] == 2 and (is_long or has_own_word)

    def weights_in_common(self) -> Counter[tuple[int, int]]:
        """For each two students, by their positions, who share a rare piece."""
        index: dict[int, list[int]] = defaultdict(list)
        in_common = Counter[tuple[int, int]]()
        for j, (keys, weights) in enumerate(self._kept):
            for key, weight in zip(keys, weights):
                if 1 < self.holders[key] <= self.rare:
                    for i in index[key]:
                        in_common[i, j] += weight
                    index[key].append(j)
        return in_common


def _shared_code(census: _Census, code: list[list[Piece]]) -> Iterator[str]:
    """Most of all that either wrote, or nearly all of some files."""

    def in_files(files: Collection[str]) -> _Overlap:
        return _Overlap([piece for piece in side if piece.file in files] for side in code)

    def is_enough(overlap: _Overlap) -> bool:
        large = any(census.size >= n and overlap.size >= t for n, t in LEAST_TOKENS.items())
        only_helpers = all(map(census.is_in_common_helper, overlap.pieces))
        return large and overlap.count > 4 and not only_helpers

    files = sorted({piece.file for piece in code[0]})
    alike = [file for file in files if min(in_files([file]).shares) >= LEAST_SHARE_OF_FILE]
    if is_enough(whole := _Overlap(code)) and min(whole.shares) >= LEAST_SHARE_OF_ALL:
        yield f"{whole.count} rare statements, which are most of what each has"
    elif is_enough(part := in_files(alike)):
        yield f"{part.count} rare statements, and differ in few, in {' and '.join(alike)}"


def _evidence(census: _Census, sides: list[list[Piece]], mistakes: set[Mistake]) -> Iterator[str]:
    """Each rule that holds, in words. `mistakes` are those that both made."""
    code = [[piece for piece in side if piece.sort is Sort.STATEMENT] for side in sides]
    prose = [[piece for piece in side if piece.words] for side in sides]
    long = _Overlap([piece for piece in side if piece.size] for side in prose)
    if long.size >= LEAST_WORDS and long.count > 1 and max(long.shares) >= 0.5:
        yield f"{long.count} rare lines of comments or text"
    for name in sorted({mistake.function for mistake in mistakes if not mistake.has_fix}):
        own = _Overlap([p for p in s if f"{p.function}.".startswith(f"{name}.")] for s in code)
        if own.size >= LEAST_WRONG_TOKENS and own.count > 1 and min(own.shares) == 1:
            yield f"the same rare wrong code in {name}"
    typed = _Overlap([piece for piece in side if piece.sort is Sort.SPELLING] for side in sides)
    is_typed_alike = typed.count >= LEAST_SPELLINGS and min(typed.shares) >= LEAST_SHARE_OF_FILE
    if alike := list(_shared_code(census, code)):
        yield from alike
    elif is_typed_alike and census.size >= min(LEAST_TOKENS):
        yield f"{typed.count} statements that are typed alike, down to names and spaces"
    rare = sorted({m.function for m in mistakes if census.makers[m] <= census.rare})
    comments = {piece.key for piece in _Overlap(prose).pieces if census.is_distinctive(piece)}
    if rare and comments:
        lines = counted(len(comments), "line")
        yield f"a rare mistake in {' and '.join(rare)}, and {lines} of text that nobody else has"


def _strength(census: _Census, sides: list[list[Piece]], mistakes: set[Mistake]) -> float:
    """The more students have a thing, the less it weighs. Sharing all one's work doubles it."""
    overlap = _Overlap(sides)
    weights = {piece.key: _weight(piece) for piece in overlap.pieces}
    shared = sum(weight / (census.holders[key] - 1) for key, weight in weights.items())
    shared += sum(MISTAKE_WEIGHT / (census.makers[mistake] - 1) for mistake in mistakes)
    return shared * (1 + max(overlap.shares))


def _matches(ours: list[Piece], theirs: list[Piece]) -> list[Match]:
    """A piece that occurs several times is paired in order, and a line is shown once."""

    def place(piece: Piece) -> Place:
        return Place(piece.file, piece.lines[0], piece.lines[-1])

    unpaired = defaultdict(list)
    for piece in sorted(theirs, key=place):
        unpaired[piece.key].append(place(piece))
    matches: list[Match] = []
    for piece in sorted(ours, key=place):
        if unpaired[piece.key]:
            here, there = place(piece), unpaired[piece.key].pop(0)
            if not matches or (here.file, here.first) > (matches[-1][0].file, matches[-1][0].last):
                matches.append((here, there))
    return matches


def find_pairs(
    students: Sequence[str], read: Reader, given: Iterable[bytes], graded: Collection[str]
) -> list[Pair]:
    """The strongest is first. `read` gives a student's files and their mistakes.

    What is in the `given` files counts for nothing. `graded` names the assignment's functions.
    """
    census = _Census(students, read, given, graded)
    rare_work = lru_cache(maxsize=256)(census.rare_work)
    rare_mistakes = [
        {mistake for mistake in own if census.makers[mistake] <= census.rare}
        for own in census.mistakes
    ]
    found = []
    for (i, j), weight in census.weights_in_common().items():
        if weight < LEAST_WRONG_TOKENS and not rare_mistakes[i] & rare_mistakes[j]:
            continue  # no rule is met with less
        (ours, wrong), (theirs, also_wrong) = rare_work(students[i]), rare_work(students[j])
        sides, mistakes = [ours, theirs], wrong & also_wrong
        if evidence := "; ".join(_evidence(census, sides, mistakes)):
            pair = Pair([students[i], students[j]], f"They share {evidence}", _matches(*sides))
            found.append((-_strength(census, sides, mistakes), i, j, pair))
    return [pair for *_, pair in sorted(found)]
