"""Named mistakes: edits of the reference, which serve the feedback, `example` and `verify`."""

from __future__ import annotations

import runpy
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from hwgrader.assignment.folder import Assignment
from hwgrader.errors import GraderFault
from hwgrader.source.names import Name

MISTAKES_FILE = "mistakes.py"


@dataclass(frozen=True)
class Mistake:
    """What a student is told whose `function` behaves as it would with `wrong` for `right`.

    `function` and `wrong` may be lists. A `harmless` mistake leaves the mathematics right.
    """

    function: str | Sequence[str]
    right: str
    wrong: str | Sequence[str]
    says: str
    harmless: bool = False


class Rewrite(NamedTuple):
    """New text for one function of the reference."""

    name: Name
    text: str


@dataclass(frozen=True, eq=False)
class Variant:
    """One function of the reference, with one mistake in it."""

    mistake: Mistake
    rewrite: Rewrite

    @property
    def name(self) -> Name:
        return self.rewrite.name


def _read(path: Path) -> list[Mistake]:
    try:
        mistakes = list(runpy.run_path(str(path))["MISTAKES"]) if path.is_file() else []
    except Exception as error:
        raise GraderFault(f"{path} must make a list MISTAKES, but raised {error!r}") from None
    if not all(isinstance(mistake, Mistake) for mistake in mistakes):
        raise GraderFault(f"{path}: MISTAKES must hold only Mistake(...)")
    return mistakes


def _each(one_or_more: str | Sequence[str]) -> Sequence[str]:
    return [one_or_more] if isinstance(one_or_more, str) else one_or_more


def read_variants(assignment: Assignment) -> tuple[list[Variant], list[str]]:
    """Return the variants, and what is wrong with any mistakes that give none."""
    try:
        mistakes = _read(assignment.folder / MISTAKES_FILE)
    except GraderFault as fault:
        return [], fault.problems
    found, problems = list[Variant](), []
    for mistake in mistakes:
        for label in _each(mistake.function):
            try:
                found += _variants(assignment, mistake, label)
            except GraderFault as fault:
                problems.append(f"{MISTAKES_FILE}: {fault}")
    return found, problems


def _variants(assignment: Assignment, mistake: Mistake, label: str) -> list[Variant]:
    name = assignment.locate(label)
    text = assignment.outline.text(name)
    if not mistake.right or mistake.right not in text:
        raise GraderFault(f"{label} does not contain {mistake.right!r}: quote the solution exactly")
    # The docstring may quote the code, so only the last occurrence is changed.
    start, _, end = text.rpartition(mistake.right)
    return [Variant(mistake, Rewrite(name, start + wrong + end)) for wrong in _each(mistake.wrong)]


def rewritten(assignment: Assignment, rewrites: Iterable[Rewrite]) -> dict[str, bytes]:
    """The reference as a submission, with the text of some functions replaced."""
    outline = assignment.outline
    texts = {file: outline.sources[file].whole for file in assignment.sources}
    for name, text in rewrites:
        texts[name.file] = texts[name.file].replace(outline.text(name), text, 1)
    return {file: text.encode() for file, text in texts.items()}
