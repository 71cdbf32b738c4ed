"""Writing for people: whole files or none, and students' text kept as text."""

from __future__ import annotations

import os
from pathlib import Path


def printable(text: str) -> str:
    """Spell out control characters, except the newline, so that a terminal does not obey them."""
    return "".join(c if c.isprintable() or c in "\n\u00a0" else ascii(c)[1:-1] for c in text)


def write_whole(path: Path, content: str | bytes) -> None:
    """Replace the file in one step, so that an interruption never leaves half of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        partial.write_bytes(content.encode() if isinstance(content, str) else content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
