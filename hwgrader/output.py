"""Writing for people: whole files or none, and students' text kept as text."""

from __future__ import annotations

import contextlib
import errno
import os
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

DISK_FULL = "the disk is full. Free some space, and run again"
_NOT_PLAIN = re.compile(r"[^\n -~]")
_JOINERS = "\u200c\u200d"  # part of the spelling of Persian and Indic names


def printable(text: str) -> str:
    """Spell out control characters, except the newline, so that a terminal does not obey them."""

    def spell(match: re.Match[str]) -> str:
        c = match[0]
        harmless = c.isprintable() or c in _JOINERS or unicodedata.category(c) == "Zs"
        return c if harmless else ascii(c)[1:-1]

    return _NOT_PLAIN.sub(spell, text)


def counted(number: float, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:g} {noun}s"


def listed(names: Sequence[str], most: int = 6) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def write_whole(path: Path, content: str | bytes) -> None:
    """Replace the file in one step, so that an interruption never leaves half of it."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.write_bytes(content.encode() if isinstance(content, str) else content)
        partial.replace(path)
    except BaseException as error:
        with contextlib.suppress(OSError):
            partial.unlink()
        if isinstance(error, PermissionError):  # Windows says this of a file that Excel has open
            raise OSError(f"{path} cannot be written: it is protected, or open elsewhere") from None
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise OSError(f"{path} cannot be written: {DISK_FULL}") from None
        raise
