"""Notes on a choice of files: what was graded under another name, and what was left out."""

from __future__ import annotations

import re
from collections.abc import Iterator

from hwgrader.intake.choice import Choice
from hwgrader.intake.copies import Copy
from hwgrader.intake.entries import Entry
from hwgrader.intake.survey import Survey
from hwgrader.output import listed

_PLOT_OR_DATA = re.compile(
    r"\.(png|jpe?g|gif|svg|eps|csv|tsv|dat|npy|npz|pkl|mat|xlsx?|log)(\.gz)?$", re.IGNORECASE
)
# Archives that cannot be opened, shortcuts, unfinished downloads and compiled code.
_MAY_HIDE_WORK = re.compile(
    r"\.(rar|7z|gz|bz2|xz|zst|lz4?|lzma|z|zipx|sitx?|cab|iso|dmg|lnk|url|webloc|crdownload|part"
    r"|download|pyc|pyw)$",
    re.IGNORECASE,
)
_STARTER_TOOLS = re.compile(r"\..*|pixi\.(toml|lock)|check\.pyz|next_failure\.py")


def _is_supplied(entry: Entry, choice: Choice) -> bool:
    supplied = [*choice.assignment.handout, *choice.assignment.data]
    names = {name.rpartition("/")[2] for name in supplied}
    return entry.name in names or bool(_STARTER_TOOLS.fullmatch(entry.name))


def _rivals(best: Copy, choice: Choice) -> list[Copy]:
    """The other copies that differ, unless they are blank, or earlier and no further on."""
    return [
        copy
        for copy in choice.copies
        if copy.file == best.file
        and copy.entry is not best.entry
        and not _is_imported(copy.entry, choice)
        and not (copy.blank or copy.same_work(best))
        and (
            choice.attempt(copy.entry) >= choice.attempt(best.entry) or copy.written > best.written
        )
    ]


def _is_imported(entry: Entry, choice: Choice) -> bool:
    return any(entry is script.entry for script in choice.modules.values())


def _possible_work(choice: Choice, others: list[Entry]) -> Iterator[Entry]:
    """The other files that may hold work. A report or a plot does so only if code is missing."""
    graded = choice.graded.values()
    incomplete = len(graded) < len(choice.assignment.files) or not all(c.written for c in graded)
    finished = all(copy.finished for copy in graded)
    last = max((choice.attempt(copy.entry) for copy in graded), default=0)
    for entry in others:
        later = choice.attempt(entry) > last
        if _PLOT_OR_DATA.search(entry.name):
            may_be_work = incomplete or (later and not finished)
        elif entry.name.endswith(".py"):
            may_be_work = (incomplete or later) and not _is_imported(entry, choice)
        else:
            may_be_work = incomplete or later or bool(_MAY_HIDE_WORK.search(entry.name))
        if may_be_work and not _is_supplied(entry, choice):
            yield entry


def doubts(choice: Choice, survey: Survey, attempts: set[int]) -> Iterator[str]:
    """The reasons for a person to look, among the attempts that count."""
    for file, best in choice.graded.items():
        if best.wanted and not best.functions:
            yield f"{best.entry.path} defines none of the functions of {file}"
        if rivals := list(dict.fromkeys(copy.entry.path for copy in _rivals(best, choice))):
            names = listed(["another attempt's" if p == best.entry.path else p for p in rivals])
            yield f"{best.entry.path} was graded, and {names} differs from it"
    if paths := [*dict.fromkeys(entry.path for entry in choice.hidden_by_a_library)]:
        yield f"{listed(paths)} cannot be imported, since its folder has the name of a library"
    yield from (why for entry, why in survey.unread if choice.attempt(entry) in attempts)
    others = [entry for entry in survey.others if choice.attempt(entry) in attempts]
    if others and (paths := [entry.path for entry in _possible_work(choice, others)]):
        yield f"also received, and not graded: {listed(paths)}"


def remarks(choice: Choice, survey: Survey, attempts: set[int]) -> list[str]:
    """What the student should know, and needs no decision."""
    notes = []
    for file, best in choice.graded.items():
        displaced = any(
            copy.entry.path == file and copy.blank for copy in choice.copies if copy is not best
        )
        if best.in_notebook and not choice.assignment.files[file].takes_notebook:
            notes.append(f"the code cells of {best.entry.path} were graded as {file}")
        elif not choice.is_as_asked(best) or (displaced and best.entry.path != file):
            notes.append(f"{best.entry.path} was graded as {file}")
    if len(choice.graded) < len(choice.assignment.files):
        others = [entry for entry in survey.others if choice.attempt(entry) in attempts]
        if supplied := [entry.path for entry in others if _is_supplied(entry, choice)]:
            notes.append(f"also received, but not among the files to hand in: {listed(supplied)}")
    return notes
