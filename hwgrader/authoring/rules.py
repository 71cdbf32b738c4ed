"""The rules of form that an assignment charges for, as the starter's README states them."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Sequence
from typing import Protocol

from hwgrader.assignment.checks import Check
from hwgrader.assignment.folder import Assignment
from hwgrader.source.names import Name

_HOW_TO_CHECK = """\
`pixi run check` tries these rules and the examples on your saved files. It shows the first thing
to mend, or says that your work is ready to upload. Without pixi, run `python check.pyz`.
"""


class Graded(Protocol):
    """A function that has tests. Asking for no more keeps pytest out of `class`'s own process."""

    @property
    def name(self) -> Name: ...

    @property
    def callables(self) -> tuple[Name, ...]: ...

    @property
    def charged_checks(self) -> frozenset[Check]: ...


def rules_section(assignment: Assignment, functions: Sequence[Graded]) -> str:
    rules = (
        textwrap.fill(rule, 96, initial_indent="- ", subsequent_indent="  ", break_on_hyphens=False)
        for rule in _rules(assignment, functions)
    )
    return "## Rules that cost points\n\n" + "\n".join(rules) + "\n\n" + _HOW_TO_CHECK


def _rules(assignment: Assignment, functions: Sequence[Graded]) -> Iterator[str]:
    for check in Check:
        names = [f"`{f.name.name}`" for f in functions if check in f.charged_checks]
        if len(names) == len(functions):
            yield check.rule
        elif names:
            yield f"{check.rule} This holds for {', '.join(names)}."
    by_packages: dict[tuple[str, ...], list[str]] = {}
    for file in assignment.files.values():
        by_packages.setdefault(file.packages, []).append(f"`{file.path}`")
    for packages, files in by_packages.items():
        where = f", in {', '.join(files)}" if len(by_packages) > 1 else ""
        yield f"Use no library but {', '.join(['NumPy', *packages])} and the standard one{where}."
    if assignment.stand_alone:
        yield "Each file must stand alone: import no file of yours that the starter does not."
    if assignment.charges_slips:
        yield (
            "Hand in files that import without an error, saved as UTF-8. Put any experiments or "
            'plots, and their imports, under `if __name__ == "__main__":`.'
        )
