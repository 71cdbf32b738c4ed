"""Blackboard's file names, and the usernames in them.

A name starts with a stem, `ASSIGNMENT_USERNAME`. Both parts can hold underscores, so where they
meet has to be worked out.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from hwgrader.intake.entries import Entry
from hwgrader.intake.receipts import Receipt, is_receipt, read_receipt

# The word before the time is "attempt", in the site's language.
_NAME = re.compile(r"(.+?_.+?)_([^_\d]+)_(\d{4}(?:-\d\d){5})(?:\.txt|_(.+))?", re.DOTALL)
# With no other evidence, words that start so many stems are taken for the assignment's name.
_ENOUGH_STEMS = 3


class FileName(NamedTuple):
    stem: str
    word: str
    when: tuple[int, ...]
    file: str  # as the student named it; empty for a receipt


def parse_name(name: str) -> FileName | None:
    if not (match := _NAME.fullmatch(name)):
        return None
    return FileName(match[1], match[2], tuple(map(int, match[3].split("-"))), match[4] or "")


def sender_of(stem: str, entries: Iterable[Entry]) -> Receipt:
    """The first receipt among `entries` whose username ends the stem, or else an empty one."""
    for receipt in map(read_receipt, filter(is_receipt, entries)):
        if receipt.username and stem.endswith(f"_{receipt.username}"):
            return receipt
    return Receipt()


def _prefixes(stem: str) -> list[str]:
    """Each start of the stem that could be the assignment's name, with its underscore."""
    return [stem[: i + 1] for i in range(1, len(stem) - 1) if stem[i] == "_"]


def _letters(name: str) -> str:
    return re.sub(r"[\W_]+", "", name).casefold()


def _shared_prefixes(stems: list[str], on_roster: Collection[str]) -> list[str]:
    """The possible names of the assignment, for stems that start with the same word."""
    shared = [p for p in _prefixes(stems[0]) if all(s.startswith(p) and s != p for s in stems)]
    if not on_roster:
        return shared[-1:] if len(stems) >= _ENOUGH_STEMS else shared
    confirmed = [
        prefix
        for prefix in shared
        if sum(stem.removeprefix(prefix).casefold() in on_roster for stem in stems) > 1
    ]
    return confirmed or shared


def possible_usernames(
    stems: Mapping[str, str], on_roster: Collection[str] = (), assignment_name: str = ""
) -> dict[str, list[str]]:
    """Return the usernames that each stem may end in. There is one, unless it is in doubt.

    `stems` maps each to the username in its receipt, or to "". From the roster, if there is one,
    come the casefolded usernames and the assignment's name.
    """
    certain = {stem.removesuffix(username) for stem, username in stems.items() if username}
    by_first_word = defaultdict(list)
    for stem in stems:
        by_first_word[stem.partition("_")[0]].append(stem)

    found = {}
    for group in by_first_word.values():
        shared = _shared_prefixes(group, on_roster)
        for stem in group:
            possible = _prefixes(stem)
            prefixes = (
                [prefix for prefix in possible if prefix in certain]
                or [prefix for prefix in possible if _letters(prefix) == _letters(assignment_name)]
                or shared
                or possible
            )
            found[stem] = [stems[stem]] if stems[stem] else [stem[len(p) :] for p in prefixes]
    return found
