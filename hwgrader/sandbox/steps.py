"""Counting lines of Python: a measure of work that is the same on every machine."""

from __future__ import annotations

import math
import sys
from collections import deque
from collections.abc import Callable, Container
from types import FrameType
from typing import Any, TypeVar

_Self = TypeVar("_Self", bound="Steps")


class TooManySteps(BaseException):
    """Not an Exception, so that `except Exception` does not swallow it."""


class Steps:
    """Counts the lines run inside a `with` block: in `files`, or by default everywhere."""

    def __init__(self, files: Container[str] | None = None, limit: float = math.inf) -> None:
        self._files, self._limit = files, limit
        self.count = 0

    def __enter__(self: _Self) -> _Self:
        self._earlier = sys.gettrace()
        sys.settrace(self._enter)
        return self

    def __exit__(self, *_: object) -> None:
        sys.settrace(self._earlier)

    def _enter(self, frame: FrameType, event: str, arg: Any) -> Any:
        return (
            self._step if self._files is None or frame.f_code.co_filename in self._files else None
        )

    def _step(self, frame: FrameType, event: str, arg: Any) -> Any:
        self.count += 1
        if self.count > self._limit:
            raise TooManySteps
        return self._step

    def exempt(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def uncounted(*args: Any, **kwargs: Any) -> Any:
            earlier = sys.gettrace()
            sys.settrace(None)
            try:
                return function(*args, **kwargs)
            finally:
                sys.settrace(earlier)

        return uncounted


class Variables(Steps):
    """Also keeps what each function held when it ended, the outermost last."""

    def __init__(self, files: Container[str]) -> None:
        super().__init__(files)
        self.ended: deque[dict[str, Any]] = deque(maxlen=12)

    def _step(self, frame: FrameType, event: str, arg: Any) -> Any:
        if event == "return":
            self.ended.append({**frame.f_locals, "return": arg})
        return super()._step(frame, event, arg)
