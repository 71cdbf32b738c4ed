"""What the tests' own modules hold, put back before each run so that none affects the next."""

from __future__ import annotations

import contextlib
import copy
from collections.abc import Iterable, Iterator
from types import ModuleType
from typing import Any

import numpy as np

from hwgrader.sandbox.in_place import overwrite
from hwgrader.sandbox.randomness import GENERATORS, generator_state, set_generator_state

_MAX_ENTRIES = 100_000  # a larger array or container is taken for data that no test edits


class ModuleState:
    """Their globals, the contents of arrays and containers, caches, and random generators."""

    def __init__(self, modules: Iterable[ModuleType]) -> None:
        self._globals = [(vars(module), dict(vars(module))) for module in modules]
        values = {id(v): v for _, saved in self._globals for v in _values(saved)}.values()
        self._generators = [value for value in values if isinstance(value, GENERATORS)]
        self._caches = [value for value in values if hasattr(type(value), "cache_clear")]
        self._contents = []
        for value in filter(_is_small_container, values):
            with contextlib.suppress(Exception):  # it holds something that cannot be copied
                self._contents.append((value, _copy(value)))

    def generator_states(self) -> list[dict[str, Any]]:
        return [generator_state(generator) for generator in self._generators]

    def restore(self, generator_states: list[dict[str, Any]]) -> None:
        for names, saved in self._globals:
            for name in names.keys() - saved.keys():
                if not isinstance(names[name], ModuleType):  # a package's own, imported since
                    del names[name]
            names.update(saved)
        for value, saved in self._contents:
            overwrite(value, saved if isinstance(saved, np.ndarray) else _copy(saved))
        for cache in self._caches:
            cache.cache_clear()
        for generator, state in zip(self._generators, generator_states):
            set_generator_state(generator, state)


def _values(names: dict[str, Any]) -> Iterator[Any]:
    """A module's globals, and the attributes of the classes that it defines."""
    for name, value in names.items():
        if isinstance(value, type) and value.__module__ == names["__name__"]:
            yield from (member for key, member in vars(value).items() if not key.startswith("_"))
        elif not name.startswith("__"):
            yield value


def _is_small_container(value: Any) -> bool:
    if type(value) is np.ndarray:
        return value.size <= _MAX_ENTRIES
    return isinstance(value, (list, dict, set)) and len(value) <= _MAX_ENTRIES


def _copy(value: Any) -> Any:
    """Arrays and containers are copied. Any other object in them stays the same object."""
    if isinstance(value, dict):
        return {key: _copy(part) for key, part in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(_copy, value))
    return copy.deepcopy(value) if isinstance(value, (np.ndarray, set, *GENERATORS)) else value
