"""Arrays and containers that both a test and a student's object hold, each in its own process.

A test may edit what it has read from an object, as in `layer.W[0] += h`. An object may edit
what it was made with, as an optimiser does its parameters. Each such edit is carried across.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from hwgrader.sandbox import wire
from hwgrader.sandbox.remote import Remote

if TYPE_CHECKING:
    from hwgrader.grading.trial import Call

MAX_LINKS = 32  # the latest are kept


def is_mutable(value: Any) -> bool:
    return isinstance(value, (np.ndarray, list, dict, *wire.GENERATORS))


@dataclass
class _Link:
    owner: Remote
    attribute: str
    value: Any
    agreed: bytes  # the value as both sides last had it
    argument: tuple[Call, Any] | None


class Links:
    def __init__(self, codec: wire.Codec, ask: Callable[..., Any]) -> None:
        self._codec, self._ask = codec, ask
        self._links: dict[tuple[int, str], _Link] = {}

    def add(self, owner: Remote, name: str, value: Any, argument: Any = None) -> None:
        self._links.pop((id(owner), name), None)
        self._links[id(owner), name] = _Link(owner, name, value, self._codec.dumps(value), argument)
        if len(self._links) > MAX_LINKS:
            del self._links[next(iter(self._links))]

    def hold(self, call: Call) -> None:
        """Link the arguments of the latest call, which has returned an object."""
        if mutable := {key: value for key, value in call.given.items() if is_mutable(value)}:
            arguments = self._ask("arguments")
            for key, value in mutable.items():
                self.add(arguments, str(key), value, (call, key))

    def push(self) -> None:
        """Send the test's edits."""
        for link in self._links.values():
            if (now := self._codec.dumps(link.value)) != link.agreed:
                self._ask("overwrite", link.owner, link.attribute, link.value)
                link.agreed = now

    def pull(self) -> Iterator[tuple[Call, Any, Any]]:
        """Yield each call, argument and new value that an object has edited."""
        for link in self._links.values():
            if link.argument:
                value = self._ask("getattr", link.owner, link.attribute)
                if self._codec.dumps(value) != link.agreed:
                    yield (*link.argument, value)
                    link.agreed = self._codec.dumps(link.value)
