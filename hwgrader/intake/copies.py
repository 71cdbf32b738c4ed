"""Recognise a source as a copy of one of the assignment's files, by its name and its functions."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property, lru_cache
from pathlib import PurePosixPath

from hwgrader.assignment.folder import Assignment
from hwgrader.intake.entries import Entry
from hwgrader.source.notebook.reading import read_notebook, source_for
from hwgrader.source.rough import definitions, progress

MAX_SOURCE_BYTES = 2**20
# What browsers, course systems and editors add to a name: " (1)", "-1", a UUID, " copy", ".txt".
_ADDED = r"( ?\(\d+\)|-[0-9a-f-]{36}|-\d+|( -)? copy( \d+)?){0,5}(\.py|\.txt|\.ipynb){0,3}"


class Claim(IntEnum):
    """The evidence that a source is a given file, from the weakest to the strongest."""

    SIMILAR_NAME = 1
    FUNCTIONS = 2
    NAME = 3


@dataclass(eq=False)
class Copy:
    """A submitted source that may be one of the assignment's files."""

    file: str  # of the assignment
    entry: Entry
    source: bytes
    claim: Claim
    functions: dict[str, str]  # those of the file's that it defines, and their code
    wanted: int  # how many the file should define
    in_notebook: bool
    starter: Mapping[str, str]  # the code of the functions in the course's own starter

    @cached_property
    def _progress(self) -> list[tuple[int, int]]:
        return [progress(code, self.starter.get(name, "")) for name, code in self.functions.items()]

    @property
    def name(self) -> str:
        """The name, without folders, under which the file is to be handed in."""
        return self.file.rpartition("/")[2]

    @property
    def is_in_place(self) -> bool:
        """Whether it has the file's own name, and lies in the file's own folders."""
        return f"/{self.entry.path}".endswith(f"/{self.file}")

    @property
    def written(self) -> int:
        return sum(written for written, _ in self._progress)

    @property
    def finished(self) -> bool:
        return len(self.functions) == self.wanted and not any(stubs for _, stubs in self._progress)

    @property
    def blank(self) -> bool:
        """Whether it is as the starter was: the functions are there, and none is written."""
        return bool(self.functions) and not self.written

    def same_work(self, other: Copy) -> bool:
        """Compare the bytes or, if either copy is from a notebook, the functions' code."""
        if self.source == other.source or not (self.in_notebook or other.in_notebook):
            return self.source == other.source
        ours, theirs = ({n: c.split() for n, c in x.functions.items()} for x in (self, other))
        return ours == theirs


@lru_cache
def _name_patterns(files: tuple[str, ...]) -> dict[str, tuple[re.Pattern[str], re.Pattern[str]]]:
    """For each file, the patterns of its own name and of a similar one.

    A similar name has the first two words, or as many as tell the file from the others.
    """
    stems = {file: PurePosixPath(file).stem for file in files}
    words = {file: re.split(r"[\W_]+", stem.lower()) for file, stem in stems.items()}
    patterns = {}
    for file, own in words.items():
        others = [other for name, other in words.items() if name != file]
        distinct = (n for n in range(2, len(own)) if all(own[:n] != o[:n] for o in others))
        similar = r"[\W_]*".join(own[: next(distinct, len(own))])
        patterns[file] = (
            re.compile(re.escape(stems[file]) + _ADDED, re.IGNORECASE),
            re.compile(rf"(?!test_)(.*[\W_])?{similar}(?![a-z]).*\.py", re.IGNORECASE),
        )
    return patterns


def _claims(name: str, defined: set[str], assignment: Assignment) -> dict[str, Claim]:
    patterns = _name_patterns(tuple(assignment.files))
    named = {file for file, (exact, _) in patterns.items() if exact.fullmatch(name)}
    is_handed_out = any(path.rpartition("/")[2] == name for path in assignment.handout)
    own = assignment.distinct_names
    fitting = {file for file in own if own[file] & defined}
    if named & fitting:  # a function or two borrowed from another file do not make it that file
        fitting = {f for f in fitting if f in named or len(own[f] & defined) > len(own[f]) / 2}
    claims = dict.fromkeys(fitting, Claim.FUNCTIONS)
    for file, (_, similar) in patterns.items():
        if file not in fitting and fitting and own[file]:
            continue  # another file's work, whatever it is called
        if file in named and (file in fitting or ".py" in name.lower()):
            claims[file] = Claim.NAME
        elif file not in fitting and similar.match(name) and not is_handed_out:
            claims[file] = Claim.SIMILAR_NAME
    return claims


@lru_cache
def _starter_definitions(source: bytes) -> dict[str, str]:
    return definitions(source)


def script_copies(
    entry: Entry, source: bytes, assignment: Assignment, written_as: str = ""
) -> Iterator[Copy]:
    """Yield a Copy for each file that the source may be.

    For a source from a notebook, `written_as` is the file name to judge it by.
    """
    defined = definitions(source)
    for file, claim in _claims(written_as or entry.name, set(defined), assignment).items():
        names = assignment.defines[file]
        functions = {name: defined[name] for name in names if name in defined}
        starter = _starter_definitions(assignment.starter_sources.get(file, b""))
        yield Copy(file, entry, source, claim, functions, len(names), bool(written_as), starter)


def notebook_copies(entry: Entry, content: bytes, assignment: Assignment) -> Iterator[Copy]:
    """Yield a Copy for each file whose functions the notebook defines, whatever its name."""
    cells, written = read_notebook(content, MAX_SOURCE_BYTES)
    for name, source in written.items():
        yield from (c for c in script_copies(entry, source, assignment, name) if c.functions)
    own = assignment.distinct_names
    for file, names in own.items():
        source = source_for(cells, names, set().union(*own.values()) - names)
        copies = script_copies(entry, source, assignment, entry.name)
        yield from (copy for copy in copies if copy.file == file and copy.functions)
