"""Read a student's file, even one with syntax errors. Nothing in it is run."""

from __future__ import annotations

import ast
import codecs
import re
import warnings
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import Any, NamedTuple

CELL_HEADER = "# --- cell {} ---"  # what opens each cell of a source that was a notebook
_CELL_HEADER = re.compile(CELL_HEADER.format(r"(\d+)"))
_MAX_COMPILES = 5000
_MAX_JOINED = 300  # blocks that a string or a bracket may span
_CONTINUES = re.compile(r"\s*($|#|[)\]}]|(else|elif|except|finally)\b)")
_DEFINES = re.compile(r"(?m)^([ \t]*)(?:async +)?(def|class) +(\w+)")


class SyntaxProblem(NamedTuple):
    line: int
    error: str  # its class, such as "IndentationError"
    message: str
    is_notebook_command: bool


class Source:
    """A file as text and as a tree. Each block that does not compile is left out of both.

    A function that is left out is replaced by one that raises SyntaxError. Every other line keeps
    its number. `graded` names the functions that are recognised even if they are indented.
    """

    def __init__(self, file: str, content: bytes, graded: Collection[str] = ()) -> None:
        self.file, self._graded = file, graded
        self.utf16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        text = content.decode("utf-16" if self.utf16 else "utf-8-sig", "replace")
        self.lines = re.split(r"\r\n?|\n", text.replace("\0", ""))
        self._broken: dict[int, SyntaxProblem] = {}
        self._compiles = 0

    @property
    def is_notebook(self) -> bool:
        return bool(_CELL_HEADER.fullmatch(self.lines[0]))

    def place(self, line: int) -> str:
        """How a student finds a line: "line 12", or in a notebook "cell 3, line 2"."""
        for above in range(min(line, len(self.lines)) - 1, -1, -1) if self.is_notebook else ():
            if header := _CELL_HEADER.fullmatch(self.lines[above]):
                return f"cell {header[1]}, line {line - above - 1}"
        return f"line {line}"

    @cached_property
    def whole(self) -> str:
        """The text with nothing left out."""
        return "\n".join(self.lines)

    @cached_property
    def text(self) -> str:
        if self._error(self.whole) is None:
            return self.whole
        kept = "\n".join(self._compilable(0, len(self.lines), ""))
        return "" if self._error(kept) else kept

    @cached_property
    def tree(self) -> ast.Module:
        return self._compile(self.text, ast.PyCF_ONLY_AST)

    @property
    def broken(self) -> dict[int, SyntaxProblem]:
        """The syntax errors, by the first line of the block that each took out."""
        return {} if self.text == self.whole else self._broken

    def _compile(self, text: str, flags: int = 0) -> Any:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # such as for LaTeX in a docstring
            return compile(text, self.file, "exec", flags, dont_inherit=True)

    def _error(self, text: str) -> Exception | None:
        self._compiles += 1
        try:
            self._compile(text)
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            return error
        return None

    def _block_error(self, start: int, end: int, indent: str) -> Exception | None:
        # One line goes first either way, so that an error's line number means the same.
        return self._error("\n".join(["class _:" if indent else "", *self.lines[start:end], ""]))

    def _starts(self, start: int, end: int, indent: str) -> Iterator[int]:
        """The lines on which a statement of this indentation may begin."""
        decorated = False
        for number in range(start + 1, end):
            line = self.lines[number]
            level = line.startswith(indent) and not line[len(indent) :][:1].isspace()
            definition = _DEFINES.match(line)
            if definition and not indent and definition[3] in self._graded:
                level = True  # even if it is indented by mistake
            if level and not _CONTINUES.match(line):
                if not decorated:
                    yield number
                decorated = line.lstrip().startswith("@")

    def _blocks(self, start: int, end: int, indent: str) -> list[tuple[int, int, bool]]:
        """Cut lines into (start, end, whether it compiles)."""
        edges = [start, *self._starts(start, end, indent), end]
        blocks: list[tuple[int, int, bool]] = []
        i = 0
        while i < len(edges) - 1 and self._compiles < _MAX_COMPILES:
            compiles = 0
            for j in range(i + 1, min(len(edges), i + _MAX_JOINED)):
                error = self._block_error(edges[i], edges[j], indent)
                if error is None:
                    compiles = j
                if not re.search("never closed|triple-quoted|EOF", str(error)):
                    break
            j = compiles or i + 1
            text = "\n".join(self.lines[edges[i] : edges[j]])
            # A line at the margin may be the rest of a function, which is then left out too.
            if not compiles and blocks and not _DEFINES.search(text):
                earlier, _, compiled = blocks[-1]
                in_function = _DEFINES.search("\n".join(self.lines[earlier : edges[i]]))
                returns = re.search(r"(?m)^\s*return\b", text)
                if in_function and (returns or (not compiled and re.search(r"\n\s+\S", text))):
                    blocks[-1] = earlier, edges[j], False
                    i = j
                    continue
            blocks.append((edges[i], edges[j], bool(compiles)))
            i = j
        if edges[i] < end:
            blocks.append((edges[i], end, False))
        return blocks

    def _compilable(self, start: int, end: int, indent: str) -> list[str]:
        lines: list[str] = []
        for first, last, compiles in self._blocks(start, end, indent):
            lines += self.lines[first:last] if compiles else self._leave_out(first, last, indent)
        return lines

    def _leave_out(self, first: int, last: int, indent: str) -> list[str]:
        found = [(n, m) for n in range(first, last) if (m := _DEFINES.match(self.lines[n]))]
        opener = next((line for line in self.lines[first:last] if not _CONTINUES.match(line)), "")
        if not (opener.lstrip().startswith("@") or _DEFINES.match(opener)):
            found = []
        if found[1:] and found[0][1][2] == "class" and not indent:  # keep its other methods
            body, inner = found[1][0], found[1][1][1]
            while self.lines[body - 1].lstrip().startswith("@"):
                body -= 1
            if inner and not self._error("\n".join([*self.lines[first:body], f"{inner}pass"])):
                return self.lines[first:body] + self._compilable(body, last, inner)

        error = self._block_error(first, last, indent)
        line = min(first + (getattr(error, "lineno", None) or 2) - 1, last)
        message = re.sub(
            r"line (\d+)", lambda m: f"line {first + int(m[1]) - 1}", str(getattr(error, "msg", ""))
        )
        is_command = opener.lstrip().startswith(("%", "!"))
        self._broken[first + 1] = SyntaxProblem(line, type(error).__name__, message, is_command)
        placeholder = (
            f"def {found[0][1][3]}(*args, **kwargs): raise SyntaxError" if found else "pass"
        )
        return [indent + placeholder, *[""] * (last - first - 1)]
