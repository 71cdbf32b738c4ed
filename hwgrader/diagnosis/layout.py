"""Results that are in another order, are whole histories, or are missing. Each can be undone."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from hwgrader.diagnosis.cases import ORDINALS, numbers_of
from hwgrader.testing.arrays import alike, close, reshaped_like

_MAX_RESULTS = 4


class Pick(NamedTuple):
    """Where one of the results that were asked for stands among the student's."""

    position: int
    is_history: bool  # then it is the last entry there


class Layout(NamedTuple):
    picks: tuple[Pick | None, ...]  # None for a result that is missing
    returned: int  # how many the student's function has
    is_tuple: bool  # whether several were asked for

    def undo(self, value: Any) -> Any:
        items = _items(value, self.is_tuple)
        found = tuple(_picked(items, pick) for pick in self.picks)
        return found if self.is_tuple else found[0]

    @property
    def sentences(self) -> list[str]:
        """One for each mistake."""
        said, wanted = [], len(self.picks)
        places = [pick.position for pick in self.picks if pick]
        if self.returned != wanted:
            sentence = f"it returns {_results(self.returned)}, where it should return {wanted}"
            if missing := [ORDINALS[i] for i, pick in enumerate(self.picks) if not pick]:
                sentence += f", and leaves out the {' and the '.join(missing)}"
            said.append(sentence)
        if places != sorted(places):
            swapped = "the two results are swapped"
            said.append(swapped if wanted == 2 else "the results are in the wrong order")
        if any(pick and pick.is_history for pick in self.picks):
            said.append("it returns the values of every step, where only the last is wanted")
        return said


def _results(count: int) -> str:
    return "one result" if count == 1 else f"{count} results"


def find_layout(results: Sequence[tuple[Any, Any]]) -> Layout | None:
    """`results` pairs the student's with the right ones. None if they are laid out as asked."""
    if layout := _common_layout(results):
        return layout
    # Sizes may rightly differ, as when a loop stops by itself. Then one exact match decides.
    for got, want in results:
        layout = _common_layout([(got, want)])
        if layout and isinstance(want, tuple) and alike(layout.undo(got), want, 1e-6):
            return layout
    return None


def _common_layout(results: Sequence[tuple[Any, Any]]) -> Layout | None:
    is_tuple = isinstance(results[0][1], tuple)
    pairs = [(_items(got, is_tuple), _items(want, is_tuple)) for got, want in results]
    returned, wanted = map(len, pairs[0])
    if max(returned, wanted) > _MAX_RESULTS or len({(len(a), len(b)) for a, b in pairs}) > 1:
        return None

    def fit(index: int, pick: Pick) -> int:
        """2 for the right values, 1 for the right sizes, and otherwise 0."""
        return min(_fit(items, pick, right[index]) for items, right in pairs)

    options: list[dict[Pick | None, int]] = []
    for index in range(wanted):
        picks = (Pick(i, is_history) for is_history in (False, True) for i in range(returned))
        options.append({**{pick: fit(index, pick) for pick in picks if fit(index, pick)}, None: 0})
    plain = tuple(Pick(i, False) for i in range(wanted))

    def merit(picks: tuple[Pick | None, ...]) -> tuple[int, int]:
        unmoved = sum(pick == usual for pick, usual in zip(picks, plain))
        return sum(fits[pick] for fits, pick in zip(options, picks)), unmoved

    def is_possible(picks: tuple[Pick | None, ...]) -> bool:
        places = [pick.position for pick in picks if pick]
        return len(places) == len(set(places)) == min(returned, wanted) > 0

    best = max(filter(is_possible, itertools.product(*options)), key=merit, default=None)
    if best is None or (best == plain and returned == wanted):
        return None
    return Layout(best, returned, is_tuple)


def _items(value: Any, is_tuple: bool) -> Sequence[Any]:
    is_several = isinstance(value, list) and is_tuple and numbers_of(value) is None
    return value if isinstance(value, tuple) or is_several else [value]


def _picked(items: Sequence[Any], pick: Pick | None) -> Any:
    if pick is None or pick.position >= len(items):
        return None
    item = items[pick.position]
    if not pick.is_history:
        return item
    is_sequence = isinstance(item, list) or (isinstance(item, np.ndarray) and item.ndim)
    return item[-1] if is_sequence and len(item) else None


def _fit(items: Sequence[Any], pick: Pick, right: Any) -> int:
    got, want = numbers_of(_picked(items, pick)), numbers_of(right)
    if got is None or want is None or got.size != want.size:
        return 0
    if close(reshaped_like(got, want), want, 1e-6):
        return 2
    # An array with an entry for each sample is no history, though its last has the right size.
    return int(not pick.is_history or isinstance(items[pick.position], list))
