"""What a call prints and warns of, kept so that its test can see it."""

from __future__ import annotations

import sys
import warnings
from typing import Any, TextIO

MAX_CHARACTERS = 2**18  # of each stream, in one call; the rest is only counted
_MAX_WARNINGS = 20


class _Stream:
    """Passes everything on to `stream`, and keeps the start of what is written."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._pieces: list[str] = []
        self._room = MAX_CHARACTERS

    def write(self, text: str) -> int:
        written = self._stream.write(text)
        if self._room > 0:
            self._pieces.append(text[: self._room])
            self._room -= written
        return written

    def take(self) -> str:
        text = "".join(self._pieces)
        self._pieces, self._room = [], MAX_CHARACTERS
        return text

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


class Capture:
    """Making one takes over this process's standard streams and warnings."""

    def __init__(self) -> None:
        self._stdout, self._stderr = _Stream(sys.stdout), _Stream(sys.stderr)
        self._warnings: dict[tuple[type, str], None] = {}
        vars(sys).update(stdout=self._stdout, stderr=self._stderr)
        warnings.simplefilter("always")
        warnings.showwarning = self._keep_warning

    def _keep_warning(self, message: Any, category: Any, *_: Any, **__: Any) -> None:
        if len(self._warnings) < _MAX_WARNINGS:
            self._warnings[category, str(message)[:1000]] = None

    def take(self) -> tuple[str, str, list[tuple[list[str], str]]]:
        """The output, the error output and the warnings since the last time."""
        warned = [([k.__name__ for k in kind.__mro__], text) for kind, text in self._warnings]
        self._warnings = {}
        return self._stdout.take(), self._stderr.take(), warned
