"""Watching Python code run. Its count of lines is a measure of work that no machine changes."""

from __future__ import annotations

import math
import sys
from collections import deque
from collections.abc import Callable, Container
from types import FrameType
from typing import Any, TypeVar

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


class FinalVariables(LineCounter):
    """Also keeps the variables of the last functions to end, with the outermost last."""

    def __init__(self, files: Container[str]) -> None:
        super().__init__(files)
        self.frames: deque[dict[str, Any]] = deque(maxlen=12)

    def _on_line(self, frame: FrameType, event: str, arg: Any) -> Any:
        if event == "return":
            self.frames.append({**frame.f_locals, "return": arg})
        return super()._on_line(frame, event, arg)
