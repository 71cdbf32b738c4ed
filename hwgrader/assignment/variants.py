"""Named mistakes: edits of the reference, which serve the feedback, `example` and `verify`."""

from __future__ import annotations

import ast
import runpy
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from hwgrader.assignment.folder import Assignment
from hwgrader.errors import GraderFault
from hwgrader.grading.outline import Outline
from hwgrader.grading.source import Source
from hwgrader.sandbox.modules import Name

CATALOGUE = "mistakes.py"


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


@dataclass(frozen=True, eq=False)
class Variant:
    """One function of the reference, with one mistake in it."""

    mistake: Mistake
    name: Name
    before: str
    after: str

    @property
    def change(self) -> tuple[Name, str, str]:
        return self.name, self.before, self.after


def reference_outline(assignment: Assignment) -> Outline:
    return Outline({file: Source(file, content) for file, content in assignment.sources.items()})


def locate(label: str, assignment: Assignment, outline: Outline) -> Name:
    """Find a function, a class or a "Class.method". A file's name may go first: "knn.predict"."""
    names = [(file, label.removeprefix(f"{file[:-3]}.")) for file in assignment.files]
    names += [(file, label) for file in assignment.files]
    kinds = (ast.FunctionDef, ast.ClassDef)
    found = sorted({name for name in names if isinstance(outline.node(name), kinds)})
    if not found:
        raise GraderFault(f"the solution does not define {label!r}")
    if found[1:]:
        raise GraderFault(f"two files define {label!r}: write '{found[0][0][:-3]}.{label}'")
    return found[0]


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


def variants(assignment: Assignment, outline: Outline) -> list[Variant]:
    found = []
    for mistake in _read(assignment.folder / CATALOGUE):
        for label in _each(mistake.function):
            name = locate(label, assignment, outline)
            before = outline.text(name)
            # The docstring may quote the code, so only the last occurrence is changed.
            start, right, end = before.rpartition(mistake.right) if mistake.right else ("", "", "")
            if not right:
                raise GraderFault(f"{CATALOGUE}: {label} does not contain {mistake.right!r}")
            found += [Variant(mistake, name, before, start + w + end) for w in _each(mistake.wrong)]
    return found


def applied(assignment: Assignment, changes: Iterable[tuple[Name, str, str]]) -> dict[str, bytes]:
    """The reference, with the text of some functions replaced."""
    texts = {f: Source(f, content).whole for f, content in assignment.sources.items()}
    for (file, _), before, after in changes:
        texts[file] = texts[file].replace(before, after, 1)
    return {file: text.encode() for file, text in texts.items()}
