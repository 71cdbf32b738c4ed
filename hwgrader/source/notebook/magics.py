"""Turn a notebook cell's IPython syntax into plain Python with the same number of lines.

A magic that runs Python in the notebook's namespace is replaced by that Python. Other magics,
shell commands and requests for help define nothing, so they become comments.
"""

from __future__ import annotations

import contextlib
import re
import textwrap
import tokenize

_RUNS_ITS_CELL = ("time", "capture", "prun", "debug")
_RUNS_ITS_STATEMENT = re.compile(
    r"%time\s+(?:--no-raise-error\s+)?|%prun\s+(?:-[qr]+\s+|-[lsDT]\s*\S+\s+)*"
)
_RUNS_A_FILE = re.compile(r"%run\s+(?:-i\s+)?['\"]?(?:\./)?([^\W\d]\w*)(?:\.py)?['\"]?")
_COMMAND = re.compile(r"[%!?]|[\w.*\[\]-]+\?\??\s*$")
_FIRST_PROMPT = re.compile(r"\s*(>>>|In \[\d+\]:) ")
_PROMPT = re.compile(r"^(>>>|\.\.\.|In \[\d+\]:| *\.{3,}:)( |$)", re.MULTILINE)
# What %pylab binds. Its NumPy names are there even if the assignment does not allow Matplotlib.
_PYLAB_PLOTS = "from matplotlib import mlab, pylab, pyplot, pyplot as plt; import matplotlib"
_PYLAB_ALL = (
    "from numpy.fft import *; from numpy.random import *; from numpy.linalg import *\n"
    f"try: {_PYLAB_PLOTS}; from matplotlib.pylab import *\n"
    "except ImportError: pass\n"
    "from numpy import *"
)
_PYLAB_FEW = f"try: {_PYLAB_PLOTS}\nexcept ImportError: pass"


def commented(lines: list[str]) -> list[str]:
    return [f"# {line}" if line else "" for line in lines]


def to_python(cell: str) -> str:
    """Translate one cell. What is neither IPython's syntax nor valid Python is left as it is."""
    cell = textwrap.dedent(cell)
    if _FIRST_PROMPT.match(cell):  # pasted from a terminal
        cell = _PROMPT.sub("", cell)
    lines = cell.split("\n")
    start, dedented = 0, False  # a magic's body may be indented, like a cell
    while start < len(lines):
        if magic := re.match(r"%%(\S+)", lines[start]):
            if magic[1] not in _RUNS_ITS_CELL:
                return "\n".join(lines[:start] + commented(lines[start:]))
            lines[start] = f"# {lines[start]}"
            if not dedented and start + 1 < len(lines):
                lines[start + 1 :] = textwrap.dedent("\n".join(lines[start + 1 :])).split("\n")
                dedented = True
        column, end = _find_command(lines, start)
        if column is not None:
            command = " ".join(line.removesuffix("\\") for line in lines[start:end])[column:]
            translated = _translate(lines[start][:column], command.strip())
            lines[start:end] = [translated] + [""] * (end - start - 1)
        start = end
    return "\n".join(lines)


def _find_command(lines: list[str], start: int) -> tuple[int | None, int]:
    """Read the statement at `start`. Return the column of its command, if any, and its end."""
    code = lines[start].lstrip()
    indent = len(lines[start]) - len(code)
    if not code or code.startswith("#"):
        return None, start + 1
    if _COMMAND.match(code):
        return indent, _end_of_command(lines, start)
    rest = (f"{lines[number]}\n" for number in range(start, len(lines)))
    depth = 0
    with contextlib.suppress(tokenize.TokenError, SyntaxError, ValueError):
        for token in tokenize.generate_tokens(lambda: next(rest, "")):
            row, column = token.end
            if token.type == tokenize.NEWLINE:
                return None, start + row
            if token.type != tokenize.OP:
                continue
            if token.string in ("(", "[", "{"):
                depth += 1
            elif token.string in (")", "]", "}"):
                depth -= 1
            elif token.string == "=" and depth == 0 and row == 1:
                value = lines[start][column:].lstrip()
                if value.startswith(("%", "!")):
                    return len(lines[start]) - len(value), _end_of_command(lines, start)
    return None, len(lines)  # a string or a bracket is never closed


def _end_of_command(lines: list[str], start: int) -> int:
    end = start + 1
    while end < len(lines) and lines[end - 1].endswith("\\"):
        end += 1
    return end


def _translate(before: str, command: str) -> str:
    """Return the line that replaces `command`. `before` is its indentation, or `name = `."""
    while magic := _RUNS_ITS_STATEMENT.match(command):
        command = command[magic.end() :]
        if not _COMMAND.match(command):
            return before + command
    if before.strip():
        value = "[]" if command.startswith("!") else "None"
        return f"{before}{value}  # {command}"
    if command.split()[0] == "%pylab":
        imports = _PYLAB_FEW if "--no-import-all" in command else _PYLAB_ALL
        return f"{before}import numpy, numpy as np; exec({imports!r}, globals())"
    if before:
        return f"{before}pass  # {command}"  # it may be the only statement of its block
    if file := _RUNS_A_FILE.fullmatch(command):
        return f"from {file[1]} import *  # {command}"
    return f"# {command}"
