"""Watching Python code run. Its count of lines is a measure of work that no machine changes."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Container
from types import FrameType
from typing import Any, TypeVar

import numpy as np

from hwgrader.sandbox.protocol import Note

NOTE = "__note__"  # the name under which code finds a Recorder
_MAX_NOTES = 3000
_MAX_ENTRIES = 5000  # of an array that is copied
_MAX_ITEMS = 8
_Self = TypeVar("_Self", bound="LineCounter")


class TooManyLines(BaseException):
    """Not an Exception, so that `except Exception` does not swallow it."""


class LineCounter:
    """Counts the lines run inside a `with` block: in `files`, or by default everywhere."""

    def __init__(self, files: Container[str] | None = None, limit: float = math.inf) -> None:
        self._files, self._limit = files, limit
        self.count = 0

    def __enter__(self: _Self) -> _Self:
        self._earlier = sys.gettrace()
        sys.settrace(self._on_call)
        return self

    def __exit__(self, *_: object) -> None:
        sys.settrace(self._earlier)

    def _on_call(self, frame: FrameType, event: str, arg: Any) -> Any:
        if self._files is None or frame.f_code.co_filename in self._files:
            return self._on_line
        return None

    def _on_line(self, frame: FrameType, event: str, arg: Any) -> Any:
        self.count += 1
        if self.count > self._limit:
            raise TooManyLines
        return self._on_line

    def exempt(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """Wrap a function, so that its lines are not counted."""

        def uncounted(*args: Any, **kwargs: Any) -> Any:
            earlier = sys.gettrace()
            sys.settrace(None)
            try:
                return function(*args, **kwargs)
            finally:
                sys.settrace(earlier)

        return uncounted


class Recorder:
    """Code that calls this on the value of each expression leaves an account of its run."""

    def __init__(self) -> None:
        self._notes: list[Note] = []
        self._objects: dict[int, tuple[int, Any]] = {}  # kept alive, so that no id is used twice

    def __call__(self, site: int, value: Any, changed: bool = False) -> Any:
        if len(self._notes) <= _MAX_NOTES:
            copy = _copy(value) if changed or id(value) not in self._objects else None
            items = value[-_MAX_ITEMS:] if type(value) in (list, tuple) else ()
            known = [self._objects[id(item)][0] for item in items if id(item) in self._objects]
            identity, _ = self._objects.setdefault(id(value), (len(self._objects), value))
            self._notes.append(Note(site, identity, known, copy))
        return value

    def take(self) -> list[Note]:
        """The notes since the last time. Part of a run would mislead, so it gives none."""
        notes, self._notes, self._objects = self._notes, [], {}
        return notes if len(notes) <= _MAX_NOTES else []


def _copy(value: Any) -> Any:
    if isinstance(value, (np.ndarray, np.generic)):
        is_small = value.dtype.kind in "biuf" and value.size <= _MAX_ENTRIES
        return np.array(value) if is_small else None
    return value if type(value) is float or (type(value) is int and abs(value) < 2**63) else None
