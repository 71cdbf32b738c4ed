"""Arrays and containers that both a test and a student's object hold, each in its own process.

A test may edit what it has read from an object, as in `layer.W[0] += h`. An object may edit
what it was made with, as an optimiser does its parameters. Each such edit is carried across.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from hwgrader.runner.records import CallRecord
from hwgrader.sandbox.in_place import is_mutable
from hwgrader.sandbox.remote import Remote
from hwgrader.sandbox.wire import Codec

MAX_SHARED = 32  # the latest are kept


@dataclass
class _Shared:
    value: Any
    agreed: bytes  # the value as both sides last had it
    argument: tuple[CallRecord, Any] | None  # the call that was given it, and under which key


class SharedValues:
    """`share(place, edited)` sends the request Share, and returns the worker's version."""

    def __init__(self, codec: Codec, share: Callable[[bytes, bytes | None], Any]) -> None:
        self._codec, self._share = codec, share
        self._by_place: dict[bytes, _Shared] = {}

    def add_attribute(self, owner: Remote, name: str, value: Any) -> None:
        self._add((owner, name), value, None)

    def add_arguments(self, number: int, call: CallRecord) -> None:
        """`number` is that under which the worker has kept the call's arguments."""
        for key, value in call.given.items():
            self._add((number, key), value, (call, key))

    def _add(self, place: Any, value: Any, argument: tuple[CallRecord, Any] | None) -> None:
        if is_mutable(value):
            encoded = self._codec.dumps(place)
            self._by_place.pop(encoded, None)
            self._by_place[encoded] = _Shared(value, self._codec.dumps(value), argument)
            if len(self._by_place) > MAX_SHARED:
                del self._by_place[next(iter(self._by_place))]

    def send_edits(self) -> None:
        for place, shared in self._by_place.items():
            if (now := self._codec.dumps(shared.value)) != shared.agreed:
                self._share(place, now)
                shared.agreed = now

    def edited_arguments(self) -> Iterator[tuple[CallRecord, Any, Any]]:
        """Yield each call, key and new value that an object has edited."""
        for place, shared in self._by_place.items():
            if shared.argument:
                value = self._share(place, None)
                if self._codec.snapshot(value) != self._codec.snapshot(shared.value):
                    yield (*shared.argument, value)
                    shared.agreed = self._codec.dumps(shared.value)
